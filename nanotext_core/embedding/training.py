"""Two ways to fit the embedding: gensim's Doc2Vec as in the paper, or its expected loss on counts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from nanotext_core.core.errors import NanotextError
from nanotext_core.core.features import FeatureBatch, Floats, Indices, Loci
from nanotext_core.core.progress import track_progress
from nanotext_core.corpus.corpus import Corpus
from nanotext_core.embedding.contexts import WINDOW_SIZE, fit_domain_vectors
from nanotext_core.embedding.model import Embedding
from nanotext_core.embedding.solver import factorise_counts
from nanotext_core.embedding.whitening import compute_whitened_weights

EMBEDDING_METHODS = ("counts", "doc2vec")
MIN_OCCURRENCES = 3
MAX_DIMENSIONS, MAX_EPOCHS = 1000, 1000
_MAX_PER_SPECIES = 5  # the paper's cap, without which pathogens dominate
_START_ALPHA, _END_ALPHA = 0.025, 0.0001
_MAX_DOCUMENT_LENGTH = 10_000  # gensim ignores what follows
_SHARDS_PER_EPOCH = 8


@dataclass(frozen=True)
class EmbeddingSettings:
    method: str = "counts"
    dimensions: int = 100
    epochs: int = 10
    seed: int = 0

    def __post_init__(self) -> None:
        if self.method not in EMBEDDING_METHODS:
            raise NanotextError(f"method must be one of {', '.join(EMBEDDING_METHODS)}, got {self.method!r}")
        ranges = {"seed": (0, 2**32 - 1), "dimensions": (2, MAX_DIMENSIONS), "epochs": (1, MAX_EPOCHS)}
        for name, (low, high) in ranges.items():
            if not low <= (value := getattr(self, name)) <= high:
                raise NanotextError(f"{name} must be in [{low}, {high}], got {value}")


class _TrainingData(NamedTuple):
    batch: FeatureBatch
    rows: Indices  # the genomes to train on
    columns: Indices  # the families to train on
    frequencies: Floats  # (columns,)
    domains: Indices  # those of `columns` that are frequent enough in genomes with gene order


def train_embedding(corpus: Corpus, settings: EmbeddingSettings, threads: int = 1) -> Embedding:
    batch, rows = corpus.features, corpus.select_representatives(_MAX_PER_SPECIES)
    is_selected = np.isin(np.arange(len(batch)), rows)[:, None]
    totals = batch.counts.sum(axis=0, where=is_selected)
    columns = np.flatnonzero(totals >= MIN_OCCURRENCES)
    if len(rows) < 2 or len(columns) < 10:
        raise NanotextError("training needs at least 2 genomes, and 10 families that occur 3 times")
    rate = totals[columns] / batch.searched_mask.sum(axis=0, where=is_selected)[columns].clip(min=1)
    frequencies = (rate / rate.sum()).astype(np.float32)
    ordered_totals = sum(np.bincount(batch.loci[row]["family"], minlength=len(totals)) for row in rows)
    domains = columns[np.asarray(ordered_totals)[columns] >= MIN_OCCURRENCES]
    data = _TrainingData(batch, rows, columns, frequencies, domains)
    fit = partial(_fit_doc2vec, threads=threads) if settings.method == "doc2vec" else _fit_counts
    weights, bias, prior_mean, domain_vectors = fit(data, settings)
    embedding = Embedding(
        settings.method,
        tuple(batch.families[column] for column in columns),
        frequencies,
        _round_to_half(weights),
        bias,
        prior_mean,
        tuple(batch.families[column] for column in domains),
        _round_to_half(domain_vectors),
    )
    if settings.method == "doc2vec":
        return embedding
    whitened_weights = compute_whitened_weights(embedding, corpus, settings.seed)
    return replace(embedding, weights=_round_to_half(whitened_weights))


def _round_to_half(array: Floats) -> Floats:
    """Round to half precision, which is below the training noise and halves the model file."""
    return array.astype(np.float16).astype(np.float32)


def _fit_counts(data: _TrainingData, settings: EmbeddingSettings) -> tuple[Floats, ...]:
    """Return the output weights, biases, prior mean and domain vectors, shaped as in Embedding."""
    batch, rows, columns, frequencies, domains = data

    def read_block(block: Indices) -> tuple[Floats, Floats]:
        counts, searched = batch.counts[rows[block]], batch.searched_mask[rows[block]]
        return counts[:, columns].astype(np.float32), searched[:, columns].astype(np.float32)

    rng = np.random.default_rng(settings.seed)
    _vectors, weights, bias = factorise_counts(
        read_block, len(rows), frequencies, settings.dimensions, settings.epochs, rng
    )
    ordered = [batch.loci[row] for row in rows if len(batch.loci[row])]
    domain_vectors = fit_domain_vectors(ordered, domains, settings.dimensions, settings.epochs, rng)
    return weights, bias, np.zeros(settings.dimensions, np.float32), domain_vectors


def _split_contigs(loci: Loci) -> list[Indices]:
    return list(np.split(loci["family"].astype(np.intp), np.flatnonzero(np.diff(loci["contig"])) + 1))


def _fit_doc2vec(data: _TrainingData, settings: EmbeddingSettings, threads: int) -> tuple[Floats, ...]:
    """Like `_fit_counts`, with PV-DBOW. Only genomes with gene order train the domain vectors."""
    from gensim.models.doc2vec import Doc2Vec, TaggedDocument

    batch, rows, columns, frequencies, domains = data
    rng = np.random.default_rng(settings.seed)
    names = np.array(batch.families, object)

    def iter_documents(tags: Indices) -> Iterator[Any]:
        for tag in tags.tolist():
            loci, counts = batch.loci[rows[tag]], batch.counts[rows[tag], columns]
            contigs = _split_contigs(loci) if len(loci) else [rng.permutation(columns.repeat(counts))]
            for words in contigs:
                for start in range(0, len(words), _MAX_DOCUMENT_LENGTH):
                    yield TaggedDocument(names[words[start : start + _MAX_DOCUMENT_LENGTH]].tolist(), [tag])

    size, seed = settings.dimensions, settings.seed
    model = Doc2Vec(dm=0, vector_size=size, window=WINDOW_SIZE, min_count=1, workers=threads, seed=seed)
    model.dv.index_to_key = list(range(len(rows)))
    word_counts = np.ceil(frequencies * 1e9).astype(int).tolist()
    model.build_vocab_from_freq(dict(zip(names[columns], word_counts, strict=True)))
    ordered = np.array([len(batch.loci[row]) > 0 for row in rows])
    # Short shards alternate genomes with and without gene order, so that neither dominates the last updates.
    orders = (rng.permutation(len(rows)) for _ in range(settings.epochs))
    shards = [shard for order in orders for shard in np.array_split(order, _SHARDS_PER_EPOCH)]
    rates = np.linspace(_START_ALPHA, _END_ALPHA, len(shards) + 1)
    for step, shard in enumerate(track_progress(shards, "Doc2Vec", "shard")):
        alphas = {"start_alpha": rates[step], "end_alpha": rates[step + 1]}
        for has_gene_order in (False, True):
            if documents := list(iter_documents(shard[ordered[shard] == has_gene_order])):
                model.dbow_words = int(has_gene_order)
                model.train(documents, total_examples=len(documents), epochs=1, **alphas)
    weights = model.syn1neg[[model.wv.key_to_index[name] for name in names[columns]]]
    domain_vectors = model.wv.vectors[[model.wv.key_to_index[name] for name in names[domains]]]
    return weights, np.zeros(len(columns), np.float32), model.dv.vectors.mean(axis=0), domain_vectors
