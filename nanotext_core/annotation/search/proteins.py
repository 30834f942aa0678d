"""Find a library's domains in proteins."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from nanotext_core.annotation.search.clan_groups import score_clan_groups
from nanotext_core.annotation.search.hmmer import digitize_proteins, run_hmmsearch
from nanotext_core.annotation.search.library import Library
from nanotext_core.annotation.search.prefilter import find_candidate_bands
from nanotext_core.annotation.search.scoring import Scorer
from nanotext_core.annotation.search.word_index import build_word_index
from nanotext_core.pfam.overlaps import Hit, resolve_overlaps

CHUNK_LENGTH = 100_000  # HMMER's limit on the length of a protein
_OVERLAP = 10_000


class _Chunk(NamedTuple):
    """A protein, or part of a very long one. It reports only the domains that start within `core`."""

    protein: int
    offset: int
    core: range
    residues: bytes


def search_proteins(
    proteins: Sequence[bytes], library: Library, pool: Executor, exhaustive: bool = False
) -> list[Hit]:
    """Return the domains at the gathering thresholds, with clan overlaps resolved. `pool` does the work."""
    chunks = [chunk for index, protein in enumerate(proteins) for chunk in _split_protein(index, protein)]
    if not chunks:
        return []
    residues = [chunk.residues for chunk in chunks]
    if exhaustive:
        targets = pool.submit(digitize_proteins, dict(enumerate(residues))).result()
        searches = ([(profile, targets) for profile in members] for members in library.panel_ranges)
        hits = list(chain.from_iterable(pool.map(partial(run_hmmsearch, library), searches)))
    else:
        scorer = pool.submit(Scorer, library, residues)
        word_index = build_word_index(residues, pool.map)
        bands = pool.map(partial(find_candidate_bands, library, word_index), library.panel_ranges)
        hits = score_clan_groups(np.concatenate(list(bands)), scorer.result(), pool)
    hits = [_shift_hit(hit, chunks[hit.protein]) for hit in hits if hit.ali_from in chunks[hit.protein].core]
    return resolve_overlaps(hits, library.catalogue)


def _split_protein(index: int, protein: bytes) -> Iterator[_Chunk]:
    for offset in range(0, max(len(protein) - _OVERLAP, bool(protein)), CHUNK_LENGTH - _OVERLAP):
        is_last = offset + CHUNK_LENGTH >= len(protein)
        core_stop = CHUNK_LENGTH + 1 if is_last else CHUNK_LENGTH - _OVERLAP // 2
        core = range(_OVERLAP // 2 if offset else 0, core_stop)
        yield _Chunk(index, offset, core, protein[offset : offset + CHUNK_LENGTH])


def _shift_hit(hit: Hit, chunk: _Chunk) -> Hit:
    """Convert a hit in `chunk` to the coordinates of its protein."""
    ends = {name: getattr(hit, name) + chunk.offset for name in ("ali_from", "ali_to", "env_from", "env_to")}
    return hit._replace(protein=chunk.protein, **ends)
