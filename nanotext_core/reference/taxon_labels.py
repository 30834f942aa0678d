"""Labels of species or genomes: matching them to the corpus, and averaging them by taxon."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Self

import numpy as np

from nanotext_core.core.features import Floats, Indices
from nanotext_core.core.lineages import FAMILY, GENUS, SPECIES, Lineage, normalize_taxon_name
from nanotext_core.core.stored_keys import StoredKey
from nanotext_core.corpus.corpus import Corpus
from nanotext_core.io.id_matching import join_by_id
from nanotext_core.reference.calibration_set import NOVEL_TAXON_RANKS, CalibrationSet, HoldoutRank
from nanotext_core.reference.count_index import CountIndex
from nanotext_core.reference.neighbourhood import Neighbourhood, compute_neighbour_weights
from nanotext_core.reference.species_names import parse_genus, resolve_name_lineages

_POOLED_RANKS = (SPECIES, GENUS, FAMILY)
_SOURCE_NEIGHBOUR_COUNT, _SOURCE_BANDWIDTH = 8, 0.01


@dataclass(frozen=True, eq=False)
class Labels:
    """`names` are genome ids or `normalize_taxon_name`s of species. NaN in `values` is a missing record."""

    names: tuple[str, ...]
    values: Floats  # (names, labels)

    @classmethod
    def from_mapping(cls, values: Mapping[str, float] | Mapping[str, Sequence[float]]) -> Self:
        array = np.array(list(values.values()), np.float32)
        return cls(tuple(values), array if array.ndim == 2 else array[:, None])

    def take(self, rows: Indices) -> Self:
        return type(self)(tuple(self.names[row] for row in rows), self.values[rows])

    def rename_to_corpus_ids(self, corpus: Corpus) -> Self:
        """Respell the genome ids in `names` as `corpus` does. The names of its species are kept."""
        species = {name for names in corpus.aliases for name in names[1:]}.union(corpus.species_lineages)
        species -= set(corpus.features.genomes)
        matches = join_by_id(
            corpus.features.genomes, {name: name for name in self.names if name not in species}
        )
        genome_by_name = {name: genome for genome, name in matches.items()}
        return replace(self, names=tuple(genome_by_name.get(name, name) for name in self.names))

    @cached_property
    def _row_by_name(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.names)}

    def match_genomes(self, corpus: Corpus) -> Indices:
        """Return shape (genomes,): each genome's label row, or -1."""
        rows = self._row_by_name
        matches = (next((rows[name] for name in names if name in rows), -1) for names in corpus.aliases)
        return np.fromiter(matches, np.intp)

    def fill_missing_rows(self, table: Floats, corpus: Corpus) -> Floats:
        """Return `table`, shape (genomes, labels), with each all-zero row replaced by the genome's labels."""
        filled, row = table.copy(), self.match_genomes(corpus)
        if (is_missing := ~table.any(axis=1) & (row >= 0)).any():
            filled[is_missing] = np.nan_to_num(self.values[row[is_missing]])
        return filled

    def resolve_lineages(self, corpus: Corpus) -> list[Lineage]:
        return resolve_name_lineages(self.names, corpus)

    def find_related_rows(self, corpus: Corpus, holdout_rank: HoldoutRank) -> list[Indices]:
        """Return the label rows of each genome's species, genus or family under any of their names."""
        rows_by_key: dict[str, set[int]] = {}
        for row, (name, taxa) in enumerate(zip(self.names, self.resolve_lineages(corpus), strict=True)):
            for key in _collect_taxon_keys([name], taxa, holdout_rank):
                rows_by_key.setdefault(key, set()).add(row)
        groups = corpus.species if holdout_rank <= HoldoutRank.SPECIES else corpus.genera
        keys: dict[str, set[str]] = {}
        for group, names, label in zip(groups, corpus.aliases, corpus.labels, strict=True):
            keys.setdefault(group, set()).update(_collect_taxon_keys(names, label.lineage, holdout_rank))
        rows = {
            group: np.array(sorted({row for key in group_keys for row in rows_by_key.get(key, ())}), np.intp)
            for group, group_keys in keys.items()
        }
        return [rows[group] for group in groups]

    def exclude_related(self, held_out: Corpus, holdout_rank: HoldoutRank) -> Self:
        related_rows = np.concatenate(self.find_related_rows(held_out, holdout_rank))
        return self.take(np.setdiff1d(np.arange(len(self.names)), related_rows))

    def find_held_out_rows(self, calibration_set: CalibrationSet, corpus: Corpus) -> list[Indices]:
        """Return the label rows to hold out for each calibration sample: none if its species is known."""
        related = {rank.value: self.find_related_rows(corpus, rank) for rank in NOVEL_TAXON_RANKS}
        ranks = np.minimum(calibration_set.holdout_ranks, HoldoutRank.FAMILY).tolist()
        samples = zip(calibration_set.corpus_rows.tolist(), ranks, strict=True)
        return [related[rank][row] if rank in related else np.zeros(0, np.intp) for row, rank in samples]


