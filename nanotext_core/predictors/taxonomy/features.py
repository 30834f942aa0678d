"""Features of a genome and a candidate, one of its nearest reference genomes, for the taxonomy classifier.

At each rank, a candidate's ingroup is the other neighbours of its taxon, and its outgroup is the rest.
"""

import numpy as np

from nanotext_core.core.features import Floats, Mask
from nanotext_core.core.lineages import FAMILY, SPECIES
from nanotext_core.reference.count_index import CountIndex
from nanotext_core.reference.neighbourhood import Neighbourhood

CANDIDATE_COUNT = 5
_GROUP_MEAN_SIZE = 3  # the nearest members of a group, over which a mean is taken
# Offsets that keep logarithms and quotients finite. The stored classifiers depend on them.
_SIMILARITY_CEILING, _OVERLAP_CEILING = 1.002, 1.003
_OBSERVED_OFFSET, _COMPLETENESS_OFFSET, _SURPLUS_OFFSET = 0.02, 0.01, 0.003
_PREVALENCE_OFFSET, _RARITY_OFFSET = np.float32(0.003), np.float32(0.01)
_FAMILY_PSEUDOCOUNT, _PREVALENCE_PSEUDOCOUNT, _TOTAL_PSEUDOCOUNT = 0.02, 0.1, 100


def compute_taxonomy_features(reference: CountIndex, neighbourhood: Neighbourhood) -> Floats:
    """Return (genomes, candidates, features). No feature names a taxon, so all apply to taxa added later."""
    similarity = neighbourhood.similarity.clip(min=0)
    nearest = similarity[:, :CANDIDATE_COUNT]
    taxa = reference.taxon_codes[neighbourhood.neighbours][:, :, :SPECIES]
    # The masks have shape (genomes, candidates, neighbours, ranks).
    is_named = (taxa[:, :CANDIDATE_COUNT, None] >= 0) & (taxa[:, None] >= 0)
    is_same_taxon = taxa[:, :CANDIDATE_COUNT, None] == taxa[:, None]
    is_other_genome = ~np.eye(nearest.shape[1], similarity.shape[1], dtype=bool)[None, :, :, None]
    groups = ingroup, _ = is_named & is_same_taxon & is_other_genome, is_named & ~is_same_taxon
    pairwise, imputed = _compute_neighbour_similarities(reference, neighbourhood)
    to_candidate, low_ranks = imputed[:, :CANDIDATE_COUNT, None], np.s_[:, :, FAMILY - 1 :]
    pairs = _compute_pair_features(reference, neighbourhood)
    genome = np.column_stack(
        [
            np.log(np.count_nonzero(neighbourhood.counts, axis=1) + 1),
            neighbourhood.completeness,
            np.log(neighbourhood.observed_fraction + _OBSERVED_OFFSET),
            # Split genes hit the wrong member of a clan, so like contamination they add unexpected families.
            neighbourhood.contamination + neighbourhood.split_fraction,
            similarity[:, 0],
            _compute_signed_sqrt(similarity[:, 0] - similarity[:, -1]),
        ]
    )
    gap_to_nearest = _compute_signed_sqrt(nearest - nearest[:, :1])
    columns = [
        np.broadcast_to(genome[:, None], (*nearest.shape, genome.shape[1])),
        np.stack([nearest, np.log(_SIMILARITY_CEILING - nearest), gap_to_nearest], axis=2),
        *(_compute_margins(nearest[:, :, None], similarity[:, None], group) for group in groups),
        np.log1p(ingroup.sum(axis=2)),
        # Whether the genome is nearer to a candidate than the candidate's ingroup and outgroup are.
        *(_compute_margins(to_candidate, pairwise, group)[low_ranks] for group in groups),
        # A genome outside a taxon is about as far from all of its members as from the outgroup.
        *(_compute_group_means(imputed[:, None] - pairwise, group)[low_ranks] for group in groups),
        np.log(_SIMILARITY_CEILING - to_candidate),
        pairs,
        pairs - pairs.mean(axis=1, keepdims=True),
    ]
    return np.concatenate(columns, axis=2, dtype=np.float32)


