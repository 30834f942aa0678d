"""Training on a user's sparse trait table, concepts from texts, and the packaged trait model."""

import json
from dataclasses import replace

import numpy as np
import pytest
from toy_world import read_rows, write_world

from nanotext_core.cli.main import main
from nanotext_core.corpus.augmentation import simulate_mags
from nanotext_core.corpus.dataset import Dataset
from nanotext_core.evaluation.cross_validation import generate_folds
from nanotext_core.evaluation.traits import TraitEvaluation
from nanotext_core.formats.model import Model
from nanotext_core.formats.vectors.hdf5 import read_vectors
from nanotext_core.io.delimited import write_table
from nanotext_core.predictors.traits.calls import predict_traits
from nanotext_core.predictors.traits.fusion import FUSION_METHODS
from nanotext_core.predictors.traits.model import TraitModel
from nanotext_core.reference.calibration_set import HoldoutRank
from nanotext_core.reference.query import Query

SPECIES = [(f"Genus{phylum}{genus}", n) for phylum in "abc" for genus in "abcd" for n in range(5)]
TOPICS = {
    "hot": "thermal spring boiling geyser vent sulfur",
    "cold": "glacier frozen polar snow permafrost ice",
    "lonely": "purple magnet crystal compass needle iron",
}


def is_hot(name):
    return name[6] in "bd"


def run_command(*arguments):
    return main([str(arguments[0]), "-q", *map(str, arguments[1:])])


def write_texts(path):
    rng = np.random.default_rng(0)
    with path.open("w") as stream:
        for resource in ("first", "second", "third"):
            for genus, n in SPECIES:
                topic = "lonely" if resource == "first" and n == 4 else "hot" if is_hot(genus) else "cold"
                text = " ".join([genus, *rng.choice(TOPICS[topic].split(), 5)])
                print(
                    json.dumps({"species": f"{genus} sp{n}", "resource": resource, "text": text}), file=stream
                )


@pytest.fixture(scope="module")
def data_directory(tmp_path_factory):
    directory, rng = tmp_path_factory.mktemp("traits"), np.random.default_rng(0)
    write_world(directory)
    records = [
        [f"{genus}_{n}.fna", "yes" if is_hot(genus) else "no", rng.integers(2), 1 if n == 0 else None]
        for genus, n in SPECIES
        if n < 3
    ]
    write_table(
        directory / "labels/traits.tsv",
        ["bin", "hot", "coin", "only_positives"],
        [*records, ["x", "no", 1, 1]],
    )
    orthologs = [[f"{genus}_{n}", int(is_hot(genus)), 1] for genus, n in SPECIES]
    write_table(directory / "corpus/orthologs.tsv", ["genome", "K03170", "K00001"], orthologs)
    samples = [[genus, f"{is_hot(genus)}{n}"] for genus, n in SPECIES]
    write_table(directory / "labels/occurrence.tsv", ["taxon", "sample"], samples)
    (directory / "texts").mkdir()
    write_texts(directory / "texts/texts.jsonl")
    assert (
        run_command(
            "concepts", directory / "texts", "--ranks", "2,3", "-o", directory / "labels/concepts.tsv"
        )
        == 0
    )
    assert run_command("train", "--dimensions", 16, "--data", directory, "-o", directory / "model.h5") == 0
    assert (
        run_command(
            "embed", directory / "new.tsv", "--model", directory / "model.h5", "-o", directory / "new.h5"
        )
        == 0
    )
    return directory


def call_traits(directory, *options):
    paths = directory / "new.h5", "--model", directory / "model.h5", "-o", directory / "out.tsv"
    assert run_command("traits", *paths, *options) == 0
    return read_rows(directory / "out.tsv")


@pytest.mark.parametrize("fusion", FUSION_METHODS)
def test_a_predictable_trait_is_called_and_a_random_one_is_not(data_directory, fusion):
    rows = call_traits(data_directory, "--fusion", fusion)
    hot = [row for row in rows if row["trait"] == "hot"]
    assert [row["call"] for row in hot] == ["no", "yes"] * 6
    assert all(
        row["evidence"].startswith("no ") != is_hot(row["genome"]) and "PF" in row["evidence"] for row in hot
    )
    assert {row["call"] for row in rows if row["trait"] == "coin"} == {"unsure"}
    assert "only_positives" not in {row["trait"] for row in rows}
    assert all((row["call"] != "unsure") == (float(row["precision"] or 0) >= 0.9) for row in rows)


def test_a_view_is_skipped_unless_the_genome_has_it(data_directory):
    rows_without, rows_with = (
        call_traits(data_directory),
        call_traits(data_directory, "--orthologs", data_directory / "corpus/orthologs.tsv"),
    )
    assert all(
        row["cooccurrence"] and not row["orthologs"] and not row["translation"] for row in rows_without
    )
    assert all(float(row["orthologs"]) > 0.5 for row in rows_with if row["trait"] == "hot")


