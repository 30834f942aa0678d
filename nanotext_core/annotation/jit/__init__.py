"""Compilation of numba kernels to machine code, and the SIMD types that they use."""

from typing import Annotated, Any

BYTE_LANES, FLOAT_LANES = 32, 8  # the elements in a vector of bytes, and of floats

# Flat arrays as a kernel sees them. `load_kernel` checks their dtype, but nothing checks their bounds.
type Int8Array = Annotated[Any, "int8"]
type Uint16Array = Annotated[Any, "uint16"]
type Int32Array = Annotated[Any, "int32"]
type Int64Array = Annotated[Any, "int64"]
type Float32Array = Annotated[Any, "float32"]
type Float64Array = Annotated[Any, "float64"]
