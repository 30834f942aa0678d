"""The prefilter against plain reference code, and the whole search against HMMER's."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pyhmmer
from annotation_samples import (
    get_consensus,
    load_small_library,
    make_homologs,
    mutate_consensus,
    round_hits,
    sample_residues,
    search_library,
    unpack_family,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from nanotext_core.annotation.genes.calling import find_genes
from nanotext_core.annotation.search import panels, prefilter
from nanotext_core.annotation.search.kernels import layout
from nanotext_core.annotation.search.library import Library, load_library
from nanotext_core.annotation.search.word_index import build_word_index
from nanotext_core.core.records import AMINO_ACIDS
from nanotext_core.formats.sequences.reader import read_sequences
from nanotext_core.pfam.hmm import AMINO_ALPHABET, pack_hmms
from nanotext_core.pfam.overlaps import Hit, resolve_overlaps


def align_gotoh(columns: np.ndarray, protein: bytes, offset: int) -> int:
    """Return the best local alignment score within a band, cell by cell and in unbounded integers."""
    best, previous, previous_deletes = 0, {}, {}
    for row, scores in enumerate(columns.tolist()):
        current, deletes, insert = {}, {}, 0
        for position in range(row + offset, row + offset + prefilter.BAND_WIDTH):
            letter = (
                AMINO_ACIDS.index(chr(protein[position])) if 0 <= position < len(protein) else layout.OUTSIDE
            )
            match = max(0, previous.get(position - 1, 0) + scores[letter])
            deletes[position] = max(
                previous.get(position, 0) + scores[layout.DELETE_OPEN],
                previous_deletes.get(position, 0) + scores[layout.DELETE_EXTEND],
            )
            current[position] = max(match, deletes[position], insert)
            insert = max(match + scores[layout.INSERT_OPEN], insert + scores[layout.INSERT_EXTEND])
            best = max(best, match)
        previous, previous_deletes = current, deletes
    return best


@settings(max_examples=15)
@given(seed=st.integers(0, 10**6), rate=st.floats(0, 1), offset=st.integers(-70, 50))
def test_band_scores_equal_plain_dynamic_programming(seed: int, rate: float, offset: int) -> None:
    library = Library(pack_hmms([unpack_family("PF00005")], {}, "one"))
    panel = library.get_panel(range(1))
    proteins = [
        mutate_consensus("PF00005", seed + n, rate) for n in range(35)
    ]  # more than one vector's worth
    bits = prefilter._score_bands(
        panel, build_word_index(proteins), np.zeros(35, int), np.arange(35), np.full(35, offset)
    )
    columns = panel.column_scores[panels.MARGIN :][: panel.lengths[0]]
    for index in (0, 31, 34):
        exact = align_gotoh(columns, proteins[index], offset) / layout.UNITS_PER_BIT
        # Once a byte has overflowed, a drop of over 52 bits is capped, so the score can only be higher.
        assert bits[index] == exact if exact <= 52 else exact <= bits[index] <= 1.25 * exact


def test_exhaustive_is_hmmsearch_at_the_gathering_thresholds() -> None:
    proteins, library = make_homologs(), Library(pack_hmms([unpack_family("PF00005")], {}, "one"))
    texts = [pyhmmer.easel.TextSequence(name=str(n), sequence=p.decode()) for n, p in enumerate(proteins)]
    targets = [text.digitize(AMINO_ALPHABET) for text in texts]
    [hits] = pyhmmer.hmmsearch([unpack_family("PF00005")], targets, bit_cutoffs="gathering", cpus=1)
    expected = {
        (int(hit.name), d.alignment.target_from, round(d.score)) for hit in hits for d in hit.domains.included
    }
    assert {
        (hit.protein, hit.ali_from, round(hit.score)) for hit in search_library(proteins, library, True)
    } == expected
    assert len(expected) > 3


def test_the_prefilter_keeps_distant_relatives_and_their_scores() -> None:
    exhaustive = search_library(make_homologs(), load_small_library(), exhaustive=True)
    assert round_hits(search_library(make_homologs(), load_small_library())) == round_hits(exhaustive)
    assert min(hit.score for hit in exhaustive) < 40


def test_a_weaker_clan_member_is_kept_where_it_overlaps_no_best_hit() -> None:
    protein = (get_consensus("PF00106") + sample_residues(50)).encode() + mutate_consensus("PF13561", 1, 0.3)
    names = load_small_library().catalogue.accessions
    assert [names[hit.profile] for hit in search_library([protein], load_small_library())] == [
        "PF00106",
        "PF13561",
    ]


def test_a_hit_is_restored_when_the_best_hit_over_it_is_displaced() -> None:
    monooxygenase = (  # of Streptomyces avermitilis, where the first best hit, PF07992, overlaps both others
        b"MSVSEAPTATEHIDVLIVGAGISGIGAAHYLQSEHPQRGYAILETRGALGGTWDLFRYPGIRSDSDLHTFGYAFKPWEEEAIARGDKILAYL"
        b"HEAAAEDGIDKKVRFHHTVRGAAWSSTEARWTVQVERTDTGERLSLSCKWLFCAGGYYRYDQGYTPHFEGIERFEGLIVHPQHWPEDLDYRG"
        b"KRVVVIGSGATAVTLVPAMAGTAAHVTMLQRTPTYILPVPATDKIAQLLRKVLGRRRGYAWTRRKNIAQQAAIWRFCQRFPRSARRLIRWVN"
    )
    library = load_small_library("PF07992", "PF13738", "PF00743", "PF13450")
    names = library.catalogue.accessions
    assert [names[hit.profile] for hit in search_library([monooxygenase], library)] == ["PF13450", "PF00743"]


def test_repeats_that_overflow_the_hit_buffer_lose_nothing() -> None:
    library, protein = Library(pack_hmms([unpack_family("PF01391")], {}, "collagen")), b"GPP" * 300
    assert len(
        prefilter._find_windows(library.get_panel(range(1)), build_word_index([protein]))[0]
    ) > 2 * len(protein)
    assert (
        round_hits(search_library([protein], library))
        == round_hits(search_library([protein], library, True))
        != []
    )


def test_recall_on_real_proteins(shared: Path) -> None:
    with ThreadPoolExecutor(1) as pool:
        genes, _ = find_genes(
            read_sequences(shared / "genomes/Buchnera_aphidicola.fna.gz"), 11, pool, "Buchnera"
        )
    proteins = [gene.residues for gene in genes[:150]]
    exhaustive = search_library(proteins, load_library(), exhaustive=True)
    found = set(round_hits(search_library(proteins, load_library()))) & set(round_hits(exhaustive))
    assert len(found) >= 0.995 * len(exhaustive) > 150


def test_overlaps_are_resolved_by_alignment_within_a_clan() -> None:
    families = SimpleNamespace(
        accessions="ABCDE", clans=["x", "x", "x", "", ""], nested=["C", "", "", "", ""]
    )

    def make_hit(profile: int, start: int, end: int, score: float) -> Hit:
        return Hit(0, start, end, profile, score, 2.0**-score, 1, 999, 1, 9)

    best, touching, adjacent = (
        make_hit(0, 10, 100, 2000),
        make_hit(1, 100, 150, 1500),
        make_hit(1, 101, 160, 30),
    )
    others = [make_hit(2, 20, 30, 40), make_hit(3, 10, 100, 50), make_hit(4, 10, 100, 45)]
    assert resolve_overlaps([adjacent, touching, best, *others], families) == sorted(
        [best, adjacent, *others]
    )
