"""Counts, tracks and alarms on real frames."""

import json

import motmetrics
import numpy as np
import pytest

from depthwatch.daemon.sources.folder import Recording
from depthwatch.pipeline.site_watch import Brief
from depthwatch.pipeline.watch import Watch
from tests.command import depthwatch, json_lines
from tests.scenes import analysis_with


@pytest.mark.parametrize("name", ["hall-file", "hall-one"])
def test_the_crossings(real, daemon, name):
    truth = json.loads((real / "crowd" / name / "crossings.json").read_text())
    daemon.start([real / "crowd" / name], "--fast", more=f"[lines.aisle]\npoints = {truth['line']}")
    assert daemon.process.wait(300) == 0
    last = daemon.events("crossing")[-1]
    assert (last["total_in"], last["total_out"]) == (truth["to_left"], truth["to_right"])
    assert sum(event["lines"]["aisle"]["in"] for event in daemon.events("summary")) == truth["to_left"]


def test_idf1_in_the_crowd(real):
    """A track at someone who is marked "ignore" is neither right nor wrong."""
    tallies = []
    for folder in sorted((real / "crowd").iterdir()):
        tallies.append(tally := motmetrics.MOTAccumulator(auto_id=True))
        lines = json_lines(depthwatch("detect", folder, "--only", "people"))
        for line, labels in zip(lines, json_lines((folder / "labels.jsonl").read_text()), strict=True):
            people, tracks = labels["people"], line["tracks"]
            gaps = np.array([[np.hypot(a["x"] - b["x"], a["y"] - b["y"]) for b in tracks] for a in people])
            gaps, wanted = (
                gaps.reshape(len(people), len(tracks)),
                np.array([not it.get("ignore") for it in people], bool),
            )
            judged = (gaps[wanted] <= 0.5).any(axis=0) | ~(gaps[~wanted] <= 0.75).any(axis=0)
            ids = [it["id"] for it in np.array(people)[wanted]], [it["id"] for it in np.array(tracks)[judged]]
            tally.update(*ids, np.where(gaps <= 0.5, gaps, np.nan)[wanted][:, judged])
    scores = motmetrics.metrics.create().compute_many(tallies, ["idf1"], generate_overall=True)["idf1"]
    print(scores)
    assert scores["OVERALL"] >= 0.95


def alarms_of(folder, hold_s):
    """The states while the recording plays and its last frames repeat, and then while it plays backwards."""
    recording = Recording(folder)
    watch, frames, t = (
        Watch(analysis_with("heads", "mounds", camera=recording.camera), Brief()),
        list(recording.frames()),
        0,
    )

    def play(frames, step):
        nonlocal t
        for frame in frames:
            t += step
            yield from (it.fields for it in watch.update(t, {"a": frame._replace(t=t)}) if it.type == "fall")

    forwards = [*play(frames + frames[-3:] * 30, recording.span.period), *play(frames[-3:] * (hold_s // 3), 1)]
    return forwards, list(play(frames[::-1] + frames[:1] * 5, recording.span.period))


@pytest.mark.parametrize("hold_s", [21, pytest.param(300, marks=pytest.mark.slow)])
def test_an_alarm_holds_only_where_someone_ends_on_the_floor(real, hold_s):
    for folder in sorted(
        path for group in ("falls", "crowd", "corridor", "overhead") for path in (real / group).iterdir()
    ):
        fallen = json_lines((folder / "labels.jsonl").read_text())[-1].get("fallen")
        forwards, backwards = alarms_of(folder, hold_s)
        confirmed = {it["alarm"] for it in forwards if it["state"] == "confirmed"}
        if fallen is not None:
            assert len(confirmed) == len(fallen), folder
            assert not confirmed & {it["alarm"] for it in forwards if it["state"] == "cleared"}, folder
            assert confirmed <= {it["alarm"] for it in backwards if it["state"] == "cleared"}, folder
