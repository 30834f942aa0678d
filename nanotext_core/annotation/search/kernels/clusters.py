"""HMMER's single-linkage clustering of the sampled segments of a multidomain region into envelopes."""

from typing import Any

from nanotext_core.annotation.jit.extensions import kernel, offset_pointer
from nanotext_core.annotation.search.kernels import traceback
from nanotext_core.annotation.search.kernels.layout import Workspace
from nanotext_core.annotation.search.kernels.traceback import FIRST_NODE, LAST_NODE, SEGMENT_SIZE, START, STOP

SUPPORT, KEPT, ENVELOPE_SIZE = range(STOP + 1, STOP + 4)  # an envelope has these after its START and STOP
_MAX_DIAGONAL_DIFFERENCE = 4


@kernel
def cluster_segments(work: Workspace, segment_count: int) -> int:
    """Fill `envelopes` and return their count, or -1 on a tie."""
    clustered, count = 0, 0
    while clustered < segment_count:
        cluster = offset_pointer(work.segments, clustered * SEGMENT_SIZE)
        size = _grow_cluster(cluster, segment_count - clustered)
        envelope = offset_pointer(work.envelopes, count * ENVELOPE_SIZE)
        count += _set_envelope(cluster, size, work.counters, envelope)
        clustered += size
    for index in range(count):
        for other_index in range(count):
            envelope = offset_pointer(work.envelopes, index * ENVELOPE_SIZE)
            other = offset_pointer(work.envelopes, other_index * ENVELOPE_SIZE)
            if index != other_index and _are_overlapping(envelope, other, START, 1):
                if envelope[SUPPORT] == other[SUPPORT] and envelope[START] == other[START]:
                    return -1
                if (envelope[SUPPORT], envelope[START]) < (other[SUPPORT], other[START]):
                    envelope[KEPT] = False
    return count


@kernel
def _grow_cluster(segments: Any, count: int) -> int:
    """Move the first segment's cluster to the front, breadth first, and return its size."""
    visited, size = 0, 1
    while visited < size:
        frontier, frontier_size = offset_pointer(segments, visited * SEGMENT_SIZE), size - visited
        visited = size
        start, stop, min_length = _measure_extent(frontier, frontier_size)
        for index in range(size, count):
            candidate = offset_pointer(segments, index * SEGMENT_SIZE)
            overlap = min(stop, candidate[STOP]) - max(start, candidate[START]) + 1
            is_near = _is_enough_overlap(overlap, min(min_length, _get_length(candidate, START)))
            if is_near and _is_linked_to_any(candidate, frontier, frontier_size):
                destination = offset_pointer(segments, size * SEGMENT_SIZE)
                for field in range(SEGMENT_SIZE):
                    candidate[field], destination[field] = destination[field], candidate[field]
                size += 1
    return size


@kernel
def _measure_extent(segments: Any, count: int) -> tuple[int, int, int]:
    start, stop, min_length = segments[START], segments[STOP], _get_length(segments, START)
    for index in range(1, count):
        segment = offset_pointer(segments, index * SEGMENT_SIZE)
        start, stop = min(start, segment[START]), max(stop, segment[STOP])
        min_length = min(min_length, _get_length(segment, START))
    return start, stop, min_length


@kernel
def _is_linked_to_any(segment: Any, others: Any, count: int) -> bool:
    for index in range(count):
        other = offset_pointer(others, index * SEGMENT_SIZE)
        if _are_overlapping(segment, other, START, 1) and _are_overlapping(segment, other, FIRST_NODE, 0):
            start_difference = segment[START] - segment[FIRST_NODE] - other[START] + other[FIRST_NODE]
            stop_difference = segment[STOP] - segment[LAST_NODE] - other[STOP] + other[LAST_NODE]
            if min(abs(start_difference), abs(stop_difference)) <= _MAX_DIAGONAL_DIFFERENCE:
                return True
    return False


@kernel
def _are_overlapping(first: Any, second: Any, field: int, inclusive: int) -> bool:
    """Compare the spans that start at `field`. For nodes, HMMER counts the overlap without its last one."""
    overlap = min(first[field + 1], second[field + 1]) - max(first[field], second[field]) + inclusive
    return _is_enough_overlap(overlap, min(_get_length(first, field), _get_length(second, field)))


@kernel
def _is_enough_overlap(overlap: int, min_length: int) -> bool:
    return 5 * overlap >= 4 * min_length


@kernel
def _get_length(segment: Any, field: int) -> int:
    return int(segment[field + 1] - segment[field] + 1)


@kernel
def _set_envelope(cluster: Any, size: int, counts: Any, envelope: Any) -> bool:
    """Set a cluster's consensus envelope. Return False unless it occurs in a quarter of the traces."""
    _count_values(cluster, size, traceback.SAMPLE, counts)
    support = 0
    for member in range(size):
        sample = cluster[member * SEGMENT_SIZE + traceback.SAMPLE]
        support, counts[sample] = support + (counts[sample] > 0), 0
    if 4 * support < traceback.SAMPLE_COUNT:
        return False
    start = _choose_endpoint(cluster, size, START, -1, support, counts)
    stop = _choose_endpoint(cluster, size, STOP, 1, support, counts)
    first_node = _choose_endpoint(cluster, size, FIRST_NODE, -1, support, counts)
    last_node = _choose_endpoint(cluster, size, LAST_NODE, 1, support, counts)
    envelope[START], envelope[STOP], envelope[SUPPORT], envelope[KEPT] = start, stop, support, True
    return start <= stop and first_node <= last_node


@kernel
def _choose_endpoint(cluster: Any, size: int, field: int, direction: int, support: int, counts: Any) -> int:
    """Return the outermost value of `field` whose count is at least 2% of `support`, or else the mode."""
    _count_values(cluster, size, field, counts)
    outermost, mode = 0, cluster[field]
    for member in range(size):
        value = cluster[member * SEGMENT_SIZE + field]
        if 50 * counts[value] >= support and (not outermost or direction * value > direction * outermost):
            outermost = value
        if (counts[value], mode) > (counts[mode], value):
            mode = value
    return outermost if outermost else mode


@kernel
def _count_values(cluster: Any, size: int, field: int, counts: Any) -> None:
    for member in range(size):
        counts[cluster[member * SEGMENT_SIZE + field]] = 0
    for member in range(size):
        counts[cluster[member * SEGMENT_SIZE + field]] += 1
