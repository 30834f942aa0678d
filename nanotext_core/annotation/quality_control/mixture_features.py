"""Features that tell a mixture of genomes from one genome. None of them names a taxon."""

import numpy as np

from nanotext_core.annotation.quality_control.prototypes import Prototypes
from nanotext_core.core.features import Counts, Floats, Mask

_EM_ITERATIONS = 4
_MAX_COPIES = 10
_HELD_OUT_LOG_LIKELIHOOD = -9
_MIN_WEIGHT = 1e-9  # smaller mixture weights become 0, which keeps subnormal numbers out of the products


def compute_mixture_features(prototypes: Prototypes, copies: Counts, held_out: Mask | None = None) -> Floats:
    """Return shape (genomes, features) for `copies` of shape (genomes, families).

    A mixture duplicates single-copy markers, and has the characteristic families of two distant orders.
    `held_out`, of shape (genomes, orders), marks orders that a genome must not be compared with, to simulate
    a novel lineage.
    """
    present, duplicated = (copies > 0).astype(np.float32), (copies > 1).astype(np.float32)
    family_count = present.sum(axis=1) + 1
    fractions = present / family_count[:, None]
    log_likelihoods = fractions @ prototypes.log_distributions.T
    if held_out is not None:
        log_likelihoods[held_out] = _HELD_OUT_LOG_LIKELIHOOD
    weights = _fit_mixture_weights(prototypes, fractions, log_likelihoods)
    best_single = log_likelihoods.max(axis=1)
    best_mixture = np.vecdot(fractions, np.log(weights @ prototypes.distributions))
    major, minor = _split_components(prototypes, weights)
    features = [
        np.log(family_count),
        np.log(np.minimum(copies, _MAX_COPIES).sum(axis=1) / family_count + 0.01),
        best_single,
        best_mixture - best_single,
        weights.max(axis=1),
        np.vecdot(weights @ prototypes.similarity, weights),
        minor.sum(axis=1),
        *_measure_core_recall(prototypes, present, major, minor),
        *_measure_markers(prototypes, present, duplicated, weights),
    ]
    return np.column_stack(features).astype(np.float32)


def _fit_mixture_weights(prototypes: Prototypes, fractions: Floats, log_likelihoods: Floats) -> Floats:
    """Return shape (genomes, orders): a multinomial mixture, by over-relaxed expectation maximisation."""
    weights = _normalize_weights(np.exp(3 * log_likelihoods))
    for _ in range(_EM_ITERATIONS):
        step = (fractions / (weights @ prototypes.distributions)) @ prototypes.distributions.T
        weights = _normalize_weights(weights * (step + np.float32(1e-3)) ** 3)
    return weights


def _normalize_weights(weights: Floats) -> Floats:
    normalized = weights / (weights.sum(axis=1, keepdims=True) + np.float32(1e-30))
    return np.where(normalized < _MIN_WEIGHT, np.float32(0), normalized)


def _split_components(prototypes: Prototypes, weights: Floats) -> tuple[Floats, Floats]:
    """Divide `weights` between the heaviest order's relatives and those of a heavy order far from it."""
    to_first = prototypes.similarity[weights.argmax(axis=1)]
    to_second = prototypes.similarity[(weights * (1 - to_first) ** 2).argmax(axis=1)]
    major = weights * (to_first >= to_second)
    return major, weights - major


def _measure_core_recall(
    prototypes: Prototypes, present: Floats, major: Floats, minor: Floats
) -> list[Floats]:
    """Return the log recall of the families typical of each component alone, of both and of neither."""
    first, second = (_normalize_weights(weights) @ prototypes.presence for weights in (major, minor))
    neither = np.square((1 - first) * (1 - second))
    recalls = []
    for weights in (first * (1 - second), second * (1 - first), first * second, neither * neither):
        weights *= weights * weights
        recalls.append(np.log((np.vecdot(weights, present) + 0.01) / (weights.sum(axis=1) + 0.5)))
    return recalls


def _measure_markers(
    prototypes: Prototypes, present: Floats, duplicated: Floats, weights: Floats
) -> list[Floats]:
    """Return completeness and duplication by each domain's markers, and by those of the fitted orders."""
    domain, order = prototypes.domain_markers, prototypes.order_markers
    found, repeated = (
        np.column_stack([flags @ domain.T, np.vecdot(flags @ order.T, weights)])
        for flags in (present, duplicated)
    )
    total = np.column_stack([np.tile(domain.sum(axis=1), (len(weights), 1)), weights @ order.sum(axis=1)])
    return [*np.sqrt(found / (total + 1e-6)).T, *np.sqrt(repeated / (found + 0.5)).T]
