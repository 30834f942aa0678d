"""Sequences as arrays of indices into an alphabet."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from nanotext_core.core.records import AMINO_ACIDS


def encode_sequence(text: bytes, alphabet: str = AMINO_ACIDS) -> NDArray[np.int8]:
    """Return shape (len(text),): each letter's index in `alphabet`, or len(alphabet) if it has none."""
    return np.frombuffer(text.translate(_build_table(alphabet)), np.int8)


@cache
def _build_table(alphabet: str) -> bytes:
    return bytes(alphabet.index(chr(byte)) if chr(byte) in alphabet else len(alphabet) for byte in range(256))
