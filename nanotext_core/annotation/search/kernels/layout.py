"""The layout of the arrays that the kernels share with their callers. This module does not import numba."""

from typing import NamedTuple

from nanotext_core.annotation.jit import FLOAT_LANES, Float32Array, Float64Array, Int32Array

RESIDUE_COUNT, TRANSITION_COUNT = 20, 7  # for each node of a library

# The prefilter. These entries follow the residues' scores in a row of `Panel.column_scores`.
UNKNOWN, OUTSIDE, INSERT_OPEN, INSERT_EXTEND, DELETE_OPEN, DELETE_EXTEND = range(20, 26)
UNITS_PER_BIT = 4
WORD_COUNT = 16**3  # three-letter words over 16 residue groups
COLUMN_BITS = 19  # the low bits of a seed
WINDOW_LENGTH = 48
WORD_OFFSET = (WINDOW_LENGTH - 3) // 2  # of the seed's word in its window


def encode_wide_index(index: int) -> int:
    """Return the byte with which `look_up_wide` selects `index` from a table of 32."""
    return index if index < 16 else index - 16 - 128


# The scorer. A pair that exceeds one of these limits falls back to HMMER.
MAX_NODES = 4096
MAX_CELLS = 1 << 23
MAX_SEGMENTS = 20_000
PADDED_RESIDUES = 3 * FLOAT_LANES  # RESIDUE_COUNT, rounded up to whole vectors

# A profile is stored as planes with one float for each node: the residues' emission odds, then these.
PLANE = MAX_NODES + 144  # not a power of two, so that the planes do not compete for cache lines
MM, MI, MD, IM, II, DM, DD, ENTRY, EXIT, D_REACH, D_SCAN = range(RESIDUE_COUNT * PLANE, 31 * PLANE, PLANE)


class Workspace(NamedTuple):
    """A thread's flat scratch arrays. Only the pages that a kernel touches take memory."""

    profile: Float32Array  # (planes, PLANE)
    reversed_profile: Float32Array  # the same from the last node to the first, for Backward
    slots: Int32Array  # (nodes + 1,): each node's index in a plane
    forward: Float32Array  # (rows, stride)
    backward: Float32Array
    forward_states: Float32Array  # (rows, STATE_COUNT)
    backward_states: Float32Array
    protein_decoding: Float64Array  # (rows, DECODING_SIZE)
    envelope_decoding: Float64Array
    node_odds: Float32Array  # (nodes + 1, PADDED_RESIDUES): emission odds minus 1
    end_sums: Float32Array  # (rows, stride): cumulative odds of the states in which a domain can end
    usage: Float32Array  # (slots,): the expected number of residues that each node emits
    null2_odds: Float32Array  # (PADDED_RESIDUES,): of one domain, minus 1
    null2_scores: Float64Array  # (positions,)
    segments: Int32Array  # (segments, SEGMENT_SIZE)
    counters: Int32Array
    envelopes: Int32Array  # (envelopes, ENVELOPE_SIZE)


MATRICES = ("forward", "backward", "end_sums")  # the fields of `Workspace` whose size depends on the pair
ARRAY_BYTES = 1 << 22  # of the other fields: enough for 100,000 residues or MAX_NODES nodes

# The columns of a pair's result, then of a domain. Scores are in nats.
FALLBACK = 0  # nonzero if rounding could make HMMER decide differently, or if the pair exceeds a limit
PROTEIN_SCORE, PROTEIN_NULL2 = 1, 2
BIAS_ODDS = 3  # of the bias filter's composition model
MSV_ODDS = 4  # of the best chain of ungapped segments in any alignment
VITERBI_ODDS = 5  # of the best part of any alignment, with its entry probability
RESULT_SIZE = 6
PAIR, ALI_FROM, ALI_TO, ENV_FROM, ENV_TO, HMM_FROM, HMM_TO, SCORE, NULL2, DOMAIN_SIZE = range(10)
