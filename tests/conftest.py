"""Fixtures that many tests share."""

from pathlib import Path

import pytest
from hypothesis import settings

from nanotext_core.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]
PYLORI = ROOT / "test-data" / "Helicobacter_pylori_G27.fna.gz"


@pytest.fixture(scope="session")
def shared() -> Path:
    """The real data that the packaged model is trained on."""
    data = ROOT.parent / "shared" / "data"
    if not data.is_dir():
        pytest.skip("the real data is not in ../shared/data")
    return data


@pytest.fixture(scope="session")
def pylori_run(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The directory of a real run on Helicobacter pylori G27, with the packaged library and model."""
    directory = tmp_path_factory.mktemp("pylori") / "results"
    assert main(["run", "-q", str(PYLORI), "-o", str(directory)]) == 0
    return directory
