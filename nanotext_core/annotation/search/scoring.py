"""Score (profile, protein) pairs with the kernels, and fall back to HMMER wherever the two might differ."""

import mmap
import threading
from collections.abc import Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import batched, chain

import numpy as np
from numpy.typing import NDArray

from nanotext_core.annotation.alphabet import encode_sequence
from nanotext_core.annotation.jit import FLOAT_LANES
from nanotext_core.annotation.jit.machine_code import load_kernel
from nanotext_core.annotation.search.hmmer import digitize_proteins, run_hmmsearch
from nanotext_core.annotation.search.kernels import layout
from nanotext_core.annotation.search.library import Library
from nanotext_core.annotation.search.significance import Floats, Integers, compute_min_forward, select_hits
from nanotext_core.pfam.hmm import BACKGROUND_FREQUENCIES, PROBABILITY_BY_COST
from nanotext_core.pfam.overlaps import Hit

_PAIRS_PER_TASK = 128
_PAIRS_PER_FALLBACK_TASK = 8
_DOMAINS_PER_TASK = 4096


class _Scratch(threading.local):
    """A thread's `Workspace` arrays. They are mapped on first use, and grow with the largest pair scored."""

    def __init__(self) -> None:
        self.arrays: dict[str, NDArray[np.int8]] = {}

    def reserve_arrays(self, node_counts: NDArray[np.int32], protein_lengths: Integers) -> Integers:
        """Return the addresses of arrays that are large enough for all these pairs."""
        # An upper bound on the size that `define_domains` compares with MAX_CELLS, padding included.
        cell_count = int(((protein_lengths + 2) * (2 * node_counts + 8 * FLOAT_LANES)).max())
        matrix_bytes = 4 * min(layout.MAX_CELLS, 1 << cell_count.bit_length())
        for name in layout.Workspace._fields:
            size = matrix_bytes if name in layout.MATRICES else layout.ARRAY_BYTES
            if len(self.arrays.get(name, ())) < size:
                # numpy would ask for huge pages, and clearing those takes longer than scoring a small genome.
                self.arrays[name] = np.frombuffer(mmap.mmap(-1, size, mmap.MAP_PRIVATE), np.int8)
        return np.array([self.arrays[name].ctypes.data for name in layout.Workspace._fields], np.int64)


_SCRATCH = _Scratch()


class Scorer:
    def __init__(self, library: Library, proteins: Sequence[bytes]) -> None:
        self.library, self._proteins = library, proteins
        self._residues = encode_sequence(b"".join(proteins) + b"A")  # `sample_traces` reads one residue ahead
        self._lengths = np.array([len(protein) for protein in proteins], np.int64)
        self._starts = np.cumsum(self._lengths) - self._lengths
        self._is_standard = np.maximum.reduceat(self._residues, self._starts) < layout.UNKNOWN

    def find_hits(
        self, profiles: Integers, proteins: Integers, min_bits: Floats, pool: Executor
    ) -> list[Hit]:
        """Return what `hmmsearch --cut_ga` finds. Hits below `min_bits` may be missing. Shapes: (pairs,)."""
        catalogue = self.library.catalogue
        # A profile's pairs stay together, and the longest profiles go first so that threads end together.
        order = np.lexsort((profiles, -catalogue.lengths[profiles]))
        is_standard = self._is_standard[proteins[order]]
        rows, fallback_rows, hits = order[is_standard], order[~is_standard], list[Hit]()
        if len(rows):
            lengths = self._lengths[proteins[rows]]
            thresholds = np.maximum(min_bits[rows], catalogue.gathering_thresholds[profiles[rows], 0])
            pairs = np.column_stack([profiles[rows], self._starts[proteins[rows]], lengths])
            results = np.zeros((len(rows), layout.RESULT_SIZE))
            run_task = partial(self._run_kernel, pairs, compute_min_forward(thresholds, lengths), results)
            domains = np.concatenate(list(pool.map(run_task, range(0, len(rows), _PAIRS_PER_TASK))))
            hits, ambiguous = select_hits(catalogue, pairs[:, 0], proteins[rows], lengths, results, domains)
            fallback_rows = np.append(fallback_rows, rows[ambiguous])
        fallback_pairs = np.column_stack([profiles, proteins])[fallback_rows].tolist()
        batches = batched(fallback_pairs, _PAIRS_PER_FALLBACK_TASK, strict=False)
        return [*hits, *chain.from_iterable(pool.map(self._run_hmmer, batches))]

    def _run_kernel(self, pairs: Integers, min_scores: Floats, results: Floats, start: int) -> Floats:
        """Fill one task's rows of `results`, from `start`. Return shape (domains, DOMAIN_SIZE)."""
        profiles, domains = self.library.profiles, np.empty((_DOMAINS_PER_TASK, layout.DOMAIN_SIZE))
        task = pairs[start : start + _PAIRS_PER_TASK]
        workspace = _SCRATCH.reserve_arrays(profiles.catalogue.lengths[task[:, 0]], task[:, 2])
        count = load_kernel("pairs", "score_pairs")(
            *(profiles.emissions, profiles.transitions, PROBABILITY_BY_COST, self.library.first_rows),
            *(profiles.catalogue.composition, BACKGROUND_FREQUENCIES, self._residues),
            *(task, min_scores[start:], len(task), workspace, results[start:], domains, len(domains)),
        )
        domains[:count, layout.PAIR] += start
        return domains[:count].copy()

    def _run_hmmer(self, pairs: Sequence[list[int]]) -> list[Hit]:
        searches = ((profile, digitize_proteins({index: self._proteins[index]})) for profile, index in pairs)
        return run_hmmsearch(self.library, searches)
