"""Selection of the traits that have enough labels and can be predicted."""

import logging
from concurrent.futures import Executor

import numpy as np

from nanotext_core.core.errors import NanotextError
from nanotext_core.core.features import Floats, Indices
from nanotext_core.corpus.corpus import Corpus
from nanotext_core.numerics.groups import encode_categories
from nanotext_core.predictors.traits.data import TraitData
from nanotext_core.predictors.traits.examples import FOLD_COUNT, TrainingExamples
from nanotext_core.predictors.traits.markers import fit_marker_regression
from nanotext_core.predictors.traits.model import MIN_PRECISION

log = logging.getLogger(__name__)

_MIN_SPECIES, _MIN_CLASS_SIZE = 12, 3
_MIN_CALLS, _MIN_CALLED_GENERA = 8, 4


def select_trainable_traits(data: TraitData, corpus: Corpus) -> Indices:
    labels, species = data.build_label_matrix(corpus), encode_categories(corpus.species)
    class_sizes = np.array([[len(set(species[column == label])) for label in (0, 1)] for column in labels.T])
    is_trainable = (class_sizes.sum(axis=1) >= _MIN_SPECIES) & (class_sizes.min(axis=1) >= _MIN_CLASS_SIZE)
    requirement = f"records for {_MIN_SPECIES} corpus species, at least {_MIN_CLASS_SIZE} of each class"
    if not is_trainable.any():
        raise NanotextError(f"no trait has {requirement}")
    is_labelled = ~np.isnan(labels[:, is_trainable]).all(axis=1)
    if (genus_count := len(set(encode_categories(corpus.genera)[is_labelled]))) < FOLD_COUNT:
        raise NanotextError(f"trait records must cover at least {FOLD_COUNT} genera, got {genus_count}")
    if skipped := [data.traits[trait] for trait in np.flatnonzero(~is_trainable & ~data.is_optional)]:
        log.warning("skipped traits without %s: %s", requirement, ", ".join(skipped))
    return np.flatnonzero(is_trainable)


def select_predictable_traits(
    data: TraitData,
    components: Floats,
    presence: Floats,
    examples: TrainingExamples,
    genera: Indices,
    pool: Executor,
) -> Indices:
    """Keep an optional trait if its top out-of-fold yes calls reach MIN_PRECISION in several genera."""
    kept, optional_traits = ~data.is_optional, np.flatnonzero(data.is_optional)
    if kept.all():
        return np.flatnonzero(kept)
    examples = examples.select_traits(optional_traits)
    scores = np.zeros_like(examples.targets)

    def score_fold(fold: int) -> Floats:
        weights, rows = examples.compute_training_weights(fold), examples.folds == fold
        markers = fit_marker_regression(components, presence, examples.targets, weights)
        return markers.compute_logits(components[rows], presence[rows])

    for fold, fold_scores in enumerate(pool.map(score_fold, range(FOLD_COUNT))):
        scores[examples.folds == fold] = fold_scores
    for trait, trait_scores, labels in zip(optional_traits, scores.T, examples.labels.T, strict=True):
        labelled = np.flatnonzero(~np.isnan(labels))
        order = labelled[np.argsort(-trait_scores[labelled], kind="stable")]
        is_precise = np.cumsum(labels[order]) >= MIN_PRECISION * np.arange(1, len(order) + 1)
        called = order[: np.flatnonzero(is_precise).max(initial=-1) + 1]
        kept[trait] = len(called) >= _MIN_CALLS and len(set(genera[called])) >= _MIN_CALLED_GENERA
    log.info("%d of %d derived traits can be called", kept[optional_traits].sum(), len(optional_traits))
    if not kept.any():
        raise NanotextError(f"no derived trait can be called at a precision of {MIN_PRECISION}")
    return np.flatnonzero(kept)
