"""Linking the taxa of an abundance table to reference genomes by name."""

import logging
import math
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nanotext_core.core.errors import NanotextError
from nanotext_core.core.features import Floats, Indices
from nanotext_core.core.lineages import GENUS, PHYLUM, SPECIES, Lineage, normalize_taxon_name
from nanotext_core.formats.labels.abundances import Abundances
from nanotext_core.numerics.groups import encode_categories
from nanotext_core.predictors.community.samples import Communities, CommunityMembers, match_table_members
from nanotext_core.reference.count_index import CountIndex

log = logging.getLogger(__name__)

_NON_PROKARYOTES = frozenset({"Eukaryota", "Viruses", "Chloroplast", "Mitochondria"})
# GTDB's names for clades that SILVA, NCBI and older GTDB releases name differently.
_SYNONYMS = {
    "Sar11 clade": "Pelagibacterales",
    "Sar116 clade": "Puniceispirillales",
    "Marine group i": "Nitrosopumilaceae",
    "Marine group ii": "Poseidoniales",
    "Thaumarchaeota": "Nitrososphaeria",
    "Proteobacteria": "Pseudomonadota",
    "Firmicutes": "Bacillota",
    "Bacteroidetes": "Bacteroidota",
    "Actinobacteria": "Actinomycetota",
    "Actinobacteriota": "Actinomycetota",
    "Cyanobacteria": "Cyanobacteriota",
    "Chloroflexi": "Chloroflexota",
    "Planctomycetes": "Planctomycetota",
    "Verrucomicrobia": "Verrucomicrobiota",
    "Acidobacteria": "Acidobacteriota",
    "Betaproteobacteria": "Burkholderiales",
}
_MAX_GENOMES_PER_TAXON = 2000


class _TaxonSummary(NamedTuple):
    reference_rows: Indices
    cumulative_weights: Floats  # of `reference_rows`; every species has the same total weight
    mean_vector: Floats
    mean_presence: Floats


