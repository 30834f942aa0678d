"""Aggregation of genomes and their abundances into samples.

A sample has a mean vector and a prevalence for each family. Prevalence weights the members by the square root
of their abundance, so that the dominant members do not mask the others.
"""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from nanotext_core.core.errors import NanotextError
from nanotext_core.core.features import EmbeddedBatch, Floats, Indices, Mask
from nanotext_core.core.records import FAILED, OK, UNKNOWN
from nanotext_core.formats.labels.abundances import Abundances
from nanotext_core.io.id_matching import match_ids
from nanotext_core.predictors.community.sample_batch import PREVALENCE_SCALE, SampleBatch

log = logging.getLogger(__name__)

DEFAULT_METHOD, PAPER_METHOD = AGGREGATION_METHODS = ("shares", "paper")
# With 30% of a MAG survey's members, only half of the 90% intervals held the measured water temperature.
MIN_MATCHED_FRACTION = 0.5
_MIN_SEARCHED_WEIGHT = 0.5  # of a sample's members, for a family to count as searched in the sample
_PAPER_MEMBER_COUNT = 10
_MEMBER_BLOCK_SIZE = 2048


@dataclass(frozen=True, eq=False)
class CommunityMembers:
    """Genomes, or taxa that are represented by the mean of their genomes."""

    names: tuple[str, ...]
    families: tuple[str, ...]
    vectors: Floats  # (members, dimensions)
    presence: Mask | Floats  # (members, families)
    searched: Mask  # (members, families)


@dataclass(frozen=True, eq=False)
class Communities:
    members: CommunityMembers
    samples: tuple[str, ...]
    abundances: NDArray[np.float64]  # (samples, members)
    total_abundances: NDArray[np.float64]  # (samples,), including the table's unmatched ids

    def __post_init__(self) -> None:
        for sample, count in Counter(self.samples).items():
            if count > 1 or not sample:
                raise NanotextError(f"sample names must be unique and not empty, got {count} of {sample!r}")

    @property
    def matched_fractions(self) -> NDArray[np.float64]:
        """The fraction of each sample's abundance that is in `members`; NaN for an empty sample."""
        totals = np.where(self.total_abundances > 0, self.total_abundances, np.nan)
        return np.asarray(self.abundances.sum(axis=1) / totals)


def collect_genome_members(batches: Iterable[EmbeddedBatch], families: tuple[str, ...]) -> CommunityMembers:
    """Collect the genomes whose status is OK."""
    names: list[str] = []
    vectors, presence, searched = [], [], []
    for batch in batches:
        if batch.entity != "genomes":
            raise NanotextError(f"communities are made of genomes, and these are vectors of {batch.entity}")
        rows = np.flatnonzero([status == OK for status in batch.profiles.status])
        features = batch.profiles.take(rows).reindex_families(families)
        names += features.genomes
        vectors.append(batch.vectors[rows])
        presence.append((features.counts > 0) & features.searched_mask)
        searched.append(features.searched_mask)
    if not names:
        raise NanotextError("no genome in the vector file has a vector")
    if duplicates := [name for name, count in Counter(names).items() if count > 1]:
        raise NanotextError(f"the genome {duplicates[0]!r} is in more than one vector file")
    arrays = np.vstack(vectors), np.vstack(presence), np.vstack(searched)
    return CommunityMembers(tuple(names), families, *arrays)


def match_table_members(table: Abundances, ids: Sequence[str]) -> tuple[Abundances, Indices]:
    """Return the orientation of `table` that matches more `ids`, and each member's index in them, or -1."""
    orientations = ((oriented, match_ids(oriented.members, ids)) for oriented in (table, table.transpose()))
    return max(orientations, key=lambda pair: int((pair[1] >= 0).sum()))


