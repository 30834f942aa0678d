"""Cross-validate a numeric phenotype, against the mean and a plain kernel ridge on the counts."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.preprocessing import normalize

from nanotext_core.core.features import Floats
from nanotext_core.evaluation.cross_validation import CrossValidationFold
from nanotext_core.evaluation.metrics import MetricRow, bootstrap_mean, bootstrap_rmse
from nanotext_core.evaluation.plots import create_figure, save_plot
from nanotext_core.predictors.numeric.training import NumericLabels, fit_numeric_model
from nanotext_core.reference.taxon_labels import Labels

QUALITY_CONDITIONS = {  # completeness and contamination
    "complete": (1.0, 0.0),
    "50% complete, 10% contamination": (0.5, 0.1),
    "10% complete": (0.1, 0.0),
}
_BASELINE_ALPHA, _BASELINE_GAMMA = 0.04, 1.0


class _Prediction(NamedTuple):
    """One test genome. The numbers are regression targets."""

    genus: str
    has_composition: bool
    measured: float
    predicted: dict[str, float]  # by method
    half_width: float


class NumericEvaluation:
    def __init__(self, labels: NumericLabels) -> None:
        self._labels, self._phenotype = labels, labels.phenotype
        self._predictions: dict[str, list[_Prediction]] = defaultdict(list)

    def evaluate_fold(self, fold: CrossValidationFold) -> None:
        targets = self._labels.targets
        training = self._labels._replace(targets=targets.exclude_related(fold.held_out, fold.holdout_rank))
        model = fit_numeric_model(training, fold.train, fold.reference, fold.calibration_set)
        label_rows = targets.match_genomes(fold.test)
        if not len(rows := np.flatnonzero(label_rows >= 0)):
            return
        for condition, quality in QUALITY_CONDITIONS.items():
            neighbourhood = fold.simulate_test_mags(*quality)[1].take(rows)
            predicted, half_widths = model.predict(fold.reference, neighbourhood)
            methods = {"default": predicted}
            if condition == "complete":
                counts_only = replace(neighbourhood, composition=np.zeros_like(neighbourhood.composition))
                methods["default, composition withheld"] = model.predict(fold.reference, counts_only)[0]
                methods["kernel ridge"] = _predict_baseline(fold, training.targets, neighbourhood.counts)
                methods["mean"] = np.full_like(predicted, model.base_regressors.target_mean)
            self._predictions[f"{fold.setting}, {condition}"] += [
                _Prediction(
                    fold.test.genera[row],
                    bool(neighbourhood.composition[index].any()),
                    float(targets.values[label_rows[row], 0]),
                    {name: float(values[index]) for name, values in methods.items()},
                    float(half_widths[index]),
                )
                for index, row in enumerate(rows)
            ]

    def report_metrics(self, plot_directory: Path) -> list[MetricRow]:
        metrics = []
        for setting, rows in self._predictions.items():
            metrics += self._compute_metrics(setting, rows)
            if annotated := [row for row in rows if row.has_composition]:
                metrics += self._compute_metrics(f"{setting}, own annotation", annotated)
        if rows := self._predictions.get("genus held out, complete", []):
            self._plot_predictions(rows, plot_directory / f"{self._phenotype.label.replace(' ', '_')}.png")
        return metrics

    def _compute_metrics(self, setting: str, rows: list[_Prediction]) -> list[MetricRow]:
        """Measure errors and widths on the transformed values. The metric's name gives the transform."""
        scale, transform = self._phenotype.scale, self._phenotype.transform.name
        suffix, genera = f" ({transform})" if transform else "", [row.genus for row in rows]
        errors = {
            name: [scale * (row.predicted[name] - row.measured) for row in rows] for name in rows[0].predicted
        }
        half_widths = scale * np.array([row.half_width for row in rows])
        results = [
            *((name, f"RMSE{suffix}", bootstrap_rmse(values, genera)) for name, values in errors.items()),
            (
                "default",
                "interval coverage",
                bootstrap_mean(np.abs(errors["default"]) <= half_widths, genera),
            ),
            ("default", f"interval width{suffix}", bootstrap_mean(2 * half_widths, genera)),
        ]
        task = self._phenotype.label
        return [MetricRow(task, setting, method, metric, *estimate) for method, metric, estimate in results]

    def _plot_predictions(self, rows: list[_Prediction], path: Path) -> None:
        decode, unit, label = self._phenotype.decode_target, self._phenotype.unit, self._phenotype.label
        points = np.array([(decode(row.measured), decode(row.predicted["default"])) for row in rows])
        has_composition = np.array([row.has_composition for row in rows])
        figure = create_figure()
        axes = figure.subplots()
        axes.axline((points.mean(), points.mean()), slope=1, color="0.7", linewidth=1)
        for mask, name in (
            (~has_composition, "counts only"),
            (has_composition, "own annotation, with composition"),
        ):
            axes.scatter(points[mask, 0], points[mask, 1], s=8, alpha=0.6, label=name)
        title = f"{label[0].upper()}{label[1:]}, genus held out"
        axes.set(xlabel=f"recorded ({unit})", ylabel=f"predicted ({unit})", title=title)
        axes.legend(frameon=False)
        save_plot(figure, path)


def _predict_baseline(fold: CrossValidationFold, labels: Labels, counts: Floats) -> Floats:
    """Map `counts` (genomes, families) to targets (genomes,), by kernel ridge on one genome a species."""
    label_rows, rows = labels.match_genomes(fold.train), fold.train.select_representatives(1)
    rows = rows[label_rows[rows] >= 0]
    targets = labels.values[label_rows[rows], 0]
    ridge = KernelRidge(alpha=_BASELINE_ALPHA, kernel="rbf", gamma=_BASELINE_GAMMA)
    ridge.fit(normalize(fold.reference.compute_sqrt_counts(rows)), targets - targets.mean())
    return np.asarray(ridge.predict(normalize(np.sqrt(counts))) + targets.mean())
