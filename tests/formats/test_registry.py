"""Every command identifies a file in the same way, once, and through any compression."""

import bz2
import gzip
import lzma
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest
from conftest import ROOT
from format_samples import GENBANK, HMMSCAN, SAMPLES
from sourmash import MinHash, SourmashSignature, save_signatures_to_json

from nanotext_core import api
from nanotext_core.cli.main import main
from nanotext_core.formats import registry
from nanotext_core.formats.sample import FileSample
from nanotext_core.formats.sequences.reader import read_sequences
from nanotext_core.formats.sequences.signatures import read_signatures
from nanotext_core.io.inputs import InputFile

DATA = ROOT / "test-data"
PROTEINS = (DATA / "proteins.faa").read_text()
LIBRARY = ["--hmm", str(DATA / "tiny_library.h5")]
COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress]


@pytest.fixture(autouse=True)
def working_directory(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("compress", COMPRESSORS)
@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("compare {}", "tiny_vectors.h5"),
        ("convert {}", "tiny_vectors.h5"),
        ("annotate p.faa --hmm {}", "tiny_library.h5"),
    ],
)
def test_compressed_hdf5_gives_the_same_result(
    command: str, name: str, compress: Callable[[bytes], bytes]
) -> None:
    Path("p.faa").write_text(PROTEINS)
    content = (DATA / name).read_bytes()
    for path, data in {"plain": content, "compressed": compress(content)}.items():
        Path(path).write_bytes(data)
        assert main([*command.format(path).split(), "-o", f"{path}.tsv"]) == 0
    assert Path("compressed.tsv").read_text() == Path("plain.tsv").read_text()


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_compressed_signatures_are_read(compress: Callable[[bytes], bytes]) -> None:
    minhash = MinHash(5, 31)
    minhash.add_many(range(5))
    Path("a.dat").write_bytes(compress(save_signatures_to_json([SourmashSignature(minhash)])))
    assert [sketch.minhash for sketch in read_signatures(InputFile("a", Path("a.dat")), 31)] == [minhash]


@pytest.mark.parametrize("comment", ["; a comment\n", "# a comment\n", "\n"])
@pytest.mark.parametrize(
    "text",
    [PROTEINS, GENBANK, "c\tx\tCDS\t1\t3\t.\t+\t0\tID=g\n##FASTA\n>c\nATG\n"],
    ids=["fasta", "gb", "gff"],
)
def test_a_preamble_of_any_length_keeps_the_format(text: str, comment: str) -> None:
    Path("plain").write_text(text)
    for line_count in (400, 70_000):
        Path("c.txt").write_text(comment * line_count + text)
        assert registry.has_sequences(InputFile("c", Path("c.txt")))
        assert read_sequences("c.txt") == read_sequences("plain")


def test_run_identifies_each_input_once(monkeypatch: pytest.MonkeyPatch) -> None:
    Path("bins").mkdir()
    contents = {"a.unknown": PROTEINS, "b.domtblout": HMMSCAN, "c.txt": "; a comment\n" * 400 + PROTEINS}
    for name, text in contents.items():
        Path("bins", name).write_text(text)
    sampled = []
    monkeypatch.setattr(registry, "FileSample", lambda path: sampled.append(path.name) or FileSample(path))
    assert main(["run", "-q", "bins", *LIBRARY, "-o", "out"]) == 0
    assert sorted(name for name in sampled if name in contents) == list(contents)
    plain, _, commented = api.convert("out/domains.tsv")
    assert plain.domains == commented.domains != ()


def test_a_new_format_is_one_entry(monkeypatch: pytest.MonkeyPatch) -> None:
    entry = registry.FASTA._replace(magic=rb"NEW\n", parse_sequences=lambda text: expected)
    Path("p.faa").write_text(PROTEINS)
    expected = read_sequences("p.faa")
    monkeypatch.setattr(registry, "FORMATS", (entry, *registry.FORMATS))
    Path("new.dat").write_text("NEW\n")
    assert read_sequences("new.dat") == expected


def test_identifying_fasta_imports_no_reader() -> None:
    Path("p.faa").write_text(PROTEINS)
    script = f"import sys, {registry.__name__} as r; r.detect_format('p.faa'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert {"Bio", "h5py", "numpy", "sourmash"}.isdisjoint(modules.stdout.split())


@pytest.mark.parametrize("verb", ["annotate", "convert", "embed", "run"])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"<!DOCTYPE html>", "failed download"),
        (b"@read\nACGT\n+\nIIII\n", "assemble the reads"),
        (b"\x00\x01\x81\xff", "binary"),
        (b"some\nwords\n", "`nanotext convert --help` lists"),
    ],
)
def test_every_verb_explains_a_common_mistake(verb: str, content: bytes, message: str, capsys) -> None:
    Path("input.txt").write_bytes(content)
    assert main([verb, "input.txt", "-o", "output"]) == 1
    assert message in capsys.readouterr().err


def test_the_error_names_the_detected_format(capsys: pytest.CaptureFixture[str]) -> None:
    Path("input.txt").write_text(SAMPLES["counts"])
    assert main(["annotate", "input.txt", *LIBRARY]) == 1
    assert "input.txt is a count table, not FASTA, GenBank or GFF3" in capsys.readouterr().err


def test_report_refuses_a_json_array(capsys: pytest.CaptureFixture[str]) -> None:
    Path("run.json").write_text("[{}]")
    assert main(["report", "run.json", "-o", "report.html"]) == 1
    assert "is not the run.json of a run" in capsys.readouterr().err
