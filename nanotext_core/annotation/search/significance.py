"""HMMER's bit scores, E-values and thresholds for the kernels' results, with bounds on the rounding error."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nanotext_core.annotation.search.kernels import layout
from nanotext_core.core.features import Mask
from nanotext_core.pfam.library_file import ProfileCatalogue
from nanotext_core.pfam.overlaps import Hit, round_hit_scores

DATABASE_SIZE = 20_000  # HMMER's Z: about the size of Pfam-A, and fixed so that all E-values are comparable
_NATS_PER_BIT = np.log(2)
_NULL2_LOG_PRIOR = np.log(1 / 256)
_F1, _F2, _F3 = 0.02, 1e-3, 1e-5  # the P-value thresholds of HMMER's MSV, Viterbi and Forward filters
_MSV_ROUNDING, _VITERBI_ROUNDING = 2.0, 0.1  # bits that the filters' integer arithmetic may lose
_MSV_OVERFLOW_BITS = 65 / 3  # from which the MSV filter's bytes always overflow, which passes a pair
_LOGSUM_STEPS = 1000  # per nat, in the lookup table with which HMMER adds logarithms
# How far, in nats, HMMER's floats deviate from the kernels': over three standard deviations, on four genomes.
_ERROR, _ERROR_PER_NAT, _ERROR_PER_RESIDUE, _NULL2_ERROR = 1e-5, 2e-7, 8e-8, 1.3e-7
_ERROR_SIGNS = np.array([[-1], [0], [1]])

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


def compute_min_forward(bits: Floats, lengths: Integers) -> Floats:
    """Return the Forward score in nats below which neither a protein nor any of its domains gets `bits`."""
    return np.asarray((bits - 1) * _NATS_PER_BIT + _compute_null_score(lengths))


def select_hits(
    catalogue: ProfileCatalogue,
    profiles: Integers,
    proteins: Integers,
    lengths: Integers,
    results: Floats,
    domains: Floats,
) -> tuple[list[Hit], Mask]:
    """Return the hits of the unambiguous pairs, and a mask of the pairs that need the HMMER fallback.

    `results` has shape (pairs, RESULT_SIZE), `domains` (domains, DOMAIN_SIZE), and the other arrays (pairs,).
    """
    coordinates = domains[:, : layout.SCORE].astype(np.int64)
    pair, is_ambiguous = coordinates[:, layout.PAIR], results[:, layout.FALLBACK] != 0
    spans = coordinates[:, layout.ENV_TO] - coordinates[:, layout.ENV_FROM] + 1
    nats, null2 = domains[:, layout.SCORE], domains[:, layout.NULL2]
    domain_bits = _compute_bits(nats, null2, spans, lengths[pair])

    # A protein scores the better of its full length, and the sum of the domains that beat their null2 score.
    sums = [np.bincount(pair, values * (nats > null2), len(profiles)) for values in (nats, null2, spans)]
    sum_bits = np.where(sums[2] > 0, _compute_bits(sums[0], sums[1], sums[2], lengths), -np.inf)
    full_nats, full_null2 = results[:, layout.PROTEIN_SCORE], results[:, layout.PROTEIN_NULL2]
    protein_bits = np.maximum(_compute_bits(full_nats, full_null2, lengths, lengths), sum_bits)[:, pair]
    protein_threshold, domain_threshold = catalogue.gathering_thresholds[profiles[pair]].T
    must_pass, _, may_pass = (protein_bits >= protein_threshold) & (domain_bits >= domain_threshold)
    must_pass &= _must_pass_filters(catalogue, profiles[pair], lengths[pair], results[pair])
    is_ambiguous[pair[may_pass & ~must_pass]] = True
    # HMMER drops one of two domains that have the same alignment.
    alignments, copies = np.unique(coordinates[:, : layout.ALI_TO + 1], axis=0, return_counts=True)
    is_ambiguous[alignments[copies > 1, layout.PAIR]] = True

    bits, (pair, ali_from, ali_to, *extents) = domain_bits[:, may_pass], coordinates[may_pass].T
    tau, slope = catalogue.calibration[profiles[pair], 4:].astype(np.float64).T
    evalues = DATABASE_SIZE * np.exp(-slope * np.maximum(bits - tau, 0))
    lows, highs = (map(round_hit_scores, bits[side].tolist(), evalues[side].tolist()) for side in (0, 2))
    is_ambiguous[pair[np.array([low != high for low, high in zip(lows, highs, strict=True)], bool)]] = True
    columns = proteins[pair], ali_from, ali_to, profiles[pair], bits[1], evalues[1], *extents
    return list(map(Hit, *(column[~is_ambiguous[pair]].tolist() for column in columns))), is_ambiguous


def _compute_null_score(lengths: Integers) -> Floats:
    loop = _compute_loop_probability(lengths, 1)
    return np.asarray(lengths * np.log(loop) + np.log1p(-loop))


def _compute_loop_probability(lengths: Integers, exit_count: int) -> Floats:
    """Return the probability of one more residue, rounded as in HMMER: the error adds up over a protein."""
    return (lengths / (lengths + exit_count)).astype(np.float32).astype(np.float64)


def _compute_bits(nats: NDArray[Any], null2: NDArray[Any], spans: NDArray[Any], lengths: Integers) -> Floats:
    """Return shape (3, scores): the lowest bit score that HMMER may get, the most likely and the highest."""
    odds = _NULL2_LOG_PRIOR + null2 - _ERROR_SIGNS * (_ERROR + _NULL2_ERROR * spans**1.5)
    bias = np.maximum(odds, 0) + np.logaddexp(0, -np.floor(abs(odds) * _LOGSUM_STEPS) / _LOGSUM_STEPS)
    nats = nats + _ERROR_SIGNS * (_ERROR + _ERROR_PER_RESIDUE * spans + _ERROR_PER_NAT * abs(nats))
    flanks = (lengths - spans) * np.log(_compute_loop_probability(lengths, 3))
    return np.asarray((nats + flanks - _compute_null_score(lengths) - bias) / _NATS_PER_BIT)


def _must_pass_filters(
    catalogue: ProfileCatalogue, profiles: Integers, lengths: Integers, results: Floats
) -> Mask:
    """Return whether the alignments prove that a pair passes HMMER's filters, which can only score higher."""
    nodes, null = catalogue.lengths[profiles].astype(np.float64), _compute_null_score(lengths)
    ungapped, gapped, bias = np.log(results[:, [layout.MSV_ODDS, layout.VITERBI_ODDS, layout.BIAS_ODDS]]).T
    move, bias = np.log(3 / (lengths + 3)), bias / _NATS_PER_BIT
    flanks = np.log(0.5) + 2 * move - 3 - null
    msv_mu, msv_slope, viterbi_mu, viterbi_slope, tau, slope = catalogue.calibration[profiles].T
    entered = ungapped + np.log(2 / (nodes * (nodes + 1))) - _MSV_ROUNDING * _NATS_PER_BIT
    overflows = entered + move > _MSV_OVERFLOW_BITS * _NATS_PER_BIT
    msv = np.where(overflows, np.inf, (entered + flanks) / _NATS_PER_BIT)
    viterbi = (gapped + flanks) / _NATS_PER_BIT - _VITERBI_ROUNDING
    forward = (results[:, layout.PROTEIN_SCORE] - null) / _NATS_PER_BIT - _VITERBI_ROUNDING
    passes_f1 = msv > np.maximum(bias, 0) + _invert_gumbel(msv_mu, msv_slope, _F1)
    passes_f2 = msv > bias + _invert_gumbel(msv_mu, msv_slope, _F2)
    passes_f2 |= viterbi > bias + _invert_gumbel(viterbi_mu, viterbi_slope, _F2)
    return np.asarray(passes_f1 & passes_f2 & (forward > bias + tau - np.log(_F3) / slope))


def _invert_gumbel(mu: Floats, slope: Floats, pvalue: float) -> Floats:
    return np.asarray(mu - np.log(-np.log1p(-pvalue)) / slope)
