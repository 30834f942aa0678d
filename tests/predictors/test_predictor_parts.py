"""The numerics that the predictors share."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy_world import write_world

from nanotext_core.corpus.dataset import Dataset
from nanotext_core.evaluation.cross_validation import generate_folds
from nanotext_core.evaluation.metrics import bootstrap_mean
from nanotext_core.numerics.dense import select_top_k
from nanotext_core.numerics.mlp import fit_mlp
from nanotext_core.numerics.ridge import KernelRidge
from nanotext_core.reference.calibration_set import HoldoutRank
from nanotext_core.reference.taxon_labels import Labels, fit_taxon_label_statistics

seeds = st.integers(0, 10_000)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    directory = tmp_path_factory.mktemp("world")
    write_world(directory)
    return Dataset.from_directory(directory).read_corpus()


@pytest.fixture(scope="module")
def fold(corpus):
    return next(generate_folds(corpus, np.ones((len(corpus), 2), np.float32), HoldoutRank.GENUS))


@given(seeds, st.integers(0, 6))
def test_leaving_rows_out_equals_fitting_without_them(seed, count):
    rng = np.random.default_rng(seed)
    points, query, targets = (rng.normal(size=s).astype(np.float32) for s in ((20, 6), (1, 6), (20, 2)))
    held_out, kept = np.split(rng.permutation(20), [count])
    expected = (
        query
        @ points[kept].T
        @ KernelRidge(points[kept] @ points[kept].T, targets[kept], 0.5).dual_coefficients
    )
    assert KernelRidge(points @ points.T, targets, 0.5).predict_held_out(
        query @ points.T, [held_out]
    ) == pytest.approx(expected, abs=1e-3)


@given(seeds, st.integers(1, 12))
def test_select_top_k_matches_a_full_sort(seed, count):
    scores = np.random.default_rng(seed).random((3, 9)).astype(np.float32)
    assert np.array_equal(select_top_k(scores, count), np.argsort(-scores, axis=1)[:, :count])


def test_a_network_takes_unscaled_features():
    features = np.random.default_rng(0).normal(500, 40, (2000, 2)).astype(np.float32)
    truth = features[:, 0] > features[:, 1]
    assert ((fit_mlp(features, truth, (8,), 300)(features)[:, 0] > 0) == truth).mean() > 0.97


def test_ctrl_c_stops_the_training_of_a_network(monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("sklearn.neural_network.MLPClassifier._backprop", interrupt)
    with pytest.raises(KeyboardInterrupt):
        fit_mlp(np.eye(4, dtype=np.float32), np.arange(4) < 2, (2,), 10)


def test_intervals_widen_when_groups_succeed_together():
    values = np.repeat(np.arange(20) % 2, 50)
    independent, grouped = (
        bootstrap_mean(values, list(map(str, range(1000)))),
        bootstrap_mean(values, [str(n // 50) for n in range(1000)]),
    )
    assert independent.high - independent.low == pytest.approx(0.062, abs=0.01)
    assert grouped.high - grouped.low == pytest.approx(0.44, abs=0.07)


def test_a_held_out_genus_leaves_neither_genomes_nor_labels_behind(fold):
    held_out = set(fold.held_out.genera)
    assert held_out
    assert not held_out & set(fold.reference.genera)
    names = [f"{genus} without-genome" for genus in sorted({*held_out, *fold.train.genera})]
    remaining = Labels.from_mapping(dict.fromkeys(names, 1.0)).exclude_related(
        fold.held_out, HoldoutRank.GENUS
    )
    assert {name.split()[0] for name in remaining.names} == set(fold.train.genera)


def test_calibration_neighbours_exclude_held_out_relatives(fold):
    calibration_set, genera = fold.calibration_set, np.array(fold.reference.genera)
    neighbourhood = calibration_set.neighbourhood
    is_same_genus = (genera[neighbourhood.neighbours] == genera[calibration_set.corpus_rows, None]) & (
        neighbourhood.similarity > 0
    )
    assert not is_same_genus[calibration_set.holdout_ranks >= HoldoutRank.GENUS].any()
    assert is_same_genus[calibration_set.holdout_ranks == HoldoutRank.SPECIES].any(axis=1).all()


def test_taxon_means_exclude_held_out_labels(fold):
    """Each genus has a label column of its own, so any leak of it would show."""
    genera = sorted(set(fold.train.genera))
    genus_indices = np.array([genera.index(genus) for genus in fold.train.genera])
    labels = Labels(fold.train.features.genomes, np.eye(len(genera), dtype=np.float32)[genus_indices])
    calibration_set = fold.calibration_set
    statistics, held_out = fit_taxon_label_statistics(labels, fold.train, fold.reference, calibration_set)
    means, _ = statistics.estimate_taxon_means(fold.reference, calibration_set.neighbourhood, held_out)
    genus_means = means[np.arange(len(means)), :, genus_indices[calibration_set.corpus_rows]]
    assert genus_means[calibration_set.holdout_ranks >= HoldoutRank.GENUS].max() == 0
    assert np.median(genus_means[calibration_set.holdout_ranks == HoldoutRank.SPECIES, 1]) > 0.9
