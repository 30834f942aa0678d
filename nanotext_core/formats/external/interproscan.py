"""InterProScan's TSV. Its Pfam matches have passed the gathering thresholds and clan resolution."""

import re

from nanotext_core.core.records import Domain
from nanotext_core.formats.external.hit_table import (
    HitFormat,
    check_column_count,
    parse_float,
    parse_positions,
)
from nanotext_core.pfam.families import find_family

_MD5, _PFAM = re.compile(r"[0-9a-fA-F]{32}"), re.compile(r"PF\d")


def _parse_row(cells: list[str]) -> list[Domain]:
    check_column_count(cells, 11)
    if not _MD5.fullmatch(cells[1]):
        raise ValueError(f"{cells[1][:40]!r} is not a sequence's MD5")
    if cells[3].lower() != "pfam" and not _PFAM.match(cells[4]):
        return [Domain("", cells[0], "")]
    start, end = parse_positions(cells[6:8])
    if not (pfam := find_family(cells[4])):
        raise ValueError(f"{cells[4][:40]!r} is not a Pfam accession")
    evalue = None if cells[8] in ("-", "") else parse_float(cells[8])
    return [Domain("", cells[0], pfam, ali_from=start, ali_to=end, evalue=evalue)]


TSV_FORMAT = HitFormat("InterProScan", _parse_row)
