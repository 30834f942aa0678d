"""One random forest for each view, shared by all traits and all folds.

Trees are fitted to random projections of the traits. A trait's score is the mean target of the examples in a
genome's leaves, so labels may be missing. Each tree omits two folds, so cross-validation needs no refit.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from types import SimpleNamespace
from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray

from nanotext_core.core.features import Floats, Indices
from nanotext_core.core.stored_keys import StoredKey
from nanotext_core.numerics.trees import TreeEnsemble
from nanotext_core.predictors.traits.examples import FOLD_COUNT, TrainingExamples, compute_prior
from nanotext_core.predictors.traits.features import MIN_EXAMPLES_PER_VIEW, has_view

_TREES_PER_FOLD_PAIR = 10
_HELD_OUT_FOLDS = np.array(list(combinations(range(FOLD_COUNT), 2)) * _TREES_PER_FOLD_PAIR)  # (trees, 2)
_MAX_LEAVES = 256  # so that a leaf index fits in a byte
_MAX_FEATURES_FACTOR = 1.5  # times the square root of the feature count
_PROJECTION_COUNT = 12
_PRIOR_WEIGHT = 0.01


@dataclass(frozen=True, eq=False)
class SharedForest:
    view: str
    trees: TreeEnsemble
    leaf_offsets: Annotated[Indices, StoredKey("first_leaf")]  # (trees,)
    example_rows: Annotated[Indices, StoredKey("examples")]  # the training examples that have this view
    example_leaves: Annotated[NDArray[np.uint8], StoredKey("leaves")]  # (trees, example_rows)

    def exclude_fold(self, fold: int, folds: Indices) -> Self:
        """Keep the trees that were fitted without `fold`, and the examples of the other folds."""
        kept_trees, kept_rows = np.equal(_HELD_OUT_FOLDS, fold).any(axis=1), folds[self.example_rows] != fold
        return replace(
            self,
            trees=replace(self.trees, roots=self.trees.roots[kept_trees]),
            leaf_offsets=self.leaf_offsets[kept_trees],
            example_rows=self.example_rows[kept_rows],
            example_leaves=self.example_leaves[kept_trees][:, kept_rows],
        )

    @cached_property
    def _leaf_members(self) -> tuple[Indices, Indices, Indices]:
        """The examples sorted by tree and leaf, and each leaf's start and size in that array."""
        leaves = self.example_leaves + _MAX_LEAVES * np.arange(len(self.example_leaves))[:, None]
        sizes = np.bincount(leaves.ravel(), minlength=_MAX_LEAVES * len(self.example_leaves))
        return np.argsort(self.example_leaves, axis=1, kind="stable").ravel(), np.cumsum(sizes) - sizes, sizes

    def compute_proximity(self, features: Floats) -> Floats:
        """Return the forest's weights (genomes, example_rows). A row sums to at most 1."""
        members, leaf_starts, leaf_sizes = self._leaf_members
        tree_count, example_count = self.example_leaves.shape
        leaves = self.trees.find_leaves(features) - self.leaf_offsets + _MAX_LEAVES * np.arange(tree_count)
        starts, sizes = leaf_starts[leaves.ravel()], leaf_sizes[leaves.ravel()]
        cells = members[np.arange(sizes.sum()) + np.repeat(starts - np.cumsum(sizes) + sizes, sizes)]
        cells += np.repeat(np.arange(leaves.size) // tree_count * example_count, sizes)
        weights = np.repeat(1 / (sizes.clip(min=1) * tree_count), sizes)
        proximity = np.bincount(cells, weights, len(features) * example_count)
        return proximity.reshape(len(features), example_count).astype(np.float32)

    def predict_probabilities(self, features: Floats, totals: Floats, prior: Floats) -> Floats:
        """Return (genomes, traits). `totals` (examples, 2 * traits) has weighted targets, then weights."""
        sums, weights = np.split(self.compute_proximity(features) @ totals[self.example_rows], 2, axis=1)
        return np.asarray((sums + _PRIOR_WEIGHT * prior) / (weights + _PRIOR_WEIGHT))


def fit_shared_forest(
    view: str, features: Floats, examples: TrainingExamples, seed: int
) -> SharedForest | None:
    """Fit to `features` (examples, features). Return None if too few examples have the view."""
    from sklearn.tree import DecisionTreeRegressor

    rng, rows = np.random.default_rng(seed), np.flatnonzero(has_view(features))
    if len(rows) < MIN_EXAMPLES_PER_VIEW:
        return None
    features, targets, weights = features[rows], examples.targets[rows], examples.weights[rows]
    max_features = min(features.shape[1], round(_MAX_FEATURES_FACTOR * features.shape[1] ** 0.5))
    estimators = []
    for held_out_folds in _HELD_OUT_FOLDS:
        train = np.flatnonzero(~np.isin(examples.folds[rows], held_out_folds))
        if not len(train):
            train = np.zeros(1, np.intp)  # a single example gives a single leaf, which leaks no label
        prior = compute_prior(targets[train], weights[train])
        scaled_targets = (targets[train] - prior) * np.sqrt(weights[train]) / (prior * (1 - prior)) ** 0.25
        projections = scaled_targets @ rng.standard_normal((len(prior), _PROJECTION_COUNT))
        tree_seed = int(rng.integers(1 << 31))
        tree = DecisionTreeRegressor(
            max_features=max_features, min_samples_leaf=2, max_leaf_nodes=_MAX_LEAVES, random_state=tree_seed
        )
        estimators.append(tree.fit(features[train], projections, check_input=False))
    trees = TreeEnsemble.from_sklearn(SimpleNamespace(estimators_=estimators))
    trees = replace(trees, leaves=trees.leaves[:, :0], offset=trees.offset[:0])  # only the splits are used
    leaf_counts = np.array([tree.get_n_leaves() for tree in estimators], np.intp)
    leaf_offsets = np.cumsum(leaf_counts) - leaf_counts
    example_leaves = (trees.find_leaves(features) - leaf_offsets).T.astype(np.uint8)
    return SharedForest(view, trees, leaf_offsets, rows, example_leaves)
