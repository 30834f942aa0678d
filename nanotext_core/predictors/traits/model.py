"""The trait model and its predictions for a batch of genomes."""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import Annotated, NamedTuple, cast

import numpy as np

from nanotext_core.core.features import FeatureBatch, Floats, Mask
from nanotext_core.core.stored_keys import StoredKey
from nanotext_core.predictors.traits.atlas import TraitAtlas
from nanotext_core.predictors.traits.calibration import PrecisionCurves
from nanotext_core.predictors.traits.features import ViewInputs, build_view_inputs
from nanotext_core.predictors.traits.full_library import FullLibrary
from nanotext_core.predictors.traits.fusion import FUSION_METHODS, FusionModel
from nanotext_core.predictors.traits.views import ViewEnsemble, ViewScores
from nanotext_core.reference.count_index import CountIndex
from nanotext_core.reference.neighbourhood import Neighbourhood

MIN_PRECISION = 0.9
# Positive-only traits are selected by their most confident calls, which biases their precision upwards.
# On novel genera their error rate is about this many times the estimate.
_SELECTION_BIAS_FACTOR = 1.5


class TraitPrediction(NamedTuple):
    probability: Floats  # (genomes, traits), as the next two: of yes
    is_positive: Mask
    precision: Floats  # of `is_positive`; NaN if the genome is out of distribution for the trait's labels
    view_precisions: Floats  # (yes/no, genomes, traits, views), adjusted for class size

    def compute_calls(self, min_precision: float = MIN_PRECISION) -> tuple[Mask, Mask]:
        """Return the masks (genomes, traits) of the yes calls and of the no calls."""
        is_called = self.precision >= min_precision
        return is_called & self.is_positive, is_called & ~self.is_positive


@dataclass(frozen=True, eq=False)
class TraitModel:
    traits: tuple[str, ...]
    is_positive_only: Annotated[Mask, StoredKey("yes_only")]  # (traits,)
    domain_names: Annotated[tuple[str, ...], StoredKey("domains")]  # of the reference's families
    library: FullLibrary
    library_domain_names: Annotated[tuple[str, ...], StoredKey("library_domains")]
    views: ViewEnsemble
    precision_curves: Annotated[PrecisionCurves, StoredKey("curves")]
    fusion_models: Annotated[tuple[FusionModel, ...], StoredKey("fusions")]  # ordered as FUSION_METHODS
    min_label_coverage: Annotated[Floats, StoredKey("least_familiarity")]  # (traits,)
    atlas: TraitAtlas | None = None

    def predict(self, scores: ViewScores, fusion: str = FUSION_METHODS[0]) -> TraitPrediction:
        curves, fusion_model = self.precision_curves, self.fusion_models[FUSION_METHODS.index(fusion)]
        precisions = curves.interpolate_precisions(scores.view_logits, scores.observed_fraction)
        probability = fusion_model.predict_probabilities(scores, precisions)
        probability[:, self.is_positive_only] **= _SELECTION_BIAS_FACTOR
        is_positive = (probability >= 0.5) | self.is_positive_only
        # Round down to the printed digits, so that the table never overstates a precision.
        precision = np.floor(np.where(is_positive, probability, 1 - probability) * 1000) / 1000
        precision[scores.label_coverage < self.min_label_coverage] = np.nan
        return TraitPrediction(probability, is_positive, cast(Floats, precision), precisions)

    def build_view_inputs(
        self,
        reference: CountIndex,
        neighbourhood: Neighbourhood,
        batch: FeatureBatch,
        vectors: Floats,
        orthologs: Mapping[str, Set[str]],
    ) -> ViewInputs:
        families = [orthologs.get(genome, frozenset()) for genome in batch.genomes]
        loci = batch.reindex_families(reference.families).loci
        counts, searched = self.library.extract_counts(batch)
        return build_view_inputs(neighbourhood, loci, vectors, families, self.library, counts, searched)
