"""Directories and lists of inputs: every entry is read, gets a failed row, or is named in a warning."""

import errno
import gzip
import shutil
from pathlib import Path

import pytest
from annotation_samples import format_fasta, get_consensus, make_contig
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st
from toy_world import read_rows

from nanotext_core import api
from nanotext_core.cli.main import main
from nanotext_core.formats.registry import collect_sequence_files
from nanotext_core.io.inputs import ANNOTATION_SUFFIXES, collect_input_files, derive_genome_id

DATA = ROOT / "test-data"
PROTEINS = format_fasta({"p": get_consensus("PF00005")})
LIBRARY = ["--hmm", str(DATA / "tiny_library.h5")]


@pytest.fixture(autouse=True)
def working_directory(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


def write_files(*names: str, text: str = PROTEINS) -> None:
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())


def read_column(path: str, column: str) -> dict[str, str]:
    return {row["genome"]: row[column] for row in read_rows(Path(path))}


def collect_ids(*paths: str) -> list[str]:
    return [input_file.genome for input_file in collect_sequence_files(paths)]


def test_directories_are_read_recursively_and_by_content(caplog: pytest.LogCaptureFixture) -> None:
    write_files("bins/a.fa", "bins/b.mfa", "bins/bin.7", "bins/c.scaffolds.gz", "bins/d.seq", "bins/s/t/e.fa")
    write_files("bins/README.md", text="# Bins\n\n> A quotation\nthat goes on.\n")
    write_files("bins/a.tbl", text=">Feature contig_1\n1\t900\tCDS\n")
    write_files("bins/more.zip", text="PK\x03\x04")
    write_files("bins/.hidden.fa")
    assert collect_ids("bins") == ["a", "b", "bin.7", "c", "d", "e"]
    (warning,) = caplog.messages
    assert all(name in warning for name in ("README.md", "a.tbl", "more.zip", ".hidden.fa"))


def test_top_level_files_keep_their_ids() -> None:
    write_files("bins/a.fa", "bins/a.seq", "bins/b.fa", "bins/s/b.fa", "bins/s/c.fa", "bins/t/c.fa")
    assert collect_ids("bins") == ["a", "a.seq", "b", "s/b", "s/c", "t/c"]
    assert derive_genome_id("x.scaffolds.fasta") == "x.scaffolds"


def test_the_warning_has_a_bounded_length(caplog: pytest.LogCaptureFixture) -> None:
    write_files("bins/a.fa")
    write_files(*(f"bins/{'x' * 200}{index}.log" for index in range(50)), text="log")
    assert collect_ids("bins") == ["a"]
    assert len(caplog.text) < 1500
    assert "and 40 more" in caplog.text


@pytest.mark.parametrize("verb", ["annotate", "run"])
def test_each_bad_entry_gets_a_failed_row(verb: str, monkeypatch: pytest.MonkeyPatch) -> None:
    write_files("bins/good.faa", "bins/locked/hidden.faa")
    Path("empty").mkdir()
    links = {"itself": ".", "parent": "..", "loop.fa": "loop.fa", "dangling": "nowhere"}
    for name, target in links.items():
        Path("bins", name).symlink_to(target)
    Path("list.txt").write_text("bins\nempty\nmissing.fna\n~no_such_user/home.fna\nnul\0.fna\n")
    iterdir = Path.iterdir

    def deny_access(path: Path) -> object:  # file modes do not stop root
        if path.name == "locked":
            raise PermissionError(errno.EACCES, "Permission denied")
        return iterdir(path)

    monkeypatch.setattr(Path, "iterdir", deny_access)
    assert main([verb, "--from-file", "list.txt", *LIBRARY, "-o", "out"]) == 0
    status = read_column("out/domains.tsv" if verb == "run" else "out", "status")
    assert status.pop("good") == {"annotate": "ok", "run": "failed: no domain that the model knows"}[verb]
    expected = {
        "itself": "a directory that contains it",
        "parent": "a directory that contains it",
        "loop": "Too many levels",
        "dangling": "No such file",
        "locked": "Permission denied",
        "empty": "no input file",
        "missing": "No such file",
        "home": "No such file",
        "nul": "list.txt, line 5",
    }
    assert status.keys() == expected.keys()
    assert all(
        status[genome].startswith("failed") and text in status[genome] for genome, text in expected.items()
    )


