"""For each trait, logistic regression on the leading kernel components and on selected marker domains."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from nanotext_core.core.features import Floats, Indices
from nanotext_core.core.stored_keys import StoredKey
from nanotext_core.numerics.dense import select_top_k
from nanotext_core.numerics.ridge import solve_logistic, solve_ridge

_PRIMARY_COUNT, _RESIDUAL_COUNT = 36, 16  # markers selected for the targets, then for the residuals
_PRIMARY_SCALE, _RESIDUAL_SCALE = 0.15, 0.08  # of their columns; a smaller scale regularizes more
_RELEVANCE_EXPONENT, _SCALE_EXPONENT = 4, 3
_RIDGE_ALPHA, _LOGISTIC_ALPHA = 0.5, 0.05
_LOGIT_SLOPE = 4  # the derivative of the logit at 0.5


@dataclass(frozen=True, eq=False)
class MarkerRegression:
    component_coefficients: Annotated[Floats, StoredKey("broad")]  # (traits, components)
    family_indices: Annotated[Indices, StoredKey("families")]  # (traits, markers), as the next three
    marker_coefficients: Annotated[Floats, StoredKey("effects")]
    prevalence: Annotated[Floats, StoredKey("usual")]  # among the trait's examples
    relevance: Floats  # the correlation with the trait relative to the highest; 0 for a suppressor variable

    @property
    def relevance_weights(self) -> Floats:
        return self.relevance**_RELEVANCE_EXPONENT

    def compute_contributions(self, presence: Floats) -> Floats:
        """Map probabilities of `presence` (genomes, families) to logit terms (genomes, traits, markers)."""
        centred = presence.take(self.family_indices, axis=1) - self.prevalence
        return np.asarray(centred * self.marker_coefficients)

    def compute_logits(self, components: Floats, presence: Floats) -> Floats:
        marker_logits = self.compute_contributions(presence).sum(axis=2)
        return np.asarray(components @ self.component_coefficients.T + marker_logits)


class WeightedCorrelator:
    """Pearson correlations with `features` (examples, features), given `weights` (examples, traits)."""

    def __init__(self, features: Floats, weights: Floats, *, binary: bool = False) -> None:
        self._features = features
        self._weights = weights / (weights.sum(axis=0) + np.float32(1e-9))
        self.means: Floats = self._weights.T @ features
        mean_squares = self.means if binary else self._weights.T @ features**2
        self._variances = (mean_squares - self.means**2).clip(min=0)

    def __call__(self, targets: Floats) -> Floats:
        """Map `targets` (examples, traits) to correlations (traits, features)."""
        deviations = targets - (self._weights * targets).sum(axis=0)
        weighted = self._weights * deviations
        variances = self._variances * (weighted * deviations).sum(axis=0)[:, None]
        # The epsilon suppresses spurious correlations of nearly constant features.
        return np.asarray(weighted.T @ self._features / np.sqrt(variances + np.float32(1e-4)))


def fit_marker_regression(
    components: Floats, presence: Floats, targets: Floats, weights: Floats
) -> MarkerRegression:
    """Select markers by correlation in two stages, then fit. Every argument has a row for each example."""
    correlate = WeightedCorrelator(presence, weights, binary=True)
    presence_by_family = np.ascontiguousarray(presence.T)
    trait_rows = list(map(np.flatnonzero, weights.T))

    def build_design(trait: int, families: Indices, scales: Floats) -> Floats:
        rows, columns = trait_rows[trait], families[trait]
        centred = presence_by_family[columns].take(rows, axis=1).T - correlate.means[trait, columns]
        return np.hstack([components[rows], centred * scales[trait]])

    def compute_ridge_fit(families: Indices, scales: Floats) -> Floats:
        fitted = np.zeros_like(targets)
        for trait, rows in enumerate(trait_rows):
            design = build_design(trait, families, scales)
            coefficients = solve_ridge(design, targets[rows, trait], _RIDGE_ALPHA, weights[rows, trait])
            fitted[rows, trait] = design @ coefficients
        return fitted

    # Stage 1: families that correlate with the trait, or with what the components leave unexplained.
    correlations, no_families = correlate(targets), np.zeros((len(trait_rows), 0), np.intp)
    fitted = compute_ridge_fit(no_families, no_families.astype(np.float32))
    residual_scores = _scale_to_row_max(np.abs(correlate(targets - fitted)) * np.sqrt(np.abs(correlations)))
    scores = np.maximum(_scale_to_row_max(np.abs(correlations)) ** _RELEVANCE_EXPONENT, residual_scores)
    families = select_top_k(scores, _PRIMARY_COUNT)
    scales = _PRIMARY_SCALE * np.take_along_axis(scores, families, axis=1) ** _SCALE_EXPONENT
    # Stage 2: other families that correlate with the residuals of stage 1.
    fitted = compute_ridge_fit(families, scales)
    scores = np.abs(correlate(targets - fitted))
    np.put_along_axis(scores, families, -1, axis=1)
    residual_families = select_top_k(scores, _RESIDUAL_COUNT)
    families = np.hstack([families, residual_families])
    scales = np.hstack([scales, np.full(residual_families.shape, _RESIDUAL_SCALE, np.float32)])

    solutions = []
    for trait, rows in enumerate(trait_rows):
        problem = build_design(trait, families, scales), targets[rows, trait], weights[rows, trait]
        initial_logits = _LOGIT_SLOPE * (fitted[rows, trait] - 0.5)
        solutions.append(solve_logistic(*problem, _LOGISTIC_ALPHA, initial_logits))
    component_coefficients, scaled_effects = np.split(np.array(solutions), [components.shape[1]], axis=1)
    effects = scaled_effects * scales
    relevance = _scale_to_row_max((np.take_along_axis(correlations, families, 1) * np.sign(effects)).clip(0))
    prevalence = np.take_along_axis(correlate.means, families, axis=1)
    return MarkerRegression(component_coefficients, families, effects, prevalence, relevance)


def _scale_to_row_max(values: Floats) -> Floats:
    return np.asarray(values / (values.max(axis=1, keepdims=True) + np.float32(1e-9)))
