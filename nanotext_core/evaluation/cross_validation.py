"""The folds of a cross-validation, prepared once for all predictors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from nanotext_core.core.features import FeatureBatch, Floats
from nanotext_core.core.lineages import FAMILY
from nanotext_core.corpus.augmentation import simulate_mags
from nanotext_core.corpus.corpus import Corpus
from nanotext_core.evaluation.splits import select_test_rows, split_group_folds
from nanotext_core.reference.calibration_set import CalibrationSet, HoldoutRank, simulate_calibration_set
from nanotext_core.reference.count_index import CountIndex, fit_count_index
from nanotext_core.reference.neighbourhood import Neighbourhood, find_neighbourhood


@dataclass(frozen=True, eq=False)
class CrossValidationFold:
    holdout_rank: HoldoutRank  # SPECIES, GENUS or FAMILY: no such taxon is on both sides
    train: Corpus
    held_out: Corpus  # the argument of `Labels.exclude_related`
    test: Corpus  # the held-out genomes to score, one for each species
    test_vectors: Floats  # (test genomes, dimensions)
    reference: CountIndex
    calibration_set: CalibrationSet
    _mag_cache: dict[tuple[float, float], tuple[FeatureBatch, Neighbourhood]] = field(default_factory=dict)

    @property
    def setting(self) -> str:
        return f"{self.holdout_rank.name.lower()} held out"

    def simulate_test_mags(
        self, completeness: float = 1, contamination: float = 0
    ) -> tuple[FeatureBatch, Neighbourhood]:
        """Return the test genomes as simulated MAGs, which are identical for every predictor."""
        if (key := (completeness, contamination)) not in self._mag_cache:
            batch = simulate_mags(self.test.features, completeness, contamination, np.random.default_rng(0))
            self._mag_cache[key] = batch, find_neighbourhood(self.reference, batch)
        return self._mag_cache[key]


def generate_folds(corpus: Corpus, vectors: Floats, rank: HoldoutRank) -> Iterator[CrossValidationFold]:
    """Yield the folds that have both training and test genomes. `vectors` is (genomes, dimensions)."""
    test_rows = select_test_rows(corpus)
    for train, held_out in split_group_folds(_get_groups(corpus, rank)):
        training, test = corpus.take(train), np.intersect1d(held_out, test_rows)
        if len(train) and len(test):
            corpora = training, corpus.take(held_out), corpus.take(test)
            calibrated = simulate_calibration_set(fit_count_index(training, vectors[train]), training)
            yield CrossValidationFold(rank, *corpora, vectors[test], *calibrated)


def _get_groups(corpus: Corpus, rank: HoldoutRank) -> Sequence[str]:
    if rank != HoldoutRank.FAMILY:
        return corpus.species if rank == HoldoutRank.SPECIES else corpus.genera
    pairs = zip(corpus.species, corpus.labels, strict=True)
    families = {species: label.lineage[FAMILY] for species, label in pairs if len(label.lineage) > FAMILY}
    return [families.get(key, genus) for key, genus in zip(corpus.species, corpus.genera, strict=True)]
