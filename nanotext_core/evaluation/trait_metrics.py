"""Held-out trait predictions, and their metrics."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from nanotext_core.core.features import Floats, Indices, Mask
from nanotext_core.evaluation.metrics import NO_ESTIMATE, IntervalEstimate, bootstrap_statistic

MIN_CLASS_SIZE = 5  # for a trait's AUC to be reported
_RESAMPLE_COUNT = 200


class AucScorer:
    """ROC AUCs for `scores` and `labels` (genomes, traits), ranked once so that resampling is fast."""

    def __init__(self, scores: Floats, labels: Floats) -> None:
        labels = np.where(np.isnan(scores), np.nan, labels)
        class_sizes = np.minimum((labels == 1).sum(axis=0), (labels == 0).sum(axis=0))
        self.trait_indices = np.flatnonzero(class_sizes >= MIN_CLASS_SIZE)
        scores, labels = scores[:, self.trait_indices], labels[:, self.trait_indices]
        ranks = np.zeros(scores.shape, np.intp)
        for column, trait_scores in enumerate(scores.T):
            ranks[:, column] = np.unique(trait_scores, return_inverse=True)[1]
        self._rows, columns = np.nonzero(~np.isnan(labels))
        self._shape = 2, len(self.trait_indices), len(labels)
        cells = labels[self._rows, columns].astype(np.intp), columns, ranks[self._rows, columns]
        self._bins = np.ravel_multi_index(cells, self._shape) if len(columns) else columns
        self.genome_count = len(np.unique(self._rows))

    def compute_aucs(self, rows: Indices | None = None) -> NDArray[np.float64]:
        """Return an AUC for each of `trait_indices`. `rows` may repeat."""
        weights = None if rows is None else np.bincount(rows, minlength=self._shape[2])[self._rows]
        negatives, positives = np.bincount(self._bins, weights, math.prod(self._shape)).reshape(self._shape)
        pair_counts = negatives.sum(axis=1) * positives.sum(axis=1)
        concordant = (positives * (negatives.cumsum(axis=1) - negatives / 2)).sum(axis=1)
        return np.asarray(concordant / np.where(pair_counts, pair_counts, np.nan))


def bootstrap_median_auc(
    scores: Floats, labels: Floats, genera: Sequence[str], baseline: Floats | None = None
) -> IntervalEstimate:
    """Estimate the median AUC over traits, or the median gain over `baseline` where both have a score."""
    scorer = AucScorer(scores if baseline is None else scores + 0 * baseline, labels)
    baseline_scorer = None if baseline is None else AucScorer(baseline + 0 * scores, labels)
    if not len(scorer.trait_indices):
        return NO_ESTIMATE

    def compute_median(rows: Indices) -> float:
        aucs = scorer.compute_aucs(rows) - (baseline_scorer.compute_aucs(rows) if baseline_scorer else 0)
        return float(np.nanmedian(aucs)) if not np.isnan(aucs).all() else np.nan

    return bootstrap_statistic(compute_median, genera, _RESAMPLE_COUNT)._replace(n=scorer.genome_count)


def bootstrap_fraction(hits: Mask, selected: Mask, genera: Sequence[str]) -> IntervalEstimate:
    """Estimate the fraction of the `selected` cells (genomes, traits) that are `hits`. `n` counts cells."""
    hit_counts, totals = (hits & selected).sum(axis=1), selected.sum(axis=1)
    if not totals.any():
        return NO_ESTIMATE
    return bootstrap_statistic(
        lambda rows: float(hit_counts[rows].sum() / (totals[rows].sum() or np.nan)), genera, _RESAMPLE_COUNT
    )._replace(n=int(totals.sum()))


@dataclass(frozen=True, eq=False)
class HeldOutPredictions:
    """One row per held-out species. The matrices are (species, traits)."""

    aliases: list[tuple[str, ...]]
    genera: list[str]
    has_gene_order: Mask
    labels: Floats  # 1, 0 or NaN
    scores: dict[str, Floats]  # by method; NaN where it has no score
    signed_precisions: dict[str, Floats]  # by fusion method: negative for a "no", 0 without a prediction

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        def stack_tables(tables: list[dict[str, Floats]]) -> dict[str, Floats]:
            pairs = [(table, part.labels * np.nan) for table, part in zip(tables, parts, strict=True)]
            keys = dict.fromkeys(key for table in tables for key in table)
            return {key: np.vstack([table.get(key, missing) for table, missing in pairs]) for key in keys}

        return cls(
            [names for part in parts for names in part.aliases],
            [genus for part in parts for genus in part.genera],
            np.concatenate([part.has_gene_order for part in parts]),
            np.concatenate([part.labels for part in parts]),
            stack_tables([part.scores for part in parts]),
            stack_tables([part.signed_precisions for part in parts]),
        )
