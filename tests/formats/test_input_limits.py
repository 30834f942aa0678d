"""The limits on the number of sequences, and on the length of ids and names."""

from pathlib import Path

import pytest
from annotation_samples import annotate_text, format_fasta, get_consensus
from conftest import ROOT

from nanotext_core import api
from nanotext_core.cli.main import main
from nanotext_core.core.errors import NanotextError
from nanotext_core.formats.sequences.fasta import parse_fasta
from nanotext_core.formats.sequences.records import MAX_SEQUENCES
from nanotext_core.io.identifiers import MAX_ID_LENGTH

LONG_NAME = "x" * (MAX_ID_LENGTH + 1)
LIMIT_MESSAGE = "has 4,097 characters, over the limit of 4,096"
PROTEINS = str(ROOT / "test-data" / "proteins.faa")


@pytest.mark.parametrize("record", [">c\nA\n", " >c\nA\n"])
def test_one_sequence_over_the_limit_is_refused(record: str) -> None:
    with pytest.raises(NanotextError, match="limit of 200,000 sequences"):
        parse_fasta(record * (MAX_SEQUENCES + 1))


def test_the_limits_themselves_are_accepted() -> None:
    contigs = parse_fasta(f">{LONG_NAME[1:]}\nA\n" + ">c\nA\n" * (MAX_SEQUENCES - 1)).contigs
    assert (len(contigs), len(contigs[0].name)) == (MAX_SEQUENCES, MAX_ID_LENGTH)


@pytest.mark.parametrize(
    "text",
    [
        format_fasta({LONG_NAME: "ACGT"}),
        format_fasta({LONG_NAME: "MKLE"}),
        f"c\tx\tCDS\t1\t3\t.\t+\t0\tID={LONG_NAME}\n##FASTA\n>c\nATG\n",
    ],
    ids=["contig", "protein", "gff"],
)
def test_a_long_sequence_name_fails_its_genome(tmp_path: Path, text: str) -> None:
    status = annotate_text(tmp_path, text).status
    assert status.endswith(LIMIT_MESSAGE)
    assert len(status) < 400


def test_a_long_description_is_accepted(tmp_path: Path) -> None:
    text = format_fasta({f"p {LONG_NAME} {number}": get_consensus("PF00005") for number in range(2)})
    names = {domain.protein for domain in annotate_text(tmp_path, text).domains}
    assert len(names) == 2
    assert max(map(len, names)) <= MAX_ID_LENGTH


def test_a_long_id_is_refused_from_the_option_and_from_a_list(tmp_path: Path, capsys) -> None:
    (tmp_path / "list.txt").write_text(f"{PROTEINS}\t{LONG_NAME}\n")
    for arguments in ([PROTEINS, "--id", LONG_NAME], ["--from-file", str(tmp_path / "list.txt")]):
        assert main(["run", "-q", *arguments, "-o", str(tmp_path / "out")]) == 1
        (message,) = capsys.readouterr().err.splitlines()
        assert message.endswith(LIMIT_MESSAGE)


@pytest.mark.parametrize("header", ["genome\tpfam", "genome\tPF00005"])
def test_long_ids_in_a_table_fail_only_their_genomes(tmp_path: Path, header: str) -> None:
    cell = "PF00005" if header.endswith("pfam") else "1"
    table = tmp_path / "table.tsv"
    table.write_text(f"{header}\n{LONG_NAME}\t{cell}\n{LONG_NAME[1:]}y\t{cell}\ngood\t{cell}\n")
    (batch,) = api.embed(table)
    for rows in (
        {annotation.genome: annotation.status for annotation in api.convert(table)},
        dict(zip(batch.profiles.genomes, batch.profiles.status, strict=True)),
    ):
        assert [status.endswith(LIMIT_MESSAGE) for status in rows.values()] == [True, True, False]
        assert max(map(len, rows)) < 100


def test_a_long_protein_name_in_a_table_fails_its_genome(tmp_path: Path) -> None:
    (tmp_path / "table.tsv").write_text(f"genome\tprotein\tpfam\ng\t{LONG_NAME}\tPF00005\n")
    with pytest.raises(NanotextError, match=f"the protein name .* {LIMIT_MESSAGE}"):
        api.convert(tmp_path / "table.tsv")
