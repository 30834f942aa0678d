"""Allocations follow the size of the job, not the size limits."""

import tracemalloc
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nanotext_core.annotation.jit import FLOAT_LANES
from nanotext_core.annotation.search import scoring
from nanotext_core.annotation.search.kernels.layout import MATRICES, MAX_CELLS, MAX_NODES
from nanotext_core.annotation.search.kernels.profile import compute_shape
from nanotext_core.core.errors import NanotextError
from nanotext_core.formats.sequences.reader import read_sequences
from nanotext_core.formats.vectors import npz as vector_arrays


@pytest.fixture
def npz_path(tmp_path: Path) -> Path:
    np.savez(tmp_path / "tiny.npz", ids=np.array(["a", "b", "c"]), vectors=np.eye(3))
    return tmp_path / "tiny.npz"


def measure_peak[T](read: Callable[[Path], T], path: Path) -> tuple[T, int]:
    tracemalloc.start()
    try:
        return read(path), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_small_npz_needs_little_memory(npz_path: Path) -> None:
    rows, peak_bytes = measure_peak(vector_arrays.read_numpy_vectors, npz_path)
    assert [row.name for row in rows] == ["a", "b", "c"]
    assert peak_bytes < 16 << 20


def test_an_npz_over_the_limit_is_refused(npz_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(vector_arrays, "MAX_BYTES", 100)
    with pytest.raises(NanotextError, match="over the limit"):
        vector_arrays.read_numpy_vectors(npz_path)


@given(st.integers(1, MAX_NODES), st.integers(1, 100_000))
def test_scratch_matrices_fit_the_pair(node_count: int, protein_length: int) -> None:
    scratch = scoring._Scratch()
    assert scratch.arrays == {}
    scratch.reserve_arrays(np.array([1]), np.array([1]))
    scratch.reserve_arrays(np.array([1, node_count]), np.array([1, protein_length]))
    width = compute_shape.py_func(node_count).width
    required_bytes = 4 * min(MAX_CELLS, (protein_length + 2) * (2 * width + FLOAT_LANES))
    assert all(required_bytes <= len(scratch.arrays[name]) <= 8 * required_bytes for name in MATRICES)


def test_a_small_sequence_file_needs_little_memory(tmp_path: Path) -> None:
    (tmp_path / "genome.fna").write_text(">contig\n" + "ACGT" * 50_000)
    sequences, peak_bytes = measure_peak(read_sequences, tmp_path / "genome.fna")
    assert len(sequences.contigs[0].bases) == 200_000
    assert peak_bytes < 16 << 20
