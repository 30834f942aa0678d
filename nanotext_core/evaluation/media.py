"""Top-k accuracy and calibration of the media predicted for held-out genomes."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.kernel_ridge import KernelRidge

from nanotext_core.core.errors import NanotextError
from nanotext_core.core.features import Floats, Indices, Mask
from nanotext_core.corpus.corpus import Corpus
from nanotext_core.corpus.dataset import Dataset
from nanotext_core.embedding.model import Embedding
from nanotext_core.evaluation.cross_validation import CrossValidationFold
from nanotext_core.evaluation.media_space import compare_medium_vectors, plot_medium_vectors
from nanotext_core.evaluation.metrics import MetricRow, bootstrap_statistic
from nanotext_core.numerics.dense import select_top_k
from nanotext_core.numerics.mlp import Mlp
from nanotext_core.numerics.ridge import MAX_TRAINING_ROWS
from nanotext_core.numerics.sparse import build_indicator_matrix
from nanotext_core.predictors.media.labels import MediaLabels
from nanotext_core.predictors.media.model import DEFAULT_TOP_K, read_media_data
from nanotext_core.predictors.media.network import compute_genus_media, fit_paper_mlp, get_genus_keys
from nanotext_core.predictors.media.ranker import fit_ranker
from nanotext_core.reference.calibration_set import HoldoutRank
from nanotext_core.reference.neighbourhood import Neighbourhood

QUALITY_CONDITIONS = {  # completeness and contamination
    "": (1.0, 0.0),
    ", 50% complete": (0.5, 0.0),
    ", 10% complete": (0.1, 0.0),
    ", 10% contaminated": (1.0, 0.1),
}
DEFAULT_METHOD, PAPER_METHOD, MOST_COMMON_METHOD = "default", "paper's network", "most common medium"
_SCORE_BIN_EDGES = (0, 0.02, 0.1, 0.3, 0.6, 1)
_BASELINE_GAMMA, _BASELINE_ALPHA = 5.0, 0.3
_PAPER_PROTOCOL_EXAMPLES = 4000

type _MetricKey = tuple[str, str, str]  # setting, method, metric
type _Outcome = tuple[_MetricKey, ArrayLike, ArrayLike]  # with a value and a weight for each test genome


class MediaEvaluation:
    """Without `embedding`, the paper's network is scored on complete genomes only."""

    def __init__(self, corpus: Corpus, dataset: Dataset, embedding: Embedding | None = None) -> None:
        if dataset.organism_media is None:
            raise NanotextError("media cannot be evaluated without a table of culture records")
        files = dataset.organism_media, dataset.media, dataset.ingredients
        self._catalogue, self._labels = read_media_data(*files, corpus)
        self._species = corpus.take(corpus.select_representatives(1))
        self._embedding, self._published = embedding, dataset.published_media
        self._outcomes: dict[_MetricKey, list[tuple[float, float, str]]] = defaultdict(list)

    def evaluate_fold(self, fold: CrossValidationFold) -> None:
        labels = self._labels.exclude_related(fold.held_out, fold.holdout_rank)
        vectors = fold.reference.vectors.astype(np.float32)
        mlp = fit_paper_mlp(self._catalogue, compute_genus_media(labels, fold.train), vectors)
        outcomes = list(self._score_records(fold, labels, mlp))
        if fold.holdout_rank == HoldoutRank.SPECIES:
            outcomes += self._score_paper_protocol(fold, labels, mlp)
        for key, values, weights in outcomes:
            rows = zip(np.asarray(values, float), np.asarray(weights, float), fold.test.genera, strict=True)
            self._outcomes[key] += [(value, weight, genus) for value, weight, genus in rows if weight]

    def report_metrics(self, output_directory: Path) -> list[MetricRow]:
        plot_medium_vectors(self._catalogue, self._labels, output_directory / "media_tsne.png")
        metrics = [_summarize_outcomes(key, rows) for key, rows in sorted(self._outcomes.items()) if rows]
        if self._published:
            metrics += compare_medium_vectors(self._catalogue, self._published)
        return metrics

    def _score_records(
        self, fold: CrossValidationFold, labels: MediaLabels, mlp: Mlp | None
    ) -> Iterator[_Outcome]:
        """Score against the culture records of each test species. An out-of-distribution genome is a miss."""
        truth = (self._labels.build_species_indicator(fold.test) @ self._labels.strain_counts).toarray() > 0
        has_record, usage = truth.any(axis=1), labels.medium_fractions.sum(axis=0)
        is_reachable = truth[:, usage > 0].any(axis=1)
        ranker = fit_ranker(self._catalogue, labels, fold.train, fold.reference, fold.calibration_set)
        baseline = _fit_baseline(fold, labels)
        yield (fold.setting, "ceiling", "medium has a record in training"), is_reachable, has_record
        for condition, quality in QUALITY_CONDITIONS.items():
            setting, (batch, neighbourhood) = fold.setting + condition, fold.simulate_test_mags(*quality)
            media, scores, _ = ranker.rank_media(self._catalogue, fold.reference, neighbourhood)
            is_scored = has_record & neighbourhood.is_in_distribution
            accepted_truth = truth & is_scored[:, None]
            yield from _score_top_k(setting, DEFAULT_METHOD, media, accepted_truth, has_record)
            yield (setting, DEFAULT_METHOD, "mean score of top-1"), scores[:, 0], is_scored
            yield from _score_top_k(setting, "kernel ridge", baseline(neighbourhood), truth, has_record)
            if mlp and (self._embedding or not condition):
                embedding = self._embedding if condition else None
                vectors = embedding.infer_vectors(batch) if embedding else fold.test_vectors
                nearest, _ = self._catalogue.find_nearest_media(mlp(vectors), DEFAULT_TOP_K)
                yield from _score_top_k(setting, PAPER_METHOD, nearest, truth, has_record)
            if not condition:
                most_common = select_top_k(usage[None], DEFAULT_TOP_K)
                yield from _score_top_k(setting, MOST_COMMON_METHOD, most_common, truth, has_record)
                subset = f"{setting}, medium has a record in training"
                yield from _score_top_k(subset, DEFAULT_METHOD, media, accepted_truth, is_reachable)
                yield from _score_calibration(setting, scores, np.take_along_axis(truth, media, 1), is_scored)

    def _score_paper_protocol(
        self, fold: CrossValidationFold, labels: MediaLabels, mlp: Mlp | None
    ) -> Iterator[_Outcome]:
        """Label every genome with its genus's most frequent medium, and test on genera seen in training."""
        train, catalogue, size = fold.train, self._catalogue, len(self._catalogue)
        genus_media, train_weights = compute_genus_media(labels, train)
        rows = np.intersect1d(train.select_representatives(1), np.flatnonzero(genus_media >= 0))
        genus_labels = MediaLabels(
            tuple(train.features.genomes[row] for row in rows),
            np.ones((len(rows), 1), np.float32),
            tuple(train.labels[row].lineage for row in rows),
            build_indicator_matrix(genus_media[rows, None].tolist(), size),
            build_indicator_matrix([[]] * len(rows), size),
        )
        examples = fold.calibration_set.take_first(_PAPER_PROTOCOL_EXAMPLES)
        ranker = fit_ranker(catalogue, genus_labels, train, fold.reference, examples)
        genera, neighbourhood = get_genus_keys(fold.test), fold.simulate_test_mags()[1]
        medium_by_genus = dict(zip(get_genus_keys(train), genus_media.tolist(), strict=True))
        truth = np.array([medium_by_genus.get(genus, -1) for genus in genera])[:, None] == np.arange(size)
        species_weights = compute_genus_media(labels, self._species).sampling_weights
        weight_by_genus = dict(zip(get_genus_keys(self._species), species_weights, strict=True))
        test_weights = np.array([weight_by_genus[genus] for genus in genera]) * truth.any(axis=1)
        usage = np.bincount(genus_media[rows], train_weights[rows], size).astype(np.float32)
        media = ranker.rank_media(catalogue, fold.reference, neighbourhood).medium_indices
        methods = [
            (DEFAULT_METHOD, media, truth & neighbourhood.is_in_distribution[:, None]),
            (MOST_COMMON_METHOD, select_top_k(usage[None], DEFAULT_TOP_K), truth),
        ]
        if mlp:
            nearest, _ = catalogue.find_nearest_media(mlp(fold.test_vectors), DEFAULT_TOP_K)
            methods.append((PAPER_METHOD, nearest, truth))
        for method in methods:
            yield from _score_top_k("paper's protocol", *method, test_weights)
            yield from _score_top_k("paper's protocol, unweighted", *method, test_weights > 0)


