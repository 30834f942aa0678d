"""Media: the tables, training on a small data set, and the packaged model's predictions."""

import gzip
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy_world import read_rows, write_world

from nanotext_core.cli.main import main
from nanotext_core.core.errors import NanotextError
from nanotext_core.core.features import FeatureBatch, GenomeFeatures
from nanotext_core.corpus.corpus import Corpus
from nanotext_core.corpus.dataset import Dataset
from nanotext_core.evaluation.cross_validation import generate_folds
from nanotext_core.evaluation.media import MediaEvaluation
from nanotext_core.formats.labels.media import Culture, Medium, read_cultures, read_media, read_recipes
from nanotext_core.formats.model import Model
from nanotext_core.io.delimited import write_table
from nanotext_core.numerics.sparse import build_indicator_matrix
from nanotext_core.predictors.media.catalogue import normalize_ingredient_name, normalize_recipe
from nanotext_core.predictors.media.labels import build_media_labels
from nanotext_core.predictors.media.model import (
    MediaModel,
    find_media_by_ingredients,
    find_similar_media,
    read_media_data,
)
from nanotext_core.predictors.media.network import compute_genus_media, convert_keras_model, train_keras_model
from nanotext_core.predictors.media.ranker import fit_ranker
from nanotext_core.predictors.media.votes import HeldOutRecords, fit_taxon_votes
from nanotext_core.reference.calibration_set import CalibrationSet, HoldoutRank, simulate_calibration_set
from nanotext_core.reference.count_index import CountIndex, fit_count_index
from nanotext_core.reference.neighbourhood import find_neighbourhood
from nanotext_core.reference.species_names import map_to_corpus_release

RECIPES = {
    "M0": ["Peptone", "Yeast extract", "Agar"],
    "M1": ["NaCl", "MgSO4 x 7 H2O", "KBr", "Distilled water"],
    "M2": ["Na2S", "Resazurin", "Methanol"],
    "M2a": ["Na2S", "Resazurin", "Methanol", "Water"],
}


@pytest.fixture(scope="module")
def world(tmp_path_factory: pytest.TempPathFactory) -> Path:
    directory = tmp_path_factory.mktemp("media")
    write_world(directory)
    rows = [(medium, name) for medium, recipe in RECIPES.items() for name in recipe]
    write_table(directory / "labels" / "media_ingredients.tsv", ["medium_id", "ingredient"], rows)
    return directory


@pytest.fixture(scope="module")
def corpus(world: Path) -> Corpus:
    return Dataset.from_directory(world).read_corpus()


@pytest.fixture(scope="module")
def calibrated(corpus: Corpus) -> tuple[CountIndex, CalibrationSet]:
    return simulate_calibration_set(fit_count_index(corpus, np.zeros((len(corpus), 2), np.float32)), corpus)


def test_tables_exported_from_spreadsheets_are_read(tmp_path: Path) -> None:
    path = tmp_path / "media.csv.gz"
    path.write_bytes(gzip.compress("\ufeffMy media\r\nName;Medium ID\r\n\r\nLöwenstein;1a\r\n".encode()))
    assert read_media(path) == {"1a": Medium("Löwenstein")}
    path = tmp_path / "recipes.tsv"
    path.write_text("medium_id\tingredient\tis_solution\n1\tSL-10\tTRUE\n1.0\tZnCl2\t0\n1\t\t0\n")
    assert read_recipes(path) == {"1": ["ZnCl2"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("medium_id\tstrain\n1\tK-12\n", "names no genome or species"),
        ("medium_id\tspecies\n\tEscherichia coli\n", "no row with a medium_id"),
        ("medium_id\tspecies\tSpecies\n1\ta\tb\n", "more than one column"),
    ],
)
def test_unusable_culture_records(tmp_path: Path, text: str, message: str) -> None:
    (path := tmp_path / "cultures.tsv").write_text(text)
    with pytest.raises(NanotextError, match=message):
        read_cultures(path)


@given(
    st.sampled_from(["MgSO4", "Na2-EDTA", "L-Cysteine HCl"]), st.sampled_from([" x ", ".", "·"]), st.data()
)
def test_hydrates_are_one_ingredient(salt: str, separator: str, data: st.DataObject) -> None:
    water = data.draw(st.sampled_from(["", "n ", "2 ", "12", "0.5 "]))
    assert normalize_ingredient_name(f"{salt}{separator}{water}H2O".upper()) == normalize_ingredient_name(
        salt
    )


