"""Out-of-fold view scores of complete genomes and simulated MAGs: the training data of the calibration."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace

import numpy as np

from nanotext_core.core.features import FeatureBatch, Floats, Indices, Mask, get_residue_counts
from nanotext_core.corpus.augmentation import simulate_mags
from nanotext_core.corpus.corpus import Corpus
from nanotext_core.numerics.row_arrays import split_into_batches
from nanotext_core.predictors.traits.data import TraitData
from nanotext_core.predictors.traits.features import ViewInputs, build_view_inputs
from nanotext_core.predictors.traits.full_library import FullLibrary, fit_full_library, uses_full_library
from nanotext_core.predictors.traits.views import ViewEnsemble, ViewScores
from nanotext_core.reference.calibration_set import CalibrationSet, HoldoutRank, build_holdout_mask
from nanotext_core.reference.count_index import CountIndex
from nanotext_core.reference.neighbourhood import Neighbourhood, find_neighbourhood
from nanotext_core.reference.taxon_labels import HeldOutLabels

_BATCH_SIZE = 500
_COMPLETE_THRESHOLD = 0.95  # a genome of a higher completeness is not subsampled
_MIN_COMPOSITION_COMPLETENESS = 0.3  # below it, the species' composition is a poor substitute


@dataclass(frozen=True, eq=False)
class TraitTrainingInputs:
    """View inputs with a row for each corpus genome. Missing ones are imputed from the genome's species."""

    reference: CountIndex
    reference_rows: Indices
    features: FeatureBatch  # over the reference's families
    residue_counts: Floats
    orthologs: Sequence[Set[str]]
    library: FullLibrary
    all_family_features: FeatureBatch
    full_library_rows: Indices  # the corpus row that supplies the genome's counts in the full library

    def _extract_library_counts(self, rows: Indices) -> tuple[Floats, Mask]:
        return self.library.extract_counts(self.all_family_features.take(self.full_library_rows[rows]))

    def build_complete_inputs(self, rows: Indices) -> ViewInputs:
        reference_rows = self.reference_rows[rows]
        counts, searched = self._extract_library_counts(rows)
        return ViewInputs(
            self.reference.compute_sqrt_counts(reference_rows),
            self.residue_counts[rows],
            reference_rows,
            [self.features.loci[row] for row in rows],
            self.reference.vectors[reference_rows].astype(np.float32),
            [self.orthologs[row] for row in rows],
            self.library.estimate_presence(counts, searched, np.ones(len(rows), np.float32)).round(),
            searched,
        )

    def build_calibration_inputs(
        self, calibration_set: CalibrationSet, library_dropout: float, rng: np.random.Generator
    ) -> ViewInputs:
        """Subsample the inputs that `calibration_set` does not store to each genome's completeness.

        The fraction `library_dropout` of genomes lose the full library, as with the starter library.
        """
        rows, neighbourhood = calibration_set.corpus_rows, calibration_set.neighbourhood
        is_complete = neighbourhood.completeness > _COMPLETE_THRESHOLD
        completeness = np.where(is_complete, 1, neighbourhood.completeness).astype(np.float64)
        loci = [self.features.loci[row] for row in rows]
        with_loci = np.flatnonzero(list(map(len, loci)))
        mags = simulate_mags(self.features.take(rows[with_loci]), completeness[with_loci], 0, rng)
        for index, mag_loci in zip(with_loci, mags.loci, strict=True):
            loci[index] = mag_loci
        orthologs = [
            {family for family in sorted(self.orthologs[row]) if rng.random() < fraction}
            for row, fraction in zip(rows, completeness, strict=True)
        ]
        counts, searched = self._extract_library_counts(rows)
        loss_probability = (1 - completeness[:, None]).astype(np.float32) ** counts
        counts *= rng.random(counts.shape, np.float32) >= loss_probability
        searched &= (neighbourhood.searched.all(axis=1) & (rng.random(len(rows)) >= library_dropout))[:, None]
        vectors = self.reference.vectors[self.reference_rows[rows]].astype(np.float32)
        inputs = build_view_inputs(neighbourhood, loci, vectors, orthologs, self.library, counts, searched)
        is_imputed = ~inputs.residue_counts.any(axis=1) & (completeness >= _MIN_COMPOSITION_COMPLETENESS)
        residue_counts = np.where(is_imputed[:, None], self.residue_counts[rows], inputs.residue_counts)
        return replace(inputs, residue_counts=residue_counts)

    def build_novel_genus_set(self, rows: Indices) -> CalibrationSet:
        """Find the neighbourhoods of complete genomes, each with its genus held out of the reference."""
        ranks, parts = np.full(len(rows), HoldoutRank.GENUS, np.intp), []
        for batch in split_into_batches(rows, _BATCH_SIZE):
            held_out = build_holdout_mask(self.reference, self.reference_rows[batch], ranks[: len(batch)])
            parts.append(find_neighbourhood(self.reference, self.features.take(batch), held_out))
        return CalibrationSet(rows, ranks, Neighbourhood.concatenate(parts))

    def score_out_of_fold(
        self,
        fold_views: Sequence[ViewEnsemble],
        folds: Indices,
        calibration_set: CalibrationSet,
        held_out: HeldOutLabels,
        library_dropout: float,
        seed: int,
    ) -> ViewScores:
        """Score each genome by the views that were fitted without its fold. `folds` is (corpus genomes,)."""
        rng, parts = np.random.default_rng(seed), []
        genome_folds = folds[calibration_set.corpus_rows]
        for fold, views in enumerate(fold_views):
            for rows in split_into_batches(np.flatnonzero(genome_folds == fold), _BATCH_SIZE):
                batch = calibration_set.take(rows)
                batch_labels = replace(held_out, rows=[held_out.rows[row] for row in rows])
                inputs = self.build_calibration_inputs(batch, library_dropout, rng)
                parts.append(views.compute_scores(self.reference, batch.neighbourhood, inputs, batch_labels))
        return ViewScores.concatenate(parts).take(np.argsort(np.argsort(genome_folds, kind="stable")))


def build_training_inputs(data: TraitData, corpus: Corpus, reference: CountIndex) -> TraitTrainingInputs:
    residue_counts = get_residue_counts(corpus.features.composition)
    if data.amino_acid_fractions is not None:
        residue_counts = data.amino_acid_fractions.fill_missing_rows(residue_counts, corpus)
    is_full = uses_full_library(corpus.features, reference)
    row_by_species = {corpus.species[row]: row for row in np.flatnonzero(is_full)}
    library_rows = np.array(
        [row if is_full[row] else row_by_species.get(name, row) for row, name in enumerate(corpus.species)]
    )
    return TraitTrainingInputs(
        reference,
        reference.get_rows(corpus.features.genomes),
        corpus.features.reindex_families(reference.families),
        residue_counts,
        [data.orthologs.get(genome, frozenset()) for genome in corpus.features.genomes],
        fit_full_library(corpus.features.take(library_rows[corpus.select_representatives(1)]), reference),
        corpus.features,
        library_rows,
    )
