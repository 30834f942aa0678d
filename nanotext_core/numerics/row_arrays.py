"""Indexing, concatenation and batching of arrays that have a row for each genome."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from nanotext_core.core.features import Indices


@dataclass(frozen=True, eq=False)
class RowArrays:
    """The base of a dataclass whose fields all have the same rows."""

    def take(self, rows: Indices) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))


def split_into_batches(rows: Indices, batch_size: int) -> list[Indices]:
    """
    >>> [batch.tolist() for batch in split_into_batches(np.arange(3), 2)]
    [[0, 1], [2]]
    """
    return [rows[start : start + batch_size] for start in range(0, len(rows), batch_size)]
