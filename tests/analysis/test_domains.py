import numpy as np
import pytest
from gensim.models import KeyedVectors
from toy_world import read_rows

from nanotext_core.analysis.domain_similarity import DomainSpace
from nanotext_core.analysis.function_prediction import fit_function_predictions
from nanotext_core.cli.main import main
from nanotext_core.core.features import LOCUS_DTYPE
from nanotext_core.embedding.contexts import fit_domain_vectors
from nanotext_core.embedding.model import Embedding
from nanotext_core.evaluation.domains import detect_intruders
from nanotext_core.pfam.function_terms import FunctionTerm, read_ec_numbers, read_go_terms

NAMES = tuple(f"F{number}" for number in range(60))


def build_space(vectors):
    empty = np.zeros(0, np.float32)
    return DomainSpace(Embedding("counts", (), *[empty] * 4, NAMES, vectors.astype(np.float32)))


def simulate_loci(rng):
    """Thirty genes in random order. Families 2n and 2n + 1 make up a gene."""
    loci = np.zeros(60, LOCUS_DTYPE)
    loci["gene"] = np.arange(60) // 2
    loci["family"] = 2 * rng.permutation(30).repeat(2) + np.arange(60) % 2
    return loci


@pytest.fixture
def run_domains(tmp_path):
    def run_command(*arguments):
        assert main(["domains", *arguments, "-o", str(tmp_path / "out.tsv")]) == 0
        return read_rows(tmp_path / "out.tsv")

    return run_command


def test_the_two_halves_of_duf1537_find_each_other_and_then_their_gene_cluster(run_domains):
    rows = run_domains("pf07005.14", "NBD_C")
    for query, partner in (("PF07005", "PF17042"), ("PF17042", "PF07005")):
        first, *following = (row["pfam"] for row in rows if row["query"] == query)
        assert first == partner
        assert {"PF04166", "PF00596", "PF14833", "PF03446", "PF00455"} <= set(following)


def test_documented_queries_work_with_the_packaged_model(run_domains):
    analogy = run_domains("--analogy", "Gp_dh_C", "-", "Gp_dh_N", "+", "Semialdhyde_dh")
    assert analogy[0]["name"].startswith("Semialdhyde_dhC")
    rows = run_domains("--odd-one-out", "GTP_EFTU", "FliG_C", "GTP_EFTU_D2,GTP_EFTU_D3")
    assert [row["name"] for row in rows if row["odd"] == "yes"] == ["FliG_C"]
    assert "EC:3.4.11.-" in [row["term"] for row in run_domains("--hints") if row["name"] == "DUF3458_C"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ABC_trn"], "did you mean ABC_tran"),
        (["PF00001"], "not among the"),
        (["--odd-one-out", "PF00005", "PF07005"], "at least three"),
        (["--analogy", "PF00005"], "three families"),
        (["--analogy", "PF00005", "+", "PF07005", "-", "PF17042"], "A - B + C"),
        ([], "at least one"),
    ],
)
def test_invalid_query_is_reported(arguments, message, capsys):
    assert main(["domains", *arguments]) == 1
    assert message in capsys.readouterr().err


def test_results_agree_with_gensim():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(60, 8)) * rng.uniform(0.1, 9, (60, 1))
    space, reference = build_space(vectors), KeyedVectors(8)
    reference.add_vectors(NAMES, vectors)
    for a, b, c, d in (rng.choice(NAMES, 4, replace=False).tolist() for _ in range(20)):
        assert dict(space.find_nearest(a, 5)) == pytest.approx(
            dict(reference.most_similar(a, topn=5)), abs=1e-5
        )
        assert dict(space.solve_analogy(a, b, c, 5)) == pytest.approx(
            dict(reference.most_similar([a, c], [b], 5)), abs=1e-5
        )
        assert space.rank_outliers([a, b, c, d])[0][0] == reference.doesnt_match([a, b, c, d])


def test_trained_vectors_find_intruders_and_random_ones_do_not():
    rng = np.random.default_rng(0)
    vectors = fit_domain_vectors([simulate_loci(rng) for _ in range(20)], np.arange(60), 20, 10, rng)
    # An intruder that is one of the gene's two families is undetectable.
    assert 0.9 < detect_intruders(build_space(vectors), simulate_loci(rng), rng).mean() < 1
    assert detect_intruders(build_space(rng.normal(size=(60, 20))), simulate_loci(rng), rng).mean() < 0.5


def test_function_predictions_are_leave_one_out():
    space = build_space(np.eye(3).repeat(20, axis=0) + np.random.default_rng(0).normal(0, 0.05, (60, 3)))
    known = {name: {FunctionTerm(f"T{row // 20}", "")} for row, name in enumerate(NAMES) if row % 2}
    predictions = fit_function_predictions(space, known | {"F1": {FunctionTerm("unique", "")}})
    assert [predictions.get_predictions(row)[0].term for row in range(60)] == [
        f"T{row // 20}" for row in range(60)
    ]
    assert "unique" not in [prediction.term for prediction in predictions.get_predictions(1)]
    assert predictions.get_predictions(40)[0].confidence > 0.8
    assert predictions.get_predictions(40)[0].evidence in NAMES[41::2]


def test_go_and_ec_files_are_parsed(tmp_path):
    (tmp_path / "go").write_bytes(b"!version\r\nPfam:PF00005 ABC_tran > GO:ATP binding ; GO:0005524\r\n")
    (tmp_path / "ec").write_text(
        "EC-Number,Pfam-Domain,Type\n2.7.1.1,PF00349.3,GOLD\n1.1.1.1,PF00349,BRONZE\n"
    )
    assert read_go_terms(tmp_path / "go") == {"PF00005": {FunctionTerm("GO:0005524", "ATP binding")}}
    assert read_ec_numbers(tmp_path / "ec") == {"PF00349": {FunctionTerm("EC:2.7.1.-", "transferase")}}
