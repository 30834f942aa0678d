"""Fit the model of a numeric phenotype: base regressors, then stacking and interval calibration."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from nanotext_core.core.errors import NanotextError
from nanotext_core.core.features import Floats, Indices
from nanotext_core.core.phenotypes import NumericPhenotype
from nanotext_core.core.records import AMINO_ACIDS
from nanotext_core.corpus.corpus import Corpus
from nanotext_core.formats.labels.numeric import read_amino_acid_fractions, read_phenotype_values
from nanotext_core.numerics.dense import normalize_rows
from nanotext_core.numerics.ridge import MAX_TRAINING_ROWS, KernelRidge, solve_ridge
from nanotext_core.predictors.numeric.model import (
    COMPOSITION_GAMMA,
    MIN_OBSERVED_FRACTION,
    BaseRegressors,
    NumericModel,
    StackingInputs,
    compute_residue_fractions,
)
from nanotext_core.reference.calibration_set import CalibrationSet, HoldoutRank
from nanotext_core.reference.count_index import CountIndex
from nanotext_core.reference.taxon_labels import Labels, fit_taxon_label_statistics

if TYPE_CHECKING:
    from nanotext_core.corpus.dataset import Dataset

MIN_SPECIES = 10
_BASE_ALPHAS = (0.05, 0.1, 0.05)  # in the order of BaseRegressors
_STACKING_ALPHA_PER_ROW = 2
_FEATURE_STD_OFFSET, _FEATURE_WEIGHT_OFFSET = np.float32(1e-3), np.float32(0.2)
_FRACTION_STD_OFFSET, _WHITENING_SHRINKAGE = 1e-4, 0.3
_EFFECTIVE_RESIDUES = 1_000_000 // 8  # of a proteome, whose residues are sampled in whole proteins
_COMPOSITION_DROPOUT = 0.1  # count tables have no composition
_INTERVAL_COVERAGE = 0.9
_INTERVAL_ALPHA, _ERROR_OFFSET, _MIN_INTERVAL_FACTOR = 0.003, 0.25, 1e-3


class NumericLabels(NamedTuple):
    phenotype: NumericPhenotype
    targets: Labels  # (species or genomes, 1)
    compositions: Labels  # (species, amino acids); may be empty


def read_numeric_labels(
    phenotype: NumericPhenotype, dataset: "Dataset", corpus: Corpus
) -> NumericLabels | None:
    if not (path := dataset.phenotype_files.get(phenotype.label_option)):
        return None
    fractions = read_amino_acid_fractions(dataset.species_composition) if dataset.species_composition else {}
    values = read_phenotype_values(path, phenotype)
    targets = {name: phenotype.encode_value(value) for name, value in values.items()}
    labels = Labels.from_mapping(targets).rename_to_corpus_ids(corpus)
    return NumericLabels(phenotype, labels, Labels.from_mapping(fractions))


def fit_numeric_model(
    labels: NumericLabels, corpus: Corpus, reference: CountIndex, calibration: CalibrationSet, seed: int = 0
) -> NumericModel:
    (phenotype, targets, compositions), rng = labels, np.random.default_rng(seed)
    label_rows = targets.match_genomes(corpus)
    fractions = compositions.fill_missing_rows(compute_residue_fractions(corpus.features.composition), corpus)
    rows = _select_training_rows(corpus, label_rows, fractions, rng)
    if (species_count := len({corpus.species[row] for row in rows})) < MIN_SPECIES:
        found = f"only {species_count} species of the corpus have a {phenotype.name}"
        raise NanotextError(f"{found}; training needs {MIN_SPECIES}")
    paired = rows[fractions[rows].any(axis=1)]
    mean = float(targets.values[label_rows[rows]].mean())
    centred = replace(targets, values=targets.values - np.float32(mean))

    extra_labels, extra_fractions = _select_species_without_genome(labels, label_rows[rows])
    base_labels = [label_rows[rows], np.concatenate([label_rows[paired], extra_labels]), label_rows[paired]]
    base, ridges = _fit_base_regressors(
        reference,
        reference.get_rows(corpus.features.genomes)[rows],
        np.concatenate([fractions[paired], extra_fractions]),
        [centred.values[indices] for indices in base_labels],
    )

    calibration = calibration.select_labelled(label_rows >= 0, f"a {phenotype.name}")
    neighbourhood, truth = calibration.neighbourhood, centred.values[label_rows[calibration.corpus_rows], 0]
    taxon_statistics, held_out = fit_taxon_label_statistics(centred, corpus, reference, calibration)
    observed = _simulate_fractions(calibration, fractions, rng)
    kernels = base.compute_kernels(reference, neighbourhood.imputed_sqrt_counts, observed, len(paired))
    predictions = [
        ridge.predict_held_out(kernel, _find_label_indices(indices, held_out.rows))
        for ridge, kernel, indices in zip(ridges, kernels, base_labels, strict=True)
    ]
    has_composition = np.asarray(observed.any(axis=1)) & (len(paired) > 0)
    taxon_estimates = taxon_statistics.estimate_taxon_means(reference, neighbourhood, held_out)
    inputs = StackingInputs(np.hstack(predictions), has_composition, neighbourhood, *taxon_estimates)
    design, residuals = inputs.build_stacking_features().astype(float), truth - inputs.base_predictions[:, 0]
    stacking = solve_ridge(design, residuals, _STACKING_ALPHA_PER_ROW * len(design))

    stacked = inputs.compute_stacked_predictions(stacking)
    # A known species is predicted from its own label, so its error is too small to calibrate on.
    is_novel = calibration.holdout_ranks >= HoldoutRank.SPECIES
    features, errors = inputs.build_interval_features(stacked), np.abs(stacked - truth)
    interval = _fit_interval_widths(features[is_novel], errors[is_novel])
    target_range = np.array([targets.values.min(), targets.values.max()], np.float32)
    return NumericModel(replace(base, target_mean=mean), taxon_statistics, stacking, interval, target_range)


def _select_training_rows(
    corpus: Corpus, label_rows: Indices, fractions: Floats, rng: np.random.Generator
) -> Indices:
    """Return one corpus row for each label, those with a composition first."""
    order = np.lexsort([rng.random(len(corpus)), ~corpus.has_gene_order, ~fractions.any(axis=1)])
    order = order[label_rows[order] >= 0]
    return np.asarray(order[np.sort(np.unique(label_rows[order], return_index=True)[1])][:MAX_TRAINING_ROWS])


def _select_species_without_genome(labels: NumericLabels, used_labels: Indices) -> tuple[Indices, Floats]:
    """Return the other labels that have a composition: their rows (n,) and fractions (n, amino acids)."""
    row_by_name = {name: row for row, name in enumerate(labels.targets.names)}
    rows = np.array([row_by_name.get(name, -1) for name in labels.compositions.names], np.intp)
    is_unused = (rows >= 0) & ~np.isin(rows, used_labels)
    return rows[is_unused], labels.compositions.values[is_unused].reshape(-1, len(AMINO_ACIDS))


def _fit_base_regressors(
    reference: CountIndex, rows: Indices, fractions: Floats, targets: list[Floats]
) -> tuple[BaseRegressors, list[KernelRidge]]:
    """Fit on `fractions` (compositions, amino acids) and each regressor's `targets` (training rows, 1)."""
    sqrt_counts, paired_count = reference.compute_sqrt_counts(rows), len(targets[2])
    directions = normalize_rows(sqrt_counts * reference.family_weights)
    association = np.abs(targets[0][:, 0] @ directions) / (directions.std(axis=0) + _FEATURE_STD_OFFSET)
    weights = np.sqrt(association / (association.mean() + np.float32(1e-9)) + _FEATURE_WEIGHT_OFFSET)
    mean, whitening = np.zeros(len(AMINO_ACIDS), np.float32), np.eye(len(AMINO_ACIDS), dtype=np.float32)
    if len(fractions) > 1:
        mean, std = fractions.mean(axis=0), fractions.std(axis=0) + _FRACTION_STD_OFFSET
        variances, axes = np.linalg.eigh(np.cov((fractions / std).T))
        whitening = (axes / std[:, None] / np.sqrt(variances + _WHITENING_SHRINKAGE)).astype(np.float32)
    base = BaseRegressors(0.0, rows, weights, mean, whitening, (fractions - mean) @ whitening, ())
    genome_fractions = np.zeros((len(rows), len(AMINO_ACIDS)), np.float32)
    genome_fractions[:paired_count] = fractions[:paired_count]
    domains, _, joint = base.compute_kernels(reference, sqrt_counts, genome_fractions, paired_count)
    composition = np.exp(-COMPOSITION_GAMMA * base.compute_squared_distances(fractions))
    ridges = list(map(KernelRidge, [domains, composition, joint[:paired_count]], targets, _BASE_ALPHAS))
    return replace(base, dual_coefficients=tuple(ridge.dual_coefficients for ridge in ridges)), ridges


