"""Inference with the packaged model: exact, repeatable, and independent of unsearched families."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from nanotext_core import api
from nanotext_core.core.records import Domain, SearchSpace
from nanotext_core.corpus.augmentation import simulate_mags
from nanotext_core.embedding.model import RIDGE_ALPHA, compute_preconditioner, solve_vectors
from nanotext_core.numerics.dense import normalize_rows
from nanotext_core.pfam.assumed_search_space import infer_search_space


@pytest.fixture(scope="module")
def pylori(pylori_run):
    return api.convert(pylori_run / "domains.tsv")[0]


def embed_annotation(annotation):
    return api.embed([annotation])[0].vectors[0]


@given(st.integers(0, 10_000))
def test_the_solver_reaches_the_minimum_of_the_loss(seed):
    rng = np.random.default_rng(seed)
    weights = rng.normal(0, 0.4, (80, 5)).astype(np.float32)
    fractions, noise = rng.dirichlet(np.full(80, 0.3)).astype(np.float32), np.full(80, 5 / 80, np.float32)

    def compute_loss(point):
        logits = weights @ point - 1.6
        return (
            fractions @ np.logaddexp(0, -logits)
            + noise @ np.logaddexp(0, logits)
            + RIDGE_ALPHA / 2 * point @ point
        )

    preconditioner = compute_preconditioner(weights, noise / 5, noise)
    solution = solve_vectors(
        fractions[None], noise, weights, np.float32(-1.6), np.zeros((1, 5), np.float32), preconditioner, 12
    )
    assert solution[0] == pytest.approx(minimize(compute_loss, np.zeros(5), tol=1e-9).x, abs=2e-3)


def test_a_vector_does_not_depend_on_order_batch_or_threads(pylori):
    rng = np.random.default_rng(0)
    shuffled = replace(pylori, domains=tuple(pylori.domains[i] for i in rng.permutation(len(pylori.domains))))
    others = [replace(pylori, genome=f"part{n}", domains=pylori.domains[n : n + 300]) for n in range(21)]
    (batch,) = api.embed([*others, shuffled], threads=2)
    assert np.array_equal(batch.vectors[-1], embed_annotation(pylori))


def test_domains_past_the_ten_thousandth_count(pylori):
    start = pylori.domains[:500] * 21
    short, long = (
        embed_annotation(replace(pylori, domains=start)),
        embed_annotation(replace(pylori, domains=start + pylori.domains * 8)),
    )
    assert (
        normalize_rows(long) @ normalize_rows(embed_annotation(pylori))
        > normalize_rows(short) @ normalize_rows(embed_annotation(pylori)) + 0.02
    )


def test_a_family_never_searched_is_not_an_absent_one(pylori):
    half = frozenset(sorted(pylori.search.families)[::2])
    partial = replace(pylori, domains=tuple(domain for domain in pylori.domains if domain.pfam in half))
    declared = replace(partial, search=SearchSpace("half", half))
    complete = normalize_rows(embed_annotation(pylori))
    assert normalize_rows(embed_annotation(declared)) @ complete > max(
        0.9, normalize_rows(embed_annotation(partial)) @ complete
    )
    (known,), (undeclared,) = api.taxonomy(api.embed([declared])), api.taxonomy(api.embed([partial]))
    assert "g__Helicobacter" in known.lineage
    assert known.completeness > 0.95
    assert undeclared.completeness < 0.65


def test_an_undeclared_search_is_inferred_from_what_was_found():
    assert infer_search_space(SearchSpace(), {"PF00005"}).library == "starter (assumed)"
    families = infer_search_space(SearchSpace(), {"PF00001", "PF17482"}).families
    assert "PF17400" in families
    assert "PF18000" not in families


@pytest.mark.parametrize("fraction", [0.2, 0.5, 0.8])
def test_completeness_estimates_the_retained_fraction(pylori, fraction):
    (batch,) = api.embed([replace(pylori, genome=str(copy)) for copy in range(20)])
    partial = simulate_mags(batch.profiles, fraction, 0, np.random.default_rng(0))
    assert partial.counts.sum() / batch.profiles.counts.sum() == pytest.approx(fraction, abs=0.03)
    rows = api.taxonomy([replace(batch, profiles=partial)])
    assert np.mean([row.completeness for row in rows]) == pytest.approx(fraction, abs=0.05)
    assert all("g__Helicobacter;" in row.best_lineage for row in rows)


def test_a_genome_without_known_domains_fails_in_every_table(pylori):
    vectors = api.embed([replace(pylori, domains=(pylori.domains[0]._replace(pfam="PF99999"),))])
    for predict in (api.search, api.taxonomy, api.media, api.temperature):
        (row,) = predict(vectors)
        assert row.status == "failed: no domain that the model knows"


@pytest.mark.parametrize("size", [10, 60, 300, 1500])
def test_random_families_are_out_of_distribution(pylori, size):
    families = np.random.default_rng(size).choice(sorted(pylori.search.families), size).tolist()
    vectors = api.embed(
        [replace(pylori, domains=tuple(Domain("c", f"p{n}", f) for n, f in enumerate(families)))]
    )
    for predict in (api.taxonomy, api.media, api.temperature, api.traits):
        (row,) = predict(vectors)
        assert row.status.startswith("unknown")
