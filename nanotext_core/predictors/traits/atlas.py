"""The atlas: out-of-fold predictions for the model's reference species, and each trait's top features."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nanotext_core.core.features import Floats, Indices
from nanotext_core.core.stored_keys import StoredKey

MISSING_PRECISION = -128
NO_RECORD = -1
SignedPercent = NDArray[np.int8]  # a precision: positive for yes, negative for no, or MISSING_PRECISION


class FeatureImportance(NamedTuple):
    view: str
    name: str
    effect: float  # positive supports yes; a logit for the marker views, a correlation for the others


@dataclass(frozen=True, eq=False)
class TraitAtlas:
    reference_rows: Annotated[Indices, StoredKey("rows")]  # (species,)
    species: tuple[str, ...]
    labels: Annotated[NDArray[np.int8], StoredKey("recorded")]  # (species, traits): 1, 0 or NO_RECORD
    fused_precisions: Annotated[SignedPercent, StoredKey("fused")]  # (species, traits)
    view_names: Annotated[tuple[str, ...], StoredKey("views")]  # the genomic views, then "text:RESOURCE"
    view_precisions: Annotated[SignedPercent, StoredKey("precisions")]  # (views, species, traits), adjusted
    feature_trait_indices: Annotated[Indices, StoredKey("feature_traits")]  # (features,), as the next three
    feature_views: tuple[str, ...]
    feature_names: tuple[str, ...]
    feature_effects: Floats

    def get_top_features(self, trait: int) -> list[FeatureImportance]:
        """Return the most important features of each view, in descending order within a view."""
        rows = np.flatnonzero(self.feature_trait_indices == trait)
        views, names, effects = self.feature_views, self.feature_names, self.feature_effects
        return [FeatureImportance(views[row], names[row], round(float(effects[row]), 2)) for row in rows]


def encode_signed_percent(yes_precisions: Floats, no_precisions: Floats, step: int = 1) -> SignedPercent:
    """Encode the higher of the two precisions, rounded down to a multiple of `step` percent.

    >>> encode_signed_percent(np.float32([0.957, 0.1, np.nan]), np.float32([0.0, 0.5, np.nan])).tolist()
    [95, -50, -128]
    """
    percent = np.floor(np.maximum(yes_precisions, no_precisions) * 100 / step + 1e-3) * step
    signed = np.where(yes_precisions >= no_precisions, percent, -percent)
    return np.where(np.isnan(percent), MISSING_PRECISION, signed).astype(np.int8)
