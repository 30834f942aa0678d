"""Files that release 0.1.0 stored must open whole. Never rewrite those in format_1/.

They hold the first 60 kb of H. pylori G27, the profiles of test-data/, and a model of `toy_world` with the
predictions that it gave.
"""

from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import ROOT
from toy_world import read_rows

from nanotext_core import api
from nanotext_core.analysis.function_prediction import FunctionPredictions
from nanotext_core.cli.main import main
from nanotext_core.embedding.model import Embedding
from nanotext_core.formats.model import write_model
from nanotext_core.pfam.library_file import read_library, write_library
from nanotext_core.predictors.community.variable import SampleVariableModel
from nanotext_core.predictors.registry import load_predictor
from nanotext_core.reference.count_index import CountIndex
from nanotext_core.report.layout import MapLayout

STORED = Path(__file__).parent / "format_1"
PARTS = {
    "embedding": Embedding,
    "reference": CountIndex,
    **{name: load_predictor(name).model_type for name in ("taxonomy", "temperature", "media", "traits")},
    "go_hints": FunctionPredictions,
    "samples_temperature_c": SampleVariableModel,
    "map": MapLayout,
}


def assert_nothing_lost(stored: Path, rewritten: Path) -> None:
    with h5py.File(stored) as old, h5py.File(rewritten) as new:
        for name in old.attrs.keys() - {"written_by", "format_version"}:
            assert new.attrs[name] == old.attrs[name]

        def compare_dataset(name, node):
            if isinstance(node, h5py.Dataset):
                actual, expected = np.asarray(new[name][()]), np.asarray(node[()])
                for field in expected.dtype.names or [...]:
                    np.testing.assert_array_equal(actual[field], expected[field], name)

        old.visititems(compare_dataset)


def test_the_domain_table_round_trips(tmp_path):
    pylori, empty = annotations = api.convert(STORED / "domains.tsv")
    assert (pylori.search.library, len(pylori.search.families)) == ("starter-539cfb2dd3ca", 3389)
    assert (pylori.proteins, pylori.genetic_code, pylori.composition[:3]) == (54, 11, (1238, 225, 840))
    assert (empty.domains, empty.status) == ((), "failed: empty.fna is empty")
    api.write_domain_table(annotations, tmp_path / "domains.tsv")
    for old, new in zip(read_rows(STORED / "domains.tsv"), read_rows(tmp_path / "domains.tsv"), strict=True):
        assert old.items() <= new.items()


def test_the_vectors_round_trip(tmp_path):
    api.write_vectors(api.read_vectors(STORED / "vectors.h5"), tmp_path / "vectors.h5")
    assert_nothing_lost(STORED / "vectors.h5", tmp_path / "vectors.h5")


def test_the_library_round_trips(tmp_path):
    write_library(read_library(STORED / "library.h5"), tmp_path / "library.h5")
    assert_nothing_lost(STORED / "library.h5", tmp_path / "library.h5")
    proteins, profiles = ROOT / "test-data" / "proteins.faa", ROOT / "test-data" / "profiles.hmm"
    (stored,), (fresh,) = (api.annotate(proteins, hmm=hmm) for hmm in (STORED / "library.h5", profiles))
    assert stored.domains
    assert stored.domains == fresh.domains


def test_the_model_round_trips(tmp_path):
    model = api.Model(STORED / "model.h5")
    parts = {name: model.load_part(name, part_type) for name, part_type in PARTS.items()}
    write_model(tmp_path / "model.h5", model.id, parts, model.provenance)
    assert_nothing_lost(STORED / "model.h5", tmp_path / "model.h5")


def test_the_model_embeds_as_it_did():
    (stored,) = api.read_vectors(STORED / "vectors.h5")
    (fresh,) = api.embed(STORED / "domains.tsv", model=api.Model(STORED / "model.h5"))
    assert fresh.vectors == pytest.approx(stored.vectors[:2], abs=1e-3)


def parse_cell(text: str) -> object:
    try:
        return [float(part) for part in text.split(";")]
    except ValueError:
        return [text]


@pytest.mark.parametrize("verb", ["taxonomy", "temperature", "media", "traits"])
def test_the_model_predicts_as_it_did(verb, tmp_path):
    files = [STORED / "vectors.h5", "--model", STORED / "model.h5", "-o", tmp_path / "new.tsv"]
    assert main([verb, "-q", *map(str, files)]) == 0
    tolerance = 0.11 if verb == "temperature" else 0.011
    for old, new in zip(read_rows(STORED / f"{verb}.tsv"), read_rows(tmp_path / "new.tsv"), strict=True):
        for column, text in old.items():
            assert parse_cell(new[column]) == pytest.approx(parse_cell(text), abs=tolerance), column
