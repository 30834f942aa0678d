"""A genome's genes: the input's CDS features where it has them, otherwise Prodigal's calls."""

import logging
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Executor
from itertools import chain

from nanotext_core.annotation.genes.composition import build_codon_table, encode_codons
from nanotext_core.annotation.genes.genetic_code import choose_genetic_code
from nanotext_core.core.records import GENETIC_CODES
from nanotext_core.formats.sequences.records import Contig, Gene, Sequences

logger = logging.getLogger(__name__)

_MIN_CODING_FRACTION = 0.3  # features that cover less of their contigs are not a full gene set
_LONG_CONTIG_BASES, _MIN_LONG_CONTIG_FRACTION = 20_000, 0.1  # the same test for a single contig
_MIN_UNANNOTATED_BASES = 300  # on a shorter contig, the absence of features is taken as correct
_MIN_CONCLUSIVE_BASES = 100_000  # from which the sequence overrides a stated code 4 or 25
_MAX_TGA_STOP_FRACTION = 0.1  # under code 4 or 25, only a partial CDS can end in TGA


def find_genes(
    sequences: Sequences, genetic_code: int | None, pool: Executor, genome: str
) -> tuple[list[Gene], int | None]:
    """Return the translated genes in genome order, and the genetic code, which is None for protein input.

    `genome` is the id that warnings name.
    """
    # Longest first, whatever the file's order: training sees the contigs joined, and depends on their order.
    contigs = sorted((contig.bases for contig in sequences.contigs), key=lambda bases: (-len(bases), bases))
    known_bases = sum(map(_count_known_bases, contigs))
    if not known_bases:
        return _sort_genes(sequences.genes, sequences.contigs), sequences.genetic_code
    stated = sequences.genetic_code
    # Code 11 is every annotator's default, and also what `choose_genetic_code` returns for lack of evidence.
    trusted = stated if stated in (4, 25) and known_bases < _MIN_CONCLUSIVE_BASES else None
    code = genetic_code or trusted or choose_genetic_code(contigs, pool)
    contradicts_file = stated in GENETIC_CODES and code != stated
    if contradicts_file and not genetic_code:
        logger.warning(f"{genome}: the file says transl_table={stated}, but its sequence has code {code}")
    features = sequences.genes
    overruns_tga = code == 11 and contradicts_file and not genetic_code
    if overruns_tga or (code != 11 and _are_truncated_at_tga(features)):
        logger.warning(f"{genome}: the file's CDS features do not fit code {code}, so genes are called anew")
        uncalled = list(sequences.contigs)
    else:
        uncalled = _select_unannotated_contigs(sequences)
    table, replaced = build_codon_table(code), {contig.name for contig in uncalled}
    retranslate = genetic_code or contradicts_file
    genes = [
        gene if gene.residues and not (retranslate and gene.codons) else _translate_gene(gene, table)
        for gene in features
        if gene.contig not in replaced
    ]
    if not uncalled:
        return _sort_genes(genes, sequences.contigs), code
    from nanotext_core.annotation.genes import prodigal  # slow, and protein input does not need it

    finder = pool.submit(prodigal.build_gene_finder, contigs, known_bases, code).result()
    called = prodigal.call_genes(finder, code, uncalled, pool)
    if not genes:
        return called, code
    if called:
        contig_count = len({gene.contig for gene in called})
        logger.info("%s: called %d genes on %d unannotated contigs", genome, len(called), contig_count)
    return _sort_genes([*genes, *called], sequences.contigs), code


def _count_known_bases(bases: bytes) -> int:
    return len(bases) - bases.count(b"N")


def _are_truncated_at_tga(features: Sequence[Gene]) -> bool:
    """Return whether the features were predicted with TGA as a stop codon."""
    tga_stop_count = sum(gene.codons.endswith(b"TGA") and len(gene.codons) % 3 == 0 for gene in features)
    return tga_stop_count > _MAX_TGA_STOP_FRACTION * len(features)


def _select_unannotated_contigs(sequences: Sequences) -> list[Contig]:
    """Return the contigs whose genes must be called: all of them, if the features are not a gene set."""
    coding_bases = Counter(sequences.pseudogene_bases)
    for gene in sequences.genes:
        coding_bases[gene.contig] += len(gene.codons)
    unannotated, annotated_bases, covered_bases = [], 0, 0
    for contig in sequences.contigs:
        length, covered = _count_known_bases(contig.bases), coding_bases[contig.name]
        if covered and (length < _LONG_CONTIG_BASES or covered >= _MIN_LONG_CONTIG_FRACTION * length):
            annotated_bases += length
            covered_bases += covered
        elif length >= _MIN_UNANNOTATED_BASES:
            unannotated.append(contig)
    is_gene_set = sequences.genes and covered_bases >= _MIN_CODING_FRACTION * annotated_bases > 0
    return unannotated if is_gene_set else list(sequences.contigs)


def _translate_gene(gene: Gene, table: bytes) -> Gene:
    residues = encode_codons(gene.codons).tobytes().translate(table).rstrip(b"*").replace(b"*", b"X")
    return gene._replace(residues=b"M" + residues[1:] if gene.codons[:3] in (b"GTG", b"TTG") else residues)


def _sort_genes(genes: Sequence[Gene], contigs: Sequence[Contig]) -> list[Gene]:
    names = dict.fromkeys(chain((contig.name for contig in contigs), (gene.contig for gene in genes)))
    rank = {name: index for index, name in enumerate(names)}
    translated = (gene for gene in genes if gene.residues)
    return sorted(translated, key=lambda gene: (rank[gene.contig], gene.start or 0))
