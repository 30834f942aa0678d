"""Kernels that lay out a library's profiles and a proteome's windows for the prefilter."""

from numpy import int64

from nanotext_core.annotation.jit import BYTE_LANES, Int8Array, Int32Array, Int64Array, Uint16Array
from nanotext_core.annotation.jit.extensions import entry_point, kernel, offset_pointer
from nanotext_core.annotation.search.kernels import layout
from nanotext_core.annotation.search.kernels.layout import RESIDUE_COUNT, TRANSITION_COUNT, WINDOW_LENGTH

# Forward sums over the many positions of a gap. Cheaper gaps let the best alignment approximate that sum.
_OPEN_DISCOUNT, _EXTEND_DISCOUNT, _MAX_OPEN_SCORE = 8, 1, -2


@kernel
def _quantize(score: int | int64, shift: int) -> int:
    """Round a score on the library's scale to a saturated byte, in units of 1 << `shift`."""
    return min(max(int(score) + (1 << shift - 1) >> shift, -128), 127)


@entry_point
def score_groups(
    emissions: Uint16Array,
    rows: Int64Array,
    column_count: int,
    members: Int64Array,
    background: Int32Array,
    log_sums: Int32Array,
    log_sum_count: int,
    shift: int,
    group_scores: Int8Array,
) -> int:
    """Fill `group_scores` (columns, 16) for each column whose row of `emissions`, in `rows`, is not 0.

    `members` (16, 2) has a group's two residues, or its only one twice, and `background` (16,) its cost.
    `log_sums` is how much less two residues cost than the cheaper one, indexed by their difference in cost.
    """
    for column in range(column_count):
        costs = offset_pointer(emissions, rows[column] * RESIDUE_COUNT)
        for group in range(16 if rows[column] else 0):
            first, second = members[2 * group], members[2 * group + 1]
            low, high = int64(min(costs[first], costs[second])), int64(max(costs[first], costs[second]))
            discount = log_sums[min(high - low, log_sum_count - 1)] if first != second else 0
            group_scores[16 * column + group] = _quantize(background[group] - low + discount, shift)
    return 0


@entry_point
def score_residues(
    emissions: Uint16Array,
    transitions: Uint16Array,
    rows: Int64Array,
    column_count: int,
    background: Int32Array,
    shift: int,
    column_scores: Int8Array,
) -> int:
    """Convert Plan 7 to affine gaps: a match includes the transition before it, and a gap its return to M."""
    for column in range(column_count):
        if not rows[column]:
            continue
        costs = offset_pointer(emissions, rows[column] * RESIDUE_COUNT)
        scores = offset_pointer(column_scores, 32 * column)
        node = offset_pointer(transitions, rows[column] * TRANSITION_COUNT)
        last = offset_pointer(node, -TRANSITION_COUNT)
        mm, mi, im, ii, dm = int64(node[0]), int64(node[1]), int64(node[3]), int64(node[4]), int64(node[5])
        last_mm, last_md, last_dm, last_dd = int64(last[0]), int64(last[2]), int64(last[5]), int64(last[6])
        for residue in range(RESIDUE_COUNT):
            scores[residue] = _quantize(background[residue] - costs[residue] - last_mm, shift)
        scores[layout.UNKNOWN] = -layout.UNITS_PER_BIT // 2
        scores[layout.INSERT_OPEN] = min(_quantize(mm - mi - im, shift) + _OPEN_DISCOUNT, _MAX_OPEN_SCORE)
        scores[layout.INSERT_EXTEND] = min(_quantize(-ii, shift) + _EXTEND_DISCOUNT, 0)
        delete_open, delete_extend = mm - dm - last_md, mm - dm - last_dd - (last_mm - last_dm)
        scores[layout.DELETE_OPEN] = min(_quantize(delete_open, shift) + _OPEN_DISCOUNT, _MAX_OPEN_SCORE)
        scores[layout.DELETE_EXTEND] = min(_quantize(delete_extend, shift) + _EXTEND_DISCOUNT, 0)
    return 0


@entry_point
def bucket_words(groups: Int8Array, size: int, cursors: Int64Array, slots: Int32Array, capacity: int) -> int:
    """Write each word's position to `slots` at that word's cursor. With a `capacity` of 0, only count."""
    for position in range(size - 2):
        first, second, third = groups[position], groups[position + 1], groups[position + 2]
        if first | second | third >= 0:
            word = first << 8 | second << 4 | third
            if cursors[word] < capacity:
                slots[cursors[word]] = position
            cursors[word] += 1
    return 0


@entry_point
def gather_windows(groups: Int8Array, positions: Int32Array, block_count: int, blocks: Int8Array) -> int:
    """Fill `blocks` (blocks, WINDOW_LENGTH, lanes) with the windows around `positions` (blocks, lanes)."""
    for block in range(block_count):
        for lane in range(BYTE_LANES):
            window = offset_pointer(groups, positions[block * BYTE_LANES + lane] - layout.WORD_OFFSET)
            cells = offset_pointer(blocks, block * WINDOW_LENGTH * BYTE_LANES + lane)
            for offset in range(WINDOW_LENGTH):
                cells[offset * BYTE_LANES] = window[offset]
    return 0
