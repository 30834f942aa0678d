"""The prefilter's byte scores for a panel: consecutive profiles that fit in the CPU's cache together."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nanotext_core.annotation.alphabet import encode_sequence
from nanotext_core.annotation.jit import BYTE_LANES
from nanotext_core.annotation.jit.machine_code import load_kernel
from nanotext_core.annotation.search.kernels.layout import UNITS_PER_BIT, WINDOW_LENGTH
from nanotext_core.pfam.hmm import BACKGROUND_FREQUENCIES
from nanotext_core.pfam.library_file import STEPS_PER_BIT, PackedProfiles

GROUPS = [encode_sequence(group) for group in b"A C D E FY G H IV KR LM N P Q S T W".split()]  # of residues
MARGIN = WINDOW_LENGTH // 2  # padding columns between profiles, and padding letters between proteins
_MIN_SEED_SCORE = 19  # in the prefilter's units; one more for each of these lengths that a profile exceeds
_LENGTH_STEPS = (45, 90, 180, 360)
_UNIT_SHIFT = (STEPS_PER_BIT // UNITS_PER_BIT).bit_length() - 1
_PANEL_COLUMNS = 48_000
_GROUP_MEMBERS = np.array([(group[0], group[-1]) for group in GROUPS], np.int64)


def _convert_to_steps(bits: NDArray[np.float64]) -> NDArray[np.int32]:
    return np.rint(bits * STEPS_PER_BIT).astype(np.int32)


_RESIDUE_COSTS = _convert_to_steps(-np.log2(BACKGROUND_FREQUENCIES))
_GROUP_COSTS = _convert_to_steps(-np.log2([BACKGROUND_FREQUENCIES[group].sum() for group in GROUPS]))
_LOG_SUMS = _convert_to_steps(np.log2(1 + np.exp2(-np.arange(12 * STEPS_PER_BIT) / STEPS_PER_BIT)))


@dataclass(frozen=True)
class Panel:
    lengths: NDArray[np.int64]  # (profiles,)
    first_columns: NDArray[np.int64]  # (profiles,)
    column_profiles: NDArray[np.int64]  # (columns,): counted from the panel's first profile
    group_scores: NDArray[np.int8]  # (columns + lanes, groups)
    seeds: NDArray[np.int32]  # (seeds,): each column's high-scoring three-letter words, sorted by word
    column_scores: NDArray[np.int8]  # (columns, 32): the residues' scores, then the entries named in `layout`


def split_into_panels(lengths: NDArray[np.int32]) -> list[range]:
    panel_indices = np.cumsum(lengths + MARGIN) // _PANEL_COLUMNS
    starts = np.flatnonzero(np.diff(panel_indices, prepend=-1)).tolist()
    return [range(start, stop) for start, stop in pairwise([*starts, len(lengths)])]


def build_panel(profiles: PackedProfiles, members: range, first_rows: NDArray[np.int64]) -> Panel:
    """Build the panel in integer arithmetic, so that no CPU rounds differently."""
    lengths = profiles.catalogue.lengths[members.start : members.stop].astype(np.int64)
    first_columns = MARGIN + np.cumsum(lengths + MARGIN) - (lengths + MARGIN)
    width = -(-int(first_columns[-1] + lengths[-1] + 2 * MARGIN) // BYTE_LANES) * BYTE_LANES
    column_profiles = (np.searchsorted(first_columns, np.arange(width), "right") - 1).clip(0)
    nodes = np.arange(width) - first_columns[column_profiles] + 1
    is_node = (nodes >= 1) & (nodes <= lengths[column_profiles])
    rows = np.where(is_node, first_rows[members.start + column_profiles] + nodes, 0)
    group_scores = np.zeros((width + BYTE_LANES, len(GROUPS)), np.int8)
    group_tables = _GROUP_MEMBERS, _GROUP_COSTS, _LOG_SUMS, len(_LOG_SUMS), _UNIT_SHIFT
    load_kernel("tables", "score_groups")(profiles.emissions, rows, width, *group_tables, group_scores)
    column_scores = np.full((width, 32), -128, np.int8)
    load_kernel("tables", "score_residues")(
        profiles.emissions, profiles.transitions, rows, width, _RESIDUE_COSTS, _UNIT_SHIFT, column_scores
    )

    # Long profiles cost more to seed and are more likely to have a seed, so their threshold is higher.
    thresholds = _MIN_SEED_SCORE + np.searchsorted(_LENGTH_STEPS, lengths)
    starts_word = is_node & (nodes <= np.maximum(lengths[column_profiles] - 2, 1))
    offsets = np.where(starts_word, 1 - thresholds[column_profiles], -128).astype(np.int8)
    seeds = collect_entries("list_seeds", np.int32, 8 * width, group_scores.T.copy(), offsets, width)
    return Panel(lengths, first_columns, column_profiles, group_scores, np.sort(seeds), column_scores)


def collect_entries(kernel: str, dtype: Any, capacity: int, *arguments: int | NDArray[Any]) -> NDArray[Any]:
    """Return the entries that a prefilter kernel lists. It runs twice if they exceed `capacity`."""
    count, entries = capacity, np.empty(0, dtype)
    while count > len(entries):
        entries = np.empty(count, dtype)
        count = load_kernel("prefilter", kernel)(*arguments, entries, len(entries))
    return entries[:count]