def _collect_taxon_keys(names: Sequence[str], taxa: Lineage, holdout_rank: HoldoutRank) -> set[str]:
    keys = {*names, *taxa[SPECIES:]}
    if holdout_rank >= HoldoutRank.GENUS:
        keys |= set(map(parse_genus, names)) | set(map(normalize_taxon_name, taxa[GENUS:SPECIES]))
    return keys | set(taxa[FAMILY:GENUS]) if holdout_rank >= HoldoutRank.FAMILY else keys


@dataclass(frozen=True, eq=False)
class TaxonLabelStatistics:
    """Label sums for the reference's species, genera and families, including labels without a genome."""

    taxa: tuple[str, ...]
    sums: Floats  # (taxa + 1, labels); the last row is zero, for all other taxa
    record_counts: Annotated[Floats, StoredKey("records")]  # like `sums`; one column if none is missing

    @cached_property
    def row_by_taxon(self) -> dict[str, int]:
        return {taxon: row for row, taxon in enumerate(self.taxa)}

    def get_taxon_rows(self, lineages: Sequence[Lineage]) -> Indices:
        rows = [
            [self.row_by_taxon.get(taxa[rank], -1) if len(taxa) > rank else -1 for rank in _POOLED_RANKS]
            for taxa in lineages
        ]
        return np.array(rows, np.intp).reshape(-1, len(_POOLED_RANKS))

    def estimate_taxon_means(
        self, reference: CountIndex, neighbourhood: Neighbourhood, held_out: "HeldOutLabels | None" = None
    ) -> tuple[Floats, Floats]:
        """Return mean labels of the neighbours' species, genera and families, and their support in [0, 1].

        Both have shape (genomes, 3, labels). A mean without support is 0.
        """
        source_neighbours = neighbourhood.neighbours[:, :_SOURCE_NEIGHBOUR_COUNT]
        taxa = self.get_taxon_rows([reference.taxa[row] for row in source_neighbours.ravel()])
        similarity = neighbourhood.similarity[:, :_SOURCE_NEIGHBOUR_COUNT]
        weights = compute_neighbour_weights(similarity, _SOURCE_BANDWIDTH)
        means = np.zeros((len(neighbourhood), len(_POOLED_RANKS), self.sums.shape[1]), np.float32)
        support = np.zeros_like(means)
        for query, taxon_rows in enumerate(taxa.reshape(*source_neighbours.shape, len(_POOLED_RANKS))):
            sums, records = self.sums[taxon_rows], self.record_counts[taxon_rows]
            if held_out is not None and len(rows := held_out.rows[query]):
                query_taxa = taxon_rows[:, :, None]
                member = ((query_taxa == held_out.taxon_rows[rows].T) & (query_taxa >= 0)).astype(np.float32)
                values, recorded = _split_missing(held_out.values[rows])
                sums, records = sums - member @ values, records - member @ recorded[:, : records.shape[2]]
            record_weights = weights[query, :, None, None] / (records + 1)
            support[query] = (record_weights * records).sum(axis=0)
            means[query] = (record_weights * sums * (records > 0)).sum(axis=0) / (support[query] + 1e-12)
        return means, support


@dataclass(frozen=True, eq=False)
class HeldOutLabels:
    """The labels to subtract from TaxonLabelStatistics for each calibration sample."""

    rows: Sequence[Indices]  # label rows, per sample
    taxon_rows: Indices  # (label rows, 3)
    values: Floats  # (label rows, labels)


def fit_taxon_label_statistics(
    labels: Labels, corpus: Corpus, reference: CountIndex, calibration_set: CalibrationSet
) -> tuple[TaxonLabelStatistics, HeldOutLabels]:
    lineages = labels.resolve_lineages(corpus)
    reference_taxa = {taxon for taxa in reference.taxa for taxon in taxa[FAMILY:]}
    taxa = tuple(sorted(reference_taxa & {taxon for taxa in lineages for taxon in taxa[FAMILY:]}))
    values, recorded = _split_missing(labels.values)
    recorded = recorded[:, :1] if recorded.all() else recorded
    totals = (np.zeros((len(taxa) + 1, array.shape[1]), np.float32) for array in (values, recorded))
    statistics = TaxonLabelStatistics(taxa, *totals)
    membership = statistics.get_taxon_rows(lineages)
    for rows in membership.T:
        np.add.at(statistics.sums, rows[rows >= 0], values[rows >= 0])
        np.add.at(statistics.record_counts, rows[rows >= 0], recorded[rows >= 0])
    held_out_rows = labels.find_held_out_rows(calibration_set, corpus)
    return statistics, HeldOutLabels(held_out_rows, membership, labels.values)


def _split_missing(values: Floats) -> tuple[Floats, Floats]:
    return np.nan_to_num(values), (~np.isnan(values)).astype(np.float32)
