"""Domain vectors from gene order: skip-gram's expected loss, with extra weight on domains of one gene."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from nanotext_core.core.features import Floats, Indices, Loci
from nanotext_core.embedding.solver import factorise_counts

WINDOW_SIZE = 10
_GENE_WEIGHT = 10


def fit_domain_vectors(
    genomes: Sequence[Loci], domains: Indices, dimensions: int, epochs: int, rng: np.random.Generator
) -> Floats:
    """Return shape (domains, dimensions). `domains` must be ascending and all occur in `genomes`."""
    if not len(domains):
        return np.zeros((0, dimensions), np.float32)
    contexts = _count_contexts(genomes, domains)
    frequencies = contexts.sum(axis=0) / contexts.sum()

    def read_block(block: Indices) -> tuple[Floats, Floats]:
        return contexts[block], np.ones_like(contexts[block])

    words, weights, _bias = factorise_counts(read_block, len(domains), frequencies, dimensions, epochs, rng)
    # The sum is high both for families that share contexts and for those that occur together.
    return np.asarray(words + weights * (words.std() / weights.std()))


def _count_contexts(genomes: Sequence[Loci], domains: Indices) -> Floats:
    """Return shape (domains, domains): expected skip-gram pair counts for windows of 1 to WINDOW_SIZE."""
    size = len(domains)
    pairs = np.zeros(size**2, np.float32)
    shared_genes = csr_array((size, size), dtype=np.float32)
    for genome_loci in genomes:
        loci = genome_loci.compress(np.isin(genome_loci["family"], domains))
        if not len(loci):
            continue
        word, contig = np.searchsorted(domains, loci["family"]), loci["contig"]
        for gap in range(1, min(WINDOW_SIZE + 1, len(loci))):
            cells = (word[:-gap] * size + word[gap:])[contig[:-gap] == contig[gap:]]
            np.add.at(pairs, cells, np.float32(1 - (gap - 1) / WINDOW_SIZE))
        gene = compute_gene_indices(loci)
        genes = csr_array((np.ones(len(loci), np.float32), (gene, word)), shape=(gene[-1] + 1, size)).sign()
        shared_genes = shared_genes + (genes.T @ genes).tocsr()
    contexts = pairs.reshape(size, size)
    contexts = contexts + contexts.T
    # The square root raises the weight of a family's rare partners relative to its frequent ones.
    gene_pairs, gene_counts = shared_genes.tocoo(), shared_genes.diagonal()
    max_shared = np.sqrt(gene_counts[gene_pairs.row] * gene_counts[gene_pairs.col])
    contexts[gene_pairs.row, gene_pairs.col] += _GENE_WEIGHT * np.sqrt(gene_pairs.data * max_shared)
    return contexts


def compute_gene_indices(loci: Loci) -> Indices:
    """Return shape (loci,): the gene of each domain, numbered consecutively from 0."""
    starts = np.ones(len(loci), bool)
    starts[1:] = (np.diff(loci["gene"]) != 0) | (np.diff(loci["contig"]) != 0)
    return np.asarray(np.cumsum(starts) - 1)
