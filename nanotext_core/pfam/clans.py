"""Pfam's two descriptions of its clans: Pfam-A.clans.tsv, and Pfam-A.hmm.dat, which also has nesting."""

import re
from typing import NamedTuple

from nanotext_core.core.errors import NanotextError
from nanotext_core.io.streams import PathLike, open_decoded

CLAN_FILES = ("Pfam-A.hmm.dat", "Pfam-A.hmm.dat.gz", "Pfam-A.clans.tsv", "Pfam-A.clans.tsv.gz")
# A whole cell, so that a description may mention another family or clan.
_FAMILY, _CLAN = (
    re.compile(rf'(?i)(?:^|[\t,;|])[ "]*({name})(?:\.\d+)?[ "]*(?:[\t,;|]|$)')
    for name in (r"PF\d{5}", r"CL\d{4}")
)
_TAG = re.compile(r"(?m)^#=GF +(ID|AC|CL|NE) +([^\s;]+)")


class ClanInfo(NamedTuple):
    clan: str = ""
    nested: tuple[str, ...] = ()


def strip_version(accession: str) -> str:
    """Drop the version of a Pfam accession. Other databases' dots may mean something else.

    >>> strip_version("PF00005.30"), strip_version("3.40.50.300")
    ('PF00005', '3.40.50.300')
    """
    return re.sub(r"^(PF\d{5})\.\d+$", r"\1", accession)


def read_clans(path: PathLike) -> dict[str, ClanInfo]:
    """Read each family's clan and nested families, by accession."""
    with open_decoded(path) as stream:
        text = stream.read()
    clans = _parse_stockholm(text) or _parse_table(text)
    if not any(info.clan for info in clans.values()):
        raise NanotextError(f"{path} names no clans; expected Pfam-A.clans.tsv or Pfam-A.hmm.dat")
    return clans


def _parse_table(text: str) -> dict[str, ClanInfo]:
    rows = ((_FAMILY.search(line), _CLAN.search(line)) for line in text.split("\n") if line[:1] != "#")
    return {family[1].upper(): ClanInfo(clan[1].upper() if clan else "") for family, clan in rows if family}


def _parse_stockholm(text: str) -> dict[str, ClanInfo]:
    entries = [tags for block in text.split("\n//") if "AC" in dict(tags := _TAG.findall(block))]
    accession_by_name = {dict(tags).get("ID"): strip_version(dict(tags)["AC"]) for tags in entries}
    return {
        strip_version(dict(tags)["AC"]): ClanInfo(
            dict(tags).get("CL", ""),
            tuple(accession_by_name.get(value, strip_version(value)) for tag, value in tags if tag == "NE"),
        )
        for tags in entries
    }
