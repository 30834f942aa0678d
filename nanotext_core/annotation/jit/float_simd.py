"""Vectors of 8 floats, which support +, * and /."""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import overload

from nanotext_core.annotation.jit import FLOAT_LANES, extensions
from nanotext_core.annotation.jit.cpu import INT, define_flush_to_zero, emit_shuffle
from nanotext_core.annotation.jit.extensions import Vector, kernel, llvm_intrinsic, store

_VECTOR = Vector(ir.FloatType(), FLOAT_LANES)


def _define_operator(symbol: Any, instruction: str) -> None:
    @llvm_intrinsic(_VECTOR)
    def apply(builder: Any, left: Any, right: Any) -> Any:
        return getattr(builder, instruction)(left, right, flags=["contract"])

    @overload(symbol, inline="always")
    def resolve(left, right):  # type: ignore[no-untyped-def]  # numba requires the signature of the lambda
        return (lambda left, right: apply(left, right)) if left == right == _VECTOR else None


_define_operator(operator.add, "fadd")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
load = extensions.define_load(_VECTOR)


@llvm_intrinsic(_VECTOR)
def splat(builder: Any, number: Any) -> Any:
    return extensions.emit_splat(builder, _VECTOR.llvm, builder.fptrunc(number, _VECTOR.llvm.element))


@kernel
def clear(array: Any, count: int) -> None:
    for offset in range(0, count, FLOAT_LANES):
        store(array, offset, splat(0.0))


def _emit_maximum(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


maximum = llvm_intrinsic(_VECTOR)(_emit_maximum)


def _define_shuffle(lanes: range) -> Any:
    """Define a selection of `lanes` from a vector of zeros followed by the argument."""
    zeros = _VECTOR.llvm(None)
    return llvm_intrinsic(_VECTOR)(lambda builder, vector: emit_shuffle(builder, zeros, vector, lanes))


reverse = _define_shuffle(range(FLOAT_LANES, 2 * FLOAT_LANES)[::-1])
# These shift towards the last lane, and fill with zeros.
shift1, shift2, shift4 = (_define_shuffle(range(FLOAT_LANES - n, 2 * FLOAT_LANES - n)) for n in (1, 2, 4))


def _define_reduction(combine: Any) -> Any:
    @llvm_intrinsic(types.float32)
    def reduce(builder: Any, vector: Any) -> Any:
        while half := vector.type.count // 2:
            halves = range(half), range(half, 2 * half)
            vector = combine(builder, *(emit_shuffle(builder, vector, vector, lanes) for lanes in halves))
        return builder.extract_element(vector, INT(0))

    return reduce


reduce_sum, reduce_max = _define_reduction(ir.IRBuilder.fadd), _define_reduction(_emit_maximum)


@llvm_intrinsic(types.void)
def flush_to_zero(builder: Any, enabled: Any) -> None:
    extensions.call_cpu_operation(builder, define_flush_to_zero, enabled)
