"""The comparison with ProTraits, on calls whose precision and coverage are computed by hand."""

import numpy as np
import pytest
from toy_world import read_rows

from nanotext_core.evaluation.protraits import compare_with_protraits, read_published_calls
from nanotext_core.evaluation.trait_metrics import HeldOutPredictions
from nanotext_core.io.delimited import write_table

NAN = np.nan
TRAITS = ("motile", "enzyme:beta-galactosidase", "not_in_protraits")
SPECIES = ("Aus aus", "Bus bus", "Cus cus", "Dus dus", "Eus eus")
ALIASES = [(f"genome{index}", species) for index, species in enumerate(SPECIES)]
GALACTOSIDASE = "\N{GREEK SMALL LETTER BETA}-galactosidase"
PUBLISHED_CALLS = [
    ("Aus aus", "motility", 1),
    ("Aus aus", GALACTOSIDASE, 0),
    ("Bus bus", "motility", 0),
    ("Bus bus", GALACTOSIDASE, 1),
    ("Cus cus", "motility", 1),  # two strains that conflict
    ("Cus cus", "motility", 0),
    ("Dus dus", "other_trait", 1),
    ("Other species", "motility", 1),
]


@pytest.fixture
def published_file(tmp_path):
    write_table(path := tmp_path / "protraits.tsv", ("species", "trait", "value"), PUBLISHED_CALLS)
    return path


def test_published_calls_are_matched_by_species_and_trait_name(published_file):
    calls, is_shared = read_published_calls(published_file, ALIASES, TRAITS)
    np.testing.assert_equal(calls, [[1, 0, NAN], [0, 1, NAN], *[[NAN] * 3] * 3])
    assert is_shared.tolist() == [[True, True, False]] * 4 + [[False] * 3]


def test_precision_and_coverage_equal_those_computed_by_hand(published_file, tmp_path):
    # Seven cells are shared and labelled: the first two columns of the first four rows, except the NaN.
    labels = np.array([[1, 0, 1], [1, NAN, 1], [0, 1, 1], [0, 0, 1], [1, 1, 1]], np.float32)
    # Among them are three "yes", of which two are correct, and two "no", which are both correct.
    precisions = np.array([[0.99, -0.95, 1], [0.95, 1, 1], [0.95, 0.6, 1], [-0.99, 0, 1], [-1, -1, -1]])
    predictions = HeldOutPredictions(ALIASES, SPECIES, np.ones(5, bool), labels, {}, {"stacked": precisions})
    rows = compare_with_protraits(published_file, predictions, TRAITS, tmp_path)
    assert {(row.method, row.metric): (row.value, row.n) for row in rows} == {
        ("ours, genus held out", "precision"): (0.8, 5),
        ("ours, genus held out", "precision of yes"): (0.6667, 3),
        ("ours, genus held out", "precision of no"): (1, 2),
        ("ours, genus held out", "coverage"): (0.7143, 7),
        ("ProTraits, as published", "precision"): (0.6667, 3),
        ("ProTraits, as published", "precision of yes"): (1, 1),
        ("ProTraits, as published", "precision of no"): (0.5, 2),
        ("ProTraits, as published", "coverage"): (0.4286, 7),
    }
    table = [list(row.values()) for row in read_rows(tmp_path / "traits_beside_protraits.tsv")]
    assert [(trait, *map(float, numbers)) for trait, *numbers in table] == [
        ("motile", 4, 0.75, 1, 0.5, 0.5),
        ("enzyme:beta-galactosidase", 3, 1, 0.333, 1, 0.333),
    ]
