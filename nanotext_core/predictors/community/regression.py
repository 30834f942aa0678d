"""Kernel ridge regression with a Nystrom approximation, conformal intervals and a novelty score."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from nanotext_core.core.features import Floats, Indices
from nanotext_core.core.stored_keys import StoredKey
from nanotext_core.numerics.groups import TrainTestSplit

Float64Array = NDArray[np.float64]

INTERVAL_COVERAGE = 0.9
_MAX_LANDMARKS = 256  # the kernel is exact up to this many samples
_LANDMARK_POOL_SIZE = 4 * _MAX_LANDMARKS
_WIDTH_FACTORS = (2.0, 8.0, 32.0)  # times the mean squared distance between samples
_ALPHAS = np.logspace(-7, -1, 13)
_NOVELTY_QUANTILE, _NOVELTY_EPSILON = 0.98, 1e-3
_MIN_RELATIVE_EIGENVALUE = 1e-10


@dataclass(frozen=True, eq=False)
class NystromRidge:
    centre: Floats  # (features,)
    landmarks: NDArray[np.float16]  # (landmarks, features), relative to `centre`
    kernel_width: Annotated[float, StoredKey("width")]
    coefficients: Float64Array  # (landmarks,)
    intercept: float
    interval_half_width: Annotated[float, StoredKey("margin")]
    novelty_quantile: Annotated[float, StoredKey("usual")]  # above it, the interval grows with the novelty
    max_novelty: Annotated[float, StoredKey("limit")]  # above it, a sample is out of distribution

    def predict(self, features: Floats) -> tuple[Float64Array, Float64Array]:
        """Return the predictions and novelty scores (samples,) for `features` (samples, features)."""
        points, landmarks = (features - self.centre).astype(np.float64), self.landmarks.astype(np.float64)
        products = points @ landmarks.T
        kernel = np.exp(-_compute_squared_distances(points, landmarks, products) / self.kernel_width)
        novelty = _compute_novelty(points, products, landmarks @ landmarks.T)
        return kernel @ self.coefficients + self.intercept, novelty


def compute_conformal_half_width(errors: Float64Array) -> float:
    """Return the bound that a new absolute error stays within with probability INTERVAL_COVERAGE."""
    ranked = np.sort(np.abs(errors))
    return float(ranked[min(len(ranked), int(np.ceil(INTERVAL_COVERAGE * (len(ranked) + 1)))) - 1])


def fit_nystrom_ridge(
    features: Floats, targets: Float64Array, splits: Sequence[TrainTestSplit], novelty_factor: float = 2.0
) -> tuple[NystromRidge, Float64Array]:
    """Fit `targets` (samples,) on `features` (samples, features). Also return the test errors, in order.

    `splits` select the kernel width and alpha, and calibrate the interval and the novelty quantile.
    `max_novelty` is `novelty_factor` times that quantile.
    """
    centre = features.mean(axis=0)
    points = (features - centre).astype(np.float64)
    mean_squared_distance = 2 * float(np.square(points).sum(axis=1).mean()) or 1.0
    # The landmarks of a split are its first training rows in this pool.
    pool = np.random.default_rng(0).permutation(len(points))[:_LANDMARK_POOL_SIZE]
    landmarks = points[pool].astype(np.float16).astype(np.float64)
    products, gram = points @ landmarks.T, landmarks @ landmarks.T
    distances = _compute_squared_distances(points, landmarks, products)
    landmark_distances = _compute_squared_distances(landmarks, landmarks, gram)

    def fit_path(rows: Indices, columns: Indices, width: float) -> tuple[Float64Array, Float64Array]:
        kernel = np.exp(-distances[np.ix_(rows, columns)] / width)
        landmark_kernel = np.exp(-landmark_distances[np.ix_(columns, columns)] / width)
        return _solve_ridge_path(kernel, landmark_kernel, targets[rows])

    split_errors, novelty = [], []
    widths = [mean_squared_distance * factor for factor in _WIDTH_FACTORS]
    for train, test in splits:
        columns = np.flatnonzero(np.isin(pool, train))[:_MAX_LANDMARKS]
        test_cells = np.ix_(test, columns)
        novelty.append(_compute_novelty(points[test], products[test_cells], gram[np.ix_(columns, columns)]))
        predictions = []
        for width in widths:
            coefficients, intercepts = fit_path(train, columns, width)
            predictions.append(np.exp(-distances[test_cells] / width) @ coefficients + intercepts)
        split_errors.append(np.hstack(predictions) - targets[test, None])
    errors = np.vstack(split_errors)  # (test rows, widths × alphas)
    best = int(np.square(errors).mean(axis=0).argmin())
    width_index, alpha_index = divmod(best, len(_ALPHAS))
    columns = np.arange(len(pool))[:_MAX_LANDMARKS]
    coefficients, intercepts = fit_path(np.arange(len(points)), columns, widths[width_index])
    novelty_quantile = float(np.quantile(np.concatenate(novelty), _NOVELTY_QUANTILE)) + _NOVELTY_EPSILON
    regression = NystromRidge(
        centre,
        landmarks[columns].astype(np.float16),
        widths[width_index],
        coefficients[:, alpha_index],
        float(intercepts[alpha_index]),
        compute_conformal_half_width(errors[:, best]),
        novelty_quantile,
        novelty_factor * novelty_quantile,
    )
    return regression, errors[:, best]


def _compute_squared_distances(left: Float64Array, right: Float64Array, dots: Float64Array) -> Float64Array:
    return np.asarray(np.vecdot(left, left)[:, None] + np.vecdot(right, right) - 2 * dots)


def _compute_whitening(gram: Float64Array) -> Float64Array:
    eigenvalues, eigenvectors = np.linalg.eigh(gram)
    is_kept = eigenvalues > _MIN_RELATIVE_EIGENVALUE * eigenvalues[-1]
    return np.asarray(eigenvectors[:, is_kept] / np.sqrt(eigenvalues[is_kept]))


def _compute_novelty(points: Float64Array, products: Float64Array, gram: Float64Array) -> Float64Array:
    """Return each point's root mean square residual after projection onto the span of the landmarks."""
    explained = np.square(products @ _compute_whitening(gram)).sum(axis=1)
    return np.asarray(np.sqrt((np.vecdot(points, points) - explained).clip(min=0) / points.shape[1]))


def _solve_ridge_path(
    kernel: Float64Array, landmark_kernel: Float64Array, targets: Float64Array
) -> tuple[Float64Array, Float64Array]:
    """Return the coefficients (landmarks, alphas) and intercepts (alphas,) for `kernel` (rows, landmarks)."""
    whitening, means = _compute_whitening(landmark_kernel), kernel.mean(axis=0)
    design = (kernel - means) @ whitening
    eigenvalues, eigenvectors = np.linalg.eigh(design.T @ design / len(targets))
    projections = eigenvectors.T @ (design.T @ targets) / len(targets)
    coefficients = whitening @ (eigenvectors @ (projections[:, None] / (eigenvalues[:, None] + _ALPHAS)))
    return coefficients, targets.mean() - means @ coefficients
