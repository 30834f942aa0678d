"""L2-regularized regression: linear, logistic, and kernel ridge with exact leave-group-out predictions."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nanotext_core.core.features import Floats, Indices
from nanotext_core.numerics.dense import sigmoid

MAX_TRAINING_ROWS = 8000  # the kernel solve is cubic in the number of rows
_NEWTON_DAMPING = np.float32(0.005)


def solve_ridge(design: Floats, targets: Floats, alpha: float, weights: Floats | None = None) -> Floats:
    """Return the coefficients (features,) of a ridge regression without an intercept.

    `design` is (rows, features); `targets` and the sample `weights` are (rows,).
    """
    from scipy.linalg import cho_factor, cho_solve

    if weights is not None:
        sqrt_weights = np.sqrt(weights)
        design, targets = design * sqrt_weights[:, None], targets * sqrt_weights
    factor = cho_factor(_regularize_gram(design.T @ design, alpha), overwrite_a=True, check_finite=False)
    return np.asarray(cho_solve(factor, targets @ design, check_finite=False), np.float32)


def solve_logistic(
    design: Floats,
    targets: Floats,
    weights: Floats,
    alpha: float,
    initial_logits: Floats,
    offset: Floats | float = 0,
    step_count: int = 4,
) -> Floats:
    """Fit a logistic regression by damped Newton steps. Shapes as in `solve_ridge`; `targets` in [0, 1]."""
    logits = initial_logits
    for _ in range(step_count):
        probabilities = sigmoid(logits)
        curvature = probabilities * (1 - probabilities) + _NEWTON_DAMPING
        working_response = logits - offset + (targets - probabilities) / curvature
        coefficients = solve_ridge(design, working_response, alpha, weights * curvature)
        logits = design @ coefficients + offset
    return coefficients


def compute_rbf_kernel(similarity: Floats, gamma: float) -> Floats:
    """Return exp(-gamma * d² / 2) from the cosine `similarity` of unit vectors at the distance d."""
    return np.asarray(np.exp((similarity - 1) * np.float32(gamma)))


class KernelRidge:
    """Kernel ridge regression without an intercept: centre the targets, or add a constant to the kernel.

    `gram` is (rows, rows), `targets` is (rows,) or (rows, outputs), and `alpha` is a scalar or (rows,).
    Predict with `kernel_rows @ dual_coefficients`.
    """

    def __init__(self, gram: Floats, targets: Floats, alpha: float | Floats) -> None:
        from scipy.linalg import inv

        self._inverse = inv(_regularize_gram(gram, alpha), overwrite_a=True).astype(np.float32)
        self.dual_coefficients: Floats = self._inverse @ targets

    def predict_held_out(self, kernel_rows: Floats, held_out_rows: Sequence[Indices]) -> Floats:
        """Predict each query as a fit without its `held_out_rows` would. `kernel_rows` is (queries, rows)."""
        predictions = kernel_rows @ self.dual_coefficients
        queries_by_rows: dict[bytes, list[int]] = {}
        for query, rows in enumerate(held_out_rows):
            if len(rows):
                queries_by_rows.setdefault(rows.tobytes(), []).append(query)
        for queries in queries_by_rows.values():
            rows = held_out_rows[queries[0]]
            residuals = np.linalg.solve(self._inverse[np.ix_(rows, rows)], self.dual_coefficients[rows])
            predictions[queries] -= kernel_rows[queries] @ self._inverse[rows].T @ residuals
        return np.asarray(predictions)


def _regularize_gram(gram: Floats, alpha: float | Floats) -> NDArray[np.float64]:
    regularized = gram.astype(np.float64)
    regularized[np.diag_indices(len(gram))] += alpha
    return regularized
