"""Bins simulated from real genomes: single genomes as binning leaves them, and mixtures."""

from collections.abc import Iterable, Sequence

import numpy as np

from nanotext_core.core.features import Counts, Indices
from nanotext_core.core.lineages import ORDER, PHYLUM
from nanotext_core.corpus.augmentation import sample_genome_fraction
from nanotext_core.corpus.corpus import Corpus
from nanotext_core.numerics.groups import encode_categories

_MAX_TOLERATED_CONTAMINATION = 0.15
# Without this bound, a large genome's contamination could be most of a small genome, which is a mixture.
_MAX_DONOR_SIZE_RATIO = 1.5
# Count tables cannot tell the pieces of split genes from copies.
_MAX_SELF_DUPLICATION = 0.3

_COMPLETENESS_PROBABILITIES = (0.25, 0.5, 0.25)  # of a complete genome, then of these two ranges
_HIGH_COMPLETENESS, _LOW_COMPLETENESS = (0.25, 1), (0.05, 0.4)
_DEFECT_PROBABILITIES = {"none": 0.45, "contamination": 0.4, "duplication": 0.15}
_MIXTURE_PROBABILITIES = {"equal completeness": 0.35, "equal size": 0.4, "related": 0.1, "unbinned": 0.15}
_UNBINNED_GENOME_COUNTS, _MIN_UNBINNED_DOMAINS, _UNBINNED_SIZE_SPAN = (3, 15), 500, 40  # log-uniform sizes
_RELATED_COMPLETENESS, _SIZE_RATIO = (0.7, 1), (0.8, 1.25)
_OTHER_PHYLUM_PROBABILITY = 0.7  # the other distant pairs need only differ in order
_ORDERED_GENOME_WEIGHT, _GENUS_EXPONENT, _PHYLUM_EXPONENT = 3.0, 0.5, 0.3

type Bin = tuple[Counts, Indices]  # counts of shape (families,), and the corpus rows that they are taken from


class BinSimulator:
    """A sampler of bins. Every genome of `corpus` needs a lineage down to the order."""

    def __init__(self, corpus: Corpus, rng: np.random.Generator) -> None:
        self._batch, self._rng = corpus.features, rng
        self._sizes = corpus.features.counts.sum(axis=1)
        taxa = ([label.lineage[: rank + 1] for label in corpus.labels] for rank in range(ORDER + 1))
        self.taxa = np.column_stack(list(map(encode_categories, taxa)))  # (genomes, ranks down to the order)
        # Genomes with gene order are cut as real bins are. Large species, genera and phyla weigh less.
        species, genera = encode_categories(corpus.species), encode_categories(corpus.genera)
        weights = np.where(corpus.has_gene_order, _ORDERED_GENOME_WEIGHT, 1) / np.bincount(species)[species]
        for groups, exponent in ((genera, _GENUS_EXPONENT), (self.taxa[:, PHYLUM], _PHYLUM_EXPONENT)):
            weights /= np.bincount(groups, weights)[groups] ** exponent
        self._weights = weights

    def sample_genome(self, rows: Indices) -> Bin:
        """Return one genome of `rows`, possibly incomplete, slightly contaminated or partly duplicated."""
        rng, row = self._rng, self.choose_row(rows)
        levels = [1, rng.uniform(*_HIGH_COMPLETENESS), rng.uniform(*_LOW_COMPLETENESS)]
        completeness = float(rng.choice(levels, p=_COMPLETENESS_PROBABILITIES))
        counts = self.cut_genome(row, completeness)
        defect = rng.choice(list(_DEFECT_PROBABILITIES), p=list(_DEFECT_PROBABILITIES.values()))
        if defect == "contamination":
            donor, contamination = self.choose_row(rows), rng.uniform(0, _MAX_TOLERATED_CONTAMINATION)
            size = min(self._sizes[row], _MAX_DONOR_SIZE_RATIO * self._sizes[donor])
            counts = counts + self.cut_to_size(donor, contamination * completeness * size)
        elif defect == "duplication":
            counts = counts + rng.binomial(counts, rng.uniform(0, _MAX_SELF_DUPLICATION)).astype(np.uint16)
        return counts, np.array([row])

    def sample_mixture(self, rows: Indices) -> Bin:
        """Return parts of two distant genomes, two related ones nearly whole, or an unbinned metagenome."""
        rng, first = self._rng, self.choose_row(rows)
        kind = rng.choice(list(_MIXTURE_PROBABILITIES), p=list(_MIXTURE_PROBABILITIES.values()))
        if kind == "unbinned":
            members = [self.choose_row(rows) for _ in range(rng.integers(*_UNBINNED_GENOME_COUNTS))]
            domain_count = _MIN_UNBINNED_DOMAINS * _UNBINNED_SIZE_SPAN ** rng.random()
            return self._mix(members, [domain_count / len(members)] * len(members))
        if kind == "related":
            pair = [first, self.choose_row(rows[self.taxa[rows, ORDER] == self.taxa[first, ORDER]])]
            return self._mix(pair, self._sizes[pair] * rng.uniform(*_RELATED_COMPLETENESS, 2))
        rank = PHYLUM if rng.random() < _OTHER_PHYLUM_PROBABILITY else ORDER
        pair = [first, self.choose_row(rows[self.taxa[rows, rank] != self.taxa[first, rank]])]
        sizes = self._sizes[pair] if kind == "equal completeness" else self._sizes[pair].min()
        completeness = rng.uniform(*_HIGH_COMPLETENESS)
        return self._mix(pair, sizes * completeness * np.array([1, rng.uniform(*_SIZE_RATIO)]))

    def choose_row(self, rows: Indices) -> int:
        return int(self._rng.choice(rows, p=self._weights[rows] / self._weights[rows].sum()))

    def cut_genome(self, row: int, completeness: float) -> Counts:
        return sample_genome_fraction(self._batch, row, completeness, self._rng)[0]

    def cut_to_size(self, row: int, domain_count: float) -> Counts:
        return self.cut_genome(row, domain_count / self._sizes[row])

    def _mix(self, rows: Sequence[int], domain_counts: Iterable[float]) -> Bin:
        parts = [self.cut_to_size(row, size) for row, size in zip(rows, domain_counts, strict=True)]
        return np.sum(parts, axis=0, dtype=np.uint16), np.array(rows)
