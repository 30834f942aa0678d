"""Word2Vec's negative-sampling loss, minimised blockwise on a count matrix."""

from collections.abc import Callable

import numpy as np

from nanotext_core.core.features import Floats, Indices
from nanotext_core.core.progress import track_progress
from nanotext_core.embedding.model import compute_preconditioner, compute_sampling_rates, solve_vectors
from nanotext_core.numerics.dense import sigmoid

_BLOCK_SIZE = 128
_MIN_UPDATES = 200  # a small corpus needs more passes
_LEARNING_RATE = 0.05
_WEIGHT_DECAY = 2e-4


def factorise_counts(
    read_block: Callable[[Indices], tuple[Floats, Floats]],
    document_count: int,
    frequencies: Floats,
    dimensions: int,
    epochs: int,
    rng: np.random.Generator,
) -> tuple[Floats, Floats, Floats]:
    """Return document vectors (documents, dimensions), output weights (families, dimensions) and biases.

    `read_block` returns the counts and the searched mask of the given rows, both (rows, families). Each
    block's vectors are solved for, and then the output layer takes one Adam step.
    """
    keep_rates, noise = compute_sampling_rates(frequencies)
    expected = frequencies * keep_rates / (frequencies * keep_rates).sum()
    layer = rng.normal(0, 0.02, (len(frequencies), dimensions + 1)).astype(np.float32)
    layer[:, -1] = np.log(expected / noise)
    vectors = np.zeros((document_count, dimensions), np.float32)
    first_moment, second_moment = np.zeros_like(layer), np.zeros((len(layer), 1), np.float32)
    per_epoch = -(-document_count // _BLOCK_SIZE)
    passes = max(epochs, -(-_MIN_UPDATES // per_epoch))
    orders = (rng.permutation(document_count) for _ in range(passes))
    blocks = [block for order in orders for block in np.array_split(order, per_epoch)]
    for step, block in enumerate(track_progress(blocks, "embedding", "block"), 1):
        fractions, searched = read_block(block)
        fractions *= keep_rates * searched
        fractions *= ((searched @ expected) / fractions.sum(axis=1).clip(min=1e-6))[:, None]
        weights, bias, negatives = layer[:, :-1].copy(), layer[:, -1].copy(), searched * noise
        preconditioner = compute_preconditioner(weights, expected, noise)
        vectors[block] = solve_vectors(fractions, negatives, weights, bias, vectors[block], preconditioner, 2)
        inputs = np.column_stack([vectors[block], np.ones(len(block), np.float32)])
        gradient = ((fractions + negatives) * sigmoid(inputs @ layer.T) - fractions).T @ inputs / len(block)
        gradient[:, :-1] += (_WEIGHT_DECAY / len(layer) * 100) * weights
        first_moment += 0.1 * (gradient - first_moment)
        second_moment += 0.02 * (np.square(gradient).mean(axis=1, keepdims=True) - second_moment)
        rate = _LEARNING_RATE * (1 - (step - 1) / len(blocks)) * (1 - 0.98**step) ** 0.5 / (1 - 0.9**step)
        layer -= first_moment * (np.float32(rate) / (np.sqrt(second_moment) + np.float32(1e-12)))
    return vectors, layer[:, :-1].copy(), layer[:, -1].copy()
