"""The start of a file, in the forms that the content tests of the format registry use."""

import re
from collections.abc import Iterator
from functools import cached_property, partial
from itertools import dropwhile, islice

from nanotext_core.formats.external.hit_table import iter_numbered_lines
from nanotext_core.io.delimited import is_comment, iter_candidate_splits, normalize_column_name
from nanotext_core.io.streams import PathLike, open_bytes, open_text

_HEAD_LENGTH = 1 << 16
_MAX_LINES, _MAX_COLUMNS = 60, 100
_PREAMBLE_LINE = re.compile(r"(?i)\s*$|(?!##gff-version)[;#]")
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*[mK]")


def strip_colour_codes(text: str) -> str:
    """Remove the ANSI escape sequences that `grep --color=always` and terminal logs leave in a file."""
    return _COLOUR_CODE.sub("", text) if "\x1b" in text else text


class SampleLine:
    def __init__(self, text: str) -> None:
        self.text = text
        self.splits = [cells for _, cells in iter_candidate_splits(text)]  # one for each possible delimiter
        self.columns = {normalize_column_name(cell) for cells in self.splits for cell in cells[:_MAX_COLUMNS]}


class FileSample:
    """All forms are decompressed. Only `head` is read unless a test asks for more."""

    def __init__(self, path: PathLike) -> None:
        self.path = path
        with open_bytes(path) as stream:
            self.head = stream.read(_HEAD_LENGTH)
        self.is_binary = b"\0" in self.head

    @cached_property
    def text(self) -> str:
        """The text after any number of leading comments and blank lines. Empty for a binary file."""
        if self.is_binary:
            return ""
        with open_text(self.path) as stream:
            lines = iter(partial(stream.readline, _HEAD_LENGTH), "")
            first_line = next(dropwhile(_PREAMBLE_LINE.match, lines), "")
            return strip_colour_codes(first_line + stream.read(_HEAD_LENGTH)).replace("\ufeff", "")

    def iter_lines(self) -> Iterator[SampleLine]:
        """Yield the first lines that could be a table's, so no comments or FASTA records."""
        lines = (line for _, line in iter_numbered_lines(self.path) if not is_comment(line))
        return map(SampleLine, islice(lines, _MAX_LINES))

    @cached_property
    def lines(self) -> list[SampleLine]:
        return list(self.iter_lines())
