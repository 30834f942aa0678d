"""Candidate media for a genome, and the features by which the ranker scores them."""

import numpy as np
from scipy.sparse import csr_array

from nanotext_core.core.features import Floats, Indices
from nanotext_core.numerics.dense import normalize_rows, select_top_k
from nanotext_core.predictors.media.catalogue import MediaCatalogue
from nanotext_core.reference.neighbourhood import Neighbourhood

CANDIDATE_COUNT = 40
_NAME_MATCH_WEIGHT = 0.3  # of a medium named after a taxon, relative to a culture record
_USAGE_PSEUDOCOUNT = 0.02
_MIN_PRIOR_WEIGHT = 1e-4
_MIN_USAGE = 0.01  # below it, a medium counts as having no record
# Media above this score pass a part of it on to their variants.
_MIN_PARENT_SCORE, _VARIANT_WEIGHT = 0.005, 0.02
# Offsets that keep logarithms and ratios finite.
_SCORE_OFFSET, _RATIO_OFFSET, _USAGE_OFFSET, _MAX_SIMILARITY = 3e-3, 1e-3, 0.3, 1.01


def generate_candidates(
    catalogue: MediaCatalogue,
    variant_similarity: csr_array,
    neighbourhood: Neighbourhood,
    votes: list[csr_array],
    ridge_scores: Floats,
) -> tuple[Indices, Floats]:
    """Return the candidates (genomes, candidates) and their features (genomes, candidates, features).

    `votes` is from `TaxonVotes.compute_votes`. `ridge_scores` is (genomes, media), NaN for media that the
    ridge omits. No feature identifies a medium.
    """
    *record_votes, totals = (table[:, : len(catalogue)] for table in votes)
    name_votes = [table[:, len(catalogue) :] for table in votes[2:-1]]  # from the genus to the phylum
    support = np.stack([table.sum(axis=1).clip(0, 1) for table in record_votes], axis=1)
    usage = totals.toarray().clip(min=0)
    global_prior = (usage + _USAGE_PSEUDOCOUNT) / (usage + _USAGE_PSEUDOCOUNT).sum(axis=1, keepdims=True)
    class_prior = _apply_backoff(record_votes[-2:], name_votes[-2:], global_prior)
    genus_prior = _apply_backoff(record_votes[3:-2], name_votes[1:-2], class_prior)
    # The mean vote of the species and the genus.
    local = (record_votes[0] + record_votes[1] + record_votes[2] + record_votes[3]).toarray().clip(min=0) / 4
    lift = class_prior / global_prior  # discounts a common medium in a class that is never grown on it
    ridge = np.where(np.isnan(ridge_scores), genus_prior, ridge_scores.clip(min=0) * lift.clip(max=1))
    scores = (ridge + genus_prior + local) / 3
    variant_scores = (csr_array(scores * (scores > _MIN_PARENT_SCORE)).sqrt() @ variant_similarity).toarray()
    candidates = select_top_k(scores + _VARIANT_WEIGHT * variant_scores, CANDIDATE_COUNT)

    def gather_candidates(*tables: Floats | csr_array) -> Floats:
        dense = (table.toarray() if isinstance(table, csr_array) else table for table in tables)
        return np.stack([np.take_along_axis(table, candidates, 1) for table in dense], axis=2).clip(min=0)

    candidate_votes, candidate_usage = gather_candidates(*record_votes), gather_candidates(usage)
    candidate_scores = gather_candidates(ridge, scores, genus_prior, variant_scores, *name_votes)
    directions, collections = normalize_rows(catalogue.vectors), catalogue.collection_codes
    recipe_similarity = np.vecdot(normalize_rows(scores @ directions)[:, None], directions[candidates])
    # Records may cover only some collections, so the lack of a record means more in one than in another.
    membership = (collections[:, None] == np.arange(collections.max() + 1)).astype(np.float32)
    coverage = (usage > _MIN_USAGE) @ membership / membership.sum(axis=0)
    log_distance = np.log(_MAX_SIMILARITY - neighbourhood.similarity[:, 0])
    genome_features = np.column_stack([support, log_distance, neighbourhood.completeness, scores.max(axis=1)])
    columns = [
        np.sqrt(candidate_votes),
        np.log(candidate_votes / (support[:, None] + _RATIO_OFFSET) + _SCORE_OFFSET),
        np.sqrt(candidate_scores),
        np.log(candidate_scores + _SCORE_OFFSET),
        np.log(gather_candidates(lift) + _RATIO_OFFSET),
        np.log(candidate_usage * gather_candidates(lift).clip(max=1) + _USAGE_OFFSET),
        candidate_usage < _MIN_USAGE,
        np.stack([recipe_similarity, np.take_along_axis(coverage, collections[candidates], 1)], axis=2),
        np.broadcast_to(genome_features[:, None], (*candidates.shape, genome_features.shape[1])),
    ]
    return candidates, np.concatenate(columns, axis=2, dtype=np.float32)


def _apply_backoff(record_votes: list[csr_array], name_votes: list[csr_array], prior: Floats) -> Floats:
    """Update `prior` (genomes, media) from the highest rank down. Uncast votes go to the rank above."""
    for records, names in zip(record_votes[::-1], name_votes[::-1], strict=True):
        prior_weight = (1 - records.sum(axis=1)).clip(min=_MIN_PRIOR_WEIGHT)[:, None]
        prior = (records + _NAME_MATCH_WEIGHT * names).toarray().clip(min=0) + prior_weight * prior
        prior /= prior.sum(axis=1, keepdims=True)
    return prior
