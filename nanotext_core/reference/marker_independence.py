"""How much evidence of completeness each single-copy marker gives by itself."""

import numpy as np

from nanotext_core.core.features import Floats, Indices
from nanotext_core.corpus.corpus import Corpus

_MIN_SINGLE_COPY_FREQUENCY = 0.7
_MAX_ORDERED_GENOMES = 1000
_LINKAGE_DISTANCE_KB = 5


def estimate_marker_independence(corpus: Corpus, rows: Indices, families: tuple[str, ...]) -> Floats:
    """Return shape (families,): one over the mean number of markers near each, in the genomes of `rows`.

    The thirty ribosomal proteins of one operon are found or lost together, so they share their weight.
    """
    counts = corpus.features.counts[np.ix_(rows, corpus.features.get_column_indices(families))]
    is_marker = (counts == 1).mean(axis=0) > _MIN_SINGLE_COPY_FREQUENCY
    ordered_rows = rows[corpus.has_gene_order[rows]][:_MAX_ORDERED_GENOMES]
    occurrences, neighbour_counts = np.ones(len(families)), np.full(len(families), 2.0)
    for loci in corpus.features.take(ordered_rows).reindex_families(families).loci:
        markers = loci.compress(is_marker[loci["family"]] & ~np.isnan(loci["kb"]))
        positions = markers["contig"] * 1e6 + markers["kb"]
        sorted_positions = np.sort(positions)
        first = np.searchsorted(sorted_positions, positions - _LINKAGE_DISTANCE_KB)
        last = np.searchsorted(sorted_positions, positions + _LINKAGE_DISTANCE_KB, "right")
        np.add.at(neighbour_counts, markers["family"], last - first)
        np.add.at(occurrences, markers["family"], 1)
    return np.asarray(occurrences / neighbour_counts, np.float32)