class TaxonLinker:
    def __init__(self, reference: CountIndex) -> None:
        self.reference = reference
        self._ranks: dict[str, int] = {}
        self._rows: dict[str, list[int]] = {}
        self._lowest_taxa: dict[Lineage, str] = {}
        self._summaries: dict[str, _TaxonSummary] = {}
        for row, (lineage, species) in enumerate(zip(reference.taxa, reference.species, strict=True)):
            taxa = list(enumerate(lineage))[PHYLUM:]
            if len(lineage) > GENUS and re.fullmatch(r"[A-Z][a-z]+ [a-z]+", species):
                taxa += [(GENUS, species.split()[0]), (SPECIES, species)]
            for rank, key in {(rank, key) for rank, taxon in taxa for key in _get_taxon_keys(taxon)}:
                # GTDB uses some placeholder names at several ranks. The lowest rank keeps the name.
                if self._ranks.get(key, 0) < rank:
                    self._ranks[key], self._rows[key] = rank, []
                if self._ranks[key] == rank:
                    self._rows[key].append(row)

    def find_lowest_taxon(self, lineage: Lineage, highest_rank: int = PHYLUM) -> str:
        """Return the lowest taxon of `lineage` with genomes, or "" if there is none up to `highest_rank`."""
        if lineage not in self._lowest_taxa:
            keys = (key for name in reversed(lineage) for key in self._list_keys(name) if key in self._ranks)
            is_prokaryote = _NON_PROKARYOTES.isdisjoint(map(normalize_taxon_name, lineage))
            self._lowest_taxa[lineage] = next(keys, "") if is_prokaryote else ""
        key = self._lowest_taxa[lineage]
        return key if key and self._ranks[key] >= highest_rank else ""

    def link_abundances(
        self, table: Abundances, highest_rank: int = PHYLUM, rng: np.random.Generator | None = None
    ) -> Communities:
        """Represent each taxon by its mean over species or, with `rng`, by one random genome.

        The taxa may be the table's rows or its columns.
        """
        table = _merge_duplicate_taxa(max(table, table.transpose(), key=self._count_known_lineages))
        taxa = [self.find_lowest_taxon(lineage, highest_rank) for lineage in table.lineages]
        if not any(taxa):
            raise NanotextError(
                f"no name in the abundance table, such as {table.members[0]!r}, is a taxon of the model. "
                "If these are genomes, also give their vector file, or their lineages with --taxonomy"
            )
        members = self._build_members(tuple(filter(None, taxa)), rng)
        is_linked = np.array(taxa) != ""
        return Communities(members, table.samples, table.values[:, is_linked], table.values.sum(axis=1))

    def _count_known_lineages(self, table: Abundances) -> int:
        return sum(bool(self.find_lowest_taxon(lineage)) for lineage in set(table.lineages))

    def _list_keys(self, name: str) -> tuple[str, ...]:
        """Return the lookup keys of `name`, the most specific first. A species falls back on its genus."""
        normalized = normalize_taxon_name(name)
        first_word = normalized.partition(" ")[0]
        genus = first_word if self._ranks.get(first_word) == GENUS else ""
        return *_get_taxon_keys(name), _SYNONYMS.get(normalized, ""), genus

    def _build_members(self, taxa: tuple[str, ...], rng: np.random.Generator | None) -> CommunityMembers:
        reference, summaries = self.reference, [self._summarize_taxon(taxon) for taxon in taxa]
        if rng is None:
            vectors = np.array([summary.mean_vector for summary in summaries])
            presence = np.array([summary.mean_presence for summary in summaries])
        else:
            drawn = [rows[cumulative[:-1].searchsorted(rng.random())] for rows, cumulative, *_ in summaries]
            vectors, presence = reference.vectors[drawn].astype(np.float32), reference.counts[drawn] > 0
        searched = np.broadcast_to(True, presence.shape)
        return CommunityMembers(taxa, reference.families, vectors, presence, searched)

    def _summarize_taxon(self, taxon: str) -> _TaxonSummary:
        if taxon not in self._summaries:
            reference, rows = self.reference, np.array(self._rows[taxon])
            rows = rows[:: math.ceil(len(rows) / _MAX_GENOMES_PER_TAXON)]
            species = encode_categories(reference.species_codes[rows].tolist())
            weights = (1 / np.bincount(species)[species] / (species.max() + 1)).astype(np.float32)
            means = weights @ reference.vectors[rows], weights @ (reference.counts[rows] > 0)
            self._summaries[taxon] = _TaxonSummary(rows, weights.cumsum(), *means)
        return self._summaries[taxon]


def attach_lineages(table: Abundances, lineages: Mapping[str, Lineage]) -> Abundances:
    """Look up the lineages of the table's ids, transposing the table if the ids are its columns."""
    ids = tuple(lineages)
    table, indices = match_table_members(table, ids)
    example = table.members[indices.argmin()]
    if (indices < 0).all():
        raise NanotextError(f"no id of the abundance table, such as {example!r}, is in the taxonomy table")
    if (indices < 0).any():
        log.warning("%d ids, such as %r, have no lineage", (indices < 0).sum(), example)
    return replace(table, lineages=tuple(lineages[ids[index]] if index >= 0 else () for index in indices))


def _merge_duplicate_taxa(table: Abundances) -> Abundances:
    """Sum the rows of one name, and drop MetaPhlAn's ancestor rows, which repeat their descendants."""
    is_nested = any("|" in member for member in table.members)
    ancestors = {lineage[:-1] for lineage in table.lineages if lineage and is_nested}
    rows = [row for row, lineage in enumerate(table.lineages) if lineage not in ancestors]
    keys = [(table.members[row], table.lineages[row]) for row in rows]
    names, lineages = zip(*dict.fromkeys(keys), strict=True)
    values = np.zeros((len(names), len(table.samples)))
    np.add.at(values, encode_categories(keys), table.values.T[rows])
    return Abundances(names, lineages, table.samples, values.T)


def _get_taxon_keys(taxon: str) -> tuple[str, ...]:
    """Return the name without its GTDB suffix (such as _A), preceded by the name with it if it has one."""
    if re.search(r"[a-z]_[A-Z]{1,2}\b", taxon):
        return re.sub(r"^[a-z]__", "", taxon), normalize_taxon_name(taxon)
    return (normalize_taxon_name(taxon),)
