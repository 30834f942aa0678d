"""Traits of held-out species and genera: AUC, calibration, each view, and the ProTraits comparison."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import normalize

from nanotext_core.core.features import Floats, Mask
from nanotext_core.corpus.corpus import Corpus
from nanotext_core.corpus.dataset import Dataset
from nanotext_core.evaluation.cross_validation import CrossValidationFold
from nanotext_core.evaluation.metrics import MetricRow
from nanotext_core.evaluation.plots import create_figure, plot_calibration_curve, save_plot
from nanotext_core.evaluation.protraits import compare_with_protraits
from nanotext_core.evaluation.splits import select_test_rows
from nanotext_core.evaluation.trait_metrics import (
    AucScorer,
    HeldOutPredictions,
    bootstrap_fraction,
    bootstrap_median_auc,
)
from nanotext_core.io.delimited import write_table
from nanotext_core.numerics.ridge import MAX_TRAINING_ROWS
from nanotext_core.predictors.traits.calls import VIEW_NAMES
from nanotext_core.predictors.traits.data import TraitData, read_trait_data
from nanotext_core.predictors.traits.fusion import FUSION_METHODS
from nanotext_core.predictors.traits.model import MIN_PRECISION, TraitModel
from nanotext_core.predictors.traits.text_views import score_text_views
from nanotext_core.predictors.traits.training import fit_traits

# Completeness, and whether families outside the reference are used if the genome was searched for them.
QUALITY_CONDITIONS = {
    "complete": (1.0, True),
    "complete, starter library": (1.0, False),
    "50% complete": (0.5, True),
    "50% complete, starter library": (0.5, False),
}
PRIMARY_SETTING = "genus held out, complete"
KEY_TRAITS = ("gram_positive", "sporulating", "oxygen=anaerobe", "motile", "enzyme:catalase")
_DEFAULT_FUSION = FUSION_METHODS[0]
_PRECISION_BIN_EDGES = (0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.93, 0.96, 0.98)
_BASELINE_GAMMA, _BASELINE_ALPHA = 1.0, 0.3


class TraitEvaluation:
    def __init__(self, corpus: Corpus, dataset: Dataset) -> None:
        self._corpus, self._protraits = corpus, dataset.protraits
        self._data = read_trait_data(dataset, corpus)
        self._results: dict[str, list[HeldOutPredictions]] = defaultdict(list)

    def evaluate_fold(self, fold: CrossValidationFold) -> None:
        data = self._data.exclude_related(fold.held_out, fold.holdout_rank)
        model = fit_traits(data, fold.train, fold.reference, fold.calibration_set, include_atlas=False)
        for condition, (completeness, use_full_library) in QUALITY_CONDITIONS.items():
            result = self._predict_fold(model, fold, completeness, use_full_library)
            if condition == "complete":
                result.scores["plain kernel ridge"] = _predict_baseline(fold, data)
            self._results[f"{fold.setting}, {condition}"].append(result)

    def report_metrics(self, output_directory: Path) -> list[MetricRow]:
        results = {setting: HeldOutPredictions.concatenate(parts) for setting, parts in self._results.items()}
        metrics: list[MetricRow] = []
        for setting, result in results.items():
            metrics += [*self._score_ranking(setting, result), *self._score_calls(setting, result)]
        if primary := results.get(PRIMARY_SETTING):
            traits = self._data.traits
            _plot_calibration(results, self._data.is_curated, output_directory / "traits_calibration.png")
            _write_trait_table(primary, traits, output_directory / "traits_by_trait.tsv")
            if self._protraits:
                metrics += compare_with_protraits(self._protraits, primary, traits, output_directory)
        return [row for row in (*metrics, *self._score_texts()) if row.n]

    def _predict_fold(
        self, model: TraitModel, fold: CrossValidationFold, completeness: float, use_full_library: bool
    ) -> HeldOutPredictions:
        test, (batch, neighbourhood) = fold.test, fold.simulate_test_mags(completeness)
        # An incomplete genome gets no vector or orthologs: those of the complete genome would leak.
        vectors = fold.test_vectors * (completeness == 1)
        orthologs = self._data.orthologs if completeness == 1 else {}
        inputs = model.build_view_inputs(fold.reference, neighbourhood, batch, vectors, orthologs)
        if not use_full_library:
            inputs = replace(inputs, library_presence=inputs.library_presence * np.nan)
        view_scores = model.views.compute_scores(fold.reference, neighbourhood, inputs)
        labels = self._data.build_label_matrix(test)
        columns = [self._data.traits.index(trait) for trait in model.traits]

        def expand_columns(values: Floats) -> Floats:
            table = np.full(labels.shape, np.nan, np.float32)
            table[:, columns] = np.where(neighbourhood.is_in_distribution[:, None], values, np.nan)
            return table

        scores, precisions = {}, {}
        for fusion in FUSION_METHODS:
            prediction = model.predict(view_scores, fusion)
            scores[fusion] = expand_columns(prediction.probability)
            signed = np.where(prediction.is_positive, 1, -1) * prediction.precision
            precisions[fusion] = np.nan_to_num(expand_columns(signed))
        for index, view in enumerate(model.views.names):
            scores[view] = expand_columns(view_scores.view_logits[:, :, index])
        aliases, genera = list(test.aliases), list(test.genera)
        return HeldOutPredictions(aliases, genera, test.has_gene_order, labels, scores, precisions)

    def _score_ranking(self, setting: str, result: HeldOutPredictions) -> Iterator[MetricRow]:
        """Score the curated traits only: the derived ones were selected for being predictable."""
        labels, fused = np.where(self._data.is_curated, result.labels, np.nan), result.scores[_DEFAULT_FUSION]
        for method, scores in result.scores.items():
            if method not in VIEW_NAMES or setting == PRIMARY_SETTING:
                name = f"{method} view" if method in VIEW_NAMES else method
                auc = bootstrap_median_auc(scores, labels, result.genera)
                yield MetricRow("traits", setting, name, "median AUC", *auc)
                if method != _DEFAULT_FUSION and setting == PRIMARY_SETTING:
                    gain = bootstrap_median_auc(fused, labels, result.genera, scores)
                    yield MetricRow("traits", setting, name, "median AUC gained by stacking", *gain)
        for trait in filter(self._data.traits.__contains__, KEY_TRAITS):
            columns = [self._data.traits.index(trait)]
            auc = bootstrap_median_auc(fused[:, columns], labels[:, columns], result.genera)
            yield MetricRow("traits", setting, _DEFAULT_FUSION, f"AUC of {trait}", *auc)

    def _score_calls(self, setting: str, result: HeldOutPredictions) -> Iterator[MetricRow]:
        curated = ~np.isnan(result.labels) & self._data.is_curated
        derived = ~np.isnan(result.labels + result.scores[_DEFAULT_FUSION]) & ~self._data.is_curated
        for fusion, suffix, cells in (
            *((fusion, "", curated) for fusion in FUSION_METHODS),
            (_DEFAULT_FUSION, ", genomes with gene order", curated & result.has_gene_order[:, None]),
            (_DEFAULT_FUSION, ", derived traits", derived),
        ):
            is_yes, is_no = (sign * result.signed_precisions[fusion] >= MIN_PRECISION for sign in (1, -1))
            for metric, hits, selected in (
                ("precision of yes", result.labels == 1, is_yes & cells),
                ("precision of no", result.labels == 0, is_no & cells),
                ("coverage", is_yes | is_no, cells),
                ("recall of yes", is_yes, cells & (result.labels == 1)),
            ):
                estimate = bootstrap_fraction(hits, selected, result.genera)
                yield MetricRow("traits", setting, fusion + suffix, metric, *estimate)

    def _score_texts(self) -> Iterator[MetricRow]:
        species = self._corpus.take(select_test_rows(self._corpus))
        data = self._data.select_traits(np.flatnonzero(self._data.is_curated))
        labels, setting = data.build_label_matrix(species), "from texts, which many labels were read from"
        for view in score_text_views(data, species):
            auc = bootstrap_median_auc(view.scores, labels, species.genera)
            yield MetricRow("traits", setting, view.resource, "median AUC", *auc)


def _predict_baseline(fold: CrossValidationFold, data: TraitData) -> Floats:
    """Return scores (test genomes, traits) from scikit-learn's kernel ridge on square-root counts."""
    rows = fold.train.select_representatives(1)[:MAX_TRAINING_ROWS]
    labels, train = data.build_label_matrix(fold.train)[rows], fold.reference.compute_sqrt_counts(rows)
    points = normalize(np.vstack([train, np.sqrt(fold.simulate_test_mags()[1].counts)]).astype(np.float64))
    kernel = rbf_kernel(points, points[: len(rows)], _BASELINE_GAMMA) + 1  # the constant fits an intercept
    scores = np.full((len(fold.test), len(data.traits)), np.nan, np.float32)
    for trait in np.flatnonzero(data.is_curated):
        if len(labelled := np.flatnonzero(~np.isnan(labels[:, trait]))):
            ridge = KernelRidge(_BASELINE_ALPHA, kernel="precomputed")
            ridge.fit(kernel[np.ix_(labelled, labelled)], labels[labelled, trait])
            scores[:, trait] = ridge.predict(kernel[len(rows) :, labelled])
    return scores


