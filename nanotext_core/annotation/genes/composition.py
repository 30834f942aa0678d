"""A genome's amino acid composition and codon usage."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

from nanotext_core.annotation.alphabet import encode_sequence
from nanotext_core.core.records import AMINO_ACIDS

CODONS = tuple(map("".join, product("ACGT", repeat=3)))
AMBIGUOUS_CODON = len(CODONS)


def count_composition(proteins: Sequence[bytes]) -> tuple[int, ...]:
    """Count amino acids and then dipeptides, in the order of COMPOSITION_COLUMNS."""
    size = len(AMINO_ACIDS)
    residues = encode_sequence(b"*".join(proteins) + b"*").astype(np.uint16)
    pairs = np.bincount(residues[:-1] * (size + 1) + residues[1:], minlength=(size + 1) ** 2)
    table = pairs.reshape(size + 1, size + 1)[:size]
    return (*table.sum(axis=1).tolist(), *table[:, :size].ravel().tolist())


def encode_codons(bases: bytes) -> NDArray[np.int8]:
    """Return each complete codon's index in CODONS, or AMBIGUOUS_CODON.

    >>> encode_codons(b"AACTTTANAC").tolist()
    [1, 63, 64]
    """
    first, second, third = encode_sequence(bases[: len(bases) // 3 * 3], "ACGT").reshape(-1, 3).T
    return np.where((first | second | third) < 4, first * 16 + second * 4 + third, np.int8(AMBIGUOUS_CODON))


def build_codon_table(genetic_code: int) -> bytes:
    """Return a table for `bytes.translate` from codon indices to residues. Other indices give X."""
    from Bio.Data.CodonTable import unambiguous_dna_by_id  # slow, and protein input does not need it

    table = unambiguous_dna_by_id[genetic_code].forward_table
    return "".join(table.get(codon, "*") for codon in CODONS).encode().ljust(256, b"X")


def compute_codon_bias(genes: Sequence[bytes], ribosomal: Sequence[int], code: int) -> list[float | None]:
    """Return each gene's mean of log2(r/a) over its sense codons. `ribosomal` indexes `genes`.

    r and a are a codon's frequency among its synonyms in the ribosomal genes and in all genes, with one
    pseudocount for each codon.
    """
    if not ribosomal:
        return [None] * len(genes)
    trimmed = [gene[: len(gene) // 3 * 3] for gene in genes]
    rows, width = np.arange(len(genes)).repeat([len(gene) // 3 for gene in trimmed]), AMBIGUOUS_CODON + 1
    counts = np.bincount(rows * width + encode_codons(b"".join(trimmed)), minlength=len(genes) * width)
    residues = np.frombuffer(build_codon_table(code), "S1", width)
    is_sense = ~np.isin(residues, [b"*", b"X"])
    counts = counts.reshape(-1, width)[:, is_sense]
    synonyms = residues[is_sense][:, None] == residues[is_sense]
    in_ribosomal, in_all = counts[list(ribosomal)].sum(axis=0) + 1, counts.sum(axis=0) + 1
    ratios = np.log2(in_ribosomal / (synonyms @ in_ribosomal) / (in_all / (synonyms @ in_all)))
    sums, sizes = (counts * ratios).sum(axis=1).tolist(), counts.sum(axis=1).tolist()
    return [round(total / size, 2) + 0.0 if size else None for total, size in zip(sums, sizes, strict=True)]
