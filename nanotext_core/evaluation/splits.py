"""Grouped folds, and the test genomes that metrics are reported on."""

from collections.abc import Iterator, Sequence

import numpy as np

from nanotext_core.core.features import Indices, Mask
from nanotext_core.corpus.corpus import Corpus
from nanotext_core.numerics.groups import assign_folds, split_folds

FOLD_COUNT = 5


def split_group_folds(groups: Sequence[str]) -> Iterator[tuple[Indices, Indices]]:
    """Yield the training rows and the test rows of each non-empty fold."""
    return split_folds(assign_folds(groups, FOLD_COUNT, "evaluation"))


def is_tuning_group(groups: Sequence[str]) -> Mask:
    """Mark the fixed third of the groups that hyperparameters were tuned on, which metrics exclude."""
    return np.asarray(assign_folds(groups, 3, "tuning") == 0)


def select_test_rows(corpus: Corpus) -> Indices:
    """Return one genome for each species outside the tuning genera."""
    rows = corpus.select_representatives(1)
    return rows[~is_tuning_group(corpus.genera)[rows]]


def split_embedding_rows(corpus: Corpus) -> tuple[Indices, Indices]:
    """Return the training rows of the embeddings, and test rows of other genera."""
    train, held_out = next(split_group_folds(corpus.genera))
    return train, np.intersect1d(held_out, select_test_rows(corpus))
