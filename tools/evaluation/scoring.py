"""Runs the analysis over labelled scenes, and counts what it gets right."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from depthwatch.daemon.instants import instants, window_of
from depthwatch.daemon.sources.folder import Recording
from depthwatch.pipeline.analysis import Analysis
from depthwatch.pipeline.frames import JOBS, Camera, Frame, Job
from depthwatch.pipeline.method import Detector
from depthwatch.tools.evaluation.matching import BETA, Tally, judge, paired
from depthwatch.tools.labels import Clip, FrameLabels, Label, read_labels
from depthwatch.tools.report_page import Table

STILLS_APART_S = 60.0


class Moment(NamedTuple):
    t: float
    frames: Mapping[str, Frame]
    labels: FrameLabels


class Take(NamedTuple):
    """What the cameras of one site saw, from their start."""

    cameras: Mapping[str, Camera]
    moments: Iterable[Moment]


class Outcome(NamedTuple):
    """One person in one frame. The range, along the floor, and the height are those of the nearest camera."""

    found: bool
    range: float
    camera_height: float
    visible: float | None
    height: float | None


@dataclass
class Score:
    tally: Tally = field(default_factory=Tally)
    outcomes: list[Outcome] = field(default_factory=list)

    def add(self, moment: Moment, judged: list[tuple[Label, bool]], false: int) -> None:
        hits = sum(found for _, found in judged)
        self.tally += Tally(1, hits, len(judged) - hits, false)
        lenses = [frame.pose[:3, 3] for frame in moment.frames.values() if frame.pose is not None]
        for label, found in judged if lenses else ():
            distance, height = min((math.hypot(x - label.x, y - label.y), z) for x, y, z in lenses)
            self.outcomes.append(Outcome(found, distance, height, label.visible, label.height))


def score(takes: Iterable[Take], detectors: Mapping[Job, Detector]) -> dict[Job, Score]:
    scores = {job: Score() for job in detectors}
    for take in takes:
        analysis = Analysis.of(detectors, take.cameras)
        for moment in take.moments:
            for job, finding in analysis.update(moment.t, moment.frames).items():
                if (truth := getattr(moment.labels, job)) is not None:
                    scores[job].add(moment, *judge(truth, finding.detections, job))
    return scores


def tally_table(title: str, note: str, job: Job, tallies: Mapping[str, Tally]) -> Table:
    columns = ["frames", "to find", "precision", "recall", f"F{BETA[job]:g}", "false", "false per 100 frames"]
    rows = {
        name: [
            t.frames,
            t.hits + t.misses,
            t.precision,
            t.recall,
            t.f_score(BETA[job]),
            t.false,
            100 * t.false / t.frames,
        ]
        for name, t in tallies.items()
        if t.frames
    }
    return Table(title, note, columns, rows)


def take_of(clip: Clip) -> Take:
    return Take({"": clip.camera}, (Moment(frame.t, {"": frame}, labels) for frame, labels in clip.frames))


def as_stills(take: Take) -> Take:
    """As a moving camera would see the frames if they had nothing to do with each other."""
    moments = (
        Moment(t := index * STILLS_APART_S, {name: frame._replace(t=t) for name, frame in frames.items()}, labels)
        for index, (_, frames, labels) in enumerate(take.moments)
    )
    return Take({name: replace(camera, mount="moving") for name, camera in take.cameras.items()}, moments)


def take_together(recordings: Mapping[str, Recording]) -> Take:
    labels = {
        name: {recording.times[frame]: entry for frame, entry in read_labels(recording).items()}
        for name, recording in recordings.items()
    }

    def moments() -> Iterator[Moment]:
        window = window_of(min(recording.span.period for recording in recordings.values()))
        for t, frames in instants({name: recording.frames() for name, recording in recordings.items()}, window):
            views = [labels[name].get(frame.t, FrameLabels()) for name, frame in frames.items()]
            yield Moment(t, frames, FrameLabels.model_validate({job: _each_once(views, job) for job in JOBS}))

    return Take({name: recording.camera for name, recording in recordings.items()}, moments())


def _each_once(views: Sequence[FrameLabels], job: Job) -> list[Label] | None:
    merged: list[Label] = []
    for labels in (getattr(view, job) for view in views):
        if labels is None:
            return None
        wanted = [label for label in labels if not label.ignore]
        known, _ = paired(wanted, [label for label in merged if not label.ignore], job)
        merged += [label for label, seen in zip(wanted, known, strict=True) if not seen]
        merged += [label for label in labels if label.ignore]
    return merged
