"""Gene calling with Prodigal. A long contig is called in overlapping chunks, which run in parallel."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import islice
from typing import Any

from pyrodigal import METAGENOMIC_BINS, GeneFinder, MetagenomicBins

from nanotext_core.formats.sequences.records import Contig, Gene

_MIN_TRAINING_BASES = 100_000  # below this, Prodigal's pretrained models do better than a trained one
_MIN_GENE_BASES = 60  # Prodigal's minimum, for a gene that runs off the contig
_CHUNK_LENGTH, _OVERLAP = 400_000, 20_000
_MIN_SHARED_GENES = 5  # that two chunks must have in common to be joined


def build_gene_finder(contigs: list[bytes], known_bases: int, code: Any) -> GeneFinder:
    if known_bases >= _MIN_TRAINING_BASES:
        finder = GeneFinder(mask=True)
        finder.train(*contigs, translation_table=code)
        return finder
    table = 11 if code == 11 else 4  # code 25 has the stop codons of code 4
    models = [model for model in METAGENOMIC_BINS if model.training_info.translation_table == table]
    return GeneFinder(meta=True, mask=True, metagenomic_bins=MetagenomicBins(models))


def call_genes(finder: GeneFinder, code: Any, contigs: Sequence[Contig], pool: Executor) -> list[Gene]:
    contigs = [contig for contig in contigs if len(contig.bases) >= _MIN_GENE_BASES]
    call_chunk, genes = partial(_call_chunk, finder, code), list[Gene]()
    # Prodigal chooses a pretrained model for the whole contig.
    splits = [[slice(0, None)] if finder.meta else _split_contig(len(contig.bases)) for contig in contigs]
    chunks = [(contig, span) for contig, spans in zip(contigs, splits, strict=True) for span in spans]
    called = pool.map(call_chunk, chunks)
    for contig, spans in zip(contigs, splits, strict=True):
        joined = _join_chunks(list(islice(called, len(spans))))
        if joined is None:
            joined = pool.submit(call_chunk, (contig, slice(0, None))).result()
        genes += (gene._replace(name=f"{contig.name}_{number}") for number, gene in enumerate(joined, 1))
    return genes


def _split_contig(length: int) -> list[slice]:
    count = max(1, round(length / _CHUNK_LENGTH))
    return [slice(length * n // count, length * (n + 1) // count + _OVERLAP) for n in range(count)]


def _call_chunk(finder: GeneFinder, code: Any, chunk: tuple[Contig, slice]) -> list[Gene]:
    (contig, span), genes = chunk, []
    for gene in finder.find_genes(contig.bases[span]):
        residues, codons = gene.translate(code, include_stop=False).encode(), gene.sequence().encode()
        start, end, strand = gene.begin + span.start, gene.end + span.start, "+" if gene.strand > 0 else "-"
        genes.append(Gene("", residues, contig.name, start, end, strand, codons))
    return genes


def _join_chunks(chunks: list[list[Gene]]) -> list[Gene] | None:
    """Join adjacent chunks at the middle one of their shared genes. Return None if any share too few."""
    genes = chunks[0]
    for chunk in chunks[1:]:
        tail = set(genes[-_OVERLAP // _MIN_GENE_BASES :])
        shared = [gene for gene in chunk if gene in tail]
        if len(shared) < _MIN_SHARED_GENES:
            return None
        junction = shared[len(shared) // 2]
        genes[genes.index(junction) :] = chunk[chunk.index(junction) :]
    return genes
