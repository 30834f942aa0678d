"""The optimal accuracy alignment of an envelope, which maximises the expected number of correct residues."""

from typing import Any

from nanotext_core.annotation.jit import FLOAT_LANES, float_simd
from nanotext_core.annotation.jit.extensions import kernel, offset_pointer, store
from nanotext_core.annotation.jit.float_simd import load, maximum, reverse, shift1, shift2, shift4, splat
from nanotext_core.annotation.search.kernels import forward, layout
from nanotext_core.annotation.search.kernels.forward import DECODING_SIZE, WEIGHT, Target, get_stride
from nanotext_core.annotation.search.kernels.layout import DD, DM, II, IM, MD, MI, MM, PLANE, Workspace
from nanotext_core.annotation.search.kernels.profile import Shape

_TOLERANCE = 5e-5  # accuracies that differ by fewer residues are a tie


@kernel
def align_envelope(work: Workspace, shape: Shape, envelope: Target, domain: Any, result: Any) -> bool:
    """Fill `usage` and the domain's coordinates in the envelope from both matrices. Return False on a tie."""
    float_simd.clear(work.usage, shape.width)
    row, margin = _fill_accuracies(work, shape.width, envelope)
    cells, node, best, second = offset_pointer(work.forward, row * get_stride(shape.width)), 1, 0.0, 0.0
    for candidate in range(1, shape.nodes + 1):
        accuracy = cells[work.slots[candidate]]
        second = max(second, min(best, accuracy))
        if accuracy > best:
            node, best = candidate, accuracy
    domain[layout.ALI_TO], domain[layout.HMM_TO] = row, node
    is_unique = min(margin, best - second) > _TOLERANCE
    return is_unique and _trace_back(work, shape, envelope, row, node, domain, result)


@kernel
def _fill_accuracies(work: Workspace, width: int, envelope: Target) -> tuple[int, float]:
    """Overwrite Forward with accuracies, and Backward's M with those of D in the previous row, reversed.

    Return the row in which the best alignment ends, and its margin over any other row.
    """
    inserts, stride, last = width + FLOAT_LANES, get_stride(width), width - FLOAT_LANES
    carry = splat(0.0)  # the best M of the previous row in all earlier lanes
    leading = trailing = 0.0  # the expected residues so far that lie before the domain, and after it
    best_row, best, second = 1, -1e30, -1e30
    for row in range(1, envelope.length + 1):
        posterior = offset_pointer(work.envelope_decoding, row * DECODING_SIZE)
        odds = offset_pointer(work.profile, envelope.residues[row - 1] * PLANE)
        previous = offset_pointer(work.forward, (row - 1) * stride)
        current = offset_pointer(work.forward, row * stride)
        backward = offset_pointer(work.backward, (envelope.length - row + 1) * stride)
        # An insertion belongs to the node before it, which in the reversed profile is one node further on.
        store(backward, inserts - FLOAT_LANES, shift1(load(backward, inserts + last)))
        weight, begin, row_max = splat(posterior[WEIGHT]), splat(leading), splat(0.0)
        delete, old_insert = carry, shift1(load(previous, inserts + last))
        for slot in range(0, width, FLOAT_LANES):
            matched = load(current, slot) / load(odds, slot) * (reverse(load(backward, last - slot)) * weight)
            backward_insert = reverse(load(backward, inserts + last - FLOAT_LANES - slot))
            inserted = load(current, inserts + slot) * (backward_insert * weight)
            match = maximum(maximum(old_insert, begin), delete) + matched
            old_match, old_insert = load(previous, slot), load(previous, inserts + slot)
            store(work.usage, slot, load(work.usage, slot) + matched)
            store(current, slot, match)
            store(current, inserts + slot, maximum(old_match, old_insert) + inserted)
            store(backward, last - slot, reverse(delete))
            delete, row_max = maximum(delete, old_match), maximum(row_max, match)
        carry = shift1(row_max)
        carry = maximum(carry, shift1(carry))
        carry = maximum(carry, shift2(carry))
        carry = maximum(carry, shift4(carry))
        leading = leading + 1.0 - posterior[forward.BEGUN]
        trailing += posterior[forward.ENDED - DECODING_SIZE]
        posterior[WEIGHT], accuracy = leading, float_simd.reduce_max(row_max) - trailing
        second = max(second, min(best, accuracy))
        if accuracy > best:
            best_row, best = row, accuracy
    return best_row, best - second


@kernel
def _trace_back(
    work: Workspace, shape: Shape, envelope: Target, row: int, node: int, domain: Any, result: Any
) -> bool:
    """Trace from an M to the alignment's start, and record lower bounds on the MSV and Viterbi odds."""
    inserts, stride = shape.width + FLOAT_LANES, get_stride(shape.width)
    ungapped = gapped = chained = 1.0
    reentry = envelope.move / (shape.nodes * (shape.nodes + 1))  # at most MSV's odds of a new segment
    while True:
        slot = work.slots[node]
        odds = work.profile[envelope.residues[row - 1] * PLANE + slot]
        ungapped, gapped = max(ungapped, chained * reentry, 1.0) * odds, max(gapped, 1.0) * odds
        chained, entered = max(chained, ungapped), gapped * work.profile[layout.ENTRY + slot]
        result[layout.MSV_ODDS] = max(result[layout.MSV_ODDS], chained)
        result[layout.VITERBI_ODDS] = max(result[layout.VITERBI_ODDS], entered)
        domain[layout.ALI_FROM], domain[layout.HMM_FROM] = row, node
        if row == 1 or node == 1:
            return True
        deletes = offset_pointer(work.backward, (envelope.length - row + 1) * stride + shape.width - 1)
        row, node = row - 1, node - 1
        slot, cells = work.slots[node], offset_pointer(work.forward, row * stride)
        match, insert, delete = cells[slot], cells[inserts + slot], deletes[-slot]
        best, begin = max(match, insert, delete), work.envelope_decoding[row * DECODING_SIZE + WEIGHT]
        if begin > best - _TOLERANCE:
            return bool(begin > best + _TOLERANCE)
        if (match > best - _TOLERANCE) + (insert > best - _TOLERANCE) + (delete > best - _TOLERANCE) > 1:
            return False
        if best == match:
            gapped *= work.profile[MM + slot]
            continue
        ungapped, gapped, margin = 1.0, gapped * work.profile[(IM if best == insert else DM) + slot], -1.0
        while margin < 0:  # through the gap, up to the M that opened it
            if best == insert:
                row -= 1
                margin = work.forward[row * stride + slot] - work.forward[row * stride + inserts + slot]
                gapped *= work.profile[(II if margin < 0 else MI) + slot]
            else:
                node -= 1
                slot = work.slots[node]
                margin = cells[slot] - deletes[-slot]
                gapped *= work.profile[(DD if margin < 0 else MD) + slot]
            if abs(margin) < _TOLERANCE:
                return False
