"""Other tools' annotations."""

import bz2
import gzip
import lzma
from collections.abc import Callable
from pathlib import Path

import pytest
from format_samples import GFF, HMMSCAN, HMMSEARCH, PFAM_SCAN, SAMPLES, families, read, save

from nanotext_core import api
from nanotext_core.annotation.importing.reader import read_genome_features
from nanotext_core.core.errors import NanotextError
from nanotext_core.core.records import OK, Domain
from nanotext_core.formats.external import hit_table
from nanotext_core.formats.registry import has_sequences
from nanotext_core.io.inputs import InputFile, collect_input_files
from nanotext_core.pfam.families import find_family

ENCODERS: dict[str, Callable[[str], bytes]] = {
    "plain": str.encode,
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "title": lambda text: f"Pfam hits of 3 March\n\n{text}\n\n".encode(),
    "no last newline": lambda text: text.rstrip("\n").encode(),
}


@pytest.mark.parametrize("tool", SAMPLES)
def test_every_format_gives_the_same_domains_however_it_is_saved(tool: str, tmp_path: Path) -> None:
    for variant, encode in ENCODERS.items():
        path = save(tmp_path, encode(SAMPLES[tool]))
        (annotation,) = read(path)
        assert (annotation.genome, families(annotation)) == ("bin", ["PF00005", "PF00072"]), variant
        (features,) = read_genome_features(collect_input_files([path]))
        counts = {family: n for family, n in zip(features.families, features.counts, strict=True) if n}
        assert counts == {"PF00005": 1, "PF00072": 1}


def test_hmmer_and_pfam_scan_agree_in_every_field(tmp_path: Path) -> None:
    expected = Domain(
        "c1", "c1_9", "PF00005", "ABC_tran", 20, 165, 119.5, 3e-35, "CL0023", 20, 165, 1, 137, 137
    )
    for text in (HMMSCAN, HMMSEARCH, PFAM_SCAN, SAMPLES["nanotext"].encode("utf-16")):
        assert read(save(tmp_path, text))[0].domains[0] == expected


def test_a_search_at_gathering_thresholds_keeps_its_weak_hits(tmp_path: Path) -> None:
    (annotation,) = read(save(tmp_path, HMMSCAN + "# Option settings: hmmscan --cut_ga Pfam-A.hmm bin.faa\n"))
    assert families(annotation) == ["PF00005", "PF01381", "PF00072"]


def test_clans_are_resolved_only_where_pfam_scan_did_not(tmp_path: Path) -> None:
    text = PFAM_SCAN + "c1_9 130 195 110 197 PF13304.9 AAA_21 Domain 230 300 303 36.5 4e-09 1 CL0023\n"
    assert "PF13304" in families(read(save(tmp_path, text))[0])
    assert "PF13304" not in families(read(save(tmp_path, text.replace(": on", ": off")))[0])


def test_a_protein_named_like_a_family_is_still_the_protein(tmp_path: Path) -> None:
    row = "RecA - 250 ABC_tran - 137 1e-35 120.0 0.0 1 1 1e-39 3e-35 119.5 0.0 1 137 20 165 20 165 0.95 -\n"
    assert read(save(tmp_path, row))[0].domains[0][1:3] == ("RecA", "PF00005")


def test_eggnog_names_get_their_modal_copies_and_companions(tmp_path: Path) -> None:
    text = SAMPLES["eggnog"].replace("Response_reg", "CBS").replace("AAA_21,ABC_tran", "DEAD,Helicase_C")
    names = [domain.name for domain in read(save(tmp_path, text))[0].domains]
    assert names == ["DEAD", "Helicase_C", "CBS", "CBS"]


def test_a_name_of_an_older_release_is_known() -> None:
    assert find_family("DUF258") == find_family("RsgA_GTPase") == "PF03193"


def test_gene_order_comes_from_prodigal_descriptions(tmp_path: Path) -> None:
    text = HMMSEARCH.replace("Rec", "# 11 # 703 # -1 # ID=1_10").replace(
        "0.95 ABC", "0.95 # 900 # 1652 # 1 #"
    )
    domains = read(save(tmp_path, text))[0].domains
    assert [(d.protein, d.gene_start, d.strand) for d in domains] == [("c1_10", 11, "-"), ("c1_9", 900, "+")]


def test_a_gff_beside_a_table_gives_gene_coordinates(tmp_path: Path) -> None:
    table, gff = save(tmp_path, HMMSCAN, "bin.domtblout"), save(tmp_path, GFF.format("", ""), "bin.gff")
    (annotation,) = read(gff, table)
    assert (annotation.genome, annotation.proteins) == ("bin", 2)
    assert [domain[-4:-1] for domain in annotation.domains] == [(101, 853, "+"), (1001, 1693, "-")]
    save(tmp_path, GFF.format("", "").replace("c1", "other"), "bin.gff")
    with pytest.raises(NanotextError, match="not of these proteins"):
        read(gff, table)


