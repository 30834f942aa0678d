"""Kernels as machine code for the host CPU, compiled once from their bitcode and kept in the user's cache.

numba has a cache too, but importing numba to read it takes as long as searching a small genome.
"""

import ctypes
import hashlib
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import llvmlite
from llvmlite import binding as llvm
from numpy.ctypeslib import ndpointer
from platformdirs import user_cache_path

from nanotext_core.annotation.jit.portable import compute_cache_key, load_bitcode

_LOAD_LOCK = threading.Lock()


@cache
def load_kernel(module: str, name: str) -> Callable[..., int]:
    """Return an entry point of a module in annotation.search.kernels. It releases the GIL.

    A call raises ctypes.ArgumentError unless each array is C-contiguous and has the declared dtype.
    """
    with _LOAD_LOCK:
        engine = _load_engine(module)
        address = engine.get_function_address(name)
        dtypes = ctypes.string_at(engine.get_global_value_address(f"{name}_dtypes")).decode().split()
    argument_types = (ctypes.c_int64 if dtype == "int" else ndpointer(dtype, flags="C") for dtype in dtypes)
    return ctypes.CFUNCTYPE(ctypes.c_int64, *argument_types)(address)


def _get_host_cpu() -> tuple[str, str]:
    """Return the CPU's name and features."""
    with suppress(RuntimeError):  # LLVM cannot list them on every system; the name then implies them
        return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    return llvm.get_host_cpu_name(), ""


@cache
def _load_engine(module: str) -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    cpu, features = _get_host_cpu()
    machine = llvm.Target.from_default_triple().create_target_machine(cpu, features, opt=2, jit=True)
    target = hashlib.sha256(f"{llvmlite.__version__} {machine.triple} {cpu} {features}".encode())
    path = _get_cache_path(f"{compute_cache_key(module)}-{target.hexdigest()[:16]}")
    if path is None or (code := _read_cache(path)) is None:
        code = _compile_bitcode(load_bitcode(module), machine, features)
        if path:
            _write_cache(path, code)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return engine


def _compile_bitcode(bitcode: bytes, machine: Any, features: str) -> bytes:
    from nanotext_core.annotation.jit.cpu import build_cpu_operations  # a warm start needs no IR builder

    module = llvm.parse_bitcode(bitcode)
    operations = llvm.parse_assembly(build_cpu_operations(machine.triple, features))
    for part in (module, operations):
        part.triple, part.data_layout = machine.triple, str(machine.target_data)
    replaced_names = [function.name for function in operations.functions if not function.is_declaration]
    module.link_in(operations)
    for name in replaced_names:
        module.get_function(name).linkage = "internal"
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=2))
    builder.getModulePassManager().run(module, builder)
    return bytes(machine.emit_object(module))


def _get_cache_path(name: str) -> Path | None:
    """Return None without a home directory: platformdirs then raises or, in older releases, keeps the ~."""
    with suppress(RuntimeError):
        if (directory := user_cache_path("nanotext")).is_absolute():
            return directory / name
    return None


def _read_cache(path: Path) -> bytes | None:
    """Return the cached code only if it is intact and no other user can have written it."""
    with suppress(OSError), path.open("rb") as file:
        status, checksum, code = os.fstat(file.fileno()), file.read(32), file.read()
        is_private = status.st_uid == os.getuid() and not status.st_mode & 0o022
        if is_private and checksum == hashlib.sha256(code).digest():
            return code
    return None


def _write_cache(path: Path, code: bytes) -> None:
    """Write `code` after its checksum, which keeps other jobs from running a partly written file."""
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        with open(path, "xb", opener=partial(os.open, mode=0o600)) as file:
            file.write(hashlib.sha256(code).digest() + code)
