"""Families beyond the reference's own, for genomes searched with a larger library such as all of Pfam."""

from dataclasses import dataclass

import numpy as np

from nanotext_core.core.features import FeatureBatch, Floats, Mask
from nanotext_core.reference.count_index import CountIndex

_MIN_SIZE_RATIO = 1.5  # of a full library to the reference's families
_MIN_SEARCHED_FAMILY_FRACTION = 0.8  # for a genome to have this view
_MIN_SEARCHED_GENOME_FRACTION, _MIN_GENOME_COUNT = 0.95, 10  # for a family to be included


@dataclass(frozen=True, eq=False)
class FullLibrary:
    families: tuple[str, ...]
    prevalence: Floats  # (families,)

    def extract_counts(self, batch: FeatureBatch) -> tuple[Floats, Mask]:
        """Return the copy numbers and the searched mask, both (genomes, families)."""
        counts, searched = batch.count_copies(self.families)
        return counts.astype(np.float32), searched

    def estimate_presence(self, counts: Floats, searched: Mask, completeness: Floats) -> Floats:
        """Return P(the complete genome has the family), with a row of NaN if too few were searched."""
        presence = np.full((len(counts), max(len(self.families), 1)), np.nan, np.float32)
        rows = np.flatnonzero(searched.sum(axis=1) > _MIN_SEARCHED_FAMILY_FRACTION * len(self.families))
        if len(rows):
            missed = self.prevalence * (1 - searched[rows] * completeness[rows, None])
            presence[rows] = np.where(counts[rows] > 0, 1, missed / (missed + 1.01 - self.prevalence))
        return presence


def uses_full_library(batch: FeatureBatch, reference: CountIndex) -> Mask:
    return np.asarray(batch.searched_mask.sum(axis=1) > _MIN_SIZE_RATIO * len(reference.families))


def fit_full_library(batch: FeatureBatch, reference: CountIndex) -> FullLibrary:
    """Fit to one genome for each species. The result is empty if no genome used a full library."""
    is_full = uses_full_library(batch, reference)
    genome_counts = (batch.counts[is_full] > 0).sum(axis=0)
    is_searched = batch.searched_mask[is_full].sum(axis=0) >= _MIN_SEARCHED_GENOME_FRACTION * is_full.sum()
    columns = np.flatnonzero(is_searched & (genome_counts >= _MIN_GENOME_COUNT))
    prevalence = genome_counts[columns] / max(int(is_full.sum()), 1)
    return FullLibrary(tuple(batch.families[column] for column in columns), prevalence.astype(np.float32))
