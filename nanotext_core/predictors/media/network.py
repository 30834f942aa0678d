"""The paper's media method: a Keras network from a genome's vector to that of its genus's main medium."""

import os
from typing import Any, NamedTuple

import numpy as np

from nanotext_core.core.features import Floats, Indices
from nanotext_core.core.lineages import GENUS
from nanotext_core.corpus.corpus import Corpus
from nanotext_core.numerics.mlp import Mlp
from nanotext_core.numerics.sparse import build_indicator_matrix
from nanotext_core.predictors.media.catalogue import INGREDIENT_DIMENSIONS, MediaCatalogue
from nanotext_core.predictors.media.labels import MediaLabels

MAX_RECORDS_PER_GENUS = 100
_LAYERS = ((512, 0.5), (128, 0.3), (64, 0.1))  # units and dropout rate
_BATCH_SIZE, _EPOCHS, _LEARNING_RATE = 128, 10, 1e-2
_BATCH_NORM_MOMENTUM = 0.9  # with Keras's default, the statistics would not converge in a short training
_DRAWS_PER_RECORD, _BATCH_COUNT_RANGE = 10, (4, 160)


class GenusMedia(NamedTuple):
    medium_indices: Indices  # (genomes,): the most frequent medium of the genome's genus, or -1
    sampling_weights: Floats  # (genomes,)


def get_genus_keys(corpus: Corpus) -> list[str]:
    pairs = zip(corpus.labels, corpus.genera, strict=True)
    return [label.lineage[GENUS] if len(label.lineage) > GENUS else genus for label, genus in pairs]


def compute_genus_media(labels: MediaLabels, corpus: Corpus) -> GenusMedia:
    """Weight a genus by its number of records, up to MAX_RECORDS_PER_GENUS, split among its genomes."""
    genera, codes, genome_counts = np.unique(get_genus_keys(corpus), return_inverse=True, return_counts=True)
    members: dict[str, set[int]] = {name: set() for name in genera.tolist()}
    for row, taxa in enumerate(labels.taxa):
        if len(taxa) > GENUS and taxa[GENUS] in members:
            members[taxa[GENUS]].add(row)
    for genome, row in np.transpose(labels.build_species_indicator(corpus).nonzero()).tolist():
        members[genera[codes[genome]]].add(row)
    membership = build_indicator_matrix([sorted(rows) for rows in members.values()], len(labels.taxa))
    strain_counts = (membership @ labels.strain_counts).toarray()
    media = np.where(strain_counts.any(axis=1), strain_counts.argmax(axis=1), -1)
    weights = strain_counts.sum(axis=1).clip(max=MAX_RECORDS_PER_GENUS) / genome_counts
    return GenusMedia(media[codes], weights[codes].astype(np.float32))


def fit_paper_mlp(
    catalogue: MediaCatalogue, targets: GenusMedia, vectors: Floats, seed: int = 0
) -> Mlp | None:
    """Train on `vectors` (genomes, dimensions). Return None if no target medium has a recipe."""
    weights = targets.sampling_weights * (catalogue.recipe_sizes[targets.medium_indices] > 0).astype(float)
    if not weights.any():
        return None
    batch_count = int(np.clip(_DRAWS_PER_RECORD * weights.sum() // _BATCH_SIZE, *_BATCH_COUNT_RANGE))
    rng = np.random.default_rng(seed)
    rows = rng.choice(len(weights), batch_count * _BATCH_SIZE, p=weights / weights.sum())
    inputs, outputs = vectors[rows].astype(np.float32), catalogue.vectors[targets.medium_indices[rows]]
    return convert_keras_model(train_keras_model(inputs, outputs, seed))


def train_keras_model(inputs: Floats, targets: Floats, seed: int) -> Any:
    os.environ["KERAS_BACKEND"] = "jax"
    import keras

    keras.utils.set_random_seed(seed)
    model = keras.Sequential([keras.Input(inputs.shape[1:])])
    for units, dropout in _LAYERS:
        model.add(keras.layers.Dense(units))
        model.add(keras.layers.BatchNormalization(momentum=_BATCH_NORM_MOMENTUM))
        model.add(keras.layers.ReLU())
        model.add(keras.layers.Dropout(dropout))
    model.add(keras.layers.Dense(INGREDIENT_DIMENSIONS))
    model.compile(keras.optimizers.Adam(_LEARNING_RATE), keras.losses.CosineSimilarity())
    model.fit(inputs, targets, batch_size=_BATCH_SIZE, epochs=_EPOCHS, verbose=0)
    return model


def convert_keras_model(model: Any) -> Mlp:
    """Fold each batch normalisation into the preceding dense layer."""
    weights: list[Floats] = []
    biases: list[Floats] = []
    for layer in model.layers:
        match layer.get_weights():
            case [kernel, bias]:
                weights.append(kernel)
                biases.append(bias)
            case [gamma, beta, mean, variance]:
                scale = gamma / np.sqrt(variance + layer.epsilon)
                weights[-1], biases[-1] = weights[-1] * scale, (biases[-1] - mean) * scale + beta
    return Mlp(tuple(weights), tuple(biases))
