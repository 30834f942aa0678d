"""Select the (profile, protein) pairs worth scoring: by seeds, then ungapped windows, then gapped bands."""

import numpy as np
from numpy.typing import NDArray

from nanotext_core.annotation.jit import BYTE_LANES
from nanotext_core.annotation.jit.machine_code import load_kernel
from nanotext_core.annotation.search.kernels.layout import UNITS_PER_BIT
from nanotext_core.annotation.search.library import Library
from nanotext_core.annotation.search.panels import Panel, collect_entries
from nanotext_core.annotation.search.significance import Floats, Integers
from nanotext_core.annotation.search.word_index import WordIndex, allocate_aligned

BAND_WIDTH = 64
_BAND_SPACING = 16  # windows within this many diagonals share a band
_MIN_WINDOW_BITS = 17
_SLACK_BITS = 9  # how far below the gathering threshold a band may score
_PROTEIN_BITS, _BIN_BITS, _POSITION_BITS = 20, 15, 17  # the fields of a sort key

# `bits` is the best alignment's score on HMMER's scale, and the seeds are positions in the protein.
_BAND_FIELDS = ("profile", "protein", "bits", "first_seed", "last_seed")


def find_candidate_bands(library: Library, index: WordIndex, members: range) -> NDArray[np.void]:
    """Return the bands that may hold a domain, by profile and protein. None depends on another protein."""
    panel = library.get_panel(members)
    lengths = panel.lengths
    columns, positions = _find_windows(panel, index)
    profiles, proteins = panel.column_profiles[columns], index.proteins[positions].astype(np.int64)
    positions -= index.starts[proteins]
    bins = (positions - columns + (panel.first_columns + lengths)[profiles]) // _BAND_SPACING
    keys = np.sort(((profiles << _PROTEIN_BITS | proteins) << _BIN_BITS | bins) << _POSITION_BITS | positions)
    edges = np.flatnonzero(np.diff(keys >> _POSITION_BITS, prepend=-1, append=-1))
    band_keys, first_seeds = _split_keys(keys[edges[:-1]], _POSITION_BITS)
    pair_keys, bins = _split_keys(band_keys, _BIN_BITS)
    profiles, proteins = _split_keys(pair_keys, _PROTEIN_BITS)

    offsets = bins * _BAND_SPACING - lengths[profiles] + (_BAND_SPACING - BAND_WIDTH) // 2
    # HMMER charges a domain for the choice of its first and last node, and of its position in the protein.
    choices = (lengths * (lengths + 1) // 2)[profiles] * index.lengths[proteins]
    bits = _score_bands(panel, index, profiles, proteins, offsets) - np.log2(choices).round(3)
    thresholds = library.catalogue.gathering_thresholds[members.start + profiles, 1]
    kept = np.flatnonzero(bits >= thresholds - _SLACK_BITS)
    last_seeds = _split_keys(keys[edges[kept + 1] - 1], _POSITION_BITS)[1]
    fields = members.start + profiles[kept], proteins[kept], bits[kept], first_seeds[kept] + 1, last_seeds + 3
    return np.asarray(np.rec.fromarrays(fields, names=_BAND_FIELDS))


def _split_keys(keys: Integers, low_bits: int) -> tuple[Integers, Integers]:
    return keys >> low_bits, keys & (1 << low_bits) - 1


def _find_windows(panel: Panel, index: WordIndex) -> tuple[Integers, Integers]:
    """Return the panel column and the proteome position of each seed whose window passes."""
    tables = panel.seeds, len(panel.seeds), panel.group_scores, index.blocks, index.first_blocks
    threshold = _MIN_WINDOW_BITS * UNITS_PER_BIT - 1
    hits = collect_entries("find_windows", np.int64, len(index.letters), *tables, threshold)
    return hits >> 32, index.positions[hits & 0xFFFFFFFF].astype(np.int64)


def _score_bands(
    panel: Panel, index: WordIndex, profiles: Integers, proteins: Integers, offsets: Integers
) -> Floats:
    """Return each band's score in bits. The arguments and the result have shape (bands,)."""
    starts, lengths = index.starts[proteins], panel.lengths
    bands = np.column_stack([starts + offsets, starts, starts + index.lengths[proteins]])
    ranks = np.arange(len(profiles)) - np.searchsorted(profiles, np.arange(len(lengths)))[profiles]
    first_bands = np.flatnonzero(ranks % BYTE_LANES == 0)
    sizes, batch_profiles = np.diff(first_bands, append=len(profiles)), profiles[first_bands]
    first_columns = panel.first_columns[batch_profiles]
    batches = np.column_stack([first_bands, sizes, first_columns, lengths[batch_profiles]])
    rows = allocate_aligned((int(lengths.max()) + BAND_WIDTH) * BYTE_LANES)
    cells = allocate_aligned((2 * BAND_WIDTH + 2) * BYTE_LANES)
    scores = np.full((len(batches), BYTE_LANES), 128, np.int32)
    load_kernel("prefilter", "align_bands")(
        panel.column_scores, batches, len(batches), index.letters, bands, BAND_WIDTH, rows, cells, scores
    )
    return scores[np.arange(BYTE_LANES) < sizes[:, None]] / UNITS_PER_BIT
