"""Linear views of the gene repertoire, which share one kernel PCA among all traits and folds.

`kernel` is kernel ridge regression in the Nystrom approximation. `markers` selects domains from the families
that every training genome was searched for, and `full_library` from those of a larger library.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from nanotext_core.core.features import Floats, Indices, Mask
from nanotext_core.core.stored_keys import StoredKey
from nanotext_core.numerics.ridge import compute_rbf_kernel, solve_ridge
from nanotext_core.predictors.traits.examples import TrainingExamples, compute_prior
from nanotext_core.predictors.traits.features import MIN_EXAMPLES_PER_VIEW, ViewInputs, has_view
from nanotext_core.predictors.traits.markers import MarkerRegression, fit_marker_regression
from nanotext_core.reference.count_index import CountIndex

_MAX_LANDMARKS = 4000
_KERNEL_GAMMA, _COVERAGE_GAMMA = 2.0, 30.0
_MAX_COMPONENTS, _LEADING_COMPONENT_COUNT, _MIN_VARIANCE = 500, 100, 1e-3
_INTERCEPT_SCALE = 3  # large, so that the intercept is hardly regularized
_RIDGE_ALPHA = 0.5
_LOGIT_SCALE = 6  # converts a least-squares score near 0.5 to a logit


@dataclass(frozen=True, eq=False)
class LinearViews:
    """The outputs of the kernel are the traits' logits, then the leading components."""

    landmark_rows: Annotated[Indices, StoredKey("landmarks")]  # (landmarks,): reference rows
    kernel_means: Annotated[Floats, StoredKey("centre")]  # (landmarks,)
    dual_coefficients: Annotated[NDArray[np.float16], StoredKey("duals")]  # (landmarks, outputs)
    intercepts: Annotated[Floats, StoredKey("offsets")]  # (outputs,)
    has_label: Annotated[Mask, StoredKey("recorded")]  # (landmarks, traits)
    markers: MarkerRegression
    full_library: MarkerRegression | None

    @property
    def names(self) -> tuple[str, ...]:
        return ("kernel", "markers", "full_library")[: 3 if self.full_library else 2]

    @cached_property
    def _float32_arrays(self) -> tuple[Floats, Floats]:
        return self.dual_coefficients.astype(np.float32), self.has_label.astype(np.float32)

    def compute_scores(self, reference: CountIndex, inputs: ViewInputs) -> tuple[list[Floats], Floats]:
        """Return each view's logits, and the labelled fraction of nearby landmarks: all (genomes, traits)."""
        dual_coefficients, has_label = self._float32_arrays
        similarity = reference.compute_similarity(inputs.sqrt_counts, self.landmark_rows)
        kernel = compute_rbf_kernel(similarity, _KERNEL_GAMMA) - self.kernel_means
        logits, components = np.split(kernel @ dual_coefficients + self.intercepts, [has_label.shape[1]], 1)
        view_logits = [logits, self.markers.compute_logits(components, np.minimum(inputs.sqrt_counts, 1))]
        if self.full_library:
            view_logits.append(self.full_library.compute_logits(components, inputs.library_presence))
        weights = compute_rbf_kernel(similarity, _COVERAGE_GAMMA) * self.has_label.any(axis=1)
        return view_logits, weights @ has_label / (weights.sum(axis=1, keepdims=True) + np.float32(1e-30))


class KernelBasis:
    """Kernel PCA of the reference `rows`. `design_matrix` is (rows, 1 + components), an intercept first."""

    def __init__(self, reference: CountIndex, rows: Indices, seed: int) -> None:
        from sklearn.utils.extmath import randomized_svd

        self.landmark_indices = np.sort(np.random.default_rng(seed).permutation(len(rows))[:_MAX_LANDMARKS])
        self.landmark_rows = rows[self.landmark_indices]
        kernel = reference.compute_similarity(reference.compute_sqrt_counts(rows), self.landmark_rows)
        kernel = compute_rbf_kernel(kernel, _KERNEL_GAMMA)
        self.kernel_means = kernel[self.landmark_indices].mean(axis=0)
        kernel -= self.kernel_means
        gram = kernel[self.landmark_indices] - kernel[self.landmark_indices].mean(axis=1, keepdims=True)
        component_count = min(_MAX_COMPONENTS, len(gram))
        axes, variances, _ = randomized_svd(gram, component_count, n_iter=2, random_state=seed)
        kept = variances > _MIN_VARIANCE
        self.projection = (axes[:, kept] - axes[:, kept].mean(axis=0)) / np.sqrt(variances[kept])
        intercept = np.full(len(rows), _INTERCEPT_SCALE, np.float32)
        self.design_matrix = np.column_stack([intercept, kernel @ self.projection])
        self.leading_components = self.design_matrix[:, : _LEADING_COMPONENT_COUNT + 1]


def fit_linear_views(
    basis: KernelBasis, inputs: ViewInputs, examples: TrainingExamples, fold: int
) -> LinearViews:
    """Fit every trait without the examples of `fold`."""
    targets, weights = examples.targets, examples.compute_training_weights(fold)
    prior, design, components = compute_prior(targets, weights), basis.design_matrix, basis.leading_components
    coefficients = np.zeros((design.shape[1], len(prior)), np.float32)
    for trait, rows in enumerate(map(np.flatnonzero, weights.T)):
        residuals = targets[rows, trait] - prior[trait]
        coefficients[:, trait] = solve_ridge(design[rows], residuals, _RIDGE_ALPHA, weights[rows, trait])
    coefficients[0] += (prior - 0.5) / _INTERCEPT_SCALE
    identity = np.eye(len(coefficients), components.shape[1], dtype=np.float32)
    outputs = np.hstack([coefficients * _LOGIT_SCALE, identity])
    full_library, rows = None, np.flatnonzero(has_view(inputs.library_presence))
    if len(rows) >= MIN_EXAMPLES_PER_VIEW:
        presence = inputs.library_presence[rows]
        full_library = fit_marker_regression(components[rows], presence, targets[rows], weights[rows])
    return LinearViews(
        basis.landmark_rows,
        basis.kernel_means,
        (basis.projection @ outputs[1:]).astype(np.float16),
        outputs[0] * _INTERCEPT_SCALE,
        (~np.isnan(examples.labels) & (weights > 0))[basis.landmark_indices],
        fit_marker_regression(components, np.minimum(inputs.sqrt_counts, 1), targets, weights),
        full_library,
    )
