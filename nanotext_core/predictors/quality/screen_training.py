"""Fit the genome screen: prototypes from a corpus, and the mixture classifier from simulated bins."""

from dataclasses import replace

import numpy as np

from nanotext_core.annotation.quality_control.mixture_features import compute_mixture_features
from nanotext_core.annotation.quality_control.prototypes import Prototypes
from nanotext_core.annotation.quality_control.screen import MIN_SEARCHED_MARKER_FRACTION, GenomeScreen
from nanotext_core.core.features import Counts, Floats, Indices, Mask
from nanotext_core.core.lineages import CLASS, DOMAIN, ORDER, PHYLUM
from nanotext_core.corpus.corpus import Corpus
from nanotext_core.numerics.dense import normalize_rows
from nanotext_core.numerics.groups import assign_folds, encode_categories
from nanotext_core.numerics.mlp import fit_mlp
from nanotext_core.predictors.quality.simulation import BinSimulator
from nanotext_core.reference.marker_independence import estimate_marker_independence

_FOLD_COUNT = 5
_BATCH_SIZE = 500
_MIXTURE_FRACTION = 0.35
_PARTIAL_SEARCH_FRACTION = 0.2  # of the batches
# How often a simulated bin's phylum, class or order is held out of the prototypes. Its genus always is.
_HOLDOUT_RANK_PROBABILITIES = {PHYLUM: 0.1, CLASS: 0.1, ORDER: 0.2, None: 0.6}
_SMOOTHING_TEMPERATURE = 0.03  # an order this much less similar than the nearest weighs 1/e as much
_BACKGROUND_FRACTION = 0.05
_MAX_RARE_FREQUENCY = 0.1
_PRESENCE_PRIOR, _SINGLE_COPY_PRIOR = 0.5, 1  # the weight of similar orders, in genera
_MIN_PRESENCE, _MIN_GENUS_FREQUENCY = 1e-4, 1e-3
_HIDDEN_LAYERS, _STEPS_PER_BATCH, _WEIGHT_DECAY = (48,), 100, 0.1


def fit_screen(corpus: Corpus, seed: int = 0, batch_count: int = 80) -> GenomeScreen:
    """Fit on cross-fitted features: each simulated bin is compared with prototypes from other genera."""
    rng = np.random.default_rng(seed)
    families = corpus.common_families
    corpus = corpus.take(np.flatnonzero([len(label.lineage) > ORDER for label in corpus.labels]))
    corpus = replace(corpus, features=corpus.features.reindex_families(families))
    simulator = BinSimulator(corpus, rng)
    representatives, genera = corpus.select_representatives(1), encode_categories(corpus.genera)
    independence = estimate_marker_independence(corpus, representatives, families)
    folds = assign_folds(corpus.genera, _FOLD_COUNT, "genome screen")

    def fit_on_rows(rows: Indices) -> tuple[Prototypes, Indices]:
        return _fit_prototypes(corpus.features.counts[rows], simulator.taxa[rows], genera[rows], independence)

    features, labels = [], []
    for fold in range(_FOLD_COUNT):
        prototypes, orders = fit_on_rows(representatives[folds[representatives] != fold])
        rows = np.flatnonzero(folds == fold)
        for _ in range(batch_count // _FOLD_COUNT):
            is_mixture = rng.random(_BATCH_SIZE) < _MIXTURE_FRACTION
            samplers = (simulator.sample_mixture if flag else simulator.sample_genome for flag in is_mixture)
            counts, members = zip(*(sample(rows) for sample in samplers), strict=True)
            taxa = [simulator.taxa[bin_rows] for bin_rows in members]
            held_out = np.array([_sample_held_out_orders(orders, bin_taxa, rng) for bin_taxa in taxa])
            searched_fraction = rng.uniform(MIN_SEARCHED_MARKER_FRACTION, 1)
            is_partial = rng.random() < _PARTIAL_SEARCH_FRACTION
            columns = np.flatnonzero(rng.random(len(families)) < (searched_fraction if is_partial else 1))
            copies = np.array(counts).take(columns, axis=1)
            features.append(compute_mixture_features(prototypes.select_families(columns), copies, held_out))
            labels.append(is_mixture)
    inputs, targets = np.vstack(features), np.concatenate(labels)
    classifier = fit_mlp(inputs, targets, _HIDDEN_LAYERS, _STEPS_PER_BATCH * batch_count, _WEIGHT_DECAY, seed)
    return GenomeScreen(families, fit_on_rows(representatives)[0], classifier)


def _sample_held_out_orders(prototype_taxa: Indices, member_taxa: Indices, rng: np.random.Generator) -> Mask:
    """Return shape (orders,). Both arguments have a column for each rank down to the order."""
    ranks, probabilities = zip(*_HOLDOUT_RANK_PROBABILITIES.items(), strict=True)
    held_out = np.zeros(len(prototype_taxa), bool)
    for taxa in member_taxa:
        if (rank := ranks[rng.choice(len(ranks), p=probabilities)]) is not None:
            held_out |= prototype_taxa[:, rank] == taxa[rank]
    return held_out


def _fit_prototypes(
    counts: Counts, taxa: Indices, genera: Indices, independence: Floats
) -> tuple[Prototypes, Indices]:
    """Return the prototypes and their taxa, from one genome of each species.

    `counts` has shape (genomes, families), `taxa` (genomes, ranks) and `genera` (genomes,).
    """
    _, first_rows, orders = np.unique(taxa[:, ORDER], return_index=True, return_inverse=True)
    genus_sizes = np.bincount(genera)[genera].astype(np.float32)
    membership = (orders == np.arange(len(first_rows))[:, None]) / genus_sizes
    genus_counts = membership.sum(axis=1, keepdims=True)
    presence, single_copy = (membership @ flags / genus_counts for flags in (counts > 0, counts == 1))

    # An order of few genera is shrunk towards the orders most like it.
    similarity = normalize_rows(presence) @ normalize_rows(presence).T
    np.fill_diagonal(similarity, -1)
    kernel = np.exp((similarity - similarity.max(axis=1, keepdims=True)) / _SMOOTHING_TEMPERATURE)
    kernel /= kernel.sum(axis=1, keepdims=True)
    presence, single_copy = (
        (genus_counts * frequency + weight * kernel @ frequency) / (genus_counts + weight)
        for frequency, weight in ((presence, _PRESENCE_PRIOR), (single_copy, _SINGLE_COPY_PRIOR))
    )

    domains = taxa[first_rows, DOMAIN]
    domain_presence, domain_single_copy = (
        np.array([frequency[domains == domain].mean(axis=0) for domain in np.unique(domains)])
        for frequency in (presence, single_copy)
    )
    presence = (1 - _BACKGROUND_FRACTION) * presence + _BACKGROUND_FRACTION * presence.mean(axis=0)
    presence += _MIN_PRESENCE
    # Rounding to half precision halves the file, and removes subnormal numbers, which slow down products.
    frequencies = (presence, single_copy, domain_presence, domain_single_copy)
    rounded = [array.astype(np.float16).astype(np.float32) for array in frequencies]
    genus_frequency = membership.sum(axis=0) @ (counts > 0) / genus_counts.sum()
    rarity = np.log(_MAX_RARE_FREQUENCY / (genus_frequency + _MIN_GENUS_FREQUENCY)).clip(min=0)
    return Prototypes(independence, rarity.astype(np.float32), *rounded), taxa[first_rows]
