"""HDF5 datasets that grow a batch of rows at a time, compressed and checksummed."""

import math

import h5py
import numpy as np
from numpy.typing import NDArray

_CHUNK_BYTES = 1 << 18
_STRINGS_PER_CHUNK = 1024
_FILTERS = {"compression": "gzip", "compression_opts": 1, "shuffle": True, "fletcher32": True}


class DatasetAppender:
    """Keeps its datasets open, or HDF5 would compress each one's unfinished chunk again after every batch."""

    def __init__(self, file: h5py.File) -> None:
        self._file = file
        self._datasets: dict[str, h5py.Dataset] = {}

    def append(self, name: str, rows: NDArray[np.generic]) -> None:
        """Append `rows`, of shape (rows, ...), along the first axis of the dataset `name`."""
        if name not in self._datasets:
            self._datasets[name] = self._create_dataset(name, rows.dtype, rows.shape[1:])
        dataset = self._datasets[name]
        dataset.resize(len(dataset) + len(rows), axis=0)
        if rows.size:
            dataset[-len(rows) :] = rows

    def _create_dataset(self, name: str, dtype: np.dtype, row_shape: tuple[int, ...]) -> h5py.Dataset:
        chunk_shape = [size or 1 for size in row_shape]
        chunk_rows = max(1, _CHUNK_BYTES // (dtype.itemsize * math.prod(chunk_shape)))
        # HDF5's filters do not apply to variable-length strings.
        chunk_rows, filters = (_STRINGS_PER_CHUNK, {}) if dtype.hasobject else (chunk_rows, _FILTERS)
        chunks, max_shape = (chunk_rows, *chunk_shape), (None,) * (1 + len(row_shape))
        return self._file.create_dataset(
            name, (0, *row_shape), dtype, maxshape=max_shape, chunks=chunks, **filters
        )
