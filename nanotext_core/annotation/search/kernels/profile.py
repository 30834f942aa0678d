"""A profile as HMMER configures it for local alignment, in Farrar's striped order.

Each lane of a vector holds a run of consecutive nodes, so a node's successor lies in the next vector.
"""

from typing import Any, NamedTuple

from nanotext_core.annotation.jit import FLOAT_LANES
from nanotext_core.annotation.jit.extensions import kernel, offset_pointer, store
from nanotext_core.annotation.jit.float_simd import load, shift1, shift2, splat
from nanotext_core.annotation.search.kernels import layout
from nanotext_core.annotation.search.kernels.layout import DD, DM, II, IM, MD, MI, MM, PLANE, Workspace

_MIN_PROBABILITY = 1e-12  # HMMER aligns around impossible transitions, and these kernels do not


class Shape(NamedTuple):
    nodes: int
    width: int  # the number of nodes, rounded up to whole vectors


@kernel
def compute_shape(node_count: int) -> Shape:
    return Shape(node_count, (node_count + FLOAT_LANES - 1) // FLOAT_LANES * FLOAT_LANES)


@kernel
def load_profile(
    work: Workspace, shape: Shape, emissions: Any, transitions: Any, probabilities: Any, background: Any
) -> bool:
    """Fill `profile` and `reversed_profile` from a library's costs. Return False to fall back to HMMER."""
    stripe_count = shape.width // FLOAT_LANES
    for slot in range(shape.width):
        work.slots[1 + slot % FLOAT_LANES * stripe_count + slot // FLOAT_LANES] = slot
    work.slots[0] = shape.width - 1  # like node 0, the last slot has no outgoing transitions
    for plane in range(0, layout.D_REACH, PLANE):
        for slot in range(0, shape.width, FLOAT_LANES):
            padding = splat(1.0 if plane < MM else 0.0)
            store(work.profile, plane + slot, padding)
            store(work.reversed_profile, plane + slot, padding)
    min_emission = _set_emissions(work, shape, emissions, probabilities, background)
    min_transition = _set_transitions(work, shape, transitions, probabilities)
    _set_entries_and_exits(work, shape, transitions, probabilities)
    _set_delete_scan(work.profile, shape.width)
    _set_delete_scan(work.reversed_profile, shape.width)
    return min(min_emission, min_transition) > _MIN_PROBABILITY


@kernel
def _set_emissions(work: Workspace, shape: Shape, costs: Any, probabilities: Any, background: Any) -> float:
    """Set the emission odds, and return the lowest emission probability."""
    min_probability = 1.0
    for node in range(1, shape.nodes + 1):
        node_costs = offset_pointer(costs, node * layout.RESIDUE_COUNT)
        slot, total, max_cost = work.slots[node], 0.0, 0
        for residue in range(layout.RESIDUE_COUNT):
            total += probabilities[node_costs[residue]]
            max_cost = max(max_cost, node_costs[residue])
        min_probability = min(min_probability, probabilities[max_cost])
        for residue in range(layout.RESIDUE_COUNT):
            odds, plane = probabilities[node_costs[residue]] / (total * background[residue]), residue * PLANE
            work.node_odds[node * layout.PADDED_RESIDUES + residue] = odds - 1
            work.profile[plane + slot] = work.reversed_profile[plane + shape.width - 1 - slot] = odds
    return min_probability


@kernel
def _set_transitions(work: Workspace, shape: Shape, costs: Any, probabilities: Any) -> float:
    """Set the transition probabilities, and return the lowest."""
    min_probability = 1.0
    for node in range(1, shape.nodes):
        forward = offset_pointer(work.profile, work.slots[node])
        reverse = offset_pointer(work.reversed_profile, shape.width - 1 - work.slots[node + 1])
        node_costs = offset_pointer(costs, layout.TRANSITION_COUNT * node)
        for start, stop in ((0, 3), (3, 5), (5, 7)):  # the transitions out of M, I and D
            total = 0.0
            for transition in range(start, stop):
                total += probabilities[node_costs[transition]]
                min_probability = min(min_probability, probabilities[node_costs[transition]])
            for transition in range(start, stop):
                forward[MM + transition * PLANE] = probabilities[node_costs[transition]] / total
        reverse[MM], reverse[II], reverse[DD] = forward[MM], forward[II], forward[DD]
        reverse[MI], reverse[IM] = forward[IM], forward[MI]
        reverse[MD], reverse[DM] = forward[DM], forward[MD]
    return min_probability


@kernel
def _set_entries_and_exits(work: Workspace, shape: Shape, costs: Any, probabilities: Any) -> None:
    """Weight each entry by the node's occupancy. An alignment exits from M, or from any D after it."""
    undeleted = probabilities[costs[0]] + probabilities[costs[1]]
    occupancy, total = undeleted / (undeleted + probabilities[costs[2]]), 0.0
    for node in range(1, shape.nodes + 1):
        forward = offset_pointer(work.profile, work.slots[node])
        forward[layout.ENTRY] = occupancy
        total += occupancy * (shape.nodes - node + 1)
        occupancy = occupancy * (1.0 - forward[MD]) + (1.0 - occupancy) * forward[DM]
    delete_exit = 0.0  # the exit odds of the next node's D
    for node in range(shape.nodes, 0, -1):
        forward = offset_pointer(work.profile, work.slots[node])
        reverse = offset_pointer(work.reversed_profile, shape.width - 1 - work.slots[node])
        forward[layout.ENTRY] = reverse[layout.EXIT] = forward[layout.ENTRY] / total
        forward[layout.EXIT] = reverse[layout.ENTRY] = 1.0 + forward[MD] * delete_exit
        delete_exit = 1.0 + forward[DD] * delete_exit


@kernel
def _set_delete_scan(profile: Any, width: int) -> None:
    """Set the odds of deleting from each M to the next lane (D_REACH) and across 1, 2, 4 lanes (D_SCAN)."""
    product = splat(1.0)
    for slot in range(width - FLOAT_LANES, -1, -FLOAT_LANES):
        store(profile, layout.D_REACH + slot, load(profile, MD + slot) * product)
        product = product * load(profile, DD + slot)
    one_lane = shift1(product)
    two_lanes = one_lane * shift1(one_lane)
    store(profile, layout.D_SCAN, one_lane)
    store(profile, layout.D_SCAN + FLOAT_LANES, two_lanes)
    store(profile, layout.D_SCAN + 2 * FLOAT_LANES, two_lanes * shift2(two_lanes))
