"""The domain table, the count table and their exports."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from format_samples import SAMPLES, annotations, families, read, save
from hypothesis import given
from hypothesis import strategies as st

from nanotext_core.annotation.importing.reader import convert_to_annotation, read_genome_features
from nanotext_core.core.errors import NanotextError
from nanotext_core.core.features import GenomeFeatures
from nanotext_core.core.records import Annotation, Domain, SearchSpace
from nanotext_core.formats.annotations.count_writer import write_count_table
from nanotext_core.formats.annotations.domain_reader import extract_features
from nanotext_core.formats.annotations.domain_writer import write_domain_table
from nanotext_core.formats.annotations.feature_table import write_feature_table
from nanotext_core.formats.external.corpus_text import write_corpus_text
from nanotext_core.io import columns, delimited
from nanotext_core.io.inputs import InputFile
from nanotext_core.pfam.search_space import parse_search_space, serialize_search_space

GENES = tuple(
    Domain("c", f"p{n}", pfam, "", 2, 11, gene_start=1000 * n + 1, gene_end=1000 * n + 300, strand="+")
    for n, pfam in enumerate(["PF00072", "PF00005", "PF00072"])
)
TWO_GENOMES = [Annotation("a", GENES), Annotation("b", GENES)]


@pytest.fixture(scope="module", autouse=True, params=["numpy", "csv"])
def _select_parser(request: pytest.FixtureRequest) -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "csv":
            patch.setattr(columns, "_parse_regular_block", lambda *_: None)
        yield


@pytest.fixture(scope="module")
def output_path(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return tmp_path_factory.mktemp("formats") / "output_path"


def read_features(path: Path) -> list[GenomeFeatures]:
    return list(read_genome_features([InputFile("unused", path)]))


def get_counts(features: GenomeFeatures) -> dict[str, int]:
    return {family: n for family, n in zip(features.families, features.counts.tolist(), strict=True) if n}


@given(annotations, st.sampled_from([50, 1 << 22]))
def test_a_domain_table_round_trips(output_path: Path, written: list[Annotation], block_length: int) -> None:
    write_domain_table(written, output_path)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_BLOCK_LENGTH", block_length)
        assert read(output_path) == written
        for features, annotation in zip(read_features(output_path), written, strict=True):
            assert get_counts(features) == Counter(families(annotation))
            assert convert_to_annotation(features) == convert_to_annotation(extract_features(annotation))


@given(annotations, st.booleans())
def test_gff3_and_bed_round_trip(output_path: Path, written: list[Annotation], bed: bool) -> None:
    write_feature_table(written, output_path, bed=bed)
    assert read(output_path) == written


@given(annotations.filter(lambda genomes: any(genome.domains for genome in genomes)))
def test_a_count_table_keeps_counts_searches_and_status(output_path: Path, written: list[Annotation]) -> None:
    write_count_table(map(extract_features, written), output_path)
    assert [(p.genome, get_counts(p), p.search_space, p.status) for p in read_features(output_path)] == [
        (a.genome, Counter(families(a)), a.search, a.status) for a in written
    ]


@given(st.frozensets(st.integers(1, 30).map("PF{:05d}".format) | st.text(min_size=1)), st.text())
def test_a_search_space_round_trips_as_text(searched: frozenset[str], library: str) -> None:
    search = SearchSpace(library, searched, 1e-18, 0.35)
    assert parse_search_space(serialize_search_space(search)[1]) == search


def test_a_corpus_keeps_the_order(output_path: Path) -> None:
    write_corpus_text([*TWO_GENOMES, Annotation("empty")], output_path)
    assert output_path.read_text().startswith("a\tc\tPF00072,PF00005,PF00072\n")
    assert list(map(families, read(output_path))) == [families(TWO_GENOMES[0])] * 2 + [[]]
    first = read_features(output_path)[0]
    assert [first.families[family] for family in first.loci["family"]] == families(TWO_GENOMES[0])
    assert len(set(first.loci["gene"])) == len(set(extract_features(read(output_path)[0]).loci["gene"])) == 3


def test_gff3_counts_from_one_and_bed_from_zero(output_path: Path) -> None:
    write_feature_table(TWO_GENOMES, output_path, bed=False)
    assert "c\tnanotext\tpolypeptide_domain\t1004\t1033\t.\t+\t." in output_path.read_text()
    write_feature_table(TWO_GENOMES, output_path, bed=True)
    assert "c\t1003\t1033\tPF00005\t0\t+" in output_path.read_text()


def test_a_sorted_domain_table_gives_genome_order(output_path: Path) -> None:
    domains = (*GENES, GENES[0]._replace(pfam="PF01381"))
    write_domain_table([replace(genome, domains=domains) for genome in TWO_GENOMES], output_path)
    lines = output_path.read_text().splitlines(keepends=True)
    output_path.write_text("".join(lines[:-8] + sorted(lines[-8:], key=lambda line: line.split("\t")[3])))
    assert [features.loci["kb"].tolist() for features in read_features(output_path)] == [[0, 0, 1, 2]] * 2


def test_joined_tables_are_read_unless_a_genome_repeats(output_path: Path) -> None:
    texts = []
    for genome in TWO_GENOMES:
        write_domain_table([genome], output_path)
        texts.append(output_path.read_text())
    output_path.write_text("".join(texts))
    assert read(output_path) == TWO_GENOMES
    output_path.write_text(texts[0] * 2)
    with pytest.raises(NanotextError, match="twice"):
        read(output_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_domain_table_in_any_encoding(output_path: Path, encoding: str, line_end: str) -> None:
    written = [Annotation("Müller", GENES * 500), *TWO_GENOMES]
    write_domain_table(written, output_path)
    output_path.write_text(output_path.read_text(encoding="utf-8"), encoding, newline=line_end)
    assert read(output_path) == written


def test_line_ends_may_change_far_into_a_table(output_path: Path) -> None:
    written = [Annotation("long", GENES * 1000), *TWO_GENOMES]
    write_domain_table(written, output_path)
    text = output_path.read_bytes()
    output_path.write_bytes(text[:100_000] + text[100_000:].replace(b"\n", b"\r\n"))
    assert read(output_path) == written


def test_a_newer_table_is_refused(output_path: Path) -> None:
    write_domain_table(TWO_GENOMES, output_path)
    output_path.write_text(output_path.read_text().replace("domains: 1", "domains: 2"))
    with pytest.raises(NanotextError, match="upgrade"):
        read(output_path)


def test_counts_carry_no_gene_order_through_a_domain_table(output_path: Path, tmp_path: Path) -> None:
    write_domain_table(read(save(tmp_path, SAMPLES["counts"])), output_path)
    (features,) = read_features(output_path)
    assert (len(features.loci), features.search_space.families) == (0, {"PF00005", "PF00072", "PF01381"})


def test_a_gene_table_keeps_positions_and_skips_genes_without_domains(tmp_path: Path) -> None:
    (features,) = read_features(save(tmp_path, SAMPLES["gene table"].replace("PF00072", "PF00072,PF00005")))
    assert features.loci.tolist() == [(0, 0, 0, 0, 0.5, 1), (1, 0, 1, 2, -0.25, -1), (0, 0, 1, 2, -0.25, -1)]


@pytest.mark.parametrize(
    "text",
    [
        "genome\tPF00005\tPF00072\na\t2\t0\nb\t0\t3\n",
        "Counts;;\n\nGenome;ABC_tran;pf00072.3\na;2,0;0\n  \nb;0;3\nTotal;2;3\n;;\n",
        ",PF00005,PF00072\na,2.0,0.0\nb,0.0,3.0\n",
        '"PF00005"\t"PF00072"\n"a"\t2\t0\n"b"\t0\t3\n',
        "notes,PF00072,genome,PF00005,total\nfine,0,a,2,2\n,3,b,0,3\n",
        "genome\ta\tb\nPF00005\t2\t0\nPF00072\t0\t3\n",
        "Counts,,\n,a,b\npfam00005,2,0\npfam00072,0,3e0\nSum,2,3\n",
        "a\tb\nPF00005\t2\t0\nPF00072\t0\t3\n",
    ],
)
def test_count_tables_as_people_save_them(text: str, tmp_path: Path) -> None:
    genomes = read_features(save(tmp_path, text))
    assert [(p.genome, get_counts(p)) for p in genomes] == [("a", {"PF00005": 2}), ("b", {"PF00072": 3})]
    assert genomes[0].search_space.families == {"PF00005", "PF00072"}


def test_genomes_named_like_families_stay_genomes(tmp_path: Path) -> None:
    for text in ("id,S1,S4\nPF00005,2,0\nPF00072,0,3\n", "id,PF00005,PF00072\nS1,2,0\nS4,0,3\n"):
        assert [features.genome for features in read_features(save(tmp_path, text))] == ["S1", "S4"]


def test_read_counts_are_not_expanded_to_domains(tmp_path: Path) -> None:
    text = "".join(f"PF{number:05d},60000\n" for number in range(1, 11))
    (annotation,) = read(save(tmp_path, "pfam,a\n" + text))
    assert annotation.status == "failed: 'a' is over the limit of 500,000 domains for one genome"


def test_an_empty_cell_was_not_searched(tmp_path: Path) -> None:
    for text in ("genome,PF00005,PF00072,PF01381\na,2,,0\n", "pfam,a\nPF00005,2\nPF00072,NA\nPF01381,0\n"):
        (features,) = read_features(save(tmp_path, text))
        assert features.search_space.families == {"PF00005", "PF01381"}
        assert features.counts.dtype == np.uint16


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("genome,PF00005\na,0.5\n", "whole number"),
        ("genome,PF00005\na,-1\n", "whole number"),
        ("genome,PF00005,PF00072\nb,1", "cut short"),
        ("genome,PF00005,ABC_tran\na,1,2\n", "twice"),
        ("genome\tPF00005\na\t1,234\n", "ambiguous"),
        ("genome,PF00005\n", "no rows"),
        ("pfam,a\nPF00005,x\nPF00072,1\n", "'x' is not a number"),
        ("PF00005,1,1\nPF00072,1,1\n", "must name a genome"),
    ],
)
def test_bad_count_tables(text: str, message: str, tmp_path: Path) -> None:
    with pytest.raises(NanotextError, match=message):
        read_features(save(tmp_path, text))
