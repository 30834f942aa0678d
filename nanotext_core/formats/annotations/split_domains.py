"""Find the domain hits that continue another hit, because a frameshift or a contig end splits their gene."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from nanotext_core.core.features import Indices, Loci, Mask

# HMMER extends an alignment past a break, so this fraction of each end may overlap the other piece.
_TRIMMED_FRACTION = 0.15
# A hit that aligns to more of its profile than this is a whole domain.
_MAX_PARTIAL_COVERAGE = 0.9
# Pieces of a frameshifted gene are at most this far apart, counted in genes that have a domain.
_MAX_GENE_DISTANCE = 2


class Alignments(NamedTuple):
    """The domain table's columns of the same names, each of shape (hits,). NaN where unknown."""

    ali_from: NDArray[np.float64]
    hmm_from: NDArray[np.float64]
    hmm_to: NDArray[np.float64]
    hmm_length: NDArray[np.float64]

    def take(self, indices: Indices) -> Self:
        return type(self)(*(column[indices] for column in self))


def find_continuations(loci: Loci, alignments: Alignments, *, has_contigs: bool) -> Indices:
    """Return the family index of each hit that is a further piece of a domain, not a further copy, sorted.

    `loci` and `alignments` describe the same hits, in genome order. Two hits of one family are pieces of one
    domain if they align to successive parts of its profile, and lie in adjacent genes or at contig ends.
    Without contigs, as in a protein FASTA file, any gene may be at a contig end.
    """
    lengths = alignments.hmm_to - alignments.hmm_from + 1
    partial = np.flatnonzero((lengths > 0) & (lengths <= _MAX_PARTIAL_COVERAGE * alignments.hmm_length))
    if len(partial) < 2:
        return np.zeros(0, np.intp)
    partial = partial[np.argsort(loci["family"][partial], kind="stable")]
    family = loci["family"][partial].astype(np.intp)
    start = (alignments.hmm_from + _TRIMMED_FRACTION * lengths)[partial]
    end = (alignments.hmm_to - _TRIMMED_FRACTION * lengths)[partial]
    gene = np.cumsum(np.append(0, loci["gene"][1:] != loci["gene"][:-1]))
    contig = loci["contig"][partial] * has_contigs
    first, second = _link_adjacent(family, contig, gene[partial], loci["strand"][partial], start, end)

    is_terminal = _mark_terminal_genes(loci["contig"], gene)[partial]
    can_precede = is_terminal.copy()
    # The protein of a continuation starts too late to hold the start of the profile.
    can_follow = is_terminal & (alignments.ali_from < alignments.hmm_from)[partial]
    can_precede[first] = can_follow[second] = False
    matched = _match_pieces(family[can_precede], end[can_precede], family[can_follow], start[can_follow])
    return np.sort(np.concatenate([family[second], matched]))


def _link_adjacent(
    family: Indices,
    contig: NDArray[np.uint32],
    gene: Indices,
    strand: NDArray[np.int8],
    start: NDArray[np.float64],
    end: NDArray[np.float64],
) -> tuple[Indices, Indices]:
    """Return the indices of the N-terminal and the C-terminal piece of each pair in adjacent genes.

    Arrays have shape (hits,), sorted by family and then in genome order.
    """
    distance = np.diff(gene)
    is_adjacent = (np.diff(family) == 0) & (contig[1:] == contig[:-1]) & (strand[1:] == strand[:-1])
    is_adjacent &= (distance > 0) & (distance <= _MAX_GENE_DISTANCE)
    forward = np.flatnonzero(is_adjacent & (strand[1:] >= 0) & (end[:-1] <= start[1:]))
    reverse = np.flatnonzero(is_adjacent & (strand[1:] <= 0) & (end[1:] <= start[:-1]))
    return np.concatenate([forward, reverse + 1]), np.concatenate([forward + 1, reverse])


def _mark_terminal_genes(contig: NDArray[np.uint32], gene: Indices) -> Mask:
    """Return for each hit whether its gene is the first or the last with a domain on its contig."""
    boundaries = np.flatnonzero(contig[1:] != contig[:-1])
    is_terminal = np.zeros(gene[-1] + 1, bool)
    is_terminal[gene[np.concatenate([[0, -1], boundaries, boundaries + 1])]] = True
    return is_terminal[gene]


def _match_pieces(
    first_families: Indices,
    first_ends: NDArray[np.float64],
    second_families: Indices,
    second_starts: NDArray[np.float64],
) -> Indices:
    """Return the family of each pair in a maximum matching of pieces that end before others start."""
    families = np.concatenate([first_families, second_families])
    order = np.lexsort((np.concatenate([first_ends, second_starts]), families))
    matched, current_family, open_count = [], -1, 0
    for family, is_first in zip(families[order].tolist(), (order < len(first_ends)).tolist(), strict=True):
        if family != current_family:
            current_family, open_count = family, 0
        if is_first:
            open_count += 1
        elif open_count:
            open_count -= 1
            matched.append(family)
    return np.array(matched, np.intp)
