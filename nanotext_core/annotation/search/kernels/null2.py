"""HMMER's corrections for biased composition: the null2 model and the bias filter."""

import math
from typing import Any

from nanotext_core.annotation.jit import FLOAT_LANES
from nanotext_core.annotation.jit.extensions import kernel, store
from nanotext_core.annotation.jit.float_simd import load, splat
from nanotext_core.annotation.search.kernels.forward import Target
from nanotext_core.annotation.search.kernels.layout import PADDED_RESIDUES, RESIDUE_COUNT, Workspace
from nanotext_core.annotation.search.kernels.profile import Shape

OddsSums = tuple[Any, Any, Any]  # each residue's odds minus 1, summed over the nodes that emit a domain


@kernel
def add_node_odds(work: Workspace, sums: OddsSums, node: int, usage: float) -> OddsSums:
    offset, weight = node * PADDED_RESIDUES, splat(usage)
    return (
        sums[0] + load(work.node_odds, offset) * weight,
        sums[1] + load(work.node_odds, offset + FLOAT_LANES) * weight,
        sums[2] + load(work.node_odds, offset + 2 * FLOAT_LANES) * weight,
    )


@kernel
def set_null2_odds(work: Workspace, sums: OddsSums, length: int) -> None:
    """Set `null2_odds` to the mean odds, minus 1, of the states that emit a domain of `length` residues."""
    weight = splat(1 / length)
    store(work.null2_odds, 0, sums[0] * weight)
    store(work.null2_odds, FLOAT_LANES, sums[1] * weight)
    store(work.null2_odds, 2 * FLOAT_LANES, sums[2] * weight)


@kernel
def compute_null2_score(work: Workspace, shape: Shape, envelope: Target) -> float:
    """Return an envelope's null2 score in nats, by expectation from the nodes' `usage`."""
    sums, score = (splat(0.0), splat(0.0), splat(0.0)), 0.0
    for node in range(1, shape.nodes + 1):
        sums = add_node_odds(work, sums, node, work.usage[work.slots[node]])
    set_null2_odds(work, sums, envelope.length)
    for residue in range(RESIDUE_COUNT):
        work.null2_odds[residue] = math.log1p(work.null2_odds[residue])
    for position in range(envelope.length):
        score += work.null2_odds[envelope.residues[position]]
    return score


@kernel
def compute_bias_odds(protein: Target, node_count: int, composition: Any, background: Any) -> float:
    """Return the odds of the bias filter's two-state HMM, which emits `background` or `composition`."""
    enter, leave = 1 / (protein.length + 1), 1 / (node_count / 8 + 1)
    null, biased = 0.999, 0.001
    for position in range(protein.length):
        residue = protein.residues[position]
        biased *= composition[residue] / background[residue]
        null, biased = null * (1 - enter) + biased * leave, null * enter + biased * (1 - leave)
    return null + biased
