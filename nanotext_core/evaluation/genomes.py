"""Genome vectors: their stability, their agreement with taxonomy, and a comparison with MinHash."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nanotext_core.analysis.genome_comparison import (
    DEFAULT_HASH_COUNT,
    DEFAULT_KMER_SIZE,
    MIN_FUNCTIONAL_SIMILARITY,
    GenomeCollection,
)
from nanotext_core.analysis.minhash import GenomeSketches
from nanotext_core.core.features import EmbeddedBatch, Floats
from nanotext_core.core.lineages import FAMILY, GENUS, PHYLUM, RANKS
from nanotext_core.corpus.augmentation import simulate_mags
from nanotext_core.corpus.corpus import Corpus
from nanotext_core.embedding.model import Embedding
from nanotext_core.evaluation.metrics import MetricRow, bootstrap_mean, build_metric_rows
from nanotext_core.evaluation.plots import create_figure, save_plot, save_tsne_plot
from nanotext_core.evaluation.splits import split_embedding_rows
from nanotext_core.io.id_matching import match_ids
from nanotext_core.io.inputs import InputFile
from nanotext_core.numerics.dense import normalize_rows

_PLOTTED_LEVELS = (0.9, 0.7, 0.5, 0.3, 0.2, 0.1, 0.05)  # of completeness
_REPORTED_LEVELS = (0.5, 0.1)
_MAX_TEST_GENOMES = 3000


def evaluate_genomes(
    corpus: Corpus,
    embeddings: Mapping[str, Embedding],
    sequences: Sequence[InputFile],
    output_directory: Path,
) -> list[MetricRow]:
    """Evaluate `embeddings`, the default first, which were trained on the rows of `split_embedding_rows`.

    The `sequences` that are named after genomes of the corpus are compared with MinHash.
    """
    test = corpus.take(split_embedding_rows(corpus)[1][:_MAX_TEST_GENOMES])
    default = next(iter(embeddings.values()))
    vectors = normalize_rows(default.infer_vectors(test.features))
    if len(test) > 3:
        phyla = [taxon.removeprefix("p__") for taxon in _get_taxa(test, PHYLUM)]
        title = "Genomes of held-out genera by phylum"
        save_tsne_plot(vectors, phyla, title, output_directory / "genomes_tsne.png")
    _plot_similarities(corpus, default, sequences, output_directory / "similarity.png")
    metrics = list(_evaluate_similar_pairs(test, vectors))
    if len(test := test.take(np.flatnonzero(test.has_gene_order))):
        metrics += _evaluate_stability(test, embeddings, output_directory / "stability.png")
    return metrics


def _get_taxa(corpus: Corpus, rank: int) -> NDArray[np.str_]:
    return np.array(["".join(label.lineage[rank : rank + 1]) for label in corpus.labels], str)


def _evaluate_similar_pairs(test: Corpus, vectors: Floats) -> Iterator[MetricRow]:
    """Measure how often two functionally similar genomes are of one family, and of one genus."""
    has_genus, is_similar = _get_taxa(test, GENUS) != "", vectors @ vectors.T >= MIN_FUNCTIONAL_SIMILARITY
    first, second = np.nonzero(np.triu(is_similar, 1) & has_genus & has_genus[:, None])
    setting = f"pairs of species of held-out genera with a cosine of {MIN_FUNCTIONAL_SIMILARITY} or more"
    for rank in (FAMILY, GENUS):
        taxa = _get_taxa(test, rank)
        fraction = bootstrap_mean(taxa[first] == taxa[second], [test.genera[row] for row in first])
        yield MetricRow("functional similarity", setting, "default", f"share of one {RANKS[rank]}", *fraction)


def _evaluate_stability(test: Corpus, embeddings: Mapping[str, Embedding], path: Path) -> Iterator[MetricRow]:
    mags = [simulate_mags(test.features, level, 0, np.random.default_rng(0)) for level in _PLOTTED_LEVELS]
    figure, removed_percent = create_figure(), 100 * (1 - np.array(_PLOTTED_LEVELS))
    axes = figure.add_subplot(xlabel="20 kb contigs removed (%)", ylabel="cosine to the whole genome")
    for method, embedding in embeddings.items():
        complete = normalize_rows(embedding.infer_vectors(test.features))
        cosines = [normalize_rows(embedding.infer_vectors(batch)) @ complete.T for batch in mags]
        low, median, high = np.percentile([matrix.diagonal() for matrix in cosines], [10, 50, 90], axis=1)
        axes.plot(removed_percent, median, marker="o", label=method)
        axes.fill_between(removed_percent, low, high, alpha=0.2)
        for completeness in _REPORTED_LEVELS:
            matrix = cosines[_PLOTTED_LEVELS.index(completeness)]
            is_nearest = matrix.argmax(axis=1) == np.arange(len(test))
            estimates = {
                "cosine to the whole genome": bootstrap_mean(matrix.diagonal(), test.genera),
                "nearest to itself of all tested": bootstrap_mean(is_nearest, test.genera),
            }
            setting = f"genus held out, {completeness:.0%} of the contigs kept"
            yield from build_metric_rows("stability", setting, method, estimates)
    axes.set_title("Median, and 10th to 90th percentile")
    axes.legend(frameon=False)
    save_plot(figure, path)


def _plot_similarities(corpus: Corpus, model: Embedding, sequences: Sequence[InputFile], path: Path) -> None:
    rows = match_ids([input_file.genome for input_file in sequences], corpus.features.genomes)
    if len(batch := corpus.features.take(rows[rows >= 0])) < 2:
        return
    collection = GenomeCollection.from_batches([EmbeddedBatch(batch, model.infer_vectors(batch), model.id)])
    sketches = GenomeSketches(collection.genomes, sequences, DEFAULT_KMER_SIZE, DEFAULT_HASH_COUNT)
    pairs, figure = list(collection.compare_pairs(sketches)), create_figure()
    axes = figure.add_subplot(title=f"All pairs of {len(batch)} genomes")
    for note in sorted({pair.note for pair in pairs}):
        points = [(p.nucleotide_similarity, p.functional_similarity) for p in pairs if p.note == note]
        x, y = np.array(points, float).T
        axes.scatter(x, y, s=16, label=note or "other pairs")
    axes.set_xlabel(f"nucleotide similarity (Jaccard index, k = {DEFAULT_KMER_SIZE})")
    axes.set_ylabel("functional similarity (cosine)")
    axes.legend(frameon=False)
    save_plot(figure, path)
