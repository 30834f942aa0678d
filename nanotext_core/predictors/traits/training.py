"""Training the trait model: views, their cross-validation, calibration, stacking and the atlas."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from nanotext_core.core.features import Floats, Indices, Mask
from nanotext_core.corpus.corpus import Corpus
from nanotext_core.numerics.groups import encode_categories
from nanotext_core.pfam.families import load_pfam_families
from nanotext_core.predictors.traits.atlas_training import build_atlas, compute_feature_importances
from nanotext_core.predictors.traits.calibration import fit_precision_curves
from nanotext_core.predictors.traits.cross_validation import TraitTrainingInputs, build_training_inputs
from nanotext_core.predictors.traits.data import TraitData
from nanotext_core.predictors.traits.examples import assign_genus_folds, select_training_examples
from nanotext_core.predictors.traits.features import fit_view_encoder
from nanotext_core.predictors.traits.fusion import FUSION_METHODS, fit_fusion_model
from nanotext_core.predictors.traits.linear import KernelBasis
from nanotext_core.predictors.traits.model import TraitModel
from nanotext_core.predictors.traits.selection import select_predictable_traits, select_trainable_traits
from nanotext_core.predictors.traits.views import ViewEnsemble, ViewScores, fit_view_ensemble
from nanotext_core.reference.calibration_set import CalibrationSet, HoldoutRank
from nanotext_core.reference.count_index import CountIndex
from nanotext_core.reference.taxon_labels import TaxonLabelStatistics, fit_taxon_label_statistics

_MAX_SIMULATED_MAGS = 9000
_COMPLETE_GENOME_WEIGHT = 4  # of a complete genome of a novel genus, relative to a simulated MAG
_LIBRARY_DROPOUT = 0.35  # the fraction of simulated MAGs that lose the full library
_COVERAGE_QUANTILE, _MAX_COVERAGE_THRESHOLD = 0.02, 0.08  # for the out-of-distribution threshold


def fit_traits(
    data: TraitData,
    corpus: Corpus,
    reference: CountIndex,
    calibration_set: CalibrationSet,
    seed: int = 0,
    threads: int = 1,
    *,
    include_atlas: bool = True,
) -> TraitModel:
    data = data.select_traits(select_trainable_traits(data, corpus))
    labels, corpus_inputs = data.build_label_matrix(corpus), build_training_inputs(data, corpus, reference)
    folds, empty_set = assign_genus_folds(corpus, labels, seed), calibration_set.take_first(0)
    statistics, held_out = fit_taxon_label_statistics(data.labels, corpus, reference, empty_set)
    examples = select_training_examples(corpus, reference, labels, statistics, folds)
    inputs = corpus_inputs.build_complete_inputs(examples.corpus_rows)
    # One BLAS thread for each task, so that the model does not depend on `threads`.
    with ThreadPoolExecutor(threads) as pool, threadpool_limits(1, "blas"):
        # Drop the unpredictable traits, and fit the views.
        basis = KernelBasis(reference, inputs.nearest_reference_rows, seed)
        genera = encode_categories(corpus.genera)[examples.corpus_rows]
        presence = np.minimum(inputs.sqrt_counts, 1)
        kept = select_predictable_traits(data, basis.leading_components, presence, examples, genera, pool)
        data, examples, labels = data.select_traits(kept), examples.select_traits(kept), labels[:, kept]
        record_counts = np.broadcast_to(statistics.record_counts, statistics.sums.shape)
        statistics = TaxonLabelStatistics(statistics.taxa, statistics.sums[:, kept], record_counts[:, kept])
        encoder = fit_view_encoder(reference, inputs, data.occurrence)
        views, fold_views = fit_view_ensemble(encoder, inputs, examples, basis, statistics, seed, pool)

        # Score complete genomes and simulated MAGs out of fold.
        is_labelled, species = np.asarray(~np.isnan(labels).all(axis=1)), corpus.select_representatives(1)
        scored_species = species if include_atlas else species[is_labelled[species]]
        complete_rows = np.union1d(scored_species, examples.corpus_rows[is_labelled[examples.corpus_rows]])
        complete = corpus_inputs.build_novel_genus_set(complete_rows)
        mags = calibration_set.select_labelled(is_labelled, "trait records")
        mags = mags.take(np.flatnonzero(mags.holdout_ranks <= HoldoutRank.FAMILY)[:_MAX_SIMULATED_MAGS])
        parts = []
        for genomes, dropout in ((complete, 0.0), (mags, _LIBRARY_DROPOUT)):
            held_out_rows = data.labels.find_held_out_rows(genomes, corpus)
            held_out = replace(held_out, values=data.labels.values, rows=held_out_rows)
            parts.append(corpus_inputs.score_out_of_fold(fold_views, folds, genomes, held_out, dropout, seed))

        # Calibrate and stack on the labelled ones.
        rows = np.concatenate([complete_rows, mags.corpus_rows])
        labelled = np.flatnonzero(is_labelled[rows])
        rows, scores = rows[labelled], ViewScores.concatenate(parts).take(labelled)
        weights = _compute_calibration_weights(corpus, rows, labelled < len(complete_rows))
        model = _calibrate_views(data, corpus_inputs, views, scores, labels[rows], weights, folds[rows], seed)
        if not include_atlas:
            return model
        named_species = species[[len(corpus.aliases[row]) > 1 for row in species]]
        rows = named_species if len(named_species) else species
        scores = parts[0].take(np.searchsorted(complete_rows, rows))
        reference_rows = corpus_inputs.reference_rows[rows]
        importances = compute_feature_importances(model, inputs, examples)
        atlas = build_atlas(model, data, corpus.take(rows), reference_rows, scores, importances, seed)
        return replace(model, atlas=atlas)


def _compute_calibration_weights(corpus: Corpus, rows: Indices, is_complete: Mask) -> Floats:
    """Return weights (rows,) that sum to 1 / sqrt(species in the genus) for each species."""
    species, genera = encode_categories(corpus.species)[rows], encode_categories(corpus.genera)[rows]
    genus_sizes = np.bincount(genera[np.unique(species, return_index=True)[1]])[genera]
    weights = np.where(is_complete, _COMPLETE_GENOME_WEIGHT, 1)
    return np.asarray(weights / np.bincount(species, weights)[species] / np.sqrt(genus_sizes), np.float32)


def _calibrate_views(
    data: TraitData,
    corpus_inputs: TraitTrainingInputs,
    views: ViewEnsemble,
    scores: ViewScores,
    labels: Floats,
    weights: Floats,
    folds: Indices,
    seed: int,
) -> TraitModel:
    curves = fit_precision_curves(scores.view_logits, scores.observed_fraction, labels, weights)
    precisions = curves.interpolate_precisions(scores.view_logits, scores.observed_fraction)
    fusion_inputs = scores, precisions, labels, weights, folds
    coverage = np.where(np.isnan(labels), np.nan, scores.label_coverage)
    min_coverage = np.minimum(np.nanquantile(coverage, _COVERAGE_QUANTILE, axis=0), _MAX_COVERAGE_THRESHOLD)
    return TraitModel(
        data.traits,
        data.is_positive_only,
        _format_family_names(corpus_inputs.reference.families),
        corpus_inputs.library,
        _format_family_names(corpus_inputs.library.families),
        views,
        curves,
        tuple(fit_fusion_model(method, *fusion_inputs, seed) for method in FUSION_METHODS),
        min_coverage.astype(np.float32),
    )


def _format_family_names(families: Sequence[str]) -> tuple[str, ...]:
    pfam = load_pfam_families()
    return tuple(f"{pfam[family].name} ({family})" if family in pfam else family for family in families)
