"""Write a module's entry points to standard output, as LLVM bitcode for any 64-bit CPU."""

import sys
from importlib import import_module
from inspect import signature
from typing import Any

from llvmlite import binding as llvm
from llvmlite import ir
from numba.core import cgutils

from nanotext_core.annotation.jit.cpu import define_function, emit_call


def _build_support_module(kernels: Any, entry_points: list[Any]) -> Any:
    """Return a module with each entry point's dtypes, for `load_kernel`, and a trap for exceptions."""
    module = ir.Module()
    module.triple, module.data_layout = kernels.triple, kernels.data_layout
    for entry in entry_points:
        hints = (parameter.annotation for parameter in signature(entry).parameters.values())
        dtypes = " ".join("int" if hint is int else hint.__value__.__metadata__[0] for hint in hints)
        text = cgutils.make_bytearray(f"{dtypes}\0".encode())
        cgutils.global_constant(module, f"{entry.__name__}_dtypes", text, linkage="weak")
    # Kernels never raise. numba's error handling starts with this call, and is optimised away if it traps.
    builder = define_function(module, "numba_gil_ensure", ir.VoidType(), ir.IntType(32).as_pointer())
    emit_call(builder, "llvm.trap", ir.VoidType())
    builder.unreachable()
    return llvm.parse_assembly(str(module))


def translate_module(name: str) -> bytes:
    entry_points = [member for member in vars(import_module(name)).values() if hasattr(member, "native_name")]
    exported_names = {entry.native_name: entry.__name__ for entry in entry_points}
    module, *others = (llvm.parse_assembly(entry.inspect_llvm()) for entry in entry_points)
    for other in (*others, _build_support_module(module, entry_points)):
        module.link_in(other)
    for symbol in (*module.functions, *module.global_variables):
        if symbol.name in exported_names:
            symbol.name = exported_names[symbol.name]
        elif not symbol.is_declaration and symbol.linkage != llvm.Linkage.weak_any:
            symbol.linkage = "internal"
    options = llvm.create_pipeline_tuning_options(speed_level=1)
    options.loop_unrolling = options.loop_vectorization = options.slp_vectorization = False
    builder = llvm.create_pass_builder(llvm.Target.from_default_triple().create_target_machine(), options)
    builder.getModulePassManager().run(module, builder)
    if unresolved := [function.name for function in module.functions if function.name.startswith("numba_")]:
        raise TypeError(f"{name} needs numba at run time, for {', '.join(unresolved)}")
    return bytes(module.as_bitcode())


if __name__ == "__main__":
    sys.stdout.buffer.write(translate_module(sys.argv[1]))
