"""Inputs, streams, tables, lineages and HDF5."""

import gzip
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import pytest
from format_samples import names, read, save
from hypothesis import example, given
from hypothesis import strategies as st

from nanotext_core.core.errors import NanotextError
from nanotext_core.formats.labels.lineages import read_genome_labels
from nanotext_core.io import hdf5, streams
from nanotext_core.io.delimited import detect_delimiter, open_table, read_table, write_table
from nanotext_core.io.inputs import collect_input_files, derive_genome_id
from nanotext_core.io.sheets import open_sheet
from nanotext_core.io.streams import open_text, write_text


def test_equal_names_are_prefixed_with_their_directories_and_repeats_count_once(tmp_path: Path) -> None:
    for directory in "ab":
        (tmp_path / directory).mkdir()
        save(tmp_path / directory, ">c\nA\n", "bin 1.fa")
    input_files = collect_input_files([tmp_path / "a", tmp_path / "b", tmp_path / "a/../a/bin 1.fa"])
    assert [input_file.genome for input_file in input_files] == ["a/bin 1", "b/bin 1"]


def test_a_list_gives_ids_and_paths_beside_itself(tmp_path: Path) -> None:
    first, second = save(tmp_path, "", "x.fa"), save(tmp_path, "", "y.fa")
    input_files = collect_input_files([], save(tmp_path, "\ufeffx.fa\tfirst\r\n\r\n# note\r\ny.fa\r\n"))
    assert [(input_file.genome, input_file.path) for input_file in input_files] == [
        ("first", first),
        ("y", second),
    ]
    with pytest.raises(NanotextError, match="more than once"):
        collect_input_files([], save(tmp_path, "x.fa\tsame\ny.fa\tsame\n"))


def test_ids_lose_tool_suffixes_and_compose_accents() -> None:
    assert derive_genome_id("bin.7.emapper.annotations.gz") == "bin.7"
    assert derive_genome_id("e\u0301\t.pfam_scan.out") == "é_"


@pytest.mark.parametrize("name", ["out.tsv", "out.tsv.gz", "out.tsv.xz", "out.tsv.bz2"])
def test_a_failed_write_leaves_the_old_file_and_no_other(name: str, tmp_path: Path) -> None:
    def iter_rows() -> object:
        yield ["new"]
        raise NanotextError("stop")

    with write_text(tmp_path / name) as out:
        out.write("old")
    with pytest.raises(NanotextError):
        write_table(tmp_path / name, ["a"], iter_rows())
    with open_text(tmp_path / name) as stream:
        assert stream.read() == "old"
    assert [file.name for file in tmp_path.iterdir()] == [name]


@given(st.lists(st.tuples(names, names), max_size=4))
@example([(";", "%"), ("a", "1")])
@example([("-", "%"), ("a", "1")])
@example([("name", "a"), ("a", "1")])
def test_text_stays_text_in_a_table(
    tmp_path_factory: pytest.TempPathFactory, rows: list[tuple[str, str]]
) -> None:
    path = tmp_path_factory.getbasetemp() / "text.tsv"
    write_table(path, ["first", "second"], rows)
    lines = path.read_text().removeprefix("# format nanotext-table: 1\n").splitlines()
    assert not any(line.startswith(("=a", "@a", "#")) for line in lines)
    with open_table(path, ["first"]) as table:
        assert list(map(tuple, table.iter_rows())) == rows


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(encoding: str, tmp_path: Path) -> None:
    path = save(tmp_path, "Title\r\nGenome;T\r\nSjö\N{EN DASH}1;NA\r\n".encode(encoding))
    assert read_table(path, ["genome"]).to_dict("records") == [{"genome": "Sjö\N{EN DASH}1", "t": ""}]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("compress", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_the_first_accent_may_be_far_into_a_file(encoding: str, compress: Callable, tmp_path: Path) -> None:
    text = "genome\tpfam\n" + "plain\tPF00005\n" * 6000 + "Sjö\tPF00072\nSjä\tPF00486\n"
    path, expected = save(tmp_path, compress(text.encode(encoding))), ["Sjö", "Sjä"]
    assert [annotation.genome for annotation in read(path)] == ["plain", *expected]
    assert read_table(path, ["genome"])["genome"].tolist()[-2:] == expected
    with open_sheet(path) as (_, rows):
        assert [row[0] for row in rows][-2:] == expected
    with streams.open_decoded(path) as stream:
        assert stream.read() == text


def test_text_over_the_detection_limit_must_be_utf8(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(streams, "_MAX_DETECTION_BYTES", 100)
    text = "genome\n" + "Sjö\n" * 50_000
    assert (
        read_table(save(tmp_path, text.encode("utf-8-sig")), ["genome"])["genome"].tolist()
        == ["Sjö"] * 50_000
    )
    with pytest.raises(NanotextError, match="must be UTF-8"):
        read_table(save(tmp_path, text.encode("cp1252")), ["genome"])


def test_binary_content_is_refused_as_a_table(tmp_path: Path) -> None:
    with pytest.raises(NanotextError, match="not a text table"):
        read_table(save(tmp_path, bytes(range(256))), ["genome"])


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["a;b", "1,5;2,5", "x;0,5"], ";"),
        (["id,taxon", "a,d__B;p__X", "b,d__B;p__X;c__Y"], ","),
        (["A title, with a comma", "a|b", "1|2"], "|"),
        (["a,b\tc,d"], "\t"),
        (['"a;b",c'], ","),
    ],
)
def test_delimiter_detection(lines: list[str], expected: str) -> None:
    assert detect_delimiter(lines) == expected


