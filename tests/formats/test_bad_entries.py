"""A bad cell, row or file fails its own genome, and the rest of the batch is read."""

import gzip
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pytest
from format_samples import read, save
from hypothesis import given
from hypothesis import strategies as st

from nanotext_core.annotation.importing.reader import read_genome_features
from nanotext_core.cli.main import main
from nanotext_core.core.errors import NanotextError
from nanotext_core.core.records import OK, Annotation, Domain
from nanotext_core.formats.annotations.count_writer import write_count_table
from nanotext_core.formats.annotations.domain_reader import extract_features
from nanotext_core.formats.annotations.domain_writer import write_domain_table
from nanotext_core.formats.annotations.feature_table import write_feature_table
from nanotext_core.formats.vectors.hdf5 import read_vectors
from nanotext_core.io import delimited
from nanotext_core.io.delimited import read_table
from nanotext_core.io.inputs import collect_input_files

DOMAINS = tuple(Domain("c", f"p{index}", f"PF0000{index}", "", 2, 11) for index in (4, 5, 6))
GENOMES = [Annotation(genome, DOMAINS) for genome in "abc"]
WRITERS = {
    "domains": write_domain_table,
    "gff3": partial(write_feature_table, bed=False),
    "bed": partial(write_feature_table, bed=True),
}
COUNT_TABLE = "genome\tPF00005\tPF00072\na\t2\t0\n{}\nc\t0\t2\n"
DOMAIN_TABLE = (
    "genome\tpfam\tgene_start\n" + "a\tPF00005\t1\n" * 2 + "b\tPF00005\t1\n{}\n" + "c\tPF00072\t1\n" * 2
)
GENE_TABLE = (
    "genome\tcontig\tkb\tstrand\tcodon_bias\tpfams\na\tx\t0\t+\t0\tPF00005,PF00005\n"
    "b\tx\t0\t+\t0\tPF00005\n{}\nc\tx\t0\t+\t0\tPF00072,PF00072\n"
)
CORPUS = "a\tx\tPF00005,PF00005\nb\tx\tPF00005\n{}\nc\tx\tPF00072,PF00072\n"


@pytest.fixture(scope="module", autouse=True, params=[40, 1 << 22], ids=["many blocks", "one block"])
def _set_block_length(request: pytest.FixtureRequest) -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_BLOCK_LENGTH", request.param)
        yield


def count_domains(*paths: Path) -> dict[str, int | None]:
    """Each genome's number of domains, or None if it failed. Features and annotations must agree."""
    counts = {a.genome: len(a.domains) if a.status == OK else None for a in read(*paths)}
    genomes = read_genome_features(collect_input_files(paths))
    assert {g.genome: int(g.counts.sum()) if g.status == OK else None for g in genomes} == counts
    return counts


def format_genomes(writer: str, genomes: list[Annotation], directory: Path) -> str:
    WRITERS[writer](genomes, directory / "written")
    return (directory / "written").read_text()


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (COUNT_TABLE.format("b\tx\t1"), "'x' is not a number (column 'PF00005')"),
        (COUNT_TABLE.format("b\t-1\t1"), "whole number"),
        (COUNT_TABLE.format("b\t0.5\t1"), "whole number"),
        (COUNT_TABLE.format("b\t1"), "cut short"),
        (COUNT_TABLE.format("b\t1\t1\t1"), "more cells"),
        (COUNT_TABLE.format('b\t"1\t1'), "not a number"),
        ("pfam\ta\tb\tc\nPF00005\t2\t1\t0\nPF00072\t0\t#REF!\t2\n", "not a number"),
        (DOMAIN_TABLE.format("b\tPF00005\tx"), "'x' is not a number"),
        (DOMAIN_TABLE.format('b\tPF00005\t"1'), "not a number"),
        (DOMAIN_TABLE.format("b\tPF00005\t1\t1"), "more cells"),
        (GENE_TABLE.format("b\tx\tfar\t+\t0\tPF00005"), "'far' is not a number"),
        (GENE_TABLE.format("b\tx\t0\t+\t0\tPF00005\t1"), "more cells"),
        (CORPUS.format("b\ty\tPF00005,nonsense"), "line 3"),
        (CORPUS.format("b"), "line 3"),
        (CORPUS.format("b\ty\tPF00005") + "b\tz\tPF00005\n", "not together"),
    ],
)
def test_a_bad_row_fails_only_its_genome(text: str, reason: str, tmp_path: Path) -> None:
    path = save(tmp_path, text)
    assert count_domains(path) == {"a": 2, "b": None, "c": 2}
    assert reason in read(path)[1].status


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (COUNT_TABLE.format("\t1\t1"), {"a": 2, "bin": None, "c": 2}),
        (COUNT_TABLE.format("a\t1\t0"), {"a": 2, "a (bin.dat)": None, "c": 2}),
        (COUNT_TABLE.format("genome\tPF00072\tPF00005"), {"a": 2, "bin": None}),
        ("pfam\ta\t\tc\nPF00005\t2\t1\t0\nPF00072\t0\t1\t2\n", {"a": 2, "bin": None, "c": 2}),
        (CORPUS.format("\ty\tPF00005"), {"a": 2, "bin": None}),
        (GENE_TABLE.format("\tx\t0\t+\t0\tPF00005"), {"a": 2, "bin": None}),
    ],
)
def test_a_row_without_its_own_id_is_reported(text: str, expected: dict, tmp_path: Path) -> None:
    assert count_domains(save(tmp_path, text)) == expected