def _compute_neighbour_similarities(
    reference: CountIndex, neighbourhood: Neighbourhood
) -> tuple[Floats, Floats]:
    """Return the neighbours' cosines with each candidate, and with the genome's imputed counts.

    The shapes are (genomes, candidates, neighbours) and (genomes, neighbours).
    """
    rows, head = [], slice(CANDIDATE_COUNT + 1)
    for imputed, neighbours in zip(neighbourhood.imputed_sqrt_counts, neighbourhood.neighbours, strict=True):
        points = np.vstack([imputed, reference.compute_sqrt_counts(neighbours)])
        points *= reference.family_weights
        norms = np.sqrt(np.vecdot(points, points)) + np.float32(1e-9)
        rows.append(points[head] @ points[1:].T / np.outer(norms[head], norms[1:]))
    cosines = np.array(rows, np.float32)
    return cosines[:, 1:], cosines[:, 0]


def _compute_margins(values: Floats, scores: Floats, group: Mask) -> Floats:
    """Compare `values` (genomes, candidates, 1) with the group's best of `scores` (..., neighbours), by rank.

    An empty group has the lowest score of all neighbours.
    """
    best = np.where(group, scores[..., None], scores.min(axis=2)[..., None, None]).max(axis=2)
    return _compute_signed_sqrt(values - best)


def _compute_group_means(scores: Floats, group: Mask) -> Floats:
    """Map (genomes, candidates, neighbours) to (genomes, candidates, ranks)."""
    nearest = group & (group.cumsum(axis=2) <= _GROUP_MEAN_SIZE)
    return np.asarray((scores[..., None] * nearest).sum(axis=2) / nearest.sum(axis=2).clip(min=1))


def _compute_signed_sqrt(differences: Floats) -> Floats:
    """Amplify small differences in similarity, which matter most."""
    return np.asarray(np.sign(differences) * np.sqrt(np.abs(differences)))


def _compute_pair_features(reference: CountIndex, neighbourhood: Neighbourhood) -> Floats:
    """Compare the counts of genomes and candidates, as (genomes, candidates, features).

    Families that only the genome has are the strongest evidence, since incompleteness cannot explain them.
    """
    prevalence = reference.prevalence
    rarity = -np.log(prevalence + _PREVALENCE_OFFSET) + _RARITY_OFFSET
    weightings = [np.ones_like(rarity), rarity, prevalence**2, prevalence**8, reference.family_weights**4]
    weights, rows = np.column_stack(weightings), []
    for index, candidates in enumerate(neighbourhood.neighbours[:, :CANDIDATE_COUNT]):
        counts = neighbourhood.counts[index]
        completeness = neighbourhood.completeness[index] + _COMPLETENESS_OFFSET
        candidate_counts = (reference.counts[candidates] * neighbourhood.searched[index]).astype(np.float32)
        total, candidate_totals = counts.sum() + 1, candidate_counts.sum(axis=1) + 1
        presence, candidate_presence = np.minimum(counts, 1), np.minimum(candidate_counts, 1)
        overlap = (candidate_presence * presence) @ weights
        smoothed = candidate_counts + _FAMILY_PSEUDOCOUNT + _PREVALENCE_PSEUDOCOUNT * prevalence
        columns = [
            np.log(_OVERLAP_CEILING - overlap / (presence @ weights + 1)),
            overlap / (candidate_presence @ weights + 1) / completeness,
            (np.log(smoothed) @ counts) / total - np.log(candidate_totals + _TOTAL_PSEUDOCOUNT),  # likelihood
            np.log(np.maximum(counts - candidate_counts, 0).sum(axis=1) / total + _SURPLUS_OFFSET),
            np.log(total / completeness / candidate_totals),
            np.log(candidate_totals),
        ]
        rows.append(np.column_stack(columns))
    return np.array(rows, np.float32)
