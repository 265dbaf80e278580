"""Floors for the accuracy on real frames, by the shared scorer. docs/accuracy.md has the figures themselves."""

import json
import subprocess
import sys

from tests.command import DEPTHWATCH, depthwatch


def score(real, group, *options):
    command = [
        sys.executable,
        real.parent / "tools/score.py",
        real / group,
        "--json",
        "--run",
        f"{DEPTHWATCH} detect {{}}",
    ]
    return json.loads(subprocess.check_output([*command, *options]))


def test_the_defaults(real):
    people, fallen = score(real, ".").values()
    assert people["all"]["f"] >= 0.99
    assert min(row["f"] for row in people.values() if row["to_find"]) >= 0.98
    assert people["rooms"]["false_per_100"] <= 0.5
    assert fallen["all"]["f"] >= 0.98 and fallen["all"]["recall"] >= 0.95
    assert fallen["all"]["recordings_found"] == 18


def test_falls_as_stills(real, tmp_path):
    depthwatch("evaluate", *(real / "falls").iterdir(), "--stills", "--only", "fallen", "-o", tmp_path / "r.html")
    row = json.loads((tmp_path / "r.json").read_text())["Fallen, recorded"]["all together"]
    assert row["recall"] >= 0.88 and row["precision"] >= 0.98


def test_the_papers_models(real, tmp_path):
    folders = [*(real / "crowd").iterdir(), *(real / "falls").iterdir()]
    depthwatch("evaluate", *folders, "--model", "carvalho", "--model", "volkhardt", "-o", tmp_path / "r.html")
    figures = json.loads((tmp_path / "r.json").read_text())
    assert figures["People, recorded"][str(real / "crowd/hall-file")]["F1"] >= 0.95
    assert sum(bool(figures["Fallen, recorded"][str(folder)]["recall"]) for folder in folders) >= 14


def test_two_cameras_together(real):
    assert score(real, "corridor", "--together")["people"]["all"]["f"] >= 0.98