def test_only_plain_water_and_agar_are_dropped() -> None:
    recipe = ["Distilled water", "Agar", "Sea water", "R2A agar", "H2O2"]
    assert normalize_recipe(recipe) == ["h2o2", "r2a agar", "sea water"]


def test_lineages_of_another_release_take_the_corpus_names(corpus: Corpus) -> None:
    newer_lineage = ("d__Bacteria", "p__New", "c__New", "o__o0", "f__Other")
    assert map_to_corpus_release(corpus, [newer_lineage, ()]) == (
        ("d__Bacteria", "p__p0", "c__c0", "o__o0", "f__Other"),
        (),
    )


def test_holding_out_a_genus_excludes_its_records_and_name_matches(corpus: Corpus) -> None:
    media = {"1": Medium("GENUSAA MEDIUM"), "2": Medium("Broth")}
    cultures = [Culture("2", organism="Genusaa sp. X1"), Culture("2", species="Genusab sp1")]
    labels = build_media_labels(media, cultures, corpus)
    assert (labels.strain_counts.sum(), labels.name_matches.sum()) == (2, 1)
    assert labels.exclude_related(corpus.take(np.array([0])), HoldoutRank.GENUS).names == ("Genusab sp1",)


def test_held_out_votes_equal_those_of_a_fit_without_the_records(
    corpus: Corpus, calibrated: tuple[CountIndex, CalibrationSet]
) -> None:
    reference, neighbourhood = calibrated[0], calibrated[1].neighbourhood.take(np.arange(20))
    cultures = [Culture("123"[row % 3], genome) for row, genome in enumerate(corpus.features.genomes)]
    labels = build_media_labels(
        {"1": Medium("Genusaa medium"), "2": Medium(), "3": Medium()}, cultures, corpus
    )
    held_out_rows, training_rows = np.split(np.arange(len(labels.names)), [7])
    votes, membership, values = fit_taxon_votes(labels, corpus, reference)
    held_out = HeldOutRecords(
        build_indicator_matrix([held_out_rows] * 20, len(labels.names)), membership, values
    )
    refitted = fit_taxon_votes(labels.take(training_rows), corpus, reference)[0]
    expected = refitted.compute_votes(refitted.get_taxon_rows(reference), neighbourhood)
    for actual, expected_votes in zip(
        votes.compute_votes(votes.get_taxon_rows(reference), neighbourhood, held_out), expected, strict=True
    ):
        np.testing.assert_allclose(actual.toarray(), expected_votes.toarray(), atol=1e-5)


def test_the_paper_labels_a_genome_with_its_genus_s_commonest_medium(corpus: Corpus) -> None:
    cultures = [Culture("1", "Genusaa_0"), *[Culture("2", organism="Genusaa sp.")] * 200]
    targets = compute_genus_media(
        build_media_labels({"1": Medium(), "2": Medium()}, cultures, corpus), corpus
    )
    assert targets.medium_indices[:5].tolist() == [1, 1, 1, 1, -1]
    assert targets.sampling_weights.sum() == 100


def test_the_converted_mlp_matches_keras() -> None:
    inputs = np.random.default_rng(0).normal(2, 3, (128, 12)).astype(np.float32)
    model = train_keras_model(inputs, inputs[:, :10], seed=0)
    np.testing.assert_allclose(
        convert_keras_model(model)(inputs), model(inputs, training=False), atol=2e-3, rtol=1e-3
    )


@pytest.mark.parametrize(("genomes", "media"), [(5, "12"), (48, "1")])
def test_too_few_records_are_rejected(
    corpus: Corpus, calibrated: tuple[CountIndex, CalibrationSet], tmp_path: Path, genomes: int, media: str
) -> None:
    rows = [(name, media[row % len(media)]) for row, name in enumerate(corpus.features.genomes[:genomes])]
    write_table(path := tmp_path / "cultures.tsv", ["genome", "medium_id"], rows)
    with pytest.raises(NanotextError, match="at least 2 media and 10 species"):
        fit_ranker(*read_media_data(path, None, None, corpus), corpus, *calibrated)


