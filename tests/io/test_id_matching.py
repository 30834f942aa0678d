"""Every label table is joined to the genomes by the same id matcher and the same genome column names."""

from dataclasses import replace
from pathlib import Path

import pytest
from conftest import ROOT
from format_samples import save
from toy_world import read_rows

from nanotext_core.cli.main import main
from nanotext_core.core.errors import NanotextError
from nanotext_core.core.records import COMPOSITION_COLUMNS
from nanotext_core.corpus.dataset import Dataset
from nanotext_core.corpus.reader import read_corpus
from nanotext_core.formats.labels.abundances import read_member_lineages
from nanotext_core.formats.labels.columns import GENOME_COLUMN_NAMES
from nanotext_core.formats.labels.groups import read_groups
from nanotext_core.formats.labels.lineages import read_genome_labels
from nanotext_core.formats.labels.media import Medium, read_cultures
from nanotext_core.formats.labels.orthologs import read_orthologs
from nanotext_core.formats.labels.traits import read_trait_records
from nanotext_core.io.delimited import write_table
from nanotext_core.io.id_matching import IdIndex, join_by_id, match_ids
from nanotext_core.io.inputs import collect_input_files
from nanotext_core.predictors.media.labels import build_media_labels
from nanotext_core.predictors.registry import load_predictor
from nanotext_core.reference.taxon_labels import Labels
from nanotext_core.report.results import read_results

GENOMES = ["GCF_000000001.1", "GCA_000000002.1_ASM2v1_genomic", "GCA_000000003.1", "7-bin"]
TABLE_IDS = ["RS_GCF_000000001.1", "GB_GCA_000000002.1", "RS_GCF_000000003.2", "X7.bin.fa"]
LINEAGES = [f"d__Bacteria;p__Phylum{index}" for index in range(len(GENOMES))]


@pytest.fixture
def dataset(tmp_path: Path) -> Dataset:
    """A count table of GENOMES, and a taxonomy table in GTDB's layout that has them as TABLE_IDS."""
    rows = ([genome, 1 + index, 5 - index, 1] for index, genome in enumerate(GENOMES))
    write_table(counts := tmp_path / "counts.tsv", ["genome", "PF00005", "PF00072", "PF00009"], rows)
    lines = map("{}\t{}\n".format, TABLE_IDS, LINEAGES)
    return Dataset(tuple(collect_input_files([counts])), save(tmp_path, "".join(lines), "taxonomy.tsv"))


def test_key_that_two_ids_share_matches_neither():
    assert match_ids(["BIN 1", "bin.2.fa"], ["bin.1", "bin_1", "bin.2"]).tolist() == [-1, 2]
    assert match_ids(["BIN 1", "bin-1"], ["bin.1"]).tolist() == [-1, -1]
    assert IdIndex(["bin.1", "bin_1"]).find_id("BIN 1") is None


def test_full_accession_takes_precedence_over_assembly_number():
    table = {"RS_GCF_000000001.1": "first", "RS_GCF_000000001.2": "second"}
    assert (
        join_by_id(["GCF_000000001.2_ASM1v2", "GCA_000000001.3"], table)["GCF_000000001.2_ASM1v2"] == "second"
    )
    assert IdIndex(table).find_id("GCF_000000001.1") == "RS_GCF_000000001.1"


def test_ids_in_different_directories_do_not_match():
    assert match_ids(["a/bin.1", "/data/b/bin.2.fa"], ["b/bin.1", "b/bin.2"]).tolist() == [-1, 1]
    assert IdIndex(["b/bin.1"]).find_id("a/bin.1") is None


def test_empty_inputs_match_nothing():
    assert match_ids([], ["a"]).tolist() == []
    assert match_ids(["a"], []).tolist() == [-1]
    assert IdIndex([]).find_id("a") is None


def test_corpus_gets_lineages_and_media_under_other_spellings(dataset: Dataset, tmp_path: Path):
    corpus = dataset.read_corpus()
    assert [";".join(label.lineage) for label in corpus.labels] == LINEAGES
    cultures = read_cultures(save(tmp_path, f"genome,medium_id\n{TABLE_IDS[0]},1\n"))
    assert build_media_labels({"1": Medium()}, cultures, corpus).names == (GENOMES[0],)


def test_numeric_labels_match_genomes_under_other_spellings(dataset: Dataset, tmp_path: Path):
    path = save(tmp_path, f"user_genome,temperature\n{TABLE_IDS[1]},80\n{TABLE_IDS[0]},37\n")
    dataset, corpus = replace(dataset, phenotype_files={"temperatures": path}), dataset.read_corpus()
    _, labels, _ = load_predictor("temperature").read_labels(dataset, corpus, 0)
    assert labels.match_genomes(corpus).tolist() == [1, 0, -1, -1]


