"""Kernel ridge from domain counts to the common media. A species without a record uses its genus's."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from nanotext_core.core.features import Floats, Indices, Mask
from nanotext_core.core.stored_keys import StoredKey
from nanotext_core.numerics.ridge import KernelRidge, compute_rbf_kernel
from nanotext_core.numerics.sparse import normalize_row_sums
from nanotext_core.predictors.media.labels import MediaLabels
from nanotext_core.reference.count_index import CountIndex
from nanotext_core.reference.neighbourhood import Neighbourhood

_GAMMA = 4.0
_SPECIES_ALPHA, _GENUS_ALPHA = 0.25, 0.5  # for rows with and without a record of their species
_MAX_MEDIA = 160  # rarer media are scored by the taxon votes alone
_MIN_REMAINING_WEIGHT, _RESCALING_RANGE = 0.05, (0.5, 2)


@dataclass(frozen=True, eq=False)
class MediaRidge:
    reference_rows: Annotated[Indices, StoredKey("rows")]
    medium_indices: Annotated[Indices, StoredKey("media")]
    dual_coefficients: Annotated[NDArray[np.float16], StoredKey("dual")]  # (reference_rows, medium_indices)

    def predict_scores(self, reference: CountIndex, neighbourhood: Neighbourhood) -> Floats:
        kernel = _compute_kernel(reference, neighbourhood.imputed_sqrt_counts, self.reference_rows)
        return kernel @ self.dual_coefficients.astype(np.float32)

    def expand_scores(self, scores: Floats, medium_count: int) -> Floats:
        """Map `scores` (genomes, medium_indices) to (genomes, medium_count), with NaN for the other media."""
        expanded = np.full((len(scores), medium_count), np.nan, np.float32)
        expanded[:, self.medium_indices] = scores
        return expanded


class MediaRidgeFit:
    """`species` and `genus` (rows, organisms) mark the relatives of each of the reference's `rows`."""

    def __init__(
        self, labels: MediaLabels, reference: CountIndex, rows: Indices, species: csr_array, genus: csr_array
    ) -> None:
        has_record = labels.values[:, 0]
        self._organism_weights = normalize_row_sums(
            normalize_row_sums(species.multiply(has_record)) + normalize_row_sums(genus.multiply(has_record))
        )
        targets = self._organism_weights @ labels.medium_fractions
        media = np.sort(np.argsort(-targets.sum(axis=0), kind="stable")[:_MAX_MEDIA])
        self._reference, self._medium_fractions = reference, labels.medium_fractions[:, media]
        alpha = np.where(species @ has_record > 0, _SPECIES_ALPHA, _GENUS_ALPHA).astype(np.float32)
        gram = _compute_kernel(reference, reference.compute_sqrt_counts(rows), rows)
        # With identity targets, a prediction is a weight for each training row.
        self._smoother = KernelRidge(gram, np.eye(len(rows), dtype=np.float32), alpha)
        dual_coefficients = self._smoother.dual_coefficients @ targets[:, media]
        self.model = MediaRidge(rows, media, dual_coefficients.astype(np.float16))

    def predict_held_out(self, neighbourhood: Neighbourhood, row_mask: Mask, organisms: csr_array) -> Floats:
        """Score each genome without its held-out reference rows and organisms.

        `row_mask` is (genomes, reference rows), and `organisms` is (genomes, organisms).
        """
        rows = self.model.reference_rows
        kernel = _compute_kernel(self._reference, neighbourhood.imputed_sqrt_counts, rows)
        held_out_rows = [np.flatnonzero(mask) for mask in row_mask[:, rows]]
        weights = self._smoother.predict_held_out(kernel, held_out_rows) @ self._organism_weights
        total = weights.sum(axis=1, keepdims=True)
        weights[organisms.nonzero()] = 0
        # The remaining records are rescaled to the original total weight.
        scale = total / weights.sum(axis=1, keepdims=True).clip(min=_MIN_REMAINING_WEIGHT)
        return np.asarray(scale.clip(*_RESCALING_RANGE) * (weights @ self._medium_fractions), np.float32)


def _compute_kernel(reference: CountIndex, sqrt_counts: Floats, rows: Indices) -> Floats:
    return compute_rbf_kernel(reference.compute_similarity(sqrt_counts, rows), _GAMMA)
