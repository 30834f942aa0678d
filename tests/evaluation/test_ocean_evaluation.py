"""The water temperature evaluation, on simulated surveys with a known signal."""

from dataclasses import replace

import numpy as np
import pytest
from threadpoolctl import threadpool_limits
from toy_ocean import STATION_COUNT, write_ocean
from toy_world import write_world

from nanotext_core.corpus.dataset import Dataset
from nanotext_core.evaluation.ocean import evaluate_ocean, score_predictions, split_surveys
from nanotext_core.predictors.community import ocean, regression, variable
from nanotext_core.predictors.community.ocean import read_surveys
from nanotext_core.predictors.community.taxon_links import TaxonLinker
from nanotext_core.predictors.community.variable import SamplePrediction
from nanotext_core.reference.count_index import fit_count_index

METHODS = ("default", "every setting chosen inside the folds", "paper")


@pytest.fixture(autouse=True)
def limit_work(monkeypatch):
    """Use few trees, landmarks and augmentations, and one thread, which suffice for twelve genera."""
    monkeypatch.setattr(variable, "_PAPER_BOOSTING", {"n_estimators": 8, "learning_rate": 0.4})
    monkeypatch.setattr(regression, "_MAX_LANDMARKS", 32)
    monkeypatch.setattr(regression, "_LANDMARK_POOL_SIZE", 256)
    monkeypatch.setattr(ocean, "_AUGMENTATIONS", ocean._AUGMENTATIONS[:2])
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    write_world(directory := tmp_path_factory.mktemp("ocean"))
    write_ocean(directory)
    return Dataset.from_directory(directory)


@pytest.fixture(scope="module")
def linker(dataset):
    corpus = dataset.read_corpus()
    vectors = np.random.default_rng(0).normal(size=(len(corpus), 4)).astype(np.float32)
    return TaxonLinker(fit_count_index(corpus, vectors))


def index_metrics(rows):
    return {(row.setting, row.method, row.metric): row for row in rows}


def test_no_station_is_on_both_sides_of_a_split_in_any_survey(dataset):
    surveys = read_surveys(dataset)
    assert set(surveys[0].stations) == set(surveys[1].stations)  # written as TARA_004 and as 4
    splits = list(split_surveys(surveys))
    for training, test_rows in splits:
        training_stations = {station for survey in training for station in survey.stations}
        pairs = zip(surveys, test_rows, strict=True)
        test_stations = {survey.stations[row] for survey, rows in pairs for row in rows}
        assert training_stations.isdisjoint(test_stations)
        assert len(training_stations | test_stations) == STATION_COUNT
    for index, survey in enumerate(surveys):
        tested = np.concatenate([test_rows[index] for _, test_rows in splits])
        assert sorted(tested) == list(range(len(survey.stations)))


def test_a_planted_temperature_gradient_is_recovered(dataset, linker, tmp_path):
    metrics = index_metrics(evaluate_ocean(linker, dataset, tmp_path))
    for survey, sample_count in (("16S", 2 * STATION_COUNT), ("MAG", STATION_COUNT)):
        setting = f"{survey}, stations held out"
        assert metrics[setting, "default", "R2"].value > 0.95
        assert all(metrics[setting, method, "R2"].value > 0.7 for method in METHODS)
        assert metrics[setting, "default", "coverage of the 90% interval"].value > 0.8
        assert metrics[setting, "default", "share given a number"].n == sample_count
    transfer = "trained on 16S alone, tested on MAG, stations held out"
    assert metrics[transfer, "close model, made to answer", "R2"].value > 0.9
    assert (tmp_path / "water_temperature.png").read_bytes().startswith(b"\x89PNG")


def test_shuffled_temperatures_are_not_recovered_at_held_out_stations(linker, tmp_path):
    write_world(tmp_path)
    write_ocean(tmp_path, shuffle_temperatures=True)
    dataset = replace(Dataset.from_directory(tmp_path), ocean_mags=None)
    metrics = index_metrics(evaluate_ocean(linker, dataset, tmp_path))
    assert all(metrics["16S, stations held out", method, "R2"].value < 0.1 for method in METHODS)


def test_metrics_equal_those_computed_by_hand(dataset):
    survey = replace(read_surveys(dataset)[1], temperatures=np.tile([10.0, 20.0], STATION_COUNT // 2))
    # Rows 0 to 11 have an error of 1 and are covered, 12 to 15 have an error of 3, and the others no value.
    predictions = {row: SamplePrediction("", None, None, None, "unknown") for row in range(STATION_COUNT)}
    for row, value in enumerate(survey.temperatures[:16] + np.repeat([1, -3], [12, 4])):
        predictions[row] = SamplePrediction("", value, value - 2, value + 2, "ok")
    metrics = {row.metric: (row.value, row.n) for row in score_predictions("", survey, predictions)}
    assert metrics == {
        "share given a number": (0.6667, 24),
        "R2": (1 - 3 / 25, 16),
        "RMSE": (round(3**0.5, 4), 16),
        "coverage of the 90% interval": (0.75, 16),
        "width of the 90% interval": (4, 16),
    }


def test_a_data_set_without_surveys_has_no_metrics(linker, tmp_path):
    assert evaluate_ocean(linker, Dataset(), tmp_path) == []
