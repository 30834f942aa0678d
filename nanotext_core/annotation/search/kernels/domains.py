"""HMMER's domain definition: from a pair's Forward score to each domain's envelope, score and alignment."""

import math
from typing import Any

from nanotext_core.annotation.jit.extensions import kernel, offset_pointer
from nanotext_core.annotation.search.kernels import forward, layout
from nanotext_core.annotation.search.kernels.alignment import align_envelope
from nanotext_core.annotation.search.kernels.clusters import ENVELOPE_SIZE, KEPT, cluster_segments
from nanotext_core.annotation.search.kernels.forward import Target, get_stride, make_target
from nanotext_core.annotation.search.kernels.layout import NULL2, PROTEIN_NULL2, Workspace
from nanotext_core.annotation.search.kernels.null2 import compute_null2_score
from nanotext_core.annotation.search.kernels.profile import Shape
from nanotext_core.annotation.search.kernels.regions import find_next_region, is_multidomain_region
from nanotext_core.annotation.search.kernels.traceback import SAMPLE_COUNT, START, STOP, sample_traces


@kernel
def define_domains(
    work: Workspace, shape: Shape, protein: Target, min_score: float, result: Any, domains: Any, capacity: int
) -> int:
    """Fill `result` and `domains`. Return the domain count, or -1 to fall back to HMMER."""
    score = result[layout.PROTEIN_SCORE] = forward.run_forward(work, shape.width, protein, 0)
    if score < min_score:
        return 0
    if not forward.run_backward(work, shape.width, protein, 0, score, work.protein_decoding):
        return -1
    count = stop = 0
    while True:
        start, stop, is_ambiguous = find_next_region(work.protein_decoding, stop, protein.length)
        is_multidomain, is_borderline = is_multidomain_region(work.protein_decoding, start, stop)
        if is_ambiguous or is_borderline or (stop - start + 2) * get_stride(shape.width) > layout.MAX_CELLS:
            return -1
        if start == stop:
            return count
        region = make_target(protein.residues, start, stop, protein.length, 1)
        envelope_count = _find_envelopes(work, shape, region, is_multidomain)
        if envelope_count < 0 or count + envelope_count > capacity:
            return -1
        for index in range(envelope_count):
            envelope = offset_pointer(work.envelopes, index * ENVELOPE_SIZE)
            domain = offset_pointer(domains, count * layout.DOMAIN_SIZE)
            if envelope[KEPT]:
                first, last = envelope[START] - 1, envelope[STOP]
                if not _score_envelope(work, shape, protein, start + first, start + last, domain, result):
                    return -1
                if is_multidomain:
                    domain[NULL2] = _sum_range(work.null2_scores, first, last)
                else:
                    domain[NULL2] = compute_null2_score(work, shape, region)
                    result[PROTEIN_NULL2] += domain[NULL2]
                count += 1
        if is_multidomain:
            result[PROTEIN_NULL2] += _sum_range(work.null2_scores, 0, region.length)


@kernel
def _find_envelopes(work: Workspace, shape: Shape, region: Target, is_multidomain: bool) -> int:
    """Fill `envelopes`, and `null2_scores` if multidomain. Return the envelope count, or -1 to fall back."""
    if not is_multidomain:
        work.envelopes[START], work.envelopes[STOP], work.envelopes[KEPT] = 1, region.length, True
        return 1
    segment_count = sample_traces(work, shape, region)
    if segment_count < 0:
        return -1
    for position in range(region.length):
        work.null2_scores[position] = math.log(work.null2_scores[position] / SAMPLE_COUNT)
    return cluster_segments(work, segment_count)


@kernel
def _score_envelope(
    work: Workspace, shape: Shape, protein: Target, start: int, stop: int, domain: Any, result: Any
) -> bool:
    """Set the score and coordinates of the one domain in an envelope. Return False to fall back to HMMER."""
    envelope, stride = make_target(protein.residues, start, stop, protein.length, 0), get_stride(shape.width)
    score = domain[layout.SCORE] = forward.run_forward(work, shape.width, envelope, stride)
    is_precise = forward.run_backward(work, shape.width, envelope, stride, score, work.envelope_decoding)
    if not (is_precise and align_envelope(work, shape, envelope, domain, result)):
        return False
    domain[layout.ENV_FROM], domain[layout.ENV_TO] = start + 1, stop
    domain[layout.ALI_FROM] += start
    domain[layout.ALI_TO] += start
    return True


@kernel
def _sum_range(values: Any, start: int, stop: int) -> float:
    total = 0.0
    for index in range(start, stop):
        total += values[index]
    return total
