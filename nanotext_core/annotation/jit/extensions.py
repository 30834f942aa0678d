"""numba extensions: kernel decorators, vector types, and intrinsics that emit LLVM instructions."""

from collections.abc import Callable
from inspect import signature
from typing import Any, cast

from llvmlite import ir
from numba import cfunc, njit, types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from nanotext_core.annotation.jit.cpu import INT

_NO_RUNTIME: dict[str, Any] = {"error_model": "numpy", "_nrt": False}


class Vector(types.Type):
    def __init__(self, element: Any, count: int) -> None:
        self.llvm = ir.VectorType(element, count)
        super().__init__(str(self.llvm))


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.llvm)  # type: ignore[no-untyped-call]


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that neither allocates nor raises, and so runs without numba's runtime."""
    options: dict[str, Any] = _NO_RUNTIME | {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, njit(**options)(function))


def entry_point(function: Callable[..., int]) -> Any:
    """Compile a kernel for `load_kernel`. Each parameter is an int or an array type such as `Int8Array`."""
    parameters = signature(function).parameters.values()
    argument_types = (_get_numba_type(parameter.annotation) for parameter in parameters)
    return cfunc(types.int64(*argument_types), **_NO_RUNTIME)(function)


def make_workspace_loader(record_type: Any) -> Any:
    """Return an intrinsic that builds a named tuple of arrays from an array of their addresses."""
    field_types = [_get_numba_type(hint) for hint in record_type.__annotations__.values()]
    tuple_type = types.NamedTuple(field_types, record_type)

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.load(builder.bitcast(values[0], context.get_value_type(tuple_type).as_pointer()))

    return intrinsic(lambda _context, addresses: (tuple_type(addresses), generate))


def _get_numba_type(hint: Any) -> Any:
    return types.int64 if hint is int else types.CPointer(getattr(types, *hint.__value__.__metadata__))


def llvm_intrinsic(return_type: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make a function that emits instructions callable from kernels."""

    def decorate(emit: Callable[..., Any]) -> Any:
        def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            return emit(builder, *cgutils.unpack_tuple(builder, values[0]))

        def declare(_context: Any, *argument_types: Any) -> Any:
            return return_type(types.StarArgTuple.from_types(argument_types)), generate

        declare.__name__ = emit.__name__
        return intrinsic(declare)

    return decorate


def emit_pointer(builder: Any, array: Any, offset: Any, vector_type: Any) -> Any:
    return builder.bitcast(builder.gep(array, [offset]), vector_type.as_pointer())


def emit_splat(builder: Any, vector_type: Any, element: Any) -> Any:
    first = builder.insert_element(vector_type(None), element, INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(INT, vector_type.count)(None))


def define_load(vector: Vector) -> Any:
    @llvm_intrinsic(vector)
    def load(builder: Any, array: Any, offset: Any) -> Any:
        return builder.load(emit_pointer(builder, array, offset, vector.llvm), align=1)

    return load


@llvm_intrinsic(types.void)
def store(builder: Any, array: Any, offset: Any, vector: Any) -> None:
    builder.store(vector, emit_pointer(builder, array, offset, vector.type), align=1)


def _declare_offset_pointer(_context: Any, array: Any, offset: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.gep(values[0], [values[1]])

    return array(array, types.int64), generate


offset_pointer: Any = intrinsic(_declare_offset_pointer)  # pointer arithmetic: array + offset


def call_cpu_operation(builder: Any, define: Callable[[Any], Any], *arguments: Any) -> Any:
    """Call the generic version of an operation in `cpu`, as a weak symbol that can be replaced."""
    function = builder.module.globals.get(define.__name__.removeprefix("define_")) or define(builder.module)
    function.linkage = "weak"
    return builder.call(function, arguments)
