"""Votes for media from a genome's relatives, most of which have a culture record but no genome."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from nanotext_core.core.features import Indices
from nanotext_core.core.lineages import CLASS, FAMILY, GENUS, ORDER, PHYLUM, SPECIES
from nanotext_core.corpus.corpus import Corpus
from nanotext_core.numerics.sparse import CsrArrays, build_indicator_matrix
from nanotext_core.predictors.media.labels import MediaLabels
from nanotext_core.reference.count_index import CountIndex
from nanotext_core.reference.neighbourhood import Neighbourhood, compute_neighbour_weights

# The rank of each vote, and the bandwidth with which a neighbour's weight decays with its distance.
_RANKS_AND_BANDWIDTHS = (
    *product((SPECIES, GENUS), (0.005, 0.03)),
    (FAMILY, 0.01),
    *product((ORDER, CLASS, PHYLUM), (0.02,)),
)
_ALL_ORGANISMS_ROW, _EMPTY_ROW = -2, -1  # of the totals


class HeldOutRecords(NamedTuple):
    """The organisms that are held out for each calibration genome, and their contribution to the totals."""

    organisms: csr_array  # (genomes, organisms)
    taxon_membership: csr_array  # (taxa + 2, organisms)
    values: csr_array  # (organisms, 2 × media)


@dataclass(frozen=True, eq=False)
class TaxonVotes:
    taxa: tuple[str, ...]
    totals: CsrArrays  # (taxa + 2, 2 × media): each medium's records, then each medium's name matches

    @cached_property
    def _row_by_taxon(self) -> dict[str, int]:
        return {taxon: row for row, taxon in enumerate(self.taxa)}

    def get_taxon_rows(self, reference: CountIndex) -> Indices:
        """Return the rows of `totals`, of shape (reference genomes, ranks)."""
        lineages = (
            (*taxa[:SPECIES], *[""] * (SPECIES - len(taxa)), species)
            for taxa, species in zip(reference.taxa, reference.species, strict=True)
        )
        rows = [[self._row_by_taxon.get(taxon, _EMPTY_ROW) for taxon in lineage] for lineage in lineages]
        return np.asarray(np.array(rows, np.intp) % self.totals.matrix.shape[0])

    def compute_votes(
        self, taxon_rows: Indices, neighbourhood: Neighbourhood, held_out: HeldOutRecords | None = None
    ) -> list[csr_array]:
        """Return a matrix (genomes, 2 × media) for each of _RANKS_AND_BANDWIDTHS, then the overall totals.

        A taxon with n organisms on record casts n / (n + 1) of its vote, so a row's sum measures its support.
        """
        totals, similarity = self.totals.matrix, neighbourhood.similarity
        genomes, taxon_count, medium_count = np.arange(len(similarity)), totals.shape[0], totals.shape[1] // 2
        record_counts = np.tile(totals[:, :medium_count].sum(axis=1), (len(genomes), 1))
        if held_out:
            has_record = held_out.values[:, :medium_count].sum(axis=1)
            record_counts -= (held_out.organisms.multiply(has_record) @ held_out.taxon_membership.T).toarray()
        taxon_weights = []
        for rank, bandwidth in _RANKS_AND_BANDWIDTHS:
            taxa = taxon_rows[neighbourhood.neighbours, rank]
            weights = compute_neighbour_weights(similarity, bandwidth) * (similarity > 0)
            weights /= record_counts[genomes[:, None], taxa] + 1
            cells = np.repeat(genomes, taxa.shape[1]), taxa.ravel()
            taxon_weights.append(csr_array((weights.ravel(), cells), shape=record_counts.shape))
        overall = build_indicator_matrix([[taxon_count + _ALL_ORGANISMS_ROW]] * len(genomes), taxon_count)
        votes = []
        for matrix in (*taxon_weights, overall):
            votes.append(matrix @ totals)
            if held_out:
                organism_weights = (matrix @ held_out.taxon_membership).multiply(held_out.organisms)
                votes[-1] -= organism_weights @ held_out.values
        return votes


def fit_taxon_votes(
    labels: MediaLabels, corpus: Corpus, reference: CountIndex
) -> tuple[TaxonVotes, csr_array, csr_array]:
    """Return the votes, and the two factors of their totals, as in HeldOutRecords."""
    members: dict[str, list[int]] = {}
    corpus_taxa = {taxon for label in corpus.labels for taxon in label.lineage[PHYLUM:SPECIES]}
    for row, lineage in enumerate(labels.taxa):
        for taxon in corpus_taxa.intersection(lineage):
            members.setdefault(taxon, []).append(row)
    indicator, genomes = labels.build_species_indicator(corpus), reference.get_rows(corpus.features.genomes)
    for genome, rows in zip(genomes, np.split(indicator.indices, indicator.indptr[1:-1]), strict=True):
        if len(rows):
            species = reference.species[genome]
            members[species] = sorted({*members.get(species, ()), *rows.tolist()})
    taxa, size = tuple(sorted(members)), len(labels.names)
    membership = build_indicator_matrix([*(members[taxon] for taxon in taxa), range(size), []], size)
    name_weights = labels.name_matches / np.sqrt(labels.name_matches.sum(axis=1).clip(min=1))[:, None]
    values: csr_array = hstack([labels.medium_fractions, name_weights], format="csr").astype(np.float32)
    return TaxonVotes(taxa, CsrArrays.from_csr(membership @ values)), membership, values
