"""Grouped cross-validation folds."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nanotext_core.numerics.groups import assign_folds, split_by_group

group_lists, fold_counts = st.lists(st.sampled_from("abcdefghij"), min_size=1), st.integers(2, 12)


@given(group_lists, fold_counts)
def test_round_robin_splits_are_balanced_and_keep_groups_together(groups, fold_count):
    splits = split_by_group(groups, fold_count)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(len(groups)))
    assert len(splits) == min(fold_count, len(set(groups)))
    assert np.ptp([len({groups[row] for row in test}) for _, test in splits]) <= 1
    for train, test in splits:
        assert len(train) + len(test) == len(groups)
        assert {groups[row] for row in train}.isdisjoint(groups[row] for row in test)


@given(group_lists, fold_counts)
def test_a_hashed_fold_is_independent_of_the_other_groups(groups, fold_count):
    expected = [assign_folds([group], fold_count, "salt")[0] for group in groups]
    assert assign_folds(groups, fold_count, "salt").tolist() == expected