def test_directories_that_link_to_each_other_are_read_once() -> None:
    write_files("a/x.fa", "b/y.fa")
    Path("a/to_b").symlink_to("../b")
    Path("b/to_a").symlink_to("../a")
    assert {input_file.genome: bool(input_file.error) for input_file in collect_input_files(["a"])} == {
        "x": False,
        "y": False,
        "to_a": True,
    }


def test_a_bad_entry_does_not_stop_the_other_verbs(capsys: pytest.CaptureFixture[str]) -> None:
    Path("empty").mkdir()
    write_files("damaged.h5", text="not HDF5")
    model, vectors = ["--model", str(DATA / "tiny_model.h5")], str(DATA / "tiny_vectors.h5")
    for verb, arguments in (
        ("convert", [str(DATA / "hmmsearch.domtblout")]),
        ("search", [vectors, *model]),
    ):
        assert main([verb, "empty", "missing", *arguments, "damaged.h5", "-o", "out.tsv"]) == 0
        status = read_column("out.tsv", "status")
        failures = {genome for genome, text in status.items() if text.startswith("failed")}
        assert failures == {"empty", "missing", "damaged"} < status.keys()
    genome = api.search(vectors, model=api.Model(model[1]))[0].genome
    write_files(f"{genome}.fna", text=format_fasta({"c": make_contig(["PF00005"])}))
    assert main(["compare", vectors, "empty", f"{genome}.fna", "-o", "pairs.tsv"]) == 0
    assert "skipped empty: the directory has no input file" in capsys.readouterr().err


def test_earlier_results_under_an_input_directory_are_not_genomes() -> None:
    write_files("bins/a.faa", "bins/s/b.faa")
    for output in ("bins/first", "bins/first", "bins/s", "bins", "elsewhere"):
        assert main(["run", "-q", "bins", *LIBRARY, "-o", output]) == 0
        assert list(read_column(f"{output}/taxonomy.tsv", "status")) == ["a", "b"]
    assert main(["run", "-q", *map(str, Path("bins").iterdir()), *LIBRARY, "-o", "bins/s"]) == 0
    shutil.copy(DATA / "counts.tsv", "elsewhere")
    assert {
        input_file.genome for input_file in collect_input_files(["elsewhere"], None, ANNOTATION_SUFFIXES)
    } == {
        "counts",
        "domains",
    }
    assert main(["taxonomy", "elsewhere", "-o", "again.tsv"]) == 0
    assert list(read_column("again.tsv", "status")) == ["a", "b"]


def test_the_third_column_is_the_genetic_code_also_on_resume() -> None:
    write_files("a.fna", "b.fna", text=format_fasta({"c": make_contig(["PF00005", "PF00106"])}))
    for codes in (("4", "25"), ("11", "4")):
        Path("batch.txt").write_text("a.fna\tfirst\t{}\nb.fna\t\t{}\n".format(*codes))
        assert main(["run", "--from-file", "batch.txt", "--genetic-code", "25", *LIBRARY, "-o", "out"]) == 0
        assert read_column("out/domains.tsv", "genetic_code") == {"first": codes[0], "b": codes[1]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_list_may_come_from_r_pandas_or_powershell(encoding: str) -> None:
    write_files("a.faa", "b.faa")
    Path("batch.txt").write_text('"a.faa"\t"first"\tNA\nb.faa\tsecond\t4.0\n', encoding)
    input_files = collect_input_files([], "batch.txt")
    assert [(input_file.genome, input_file.genetic_code, input_file.error) for input_file in input_files] == [
        ("first", None, None),
        ("second", 4, None),
    ]


def test_a_bad_genetic_code_names_its_line(capsys: pytest.CaptureFixture[str]) -> None:
    write_files("a.faa")
    Path("batch.txt").write_text("# genomes\na.faa\tfirst\t12\n")
    assert main(["annotate", "--from-file", "batch.txt", *LIBRARY]) == 1
    assert "batch.txt, line 2: the genetic code must be 11, 4 or 25, not '12'" in capsys.readouterr().err


@given(st.lists(st.text("ab4\t \0/~.#", min_size=1, max_size=8), max_size=4))
def test_every_line_of_a_list_is_an_input_or_an_error(
    tmp_path_factory: pytest.TempPathFactory, lines: list[str]
) -> None:
    path = tmp_path_factory.getbasetemp() / "list.txt"
    path.write_text("".join(f"missing{index}{line}\n" for index, line in enumerate(["", *lines])))
    try:
        input_files = collect_input_files([], path)
    except api.NanotextError as error:
        message = str(error)
    else:
        assert len({input_file.genome for input_file in input_files}) == len(lines) + 1
        return
    assert " id" in message or "text table" in message
