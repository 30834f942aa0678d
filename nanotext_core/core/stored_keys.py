"""The keys under which dataclass fields are stored in HDF5 files."""

import dataclasses
import typing
from functools import cache
from typing import Any


@dataclasses.dataclass(frozen=True)
class StoredKey:
    """In `Annotated`, the HDF5 key of a dataclass field whose key is not its name.

    Keys are part of the file format: tests/stored_keys.txt lists them, and a renamed field must keep its key.
    """

    key: str


class StoredField(typing.NamedTuple):
    name: str
    key: str
    hint: Any


@cache
def get_stored_fields(dataclass_type: type) -> tuple[StoredField, ...]:
    hints = typing.get_type_hints(dataclass_type)
    annotations = typing.get_type_hints(dataclass_type, include_extras=True)
    stored_fields = []
    for field in dataclasses.fields(dataclass_type):
        metadata = getattr(annotations[field.name], "__metadata__", ())
        key = next((item.key for item in metadata if isinstance(item, StoredKey)), field.name)
        stored_fields.append(StoredField(field.name, key, hints[field.name]))
    return tuple(stored_fields)
