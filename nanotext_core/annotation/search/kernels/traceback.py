"""Stochastic traceback of a multidomain region, with HMMER's random generator and order of draws."""

from typing import Any

from numpy import float32, float64

from nanotext_core.annotation.jit import FLOAT_LANES
from nanotext_core.annotation.jit.extensions import kernel, offset_pointer, store
from nanotext_core.annotation.jit.float_simd import load, splat
from nanotext_core.annotation.search.kernels import forward, layout
from nanotext_core.annotation.search.kernels.forward import SCALE, STATE_COUNT, B, C, E, N, Target, get_stride
from nanotext_core.annotation.search.kernels.layout import DD, DM, II, IM, MD, MI, MM, Workspace
from nanotext_core.annotation.search.kernels.null2 import add_node_odds, set_null2_odds
from nanotext_core.annotation.search.kernels.profile import Shape

SAMPLE_COUNT = 200
START, STOP, FIRST_NODE, LAST_NODE, SAMPLE, SEGMENT_SIZE = range(6)  # a domain in one trace; inclusive ends
_INITIAL_RNG = 0x4B6A4F9F  # the generator's state for HMMER's default seed, 42
_TOLERANCE = 1.5e-6  # relative error in the odds of a choice
_SUM_TOLERANCE = 2e-7  # relative error in the sum of a row
_MATCH, _DELETE, _INSERT, _BEGIN, _AMBIGUOUS, _FLANK, _END = range(7)


@kernel
def sample_traces(work: Workspace, shape: Shape, region: Target) -> int:
    """Fill `segments`, and `null2_scores` with each position's null2 odds summed over the traces.

    Return the segment count, or -1 if rounding could change a draw.
    """
    extended = Target(region.residues, region.length + 1, region.move, region.multihit)  # for the last D row
    rows = forward.Matrix(work.forward, get_stride(shape.width))
    deletes = forward.Matrix(work.backward, shape.width)
    forward.fill_matrix(work.profile, shape.width, extended, 1, rows, deletes, work.forward_states)
    for row in range(region.length):
        work.null2_scores[row], work.counters[row + 1] = SAMPLE_COUNT, False  # no row has `end_sums` yet
    rng, count, loop = _INITIAL_RNG, 0, float32(1) - region.move
    for sample in range(SAMPLE_COUNT):
        row, state = region.length, _FLANK
        while state == _FLANK:  # one domain at a time, starting from the last
            while state == _FLANK:
                rng, special = _advance_rng(rng), offset_pointer(work.forward_states, row * STATE_COUNT)
                end = special[E] * float32(0.5) * special[SCALE]
                state = _choose_state(rng, special[C - STATE_COUNT] * loop, end, _FLANK, _END)
                row -= state == _FLANK
            if state == _AMBIGUOUS or count == layout.MAX_SEGMENTS:
                return -1
            segment = offset_pointer(work.segments, count * SEGMENT_SIZE)
            rng = _sample_domain(work, shape, row, rng, segment)
            if rng < 0:
                return -1
            segment[SAMPLE], count, row = sample, count + 1, segment[START] - 1
            for position in range(row + 1, segment[STOP]):  # as in HMMER, without the first residue
                work.null2_scores[position] += work.null2_odds[region.residues[position]]
            rng, special = _advance_rng(rng), offset_pointer(work.forward_states, row * STATE_COUNT)
            state = _choose_state(rng, special[N], special[C], _BEGIN, _FLANK)
        if state == _AMBIGUOUS:
            return -1
    return count