@pytest.mark.parametrize(
    ("count", "step", "status"), [(300, 1, OK), (150, 1, "unknown"), (300, 9, "unknown")]
)
def test_a_search_for_chosen_families_is_unknown(count: int, step: int, status: str, tmp_path: Path) -> None:
    text = "".join(f"c1_{n * step}\tPF{n:05d}.1,1e-30,100\n" for n in range(1, count + 1))
    assert read(save(tmp_path, text))[0].status.partition(":")[0] == status


def test_sparse_cross_references_are_unknown_however_many_families(tmp_path: Path) -> None:
    tags = [f"Dbxref=PFAM:PF{n:05d}.1" if n % 10 == 0 else "" for n in range(1, 3001)]
    text = "".join(f"c\tx\tCDS\t{n + 1}\t{n + 9}\t.\t+\t0\tID=g{n};{tag}\n" for n, tag in enumerate(tags))
    assert read(save(tmp_path, text))[0].status.startswith("unknown: only 300 of 3000 genes")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("<!DOCTYPE html><title>404</title>", "HTML"),
        ("@read\nACGT\n+\nIIII\n", "FASTQ"),
        (">c1\nACGT\n", "nanotext annotate"),
        ("", "empty"),
        ("some\nwords\n", "no annotation"),
        (gzip.compress(HMMSCAN.encode())[:-20], "cut off"),
        (HMMSCAN[:-60], "line 5: not a row of HMMER"),
        ("#   --- full sequence ---\n" + HMMSCAN[:-3], "did not finish"),
        (PFAM_SCAN.replace("104.2", "high"), "line 4.*'high' is not a number"),
        ("ABC_tran PF00005.30 c1_9 - 1e-35 120 0 3e-35 119 0 1.1 1 0 0 1 1 1 1 ABC\n", "--domtblout"),
    ],
)
def test_bad_files_name_their_error(content: str | bytes, message: str, tmp_path: Path) -> None:
    with pytest.raises(NanotextError, match=message):
        read(save(tmp_path, content))


@pytest.mark.parametrize("content", ["", "<html>", HMMSCAN[:-60]])
def test_a_bad_file_among_others_gets_a_status(content: str, tmp_path: Path) -> None:
    bad, good = read(save(tmp_path, content, "a.tsv"), save(tmp_path, HMMSCAN))
    assert bad.status.startswith("failed: ")
    assert good.domains


def test_a_table_beyond_the_limit_is_refused(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(hit_table, "MAX_ROWS", 3)
    with pytest.raises(NanotextError, match="limit of 3 lines"):
        read(save(tmp_path, HMMSCAN))


def test_only_files_with_sequences_go_to_the_annotator(tmp_path: Path) -> None:
    samples = SAMPLES | {"fasta": ">c\nACGT\n", "prokka": SAMPLES["gff"] + "##FASTA\n>c1\nACGT\n"}
    samples["commented fasta"] = "; made by hand\n>c\nACGT\n"
    selected = {
        name for name, text in samples.items() if has_sequences(InputFile("bin", save(tmp_path, text)))
    }
    assert selected == {"fasta", "commented fasta", "prokka", "genbank"}


@pytest.mark.parametrize(
    ("file", "domains", "status"),
    [
        ("interproscan/E_coli_K12.tsv.gz", 6027, OK),
        ("pfam_scan/meta4_2012.pfam_scan.out.gz", 1633, OK),
        ("pfam_scan/yeast_2019.pfam_scan.out.gz", 7967, "unknown"),
        ("gtdbtk/genome_1_pfam.tsv", 40, "unknown"),
        ("gtdbtk/genome_1_pfam_tophit.tsv", 38, "unknown"),
        ("eggnog/test.emapper.pfam", 7, "unknown"),
        ("bakta/assembly.gff3", 1, "unknown"),
        ("bakta/assembly.gbff.gz", 1, "unknown"),
        ("prokka/roary_real_data_1.gff", 87, "unknown"),
        ("prokka/plasmid.gbk", 0, "failed"),
    ],
)
def test_real_files(shared: Path, file: str, domains: int, status: str) -> None:
    (annotation,) = api.convert(shared / "formats" / file)
    assert (len(annotation.domains), annotation.status.partition(":")[0]) == (domains, status)


def test_our_clan_resolution_of_hmmscan_equals_the_pfam_scan_port(shared: Path) -> None:
    raw, port = read(
        shared / "formats/hmmscan/aziele_test.domtblout", shared / "formats/pfam_scan/aziele_python_port.csv"
    )
    assert [domain[:8] for domain in raw.domains] == [domain[:8] for domain in port.domains]
