"""The training corpus: genomes with lineages and names, grouped by species and genus for cross-validation."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from nanotext_core.core.features import FeatureBatch, Indices, Mask
from nanotext_core.core.lineages import GENUS, SPECIES, GenomeLabel, Lineage, normalize_taxon_name
from nanotext_core.numerics.groups import cluster_by_jaccard, encode_categories

_GENUS_JACCARD = 0.75  # of the families of two genomes; 95% of pairs within a genus exceed it
_MAX_UNGROUPED_FRACTION = 0.05  # so few unnamed genomes cannot bias a cross-validation much
_MIN_COMMON_SEARCHED_FRACTION, _MIN_COMMON_GENOME_COUNT = 0.95, 2


@dataclass(frozen=True, eq=False)
class Corpus:
    features: FeatureBatch
    labels: tuple[GenomeLabel, ...]
    species_lineages: Mapping[str, Lineage]  # also of species that have no genome here

    def __len__(self) -> int:
        return len(self.features)

    def take(self, rows: Indices) -> Self:
        labels = tuple(self.labels[row] for row in rows)
        return replace(self, features=self.features.take(rows), labels=labels)

    @cached_property
    def aliases(self) -> tuple[tuple[str, ...], ...]:
        """Each genome's possible names in label tables, the most specific first."""
        synonyms: dict[str, list[str]] = {}
        for name, lineage in self.species_lineages.items():
            if len(lineage) > SPECIES:
                synonyms.setdefault(lineage[SPECIES], []).append(name)
        names = []
        for genome, label in zip(self.features.genomes, self.labels, strict=True):
            taxon = label.lineage[SPECIES] if len(label.lineage) > SPECIES else ""
            known = [*map(normalize_taxon_name, (label.species, taxon)), *synonyms.get(taxon, ())]
            names.append(tuple(name for name in dict.fromkeys([genome, *known]) if name))
        return tuple(names)

    @cached_property
    def species(self) -> tuple[str, ...]:
        """A key shared by all genomes of one species, whether by name or by GTDB."""
        from scipy.cluster.hierarchy import DisjointSet

        keys = [
            [name for name in (normalize_taxon_name(label.species), *label.lineage[SPECIES:]) if name]
            or [genome]
            for genome, label in zip(self.features.genomes, self.labels, strict=True)
        ]
        sets = DisjointSet(key for genome_keys in keys for key in genome_keys)
        for genome_keys in keys:
            sets.merge(genome_keys[0], genome_keys[-1])
        return tuple(min(sets.subset(genome_keys[0])) for genome_keys in keys)

    @cached_property
    def genera(self) -> tuple[str, ...]:
        """A key shared by all genomes of one genus. GTDB's splits of a genus (_A, _B) stay together.

        If many genomes are unnamed, they are clustered by their families, so that relatives share a fold.
        """
        votes: dict[str, Counter[str]] = {}
        taxa = (
            label.lineage[GENUS] if len(label.lineage) > GENUS else label.species for label in self.labels
        )
        names = [normalize_taxon_name(taxon).partition(" ")[0] for taxon in taxa]
        unnamed = sorted((row for row, name in enumerate(names) if not name), key=self.species.__getitem__)
        representatives = np.arange(len(unnamed))
        if len(unnamed) > _MAX_UNGROUPED_FRACTION * len(self):
            representatives = cluster_by_jaccard(self.features.counts[unnamed] > 0, _GENUS_JACCARD)
        for row, representative in zip(unnamed, representatives.tolist(), strict=True):
            names[row] = self.species[unnamed[representative]]
        for species, name in zip(self.species, names, strict=True):
            votes.setdefault(species, Counter())[name] += 1
        return tuple(votes[species].most_common(1)[0][0] for species in self.species)

    @cached_property
    def search_space_codes(self) -> Indices:
        """Shape (genomes,): a code per search space, which identifies the annotation pipeline."""
        return encode_categories(self.features.search_spaces)

    @cached_property
    def has_gene_order(self) -> Mask:
        return np.array([len(loci) > 0 for loci in self.features.loci], bool)

    @cached_property
    def common_families(self) -> tuple[str, ...]:
        """The families that nearly every genome was searched for, and so are comparable across pipelines."""
        is_common = self.features.searched_mask.mean(axis=0) >= _MIN_COMMON_SEARCHED_FRACTION
        is_common &= (self.features.counts > 0).sum(axis=0) >= _MIN_COMMON_GENOME_COUNT
        return tuple(self.features.families[column] for column in np.flatnonzero(is_common))

    def select_representatives(self, per_species: int) -> Indices:
        """Return at most `per_species` rows of each species, preferring gene order or composition."""
        priority = self.has_gene_order.astype(int) + self.features.composition.any(axis=1)
        selected_counts: Counter[str] = Counter()
        rows = []
        for row in np.argsort(-priority, kind="stable"):
            selected_counts[self.species[row]] += 1
            if selected_counts[self.species[row]] <= per_species:
                rows.append(row)
        return np.sort(np.array(rows, np.intp))
