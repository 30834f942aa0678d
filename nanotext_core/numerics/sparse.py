"""Construction, normalization and storage of sparse matrices."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from nanotext_core.core.features import Floats
from nanotext_core.core.stored_keys import StoredKey


@dataclass(frozen=True, eq=False)
class CsrArrays:
    data: Annotated[Floats, StoredKey("values")]
    indices: Annotated[NDArray[np.int32], StoredKey("columns")]
    indptr: Annotated[NDArray[np.int32], StoredKey("starts")]
    column_count: Annotated[int, StoredKey("width")]

    @classmethod
    def from_csr(cls, matrix: csr_array) -> Self:
        indices, indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
        return cls(matrix.data.astype(np.float32), indices, indptr, matrix.shape[1])

    @cached_property
    def matrix(self) -> csr_array:
        shape = len(self.indptr) - 1, self.column_count
        return csr_array((self.data, self.indices, self.indptr), shape=shape)


def build_indicator_matrix(rows: Sequence[ArrayLike], column_count: int) -> csr_array:
    """Return a matrix that counts how often each row lists each column.

    >>> build_indicator_matrix([[2, 2], [], [0]], 3).toarray().tolist()
    [[0.0, 0.0, 2.0], [0.0, 0.0, 0.0], [1.0, 0.0, 0.0]]
    """
    columns = [np.asarray(row, np.int32) for row in rows]
    indptr = np.cumsum([0, *map(len, columns)])
    indices = np.concatenate([np.zeros(0, np.int32), *columns])
    matrix = csr_array((np.ones(len(indices), np.float32), indices, indptr), shape=(len(rows), column_count))
    matrix.sum_duplicates()
    return matrix


def normalize_row_sums(matrix: csr_array) -> csr_array:
    """Scale each row to a sum of 1. Empty rows stay empty."""
    return csr_array(matrix.multiply(1 / matrix.sum(axis=1).clip(min=1e-6)[:, None])).astype(np.float32)
