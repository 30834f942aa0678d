"""Whitening of a fitted embedding, so that cosine similarity reflects relatedness."""

from dataclasses import replace

import numpy as np

from nanotext_core.core.features import Floats
from nanotext_core.core.records import SearchSpace
from nanotext_core.corpus.augmentation import simulate_mags
from nanotext_core.corpus.corpus import Corpus
from nanotext_core.embedding.model import Embedding
from nanotext_core.numerics.dense import normalize_rows

_SAMPLE_SIZE = 1500
_SHRINKAGE = 0.1
_COMPLETENESS_RANGE = 0.3, 1.5  # a draw above 1 leaves the genome complete


def compute_whitened_weights(embedding: Embedding, corpus: Corpus, seed: int) -> Floats:
    """Return output weights, shape (families, dimensions), that down-weight the nuisance directions.

    Those are the directions in which nearest relatives differ, and in which a vector changes when its genome
    is incomplete or searched with a smaller library. No label is used.
    """
    rng = np.random.default_rng(seed)
    sample = corpus.features.take(np.sort(rng.permutation(corpus.select_representatives(1))[:_SAMPLE_SIZE]))
    vectors = embedding.infer_vectors(sample)
    similarity = normalize_rows(vectors) @ normalize_rows(vectors).T
    np.fill_diagonal(similarity, -1)
    common = (SearchSpace(families=frozenset(corpus.common_families)),) * len(sample)
    mags = simulate_mags(sample, rng.uniform(*_COMPLETENESS_RANGE, len(sample)), 0, rng)
    mag_vectors = embedding.infer_vectors(replace(mags, search_spaces=common))
    differences = np.vstack([vectors - vectors[similarity.argmax(axis=1)], vectors - mag_vectors])
    variances, axes = np.linalg.eigh(differences.T @ differences)
    scales = (variances + _SHRINKAGE * variances.mean() + 1e-12) ** -0.5
    scales *= np.linalg.norm(vectors) / np.linalg.norm(vectors @ axes * scales)
    return np.asarray(embedding.weights @ axes / scales, np.float32)
