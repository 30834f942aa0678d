"""From sequence files to domain tables."""

import csv
import gzip
import itertools
import math
from pathlib import Path

import pytest
from annotation_samples import (
    RIBOSOMAL,
    annotate_text,
    format_fasta,
    get_consensus,
    load_small_library,
    make_contig,
    sample_residues,
    unpack_family,
    write_hmm_file,
)

from nanotext_core.annotation.annotator import annotate_genomes
from nanotext_core.annotation.genes.composition import compute_codon_bias, count_composition
from nanotext_core.annotation.search.proteins import CHUNK_LENGTH
from nanotext_core.cli.main import main
from nanotext_core.core.records import COMPOSITION_COLUMNS, OK
from nanotext_core.formats.sequences.reader import read_sequences
from nanotext_core.io.inputs import InputFile

FAMILIES = [*RIBOSOMAL, "PF00005", "PF00133", "PF00171", "PF00155"]


@pytest.mark.parametrize("code", [11, 4, 25])
def test_a_small_bin_gives_its_code_and_its_genes_in_order(tmp_path: Path, code: int) -> None:
    bases = make_contig(FAMILIES, code)
    result = annotate_text(tmp_path, format_fasta({"c": bases}))
    assert len(bases) < 20_000
    assert (result.status, result.genetic_code) == (OK, code)
    assert [domain.pfam for domain in result.domains] == FAMILIES
    assert [domain.strand for domain in result.domains] == list("+-" * 10)[: len(FAMILIES)]
    first = result.domains[0]
    assert bases[first.gene_end - 3 : first.gene_end] == "TAA"
    assert (first.contig, first.hmm_from, first.hmm_to) == ("c", 1, first.hmm_length)


def test_the_code_can_be_overridden(tmp_path: Path) -> None:
    assert (
        annotate_text(tmp_path, format_fasta({"c": make_contig(FAMILIES, 4)}), genetic_code=11).genetic_code
        == 11
    )


def test_soft_masking_changes_nothing_and_no_gene_crosses_a_run_of_n(tmp_path: Path) -> None:
    bases = make_contig(FAMILIES)
    clean = annotate_text(tmp_path, format_fasta({"c": bases}))
    assert annotate_text(tmp_path, format_fasta({"c": bases[:5000].lower() + bases[5000:]})) == clean
    gap = clean.domains[14].gene_start + 900
    gapped = annotate_text(tmp_path, format_fasta({"c": bases[:gap] + "N" * 30_000 + bases[gap:]}))
    assert max(domain.gene_end - domain.gene_start for domain in gapped.domains) < 3000
    assert {domain.pfam for domain in gapped.domains} >= set(FAMILIES) - {FAMILIES[14]}


def test_contig_order_threads_and_batch_change_nothing(tmp_path: Path, shared: Path) -> None:
    contigs = read_sequences(shared / "genomes" / "emilykin_coasm_bin_479.fna.gz").contigs
    for name, ordered in (("forward", contigs), ("backward", contigs[::-1])):
        (tmp_path / name).write_text(format_fasta({name: bases.decode() for name, bases in ordered}))
    forward, backward = (InputFile("g", tmp_path / name) for name in ("forward", "backward"))
    [alone] = annotate_genomes([forward], load_small_library())
    reordered, again = annotate_genomes([backward, forward], load_small_library(), threads=3)
    assert len(contigs) > 1
    assert again == alone
    assert sorted(reordered.domains) == sorted(alone.domains) != []
    assert reordered.composition == alone.composition


@pytest.mark.parametrize(
    ("genome", "code"),
    [("Mycoplasmoides_genitalium", 4), ("emilykin_CAN_1_bin_174", 25), ("Buchnera_aphidicola", 11)],
)
def test_real_genomes_get_their_known_code(shared: Path, genome: str, code: int) -> None:
    [result] = annotate_genomes(
        [InputFile(genome, shared / "genomes" / f"{genome}.fna.gz")], load_small_library()
    )
    assert result.genetic_code == code


