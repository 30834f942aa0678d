"""The two operations whose instructions depend on the CPU. This module imports llvmlite, but not numba.

Kernels are translated with the generic versions, which `machine_code` replaces for the host CPU.
"""

from collections.abc import Collection
from typing import Any

from llvmlite import ir

from nanotext_core.annotation.jit import BYTE_LANES

_BYTE, INT = ir.IntType(8), ir.IntType(32)
BYTES, TABLE = ir.VectorType(_BYTE, BYTE_LANES), ir.VectorType(_BYTE, 16)
_FLUSH_TO_ZERO = 0x8040  # the FTZ and DAZ bits of MXCSR


def emit_shuffle(builder: Any, first: Any, second: Any, lanes: Collection[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(INT, len(lanes))(list(lanes)))


def build_cpu_operations(triple: str, features: str) -> str:
    """Return the operations for one CPU, as LLVM assembly."""
    module, feature_list = ir.Module(), features.split(",")
    if triple.startswith(("aarch64", "arm64")):  # NEON is mandatory, and macOS lists no features
        feature_list.append("+neon")
    define_look_up(module, feature_list)
    define_flush_to_zero(module, feature_list)
    return str(module)


def define_look_up(module: Any, features: Collection[str] = ()) -> Any:
    """Define a lookup in a table of 16 bytes, in which indices -128 to -113 give 0."""
    builder = define_function(module, "look_up", BYTES, TABLE, BYTES)
    (table, indices), lanes = builder.function.args, range(BYTE_LANES)
    if "+avx2" in features:
        tables = emit_shuffle(builder, table, table, lanes)
        builder.ret(emit_call(builder, "llvm.x86.avx2.pshuf.b", BYTES, tables, indices))
    else:
        halves = (emit_shuffle(builder, indices, indices, half) for half in (lanes[:16], lanes[16:]))
        low, high = (_look_up_half(builder, features, table, half) for half in halves)
        builder.ret(emit_shuffle(builder, low, high, lanes))
    return builder.function


def _look_up_half(builder: Any, features: Collection[str], table: Any, indices: Any) -> Any:
    if "+neon" in features:
        return emit_call(builder, "llvm.aarch64.neon.tbl1.v16i8", TABLE, table, indices)
    if "+ssse3" in features:
        return emit_call(builder, "llvm.x86.ssse3.pshuf.b.128", TABLE, table, indices)
    entries, masked = TABLE(None), builder.and_(indices, TABLE([15] * 16))
    for lane in map(INT, range(16)):
        entry = builder.extract_element(table, builder.extract_element(masked, lane))
        entries = builder.insert_element(entries, entry, lane)
    return builder.select(builder.icmp_signed("<", indices, TABLE(None)), TABLE(None), entries)


def define_flush_to_zero(module: Any, features: Collection[str] = ()) -> Any:
    """Define a switch that flushes subnormal floats to 0. They are very slow on Intel CPUs."""
    builder = define_function(module, "flush_to_zero", ir.VoidType(), ir.IntType(1))
    if "+sse2" in features:
        mode = builder.alloca(INT)
        emit_call(builder, "llvm.x86.sse.stmxcsr", ir.VoidType(), mode)
        flags = builder.select(builder.function.args[0], INT(_FLUSH_TO_ZERO), INT(0))
        builder.store(builder.or_(builder.and_(builder.load(mode), INT(~_FLUSH_TO_ZERO)), flags), mode)
        emit_call(builder, "llvm.x86.sse.ldmxcsr", ir.VoidType(), mode)
    builder.ret_void()
    return builder.function


def define_function(module: Any, name: str, return_type: Any, *argument_types: Any) -> Any:
    function = ir.Function(module, ir.FunctionType(return_type, argument_types), name)
    return ir.IRBuilder(function.append_basic_block())


def emit_call(builder: Any, name: str, return_type: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(return_type, [argument.type for argument in arguments])
    return builder.call(builder.module.declare_intrinsic(name, fnty=signature), arguments)
