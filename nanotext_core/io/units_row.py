"""Recognise a row of units or column types directly under a table's header."""

import re
from collections.abc import Sequence
from itertools import zip_longest

_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?[.,]?\d[\d.,\s]*(e[-+]?\d+)?\s*%?", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"|-+|\N{EN DASH}|n/?a", re.IGNORECASE)
# What a row of units has in the id column. Any other text there may be a genome's id.
_ID_LABEL = re.compile(r"[(\[].*[)\]]|units?:?|#q2:types|(\w+ )?(id|name)|text|string", re.IGNORECASE)
_UNIT = re.compile(
    r"""
    [(\[].*[)\]]
    | [%‰°º].{0,20} | deg(rees?)?[ _.]?[cf]?(elsius|ahrenheit)? | celsius | fahrenheit | kelvin
    | [a-zµμ]{1,5}/[a-z]{1,5}\d? | 1/0 | 0/1
    | units?:? | \#q2:types | id | name | text | string | categorical | numeric | boolean | binary
    | counts? | reads | copies | percent | fraction | coverage | tpm | rpkm | bp | kb
    """,
    re.IGNORECASE | re.VERBOSE,
)


def is_units_row(row: Sequence[str], next_row: Sequence[str]) -> bool:
    """Return whether `row` has no id and no number, and only units or words above numbers.

    >>> is_units_row(["", "%"], ["b", "1"]), is_units_row(["a", "%"], ["b", "1"])
    (True, False)
    """
    if not any(row) or any(map(_NUMBER.fullmatch, row)):
        return False
    return bool(_PLACEHOLDER.fullmatch(row[0]) or _ID_LABEL.fullmatch(row[0])) and all(
        _PLACEHOLDER.fullmatch(cell) or _UNIT.fullmatch(cell) or _NUMBER.fullmatch(cell_below)
        for cell, cell_below in zip_longest(row[1:], next_row[1:], fillvalue="")
    )
