"""Resolve the organism names in a trait table to genomes or species."""

from collections.abc import Iterable
from functools import cache

from nanotext_core.core.lineages import normalize_taxon_name
from nanotext_core.io.id_matching import IdIndex
from nanotext_core.reference.species_names import parse_binomial


class NameResolver:
    """Tries an exact genome id, a species name, an inexact genome id, and then the species of a strain.

    >>> names = NameResolver(["bin.1"], ["Bacillus subtilis"])
    >>> [names.resolve_name(text) for text in ("Bin.1.fa", "Bacillus_subtilis 168", "bin.10")]
    ['bin.1', 'Bacillus subtilis', None]
    """

    def __init__(self, genomes: Iterable[str], species: Iterable[str] = ()) -> None:
        self._genomes, self._species = IdIndex(genomes), frozenset(species)
        self.resolve_name = cache(self._resolve_name)

    def _resolve_name(self, text: str) -> str | None:
        genome, name = self._genomes.find_id(text), normalize_taxon_name(text)
        if genome != text and name in self._species:
            return name
        return genome or (binomial if (binomial := parse_binomial(name)) in self._species else None)
