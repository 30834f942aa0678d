"""Kernels as LLVM bitcode. numba takes many seconds to generate it, so the package's build does that."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

from llvmlite import binding as llvm

_MODULES = ("prefilter", "tables", "pairs")  # those in annotation.search.kernels that have entry points
_DIRECTORY = Path(__file__).parent
_LLVM_VERSION = llvm.llvm_version_info[0]
# CPU-specific optimisation is left to `machine_code`.
_NUMBA_SETTINGS = {"NUMBA_CPU_NAME": "generic", "NUMBA_OPT": "0", "NUMBA_LOOP_VECTORIZE": "0"}


def compute_cache_key(module: str) -> str:
    """Return a name that changes with the source of the kernels and of this package."""
    paths = sorted([*_DIRECTORY.glob("*.py"), *_DIRECTORY.parent.glob("search/kernels/*.py")])
    return f"{module}-{hashlib.sha256(b''.join(map(Path.read_bytes, paths))).hexdigest()[:16]}"


def load_bitcode(module: str) -> bytes:
    """Return the prebuilt bitcode, or translate `module` if that is stale or comes from a later LLVM."""
    for path in _DIRECTORY.glob(f"{compute_cache_key(module)}-*.bc"):
        if int(path.stem.rpartition("-")[2]) <= _LLVM_VERSION:
            return path.read_bytes()
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    package = "nanotext_core.annotation"
    command = [sys.executable, "-m", f"{package}.jit.translate", f"{package}.search.kernels.{module}"]
    return subprocess.check_output(command, cwd=_DIRECTORY.parents[2], env=environment | _NUMBA_SETTINGS)


def build_bitcode(output_directory: Path) -> None:
    for stale in output_directory.glob("*.bc"):
        stale.unlink()
    for module in _MODULES:
        path = output_directory / f"{compute_cache_key(module)}-{_LLVM_VERSION}.bc"
        path.write_bytes(load_bitcode(module))
