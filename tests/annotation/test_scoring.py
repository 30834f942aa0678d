"""The kernels' scores and alignments against HMMER's own."""

import random
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import numpy as np
import pytest
from annotation_samples import (
    ENZYMES,
    get_consensus,
    load_small_library,
    mutate_consensus,
    round_hits,
    sample_residues,
    unpack_family,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from pyhmmer.easel import TextSequence
from pyhmmer.plan7 import Background, Builder

from nanotext_core.annotation.search import scoring
from nanotext_core.annotation.search.hmmer import digitize_proteins, run_hmmsearch
from nanotext_core.annotation.search.kernels.layout import MAX_NODES
from nanotext_core.annotation.search.library import Library
from nanotext_core.pfam.hmm import AMINO_ALPHABET, pack_hmms


def compare_with_hmmer(library: Library, proteins: list[bytes]) -> tuple[int, int]:
    """Check every pair. Return the number of domains, and of pairs that fell back to HMMER."""
    profiles, indices = np.indices((len(library), len(proteins))).reshape(2, -1)
    with (
        ThreadPoolExecutor(2) as pool,
        patch.object(scoring, "digitize_proteins", wraps=digitize_proteins) as fallback,
    ):
        hits = scoring.Scorer(library, proteins).find_hits(profiles, indices, np.zeros(len(indices)), pool)
    targets = digitize_proteins(dict(enumerate(proteins)))
    assert round_hits(hits) == round_hits(run_hmmsearch(library, [(n, targets) for n in range(len(library))]))
    return len(hits), fallback.call_count


def build_library(*hmms: object) -> Library:
    return Library(pack_hmms(hmms, {}, "test"))


def build_hmm(residues: str, threshold: float) -> object:
    sequence = TextSequence(name="made", sequence=residues).digitize(AMINO_ALPHABET)
    hmm = Builder(AMINO_ALPHABET).build(sequence, Background(AMINO_ALPHABET))[0]
    hmm.cutoffs.gathering = threshold, threshold
    return hmm


def make_chimera(family: str, seed: int) -> bytes:
    """Concatenate fragments of homologs, which HMMER can only separate by stochastic traceback."""
    rng, fragments = random.Random(seed), []
    for _ in range(rng.randint(2, 4)):
        relative = mutate_consensus(family, rng.randrange(10**6), rng.uniform(0.1, 0.6))
        fragments.append(
            relative[rng.randrange(len(relative) // 2) : rng.randint(len(relative) // 2, len(relative))]
        )
    return b"".join(fragments)


@pytest.mark.parametrize("family", ENZYMES[:4])
def test_homologs_and_chimeras_agree_with_hmmer_and_rarely_fall_back(family: str) -> None:
    proteins = [mutate_consensus(family, seed, seed / 40) for seed in range(30)]
    domains, fallback_count = compare_with_hmmer(
        build_library(unpack_family(family)), proteins + [make_chimera(family, n) for n in range(30)]
    )
    assert domains >= 40
    assert fallback_count <= 10


@settings(max_examples=25)
@given(nodes=st.integers(1, 70), seed=st.integers(0, 10**6))
def test_profiles_of_any_length_agree_with_hmmer(nodes: int, seed: int) -> None:
    residues = sample_residues(nodes, seed, "WCHMFY")
    proteins = [
        residues,
        residues[:1],
        sample_residues(9, seed) + residues * 3,
        residues[: nodes // 3] + residues[nodes // 2 :],
    ]
    domains, _ = compare_with_hmmer(
        build_library(build_hmm(residues, -5)), [protein.encode() for protein in proteins]
    )
    assert domains or nodes < 8


def test_a_biased_protein_is_stopped_by_the_same_filters() -> None:
    library, rng = build_library(unpack_family("PF07690"), unpack_family("PF01391")), random.Random(1)
    proteins = [
        sample_residues(rng.randint(200, 500), n, rng.choice(["LLAAGGVIFS", "GPPA"])).encode()
        for n in range(30)
    ]
    assert compare_with_hmmer(library, [*proteins, b"GPP" * 200])[0]


def test_nonstandard_residues_fall_back_to_hmmer() -> None:
    whole = get_consensus("PF00005")
    proteins = [(whole[:60] + letter + whole[61:]).encode() for letter in "XBZUO*"]
    assert compare_with_hmmer(build_library(unpack_family("PF00005")), proteins) == (6, 6)


def test_a_profile_with_an_impossible_transition_falls_back_to_hmmer() -> None:
    hmm = unpack_family("PF00005")
    np.asarray(hmm.transition_probabilities)[40, :3] = 1, 0, 0
    assert compare_with_hmmer(build_library(hmm), [mutate_consensus("PF00005", 1, 0.3)]) == (1, 1)


@pytest.mark.parametrize(("nodes", "residues"), [(MAX_NODES + 1, 300), (2100, 2100)])
def test_pairs_over_the_limits_fall_back_to_hmmer(nodes: int, residues: int) -> None:
    assert compare_with_hmmer(
        build_library(build_hmm(sample_residues(nodes), 25)), [sample_residues(residues).encode()]
    ) == (
        1,
        1,
    )


def test_domains_over_the_capacity_are_not_lost(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(scoring, "_DOMAINS_PER_TASK", 3)
    assert compare_with_hmmer(
        build_library(unpack_family("PF00005")), [mutate_consensus("PF00005", 1, 0.2) * 5]
    ) == (5, 1)


def test_scoring_restores_subnormal_floats() -> None:
    class SerialExecutor:
        map = map

    scorer = scoring.Scorer(load_small_library(), [get_consensus("PF00005").encode()])
    profile = load_small_library().catalogue.accessions.index("PF00005")
    assert scorer.find_hits(np.array([profile]), np.array([0]), np.zeros(1), SerialExecutor())
    assert np.float32(1e-38) / np.float32(100) > 0
