"""NumPy's reader agrees with the csv module, and appended HDF5 datasets are checksummed."""

import io

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nanotext_core.core.errors import NanotextError
from nanotext_core.core.features import LOCUS_DTYPE
from nanotext_core.io import columns, hdf5_append
from nanotext_core.io.columns import RowBlock
from nanotext_core.io.delimited import TableStream

TEXTS = ["", "a", " a", "é菌" * 40, '"a"', '""', '"', '"a,b"', ' "a"', "a\nb", '"a\nb"', 'a"b"', "a\x0cb"]
numbers = st.sampled_from(["", "NA", "7", "+7", '"0,5"']) | st.floats().map(str) | st.integers().map(str)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.tuples(st.sampled_from(TEXTS), numbers, st.sampled_from(TEXTS)), min_size=1, max_size=3))
def test_numpy_parses_a_block_as_the_csv_module_does_or_declines(rows: list[tuple[str, str, str]]) -> None:
    table = TableStream("table", io.StringIO(), (), ",", ["genome", "score", "name"])
    block, indices = "".join(",".join(row) + "\n" for row in rows), {"genome": 0, "score": 1, "name": 2}
    parsed = columns._parse_regular_block(table, block, indices, {"score"})
    if {cell for row in rows for cell in row[::2]} <= set(TEXTS[:6]):
        assert parsed
    if parsed:
        actual = RowBlock(parsed, "table")
        expected = RowBlock(columns._parse_irregular_block(table, block, indices, {}), "table")
        np.testing.assert_array_equal(actual.parse_numbers("score"), expected.parse_numbers("score"))
        for name in ("genome", "name"):
            assert actual.decode_column(name) == expected.decode_column(name)


@given(st.lists(st.sampled_from(["", "a", "b", "c"]), min_size=1))
def test_categories_are_numbered_in_order_of_appearance(cells: list[str]) -> None:
    codes, categories = RowBlock({"name": np.array(cells, object)}, "table").encode_categories("name")
    assert categories == list(dict.fromkeys(cells))
    assert codes.tolist() == list(map(categories.index, cells))


def test_the_rows_of_a_genome_are_limited(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(columns, "_MAX_GENOME_ROWS", 3)
    with pytest.raises(NanotextError, match="limit of 3 rows"):
        RowBlock.concatenate([RowBlock({"score": np.zeros(2)}, "table")] * 2)


@pytest.mark.parametrize(
    ("dtype", "shape"), [(LOCUS_DTYPE, ()), (np.uint16, (7,)), (np.float32, (3,)), ("S8", ())]
)
def test_appended_rows_round_trip_and_are_checksummed(dtype, shape, tmp_path, monkeypatch) -> None:
    monkeypatch.setattr(hdf5_append, "_CHUNK_BYTES", 500)
    rng, row_bytes = np.random.default_rng(0), np.dtype(dtype).itemsize * int(np.prod(shape))
    rows = rng.integers(1, 4, 3000 * row_bytes, np.uint8).view(dtype).reshape(3000, *shape)
    with h5py.File(tmp_path / "rows.h5", "w") as file:
        appender = hdf5_append.DatasetAppender(file)
        for batch in np.split(rows, [0, 1, 2, 700, 700, 710]):
            appender.append("rows", batch)
    with h5py.File(tmp_path / "rows.h5", "r+") as file:
        assert file["rows"][()].tobytes() == rows.tobytes()
        offset = file["rows"].id.get_chunk_info(9).chunk_offset
        chunk = file["rows"].id.read_direct_chunk(offset)[1]
        file["rows"].id.write_direct_chunk(offset, chunk[:-1] + bytes([chunk[-1] ^ 1]))
    with h5py.File(tmp_path / "rows.h5") as file, pytest.raises(OSError, match=r"filter returned|Fletcher32"):
        file["rows"][()]
