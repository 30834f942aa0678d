import h5py
import numpy as np
import pytest
from sklearn.ensemble import (
    ExtraTreesRegressor,
    GradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)

from nanotext_core.io.hdf5 import load_value, save_value
from nanotext_core.numerics.trees import TreeEnsemble

RNG = np.random.default_rng(0)
FEATURES = RNG.normal(size=(120, 6)).astype(np.float32)
TARGETS = FEATURES[:, :3] ** 2 + FEATURES[:, 3:]


@pytest.mark.parametrize(
    ("estimator", "targets"),
    [
        (GradientBoostingRegressor(n_estimators=20, random_state=0), TARGETS[:, 0]),
        (ExtraTreesRegressor(10, random_state=0), TARGETS),
        (RandomForestRegressor(5, random_state=0), np.ones(120)),  # every tree is a single leaf
        (RandomForestClassifier(10, random_state=0), TARGETS[:, 0] > 1),
    ],
)
def test_a_stored_forest_predicts_what_scikit_learn_does(estimator, targets, tmp_path):
    estimator.fit(FEATURES, targets)
    with h5py.File(tmp_path / "forest.h5", "w") as file:
        save_value(file, "forest", TreeEnsemble.from_sklearn(estimator))
        forest = load_value(file, "forest", TreeEnsemble)
    boundary_values = np.concatenate([forest.threshold, np.nextafter(forest.threshold, np.float32(9))])
    queries = np.concatenate([FEATURES[::-1] * 1.1, np.tile(boundary_values[:, None], 6)])
    expected = getattr(estimator, "predict_proba", estimator.predict)(queries)
    np.testing.assert_allclose(forest.predict(queries), expected.reshape(len(queries), -1), atol=1e-5)
    assert forest.predict(queries[:0]).shape == (0, len(forest.offset))
