"""An index of a proteome's three-letter words, with the windows around them laid out for vector loads."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nanotext_core.annotation.alphabet import encode_sequence
from nanotext_core.annotation.jit import BYTE_LANES
from nanotext_core.annotation.jit.machine_code import load_kernel
from nanotext_core.annotation.search.kernels import layout
from nanotext_core.annotation.search.panels import GROUPS, MARGIN

_BLOCKS_PER_TASK = 4096
_LETTER_BY_RESIDUE = np.array(list(map(layout.encode_wide_index, range(layout.UNKNOWN + 1))), np.int8)
_GROUP_BY_RESIDUE = np.full(layout.UNKNOWN + 1, -128, np.int8)
for _index, _group in enumerate(GROUPS):
    _GROUP_BY_RESIDUE[_group] = _index


@dataclass(frozen=True)
class WordIndex:
    letters: NDArray[np.int8]  # (positions,): all proteins with margins, encoded for `look_up_wide`
    starts: NDArray[np.int64]  # (proteins,)
    lengths: NDArray[np.int64]  # (proteins,)
    proteins: NDArray[np.int32]  # (positions,)
    first_blocks: NDArray[np.int64]  # (words + 1,)
    positions: NDArray[np.int32]  # (blocks, lanes), flat: the word's position in each slot
    blocks: NDArray[np.int8]  # (blocks, WINDOW_LENGTH, lanes), flat: residue groups


def build_word_index(proteins: Sequence[bytes], map_tasks: Callable[..., Iterable[None]] = map) -> WordIndex:
    margin = b"X" * MARGIN
    residues = encode_sequence(margin + margin.join(proteins) + 3 * margin)
    lengths = np.array([len(protein) for protein in proteins], np.int64)
    starts = np.cumsum(lengths + MARGIN) - lengths
    groups, letters = _GROUP_BY_RESIDUE.take(residues), _LETTER_BY_RESIDUE.take(residues)
    bucket_words, counts = load_kernel("tables", "bucket_words"), np.zeros(layout.WORD_COUNT, np.int64)
    bucket_words(groups, len(groups), counts, np.empty(0, np.int32), 0)
    first_blocks = np.append(0, np.cumsum(-(-counts // BYTE_LANES)))

    # Unused lanes point into the last margin, where nothing scores.
    positions = np.full(first_blocks[-1] * BYTE_LANES, len(residues) - layout.WINDOW_LENGTH, np.int32)
    bucket_words(groups, len(groups), first_blocks[:-1] * BYTE_LANES, positions, len(positions))
    blocks = allocate_aligned(len(positions) * layout.WINDOW_LENGTH)

    def gather_windows(first_block: int) -> None:
        slots = positions[first_block * BYTE_LANES :][: _BLOCKS_PER_TASK * BYTE_LANES]
        cells = blocks[first_block * BYTE_LANES * layout.WINDOW_LENGTH :]
        load_kernel("tables", "gather_windows")(groups, slots, len(slots) // BYTE_LANES, cells)

    list(map_tasks(gather_windows, range(0, first_blocks[-1], _BLOCKS_PER_TASK)))
    position_proteins = np.arange(len(proteins), dtype=np.int32).repeat(lengths + MARGIN)
    return WordIndex(letters, starts, lengths, position_proteins, first_blocks, positions, blocks)


def allocate_aligned(size: int) -> NDArray[np.int8]:
    """Return `size` bytes that start on a cache line, so that no vector straddles two."""
    buffer = np.empty(size + 64, np.int8)
    return buffer[-buffer.ctypes.data % 64 :][:size]
