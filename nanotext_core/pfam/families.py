"""The name, clan and description of every Pfam family, from Pfam's own table (CC0)."""

from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from nanotext_core.io.streams import open_text
from nanotext_core.pfam.search_space import normalize_accession, parse_pfam_number

FAMILY_TABLE_PATH = Path(__file__).parents[1] / "data" / "pfam_families.tsv.gz"


class Family(NamedTuple):
    name: str = ""
    clan: str = ""
    description: str = ""
    other_names: str = ""  # in other releases, separated by spaces


@cache
def load_pfam_families() -> dict[str, Family]:
    """
    >>> load_pfam_families()["PF00005"][:3]
    ('ABC_tran', 'CL0023', 'ABC transporter')
    """
    with open_text(FAMILY_TABLE_PATH) as stream:
        rows = (line.split("\t") for line in stream.read().splitlines() if line.startswith("PF"))
        return {cells[0]: Family(*cells[1:]) for cells in rows}


@cache
def _index_by_name() -> dict[str, str]:
    """Map names to accessions. A reused name means the older family, as in tools that print only names."""
    families = sorted(load_pfam_families().items(), reverse=True)
    exact = {name: pfam for pfam, family in families for name in family.other_names.split()}
    exact |= {family.name: pfam for pfam, family in families}
    return {name.lower(): pfam for name, pfam in exact.items()} | exact


@lru_cache(maxsize=1 << 16)
def find_family(text: str) -> str | None:
    """Return the accession for a Pfam accession or name, or None.

    >>> find_family("pf00005.30"), find_family("ABC_tran"), find_family("TIGR00001")
    ('PF00005', 'PF00005', None)
    """
    word = normalize_accession(text)
    if parse_pfam_number(word) is not None:
        return word
    return None if word in ("", "-") else _index_by_name().get(word) or _index_by_name().get(word.lower())