def test_species_name_is_not_taken_for_a_similar_genome_id(tmp_path: Path):
    counts = save(tmp_path, "genome,PF00005,PF00072\nVibrio_ruber,1,2\nbin.1,2,1\n", "counts.csv")
    taxonomy = save(tmp_path, "genome,species\nVibrio_ruber,Vibrio ruber\nbin.1,Vibrio ruber\n")
    corpus = Dataset(tuple(collect_input_files([counts])), taxonomy).read_corpus()
    labels = Labels.from_mapping({"Vibrio ruber": 30}).rename_to_corpus_ids(corpus)
    assert labels.match_genomes(corpus).tolist() == [0, 0]


@pytest.mark.parametrize(("table_id", "expected"), [(TABLE_IDS[1], [0, 7, 0, 0]), ("other", [0, 0, 0, 0])])
def test_compositions_are_joined_or_reported(dataset: Dataset, caplog, table_id: str, expected: list[int]):
    corpus = read_corpus(dataset.corpus, compositions={table_id: [7] * len(COMPOSITION_COLUMNS)})
    assert corpus.features.composition[:, 0].tolist() == expected
    assert ("composition table has none" in caplog.text) == (not any(expected))


def test_corpus_rejects_taxonomy_table_without_a_match(dataset: Dataset):
    dataset.taxonomy.write_text("other\td__Archaea\n")
    with pytest.raises(NanotextError, match=r"none of the genomes.*GCF_000000001.1.*'other'"):
        dataset.read_corpus()


@pytest.mark.parametrize(
    ("row_count", "warning"), [(4, ""), (3, "1 genomes, such as '7-bin'"), (0, "has none of the genomes")]
)
def test_search_joins_lineages_and_warns_of_missing_ones(dataset, tmp_path, capsys, row_count, warning):
    lines = dataset.taxonomy.read_text().splitlines(keepends=True)
    dataset.taxonomy.write_text("".join(lines[:row_count]) + "other\td__Archaea\n")
    vectors, output = str(tmp_path / "vectors.h5"), tmp_path / "neighbours.tsv"
    model = ["--model", str(ROOT / "test-data" / "tiny_model.h5")]
    assert main(["embed", str(dataset.corpus[0].path), "-o", vectors, *model]) == 0
    capsys.readouterr()
    options = ["--against", vectors, "--taxonomy", str(dataset.taxonomy), "-o", str(output)]
    assert main(["search", vectors, *options, *model]) == 0
    expected = dict.fromkeys(GENOMES, "") | dict(zip(GENOMES, LINEAGES[:row_count], strict=False))
    assert {row["neighbour"]: row["lineage"] for row in read_rows(output)} == expected
    messages = capsys.readouterr().err
    assert warning in messages
    assert ("taxonomy table" in messages) == bool(warning)


def test_report_matches_ids_across_kinds_of_table_but_not_within_one(tmp_path: Path):
    header = "genome,rank,neighbour,similarity\n"
    paths = [
        save(tmp_path, header + "GCF_000000001.1,1,a,0.9\nbin.1,1,b,0.9\n", "first.csv"),
        save(tmp_path, header + "bin_1,1,c,0.9\n", "second.csv"),
        save(tmp_path, "genome,temperature_c,low_c,high_c\nRS_GCF_000000001.1,37,30,40\n", "third.csv"),
    ]
    genomes = read_results(paths).genomes
    assert {genome.neighbours[0].neighbour: bool(genome.temperature) for genome in genomes} == {
        "a": True,
        "b": False,
        "c": False,
    }


@pytest.mark.parametrize("column", [*GENOME_COLUMN_NAMES, "Bin Id"])
def test_every_reader_accepts_every_genome_column_name(column: str, tmp_path: Path):
    path = save(tmp_path, f"medium_id,{column},lineage,trait,value,ko\n1,a,d__Archaea,motile,1,K00001\n")
    assert list(read_genome_labels(path)) == list(read_member_lineages(path)) == ["a"]
    assert list(read_groups(path, "trait")) == list(read_orthologs(path)) == ["a"]
    assert read_cultures(path)[0].genome == read_trait_records(path, bool)[0].organism == "a"


@pytest.mark.parametrize("row", ["{}\t{}", "{}\t{}\t0.9", "{},{}", "{};{}", '"{}";"{}"', '"{}"\t"{}"'])
def test_every_lineage_reader_accepts_a_table_without_header(row: str, tmp_path: Path):
    path = save(tmp_path, "# release 226\n\n" + "\r\n".join(map(row.format, TABLE_IDS, LINEAGES)))
    expected = {genome: tuple(text.split(";")) for genome, text in zip(TABLE_IDS, LINEAGES, strict=True)}
    assert {genome: label.lineage for genome, label in read_genome_labels(path).items()} == expected
    assert read_member_lineages(path) == expected
    assert read_groups(path, "phylum") == {genome: lineage[1] for genome, lineage in expected.items()}


def test_genome_column_takes_precedence_over_its_aliases(tmp_path: Path):
    assert list(read_genome_labels(save(tmp_path, "accession,bin,genome,lineage\nx,y,a,d__B\n"))) == ["a"]
    assert list(read_genome_labels(save(tmp_path, "accession,gtdb_taxonomy\nx,d__B\n"))) == ["x"]
