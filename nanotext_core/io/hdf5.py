"""Versioned HDF5 files whose groups are frozen dataclasses of arrays. Nothing stored is ever executed."""

import dataclasses
import io
import shutil
import tempfile
import types
import typing
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import h5py
import numpy as np

from nanotext_core import __version__
from nanotext_core.core.errors import NanotextError
from nanotext_core.core.stored_keys import get_stored_fields
from nanotext_core.io.streams import PathLike, open_bytes, write_atomically


class _MemoryFallbackFile:
    """A file that continues in memory once the disk is full, because HDF5 crashes if a write fails."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.error: OSError | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)

    def write(self, data: bytes) -> int:
        unwritten = memoryview(data)
        while unwritten:
            unwritten = unwritten[self._call_with_fallback("write", unwritten) :]
        return len(data)

    def truncate(self, size: int) -> int:
        return self._call_with_fallback("truncate", size)

    def _call_with_fallback(self, method: str, argument: object) -> int:
        try:
            return int(getattr(self._file, method)(argument))
        except OSError as error:
            self.error, position = error, self._file.tell()
            self._file.seek(0)
            self._file = io.BytesIO(self._file.read())
            self._file.seek(position)
            return int(getattr(self._file, method)(argument))


@contextmanager
def create_hdf5(path: PathLike, kind: str, version: int) -> Iterator[h5py.File]:
    with write_atomically(path) as temporary, temporary.open("w+b", buffering=0) as disk:
        # From HDF5 1.10 on, the file's own structures carry checksums.
        with h5py.File(target := _MemoryFallbackFile(disk), "w", libver=("v110", "v110")) as file:
            file.attrs.update(format=f"nanotext {kind}", format_version=version, written_by=__version__)
            yield file
        if target.error:
            raise target.error


@contextmanager
def _open_file(path: PathLike, kind: str) -> Iterator[h5py.File]:
    """Open an HDF5 file, which may be compressed. Read errors become a NanotextError that names it."""
    if not Path(path).is_file():
        raise NanotextError(f"{path}: no such {kind} file")
    with ExitStack() as stack:
        uncompressed_path = path
        if not h5py.is_hdf5(path):  # HDF5 needs to seek, so an archive is unpacked first
            with open_bytes(path) as stream:
                if (start := stream.read(4)) != b"\x89HDF":
                    raise NanotextError(f"{path} is not a nanotext {kind} file (it is not HDF5)")
                copy = stack.enter_context(tempfile.NamedTemporaryFile(prefix="nanotext-", buffering=0))
                copy.write(start)
                shutil.copyfileobj(stream, copy)
            uncompressed_path = copy.name
        try:
            with _open_without_locking(uncompressed_path) as file:
                yield file
        except (OSError, LookupError, RuntimeError, ValueError, TypeError) as error:
            raise NanotextError(f"{path}: the {kind} file is damaged ({error})") from error


def _open_without_locking(path: PathLike) -> h5py.File:
    """Avoid locks, which cluster file systems may lack, unless this process holds one on the file."""
    try:
        return h5py.File(path, "r", locking=False)
    except OSError as error:
        if "locking" not in str(error):
            raise
        return h5py.File(path, "r")


def read_hdf5_kind(path: PathLike) -> str:
    with _open_file(path, "HDF5") as file:
        return str(file.attrs.get("format", "unknown HDF5"))


@contextmanager
def open_hdf5(path: PathLike, kind: str, version: int) -> Iterator[h5py.File]:
    """Open a file of this kind and of this version or older."""
    with _open_file(path, kind) as file:
        found = file.attrs.get("format", "unknown HDF5")
        if found != f"nanotext {kind}":
            raise NanotextError(f"{path} is not a nanotext {kind} file (it is: {found})")
        if file.attrs["format_version"] > version:
            raise NanotextError(
                f"{path} has {kind} format {file.attrs['format_version']}, and this release reads up to "
                f"{version}: upgrade nanotext-core"
            )
        for name in file:
            _get_member(file, name)
        yield file


def _get_member(parent: h5py.Group, name: str) -> Any:
    """Return `parent[name]`, unless it is a link, by which HDF5 would read another file into the results."""
    if name == "/" or not isinstance(parent.get(name, getlink=True), h5py.SoftLink | h5py.ExternalLink):
        node = parent[name]
        if not isinstance(node, h5py.Dataset) or not (node.external or node.is_virtual):
            return node
    raise ValueError(f"{name} refers to another file or location")


def save_value(parent: h5py.Group, name: str, value: object) -> None:
    """Store a dataclass, an array, a tuple of strings, arrays or dataclasses, a scalar, or None."""
    value_type: type = type(value)
    if dataclasses.is_dataclass(value):
        group = parent.create_group(name)
        for field in get_stored_fields(value_type):
            save_value(group, field.key, getattr(value, field.name))
    elif isinstance(value, tuple) and all(isinstance(item, str) for item in value):
        # Fixed-width bytes, because HDF5 neither compresses nor checksums variable-length strings.
        save_value(parent, name, np.array([item.encode() for item in value], dtype=np.bytes_))
    elif isinstance(value, tuple):
        group = parent.create_group(name)
        for index, item in enumerate(value):
            save_value(group, str(index), item)
    elif isinstance(value, np.ndarray) and value.size and value.ndim:
        parent.create_dataset(name, data=value, compression="gzip", shuffle=True, fletcher32=True)
    elif value is not None:
        parent[name] = value


def load_value[T](parent: h5py.Group, name: str, kind: type[T]) -> T:
    """Read back what `save_value` stored. The type hints of `kind`, never the file, determine the types."""
    return typing.cast(T, _load_node(parent, name, kind))


def _load_node(parent: h5py.Group, name: str, hint: Any) -> Any:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (types.UnionType, typing.Union):
        return _load_node(parent, name, arguments[0]) if name in parent else None
    node = _get_member(parent, name)
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return hint(
            **{field.name: _load_node(node, field.key, field.hint) for field in get_stored_fields(hint)}
        )
    if origin is tuple and arguments[0] is str:
        return tuple(item.decode() for item in node[()].tolist())
    if origin is tuple:
        return tuple(_load_node(node, str(index), arguments[0]) for index in range(len(node)))
    if hint is str:
        return node[()].decode()
    return hint(node[()]) if hint in (int, float, bool) else node[()]
