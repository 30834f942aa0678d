"""The regression solvers against scikit-learn, on seeded random problems."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn import kernel_ridge
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics.pairwise import rbf_kernel

from nanotext_core.numerics.dense import normalize_rows
from nanotext_core.numerics.ridge import KernelRidge, compute_rbf_kernel, solve_logistic, solve_ridge

seeds, sizes, alphas = st.integers(0, 1000), st.integers(1, 40), st.floats(0.05, 100)


@given(seeds, sizes, sizes, alphas, st.booleans())
def test_ridge_matches_scikit_learn(seed, row_count, feature_count, alpha, is_weighted):
    rng = np.random.default_rng(seed)
    design, targets = rng.normal(size=(row_count, feature_count)), rng.normal(size=row_count)
    design[:, -1] = design[:, 0]  # collinear columns
    weights = rng.uniform(0.1, 2, row_count) if is_weighted else None
    if is_weighted:
        weights[1::3] = 0
    expected = Ridge(alpha, fit_intercept=False).fit(design, targets, weights).coef_
    assert_allclose(solve_ridge(design, targets, alpha, weights), expected, atol=1e-5)
    single_precision = solve_ridge(design.astype(np.float32), targets.astype(np.float32), alpha, weights)
    assert_allclose(single_precision, expected, atol=2e-3)


@given(seeds)
def test_logistic_regression_matches_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    design, weights = rng.normal(size=(80, 4)), rng.uniform(0.2, 1, 80)
    labels = (design[:, 0] + 2 * rng.normal(size=80) > 0) * 1.0
    expected = (
        LogisticRegression(alpha=2, fit_intercept=False, tol=1e-8).fit(design, labels, weights).coef_[0]
    )
    assert_allclose(solve_logistic(design, labels, weights, 2, np.zeros(80)), expected, atol=2e-3)


@given(seeds, sizes, alphas, st.floats(0.1, 30))
def test_kernel_ridge_matches_scikit_learn(seed, row_count, alpha, gamma):
    rng = np.random.default_rng(seed)
    points, targets = normalize_rows(rng.normal(size=(row_count, 5))), rng.normal(size=(row_count, 3))
    gram, weights = compute_rbf_kernel(points @ points.T, gamma), rng.uniform(0.2, 1, row_count)
    assert_allclose(gram, rbf_kernel(points, gamma=gamma / 2), atol=1e-5)
    # A sample weight is equivalent to dividing that row's alpha by it.
    expected = kernel_ridge.KernelRidge(alpha, kernel="precomputed").fit(gram, targets, weights).dual_coef_
    assert_allclose(KernelRidge(gram, targets, alpha / weights).dual_coefficients, expected, atol=1e-4)


@given(seeds, alphas)
def test_held_out_predictions_match_a_refit(seed, alpha):
    rng = np.random.default_rng(seed)
    points, queries = (normalize_rows(rng.normal(size=(count, 5))) for count in (30, 6))
    gram, kernel_rows = (compute_rbf_kernel(rows @ points.T, 2) for rows in (points, queries))
    targets = rng.normal(size=(30, 2))
    held_out_rows = [rng.permutation(30)[:count] for count in (0, 1, 12)] * 2
    predictions = KernelRidge(gram, targets, alpha).predict_held_out(kernel_rows, held_out_rows)
    for query, rows in enumerate(held_out_rows):
        kept = np.setdiff1d(np.arange(30), rows)
        refit = kernel_ridge.KernelRidge(alpha, kernel="rbf", gamma=1).fit(points[kept], targets[kept])
        assert_allclose(predictions[query], refit.predict(queries[[query]])[0], atol=1e-3)