def test_declared_row_counts_attribute_a_row_without_a_genome(tmp_path: Path) -> None:
    text = format_genomes("domains", GENOMES, tmp_path).replace("\nb\t", "\n\t", 1)
    assert count_domains(save(tmp_path, text)) == {"a": 3, "b": None, "c": 3, "bin": None}
    with pytest.raises(NanotextError, match="no genome"):
        read(save(tmp_path, DOMAIN_TABLE.format("\tPF00005\t1")))


@given(st.sampled_from(list(WRITERS)), st.booleans(), st.data())
def test_no_truncated_genome_is_ok(
    tmp_path_factory: pytest.TempPathFactory, writer: str, concatenated: bool, data: st.DataObject
) -> None:
    directory = tmp_path_factory.mktemp("truncated")
    lines = format_genomes(writer, GENOMES, directory).splitlines(keepends=True)
    rows = [index for index, line in enumerate(lines) if "PF0000" in line]
    row_count = data.draw(st.integers(3, 8))
    text = "".join(lines[: rows[row_count]])
    text += format_genomes(writer, [Annotation("d", DOMAINS)], directory) * concatenated
    counts = count_domains(save(directory, text))
    expected_complete = ["a", "b"][: row_count // 3] + ["d"] * concatenated
    assert {genome: count for genome, count in counts.items() if count} == dict.fromkeys(expected_complete, 3)
    assert counts["abc"[row_count // 3]] is None


@pytest.mark.parametrize("writer", WRITERS)
def test_a_filter_is_told_from_a_truncation_by_several_genomes(writer: str, tmp_path: Path) -> None:
    text = re.sub(r".*PF00005.*\n", "", format_genomes(writer, GENOMES, tmp_path))
    assert count_domains(save(tmp_path, text)) == dict.fromkeys("abc", 2)
    text = re.sub(r".*PF00005.*\n", "", format_genomes(writer, GENOMES[:1], tmp_path))
    with pytest.raises(NanotextError, match=r" 2 of the 3 rows.*delete `rows=N`"):
        read(save(tmp_path, text))
    assert count_domains(save(tmp_path, re.sub(r" rows=\d+", "", text))) == {"a": 2}


@pytest.mark.parametrize("writer", WRITERS)
def test_damaged_or_repeated_metadata_fails_only_its_genome(writer: str, tmp_path: Path) -> None:
    text = format_genomes(writer, GENOMES, tmp_path)
    damaged = text.replace("# genome b: ", "# genome b: proteins=many ")
    assert count_domains(save(tmp_path, damaged)) == {"a": 3, "b": None, "c": 3}
    annotations = read(save(tmp_path, text + format_genomes(writer, GENOMES[1:2], tmp_path)))
    assert {len(a.domains) for a in annotations if a.status == OK} == {3}
    assert {"a", "c"} <= {a.genome for a in annotations if a.status == OK}
    assert sum("twice" in a.status for a in annotations) == 1


def test_count_table_metadata_reveals_missing_rows_and_survives_concatenation(tmp_path: Path) -> None:
    path = tmp_path / "counts.tsv"
    write_count_table(map(extract_features, GENOMES), path)
    truncated = "".join(path.read_text().splitlines(keepends=True)[:-1])
    write_count_table([extract_features(Annotation("d", DOMAINS, status="unknown: a plasmid"))], path)
    statuses = {
        a.genome: a.status.partition(":")[0] for a in read(save(tmp_path, truncated + path.read_text()))
    }
    assert statuses == {"a": "ok", "b": "ok", "c": "failed", "d": "unknown"}


def test_a_damaged_archive_fails_the_unread_genomes(tmp_path: Path) -> None:
    text = "".join(f"g{index // 5}\tcontig{index}\tPF00005,PF00072\n" for index in range(20_000))
    path = save(tmp_path, gzip.compress(text.encode())[:-5000])
    *complete, remainder = read(path)
    assert {len(annotation.domains) for annotation in complete} == {10}
    assert remainder.genome == "bin"
    assert remainder.status.endswith(f"any genomes after {complete[-1].genome!r} were not read")


def test_skipped_count_columns_are_reported(tmp_path: Path, caplog: pytest.LogCaptureFixture) -> None:
    assert count_domains(save(tmp_path, "genome\tPF00005\t\tPF00072\tspecies\na\t2\t7\t0\tx\n")) == {"a": 2}
    assert "left out 2 columns, such as 'column 3'" in caplog.text


@pytest.mark.parametrize("verb", ["run", "embed", "convert"])
def test_every_verb_continues_after_bad_tables(verb: str, tmp_path: Path) -> None:
    inputs = [
        save(tmp_path, "genome\tPF00005\tABC_tran\nx\t1\t1\n", "broken.tsv"),
        save(tmp_path, COUNT_TABLE.format("b\tx\t1"), "counts.tsv"),
        save(tmp_path, "a\tcontig1\tPF00005\n", "corpus.tsv"),
    ]
    output = tmp_path / "output"
    assert main([verb, "-q", *map(str, inputs), "-o", str(output)]) == 0
    if verb == "embed":
        (batch,) = read_vectors(output)
        statuses = dict(zip(batch.profiles.genomes, batch.profiles.status, strict=True))
    else:
        table = read_table(output / "domains.tsv" if verb == "run" else output, ["genome"])
        statuses = dict(zip(table["genome"], table["status"], strict=True))
    assert list(statuses) == ["broken", "a", "b", "c", "a (corpus.tsv)"]
    assert [genome for genome, status in statuses.items() if status.startswith("failed")] == ["broken", "b"]


def test_an_oversized_row_fails_only_its_genome(tmp_path: Path) -> None:
    header = "".join(f"\tPF{number:05d}" for number in range(4, 14))
    text = f"genome{header}\n" + "metagenome" + "\t60000" * 10 + "\nb" + "\t1" * 10 + "\n"
    assert main(["run", "-q", str(save(tmp_path, text)), "-o", str(tmp_path / "output")]) == 0
    table = read_table(tmp_path / "output" / "taxonomy.tsv", ["genome"])
    assert table["genome"].tolist() == ["metagenome", "b"]
    assert [status.startswith("failed") for status in table["status"]] == [True, False]


def test_a_genome_without_coordinates_fails_in_gff3(tmp_path: Path) -> None:
    inputs = [
        save(tmp_path, format_genomes("domains", GENOMES[:1], tmp_path)),
        save(tmp_path, "d\tcontig1\tPF00005\n", "d"),
    ]
    assert main(["convert", "-q", *map(str, inputs), "-o", str(tmp_path / "out.gff3")]) == 0
    assert count_domains(tmp_path / "out.gff3") == {"a": 3, "d": None}


def test_a_lone_bad_table_gives_one_line(tmp_path: Path, capsys: pytest.CaptureFixture[str]) -> None:
    path = save(tmp_path, "genome\tPF00005\na\tx\nb\ty\n")
    assert main(["embed", "-q", str(path), "-o", str(tmp_path / "vectors.h5")]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "'x' is not a number" in line
    assert not (tmp_path / "vectors.h5").exists()