def test_an_ortholog_table_without_the_model_families_is_rejected(data_directory, tmp_path, capsys):
    write_table(tmp_path / "orthologs.tsv", ["genome", "K99998", "K99999"], [["Genusaa_4", 1, 1]])
    options = "--model", data_directory / "model.h5", "--orthologs", tmp_path / "orthologs.tsv"
    assert run_command("traits", data_directory / "new.h5", *options) == 1
    assert "has none of the model's families, such as K03170" in capsys.readouterr().err


def test_concepts_need_three_resources_and_become_positive_only_traits(data_directory):
    concepts = read_rows(data_directory / "labels/concepts.tsv")
    topics = {frozenset(row["terms"].split("; ")[:6]): row for row in concepts}
    assert topics.keys() == {frozenset(TOPICS[topic].split()) for topic in ("hot", "cold")}
    hot = topics[frozenset(TOPICS["hot"].split())]
    assert all(map(is_hot, hot["species"].split("; ")))
    assert [row["call"] for row in call_traits(data_directory) if row["trait"] == hot["concept"]] == [
        "unsure",
        "yes",
    ] * 6


def test_the_atlas_separates_labels_from_predictions_and_stores_no_text(data_directory):
    model = Model(data_directory / "model.h5").load_part("traits", TraitModel)
    atlas, hot = model.atlas, model.traits.index("hot")
    expected = np.array([is_hot(name) for name in atlas.species])
    assert np.array_equal(
        atlas.labels[:, hot], np.where([name.endswith("3") for name in atlas.species], -1, expected)
    )
    assert np.array_equal(atlas.fused_precisions[:, hot] > 0, expected)
    assert np.array_equal(atlas.view_precisions[atlas.view_names.index("text:second"), :, hot] > 0, expected)
    assert (
        next(feature.name for feature in atlas.get_top_features(hot) if feature.view == "orthologs")
        == "K03170"
    )
    assert not any(view.startswith("text") for view in atlas.feature_views)


def test_the_evaluation_scores_held_out_genera(data_directory, tmp_path):
    dataset = Dataset.from_directory(data_directory)
    corpus = dataset.read_corpus()
    evaluation = TraitEvaluation(corpus, replace(dataset, concepts=None))
    for fold in generate_folds(corpus, np.ones((len(corpus), 4), np.float32), HoldoutRank.GENUS):
        evaluation.evaluate_fold(fold)
    metrics = {row[1:4]: row.value for row in evaluation.report_metrics(tmp_path)}
    assert metrics["genus held out, complete", "stacked", "precision of yes"] >= 0.9
    traits = {row["trait"]: row for row in read_rows(tmp_path / "traits_by_trait.tsv")}
    assert traits["hot"]["yes_precision"] == traits["hot"]["no_precision"] == "1.0"
    assert traits["coin"]["yes_calls"] == traits["coin"]["no_calls"] == "0"


@pytest.mark.parametrize(
    ("table", "expected_message"),
    [
        ("genome,hot\nnobody,1\n", "'nobody'"),
        ("genome,hot\nGenusaa_0,1\nGenusab_0,0\n", "no trait has records"),
    ],
)
def test_unusable_labels_are_rejected_with_an_error_message(
    data_directory, tmp_path, capsys, table, expected_message
):
    (tmp_path / "t.csv").write_text(table)
    corpus = data_directory / "corpus/counts.tsv"
    assert (
        run_command(
            "train", corpus, "--dimensions", 16, "--traits", tmp_path / "t.csv", "-o", tmp_path / "m.h5"
        )
        == 1
    )
    assert expected_message in capsys.readouterr().err
    assert not (tmp_path / "m.h5").exists()


def test_the_packaged_model_predicts_helicobacter_traits(pylori_run):
    batch = next(read_vectors(pylori_run / "vectors.h5", loci=True))
    rows = {row.trait: row for row in predict_traits(Query(batch, Model()))}
    assert len(rows) >= 70
    assert [rows[trait].call for trait in ("gram_positive", "sporulating", "motile")] == ["no", "no", "yes"]
    assert None not in (rows["motile"].composition, rows["motile"].neighbourhood, rows["motile"].translation)


def test_missing_domains_are_not_evidence_and_a_failed_genome_keeps_its_row(pylori_run):
    batch = next(read_vectors(pylori_run / "vectors.h5", loci=True))
    repeated_rows = np.zeros(12, np.intp)
    mags = simulate_mags(
        batch.profiles.take(repeated_rows), np.linspace(0.2, 0.6, 12), 0, np.random.default_rng(0)
    )
    mags = replace(mags, genomes=tuple("abcdefghijkl"), status=("failed: unreadable", *mags.status[1:]))
    failed, *rows = predict_traits(
        Query(replace(batch, profiles=mags, vectors=batch.vectors[repeated_rows]), Model())
    )
    assert (failed.genome, failed.call, failed.status) == ("a", "", "failed: unreadable")
    assert {row.leaning for row in rows if row.trait == "motile"} == {"yes"}
    assert not any(
        part.startswith("no ") for row in rows if row.precision for part in row.evidence.split("; ")
    )
