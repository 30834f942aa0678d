"""GTDB ranks, lineages and taxon names."""

import re
from typing import NamedTuple

from nanotext_core.core.errors import NanotextError

RANKS = ("domain", "phylum", "class", "order", "family", "genus", "species")
DOMAIN, PHYLUM, CLASS, ORDER, FAMILY, GENUS, SPECIES = range(len(RANKS))
Lineage = tuple[str, ...]


class GenomeLabel(NamedTuple):
    lineage: Lineage = ()
    species: str = ""
    is_inferred: bool = False  # the lineage was inferred from the genus name alone


def parse_lineage(text: str, location: object = "") -> Lineage:
    """Return the taxa down to the first empty rank.

    >>> parse_lineage("d__Archaea; p__Halobacteriota;c__;o__")
    ('d__Archaea', 'p__Halobacteriota')
    >>> parse_lineage("d__Two\\N{NO-BREAK SPACE}words")
    ('d__Two words',)
    """
    taxa = []
    for rank, taxon in zip(RANKS, map(str.strip, " ".join(text.split()).split(";")), strict=False):
        if taxon in ("", f"{rank[0]}__", f"{rank[0]}__NA") or taxon.startswith("Unclassified"):
            break
        if not taxon.startswith(f"{rank[0]}__"):
            raise NanotextError(f"{location}: {text!r} is not a GTDB lineage (d__...;p__...;c__...)")
        taxa.append(taxon)
    return tuple(taxa)


def normalize_taxon_name(taxon: str) -> str:
    """Remove GTDB's rank prefix and suffixes, which gives the spelling that label tables are joined on.

    >>> [*map(normalize_taxon_name, ["s__Prochlorococcus_A marinus_B", "Candidatus  pelagibacter ubique"])]
    ['Prochlorococcus marinus', 'Pelagibacter ubique']
    """
    name = re.sub(r"^[a-z]__|(?<=[a-z])_[A-Z]{1,2}\b|^(?i:candidatus|ca\.)[ _]+|[\[\]']", "", taxon.strip())
    return " ".join(name.replace("_", " ").split()).capitalize()
