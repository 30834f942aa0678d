"""The genome column of label tables, and lookups of columns and rows."""

from collections.abc import Iterable

from nanotext_core.core.errors import NanotextError
from nanotext_core.io.delimited import normalize_column_name
from nanotext_core.io.streams import PathLike

# In order of precedence. `accession` is not one: beside `species` or `sample`, it often names something else.
GENOME_COLUMN_NAMES = ("genome", "genome_id", "user_genome", "mag", "bin", "bin_id")
GENOME_COLUMN_ALIASES = dict.fromkeys(GENOME_COLUMN_NAMES, "genome")


def find_columns(header: Iterable[str], names: Iterable[str]) -> list[int]:
    """Return the index of each of `names` that `header` has, in the order of `names`."""
    keys = list(map(normalize_column_name, header))
    return [keys.index(name) for name in map(normalize_column_name, names) if name in keys]


def find_column(header: Iterable[str], names: Iterable[str], default: int = 0) -> int:
    return next(iter(find_columns(header, names)), default)


def index_by_id[V](path: PathLike, pairs: Iterable[tuple[str, V]]) -> dict[str, V]:
    """Build a dictionary from (id, value) pairs. An id may repeat only with the same value."""
    values: dict[str, V] = {}
    for identifier, value in pairs:
        if identifier in values and values[identifier] != value:
            raise NanotextError(f"{path}: {identifier!r} has two rows that disagree")
        values[identifier] = value
    return values
