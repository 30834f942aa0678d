"""Grouped cross-validation folds, clustering and category codes."""

import hashlib
from collections.abc import Hashable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from nanotext_core.core.features import Indices, Mask

TrainTestSplit = tuple[Indices, Indices]  # training rows, test rows


def assign_folds(groups: Sequence[str], fold_count: int, salt: str) -> Indices:
    """Return each row's fold from a hash of its group name, so that it is the same in every corpus."""
    digests = (hashlib.sha256(f"{salt}:{group}".encode()).digest() for group in groups)
    return np.array([int.from_bytes(digest[:4]) % fold_count for digest in digests], np.intp)


def assign_round_robin_folds(groups: ArrayLike, fold_count: int) -> Indices:
    """Return each row's fold, assigning the sorted groups in turn. This fills the folds evenly.

    >>> assign_round_robin_folds(["c", "a", "b", "a"], 2).tolist()
    [0, 0, 1, 0]
    """
    return np.asarray(np.unique(groups, return_inverse=True)[1] % fold_count)


def split_folds(folds: Indices) -> Iterator[TrainTestSplit]:
    """Yield a split for each non-empty fold. `folds` has the shape (rows,)."""
    for fold in np.unique(folds):
        yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)


def split_by_group(groups: Sequence[str], fold_count: int) -> list[TrainTestSplit]:
    """Return round-robin splits. With a fold for every group, this is leave-one-group-out."""
    return list(split_folds(assign_round_robin_folds(groups, fold_count)))


def cluster_by_jaccard(presence: Mask, min_similarity: float) -> Indices:
    """Cluster the rows of `presence` (genomes, families) greedily, and return each row's representative.

    A row joins its most similar representative if their Jaccard index reaches `min_similarity`.

    >>> cluster_by_jaccard(np.array([[1, 1, 1, 0], [0, 0, 0, 1], [1, 1, 0, 0]], bool), 0.6).tolist()
    [0, 1, 0]
    """
    packed = np.packbits(presence, axis=1)
    sizes = presence.sum(axis=1)
    assignments = np.arange(len(presence))
    representatives: list[int] = []
    for row in range(len(presence)):
        intersections = np.bitwise_count(packed[representatives] & packed[row]).sum(axis=1)
        similarities = intersections / (sizes[representatives] + sizes[row] - intersections).clip(min=1)
        if similarities.max(initial=0) >= min_similarity:
            assignments[row] = representatives[similarities.argmax()]
        else:
            representatives.append(row)
    return assignments


def encode_categories(groups: Sequence[Hashable]) -> Indices:
    """Return an integer code for each item, in the order of first occurrence.

    >>> encode_categories(["b", "a", "b"]).tolist()
    [0, 1, 0]
    """
    codes: dict[Hashable, int] = {}
    return np.array([codes.setdefault(group, len(codes)) for group in groups], np.intp)
