"""Trait tables: long (a row a record), wide (a row an organism) or transposed (a row a trait)."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from nanotext_core.core.errors import NanotextError
from nanotext_core.formats.labels.columns import GENOME_COLUMN_NAMES, find_column, find_columns
from nanotext_core.io.delimited import MISSING_VALUES, normalize_column_name
from nanotext_core.io.sheets import open_sheet
from nanotext_core.io.streams import PathLike

log = logging.getLogger(__name__)

MAX_CATEGORIES = 12
_MAX_CATEGORIES_PER_ORGANISM = 1.2  # on average; above it, the trait is multi-valued
_ORGANISM_NAMES = (*GENOME_COLUMN_NAMES, "accession", "species", "organism", "name", "strain", "id")
_TRAIT_NAMES = ("trait", "phenotype", "trait_name")
_VALUE_NAMES = ("value", "label", "call", "result")
_METADATA = re.compile(r"genus|lineage|taxonomy|(ncbi_)?taxid|source|reference|(note|comment|remark)s?")
_BOOLEANS = dict.fromkeys(("1", "yes", "y", "true", "+", "positive", "pos"), True)
_BOOLEANS |= dict.fromkeys(("0", "no", "n", "false", "-", "negative", "neg"), False)
_BOOLEANS |= {"present": True, "absent": False, "\N{MINUS SIGN}": False, "\N{EN DASH}": False}
_AMBIGUOUS = frozenset({"?", "nd", "n.d", "unknown", "unsure", "variable", "v", "+/-", "±", "weak", "w"})


class TraitRecord(NamedTuple):
    organism: str
    trait: str
    value: str


def read_trait_records(path: PathLike, is_organism: Callable[[str], bool]) -> list[TraitRecord]:
    """Read the non-empty cells verbatim. `is_organism` detects the id column and the table's orientation."""
    with open_sheet(path) as (header, rows):
        records = [TraitRecord(*cell) for cell in _iter_cells(path, header, rows, is_organism) if cell[2]]
    if unnamed_count := sum(not all(record) for record in records):
        log.warning("%s: skipped %d values that lack an organism or a trait name", path, unnamed_count)
    return list(filter(all, records))


def _iter_cells(
    path: PathLike, header: list[str], rows: Iterable[list[str]], is_organism: Callable[[str], bool]
) -> Iterator[tuple[str, str, str]]:
    def get_organism(row: list[str]) -> str:
        if len(id_columns) == 1:
            return row[id_columns[0]]
        names = [row[column] for column in id_columns if row[column]]
        return next(filter(is_organism, names), names[-1] if names else "")

    def count_organisms(column: int) -> int:
        return sum(is_organism(row[column]) for row in rows)

    id_columns, trait_column = find_columns(header, _ORGANISM_NAMES), find_column(header, _TRAIT_NAMES)
    if find_columns(header, _TRAIT_NAMES) and (value_columns := find_columns(header, _VALUE_NAMES)):
        if not id_columns:
            raise NanotextError(f"{path} needs a `species` or a `genome` column")
        yield from ((get_organism(row), row[trait_column], row[value_columns[0]]) for row in rows)
        return
    rows = list(rows)
    id_columns = id_columns or [max(range(2), key=count_organisms)]  # column 0 may hold row numbers
    if sum(map(is_organism, header)) > max(map(count_organisms, id_columns)):
        organism_columns = range(trait_column + 1, len(header))
        for row in rows:
            yield from ((header[column], row[trait_column], row[column]) for column in organism_columns)
        return
    is_trait = [not _METADATA.fullmatch(normalize_column_name(name)) for name in header]
    columns = [column for column in range(len(header)) if is_trait[column] and column not in id_columns]
    for row in rows:
        organism = get_organism(row)
        yield from ((organism, header[column], row[column]) for column in columns)


@lru_cache(maxsize=1024)
def _normalize_value(text: str) -> str:
    """
    >>> list(map(_normalize_value, ["Rod.", "1,00", "0.0E+00", "1,000"]))
    ['rod', '1', '0', '1,000']
    """
    value = " ".join(unicodedata.normalize("NFKC", text).lower().split()).removesuffix(".")
    return value[0] if re.fullmatch(r"[01]([.,]0{1,2}|\.0+)?(e[+-]?0+)?", value) else value


def binarize_traits(records: Iterable[TraitRecord], path: PathLike) -> Iterator[tuple[str, str, bool]]:
    """Yield (organism, trait, label). A categorical trait is one-hot encoded as `trait=category`."""
    spellings: dict[str, str] = {}
    cells_by_trait: dict[str, list[tuple[str, str]]] = {}
    for organism, trait, text in records:
        if (value := _normalize_value(text)) not in MISSING_VALUES and value not in _AMBIGUOUS:
            name = spellings.setdefault(_normalize_value(trait), trait)
            cells_by_trait.setdefault(name, []).append((organism, value))
    for trait, cells in cells_by_trait.items():
        counts = Counter(value for _, value in cells)
        non_booleans = sorted(counts.keys() - _BOOLEANS.keys())
        if not non_booleans:
            if "-" in counts and "+" not in counts and len(counts) > 1:
                if all(_BOOLEANS[value] for value in counts.keys() - {"-"}):
                    raise NanotextError(f"{path}: '-' for {trait!r} may mean no or not known; write 0 for no")
                cells = [cell for cell in cells if cell[1] != "-"]  # beside another "no", a dash is a blank
            yield from ((organism, trait, _BOOLEANS[value]) for organism, value in cells)
        elif 2 * sum(counts[value] for value in non_booleans) < len(cells):
            organism, value = next(cell for cell in cells if cell[1] == non_booleans[0])
            raise NanotextError(f"{path}: {organism!r} has {value!r} for {trait!r}; expected yes or no")
        elif len(non_booleans) > MAX_CATEGORIES or any(
            re.match(r"[-<>~]*\d", value) for value in non_booleans
        ):
            log.warning("%s: %r holds numbers or free text, not yes or no, and is left out", path, trait)
        elif len(set(cells)) > _MAX_CATEGORIES_PER_ORGANISM * len(dict(cells)):
            log.warning("%s: %r lists several values for an organism, so it holds no negatives", path, trait)
        else:
            categories = sorted(counts.keys() - {"-"})
            for organism, value in (cell for cell in cells if cell[1] != "-"):
                yield from ((organism, f"{trait}={category}", value == category) for category in categories)