def test_nonstandard_proteins_keep_their_ids_and_coordinates(tmp_path: Path) -> None:
    domain = get_consensus("PF00005")
    proteins = {"stops x": f"MK*{domain}*", "rare": f"MUOBZJ{domain.lower()}", "empty": "", "tiny": "M"}
    result = annotate_text(tmp_path, format_fasta(proteins))
    assert [(d.protein, d.ali_from, d.gene_start, d.codon_bias) for d in result.domains] == [
        ("stops", 4, None, None),
        ("rare", 7, None, None),
    ]
    assert (result.proteins, result.genetic_code) == (3, None)


def test_a_chunked_protein_has_each_domain_once(tmp_path: Path) -> None:
    domain, protein = get_consensus("PF00005"), sample_residues(2 * CHUNK_LENGTH)
    starts = [50, 89_950, 94_950, 99_950, 150_000, 2 * CHUNK_LENGTH - len(domain)]
    for start in starts:
        protein = protein[:start] + domain + protein[start + len(domain) :]
    assert [
        d.ali_from - 1 for d in annotate_text(tmp_path, format_fasta({"giant": protein})).domains
    ] == starts


def test_the_filters_drop_weak_and_partial_domains(tmp_path: Path) -> None:
    long = get_consensus("PF00133")
    text = format_fasta({"whole": long, "partial": long[:150], "weak": get_consensus("PF00005")[:24]})

    def list_kept_proteins(**limits: float) -> list[str]:
        return [domain.protein for domain in annotate_text(tmp_path, text, **limits).domains]

    assert list_kept_proteins() == ["whole", "partial", "weak"]
    assert list_kept_proteins(max_evalue=1e-18) == ["whole", "partial"]
    assert list_kept_proteins(min_coverage=0.35) == ["whole"]


def test_input_files_are_read_lazily(tmp_path: Path) -> None:
    endless = (InputFile(str(number), tmp_path / "missing") for number in itertools.count())
    results = annotate_genomes(endless, load_small_library(), threads=2)
    assert [result.genome for result in itertools.islice(results, 5)] == list("01234")
    assert int(next(endless).genome) < 10


def test_composition_counts_no_pair_across_proteins_or_unknown_residues() -> None:
    counts = dict(zip(COMPOSITION_COLUMNS, count_composition([b"MAXA", b"AAC"]), strict=True))
    assert {word: n for word, n in counts.items() if n} == {"M": 1, "A": 4, "C": 1, "MA": 1, "AA": 1, "AC": 1}


def test_codon_bias_follows_its_definition() -> None:
    ribosomal, other = compute_codon_bias([b"AAAAAATAA", b"AAGAAGNNNAAGATG"], [0], 11)
    assert ribosomal == round(math.log2((3 / 4) / (3 / 7)), 2)
    assert other == round(3 * math.log2((1 / 4) / (4 / 7)) / 4, 2)


def test_the_command_reports_bad_genomes_and_fails_only_if_all_are(
    tmp_path: Path, capsys: pytest.CaptureFixture[str]
) -> None:
    (tmp_path / "good.dat").write_bytes(gzip.compress(format_fasta({"p": get_consensus("PF00005")}).encode()))
    (tmp_path / "no genes.fa").write_text(">c\nTTAATTAATTAA\n")
    hmm, output = write_hmm_file(tmp_path / "one.hmm", [unpack_family("PF00005")]), tmp_path / "out.tsv"
    command = ["annotate", "-q", "--hmm", str(hmm), "-o", str(output), str(tmp_path / "no genes.fa")]
    assert main(command) == 1
    assert len(capsys.readouterr().err.splitlines()) == 1
    assert not output.exists()
    assert main([*command, str(tmp_path / "good.dat"), "--paper-filter"]) == 0
    assert "no protein-coding genes" in capsys.readouterr().err
    bad, good = csv.DictReader(
        (line for line in output.read_text().splitlines() if line[0] != "#"), delimiter="\t"
    )
    assert (bad["genome"], bad["status"][:7]) == ("no genes", "failed:")
    assert (good["genome"], good["pfam"], good["status"]) == ("good", "PF00005", OK)
