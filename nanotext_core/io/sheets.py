"""Tables whose columns are named by the user, so that only its shape identifies the header."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice

from nanotext_core.core.errors import NanotextError
from nanotext_core.io.delimited import TableStream, clean_cell, detect_delimiter, open_delimited, split_block
from nanotext_core.io.streams import PathLike

_SAMPLE_LINES = 200
_COMMENT_PREFIXES = ("# ", '"# ', "```")  # QIIME's header starts with `#`
_DECIMAL = re.compile(r"-?(?:0([.,])\d+|\d+([.,])(?:\d\d?|\d{4,}))")  # a mark that cannot group thousands
_DECIMAL_COMMA = re.compile(r"-?([1-9]\d{0,2}(\.\d{3})+|\d+)(,\d+)?")


@contextmanager
def open_sheet(path: PathLike) -> Iterator[tuple[list[str], Iterator[list[str]]]]:
    """Yield the header, and an iterator of rows as wide as it."""
    with open_delimited(path, _COMMENT_PREFIXES) as table:
        lines = table.peek_lines(_SAMPLE_LINES)
        table.delimiter = detect_delimiter(lines) or "\t"
        sample = list(map(_clean_row, split_block("".join(lines), table.delimiter)))
        width = max((index + 1 for row in sample for index, cell in enumerate(row) if cell), default=0)
        rows: Iterator[list[str]] = filter(any, map(_clean_row, table.iter_cells()))
        decimals = filter(None, (_DECIMAL.fullmatch(cell) for row in sample for cell in row[1:]))
        if {match[1] or match[2] for match in decimals} == {","}:
            rows = (row[:1] + list(map(_convert_decimal_comma, row[1:])) for row in rows)
        for row in islice(rows, _SAMPLE_LINES):
            if 2 * sum(map(bool, row[1:])) > width - 1 > 0 or (len(row) == 2 == width - 1 and all(row)):
                table.header = row
                # R's header lacks the first cell.
                first, *others = ["", *row] if len(row) == width - 1 else (row + [""] * width)[:width]
                yield [first.removeprefix("#"), *others], _iter_data_rows(table, rows, width)
                return
    raise NanotextError(f"{path}: found no header above a table of two or more columns")


def _clean_row(cells: list[str]) -> list[str]:
    return [clean_cell(cell.replace("\0", "")) for cell in cells]


def _convert_decimal_comma(cell: str) -> str:
    return cell.replace(".", "").replace(",", ".") if _DECIMAL_COMMA.fullmatch(cell) else cell


def _iter_data_rows(table: TableStream, rows: Iterator[list[str]], width: int) -> Iterator[list[str]]:
    head = list(islice(rows, 2))
    if len(head) == 2 and table.accept_units_row(*head):
        del head[0]
    for row in chain(head, rows):
        if row == table.header or (row[0].startswith("#") and not any(row[2:])):
            continue
        if any(row[width:]):
            raise NanotextError(f"{table.path}: the row of {row[0]!r} has more cells than the header")
        if len(row) < width:
            raise NanotextError(f"{table.path}: the row of {row[0]!r} has fewer cells than the widest row")
        yield row[:width]
