"""Tree ensembles as flat arrays: fitted by scikit-learn, stored without pickles, evaluated by NumPy."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nanotext_core.core.features import Floats

_PATHS_PER_BATCH = 1 << 20


@dataclass(frozen=True, eq=False)
class TreeEnsemble:
    """`offset` plus `scale` times the sum of one leaf of each tree.

    A node's id is its row among the splits or, for a leaf, the bitwise complement of its row in `leaves`.
    """

    roots: NDArray[np.int32]
    feature: NDArray[np.int32]
    threshold: Floats
    children: NDArray[np.int32]  # (splits, 2): node ids for a value <= threshold, and for a greater one
    leaves: Floats  # (leaves, outputs); may be stored in half precision
    offset: Floats
    scale: float

    @classmethod
    def from_sklearn(cls, estimator: Any) -> Self:
        """Convert a random forest, extra trees or gradient boosting. A classifier gives `predict_proba`."""
        is_boosted = hasattr(estimator, "learning_rate")
        trees = [member.tree_ for member in np.ravel(estimator.estimators_)]
        left, right, feature, threshold, value = (
            np.concatenate([getattr(tree, name) for tree in trees])
            for name in ("children_left", "children_right", "feature", "threshold", "value")
        )
        sizes = np.array([tree.node_count for tree in trees])
        starts, is_split = np.cumsum(sizes) - sizes, left >= 0
        ids = np.where(is_split, np.cumsum(is_split) - 1, -np.cumsum(~is_split, dtype=np.intp)).astype(
            np.int32
        )
        children = np.column_stack([left, right]) + np.repeat(starts, sizes)[:, None]
        # Rounding down sends every single-precision value the same way as scikit-learn's double does.
        rounded = threshold.astype(np.float32)
        rounded = np.where(rounded > threshold, np.nextafter(rounded, np.float32(-np.inf)), rounded)
        leaves = value.reshape(len(value), -1)[~is_split].astype(np.float32)
        offset = estimator.init_.constant_.ravel() if is_boosted else np.zeros(leaves.shape[1])
        return cls(
            ids[starts],
            feature[is_split].astype(np.int32),
            rounded[is_split],
            ids[children[is_split]],
            leaves,
            offset.astype(np.float32),
            float(estimator.learning_rate) if is_boosted else 1 / len(trees),
        )

    def predict(self, features: ArrayLike) -> Floats:
        """Map finite `features` (rows, features) to predictions (rows, outputs)."""
        matrix = np.asarray(features, np.float32)
        result = np.empty((len(matrix), len(self.offset)), np.float32)
        step = max(1, _PATHS_PER_BATCH // (len(self.roots) * len(self.offset)))
        for start in range(0, len(matrix), step):
            values = self.leaves[self.find_leaves(matrix[start : start + step])]
            result[start : start + step] = self.offset + self.scale * values.sum(axis=1, dtype=np.float64)
        return result

    def find_leaves(self, matrix: Floats) -> NDArray[np.int32]:
        """Return the leaf that each row reaches in each tree: (rows, trees)."""
        nodes = np.tile(self.roots, len(matrix))
        paths = np.flatnonzero(nodes >= 0)
        while len(paths):
            current = nodes[paths]
            is_greater = matrix[paths // len(self.roots), self.feature[current]] > self.threshold[current]
            nodes[paths] = current = self.children[current, is_greater.view(np.uint8)]
            paths = paths[current >= 0]
        return ~nodes.reshape(len(matrix), -1)
