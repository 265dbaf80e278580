"""At 30 frames a second, answers are recalled from one frame to the next."""

import numpy as np

from depthwatch.models.choice import model_path
from depthwatch.models.loading import load_detector
from depthwatch.pipeline import feed
from depthwatch.pipeline.analysis import Analysis
from depthwatch.pipeline.frames import Frame
from depthwatch.tools.simulator import hall
from depthwatch.tools.simulator.filming import CAMERA, Crew
from depthwatch.tools.simulator.library import Library


def watched(frames):
    """The findings, and how many candidates were judged."""
    judged, detectors = [], {}
    for name in ("heads", "mounds"):
        it = load_detector(model_path(name))
        detectors[it.method.job] = it._replace(
            classify=lambda rows, it=it: judged.append(len(rows)) or it.classify(rows)
        )
    analysis = Analysis.of(detectors, {"west": CAMERA})
    findings = [analysis.update(frame.t, {"west": frame}) for frame in frames]
    count = sum(judged)
    assert analysis.update(frames[-1].t + 0.01, {})["people"].count("west") == findings[-1]["people"].count("west")
    assert sum(judged) == count  # no new frame, no work
    return findings, count


def test_the_same_people_are_found_for_much_less_work(monkeypatch):
    crew = Crew(hall.hall(Library(), 0), 0, ["west"])
    frames = [Frame(t, crew.depth("west", t), hall.CAMERAS["west"]) for t in np.arange(8, 10, 1 / 30).tolist()]
    brisk, little = watched(frames)
    monkeypatch.setattr(feed, "BRISK_S", 0)
    thorough, much = watched(frames)
    assert little < 0.7 * much and len(brisk[-1]["fallen"].detections) == len(thorough[-1]["fallen"].detections) == 1
    gaps = [
        min(np.hypot(a.x - b.x, a.y - b.y) for b in quick["people"].detections)
        for quick, slow in zip(brisk, thorough, strict=True)
        for a in slow["people"].detections
    ]
    assert np.mean(np.array(gaps) < 0.1) > 0.97
    assert all(person.cameras == ("west",) for person in brisk[-1]["people"].detections)
