"""pfam_scan.pl, its Python ports, and the top-hit tables that GTDB and GTDB-Tk derive from them."""

import re

from nanotext_core.core.records import Domain
from nanotext_core.formats.external.hit_table import (
    HitFormat,
    check_column_count,
    parse_float,
    parse_positions,
)
from nanotext_core.pfam.search_space import normalize_accession, parse_pfam_number

_PFAM_B, _CLAN = re.compile(r"PB\d+"), re.compile(r"CL\d{4}")


def _parse_accession(cell: str) -> str:
    if parse_pfam_number(family := normalize_accession(cell)) is None:
        raise ValueError(f"{cell[:40]!r} is not a Pfam accession")
    return family


def _parse_hit(cells: list[str]) -> list[Domain]:
    check_column_count(cells, 14)
    ali_from, ali_to, env_from, env_to = parse_positions(cells[1:5])
    # Significance is 0 below the gathering threshold. Old releases also had the uncurated Pfam-B.
    if cells[13] == "0" or _PFAM_B.fullmatch(cells[5]):
        return [Domain("", cells[0], "")]
    hmm_from, hmm_to, hmm_length = parse_positions(cells[8:11])
    clan = cells[14].upper() if len(cells) > 14 and _CLAN.fullmatch(cells[14].upper()) else ""
    pfam, score, evalue = _parse_accession(cells[5]), parse_float(cells[11]), parse_float(cells[12])
    hit = (cells[0], pfam, cells[6], ali_from, ali_to, score, evalue)
    return [Domain("", *hit, clan, env_from, env_to, hmm_from, hmm_to, hmm_length)]


def _parse_top_hits(cells: list[str]) -> list[Domain]:
    check_column_count(cells, 2, 2)
    hits = [hit.split(",") for hit in cells[1].split(";")]
    for hit in hits:
        check_column_count(hit, 3, 3)
    return [
        Domain("", cells[0], _parse_accession(pfam), score=parse_float(score), evalue=parse_float(evalue))
        for pfam, evalue, score in hits
    ]


HIT_FORMAT = HitFormat(
    "pfam_scan",
    _parse_hit,
    is_clan_resolved=lambda comments: not re.search(r"(?i)resolve clan overlaps:\s*off", comments),
)
TOP_HIT_FORMAT = HitFormat("GTDB top hits", _parse_top_hits)
