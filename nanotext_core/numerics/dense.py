"""Element-wise and row-wise operations on dense arrays."""

import numpy as np

from nanotext_core.core.features import Floats, Indices

_MIN_PROBABILITY = 1e-4


def sigmoid(logits: Floats) -> Floats:
    """Convert logits to probabilities. The tanh form cannot overflow."""
    result: Floats = np.tanh(logits * np.float32(0.5))
    result += 1
    result *= 0.5
    return result


def logit(probabilities: Floats) -> Floats:
    """Convert probabilities to logits, clipped so that 0 and 1 give finite values."""
    clipped = probabilities.clip(_MIN_PROBABILITY, 1 - _MIN_PROBABILITY)
    return np.asarray(np.log(clipped / (1 - clipped)))


def normalize_rows(vectors: Floats) -> Floats:
    """Scale the last axis to unit length, so that dot products are cosines. Zero rows stay zero."""
    norms = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(norms, np.float32(1e-20)))


def select_top_k(scores: Floats, count: int) -> Indices:
    """Return the columns of each row's highest scores in descending order: (rows, at most `count`)."""
    count = min(count, scores.shape[1])
    columns = np.sort(np.argpartition(scores, -count, axis=1)[:, -count:], axis=1)
    order = np.argsort(-np.take_along_axis(scores, columns, 1), 1, kind="stable")
    return np.take_along_axis(columns, order, 1)
