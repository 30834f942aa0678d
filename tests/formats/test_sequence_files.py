"""Reading FASTA, GenBank and GFF3."""

from contextlib import suppress
from pathlib import Path

import pytest
from annotation_samples import annotate_text, back_translate, format_fasta, get_consensus
from Bio.Seq import reverse_complement
from hypothesis import given
from hypothesis import strategies as st

from nanotext_core.core.errors import NanotextError
from nanotext_core.formats.sequences import reader
from nanotext_core.formats.sequences import records as sequence_records
from nanotext_core.formats.sequences.reader import read_sequences
from nanotext_core.formats.sequences.records import Sequences

GENE = back_translate(get_consensus("PF00005"))
BASES = "CC" + GENE + "GG" + reverse_complement(GENE)
LOCATIONS = [(3, 2 + len(GENE), "+"), (5 + len(GENE), len(BASES), "-")]
GFF = (
    "##gff-version 3\n"
    + "".join(f"c\tx\tCDS\t{a}\t{b}\t.\t{strand}\t0\tID=g{a}\n" for a, b, strand in reversed(LOCATIONS))
    + f"##FASTA\n>c\n{BASES}\n"
)
GENBANK = f"""LOCUS       c                       {len(BASES)} bp    DNA     linear   BCT 01-JAN-2020
FEATURES             Location/Qualifiers
     CDS             {LOCATIONS[0][0]}..{LOCATIONS[0][1]}
                     /locus_tag="g{LOCATIONS[0][0]}"
     CDS             complement({LOCATIONS[1][0]}..{LOCATIONS[1][1]})
                     /locus_tag="g{LOCATIONS[1][0]}"
     CDS             3..92
                     /pseudo
ORIGIN
        1 {BASES.lower()}
//
"""


def read_text(directory: Path, text: str) -> Sequences:
    (directory / "dataset_1.dat").write_bytes(text.encode())
    return read_sequences(directory / "dataset_1.dat")


@pytest.mark.parametrize("text", [GFF, GENBANK, GENBANK.replace("c" + " " * 23, "NODE_1_length_834_cov_5.6")])
def test_annotated_files_keep_their_genes(tmp_path: Path, text: str) -> None:
    first, second = annotate_text(tmp_path, text).domains
    assert [(d.gene_start, d.gene_end, d.strand) for d in (first, second)] == LOCATIONS
    assert (first.protein, first.ali_from, first.score) == ("g3", 2, second.score)


def test_a_gene_may_cross_the_origin(tmp_path: Path) -> None:
    region = "c\tx\tregion\t1\t9\t.\t+\t.\tIs_circular=true"
    text = f"{region}\nc\tx\tCDS\t7\t15\t.\t+\t0\tID=g\n##FASTA\n>c\nAAATAAATG\n"
    assert read_text(tmp_path, text).genes[0].codons == b"ATGAAATAA"


@pytest.mark.parametrize("template", ["\x1b[01;31m\x1b[K{}\x1b[m\x1b[K", "\ufeff{}"], ids=["colour", "bom"])
@pytest.mark.parametrize(
    ("text", "keyword"),
    [
        (GENBANK + GENBANK.replace(" c ", " d "), "LOCUS"),
        (format_fasta({"c": BASES, "d": GENE}), ">"),
        (GFF, "CDS"),
        (GFF, ">"),
    ],
    ids=["genbank", "fasta", "gff row", "gff contig"],
)
def test_invisible_characters_drop_no_record(tmp_path: Path, text: str, keyword: str, template: str) -> None:
    for count in (1, -1):
        marked = text.replace(keyword, template.format(keyword), count)
        assert read_text(tmp_path, marked) == read_text(tmp_path, text)


@pytest.mark.parametrize(
    "text",
    [GFF.replace("\tx\tCDS\t3\t", " x CDS 3 "), GENBANK.replace("     3..", "     x3..", 1)],
    ids=["gff", "genbank"],
)
def test_a_malformed_cds_is_skipped_with_a_warning(tmp_path: Path, text: str, caplog) -> None:
    assert len(read_text(tmp_path, text).genes) == 1
    assert "skipped" in caplog.text


