"""HMMER's posterior heuristics for the regions of a protein that hold domains."""

from typing import Any

from nanotext_core.annotation.jit.extensions import kernel
from nanotext_core.annotation.search.kernels.forward import BEGUN, DECODING_SIZE, ENDED

_TRIGGER_THRESHOLD, _EDGE_THRESHOLD, _MULTIDOMAIN_THRESHOLD = 0.25, 0.10, 0.20  # HMMER's rt1, rt2 and rt3
_TOLERANCE = 5e-6


@kernel
def find_next_region(decoded: Any, offset: int, length: int) -> tuple[int, int, bool]:
    """Return the start and stop of the first region after `offset`, and whether rounding could move them.

    Both are `length` if no region is left.
    """
    start, is_triggered, is_ambiguous = offset, False, False
    for row in range(offset + 1, length + 1):
        if is_triggered:
            continuing = _count_open_domains(decoded, row, row)
            is_ambiguous |= abs(continuing - _EDGE_THRESHOLD) < _TOLERANCE
            if continuing < _EDGE_THRESHOLD:
                return start, row, is_ambiguous
        else:
            continued = _count_open_domains(decoded, row - 1, row - 1)
            occupancy = _count_open_domains(decoded, row, row - 1)
            is_ambiguous |= abs(continued - _EDGE_THRESHOLD) < _TOLERANCE
            is_ambiguous |= abs(occupancy - _TRIGGER_THRESHOLD) < _TOLERANCE
            start = row - 1 if continued < _EDGE_THRESHOLD else start
            is_triggered = occupancy >= _TRIGGER_THRESHOLD
    return length, length, is_ambiguous


@kernel
def is_multidomain_region(decoded: Any, start: int, stop: int) -> tuple[bool, bool]:
    """Return whether one domain may end before another begins, and whether rounding could change that."""
    expected = 0.0
    for row in range(start + 1, stop + 1):
        ended = decoded[row * DECODING_SIZE + ENDED] - decoded[start * DECODING_SIZE + ENDED]
        to_begin = decoded[stop * DECODING_SIZE + BEGUN] - decoded[(row - 1) * DECODING_SIZE + BEGUN]
        expected = max(expected, min(ended, to_begin))
    return expected >= _MULTIDOMAIN_THRESHOLD, abs(expected - _MULTIDOMAIN_THRESHOLD) < _TOLERANCE


@kernel
def _count_open_domains(decoded: Any, begun_by: int, ended_by: int) -> float:
    return float(decoded[begun_by * DECODING_SIZE + BEGUN] - decoded[ended_by * DECODING_SIZE + ENDED])