@kernel
def _sample_domain(work: Workspace, shape: Shape, row: int, rng: int, segment: Any) -> int:
    """Trace a domain back from `row` and set `null2_odds`. Return the next `rng`, or -1 if ambiguous."""
    inserts, stride = shape.width + FLOAT_LANES, get_stride(shape.width)
    rng = _advance_rng(rng)
    state, node = _sample_end_state(work, shape, row, rng)
    segment[STOP], last_node, sums = row, 0, (splat(0.0), splat(0.0), splat(0.0))
    while state < _BEGIN:
        rng, slot, source = _advance_rng(rng), work.slots[node], work.slots[node - 1]
        previous = offset_pointer(work.forward, (row - 1) * stride)
        transitions = offset_pointer(work.profile, source)
        if state == _MATCH:
            last_node, sums = max(last_node, node), add_node_odds(work, sums, node, 1.0)
            row, node = row - 1, node - 1
            begin = work.forward_states[row * STATE_COUNT + B] * work.profile[layout.ENTRY + slot]
            match, insert = previous[source] * transitions[MM], previous[source + inserts] * transitions[IM]
            delete = work.backward[row * shape.width + source] * transitions[DM]
            state = _choose_state(rng, begin, match + insert + delete, _BEGIN, _MATCH)
            if state == _MATCH:
                state = _choose_state(rng, begin + match, insert + delete, _MATCH, _INSERT)
            if state == _INSERT:
                state = _choose_state(rng, begin + match + insert, delete, _INSERT, _DELETE)
        elif state == _INSERT:
            sums = add_node_odds(work, sums, node, 1.0)  # HMMER attributes an inserted residue to its node
            row, transitions = row - 1, offset_pointer(work.profile, slot)
            match, insert = previous[slot] * transitions[MI], previous[slot + inserts] * transitions[II]
            state = _choose_state(rng, match, insert, _MATCH, _INSERT)
        else:
            node -= 1
            delete = work.backward[row * shape.width + source] * transitions[DD]
            state = _choose_state(rng, previous[stride + source] * transitions[MD], delete, _MATCH, _DELETE)
    segment[START], segment[FIRST_NODE], segment[LAST_NODE] = row + 1, node + 1, last_node
    set_null2_odds(work, sums, segment[STOP] - row)
    return rng if state == _BEGIN else -1


@kernel
def _sample_end_state(work: Workspace, shape: Shape, row: int, rng: int) -> tuple[int, int]:
    """Return a domain's last state and node. HMMER visits M and D in the order of its 4-lane vectors."""
    stripe_count = max(2, (shape.nodes + 3) // 4)
    sums = offset_pointer(work.end_sums, row * get_stride(shape.width))
    if not work.counters[row]:
        work.counters[row] = True
        _sum_end_odds(work, shape, row, stripe_count, sums)
    total = float64(sums[8 * stripe_count + 1])
    draw, index, span = total * rng / 2**32, 0, 8 * stripe_count
    while span > 1:
        index += span // 2 if sums[index + span // 2] <= draw else 0
        span -= span // 2
    margin = draw * (_TOLERANCE * (1 - draw / total) + _SUM_TOLERANCE)
    if not sums[index] + margin < draw < sums[index + 1] - margin:
        return _AMBIGUOUS, 1
    return _DELETE if index & 4 else _MATCH, index % 4 * stripe_count + index // 8 + 1


@kernel
def _sum_end_odds(work: Workspace, shape: Shape, row: int, stripe_count: int, sums: Any) -> None:
    """Fill `sums` with cumulative sums from 0, then the total as HMMER rounds it, which drops tiny cells."""
    matches = offset_pointer(work.forward, row * get_stride(shape.width))
    deletes = offset_pointer(work.backward, row * shape.width)
    for lane in range(4):
        for stripe in range(stripe_count):
            node, cells = lane * stripe_count + stripe + 1, offset_pointer(sums, 1 + 8 * stripe + lane)
            cells[0] = matches[work.slots[node]] if node <= shape.nodes else float32(0)
            cells[4] = deletes[work.slots[node]] if node <= shape.nodes else float32(0)
    scale, lanes = work.forward_states[row * STATE_COUNT + SCALE], splat(0.0)
    for offset in range(1, 6, 4):  # all of M before any of D, in the lower four lanes
        for stripe in range(stripe_count):
            lanes = lanes + load(sums, offset + 8 * stripe) * splat(scale)
    store(work.null2_odds, 0, lanes)
    total = (work.null2_odds[0] + work.null2_odds[1]) + (work.null2_odds[2] + work.null2_odds[3])
    cumulative = sums[0] = 0.0
    for index in range(1, 8 * stripe_count + 1):
        cumulative += sums[index]
        sums[index] = cumulative
    sums[8 * stripe_count + 1] = total / scale


@kernel
def _advance_rng(rng: int) -> int:
    return (rng * 69069 + 1) & 0xFFFFFFFF


@kernel
def _choose_state(rng: int, first_odds: float32, second_odds: float32, first: int, second: int) -> int:
    """Draw `first` or `second` in proportion to their odds, or _AMBIGUOUS if rounding could decide."""
    draw, threshold = float32(rng) * second_odds, float32(2**32 - rng) * first_odds
    if draw < threshold * float32(1 - _TOLERANCE):
        return first
    return second if draw > threshold * float32(1 + _TOLERANCE) else _AMBIGUOUS