def test_prokka_genbank_and_gff_agree(shared: Path) -> None:
    genbank, gff = (
        read_sequences(shared / "formats/prokka" / name) for name in ("plasmid.gbk", "plasmid.gff")
    )
    assert [gene[3:7] for gene in genbank.genes] == [gene[3:7] for gene in gff.genes] != []


@given(
    records=st.lists(st.text("ACGTN", min_size=1, max_size=200), min_size=1, max_size=5),
    width=st.integers(1, 80),
    newline=st.sampled_from(["\n", "\r\n", "\r", " \n\n"]),
    preamble=st.sampled_from(["", "\ufeff", "\n", "My assembly\n", "; comment\n"]),
    case=st.sampled_from([str.upper, str.lower]),
)
def test_fasta_reads_the_same_however_it_is_saved(
    tmp_path_factory, records, width, newline, preamble, case
) -> None:
    lines = []
    for number, bases in enumerate(records):
        lines += [f">contig {number}", *(case(bases[n : n + width]) for n in range(0, len(bases), width))]
    contigs = read_text(tmp_path_factory.mktemp("saved"), preamble + newline.join(lines)).contigs
    assert [bases.decode() for _, bases in contigs] == records
    assert len(dict(contigs)) == len(records)


@given(text=st.sampled_from([GFF, GENBANK, format_fasta({"c": BASES})]), data=st.data())
def test_damage_is_read_or_explained(tmp_path_factory, text, data) -> None:
    start = data.draw(st.integers(0, 400))
    damaged = (
        text[:start]
        + data.draw(st.text("\n\t >.0-9(é", max_size=4))
        + text[start + data.draw(st.integers(0, 9)) :]
    )
    with suppress(NanotextError):
        parsed = read_text(tmp_path_factory.mktemp("damaged"), damaged)
        assert parsed.contigs or parsed.genes


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        (">a\n>b\n", "no sequence"),
        ("@read\nACGT\n+\n>III\n", "FASTQ"),
        ("<!DOCTYPE html>\n<html\n>404</html>", "HTML"),
        ("genome\tpfam\n", "not FASTA"),
        (f"{BASES}\n>b\n{BASES}\n", "before the first >"),
        (f">a\n{BASES}>b\n{BASES}\n", f"'>' at position {len(BASES) + 1}"),
        (format_fasta({"p": get_consensus("PF00133"), "gene": GENE}), "'gene' is a nucleotide"),
        (GFF.partition("##FASTA")[0], "no ##FASTA"),
        (GFF[:-30], "line 2: the CDS has no valid location"),
        (GFF.partition(">c")[0] + ">d\nACGT\n", "no single contig called 'c'"),
        (f"x>a\n{GENE}\n>b\n{GENE}\n", "before the first >"),
        (f"{get_consensus('PF00133')}\n>b\nMKLE\n", "before the first >"),
        (GENBANK + GENBANK.replace("LOCUS", "locus") + GENBANK, "only 2 of its 3 records"),
        (GENBANK.partition("\n")[2] + GENBANK, "only 1 of its 2 records"),
        (GENBANK[:-30], "cut off"),
    ],
)
def test_wrong_input_names_its_cause(tmp_path: Path, text: str, cause: str) -> None:
    with pytest.raises(NanotextError, match=cause):
        read_text(tmp_path, text)


@pytest.mark.parametrize(
    ("module", "limit", "text"),
    [
        (reader, "MAX_CHARACTERS", ">c\nACGT" + " " * 100),
        (reader, "MAX_BASES", ">c\n" + "ACGT" * 26),
        (reader, "MAX_RESIDUES", ">p\n" + "MKLE" * 26),
        (sequence_records, "MAX_SEQUENCES", ">c\nA\n" * 102),
    ],
)
def test_limits_are_enforced(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, module, limit: str, text: str
) -> None:
    monkeypatch.setattr(module, limit, 100)
    with pytest.raises(NanotextError, match="limit of 100 "):
        read_text(tmp_path, text)