def link_genomes(table: Abundances, members: CommunityMembers) -> Communities:
    """Join `table` to `members` by id. The genomes may be the table's rows or its columns."""
    table, indices = match_table_members(table, members.names)
    is_matched = indices >= 0
    if not len(rows := indices[is_matched]):
        raise NanotextError(
            f"the abundance table's ids, such as {table.members[0]!r}, match no genome of the vector file, "
            f"such as {members.names[0]!r}. If they are taxa, leave the vector file out"
        )
    if (counts := np.bincount(rows)).max() > 1:
        raise NanotextError(f"{members.names[counts.argmax()]!r} is in the abundance table more than once")
    if not is_matched.all():
        example = table.members[is_matched.argmin()]
        log.warning("%d of %d ids, such as %r, have no vector", (~is_matched).sum(), len(indices), example)
    arrays = members.vectors[rows], members.presence[rows], members.searched[rows]
    linked = CommunityMembers(tuple(members.names[row] for row in rows), members.families, *arrays)
    return Communities(linked, table.samples, table.values[:, is_matched], table.values.sum(axis=1))


def embed_communities(communities: Communities, method: str = DEFAULT_METHOD) -> SampleBatch:
    """Average the members' vectors by abundance or, with PAPER_METHOD, over the ten most abundant."""
    members, abundances = communities.members, communities.abundances
    weights = _normalize_weights(np.sqrt(abundances))
    present_weight, searched_weight = np.zeros((2, len(weights), len(members.families)), np.float32)
    for start in range(0, len(members.names), _MEMBER_BLOCK_SIZE):
        block = slice(start, start + _MEMBER_BLOCK_SIZE)
        present_weight += weights[:, block] @ members.presence[block]
        is_partial = ~members.searched[block].all(axis=0)
        searched_weight[:, is_partial] += weights[:, block] @ members.searched[block, is_partial]
        searched_weight[:, ~is_partial] += weights[:, block].sum(axis=1, keepdims=True)
    searched = searched_weight >= _MIN_SEARCHED_WEIGHT
    # Rounded as in a sample file, so that training and prediction get identical features.
    counts = np.rint(PREVALENCE_SCALE * searched * present_weight / np.where(searched, searched_weight, 1))
    vector_weights = _select_most_abundant(abundances) if method == PAPER_METHOD else abundances
    return SampleBatch(
        communities.samples,
        tuple(OK if row.any() else f"{FAILED}none of its members has a vector" for row in abundances),
        (method,) * len(abundances),
        members.families,
        np.divide(counts, PREVALENCE_SCALE, dtype=np.float32),
        searched,
        _normalize_weights(vector_weights) @ members.vectors,
    )


def flag_unmatched_samples(samples: SampleBatch, communities: Communities) -> SampleBatch:
    """Set the status to unknown for each sample whose matched fraction is below MIN_MATCHED_FRACTION."""
    statuses = tuple(
        f"{UNKNOWN}members with a vector make up only {int(100 * fraction)}% of its abundance"
        if status == OK and fraction < MIN_MATCHED_FRACTION
        else status
        for status, fraction in zip(samples.status, communities.matched_fractions, strict=True)
    )
    return replace(samples, status=statuses)


def _select_most_abundant(abundances: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return a weight of 1 for each top member. Members tied at the cutoff split the remaining weight."""
    top_count = min(_PAPER_MEMBER_COUNT, abundances.shape[1])
    cutoff = np.partition(abundances, -top_count, axis=1)[:, [-top_count]]
    is_above, is_tied = abundances > cutoff, (abundances == cutoff) & (cutoff > 0)
    remainder = top_count - is_above.sum(axis=1, keepdims=True)
    return np.asarray(is_above + is_tied * remainder / is_tied.sum(axis=1, keepdims=True).clip(min=1))


def _normalize_weights(weights: NDArray[np.float64]) -> Floats:
    totals = weights.sum(axis=1, keepdims=True)
    return np.asarray(weights / np.where(totals > 0, totals, 1), np.float32)
