"""The prefilter's kernels: seeds, ungapped windows and banded Smith-Waterman.

A running score is a saturating byte that starts at -128, which makes every alignment local at no cost.
"""

from typing import Any

from nanotext_core.annotation.jit import BYTE_LANES, Int8Array, Int32Array, Int64Array, byte_simd
from nanotext_core.annotation.jit.byte_simd import add, compare_greater, load, maximum, splat, subtract
from nanotext_core.annotation.jit.extensions import entry_point, kernel, offset_pointer, store
from nanotext_core.annotation.search.kernels import layout
from nanotext_core.annotation.search.kernels.layout import COLUMN_BITS, WINDOW_LENGTH

_MAX_RUNNING_SCORE = 80  # low enough that the best match of any column does not saturate the byte
_OUTSIDE_LETTER = layout.encode_wide_index(layout.OUTSIDE)


@kernel
def _append_lanes(mask: int, base: int, entries: Any, count: int, capacity: int) -> int:
    """Append `base` plus the index of each set bit of `mask`, and return the new `count`."""
    while mask:
        if count < capacity:
            entries[count] = base + byte_simd.count_trailing_zeros(mask)
        count, mask = count + 1, mask & mask - 1
    return count


@entry_point
def list_seeds(scores: Int8Array, offsets: Int8Array, width: int, seeds: Int32Array, capacity: int) -> int:
    """Fill `seeds` with word << COLUMN_BITS | column wherever the word's score plus the offset is positive.

    `scores` has shape (16, width + lanes), `offsets` (width,). Return the seed count, even above `capacity`.
    """
    stride, count = width + BYTE_LANES, 0
    for start in range(0, width, BYTE_LANES):
        best_third = splat(-128)
        for third in range(16):
            best_third = maximum(best_third, load(scores, third * stride + start + 2))
        for prefix in range(layout.WORD_COUNT // 16):
            first, second = (prefix >> 4) * stride + start, (prefix & 15) * stride + start + 1
            pair = add(add(load(scores, first), load(scores, second)), load(offsets, start))
            for third in range(16 if compare_greater(add(pair, best_third), splat(0)) else 0):
                mask = compare_greater(add(pair, load(scores, third * stride + start + 2)), splat(0))
                word = prefix << 4 | third
                count = _append_lanes(mask, word << COLUMN_BITS | start, seeds, count, capacity)
    return count


@entry_point
def find_windows(
    seeds: Int32Array,
    seed_count: int,
    group_scores: Int8Array,
    blocks: Int8Array,
    first_blocks: Int64Array,
    threshold: int,
    hits: Int64Array,
    capacity: int,
) -> int:
    """Score the window around every occurrence of the word of each of the sorted `seeds`.

    Windows above `threshold` go to `hits` as column << 32 | slot. Return their count, even above `capacity`.
    """
    count = 0
    for seed in range(seed_count):
        word, column = seeds[seed] >> COLUMN_BITS, seeds[seed] & (1 << COLUMN_BITS) - 1
        for block in range(first_blocks[word], first_blocks[word + 1]):
            score = best = splat(-128)
            for outer in range(WINDOW_LENGTH // 8):
                for inner in range(8):  # short enough for LLVM to unroll
                    offset = 8 * outer + inner
                    table = byte_simd.load_table(group_scores, (column - layout.WORD_OFFSET + offset) * 16)
                    groups = load(blocks, (block * WINDOW_LENGTH + offset) * BYTE_LANES)
                    score = add(score, byte_simd.look_up(table, groups))
                    best = maximum(best, score)
            mask = compare_greater(best, splat(threshold - 128))
            count = _append_lanes(mask, column << 32 | block * BYTE_LANES, hits, count, capacity)
    return count


@entry_point
def align_bands(
    column_scores: Int8Array,
    batches: Int64Array,
    batch_count: int,
    letters: Int8Array,
    bands: Int64Array,
    width: int,
    rows: Int8Array,
    cells: Int8Array,
    scores: Int32Array,
) -> int:
    """Add the best gapped score in each band of `width` diagonals, minus 128, to `scores` (batches, lanes).

    A row of `batches` is (first band, band count, first column, column count) of one profile. A row of
    `bands` is (position of the first diagonal at the first column, protein start, protein end).
    """
    for batch in range(batch_count):
        first_band, first_column, length = batches[4 * batch], batches[4 * batch + 2], batches[4 * batch + 3]
        for row in range(length + width):
            store(rows, row * BYTE_LANES, splat(_OUTSIDE_LETTER))
        for lane in range(batches[4 * batch + 1]):
            band = 3 * (first_band + lane)
            origin = bands[band]
            for row in range(max(0, bands[band + 1] - origin), min(length + width, bands[band + 2] - origin)):
                rows[row * BYTE_LANES + lane] = letters[origin + row]
        best = splat(-128)
        for cell in range(2 * width + 2):  # for each diagonal, its best score and its score in a deletion
            store(cells, cell * BYTE_LANES, best)
        for row in range(length):
            if compare_greater(best, splat(_MAX_RUNNING_SCORE)):  # move the excess to `scores`
                excess = maximum(subtract(best, splat(_MAX_RUNNING_SCORE)), splat(0))
                byte_simd.add_in_place(scores, batch * BYTE_LANES, excess)
                best = subtract(best, excess)
                for cell in range(0, 2 * width * BYTE_LANES, BYTE_LANES):
                    store(cells, cell, subtract(load(cells, cell), excess))
            column = offset_pointer(column_scores, (first_column + row) * 32)
            low, high = byte_simd.load_table(column, 0), byte_simd.load_table(column, 16)
            open_i, extend_i = splat(column[layout.INSERT_OPEN]), splat(column[layout.INSERT_EXTEND])
            open_d, extend_d = splat(column[layout.DELETE_OPEN]), splat(column[layout.DELETE_EXTEND])
            insert, previous = splat(-128), load(cells, 0)
            for diagonal in range(width):
                cell, residues = 2 * diagonal * BYTE_LANES, load(rows, (row + diagonal) * BYTE_LANES)
                match = add(previous, byte_simd.look_up_wide(low, high, residues))
                previous = load(cells, cell + 2 * BYTE_LANES)
                delete = maximum(add(previous, open_d), add(load(cells, cell + 3 * BYTE_LANES), extend_d))
                store(cells, cell, maximum(maximum(match, delete), insert))
                store(cells, cell + BYTE_LANES, delete)
                insert = maximum(add(match, open_i), add(insert, extend_i))
                best = maximum(best, match)
        byte_simd.add_in_place(scores, batch * BYTE_LANES, best)
    return 0
