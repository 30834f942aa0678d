"""Late fusion by stacking: the scores of all views are combined into one calibrated probability."""

from dataclasses import dataclass
from typing import Annotated, cast

import numpy as np

from nanotext_core.core.features import Floats, Indices
from nanotext_core.core.stored_keys import StoredKey
from nanotext_core.numerics.dense import logit, sigmoid
from nanotext_core.numerics.mlp import Mlp, fit_mlp
from nanotext_core.numerics.ridge import solve_logistic
from nanotext_core.predictors.traits.calibration import compute_vote_precision
from nanotext_core.predictors.traits.views import ViewScores

FUSION_METHODS = ("stacked", "one-vote", "two-votes")
_MLP_COUNT, _MLP_ALPHA = 3, 0.05
_STACKED_LAYERS, _VOTE_LAYERS = (32, 16), (12,)
_MIN_UPDATES, _MAX_STACKED_UPDATES, _MAX_VOTE_UPDATES = 250, 3000, 700
_MAX_TRAINING_CELLS = 200_000  # (genome, trait) pairs for each MLP
_MAX_LOGIT = 8
_LINEAR_WEIGHT = 0.45
_FRAGMENT_FRACTION = 0.4  # below this observed fraction, _LINEAR_WEIGHT falls linearly to 0
_CORRECTION_ALPHA, _CORRECTION_STEPS = 40.0, 7
_PLATT_SCALE = 2.5  # scales a trait's intercept and slope terms, which weakens their regularization
_MAX_PROBABILITY = 0.995  # the labels themselves are less accurate than this


@dataclass(frozen=True, eq=False)
class FusionModel:
    """MLPs that all traits share, and for each trait a logistic correction of their mean logit."""

    method: str
    trait_features: Annotated[Floats, StoredKey("context")]  # (traits, 3): see _compute_trait_features
    mlps: Annotated[tuple[Mlp, ...], StoredKey("networks")]
    correction_coefficients: Annotated[Floats, StoredKey("corrections")]  # (traits, 2 + base predictions)

    def predict_probabilities(self, scores: ViewScores, precisions: Floats) -> Floats:
        """Return (genomes, traits). The views' `precisions` are (yes/no, genomes, traits, views)."""
        base, features = _build_stacking_features(self.method, scores, precisions, self.trait_features)
        cells = features.reshape(-1, features.shape[2])
        logits = np.mean([mlp(cells) for mlp in self.mlps], axis=0).reshape(features.shape[:2])
        logits += np.vecdot(_build_correction_design(logits, base), self.correction_coefficients)
        if self.method == "stacked":
            # Stacking overweights the labels of relatives for a novel genus. The linear views do not, so they
            # keep a fixed weight, except on fragments, which they were not fitted to.
            weight = _LINEAR_WEIGHT * np.minimum(scores.observed_fraction / _FRAGMENT_FRACTION, 1)[:, None]
            logits += weight * (scores.mean_linear_logits - logits)
        return np.asarray(sigmoid(logits).clip(1 - _MAX_PROBABILITY, _MAX_PROBABILITY))


def _build_stacking_features(
    method: str, scores: ViewScores, precisions: Floats, trait_features: Floats
) -> tuple[Floats, Floats]:
    """Return the base predictions and the MLPs' input, which includes them: both (genomes, traits, n)."""
    log_distances = np.log(1.002 - scores.nearest_similarity.clip(max=1))
    genome_features = np.column_stack([scores.observed_fraction, log_distances])[:, None]
    shape = scores.label_coverage.shape
    context = [np.broadcast_to(genome_features, (*shape, 2)), np.broadcast_to(trait_features, (*shape, 3))]
    if method == "stacked":
        base = np.nan_to_num(scores.view_logits - trait_features[:, :1]).clip(-_MAX_LOGIT, _MAX_LOGIT)
        log_coverage = np.log(scores.label_coverage[:, :, None] + 0.01)
        context += [np.isnan(scores.view_logits), scores.taxon_features, log_coverage]
    else:
        vote_precisions = compute_vote_precision(precisions, votes=FUSION_METHODS.index(method))
        base = -np.log(1.01 - vote_precisions).transpose(1, 2, 0)
    return base, np.concatenate([base, *context], axis=2, dtype=np.float32)


def _build_correction_design(logits: Floats, base_predictions: Floats) -> Floats:
    slope_term = _PLATT_SCALE * logits[..., None]
    return np.concatenate([np.full_like(slope_term, _PLATT_SCALE), slope_term, base_predictions], axis=-1)


def fit_fusion_model(
    method: str,
    scores: ViewScores,
    precisions: Floats,
    labels: Floats,
    weights: Floats,
    folds: Indices,
    seed: int,
) -> FusionModel:
    """Fit to `labels` (genomes, traits; NaN if missing). `weights` and `folds` are (genomes,).

    An MLP can memorize a small table, so the corrections are fitted to its out-of-fold logits.
    """
    trait_features, rng = _compute_trait_features(scores, labels, weights), np.random.default_rng(seed)
    base, features = _build_stacking_features(method, scores, precisions, trait_features)
    has_label = ~np.isnan(labels)
    layers = _STACKED_LAYERS if method == "stacked" else _VOTE_LAYERS
    max_updates = _MAX_STACKED_UPDATES if method == "stacked" else _MAX_VOTE_UPDATES
    logits, mlps = np.zeros(labels.shape, np.float32), []
    for index in range(_MLP_COUNT):
        is_held_out = (folds % _MLP_COUNT == index)[:, None]
        rows, traits = np.nonzero(has_label & ~is_held_out)
        # Traits with many labels are undersampled.
        rates = (weights[rows] / np.bincount(traits)[traits] ** 0.5).astype(np.float64)
        sample = rng.choice(len(rows), min(_MAX_TRAINING_CELLS, 2 * len(rows)), p=rates / rates.sum())
        cells = rows[sample], traits[sample]
        updates = int(np.clip(weights[rows].sum(), _MIN_UPDATES, max_updates))
        mlps.append(fit_mlp(features[cells], labels[cells] > 0.5, layers, updates, _MLP_ALPHA, seed + index))
        logits[has_label & is_held_out] = mlps[-1](features[has_label & is_held_out])[:, 0]
    design, corrections = _build_correction_design(logits, base), []
    for trait, rows in enumerate(map(np.flatnonzero, has_label.T)):
        problem = design[rows, trait], labels[rows, trait], weights[rows]
        # Start from zero logits, because Newton steps overshoot from confident, wrong ones.
        start, offset = np.zeros(len(rows), np.float32), logits[rows, trait]
        corrections.append(solve_logistic(*problem, _CORRECTION_ALPHA, start, offset, _CORRECTION_STEPS))
    return FusionModel(method, trait_features, tuple(mlps), np.array(corrections))


def _compute_trait_features(scores: ViewScores, labels: Floats, weights: Floats) -> Floats:
    """Return each trait's prior logit, class separation and log label count: (traits, 3)."""
    label_weights = ~np.isnan(labels) * weights[:, None]
    positive_weights, totals = np.nan_to_num(labels) * label_weights, label_weights.sum(axis=0)
    prior = cast(Floats, (positive_weights.sum(axis=0) + 0.5) / (totals + 1))
    probabilities = sigmoid(np.nanmean(scores.view_logits, axis=2))
    positive_mean, negative_mean = (
        (probabilities * class_weights).sum(axis=0) / (class_weights.sum(axis=0) + 2)
        for class_weights in (positive_weights, label_weights - positive_weights)
    )
    separation = positive_mean - negative_mean
    return np.column_stack([logit(prior), separation, np.log(totals + 1)]).astype(np.float32)
