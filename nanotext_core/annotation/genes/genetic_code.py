"""Choose among the prokaryotic codes, which differ in TGA: a stop (11), tryptophan (4) or glycine (25)."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor

import numpy as np

from nanotext_core.annotation.genes.composition import CODONS, build_codon_table, encode_codons
from nanotext_core.annotation.search.library import load_library
from nanotext_core.annotation.search.proteins import search_proteins

_SAMPLE_BASES, _SAMPLE_ORFS = 600_000, 200
_MIN_ORF_CODONS = 200
_MIN_CODE_11_COVERAGE = 0.8  # of long ORFs, relative to that without TGA as a stop; no search is then needed
_FLANK = 15  # aligned residues on each side of a TGA that show readthrough
_MIN_READTHROUGH_COUNT, _MIN_READTHROUGH_FRACTION = 2, 0.25  # of the domains
_TAA, _TAG, _TGA = map(CODONS.index, ("TAA", "TAG", "TGA"))
_COMPLEMENT = bytes.maketrans(b"ACGT", b"TGCA")


def choose_genetic_code(contigs: Sequence[bytes], pool: Executor) -> int:
    """Return 11 unless conserved domains read through TGA, and then the code whose residue scores higher.

    Coding density alone would mistake genomes rich in pseudogenes for code 4, and cannot tell 4 from 25.
    """
    orfs = pool.submit(_sample_readthrough_orfs, b"NNN".join(contigs)[:_SAMPLE_BASES]).result()
    library = load_library()
    as_tryptophan = search_proteins([orf.replace(b"*", b"W") for orf in orfs], library, pool)
    readthrough_count = sum(
        b"*" in orfs[hit.protein][hit.ali_from - 1 + _FLANK : max(0, hit.ali_to - _FLANK)]
        for hit in as_tryptophan
    )
    if readthrough_count < max(_MIN_READTHROUGH_COUNT, _MIN_READTHROUGH_FRACTION * len(as_tryptophan)):
        return 11
    as_glycine = search_proteins([orf.replace(b"*", b"G") for orf in orfs], library, pool)
    return 25 if sum(hit.score for hit in as_glycine) > sum(hit.score for hit in as_tryptophan) else 4


def _sample_readthrough_orfs(bases: bytes) -> list[bytes]:
    """Return translated ORFs that ignore TGA, or none if code 11 explains the sequence nearly as well."""
    coding_with_stop, coding_without_stop = np.zeros((2, len(bases)), bool)
    for span, _ in _find_long_orfs(bases, (_TAA, _TAG, _TGA)):
        coding_with_stop[span] = True
    orfs = []
    for span, codons in _find_long_orfs(bases, (_TAA, _TAG)):
        coding_without_stop[span] = True
        orfs.append(codons)
    if coding_with_stop.sum() >= _MIN_CODE_11_COVERAGE * coding_without_stop.sum():
        return []
    table = build_codon_table(11)
    return [codons.translate(table) for codons in orfs[:: -(-len(orfs) // _SAMPLE_ORFS)]]


def _find_long_orfs(bases: bytes, stops: tuple[int, ...]) -> Iterator[tuple[slice, bytes]]:
    for is_reverse, strand in enumerate((bases, bases.translate(_COMPLEMENT)[::-1])):
        for phase in range(3):
            codons = encode_codons(strand[phase:])
            bounds = np.r_[-1, np.flatnonzero(np.isin(codons, (*stops, len(CODONS)))), len(codons)]
            for index in np.flatnonzero(np.diff(bounds) > _MIN_ORF_CODONS):
                first, last = bounds[index] + 1, bounds[index + 1]
                start, end = phase + 3 * first, phase + 3 * last
                span = slice(len(bases) - end, len(bases) - start) if is_reverse else slice(start, end)
                yield span, codons[first:last].tobytes()
