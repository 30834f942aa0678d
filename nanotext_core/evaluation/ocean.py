"""Water temperature at held-out stations, across surveys, and for samples of other habitats."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations, product
from pathlib import Path

import numpy as np

from nanotext_core.core.features import Indices
from nanotext_core.core.lineages import GENUS, ORDER, PHYLUM
from nanotext_core.corpus.dataset import Dataset
from nanotext_core.evaluation.metrics import (
    MetricRow,
    bootstrap_mean,
    bootstrap_rmse,
    bootstrap_statistic,
    build_metric_rows,
)
from nanotext_core.evaluation.plots import create_figure, save_plot
from nanotext_core.evaluation.splits import split_group_folds
from nanotext_core.formats.labels.abundances import read_abundances
from nanotext_core.io.delimited import read_table
from nanotext_core.numerics.dense import normalize_rows
from nanotext_core.numerics.groups import TrainTestSplit, split_by_group
from nanotext_core.predictors.community.ocean import (
    INNER_FOLD_COUNT,
    Survey,
    fit_water_temperature,
    read_surveys,
)
from nanotext_core.predictors.community.regression import Float64Array, fit_nystrom_ridge
from nanotext_core.predictors.community.samples import PAPER_METHOD, embed_communities
from nanotext_core.predictors.community.taxon_links import TaxonLinker
from nanotext_core.predictors.community.variable import (
    SamplePrediction,
    compute_logit_features,
    cross_validate_boosting,
)

TASK_NAME = "water temperature"
_HELD_OUT = "stations held out"
_UNSEEN_MAGS = "one genome for each of other MAGs than in training"
_MIN_PREDICTIONS = 10  # for their errors to be reported
# The feature settings that nested cross-validation selects from.
_HIGHEST_RANKS, _ABUNDANCE_POWERS, _PSEUDOCOUNTS = (PHYLUM, ORDER, GENUS), (1, 2), (1e-3, 2e-2)

type _Predictions = dict[int, SamplePrediction]  # by the row of the survey


def evaluate_ocean(linker: TaxonLinker, dataset: Dataset, output_directory: Path) -> list[MetricRow]:
    if not (surveys := read_surveys(dataset)):
        return []
    metrics: list[MetricRow] = []
    predictions, figure = _cross_validate(surveys, linker), create_figure(4.5 * len(surveys), 4.5)
    panels = figure.subplots(1, len(surveys), squeeze=False)[0]
    for survey, nested, axes in zip(surveys, _cross_validate_nested(surveys, linker), panels, strict=True):
        setting, default = f"{survey.name}, {_HELD_OUT}", predictions[survey.name].pop("")
        boosted = _cross_validate_paper(survey, linker, list(split_group_folds(survey.stations)))
        sample_splits = split_by_group(survey.abundances.samples, len(survey.temperatures))
        leave_one_out = _cross_validate_paper(survey, linker, sample_splits)
        metrics += score_predictions(setting, survey, default)
        metrics += _score_values(setting, "every setting chosen inside the folds", survey, nested)
        metrics += _score_values(setting, "paper", survey, boosted)
        metrics += _score_values(f"{survey.name}, leave-one-out", "paper", survey, leave_one_out)
        for condition, condition_predictions in predictions[survey.name].items():
            metrics += score_predictions(f"{setting}, {condition}", survey, condition_predictions)
        axes.axline((0, 0), slope=1, color="0.7", linewidth=1)
        axes.scatter(survey.temperatures, boosted, s=14, marker="x", color="0.55", label="paper")
        axes.scatter(survey.temperatures, _get_intervals(default)[0], s=14, label="default")
        axes.set(title=f"{survey.name} survey, {_HELD_OUT}", xlabel="measured (°C)", ylabel="predicted (°C)")
        axes.legend(frameon=False)
    save_plot(figure, output_directory / "water_temperature.png")
    return [*metrics, *_evaluate_transfer(surveys, linker), *_evaluate_habitats(surveys, linker, dataset)]


def split_surveys(surveys: Sequence[Survey]) -> Iterator[tuple[list[Survey], list[Indices]]]:
    """Yield each fold's training surveys, and each survey's test rows. Surveys hold out the same stations."""
    stations = np.unique(np.concatenate([survey.stations for survey in surveys]))
    for _, test in split_group_folds(stations.tolist()):
        masks = [np.isin(survey.stations, stations[test]) for survey in surveys]
        training = [survey.take(np.flatnonzero(~mask)) for survey, mask in zip(surveys, masks, strict=True)]
        yield training, [np.flatnonzero(mask) for mask in masks]


def _cross_validate(surveys: Sequence[Survey], linker: TaxonLinker) -> dict[str, dict[str, _Predictions]]:
    """Return the predictions, out-of-distribution samples included, by survey name and condition."""
    rng = np.random.default_rng(1)
    is_training_member = {
        survey.name: (rng.random(len(survey.abundances.members)) < 0.5) | (not survey.has_genome_members)
        for survey in surveys
    }
    results: dict[str, dict[str, _Predictions]] = {survey.name: defaultdict(dict) for survey in surveys}
    for training, test_rows in split_surveys(surveys):
        model = fit_water_temperature(training, linker, include_paper_method=False)
        for survey, rows in zip(surveys, test_rows, strict=True):
            conditions = [("", model, survey, None), ("one genome for each taxon", model, survey, rng)]
            if survey.has_genome_members:
                halves = [part.mask_members(is_training_member[part.name]) for part in training]
                half_model = fit_water_temperature(halves, linker, include_paper_method=False)
                unseen = survey.mask_members(~is_training_member[survey.name])
                conditions.append((_UNSEEN_MAGS, half_model, unseen, rng))
            for condition, regressor, queries, genome_rng in conditions:
                communities = linker.link_abundances(queries.abundances, rng=genome_rng)
                predictions = regressor.predict(embed_communities(communities))
                results[survey.name][condition] |= {row: predictions[row] for row in rows.tolist()}
    return results


def _cross_validate_nested(surveys: Sequence[Survey], linker: TaxonLinker) -> list[Float64Array]:
    """Return each survey's predictions with features selected per fold: the default's saw all the data."""
    candidates = []
    for highest_rank, power in product(_HIGHEST_RANKS, _ABUNDANCE_POWERS):
        linked = [linker.link_abundances(survey.abundances, highest_rank) for survey in surveys]
        batches = [embed_communities(replace(part, abundances=part.abundances**power)) for part in linked]
        candidates.append(normalize_rows(np.vstack([batch.vectors for batch in batches])))
        for pseudocount in _PSEUDOCOUNTS:
            logits = compute_logit_features(np.vstack([batch.prevalence for batch in batches]), pseudocount)
            candidates += [logits, -np.logaddexp(np.float32(0), -logits)]  # the second is log prevalence
    targets = np.concatenate([survey.temperatures for survey in surveys])
    stations = np.concatenate([survey.stations for survey in surveys])
    values = np.empty(len(targets))
    for train, test in split_group_folds(stations.tolist()):
        inner_splits = split_by_group(stations[train].tolist(), INNER_FOLD_COUNT)
        fits = [fit_nystrom_ridge(features[train], targets[train], inner_splits) for features in candidates]
        best = np.argmin([np.square(errors).mean() for _, errors in fits])
        values[test] = fits[best][0].predict(candidates[best][test])[0]
    return np.split(values, np.cumsum([len(survey.temperatures) for survey in surveys])[:-1])


def _cross_validate_paper(survey: Survey, linker: TaxonLinker, splits: list[TrainTestSplit]) -> Float64Array:
    vectors = embed_communities(linker.link_abundances(survey.abundances), PAPER_METHOD).vectors
    test_rows = np.concatenate([test for _, test in splits])
    return cross_validate_boosting(vectors, survey.temperatures, splits)[np.argsort(test_rows)]


def _evaluate_transfer(surveys: Sequence[Survey], linker: TaxonLinker) -> Iterator[MetricRow]:
    for source, target in permutations(surveys, 2):
        samples = embed_communities(linker.link_abundances(target.abundances))
        features, close_values = compute_logit_features(samples.prevalence), np.empty(len(samples.names))
        predictions: _Predictions = {}
        for (training, _), (_, rows) in split_surveys([source, target]):
            model = fit_water_temperature([training], linker, include_paper_method=False)
            predictions |= {row: result for row, result in enumerate(model.predict(samples)) if row in rows}
            close_values[rows] = model.regressions[0].predict(features)[0][rows]
        setting = f"trained on {source.name} alone, tested on {target.name}, {_HELD_OUT}"
        yield from _score_values(setting, "close model, made to answer", target, close_values)
        yield from score_predictions(setting, target, predictions)


def _evaluate_habitats(surveys: list[Survey], linker: TaxonLinker, dataset: Dataset) -> Iterator[MetricRow]:
    if dataset.occurrence and dataset.occurrence_samples:
        model = fit_water_temperature(surveys, linker, include_paper_method=False)
        samples = embed_communities(linker.link_abundances(read_abundances(dataset.occurrence)))
        has_value = {result.genome: result.value is not None for result in model.predict(samples)}
        table = read_table(dataset.occurrence_samples, ["sample", "study_id", "empo_2"])
        table = table[table["sample"].isin(has_value)]
        for habitat, is_saline in (("soil, fresh water and hosts", False), ("saline habitats", True)):
            subset = table[(table["empo_2"] == "Saline") == is_saline]
            setting = f"amplicon samples of {habitat}"
            fraction = bootstrap_mean(subset["sample"].map(has_value), list(subset["study_id"]))
            yield MetricRow(TASK_NAME, setting, "default", "share given a number", *fraction)


def _score_values(setting: str, method: str, survey: Survey, values: Float64Array) -> list[MetricRow]:
    targets, errors = survey.temperatures, values - survey.temperatures
    r_squared = bootstrap_statistic(
        lambda rows: float(1 - np.square(errors[rows]).mean() / targets[rows].var()), survey.stations
    )
    estimates = {"R2": r_squared, "RMSE": bootstrap_rmse(errors, survey.stations)}
    return build_metric_rows(TASK_NAME, setting, method, estimates)


def _get_intervals(predictions: _Predictions) -> Float64Array:
    """Return the values, lower and upper bounds, of shape (3, samples). They are NaN without a prediction."""
    return np.array([(row.value, row.low, row.high) for _, row in sorted(predictions.items())], float).T


def score_predictions(setting: str, survey: Survey, predictions: _Predictions) -> Iterator[MetricRow]:
    intervals = _get_intervals(predictions)
    has_value = ~np.isnan(intervals[0])
    fraction = bootstrap_mean(has_value, survey.stations)
    yield MetricRow(TASK_NAME, setting, "default", "share given a number", *fraction)
    if has_value.sum() >= _MIN_PREDICTIONS:
        survey, (values, low, high) = survey.take(np.flatnonzero(has_value)), intervals[:, has_value]
        yield from _score_values(setting, "default", survey, values)
        is_covered = (low <= survey.temperatures) & (survey.temperatures <= high)
        for metric, outcomes in (("coverage", is_covered), ("width", high - low)):
            estimate = bootstrap_mean(outcomes, survey.stations)
            yield MetricRow(TASK_NAME, setting, "default", f"{metric} of the 90% interval", *estimate)