def _plot_calibration(results: dict[str, HeldOutPredictions], is_curated: Mask, path: Path) -> None:
    figure = create_figure(10, 4.6)
    for axes, (call, sign) in zip(figure.subplots(1, 2), (("yes", 1), ("no", -1)), strict=True):
        axes.plot([0.5, 1], [0.5, 1], color="0.6", linewidth=1)
        axes.axvline(MIN_PRECISION, color="0.6", linewidth=1, linestyle=":")
        for condition in QUALITY_CONDITIONS:
            result = results[f"genus held out, {condition}"]
            cells = ~np.isnan(result.labels) & is_curated
            precisions = sign * result.signed_precisions[_DEFAULT_FUSION][cells]
            hits = result.labels[cells] == (sign > 0)
            plot_calibration_curve(axes, precisions, hits, _PRECISION_BIN_EDGES, condition)
        axes.set(title=f'"{call}", genus held out', xlabel="estimated precision", ylabel="fraction correct")
    axes.legend(frameon=False)
    save_plot(figure, path)


def _write_trait_table(result: HeldOutPredictions, traits: tuple[str, ...], path: Path) -> None:
    scorer, rows = AucScorer(result.scores[_DEFAULT_FUSION], result.labels), []
    aucs = dict(zip(scorer.trait_indices.tolist(), scorer.compute_aucs().round(3).tolist(), strict=True))
    for trait in np.flatnonzero(~np.isnan(result.scores[_DEFAULT_FUSION]).all(axis=0)).tolist():
        labels, precisions = result.labels[:, trait], result.signed_precisions[_DEFAULT_FUSION][:, trait]
        row = [traits[trait], int((labels >= 0).sum()), int((labels == 1).sum()), aucs.get(trait)]
        for sign in (1, -1):
            hits = labels[(labels >= 0) & (sign * precisions >= MIN_PRECISION)] == (sign > 0)
            row += [len(hits), round(float(hits.mean()), 3) if len(hits) else None]
        rows.append(row)
    call_columns = ("yes_calls", "yes_precision", "no_calls", "no_precision")
    write_table(path, ("trait", "species", "with_trait", "auc", *call_columns), rows)