def test_valid_utf8_is_never_taken_for_another_encoding(tmp_path: Path) -> None:
    path = save(tmp_path, "genome\tvalue\n" + "a\t\N{MINUS SIGN}0.17\n" * 6)
    assert set(read_table(path, ["genome"])["value"]) == {"\N{MINUS SIGN}0.17"}


@pytest.mark.parametrize(
    "text",
    [
        "a\td__Archaea;p__X;c__\n",
        "user_genome\tclassification\na\td__Archaea;p__X\n",
        "Genome,Lineage\na,d__Archaea; p__X\n",
    ],
)
def test_lineage_tables(text: str, tmp_path: Path) -> None:
    assert read_genome_labels(save(tmp_path, text))["a"].lineage == ("d__Archaea", "p__X")


@dataclass(frozen=True)
class Part:
    words: tuple[str, ...]
    values: np.ndarray
    size: int
    note: str | None = None


@pytest.fixture
def part_path(tmp_path: Path) -> Path:
    with hdf5.create_hdf5(tmp_path / "part.h5", "part", 2) as file:
        hdf5.save_value(file, "part", Part(("é", "b"), np.arange(5000.0) ** 0.5, 3))
    return tmp_path / "part.h5"


def load_part(path: Path, kind: str = "part", version: int = 2) -> Part:
    with hdf5.open_hdf5(path, kind, version) as file:
        return hdf5.load_value(file, "part", Part)


def test_hdf5_is_read_back_even_if_compressed(part_path: Path) -> None:
    for path in (part_path, save(part_path.parent, gzip.compress(part_path.read_bytes()))):
        part = load_part(path)
        assert (part.words, part.values[4], part.size, part.note) == (("é", "b"), 2, 3, None)


def test_hdf5_of_another_kind_or_a_newer_format_is_refused(part_path: Path) -> None:
    with pytest.raises(NanotextError, match="not a nanotext model"):
        load_part(part_path, "model")
    with pytest.raises(NanotextError, match="upgrade"):
        load_part(part_path, version=1)


def test_damaged_hdf5_is_refused(part_path: Path) -> None:
    with h5py.File(part_path) as file:
        offset = file["part/values"].id.get_chunk_info(0).byte_offset + 20
    content = part_path.read_bytes()
    for damaged in (content[: len(content) // 2], content[:offset] + b"oops" + content[offset + 4 :]):
        with pytest.raises(NanotextError, match="damaged"):
            load_part(save(part_path.parent, damaged))


@pytest.mark.parametrize("link", ["link", "storage"])
def test_hdf5_cannot_pull_in_other_files(part_path: Path, link: str) -> None:
    other = save(part_path.parent, part_path.read_bytes(), "other.h5")
    with h5py.File(part_path, "r+") as file:
        del file["part/values"]
        if link == "link":
            file["part/values"] = h5py.ExternalLink(str(other), "part/values")
        else:
            file.create_dataset("part/values", (8,), "u1", external=[(str(other), 0, 8)])
    with pytest.raises(NanotextError, match="another file"):
        load_part(part_path)