def test_training_needs_neither_lineages_nor_recipes(world: Path, tmp_path: Path) -> None:
    corpus = replace(Dataset.from_directory(world), taxonomy=None).read_corpus()
    rows = [(genome, genome[5]) for genome in corpus.features.genomes]
    write_table(path := tmp_path / "cultures.tsv", ["genome", "medium_id"], rows)
    catalogue, labels = read_media_data(path, None, None, corpus)
    reference, calibration_set = simulate_calibration_set(
        fit_count_index(corpus, np.zeros((len(corpus), 2), np.float32)), corpus
    )
    ranker = fit_ranker(catalogue, labels, corpus, reference, calibration_set)
    best = ranker.rank_media(catalogue, reference, calibration_set.neighbourhood).medium_indices[:, 0]
    assert np.mean(np.array(catalogue.ids)[best] == np.array(rows)[calibration_set.corpus_rows, 1]) > 0.9


def test_a_trained_model_predicts_with_both_methods(world: Path, tmp_path: Path) -> None:
    model, vectors, table = (str(tmp_path / name) for name in ("model.h5", "vectors.h5", "media.tsv"))
    assert main(["train", "-q", "--data", str(world), "-o", model]) == 0
    assert main(["embed", "-q", str(world / "new.tsv"), "--model", model, "-o", vectors]) == 0
    for method in ("ranker", "paper"):
        assert main(["media", vectors, "--model", model, "--method", method, "--top", "1", "-o", table]) == 0
        assert [row["medium_id"] for row in read_rows(Path(table))] == ["M0"] * 4 + ["M1"] * 4 + ["M2"] * 4
    duplicate = find_similar_media(Model(model), "m2")[0]
    assert (duplicate.medium_id, duplicate.similarity, duplicate.shared_ingredients) == ("M2a", 1, 3)


def test_the_ranker_outperforms_the_most_common_medium(world: Path, corpus: Corpus, tmp_path: Path) -> None:
    evaluation = MediaEvaluation(corpus, replace(Dataset.from_directory(world), ingredients=None))
    evaluation.evaluate_fold(
        next(generate_folds(corpus, np.zeros((len(corpus), 2), np.float32), HoldoutRank.SPECIES))
    )
    metrics = {
        (f.setting, f.method): f.value for f in evaluation.report_metrics(tmp_path) if f.metric == "top-1"
    }
    for setting in ("species held out", "paper's protocol"):
        assert metrics[setting, "default"] == 1 > metrics[setting, "most common medium"]


def test_helicobacter_is_grown_on_blood(pylori_run: Path) -> None:
    rows = read_rows(pylori_run / "media.tsv")
    scores = [float(row["score"]) for row in rows]
    assert [int(row["rank"]) for row in rows] == list(range(1, 11))
    assert scores == sorted(scores, reverse=True)
    assert "blood" in rows[0]["ingredients"].lower()
    assert rows[0]["link"].startswith("https://")


@pytest.mark.parametrize(
    ("genus", "word"),
    [
        ("Prochlorococcus_A", "cyanobacteria"),
        ("Methanosarcina", "methano"),
        ("Haloferax", "halo"),
        ("Saccharolobus", "sulfolobus"),
        ("Mycoplasmopsis", "sp4"),
    ],
)
def test_specialists_get_their_specific_medium(genus: str, word: str) -> None:
    model = Model()
    reference, media_model = model.load_part("reference", CountIndex), model.load_part("media", MediaModel)
    row = next(row for row, taxa in enumerate(reference.taxa) if f"g__{genus}" in taxa)
    genome = FeatureBatch.from_features(
        [GenomeFeatures("g", reference.families, reference.counts[row])], reference.families
    )
    best = media_model.ranker.rank_media(
        media_model.catalogue, reference, find_neighbourhood(reference, genome)
    ).medium_indices[0, 0]
    assert word in media_model.catalogue.names[best].lower()


def test_a_recipe_finds_its_medium() -> None:
    best = find_media_by_ingredients(Model(), ["tryptone", "Yeast Extract", "NaCl", "water"])[0]
    assert (best.medium_id, best.similarity) == ("381", 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--like", "marine broth"], "try 514 (BACTO MARINE BROTH"),
        (["--ingredients", "NaCl; yeast extrakt"], "'yeast extrakt' (try 'Yeast extract'"),
        (["--ingredients", "agar"], "besides water and agar"),
        (["vectors.h5", "--like", "1"], "take no vector files"),
    ],
)
def test_invalid_queries_get_a_one_line_error(
    arguments: list[str], message: str, capsys: pytest.CaptureFixture[str]
) -> None:
    assert main(["media", *arguments]) == 1
    output, error = capsys.readouterr()
    assert (output, error.count("\n")) == ("", 1)
    assert message in error
