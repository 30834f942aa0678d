"""The Forward algorithm. On the reversed profile and the reversed protein, it is also Backward."""

import math
from typing import Any, NamedTuple

from numpy import float32, float64

from nanotext_core.annotation.jit import FLOAT_LANES
from nanotext_core.annotation.jit.extensions import kernel, offset_pointer, store
from nanotext_core.annotation.jit.float_simd import clear, load, reduce_sum, shift1, shift2, shift4, splat
from nanotext_core.annotation.search.kernels import layout
from nanotext_core.annotation.search.kernels.layout import DD, DM, II, IM, MD, MI, MM, Workspace

N, B, E, C, SCALE, STATE_COUNT = range(6)  # a row's special states. J equals C, or is not used
BEGUN, ENDED, WEIGHT, DECODING_SIZE = range(4)  # a row's posterior decoding: see `run_backward`
_RESCALE_THRESHOLD = 1e4
_MAX_WEIGHT = 1e20  # above this, cells that underflow could matter
_TOLERANCE = 1e-4  # in nats; Forward and Backward must agree to this, relative to 1 + score / 100


class Target(NamedTuple):
    """A protein or a part of one, and the length model of the residues around its domains."""

    residues: Any
    length: int
    move: float32  # the probability of leaving N, J or C
    multihit: float32  # 1 if there can be more than one domain, otherwise 0


class Matrix(NamedTuple):
    """Each row holds M, a spare vector, and I. With a stride of 0, each row overwrites the previous one."""

    cells: Any
    stride: int


@kernel
def make_target(residues: Any, start: int, stop: int, protein_length: int, multihit: int) -> Target:
    move = float32(2 + multihit) / float32(protein_length + 2 + multihit)
    return Target(offset_pointer(residues, start), stop - start, move, float32(multihit))


@kernel
def get_stride(width: int) -> int:
    return 2 * width + FLOAT_LANES


@kernel
def fill_matrix(
    profile: Any, width: int, target: Target, direction: int, rows: Matrix, deletes: Matrix, states: Any
) -> float:
    """Fill `rows`, `states`, and all but the last row of `deletes` if it has a stride. Return nats."""
    residues = offset_pointer(target.residues, 0 if direction > 0 else target.length - 1)
    inserts, move, loop = width + FLOAT_LANES, target.move, float32(1) - target.move
    end_to_c = float32(1) / (float32(1) + target.multihit)
    n_state, c_state, begin, log_scale = float32(1), float32(0), move, float32(0)
    states[N], states[B], states[E], states[C], states[SCALE] = n_state, begin, 0, c_state, 1
    clear(rows.cells, get_stride(width))
    carry = splat(0.0)  # D of the previous row, at the first node of each lane
    for row in range(1, target.length + 1):
        odds = offset_pointer(profile, residues[direction * (row - 1)] * layout.PLANE)
        previous = offset_pointer(rows.cells, (row - 1) * rows.stride)
        current = offset_pointer(rows.cells, row * rows.stride)
        previous_deletes = offset_pointer(deletes.cells, (row - 1) * deletes.stride)
        begins, delete = splat(begin), carry
        incoming = to_end = to_next_lane = splat(0.0)
        for slot in range(0, width, FLOAT_LANES):
            nodes = offset_pointer(profile, slot)
            old_match, old_insert = load(previous, slot), load(previous, inserts + slot)
            match = (incoming + begins * load(nodes, layout.ENTRY)) * load(odds, slot)
            to_end = to_end + match * load(nodes, layout.EXIT)
            to_next_lane = to_next_lane + match * load(nodes, layout.D_REACH)
            incoming = old_match * load(nodes, MM) + old_insert * load(nodes, IM) + delete * load(nodes, DM)
            store(current, slot, match)
            store(current, inserts + slot, old_match * load(nodes, MI) + old_insert * load(nodes, II))
            if deletes.stride:
                store(previous_deletes, slot, delete)
            opened = old_match * load(nodes, MD)
            delete = delete * load(nodes, DD) + opened
        # Add the transitions from the last node of each lane, then propagate D by a prefix scan over lanes.
        wrapped = shift1(incoming) * load(odds, 0)
        store(current, 0, load(current, 0) + wrapped)
        carry = shift1(to_next_lane + wrapped * load(profile, layout.D_REACH))
        carry = carry + shift1(carry) * load(profile, layout.D_SCAN)
        carry = carry + shift2(carry) * load(profile, layout.D_SCAN + FLOAT_LANES)
        carry = carry + shift4(carry) * load(profile, layout.D_SCAN + 2 * FLOAT_LANES)

        end, scale = reduce_sum(to_end + wrapped * load(profile, layout.EXIT)), float32(1)
        n_state, c_state = n_state * loop, c_state * loop + end * end_to_c
        begin = (n_state + c_state * target.multihit) * move
        if end > _RESCALE_THRESHOLD:
            scale, log_scale = end, float32(log_scale + math.log(float64(end)))
            n_state, begin, end, c_state = n_state / scale, begin / scale, float32(1), c_state / scale
            inverse_scale = splat(float32(1) / scale)
            carry = carry * inverse_scale
            for slot in range(0, get_stride(width), FLOAT_LANES):
                store(current, slot, load(current, slot) * inverse_scale)
        state = offset_pointer(states, row * STATE_COUNT)
        state[N], state[B], state[E], state[C], state[SCALE] = n_state, begin, end, c_state, scale
    return float(log_scale) + math.log(float64(c_state) * move)


@kernel
def run_forward(work: Workspace, width: int, target: Target, stride: int) -> float:
    rows, no_deletes = Matrix(work.forward, stride), Matrix(work.backward, 0)
    return fill_matrix(work.profile, width, target, 1, rows, no_deletes, work.forward_states)


@kernel
def run_backward(work: Workspace, width: int, target: Target, stride: int, nats: float, decoded: Any) -> bool:
    """Run Backward after Forward scored `nats`, and fill `decoded`. Return False if precision is too low.

    Each row gets the expected number of domains that have begun and ended by it, and the weight that
    turns the product of a Forward and a Backward cell into a posterior probability.
    """
    rows, no_deletes, states = Matrix(work.backward, stride), Matrix(work.backward, 0), work.backward_states
    backward_nats = fill_matrix(work.reversed_profile, width, target, -1, rows, no_deletes, states)
    is_precise = abs(backward_nats - nats) < _TOLERANCE * (1 + abs(nats) / 100)
    weight = 1.0 / ((1.0 + target.multihit) * target.move * states[target.length * STATE_COUNT + C])
    begun = ended = decoded[BEGUN] = decoded[ENDED] = 0.0
    for row in range(1, target.length + 1):
        forward = offset_pointer(work.forward_states, row * STATE_COUNT)
        backward = offset_pointer(states, (target.length - row + 1) * STATE_COUNT)
        posterior = offset_pointer(decoded, row * DECODING_SIZE)
        begun += weight * forward[B - STATE_COUNT] * backward[E]
        posterior[WEIGHT] = weight * forward[SCALE]
        weight *= float64(forward[SCALE]) / backward[SCALE]
        ended += weight * forward[E] * backward[B - STATE_COUNT]
        posterior[BEGUN], posterior[ENDED] = begun, ended
        is_precise &= posterior[WEIGHT] < _MAX_WEIGHT
    return is_precise
