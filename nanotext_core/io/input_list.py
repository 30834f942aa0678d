"""The list of `--from-file`, which may be GTDB-Tk's batch file: path, genome id and genetic code."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from nanotext_core.core.errors import NanotextError
from nanotext_core.core.records import GENETIC_CODES
from nanotext_core.io.identifiers import MAX_ID_LENGTH, abbreviate_id, check_id_length
from nanotext_core.io.streams import open_decoded

# For a column with missing values, R writes "NA", and pandas writes 4 as "4.0".
_CODE_BY_TEXT = {"": None, "NA": None} | {
    f"{code}{tail}": code for code in GENETIC_CODES for tail in ("", ".0")
}


class ListEntry(NamedTuple):
    path: Path
    genome: str = ""
    genetic_code: int | None = None
    error: str | None = None


def read_input_list(file: Path, list_path: Path) -> Iterator[ListEntry]:
    """Parse `file`, which is `list_path` or a copy of that pipe. An invalid line is an entry with `error`."""
    with open_decoded(file) as lines:
        for line_number, line in enumerate(map(str.strip, lines), 1):
            if not line or line.startswith("#"):
                continue
            location, genome, code, *_ = map(_unquote_cell, f"{line}\t\t".split("\t", 3))
            try:
                check_id_length(location, "the path")
                if "\0" in location:
                    raise NanotextError("the path has a NUL character")
                check_id_length(genome, "the genome id")
                if code not in _CODE_BY_TEXT:
                    raise NanotextError(f"the genetic code must be 11, 4 or 25, not {abbreviate_id(code)!r}")
            except NanotextError as error:
                path = Path(location[:MAX_ID_LENGTH].replace("\0", ""))
                message = f"{list_path}, line {line_number}: {error}"
                yield ListEntry(path, genome if len(genome) <= MAX_ID_LENGTH else "", error=message)
            else:
                yield ListEntry(_resolve_location(location, list_path), genome, _CODE_BY_TEXT[code])


def _unquote_cell(cell: str) -> str:
    text = cell.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' else text


def _resolve_location(location: str, list_path: Path) -> Path:
    """A relative path is looked up in the working directory first, and then beside the list."""
    path = Path(os.path.expanduser(location))
    beside_list = list_path.parent / path
    return beside_list if not os.path.lexists(path) and os.path.lexists(beside_list) else path
