"""The calibration set: simulated MAGs of training genomes, with their relatives held out of the reference.

Every predictor calibrates its confidence on it.
"""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Self

import numpy as np

from nanotext_core.core.errors import NanotextError
from nanotext_core.core.features import FeatureBatch, Indices, Mask
from nanotext_core.core.progress import track_progress
from nanotext_core.core.records import SearchSpace
from nanotext_core.corpus.augmentation import sample_mag_quality, simulate_mags
from nanotext_core.corpus.corpus import Corpus
from nanotext_core.numerics.groups import encode_categories
from nanotext_core.reference.count_index import CountIndex
from nanotext_core.reference.neighbourhood import Neighbourhood, find_neighbourhood

_BATCH_SIZE = 500
_MAX_SIZE, _MIN_SIZE, _SAMPLES_PER_GENOME = 20_000, 2_000, 5
_THRESHOLD_QUANTILE = 0.004
_THRESHOLD_MARGIN = 0.03  # for prokaryotes more divergent than any in the corpus
_THRESHOLD_BAND_COUNT = 12
_SUBSET_PROBABILITY, _SUBSET_FRACTION_RANGE = 0.05, (0.2, 0.9)


class HoldoutRank(IntEnum):
    """The rank up to which a genome's relatives are excluded from the reference."""

    NOTHING = 0
    GENOME = 1
    SPECIES = 2
    GENUS = 3
    FAMILY = 4
    ORDER = 5
    CLASS = 6
    PHYLUM = 7


NOVEL_TAXON_RANKS = (HoldoutRank.SPECIES, HoldoutRank.GENUS, HoldoutRank.FAMILY)
_HOLDOUT_PROBABILITIES = (0.02, 0.06, 0.42, 0.27, 0.13, 0.05, 0.03, 0.02)  # by HoldoutRank


@dataclass(frozen=True, eq=False)
class CalibrationSet:
    corpus_rows: Indices  # (samples,)
    holdout_ranks: Indices  # (samples,): HoldoutRank values
    neighbourhood: Neighbourhood

    def take(self, rows: Indices) -> Self:
        return type(self)(self.corpus_rows[rows], self.holdout_ranks[rows], self.neighbourhood.take(rows))

    def select_labelled(self, is_labelled: Mask, label_name: str) -> Self:
        """Keep the samples of labelled genomes. `is_labelled` has shape (corpus genomes,)."""
        kept = self.take(np.flatnonzero(is_labelled[self.corpus_rows]))
        if not np.isin(kept.holdout_ranks, NOVEL_TAXON_RANKS).any():
            raise NanotextError(f"the genomes that have {label_name} hold too few domains to train on")
        return kept

    def take_first(self, count: int) -> Self:
        return self.take(np.arange(len(self.corpus_rows))[:count])


def simulate_calibration_set(
    reference: CountIndex, corpus: Corpus, seed: int = 0
) -> tuple[CountIndex, CalibrationSet]:
    """Return `reference` with its out-of-distribution thresholds fitted, and the calibration set."""
    rng = np.random.default_rng(seed)
    # Genomes with gene order fragment as real MAGs do and come from this package's annotation: weight 3.
    species_codes = encode_categories(corpus.species)
    weight = (1 + 2 * corpus.has_gene_order) / np.bincount(species_codes)[species_codes]
    size = int(np.clip(_SAMPLES_PER_GENOME * len(corpus), _MIN_SIZE, _MAX_SIZE)) // _BATCH_SIZE * _BATCH_SIZE
    rows = rng.choice(len(corpus), size, p=weight / weight.sum())
    holdout_ranks = rng.choice(len(HoldoutRank), size, p=_HOLDOUT_PROBABILITIES)
    reference_rows = reference.get_rows(corpus.features.genomes)
    parts = []
    for start in track_progress(range(0, size, _BATCH_SIZE), "calibration", "batch"):
        span = slice(start, start + _BATCH_SIZE)
        genomes = corpus.features.take(rows[span]).reindex_families(reference.families)
        mags = _reduce_search_spaces(simulate_mags(genomes, *sample_mag_quality(_BATCH_SIZE, rng), rng), rng)
        is_held_out = build_holdout_mask(reference, reference_rows[rows[span]], holdout_ranks[span])
        parts.append(find_neighbourhood(reference, mags, is_held_out))
    neighbourhood = Neighbourhood.concatenate(parts)
    usable = np.flatnonzero(neighbourhood.is_in_distribution & (neighbourhood.similarity[:, 0] > 0))
    calibration_set = CalibrationSet(rows, holdout_ranks, neighbourhood).take(usable)
    return _fit_similarity_thresholds(reference, calibration_set), calibration_set


def build_holdout_mask(reference: CountIndex, reference_rows: Indices, holdout_ranks: Indices) -> Mask:
    """Return shape (rows, reference genomes): those in each row's taxon at its HoldoutRank or below."""
    ranks = reference.taxon_codes[:, 4:0:-1].T
    groups = [np.arange(len(reference)), reference.species_codes, encode_categories(reference.genera), *ranks]
    is_held_out = np.zeros((len(reference_rows), len(reference)), bool)
    for holdout_rank, group in enumerate(groups, HoldoutRank.GENOME):
        rows = np.flatnonzero((holdout_ranks >= holdout_rank) & (group[reference_rows] >= 0))
        is_held_out[rows] |= group[reference_rows[rows], None] == group
    return is_held_out


def _reduce_search_spaces(batch: FeatureBatch, rng: np.random.Generator) -> FeatureBatch:
    """Restrict a few genomes to a random subset of the families, as if searched with a smaller library."""
    is_kept = rng.random(len(batch.families)) < rng.uniform(*_SUBSET_FRACTION_RANGE)
    subset = SearchSpace(families=frozenset(np.array(batch.families)[is_kept].tolist()))
    spaces = (subset if rng.random() < _SUBSET_PROBABILITY else space for space in batch.search_spaces)
    return replace(batch, search_spaces=tuple(spaces))


def _fit_similarity_thresholds(reference: CountIndex, calibration_set: CalibrationSet) -> CountIndex:
    """Fit the best similarity that nearly all genomes of a novel genus exceed, in bands of family count."""
    neighbourhood = calibration_set.neighbourhood
    is_novel_genus = (calibration_set.holdout_ranks >= HoldoutRank.GENUS) & neighbourhood.searched.all(axis=1)
    if not is_novel_genus.any():
        return reference
    family_counts = np.count_nonzero(neighbourhood.counts[is_novel_genus], axis=1)
    best = neighbourhood.similarity[is_novel_genus, 0]
    bands = np.array_split(np.argsort(family_counts, kind="stable"), min(_THRESHOLD_BAND_COUNT, len(best)))
    sizes = np.array([family_counts[band].mean() for band in bands], np.float32)
    quantiles = np.array([np.quantile(best[band], _THRESHOLD_QUANTILE) for band in bands], np.float32)
    thresholds = quantiles - _THRESHOLD_MARGIN
    return replace(reference, threshold_family_counts=sizes, similarity_thresholds=thresholds)
