"""Writes a recording's `labels.jsonl` from a statement about it, or from what the detectors find."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from depthwatch.daemon.sources.folder import Recording
from depthwatch.pipeline.analysis import Analysis
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.feed import Feed
from depthwatch.pipeline.frames import Job
from depthwatch.pipeline.method import Detector
from depthwatch.pipeline.view import world_points
from depthwatch.tools.labels import FrameLabels, Label
from depthwatch.tools.progress import counted

LOW_M, HIGH_M = 0.12, 0.7  # the heights between which a lying body is
CELL_M, MIN_BODY_CELLS = 0.05, 50  # of floor that it covers; a stray leg of a chair, or noise, covers less
MAX_SHARE_HIGHER = 0.1  # more than this, and someone is still on their way down


def nobody(recording: Recording) -> Iterator[FrameLabels]:
    return (FrameLabels(frame=index, people=[], fallen=[]) for index in range(len(recording.times)))


def lying_in(recording: Recording, corners: tuple[float, float, float, float]) -> Iterator[FrameLabels]:
    """The person is the mean of the low points in a rectangle. A frame in which that is in doubt stays unlabelled."""
    feed, (low, high) = Feed(recording.camera), np.sort(np.reshape(corners, (2, 2)), axis=0)
    for index, frame in enumerate(recording.frames()):
        feed.take(frame)
        points = world_points(view) if (view := feed.view(frame.t)) else np.empty((0, 3))
        points = points[np.all((points[:, :2] >= low) & (points[:, :2] <= high), axis=1) & (points[:, 2] > LOW_M)]
        body = points[points[:, 2] < HIGH_M]
        cells = len(np.unique(body[:, :2] // CELL_M, axis=0))
        if cells >= MIN_BODY_CELLS and len(body) >= (1 - MAX_SHARE_HIGHER) * len(points):
            x, y = body[:, :2].mean(axis=0, dtype=float).round(3).tolist()
            yield FrameLabels(frame=index, fallen=[Label(x=x, y=y)])


def detected(recording: Recording, detectors: Mapping[Job, Detector]) -> Iterator[FrameLabels]:
    analysis = Analysis.of(detectors, {"": recording.camera})
    for index, frame in enumerate(recording.frames()):
        found = {
            job: [
                Label(x=round(x, 3), y=round(y, 3), height=round(height, 2)) for x, y, height, *_ in finding.detections
            ]
            for job, finding in analysis.update(frame.t, {"": frame}).items()
            if not finding.cannot_tell
        }
        if found:
            yield FrameLabels.model_validate({"frame": index, **found})


def save_labels(recording: Recording, labels: Iterable[FrameLabels]) -> int:
    """Returns how many frames are labelled."""
    path = recording.folder / "labels.jsonl"
    if path.exists():
        raise InputError(f"{path}: exists, and may hold corrections; move it away first")
    lines = [entry.as_line() for entry in counted(labels, "Labelling", len(recording.times))]
    if not lines:
        raise InputError(f"{recording.folder}: no frame could be labelled; see it with `depthwatch detect --picture`")
    unfinished = path.with_suffix(".part")
    unfinished.write_text("\n".join(lines) + "\n", encoding="utf-8")
    unfinished.replace(path)
    return len(lines)
