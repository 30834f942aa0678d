"""The embedding, and repeatable inference of genome vectors in it.

With the output weights frozen, the expected PV-DBOW loss of a genome is convex in its vector and depends on
its domain counts alone. So a vector is solved for, not sampled, and families that were never searched are
left out of the loss instead of being counted absent.
"""

import hashlib
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np

from nanotext_core.core.features import FeatureBatch, Floats, Indices
from nanotext_core.core.stored_keys import StoredKey
from nanotext_core.numerics.dense import sigmoid
from nanotext_core.numerics.groups import encode_categories

NEGATIVE_SAMPLE_COUNT = 5
RIDGE_ALPHA = 2e-4
_SUBSAMPLING, _NOISE_EXPONENT = 1e-3, 0.75  # Word2Vec's defaults
_SOLVER_STEPS = 12
_BATCH_SIZE = 2048
_BLOCK_SIZE = 16  # every product has this many rows, so that a row's rounding cannot depend on its batch
_MAX_STEP = 3.0  # in logits
_EPSILON = np.float32(1e-20)


@dataclass(frozen=True, eq=False)
class Embedding:
    method: str
    families: tuple[str, ...]
    family_frequencies: Annotated[Floats, StoredKey("frequency")]  # (families,), summing to 1
    weights: Floats  # (families, dimensions): the output layer
    bias: Floats  # (families,)
    prior_mean: Annotated[Floats, StoredKey("centre")]  # (dimensions,): the vector without any evidence
    domain_families: Annotated[tuple[str, ...], StoredKey("domains")]  # those seen in gene order
    domain_vectors: Floats  # (domain_families, dimensions)

    @cached_property
    def id(self) -> str:
        arrays = self.family_frequencies, self.weights, self.bias, self.prior_mean
        content = b"".join(array.tobytes() for array in arrays)
        return hashlib.sha256(" ".join(self.families).encode() + content).hexdigest()[:16]

    def infer_vectors(self, batch: FeatureBatch) -> Floats:
        """Return shape (genomes, dimensions). A genome with no known family gets zeros."""
        chunks = np.array_split(np.arange(len(batch)), len(batch) // _BATCH_SIZE + 1)
        parts = (batch.take(rows).reindex_families(self.families) for rows in chunks)
        return np.concatenate([self._infer_batch(part) for part in parts])

    def _infer_batch(self, batch: FeatureBatch) -> Floats:
        vectors = np.zeros((len(batch), len(self.prior_mean)), np.float32)
        group = encode_categories(batch.search_spaces)
        for rows in (np.flatnonzero(group == value) for value in np.unique(group)):
            columns = np.flatnonzero(batch.searched_mask[rows[0]])
            counts = batch.counts[np.ix_(rows, columns)]
            usable = counts.any(axis=1)
            if usable.any():
                vectors[rows[usable]] = self._infer_over_columns(counts[usable].astype(np.float32), columns)
        return vectors

    def _infer_over_columns(self, counts: Floats, columns: Indices) -> Floats:
        """Solve for genomes that share the searched `columns`. `counts` has shape (genomes, columns)."""
        keep_rates, noise = compute_sampling_rates(self.family_frequencies)
        kept_frequencies = self.family_frequencies * keep_rates
        expected = kept_frequencies[columns] / kept_frequencies.sum()
        weights, bias, noise = self.weights[columns], self.bias[columns], noise[columns]
        preconditioner = compute_preconditioner(weights, expected, noise)
        padded_size = math.ceil(len(counts) / _BLOCK_SIZE) * _BLOCK_SIZE
        padded = np.resize(counts * keep_rates[columns], (padded_size, len(columns)))
        padded *= expected.sum() / padded.sum(axis=1, keepdims=True)
        bias = bias + weights @ self.prior_mean
        start = np.zeros((_BLOCK_SIZE, len(self.prior_mean)), np.float32)
        blocks = (
            solve_vectors(block, noise, weights, bias, start, preconditioner, _SOLVER_STEPS)
            for block in np.split(padded, len(padded) // _BLOCK_SIZE)
        )
        return np.asarray(np.concatenate(list(blocks))[: len(counts)] + self.prior_mean)


def compute_sampling_rates(frequencies: Floats) -> tuple[Floats, Floats]:
    """Return Word2Vec's subsampling probability and negative samples per kept word, both (families,)."""
    keep_rates = np.minimum(1, (np.sqrt(frequencies / _SUBSAMPLING) + 1) * _SUBSAMPLING / frequencies)
    noise = frequencies**_NOISE_EXPONENT
    return keep_rates.astype(np.float32), (NEGATIVE_SAMPLE_COUNT * noise / noise.sum()).astype(np.float32)


def compute_preconditioner(weights: Floats, expected: Floats, noise: Floats) -> Floats:
    """Return shape (dimensions, dimensions): the inverse Hessian of the loss for an average document."""
    curvature = expected * noise / (expected + noise)
    hessian = (weights.T * curvature) @ weights + RIDGE_ALPHA * np.eye(weights.shape[1])
    return np.linalg.inv(hessian).astype(np.float32)


def solve_vectors(
    fractions: Floats,
    noise: Floats,
    weights: Floats,
    bias: Floats,
    start: Floats,
    preconditioner: Floats,
    steps: int,
) -> Floats:
    """Minimise each row's loss by preconditioned conjugate gradients, with one Newton step per line search.

    `fractions` is (documents, families), `weights` (families, dimensions); `start` and the result are
    (documents, dimensions).
    """
    vectors, total = start.copy(), fractions + noise
    logits = vectors @ weights.T + bias
    direction = last_gradient = np.zeros_like(vectors)
    last_norm = np.ones(len(vectors), np.float32)
    for _ in range(steps):
        probabilities = sigmoid(logits)
        predicted = total * probabilities
        gradient = (predicted - fractions) @ weights + RIDGE_ALPHA * vectors
        scaled = gradient @ preconditioner
        momentum = np.maximum(0, np.vecdot(scaled, gradient - last_gradient) / last_norm)
        direction = momentum[:, None] * direction - scaled
        last_gradient, last_norm = gradient, np.vecdot(scaled, gradient) + _EPSILON
        change = direction @ weights.T
        probabilities *= predicted
        predicted -= probabilities
        predicted *= change
        curvature = np.vecdot(predicted, change) + RIDGE_ALPHA * np.vecdot(direction, direction) + _EPSILON
        max_step = _MAX_STEP / (np.abs(change).max(axis=1) + np.float32(1e-12))
        step = np.clip(-np.vecdot(gradient, direction) / curvature, -max_step, max_step)[:, None]
        vectors += step * direction
        change *= step
        logits += change
    return vectors
