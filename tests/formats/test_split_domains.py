"""A gene that a contig end or a frameshift splits is one copy, by every route to the predictors."""

import gzip
import random

import pytest
from Bio import SeqIO
from conftest import PYLORI
from hypothesis import given
from hypothesis import strategies as st

from nanotext_core import api
from nanotext_core.cli.main import main
from nanotext_core.core.records import Annotation, Domain
from nanotext_core.formats.annotations.domain_reader import extract_features

FAMILY = "PF00005"


def make_hit(contig, protein, hmm_from, hmm_to, ali_from=1, strand="+", family=FAMILY):
    coordinates = {"ali_from": ali_from, "hmm_from": hmm_from, "hmm_to": hmm_to, "hmm_length": 200}
    return Domain(contig, protein, family, strand=strand, **coordinates)


def make_flanking_genes(contig, indices):
    return [make_hit(contig, f"{contig}_{index}", 1, 200, family="PF00072") for index in indices]


def count_copies(hits):
    features = extract_features(Annotation("genome", tuple(hits)))
    return features.counts[features.families.index(FAMILY)] - features.split_families.count(FAMILY)


@pytest.mark.parametrize(
    ("hits", "expected"),
    [
        pytest.param([("a", "1", 1, 90), ("b", "2", 95, 200)], 1, id="contig end"),
        pytest.param([("a", "1", 1, 60), ("b", "2", 62, 130), ("c", "3", 128, 200)], 1, id="three contigs"),
        pytest.param([("a", "1", 1, 50), ("a", "2", 45, 200, 60)], 1, id="frameshift"),
        pytest.param([("a", "1", 45, 200, 60, "-"), ("a", "2", 1, 50, 1, "-")], 1, id="reverse frameshift"),
        pytest.param([("", "1", 1, 90), ("", "2", 95, 200)], 1, id="proteins without contigs"),
        pytest.param([("a", "1", 1, 200), ("a", "2", 1, 200)], 2, id="tandem duplicate"),
        pytest.param([("a", "1", 1, 120), ("b", "2", 40, 200)], 2, id="overlapping on the profile"),
        pytest.param([("a", "1", 1, 90), ("b", "2", 95, 200, 300)], 2, id="not truncated"),
        pytest.param(
            [("a", "1", 1, 90), ("b", "2", 95, 200), ("c", "3", 95, 200)], 2, id="two second halves"
        ),
    ],
)
def test_copy_number(hits, expected):
    assert count_copies([make_hit(*hit) for hit in hits]) == expected


def test_partial_hits_inside_two_contigs_are_two_copies():
    hits = []
    for contig, hmm_range in (("a", (1, 90)), ("b", (95, 200))):
        inner = make_hit(contig, f"{contig}_inner", *hmm_range)
        hits += [*make_flanking_genes(contig, [1]), inner, *make_flanking_genes(contig, [2])]
    assert count_copies(hits) == 2


@given(st.lists(st.integers(30, 170), min_size=1, max_size=8), st.randoms())
def test_each_split_gene_is_one_copy_in_any_contig_order(breakpoints, rng):
    hits = [
        make_hit(f"{index}{half}", f"{index}{half}", *hmm_range)
        for index, breakpoint in enumerate(breakpoints)
        for half, hmm_range in (("n", (1, breakpoint)), ("c", (breakpoint + 1, 200)))
    ]
    rng.shuffle(hits)
    assert count_copies(hits) == len(breakpoints)


@pytest.fixture(scope="module")
def fragmented_domains(tmp_path_factory):
    """The domain table of H. pylori in 1 kb contigs, and of H. pylori with an indel every 300 bases."""
    directory, rng = tmp_path_factory.mktemp("fragmented"), random.Random(0)
    with gzip.open(PYLORI, "rt") as stream:
        sequence = str(next(SeqIO.parse(stream, "fasta")).seq)
    contigs = (f">c{start}\n{sequence[start : start + 1000]}\n" for start in range(0, len(sequence), 1000))
    (directory / "contigs.fna").write_text("".join(contigs))
    mutated = (rng.choice(["", base * 2]) if rng.random() < 1 / 300 else base for base in sequence)
    (directory / "indels.fna").write_text(f">c\n{''.join(mutated)}\n")
    assert main(["annotate", "-q", str(directory), "-o", str(directory / "domains.tsv")]) == 0
    return directory / "domains.tsv"


def test_a_fragmented_genome_is_not_contaminated(fragmented_domains):
    rows = api.taxonomy(api.embed(fragmented_domains))
    assert [(row.genome, row.status) for row in rows] == [("contigs", "ok"), ("indels", "ok")]
    assert all("g__Helicobacter" in row.lineage for row in rows)
    assert max(row.contamination for row in rows) < 0.05


@pytest.mark.parametrize(
    "steps",
    [
        [("convert", "counts.tsv", "--to", "counts"), ("embed", "v.h5")],
        [("convert", "counts.tsv", "--to", "counts"), ("convert", "domains.tsv"), ("embed", "v.h5")],
        [("convert", "features.gff3"), ("embed", "v.h5")],
        [("embed", "first.h5"), ("convert", "v.npz"), ("convert", "v.h5")],
    ],
    ids=["count table", "count table as domains", "GFF3", "npz"],
)
def test_conversions_keep_the_copy_numbers(fragmented_domains, steps, tmp_path):
    path = fragmented_domains
    for verb, name, *options in steps:
        assert main([verb, "-q", str(path), "-o", str(tmp_path / name), *options]) == 0
        path = tmp_path / name
    assert api.taxonomy(path) == api.taxonomy(api.embed(fragmented_domains))
