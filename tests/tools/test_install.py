import subprocess
import sys
from pathlib import Path

import pytest

from tests.command import json_lines

CHECKOUT = Path(__file__).parents[2]


@pytest.mark.install
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_committed_package_works_outside_the_checkout(tmp_path, hall, source):
    def run(*command):
        return subprocess.check_output(command, cwd=tmp_path, text=True)

    package = f"git+{CHECKOUT.as_uri()}"
    if source == "wheel":
        run("git", "clone", CHECKOUT, "clone")
        run(sys.executable, "-m", "build", "clone", "--outdir", ".")
        (package,) = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "venv", "venv")
    run("venv/bin/pip", "install", package)
    events = json_lines(run("venv/bin/depthwatch", "demo", "--fast", "--seconds", "16"))
    assert any(event.get("state") == "confirmed" for event in events)
    assert all(line["people"] for line in json_lines(run("venv/bin/depthwatch", "detect", hall / "west")))
