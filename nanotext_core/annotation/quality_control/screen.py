"""The genome screen: out-of-distribution detection for plasmids, viruses, eukaryotes and mixtures."""

from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nanotext_core.annotation.quality_control.mixture_features import compute_mixture_features
from nanotext_core.annotation.quality_control.prototypes import Prototypes
from nanotext_core.core.features import Counts, FeatureBatch, Mask
from nanotext_core.core.records import OK, UNKNOWN
from nanotext_core.io.hdf5 import create_hdf5, load_value, open_hdf5, save_value
from nanotext_core.io.streams import PathLike
from nanotext_core.numerics.mlp import Mlp

PACKAGED_SCREEN = Path(__file__).parents[2] / "data" / "genome_screen.h5"
_FORMAT, _FORMAT_VERSION = "genome screen", 1

NOT_PROKARYOTIC = (
    f"{UNKNOWN}many of its families are rare in prokaryotes, as in a eukaryote, a virus or a plasmid"
)
FRAGMENT = f"{UNKNOWN}too few single-copy genes, as in a plasmid, a virus or a small part of a genome"
MIXTURE = f"{UNKNOWN}a mixture of more than one genome; bin it first"

# With fewer families than this the screen abstains, and so do the predictors.
MIN_FAMILIES = 25
# The screen abstains if the search covers less of the markers' weight than this.
MIN_SEARCHED_MARKER_FRACTION = 0.6

# The prior families have no rarity, so that one rare gene does not get a small bin rejected.
_MAX_MEAN_RARITY, _PRIOR_FAMILY_COUNT = 0.095, 50

# Completeness counts markers that lie apart, so that the ribosomal operon alone is not a genome.
_MIN_MARKER_INDEPENDENCE = 0.4
_MIN_COMPLETENESS = 0.05
# Single-copy families per family found, relative to a whole genome. Large plasmids fall below this.
_MIN_RELATIVE_MARKER_DENSITY = 0.4

_MIN_MIXTURE_LOGIT = 0.5


@dataclass(frozen=True, eq=False)
class GenomeScreen:
    """A classifier that needs no predictor model, so `annotate` and every predictor decide alike."""

    families: tuple[str, ...]
    prototypes: Prototypes
    mixture_classifier: Mlp  # from `compute_mixture_features` to one logit

    def predict_statuses(self, batch: FeatureBatch) -> tuple[str, ...]:
        """Return each genome's status. One that is not `ok` in `batch` is kept."""
        statuses = np.array(batch.status, object)
        copies, searched = batch.count_copies(self.families)
        rows_by_search: dict[bytes, list[int]] = {}
        is_eligible = (statuses == OK) & (np.count_nonzero(copies, axis=1) >= MIN_FAMILIES)
        for row in np.flatnonzero(is_eligible).tolist():
            rows_by_search.setdefault(searched[row].tobytes(), []).append(row)
        for searched_bytes, rows in rows_by_search.items():
            if prototypes := _restrict_prototypes(self.prototypes, searched_bytes):
                statuses[rows] = self._classify(prototypes, copies[rows].compress(searched[rows[0]], axis=1))
        return tuple(statuses.tolist())

    def _classify(self, prototypes: Prototypes, copies: Counts) -> NDArray[np.str_]:
        """Return shape (genomes,) for `copies` of shape (genomes, families of `prototypes`)."""
        logits = self.mixture_classifier(compute_mixture_features(prototypes, copies))[:, 0]
        has_rare_families = _detect_rare_families(prototypes, copies)
        conditions = [has_rare_families, _detect_fragments(prototypes, copies), logits > _MIN_MIXTURE_LOGIT]
        return np.select(conditions, [NOT_PROKARYOTIC, FRAGMENT, MIXTURE], OK)


@lru_cache(maxsize=4)
def _restrict_prototypes(prototypes: Prototypes, searched_bytes: bytes) -> Prototypes | None:
    """Return the prototypes over the searched families, or None if those hold too few of the markers."""
    searched = np.frombuffer(searched_bytes, bool)
    marker_weights = prototypes.domain_markers.sum(axis=0)
    if marker_weights[searched].sum() < MIN_SEARCHED_MARKER_FRACTION * marker_weights.sum():
        return None
    return prototypes.select_families(np.flatnonzero(searched))


def _detect_rare_families(prototypes: Prototypes, copies: Counts) -> Mask:
    present = (copies > 0).astype(np.float32)
    mean_rarity = present @ prototypes.rarity / (present.sum(axis=1) + _PRIOR_FAMILY_COUNT)
    return np.asarray(mean_rarity > _MAX_MEAN_RARITY)


def _detect_fragments(prototypes: Prototypes, copies: Counts) -> Mask:
    """Mark the genomes with too few markers by the standards of both Bacteria and Archaea."""
    present, single_copy = (copies > 0).astype(np.float32), prototypes.domain_single_copy
    dispersed = single_copy**3 * (prototypes.independence > _MIN_MARKER_INDEPENDENCE)
    completeness = present @ dispersed.T / dispersed.sum(axis=1)
    density = present @ np.square(single_copy).T / present.sum(axis=1, keepdims=True)
    whole_density = np.average(np.square(single_copy), axis=1, weights=prototypes.domain_presence)
    is_sparse = (density / whole_density).max(axis=1) < _MIN_RELATIVE_MARKER_DENSITY
    return np.asarray((completeness.max(axis=1) < _MIN_COMPLETENESS) | is_sparse)


def write_screen(screen: GenomeScreen, path: PathLike) -> None:
    with create_hdf5(path, _FORMAT, _FORMAT_VERSION) as file:
        save_value(file, "screen", screen)


@cache
def load_packaged_screen() -> GenomeScreen:
    with open_hdf5(PACKAGED_SCREEN, _FORMAT, _FORMAT_VERSION) as file:
        return load_value(file, "screen", GenomeScreen)


def screen_batch(batch: FeatureBatch) -> FeatureBatch:
    """Return `batch` with the packaged screen's statuses."""
    return replace(batch, status=load_packaged_screen().predict_statuses(batch))