def _simulate_fractions(calibration: CalibrationSet, fractions: Floats, rng: np.random.Generator) -> Floats:
    """Return (simulated genomes, amino acids). A missing composition becomes the species', with noise."""
    observed = compute_residue_fractions(calibration.neighbourhood.composition)
    is_missing = ~observed.any(axis=1)
    complete = fractions[calibration.corpus_rows[is_missing]]
    completeness = calibration.neighbourhood.completeness[is_missing, None].clip(min=MIN_OBSERVED_FRACTION)
    observed[is_missing] = rng.normal(complete, np.sqrt(complete / (_EFFECTIVE_RESIDUES * completeness)))
    observed[rng.random(len(observed)) < _COMPOSITION_DROPOUT] = 0
    return observed


def _find_label_indices(labels: Indices, held_out: Sequence[Indices]) -> list[Indices]:
    """Return, for each set of held-out labels, their indices in `labels`."""
    distinct = {rows.tobytes(): rows for rows in held_out}
    indices = {key: np.flatnonzero(np.isin(labels, rows)) for key, rows in distinct.items()}
    return [indices[rows.tobytes()] for rows in held_out]


def _fit_interval_widths(features: Floats, errors: Floats) -> Floats:
    """Regress `errors` (n,) on `features` (n, k), then calibrate the coverage with the constant column 0."""
    from sklearn.linear_model import GammaRegressor

    regressor = GammaRegressor(alpha=_INTERVAL_ALPHA, max_iter=500)
    weights = regressor.fit(features.astype(float), errors + _ERROR_OFFSET).coef_.astype(np.float32)
    factor = np.quantile(errors / np.exp(features @ weights), _INTERVAL_COVERAGE)
    weights[0] += np.log(max(factor, _MIN_INTERVAL_FACTOR))
    return np.asarray(weights)
