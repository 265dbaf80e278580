from pathlib import Path

import pytest
from hypothesis import settings

from tests.command import depthwatch

pytest_plugins = ["tests.services"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session")
def real():
    """The folder of real recordings."""
    if not (SHARED / "recordings").is_dir():
        pytest.skip("the real recordings in ../shared are absent")
    return SHARED / "recordings"


@pytest.fixture(scope="session")
def hall(tmp_path_factory):
    """Two seconds of the simulated hall: the recordings `west` and `east`, and `site.toml`."""
    folder = tmp_path_factory.mktemp("hall")
    depthwatch("simulate", "hall", "--frames", 20, "-o", folder)
    return folder
