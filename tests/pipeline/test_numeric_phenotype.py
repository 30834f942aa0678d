"""One entry in NUMERIC_PHENOTYPES gives a phenotype its option, model part, table, verb and evaluation."""

import math
import subprocess
import sys
from pathlib import Path

import pytest
from toy_world import read_rows, write_world

from nanotext_core import api
from nanotext_core.io.delimited import write_table

# The entry is added before any module reads the entries, as if it were in core/phenotypes.py.
SCRIPT = """
import shlex, sys
from nanotext_core.core import phenotypes
phenotypes.NUMERIC_PHENOTYPES += (
    phenotypes.NumericPhenotype(
        name="doubling_time",
        label="doubling time",
        unit="h",
        column="hours",
        valid_range=(0.05, 10_000),
        label_option="doubling_times",
        label_pattern="labels/doubling_time.tsv*",
        transform=phenotypes.LOG,
        scale=0.1,
        decimals=2,
    ),
)
from nanotext_core.cli.main import main
sys.exit(any(main(shlex.split(command)) for command in sys.argv[1:]))
"""


def run_commands(directory: Path, *commands: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-c", SCRIPT, *commands]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True)


def get_expected_hours(genome: str) -> float:
    return 0.5 if genome[6] in "bd" else 20


@pytest.fixture(scope="module")
def world(tmp_path_factory: pytest.TempPathFactory) -> Path:
    directory = tmp_path_factory.mktemp("world")
    write_world(directory)
    genomes = [row["genome"] for row in read_rows(directory / "corpus" / "counts.tsv")]
    labels = [(name, get_expected_hours(name) * 1.1 ** (index % 3 - 1)) for index, name in enumerate(genomes)]
    write_table(directory / "labels" / "doubling_time.tsv", ["genome", "hours"], labels)
    result = run_commands(
        directory,
        "train -t 1 --dimensions 16 --data . -o model.h5",
        "run -t 1 new.tsv --model model.h5 -o results",
        "doubling_time -t 1 results/vectors.h5 --model model.h5 -o verb.tsv",
        "report verb.tsv --model model.h5 -o verb.html",
        "run -t 1 new.tsv -o packaged",
        "evaluate -t 1 --data . --only doubling_time -o evaluation",
    )
    assert result.returncode == 0, result.stderr
    return directory


def test_train_stores_the_phenotype_beside_temperature(world):
    model = api.Model(world / "model.h5")
    assert {"doubling_time", "temperature"} <= model.parts
    assert model.provenance["labels"]["doubling_times"]["file"] == "doubling_time.tsv"


def test_run_predicts_in_the_unit_with_intervals_that_are_symmetric_in_the_transform(world):
    rows = read_rows(world / "results" / "doubling_time.tsv")
    assert [list(row) for row in rows] == [["genome", "hours", "low", "high", "status"]] * 12
    for row in rows:
        hours, low, high = (float(row[column]) for column in ("hours", "low", "high"))
        assert hours == pytest.approx(get_expected_hours(row["genome"]), rel=0.4)
        assert 0 < low < hours < high
        assert math.sqrt(low * high) == pytest.approx(hours, abs=0.02)


def test_the_verb_writes_the_table_of_a_run(world):
    assert read_rows(world / "verb.tsv") == read_rows(world / "results" / "doubling_time.tsv")


def test_a_model_without_the_phenotype_gives_only_statuses(world):
    rows = read_rows(world / "packaged" / "doubling_time.tsv")
    assert [(row["hours"], row["status"].partition(":")[0]) for row in rows] == [("", "unknown")] * 12


@pytest.mark.parametrize("page", ["results/report.html", "verb.html"])
def test_the_report_shows_the_phenotype(page, world):
    assert "doubling time" in (world / page).read_text(encoding="utf-8").lower()


def test_evaluate_measures_errors_on_the_transformed_values(world):
    errors = {
        row["method"]: float(row["value"])
        for row in read_rows(world / "evaluation" / "figures.tsv")
        if (row["task"], row["setting"], row["metric"])
        == ("doubling time", "genus held out, complete", "RMSE (log)")
    }
    assert errors["mean"] == pytest.approx(math.log(20 / 0.5) / 2, rel=0.3)
    assert errors["default"] < errors["mean"] / 2
    assert (world / "evaluation" / "doubling_time.png").is_file()


def test_a_label_outside_the_valid_range_is_refused(world):
    write_table(world / "zero.tsv", ["genome", "doubling_time"], [("Genusaa_0", 0)])
    result = run_commands(world, "train -q --data . --doubling-times zero.tsv -o refused.h5")
    assert result.returncode == 1
    assert "hours must be in [0.05, 10000], got 0 h" in result.stderr
