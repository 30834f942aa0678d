"""COG or KO tables: a column for each gene family, a column for each genome, or a row for each pair."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from nanotext_core.core.errors import NanotextError
from nanotext_core.formats.labels.columns import GENOME_COLUMN_NAMES, find_columns
from nanotext_core.io.delimited import normalize_column_name, parse_number
from nanotext_core.io.sheets import open_sheet
from nanotext_core.io.streams import PathLike

_FAMILY = re.compile(r"\b(?:K\d{5}|(?:AR)?COG\d{4,5})\b")
_NOT_A_GENOME = frozenset({"", "description", "definition", "name", "category", "function", "total"})
_HEAD_ROW_COUNT = 1000  # the rows from which the layout is detected


def read_orthologs(path: PathLike) -> dict[str, frozenset[str]]:
    """Read the families that are present in each genome."""
    present: dict[str, set[str]] = {}
    with open_sheet(path) as (header, rows):
        for genome, families, count in _iter_cells(path, header, rows):
            if count == "1" or (count != "0" and _parse_presence(count, f"{path}, genome {genome!r}")):
                present.setdefault(genome, set()).update(families)
    return {genome: frozenset(families) for genome, families in present.items() if genome and families}


def _parse_presence(cell: str, location: str) -> bool:
    if cell.lower() in ("true", "false"):
        return cell.lower() == "true"
    if (count := parse_number(cell, location)) < 0:
        raise NanotextError(f"{location}: a gene count must be 0 or more, got {cell}")
    return count > 0


def _iter_cells(
    path: PathLike, header: list[str], rows: Iterator[list[str]]
) -> Iterator[tuple[str, list[str], str]]:
    """Yield (genome, families, count) in any of the three layouts."""
    head = list(islice(rows, _HEAD_ROW_COUNT))
    rows, columns = chain(head, rows), range(len(header))
    id_columns = find_columns(header, (*GENOME_COLUMN_NAMES, "accession"))
    id_column = id_columns[0] if id_columns else 0
    header_families = {
        column: names for column in columns if (names := _FAMILY.findall(header[column].upper()))
    }
    family_columns = [
        column for column in columns if any(_FAMILY.search(row[column].upper()) for row in head)
    ]
    if not header_families and not family_columns:
        raise NanotextError(f"{path} names no COG or KO families, such as COG0001 or K00001")
    if header_families and family_columns:
        raise NanotextError(f"{path} needs a header above its genomes and families")
    if header_families:
        for row in rows:
            yield from ((row[id_column], names, row[column]) for column, names in header_families.items())
    elif id_columns or family_columns[0] > 0:
        count_columns = find_columns(header, ("count", "copies", "value"))
        for row in rows:
            names = _FAMILY.findall(" ".join(row[column] for column in family_columns).upper())
            yield row[id_column], names, row[count_columns[0]] if count_columns else "1"
    else:
        is_genome = [normalize_column_name(name) not in _NOT_A_GENOME for name in header]
        genome_columns = [column for column in columns if is_genome[column] and column not in family_columns]
        for row in rows:
            names = _FAMILY.findall(row[0].upper())
            yield from ((header[column], names, row[column]) for column in genome_columns)
