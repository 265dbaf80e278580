import json
import re
import shutil

import numpy as np
import pytest

from depthwatch.daemon.sources.folder import Recording
from depthwatch.pipeline.frames import Detection
from depthwatch.tools.evaluation.matching import Tally, judge
from depthwatch.tools.labels import Label, read_labels
from depthwatch.tools.recording_writer import RecordingWriter
from tests.command import depthwatch, refusal
from tests.scenes import CAMERA, lying, shoot, standing


def at(*xs):
    return [Detection(x, 0, 1.7, 1) for x in xs]


def test_matching_is_the_largest_one_and_excuses_the_ignored():
    truth = [Label(x=0, y=0), Label(x=0.6, y=0), Label(x=5, y=0), Label(x=9, y=0, ignore=True)]
    judged, false = judge(truth, at(0.2, -0.45, 9.7, 7), "people")
    assert ([found for _, found in judged], false) == ([True, True, False], 1)


def test_f_scores():
    tally = Tally(1, hits=8717, misses=1283, false=23)  # Volkhardt's precision and recall
    assert tally.f_score(0.5) == pytest.approx(0.9694, abs=1e-4)
    assert Tally(5, false=2).f_score(1) is None


def test_the_report_is_self_contained_and_names_stay_text(hall, tmp_path):
    folder = shutil.copytree(hall / "west", tmp_path / "<b>$x^$")
    depthwatch("evaluate", folder, hall / "east", "-o", tmp_path / "report.html")
    page, figures = (tmp_path / "report.html").read_text(), json.loads((tmp_path / "report.json").read_text())
    assert "&lt;b&gt;$x^$" in page and "<b>" not in page
    assert set(re.findall(r'(?:src|href)="(\w+)', page)) == {"data"}
    row = figures["People, recorded"]["all together"]
    assert row["frames"] == 40 and row["F1"] > 0.95


def test_cameras_together_count_a_person_once(hall, tmp_path):
    depthwatch("evaluate", hall / "west", hall / "east", "--together", "--only", "people", "-o", tmp_path / "r.html")
    views = [read_labels(Recording(hall / name)) for name in ("west", "east")]
    people = {(frame, p.id) for view in views for frame, entry in view.items() for p in entry.people if not p.ignore}
    assert json.loads((tmp_path / "r.json").read_text())["People, recorded"]["all together"]["to find"] == len(people)


def test_simulated_trials(tmp_path):
    depthwatch("evaluate", "--rooms", 6, "-o", tmp_path / "r.html")
    figures = json.loads((tmp_path / "r.json").read_text())
    assert figures["People, simulated"]["airport queue"]["F1"] > 0.95
    assert figures["Fallen, simulated"]["touching furniture"]["recall"] > 0.6


@pytest.fixture
def fall(tmp_path):
    """Two frames of someone standing, and three of them lying."""
    with RecordingWriter(tmp_path / "fall", CAMERA) as writer:
        for t in range(5):
            writer.write(shoot(standing(3, 0) if t < 2 else lying(3, 0), t))
    return tmp_path / "fall"


def labels_of(folder):
    return read_labels(Recording(folder))


def test_a_region_labels_only_the_frames_in_which_someone_lies_there(fall):
    assert "no frame could be labelled" in refusal("label", fall, "--lying-in", 4.5, -1, 5, 1)
    depthwatch("label", fall, "--lying-in", 4, 1.3, 2, -1.3)
    assert list(labels_of(fall)) == [2, 3, 4]
    assert all(e.people is None and np.hypot(e.fallen[0].x - 3, e.fallen[0].y) < 0.4 for e in labels_of(fall).values())


def test_detections_become_labels_that_are_never_overwritten(fall):
    depthwatch("label", fall, "--detected")
    assert "may hold corrections" in refusal("label", fall, "--nobody")
    assert [(len(e.people), len(e.fallen)) for e in labels_of(fall).values()] == [(1, 0)] * 2 + [(0, 1)] * 3


def test_nobody(fall):
    assert "depthwatch label" in refusal("evaluate", fall, "-o", fall / "r.html")
    depthwatch("label", fall, "--nobody")
    assert [(entry.people, entry.fallen) for entry in labels_of(fall).values()] == [([], [])] * 5
