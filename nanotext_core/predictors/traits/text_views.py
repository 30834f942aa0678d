"""Text views: tf-idf and a linear SVM for each resource and trait. Only the atlas has them."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from nanotext_core.core.errors import NanotextError
from nanotext_core.core.features import Floats, Indices
from nanotext_core.corpus.corpus import Corpus
from nanotext_core.numerics.groups import assign_folds
from nanotext_core.predictors.traits.calibration import fit_precision_curves
from nanotext_core.predictors.traits.data import MIN_LABEL_AGREEMENT, TraitData
from nanotext_core.reference.species_names import parse_genus

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

_FOLD_COUNT = 3
_MIN_DOCUMENTS, _MIN_CLASS_SIZE, _MAX_CLASS_SIZE = 50, 5, 1500
_LOGIT_SCALE = 3  # converts an SVM margin to a logit


class TextView(NamedTuple):
    resource: str
    scores: Floats  # (genomes, traits); NaN without a document, or with too few labels
    precisions: Floats  # (yes/no, genomes, traits)


def compute_tf_idf(documents: Sequence[str], **options: Any) -> tuple["csr_matrix", list[str]]:
    """Return the tf-idf matrix (documents, terms) and the terms."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(sublinear_tf=True, dtype=np.float32, **options)
    try:
        return vectorizer.fit_transform(documents), vectorizer.get_feature_names_out().tolist()
    except ValueError as error:
        raise NanotextError(f"a resource's {len(documents)} documents share too few terms") from error


def score_text_views(data: TraitData, corpus: Corpus, seed: int = 0) -> Iterator[TextView]:
    """Yield each resource's out-of-fold scores, with folds grouped by genus."""
    for resource, documents in data.texts.items():
        if len(documents) < _MIN_DOCUMENTS:
            continue
        row_by_name = {name: row for row, name in enumerate(documents)}
        labels = _build_document_labels(data, corpus, row_by_name)
        folds = assign_folds(list(map(parse_genus, documents)), _FOLD_COUNT, f"text {seed}")
        scores = _cross_validate_svms(list(documents.values()), labels, folds, seed)
        ones = np.ones(len(documents), np.float32)
        curves = fit_precision_curves(scores[:, :, None], ones, labels, ones)
        precisions = curves.interpolate_precisions(scores[:, :, None], ones)[..., 0]
        # A species without a document falls back to that of its genus.
        keys = ([*aliases[1:], *map(parse_genus, aliases[1:2])] for aliases in corpus.aliases)
        rows = np.array([next((row_by_name[key] for key in names if key in documents), -1) for names in keys])
        nan_if_missing = np.where(rows < 0, np.float32(np.nan), np.float32(0))[:, None]
        yield TextView(resource, scores[rows] + nan_if_missing, precisions[:, rows] + nan_if_missing)


def _build_document_labels(data: TraitData, corpus: Corpus, row_by_name: Mapping[str, int]) -> Floats:
    """Return labels (documents, traits). A genus has the label on which its species agree."""
    sums, counts = np.zeros((2, len(row_by_name), len(data.traits)), np.float32)
    species_by_genome = {aliases[0]: aliases[1] for aliases in corpus.aliases if len(aliases) > 1}
    for organism, values in zip(data.labels.names, data.labels.values, strict=True):
        name = species_by_genome.get(organism, organism)
        for key in {name, parse_genus(name)} & row_by_name.keys():
            sums[row_by_name[key]] += np.nan_to_num(values)
            counts[row_by_name[key]] += ~np.isnan(values)
    means = sums / counts.clip(min=1)
    has_consensus = (counts > 0) & (np.maximum(means, 1 - means) >= MIN_LABEL_AGREEMENT)
    return np.where(has_consensus, means.round(), np.float32(np.nan))


def _cross_validate_svms(documents: Sequence[str], labels: Floats, folds: Indices, seed: int) -> Floats:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    # Bigrams distinguish "catalase negative" from "catalase positive".
    tf_idf, _ = compute_tf_idf(
        documents, ngram_range=(1, 2), min_df=3, max_features=20_000, token_pattern=r"[^\W\d_]{2,}"
    )
    scores = np.full(labels.shape, np.nan, np.float32)
    order = np.random.default_rng(seed).permutation(len(labels))
    for fold in range(_FOLD_COUNT):
        held_out, train = tf_idf[folds == fold], order[folds[order] != fold]
        for trait, column in enumerate(labels.T):
            classes = [train[column[train] == label][:_MAX_CLASS_SIZE] for label in (0, 1)]
            if min(map(len, classes)) >= _MIN_CLASS_SIZE:
                rows = np.concatenate(classes)
                with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                    svm = LinearSVC(dual=True, tol=0.1, random_state=seed).fit(tf_idf[rows], column[rows])
                scores[folds == fold, trait] = _LOGIT_SCALE * (held_out @ svm.coef_[0] + svm.intercept_[0])
    return scores
