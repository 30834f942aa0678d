"""Score the prefilter's pairs, best first in each clan group, to skip those that overlap resolution drops."""

from concurrent.futures import Executor
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nanotext_core.annotation.search.scoring import Scorer
from nanotext_core.annotation.search.significance import Floats, Integers
from nanotext_core.pfam.library_file import ProfileCatalogue
from nanotext_core.pfam.overlaps import Hit, is_nesting_allowed, resolve_overlaps

_SINGLE_PAIR_ROUNDS = 2  # the first rounds score only one pair of each clan group
# HMMER's score can exceed a band's, chiefly where a long gap leaves the band, but rarely this bound.
_BOUND_FACTOR, _BOUND_OFFSET_BITS = 1.8, 25
_EDGE_RESIDUES = 2  # at each end of a domain, where a seed does not imply an overlap


def score_clan_groups(bands: NDArray[np.void], scorer: Scorer, pool: Executor) -> list[Hit]:
    """Return the hits in `bands`. A clan group is a protein and a clan, or a family that has no clan."""
    catalogue, hits = scorer.library.catalogue, list[Hit]()
    names = [clan or accession for clan, accession in zip(catalogue.clans, catalogue.accessions, strict=True)]
    clans = np.unique(names, return_inverse=True)[1]
    upper_bounds = np.full(len(bands), np.inf)  # the score that each band's pair is known not to reach
    for round_index in count():
        pair_keys = _pack_key(bands["protein"], bands["profile"])
        starts = np.flatnonzero(np.diff(pair_keys, prepend=-1))  # the bands of a pair are adjacent
        groups = _pack_key(bands["protein"], clans[bands["profile"]])
        open_groups = set(groups.tolist())
        competing = [hit for hit in hits if _pack_key(hit.protein, int(clans[hit.profile])) in open_groups]
        band_thresholds = _compute_thresholds(bands, resolve_overlaps(competing, catalogue), clans, catalogue)
        thresholds = np.minimum.reduceat(band_thresholds, starts)
        bits = np.maximum.reduceat(bands["bits"], starts)
        # A pair that scored below a best hit is scored again if that hit is displaced.
        is_reachable = thresholds <= _BOUND_FACTOR * np.maximum(bits, 0) + _BOUND_OFFSET_BITS
        if not len(selected := np.flatnonzero(is_reachable & (thresholds < upper_bounds[starts]))):
            break
        if round_index < _SINGLE_PAIR_ROUNDS:
            selected = selected[np.argsort(-bits[selected], kind="stable")]
            selected = selected[np.unique(groups[starts[selected]], return_index=True)[1]]
        pairs = bands[starts[selected]]
        new_hits = scorer.find_hits(pairs["profile"], pairs["protein"], thresholds[selected], pool)
        hits += new_hits
        upper_bounds[starts[selected]] = thresholds[selected]
        hit_keys = [_pack_key(hit.protein, hit.profile) for hit in new_hits]
        is_open = np.isin(pair_keys, hit_keys + pair_keys[upper_bounds == 0].tolist(), invert=True)
        bands, upper_bounds = bands[is_open], upper_bounds[is_open]
    return hits


def _pack_key(protein: Any, profile_or_clan: Any) -> Any:
    return protein << 32 | profile_or_clan


def _compute_thresholds(
    bands: NDArray[np.void], best_hits: list[Hit], clans: Integers, catalogue: ProfileCatalogue
) -> Floats:
    """Return shape (bands,): the score that ties the weakest best hit over each band's seeds, or 0."""
    columns = np.array([hit[:5] for hit in best_hits]).reshape(-1, 5).T
    (proteins, starts, stops, profiles), scores = columns[:4].astype(np.int64), columns[4]
    groups = _pack_key(bands["protein"], clans[bands["profile"]])
    band, hit = _join_keys(groups, _pack_key(proteins, clans[profiles]))
    overlaps = bands["first_seed"][band] <= stops[hit] - _EDGE_RESIDUES
    overlaps &= bands["last_seed"][band] >= starts[hit] + _EDGE_RESIDUES
    band, hit = band[overlaps], hit[overlaps]
    candidate, best = bands["profile"][band], profiles[hit]
    pairs = zip(candidate.tolist(), best.tolist(), strict=True)
    competes = ~np.array([is_nesting_allowed(*pair, catalogue) for pair in pairs], bool)
    tau, slope = catalogue.calibration[:, 4:].T
    equal_evalue_scores = tau[candidate] + (scores[hit] - tau[best]) * slope[best] / slope[candidate]
    thresholds = np.full(len(bands), np.inf)
    # Scores break the tie between E-values of 0.
    np.minimum.at(thresholds, band[competes], np.minimum(equal_evalue_scores, scores[hit])[competes])
    return np.where(np.isinf(thresholds), 0, thresholds)


def _join_keys(left: Integers, right: Integers) -> tuple[Integers, Integers]:
    """Return the indices of all pairs of equal elements: an inner join."""
    order = np.argsort(right)
    starts, stops = (np.searchsorted(right[order], left, side) for side in ("left", "right"))
    in_left = np.arange(len(left)).repeat(stops - starts)
    return in_left, order[np.arange(len(in_left)) + (stops - np.cumsum(stops - starts))[in_left]]
