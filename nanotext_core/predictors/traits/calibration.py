"""ProTraits' calibration: a view's score is mapped to a precision for yes and a precision for no."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from nanotext_core.core.features import Floats
from nanotext_core.core.stored_keys import StoredKey

SCORE_GRID = np.linspace(-6, 6, 31, dtype=np.float32)  # the scores at which the curves are stored
_BAND_EDGES = (0.35, 0.75)  # of the observed fraction of a genome; each band has separate curves
_PSEUDOCOUNT = 2.0  # organisms at the class prior that are added to every precision estimate


@dataclass(frozen=True, eq=False)
class PrecisionCurves:
    """Precisions adjusted for class size (0 is the class prior): (yes/no, bands, traits, views, grid)."""

    precision_percent: Annotated[NDArray[np.uint8], StoredKey("percent")]

    def interpolate_precisions(self, scores: Floats, observed_fraction: Floats) -> Floats:
        """Map `scores` (genomes, traits, views) to precisions (yes/no, genomes, traits, views)."""
        clipped = np.nan_to_num(scores).clip(SCORE_GRID[0], SCORE_GRID[-1] - 1e-3)
        position = (clipped - SCORE_GRID[0]) / (SCORE_GRID[1] - SCORE_GRID[0])
        fraction = np.where(np.isnan(scores), scores, position - np.floor(position))
        curve_count = scores.shape[1] * scores.shape[2]
        curves = np.digitize(observed_fraction, _BAND_EDGES)[:, None] * curve_count + np.arange(curve_count)
        lower = position.astype(np.intp) + curves.reshape(scores.shape) * len(SCORE_GRID)
        table = self.precision_percent.reshape(2, -1)
        percent = table.take(lower, 1) * (1 - fraction) + table.take(lower + 1, 1) * fraction
        return np.asarray(percent / np.float32(100))


def fit_precision_curves(
    scores: Floats, observed_fraction: Floats, labels: Floats, weights: Floats
) -> PrecisionCurves:
    """Fit to out-of-fold `scores` (genomes, traits, views) and `labels` (genomes, traits; NaN if missing)."""
    shape = len(_BAND_EDGES) + 1, *scores.shape[1:], len(SCORE_GRID) + 1
    rows, traits, views = np.nonzero(~np.isnan(scores) & ~np.isnan(labels)[:, :, None])
    bands = np.digitize(observed_fraction, _BAND_EDGES)[rows]
    score_bins = np.searchsorted(SCORE_GRID, scores[rows, traits, views])
    bins = np.ravel_multi_index((bands, traits, views, score_bins), shape)
    positives, totals = (
        np.bincount(bins, bin_weights, np.prod(shape)).astype(np.float64).reshape(shape)
        for bin_weights in (weights[rows] * labels[rows, traits], weights[rows])
    )
    yes_precisions = _compute_precision_curve(positives[..., ::-1], totals[..., ::-1])[..., ::-1]
    no_precisions = _compute_precision_curve(totals - positives, totals)
    return PrecisionCurves(np.floor(100 * np.stack([yes_precisions, no_precisions])).astype(np.uint8))


def _compute_precision_curve(hits: NDArray[np.float64], totals: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the adjusted cumulative precision along the last axis, which is in descending confidence."""
    hits, totals = hits.cumsum(axis=-1), totals.cumsum(axis=-1)
    prior = (hits[..., -1:] + 0.5) / (totals[..., -1:] + 1)
    precision = (hits + _PSEUDOCOUNT * prior) / (totals + _PSEUDOCOUNT)
    # Interpolated precision: the maximum over this threshold and all less confident ones.
    precision = np.maximum.accumulate(precision[..., ::-1], axis=-1)[..., ::-1]
    return np.asarray(((precision - prior) / (1 - prior)).clip(0, 1)[..., :-1])


def compute_vote_precision(precisions: Floats, votes: int) -> Floats:
    """Return the precision that at least `votes` views reach. The views are the last axis.

    >>> compute_vote_precision(np.array([0.5, np.nan, 1.0], np.float32), 2).item()
    0.5
    """
    return np.asarray(np.sort(np.nan_to_num(precisions), axis=-1)[..., -votes])
