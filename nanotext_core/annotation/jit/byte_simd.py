"""Vectors of 32 signed bytes. All operations are exact, so every CPU gives the same results."""

from typing import Any

from llvmlite import ir
from numba import types

from nanotext_core.annotation.jit import BYTE_LANES, extensions
from nanotext_core.annotation.jit.cpu import BYTES, INT, TABLE, define_look_up, emit_call
from nanotext_core.annotation.jit.extensions import Vector, call_cpu_operation, define_load, llvm_intrinsic

_VECTOR = Vector(BYTES.element, BYTE_LANES)


def _define_binary(intrinsic: str) -> Any:
    name = f"llvm.{intrinsic}.v{BYTE_LANES}i8"
    return llvm_intrinsic(_VECTOR)(lambda builder, left, right: emit_call(builder, name, BYTES, left, right))


add, subtract, maximum = map(_define_binary, ("sadd.sat", "ssub.sat", "smax"))  # saturating
load, load_table = define_load(_VECTOR), define_load(Vector(TABLE.element, TABLE.count))


@llvm_intrinsic(_VECTOR)
def splat(builder: Any, number: Any) -> Any:
    return extensions.emit_splat(builder, BYTES, builder.trunc(number, BYTES.element))


@llvm_intrinsic(types.void)
def add_in_place(builder: Any, array: Any, offset: Any, vector: Any) -> None:
    """Add the lanes to 32 int32 totals."""
    totals_type = ir.VectorType(INT, BYTE_LANES)
    pointer = extensions.emit_pointer(builder, array, offset, totals_type)
    totals = builder.add(builder.load(pointer, align=1), builder.sext(vector, totals_type))
    builder.store(totals, pointer, align=1)


@llvm_intrinsic(types.int64)
def compare_greater(builder: Any, left: Any, right: Any) -> Any:
    """Return a bit mask of the lanes in which `left` > `right`."""
    return builder.zext(builder.bitcast(builder.icmp_signed(">", left, right), INT), ir.IntType(64))


@llvm_intrinsic(types.int64)
def count_trailing_zeros(builder: Any, bits: Any) -> Any:
    return builder.cttz(bits, ir.IntType(1)(1))


@llvm_intrinsic(_VECTOR)
def look_up(builder: Any, table: Any, indices: Any) -> Any:
    """Select from the table's 16 bytes with indices 0 to 15. Indices -128 to -113 give 0."""
    return call_cpu_operation(builder, define_look_up, table, indices)


@llvm_intrinsic(_VECTOR)
def look_up_wide(builder: Any, low: Any, high: Any, indices: Any) -> Any:
    """Select from `low` with indices 0 to 15, and from `high` with indices -128 to -113."""
    flipped = builder.xor(indices, BYTES([-128] * BYTE_LANES))
    from_low = call_cpu_operation(builder, define_look_up, low, indices)
    return builder.or_(from_low, call_cpu_operation(builder, define_look_up, high, flipped))