def _fit_baseline(fold: CrossValidationFold, labels: MediaLabels) -> Callable[[Neighbourhood], Indices]:
    """Fit scikit-learn's kernel ridge on one genome per species, and return its top-k function."""
    reference, rows = fold.reference, fold.train.select_representatives(1)
    targets = labels.build_species_indicator(fold.train)[rows] @ labels.medium_fractions
    labelled, media = np.flatnonzero(targets.sum(axis=1))[:MAX_TRAINING_ROWS], np.unique(targets.indices)

    def compute_kernel(sqrt_counts: Floats, searched: Mask | None = None) -> NDArray[np.float64]:
        similarity = reference.compute_similarity(sqrt_counts, rows[labelled], searched)
        return np.exp(_BASELINE_GAMMA * (similarity - 1), dtype=np.float64)

    ridge = KernelRidge(_BASELINE_ALPHA, kernel="precomputed")
    gram = compute_kernel(reference.compute_sqrt_counts(rows[labelled]))
    ridge.fit(gram, targets[labelled][:, media].toarray())

    def predict_media(queries: Neighbourhood) -> Indices:
        scores = ridge.predict(compute_kernel(np.sqrt(queries.counts), queries.searched))
        return media[select_top_k(scores, DEFAULT_TOP_K)]

    return predict_media


def _score_top_k(
    setting: str, method: str, media: Indices, truth: Mask, weights: ArrayLike
) -> list[_Outcome]:
    """Score the ranked `media` (genomes or 1, candidates) against `truth` (genomes, media)."""
    hits = np.take_along_axis(truth, media, 1)
    return [((setting, method, f"top-{k}"), hits[:, :k].any(axis=1), weights) for k in (1, DEFAULT_TOP_K)]


def _score_calibration(setting: str, scores: Floats, hits: Mask, is_scored: Mask) -> Iterator[_Outcome]:
    for low, high in pairwise(_SCORE_BIN_EDGES):
        subset = f"{setting}, suggestions scored {low} to {high}"
        for rank_scores, rank_hits in zip(scores.T[:DEFAULT_TOP_K], hits.T, strict=False):
            is_in_bin = is_scored & (rank_scores > low) & (rank_scores <= high)
            yield (subset, DEFAULT_METHOD, "mean score"), rank_scores, is_in_bin
            yield (subset, DEFAULT_METHOD, "share on record"), rank_hits, is_in_bin


def _summarize_outcomes(key: _MetricKey, outcomes: list[tuple[float, float, str]]) -> MetricRow:
    values, weights, genera = map(np.array, zip(*outcomes, strict=True))
    mean = bootstrap_statistic(lambda rows: np.average(values[rows], weights=weights[rows]).item(), [*genera])
    return MetricRow._make(("media", *key, *mean))
