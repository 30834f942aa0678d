"""GenBank and GFF3 files whose features are incomplete, or contradict their sequence."""

import gzip
from collections.abc import Callable
from pathlib import Path

import pytest
from annotation_samples import (
    ENZYMES,
    RIBOSOMAL,
    annotate_text,
    back_translate,
    format_fasta,
    get_consensus,
    make_contig,
)
from Bio.Seq import translate
from conftest import PYLORI
from hypothesis import given
from hypothesis import strategies as st

from nanotext_core.core.errors import NanotextError
from nanotext_core.formats.sequences.gff import parse_gff

type Feature = tuple[int, int, dict[str, str]]
type Records = dict[str, tuple[str, list[Feature]]]

GENE = back_translate(get_consensus("PF00005"))
ANNOTATED = GENE, [(1, len(GENE), {"locus_tag": "given"})]
UNANNOTATED = make_contig(["PF00009", "PF00171"])


def format_gff(records: Records) -> str:
    lines = [
        f"{name}\tx\tCDS\t{start}\t{end}\t.\t+\t0\t{';'.join(map('='.join, tags.items()))}\n"
        for name, (_, features) in records.items()
        for start, end, tags in features
    ]
    sequences = format_fasta({name: bases for name, (bases, _) in records.items()})
    return f"##gff-version 3\n{''.join(lines)}##FASTA\n{sequences}"


def format_genbank(records: Records) -> str:
    lines = []
    for name, (bases, features) in records.items():
        lines += [f"LOCUS       {name} {len(bases)} bp DNA", "FEATURES             Location/Qualifiers"]
        for start, end, tags in features:
            lines.append(f"     CDS             {start}..{end}")
            lines += [f'{"":21}/{key}="{value}"' for key, value in tags.items()]
        lines += ["ORIGIN", f"        1 {bases}", "//"]
    return "\n".join(lines) + "\n"


@pytest.fixture(params=[format_gff, format_genbank])
def format_records(request: pytest.FixtureRequest) -> Callable[[Records], str]:
    return request.param


def test_genes_are_called_on_contigs_without_features(tmp_path: Path, format_records) -> None:
    result = annotate_text(tmp_path, format_records({"a": (UNANNOTATED, []), "b": ANNOTATED}))
    assert [(domain.protein, domain.pfam) for domain in result.domains] == [
        ("a_1", "PF00009"),
        ("a_2", "PF00171"),
        ("given", "PF00005"),
    ]


def test_tiny_contigs_and_pseudogenes_get_no_genes(tmp_path: Path, format_records) -> None:
    pseudogene = GENE, [(1, len(GENE), {"pseudo": "true"})]
    records = {"a": ANNOTATED, "tiny": (GENE[:240], []), "tinier": ("ACGT", []), "pseudogene": pseudogene}
    assert annotate_text(tmp_path, format_records(records)).proteins == 1


def test_one_feature_does_not_annotate_a_long_contig(tmp_path: Path, format_records) -> None:
    long_contig = GENE + UNANNOTATED + "TTAATTAATTAA" * 2000, [(1, len(GENE), {"locus_tag": "stray"})]
    result = annotate_text(tmp_path, format_records({"a": ANNOTATED, "b": long_contig}))
    assert {"PF00009", "PF00171"} <= {domain.pfam for domain in result.domains}
    assert result.domains[0].protein == "given"


def build_code_4_records(*, truncate: bool) -> Records:
    """Return a gene for each family, with the feature that states code 11 and its translation."""
    records = {}
    for number, family in enumerate(ENZYMES + RIBOSOMAL):
        bases = back_translate(get_consensus(family), 4, number)
        residues = translate(bases, to_stop=truncate).rstrip("*")
        tags = {"locus_tag": f"g{number}", "transl_table": "11", "translation": residues}
        records[f"c{number}"] = bases, [(1, 3 * len(residues) + 3, tags)]
    return records


@pytest.mark.parametrize("truncate", [True, False])
def test_the_sequence_overrides_a_stated_code_11(
    tmp_path: Path, format_records, truncate: bool, caplog
) -> None:
    records = build_code_4_records(truncate=truncate)
    expected = annotate_text(tmp_path, format_fasta({name: bases for name, (bases, _) in records.items()}))
    result = annotate_text(tmp_path, format_records(records))
    assert (result.genetic_code, expected.genetic_code) == (4, 4)
    found, called = (
        {(d.contig, d.pfam, d.hmm_to) for d in annotation.domains} for annotation in (result, expected)
    )
    assert found >= called
    assert len(found) == len({contig_name for contig_name, *_ in found})  # no domain is split at a TGA
    assert result.domains[0].protein == ("c0_1" if truncate else "g0")
    assert "says transl_table=11, but its sequence has code 4" in caplog.text


def test_a_code_that_the_user_gives_is_not_overridden(tmp_path: Path, format_records) -> None:
    result = annotate_text(tmp_path, format_records(build_code_4_records(truncate=True)), genetic_code=11)
    assert result.genetic_code == 11
    assert all(domain.protein.startswith("g") for domain in result.domains)


def test_a_long_sequence_overrides_a_stated_code_4(tmp_path: Path, format_records) -> None:
    bases = gzip.decompress(PYLORI.read_bytes()).partition(b"\n")[2].decode().replace("\n", "")[:120_000]
    result = annotate_text(tmp_path, format_records({"a": (bases, [(1, 90_000, {"transl_table": "4"})])}))
    assert result == annotate_text(tmp_path, format_fasta({"a": bases}))
    assert result.genetic_code == 11


def test_a_stated_code_4_is_kept_for_a_short_sequence(tmp_path: Path, format_records) -> None:
    records = {"a": (GENE, [(1, len(GENE), {"transl_table": "4"})])}
    assert annotate_text(tmp_path, format_records(records)).genetic_code == 4


def test_genes_are_called_on_a_contig_that_prokka_renamed(tmp_path: Path) -> None:
    text = format_gff({"SEQ": (UNANNOTATED, [(1, 300, {})]), "1": ANNOTATED}).replace(">SEQ", ">0")
    assert [domain.protein for domain in annotate_text(tmp_path, text).domains] == ["0_1", "0_2", "given"]


@given(st.lists(st.integers(3, 30), min_size=2, max_size=6), st.data())
def test_a_gff_that_lost_an_annotated_contig_is_refused(lengths: list[int], data: st.DataObject) -> None:
    text = format_gff({f"c{n}": ("A" * length, [(1, length, {})]) for n, length in enumerate(lengths)})
    first_lost = data.draw(st.integers(1, len(lengths) - 1))
    with pytest.raises(NanotextError, match="no single contig called"):
        parse_gff(text.partition(f">c{first_lost}")[0])
