"""The `evidence` column: the marker domains that contribute most to a call."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from nanotext_core.core.features import Floats, Mask
from nanotext_core.numerics.dense import select_top_k
from nanotext_core.predictors.traits.features import ViewInputs, has_view
from nanotext_core.predictors.traits.markers import MarkerRegression
from nanotext_core.predictors.traits.model import TraitModel
from nanotext_core.reference.neighbourhood import Neighbourhood

_MAX_MARKERS = 3
_MIN_SUPPORT = 0.005  # in logits, weighted by relevance
_MIN_COMPLETENESS = 0.8  # to report a domain as absent
_ABSENCE_THRESHOLD = 0.25  # of the imputed presence


def format_evidence(
    model: TraitModel, neighbourhood: Neighbourhood, inputs: ViewInputs, is_positive: Mask
) -> NDArray[np.object_]:
    """Return texts (genomes, traits) that name the markers which best support `is_positive`."""
    linear, texts = model.views.linear, np.empty(is_positive.shape, object)
    is_complete = neighbourhood.completeness[:, None] >= _MIN_COMPLETENESS
    is_full = has_view(inputs.library_presence) & bool(linear.full_library)
    if (rows := ~is_full).any():
        presence = np.minimum(inputs.sqrt_counts[rows], 1)
        is_absent = (is_complete & neighbourhood.searched)[rows] & (presence < _ABSENCE_THRESHOLD)
        is_observed = (neighbourhood.counts[rows] > 0) | is_absent
        names = model.domain_names
        texts[rows] = _format_markers(linear.markers, names, presence, is_observed, is_positive[rows])
    if linear.full_library and (rows := is_full).any():
        presence, names = inputs.library_presence[rows], model.library_domain_names
        is_absent = is_complete[rows] & inputs.library_searched[rows] & (presence < _ABSENCE_THRESHOLD)
        is_observed = (presence == 1) | is_absent
        texts[rows] = _format_markers(linear.full_library, names, presence, is_observed, is_positive[rows])
    return texts


def _format_markers(
    markers: MarkerRegression, names: Sequence[str], presence: Floats, is_observed: Mask, is_positive: Mask
) -> NDArray[np.object_]:
    """Name only domains that are observed to be present or absent (genomes, families), not imputed ones."""
    support = markers.compute_contributions(presence) * markers.relevance_weights
    support *= is_observed.take(markers.family_indices, axis=1)
    support *= np.where(is_positive, np.float32(1), np.float32(-1))[:, :, None]
    best = select_top_k(support.reshape(-1, support.shape[2]), _MAX_MARKERS).reshape(*is_positive.shape, -1)
    families = np.take_along_axis(markers.family_indices[None], best, axis=2)
    is_present = presence[np.arange(len(presence))[:, None, None], families] > 0.5
    # A code is the 1-based family index, negated for an absent family, or 0 for no marker.
    codes = np.where(is_present, families + 1, -families - 1)
    codes *= np.take_along_axis(support, best, axis=2) >= _MIN_SUPPORT

    @cache
    def format_codes(*cell_codes: int) -> str:
        return "; ".join(("" if code > 0 else "no ") + names[abs(code) - 1] for code in cell_codes if code)

    texts = list(map(format_codes, *codes.reshape(-1, codes.shape[2]).T.tolist()))
    return np.array(texts, object).reshape(is_positive.shape)
