"""The default media method: taxon votes and a kernel ridge propose candidates, and MLPs rank them."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from nanotext_core.core.errors import NanotextError
from nanotext_core.core.features import Floats, Indices, Mask
from nanotext_core.core.lineages import GENUS, SPECIES
from nanotext_core.core.stored_keys import StoredKey
from nanotext_core.corpus.corpus import Corpus
from nanotext_core.numerics.dense import sigmoid
from nanotext_core.numerics.mlp import Mlp, fit_mlp
from nanotext_core.numerics.row_arrays import split_into_batches
from nanotext_core.numerics.sparse import CsrArrays, build_indicator_matrix
from nanotext_core.predictors.media.catalogue import MediaCatalogue, compute_variant_similarity
from nanotext_core.predictors.media.features import generate_candidates
from nanotext_core.predictors.media.kernel_ridge import MediaRidge, MediaRidgeFit
from nanotext_core.predictors.media.labels import MediaLabels
from nanotext_core.predictors.media.votes import HeldOutRecords, TaxonVotes, fit_taxon_votes
from nanotext_core.reference.calibration_set import CalibrationSet, build_holdout_mask
from nanotext_core.reference.count_index import CountIndex
from nanotext_core.reference.neighbourhood import Neighbourhood

MIN_SPECIES = 10
_MAX_RIDGE_ROWS, _MAX_EXAMPLES = 4000, 8000
_MLP_COUNT, _MLP_LAYERS, _MLP_UPDATES, _MLP_ALPHA = 2, (24,), 3000, 0.05
_BATCH_SIZE = 128
_MIN_SUPPORT = 0.1  # the total vote of a rank


class MediaRanking(NamedTuple):
    medium_indices: Indices  # (genomes, candidates), by descending probability
    probabilities: Floats  # (genomes, candidates): of a record for the genome's species
    has_support: Mask  # (genomes,): whether a relative of the neighbours, up to their phylum, has a record


@dataclass(frozen=True, eq=False)
class MediaRanker:
    votes: TaxonVotes
    ridge: MediaRidge
    variant_similarity: Annotated[CsrArrays, StoredKey("variants")]
    mlps: Annotated[tuple[Mlp, ...], StoredKey("networks")]

    def rank_media(
        self, catalogue: MediaCatalogue, reference: CountIndex, queries: Neighbourhood
    ) -> MediaRanking:
        taxon_rows, variants = self.votes.get_taxon_rows(reference), self.variant_similarity.matrix
        ridge_scores, parts = self.ridge.predict_scores(reference, queries), []
        for rows in split_into_batches(np.arange(len(queries)), _BATCH_SIZE):
            batch, scores = queries.take(rows), self.ridge.expand_scores(ridge_scores[rows], len(catalogue))
            votes = self.votes.compute_votes(taxon_rows, batch)
            candidates, features = generate_candidates(catalogue, variants, batch, votes, scores)
            logits = np.mean([mlp(features)[:, :, 0] for mlp in self.mlps], axis=0)
            order = np.arange(len(rows))[:, None], np.argsort(-logits, axis=1, kind="stable")
            support = np.max([table[:, : len(catalogue)].sum(axis=1) for table in votes[:-1]], axis=0)
            parts.append((candidates[order], sigmoid(logits[order]), support > _MIN_SUPPORT))
        return MediaRanking(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))


def fit_ranker(
    catalogue: MediaCatalogue,
    labels: MediaLabels,
    corpus: Corpus,
    reference: CountIndex,
    calibration_set: CalibrationSet,
    seed: int = 0,
) -> MediaRanker:
    """Train the MLPs by stacking: on calibration genomes, without the records of their held-out relatives."""
    targets = labels.build_species_indicator(corpus) @ labels.medium_fractions
    has_record, representatives = targets.sum(axis=1) > 0, corpus.select_representatives(1)
    species_count, medium_count = has_record[representatives].sum(), len(np.unique(targets.indices))
    if species_count < MIN_SPECIES or medium_count < 2:
        raise NanotextError(
            f"the culture records give {medium_count} media to {species_count} species of the corpus; "
            f"training needs at least 2 media and {MIN_SPECIES} species"
        )
    taxon_votes, membership, values = fit_taxon_votes(labels, corpus, reference)
    taxa, reference_rows = taxon_votes.get_taxon_rows(reference), reference.get_rows(corpus.features.genomes)
    rows = reference_rows[representatives]
    rows = rows[(membership @ labels.values[:, 0])[taxa[rows, GENUS:]].any(axis=1)]
    rows = np.sort(np.random.default_rng(seed).permutation(rows)[:_MAX_RIDGE_ROWS])
    species, genus = membership[taxa[rows, SPECIES]], membership[taxa[rows, GENUS]]
    ridge = MediaRidgeFit(labels, reference, rows, species, genus)
    variants = CsrArrays.from_csr(compute_variant_similarity(catalogue))

    examples = calibration_set.select_labelled(has_record, "culture records").take_first(_MAX_EXAMPLES)
    held_out = build_indicator_matrix(labels.find_held_out_rows(examples, corpus), len(labels.names))
    holdout_mask = build_holdout_mask(reference, reference_rows[examples.corpus_rows], examples.holdout_ranks)
    ridge_scores = ridge.predict_held_out(examples.neighbourhood, holdout_mask, held_out)
    feature_parts, hit_parts = [], []
    for rows in split_into_batches(np.arange(len(examples.corpus_rows)), _BATCH_SIZE):
        batch = examples.neighbourhood.take(rows)
        scores = ridge.model.expand_scores(ridge_scores[rows], len(catalogue))
        votes = taxon_votes.compute_votes(taxa, batch, HeldOutRecords(held_out[rows], membership, values))
        candidates, features = generate_candidates(catalogue, variants.matrix, batch, votes, scores)
        feature_parts.append(features.reshape(-1, features.shape[2]))
        hit_parts.append(np.take_along_axis(targets[examples.corpus_rows[rows]].toarray(), candidates, 1) > 0)
    features, is_hit = np.concatenate(feature_parts), np.concatenate(hit_parts).ravel()
    if is_hit.all() or not is_hit.any():
        raise NanotextError("the culture records give every genome the same media")
    seeds = range(seed, seed + _MLP_COUNT)
    mlps = tuple(fit_mlp(features, is_hit, _MLP_LAYERS, _MLP_UPDATES, _MLP_ALPHA, seed) for seed in seeds)
    return MediaRanker(taxon_votes, ridge.model, variants, mlps)
