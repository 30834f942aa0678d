"""The numerics of the trait views, against scikit-learn and against their definitions."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from nanotext_core.core.features import LOCUS_DTYPE
from nanotext_core.evaluation.trait_metrics import AucScorer
from nanotext_core.predictors.traits.calibration import fit_precision_curves
from nanotext_core.predictors.traits.examples import FOLD_COUNT, TrainingExamples
from nanotext_core.predictors.traits.features import ViewEncoder, ViewInputs
from nanotext_core.predictors.traits.forests import fit_shared_forest
from nanotext_core.predictors.traits.markers import WeightedCorrelator

seeds = st.integers(0, 1000)


@given(seeds)
def test_correlations_and_aucs_skip_missing_records(seed):
    rng = np.random.default_rng(seed)
    scores, labels = rng.integers(0, 6, (80, 2)) * 1.0, rng.integers(0, 2, (80, 2)) * 1.0
    has_label, rows = rng.random((80, 2)) < 0.8, rng.integers(0, 80, 80)
    correlations = WeightedCorrelator(scores, has_label * 1.0)(labels)
    aucs = AucScorer(scores, np.where(has_label, labels, np.nan)).compute_aucs(rows)
    for trait, mask in enumerate(has_label.T):
        assert correlations[trait, 0] == pytest.approx(
            np.corrcoef(scores[mask, 0], labels[mask, trait])[0, 1], abs=1e-3
        )
        sample = rows[mask[rows]]
        assert aucs[trait] == pytest.approx(roc_auc_score(labels[sample, trait], scores[sample, trait]))


def test_precision_is_measured_for_each_class_and_adjusted_for_its_size():
    # The class prior is 0.1, and the precision of the high scores is 0.8.
    scores = np.repeat(np.float32([3, 3, -3, -3]), [800, 200, 200, 8800])[:, None, None]
    labels = np.repeat(np.float32([1, 0, 1, 0]), [800, 200, 200, 8800])[:, None]
    ones = np.ones(len(labels), np.float32)
    curves = fit_precision_curves(scores, ones, labels, ones)
    queries = np.float32([4, -4, np.nan])[:, None, None]
    yes, no = curves.interpolate_precisions(queries, ones[:3])[:, :, 0, 0]
    assert yes[:2] == pytest.approx([(0.8 - 0.1) / 0.9, 0], abs=0.01)
    assert no[:2] == pytest.approx([0, (8800 / 9000 - 0.9) / 0.1], abs=0.01)
    assert np.isnan([yes[2], no[2]]).all()
    assert not curves.interpolate_precisions(
        queries[:2], np.float32([0.1, 0.1])
    ).any()  # no curves for fragments


def test_a_forest_without_a_fold_is_independent_of_its_labels():
    rng = np.random.default_rng(0)
    features, folds = rng.random((200, 6), np.float32), np.arange(200) % FOLD_COUNT
    labels = (features[:, :2] > 0.5).astype(np.float32)
    examples = TrainingExamples(np.arange(200), folds, labels, labels, np.ones_like(labels))
    scores = []
    for targets in (labels, np.where(folds[:, None] == 0, 1 - labels, labels)):
        forest = fit_shared_forest("view", features, replace(examples, targets=targets), 0)
        forest = forest.exclude_fold(0, folds)
        assert forest.compute_proximity(features).sum(axis=1) == pytest.approx(1, abs=1e-5)
        scores.append(
            forest.predict_probabilities(
                features[folds == 0], np.hstack([targets, examples.weights]), np.float32(0.5)
            )
        )
    assert np.array_equal(*scores)
    assert roc_auc_score(labels[folds == 0], scores[0]) > 0.95


def test_gene_order_gives_distances_within_a_contig_and_relative_codon_bias():
    loci = np.zeros(200, LOCUS_DTYPE)
    loci["family"], loci["gene"], loci["kb"] = np.arange(200), np.arange(200), 2 * np.arange(200)
    loci["contig"][3:], loci["codon_bias"][::2] = 1, 1
    pairs, unused = np.array([[0, 2], [2, 3], [4, 90]]), np.zeros((2, 1))
    encoder = ViewEncoder(pairs, np.array([0, 1, 500]), np.float32([0, 0, 0.25]), (), unused, unused, ())
    inputs = ViewInputs(unused, unused, unused, [loci, loci[:0]], unused, [], unused, unused)
    proximity, codon_bias = (encoder.encode_view(view, inputs) for view in ("neighbourhood", "translation"))
    assert proximity[0] == pytest.approx([np.log(21 / 5), 0, 0])
    assert codon_bias[0] == pytest.approx([1, -1, 0.25], abs=1e-4)
    assert np.isnan(np.hstack([proximity, codon_bias])[1]).all()
