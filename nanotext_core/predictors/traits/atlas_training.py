"""Building the atlas from out-of-fold scores, text views and feature importances."""

from collections.abc import Iterable, Iterator

import numpy as np

from nanotext_core.core.features import Indices
from nanotext_core.corpus.corpus import Corpus
from nanotext_core.numerics.dense import select_top_k
from nanotext_core.predictors.traits.atlas import (
    NO_RECORD,
    FeatureImportance,
    TraitAtlas,
    encode_signed_percent,
)
from nanotext_core.predictors.traits.data import TraitData
from nanotext_core.predictors.traits.examples import TrainingExamples
from nanotext_core.predictors.traits.features import ViewInputs, has_view
from nanotext_core.predictors.traits.markers import WeightedCorrelator
from nanotext_core.predictors.traits.model import TraitModel
from nanotext_core.predictors.traits.text_views import score_text_views
from nanotext_core.predictors.traits.views import ViewScores

_TOP_MARKER_COUNT, _TOP_FEATURE_COUNT = 6, 3  # for each marker view, and for each forest
_PRECISION_STEP = 2  # percent; with finer steps the atlas would be most of the model file


def compute_feature_importances(
    model: TraitModel, inputs: ViewInputs, examples: TrainingExamples
) -> Iterator[tuple[int, FeatureImportance]]:
    """Yield (trait index, feature). Forests are shared by all traits, so they use correlations instead."""
    linear, encoder = model.views.linear, model.views.encoder
    for view, markers, domains in (
        ("full_library", linear.full_library, model.library_domain_names),
        ("markers", linear.markers, model.domain_names),
    ):
        if markers:
            families, effects = markers.family_indices, markers.marker_coefficients
            top_columns = select_top_k(np.abs(effects) * markers.relevance_weights, _TOP_MARKER_COUNT)
            for (trait, _), column in np.ndenumerate(top_columns):
                yield trait, FeatureImportance(view, domains[families[trait, column]], effects[trait, column])
    for view in (forest.view for forest in model.views.forests):
        if names := encoder.get_feature_names(view, model.domain_names):
            features = encoder.encode_view(view, inputs)
            features = features[rows := has_view(features)]
            standardized = (features - features.mean(axis=0)) / (features.std(axis=0) + np.float32(1e-9))
            effects = WeightedCorrelator(standardized, examples.weights[rows])(examples.targets[rows])
            for (trait, _), column in np.ndenumerate(select_top_k(np.abs(effects), _TOP_FEATURE_COUNT)):
                yield trait, FeatureImportance(view, names[int(column)], effects[trait, column])


def build_atlas(
    model: TraitModel,
    data: TraitData,
    species: Corpus,
    reference_rows: Indices,
    scores: ViewScores,
    importances: Iterable[tuple[int, FeatureImportance]],
    seed: int,
) -> TraitAtlas:
    """Build the atlas of `species`. `reference_rows` and the out-of-fold `scores` have a row for each."""
    _, is_positive, precision, view_precisions = model.predict(scores)
    views = dict(zip(model.views.names, np.moveaxis(view_precisions, 3, 0), strict=True))
    views |= {f"text:{view.resource}": view.precisions for view in score_text_views(data, species, seed)}
    labels, allows_no = data.build_label_matrix(species), ~data.is_positive_only
    traits, features = zip(*importances, strict=True)
    feature_views, feature_names, effects = zip(*features, strict=True)
    return TraitAtlas(
        reference_rows,
        tuple(aliases[:2][-1] for aliases in species.aliases),
        np.where((labels == 1) | ((labels == 0) & allows_no), labels, NO_RECORD).astype(np.int8),
        encode_signed_percent(precision * is_positive, precision * ~is_positive),
        tuple(views),
        np.stack([encode_signed_percent(yes, no * allows_no, _PRECISION_STEP) for yes, no in views.values()]),
        np.array(traits, np.intp),
        feature_views,
        feature_names,
        np.array(effects, np.float32),
    )
