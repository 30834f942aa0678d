"""The training examples of the views, with a target and a sample weight for every trait."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nanotext_core.core.features import Floats, Indices
from nanotext_core.corpus.corpus import Corpus
from nanotext_core.numerics.groups import assign_round_robin_folds, encode_categories
from nanotext_core.reference.count_index import CountIndex
from nanotext_core.reference.taxon_labels import TaxonLabelStatistics

FOLD_COUNT = 5
_MAX_GENUS_WEIGHT = 2.0  # of the mean label of a genus, relative to a species' label
_GENUS_PSEUDOCOUNT = 2  # the number of records at which a genus has half of that weight


@dataclass(frozen=True, eq=False)
class TrainingExamples:
    corpus_rows: Indices  # (examples,)
    folds: Indices  # (examples,), grouped by genus
    labels: Floats  # (examples, traits), as the next two; NaN if missing
    targets: Floats  # the weighted mean of the label and the genus's labels
    weights: Floats  # 0 if both are missing

    def select_traits(self, traits: Indices) -> Self:
        labels, targets, weights = self.labels[:, traits], self.targets[:, traits], self.weights[:, traits]
        return type(self)(self.corpus_rows, self.folds, labels, targets, weights)

    def compute_training_weights(self, fold: int) -> Floats:
        """Return `weights` with zeros in `fold`. Pass FOLD_COUNT to keep all examples."""
        return np.asarray(self.weights * (self.folds != fold)[:, None])


def compute_prior(targets: Floats, weights: Floats) -> Floats:
    """Return each trait's weighted mean target, smoothed towards 0.5 by half an example."""
    return np.asarray(((targets * weights).sum(axis=0) + 0.25) / (weights.sum(axis=0) + 0.5), np.float32)


def assign_genus_folds(corpus: Corpus, labels: Floats, seed: int) -> Indices:
    """Assign shuffled genera to folds, labelled ones first, so that even few labels fill every fold."""
    genera = np.unique(corpus.genera, return_inverse=True)[1]
    is_unlabelled = np.bincount(genera, ~np.isnan(labels).all(axis=1)) == 0
    sort_keys = is_unlabelled + np.random.default_rng(seed).random(len(is_unlabelled))
    return assign_round_robin_folds(sort_keys[genera], FOLD_COUNT)


def select_training_examples(
    corpus: Corpus, reference: CountIndex, labels: Floats, statistics: TaxonLabelStatistics, folds: Indices
) -> TrainingExamples:
    """Select a genome for each species, and further strains whose `labels` (genomes, traits) differ."""
    strains: dict[tuple[str, bytes], int] = {}
    for row in [*corpus.select_representatives(1), *np.flatnonzero(~np.isnan(labels).all(axis=1))]:
        strains.setdefault((corpus.species[row], labels[row].tobytes()), row)
    rows = np.sort(np.array(list(strains.values()), np.intp))
    genera = encode_categories(corpus.genera)[rows]
    genus_sizes = np.bincount(genera)[genera, None].astype(np.float32)
    lineages = [reference.taxa[row] for row in reference.get_rows(corpus.features.genomes)[rows]]
    genus_rows = statistics.get_taxon_rows(lineages)[:, 1]
    record_counts = statistics.record_counts[genus_rows]
    # Most labelled species have no genome, and contribute through the genomes of their genus.
    genus_weights = _MAX_GENUS_WEIGHT * record_counts / (record_counts + _GENUS_PSEUDOCOUNT) / genus_sizes
    genus_totals = genus_weights * statistics.sums[genus_rows] / record_counts.clip(min=1)
    label_weights = ~np.isnan(labels[rows]) / np.sqrt(genus_sizes)
    weights = (label_weights + genus_weights).astype(np.float32)
    totals = label_weights * np.nan_to_num(labels[rows]) + genus_totals
    targets = (totals / weights.clip(min=1e-9)).astype(np.float32)
    kept = weights.any(axis=1)
    return TrainingExamples(rows[kept], folds[rows[kept]], labels[rows[kept]], targets[kept], weights[kept])
