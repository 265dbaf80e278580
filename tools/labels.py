"""Labelled frames, whether simulated or read from a recording's `labels.jsonl`."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from depthwatch.daemon.sources.folder import Recording
from depthwatch.daemon.user_files import numbered_lines
from depthwatch.models.validation import explained
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import Camera, Frame


class Label(BaseModel):
    """Finding someone who is marked `ignore` is neither right nor wrong. `visible` is a share of head or body.

    Someone `faint` must be found, but shows too poorly for a model to learn from.
    """

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    x: float
    y: float
    id: int | None = None
    ignore: bool = False
    faint: bool = False
    height: float | None = None
    visible: float | None = None


class FrameLabels(BaseModel):
    """None means that the frame is not labelled for that job."""

    model_config = ConfigDict(extra="forbid")

    frame: int = Field(default=0, ge=0)
    people: list[Label] | None = None
    fallen: list[Label] | None = None

    def as_line(self) -> str:
        return json.dumps({"frame": self.frame} | self.model_dump(exclude_defaults=True))


class Clip(NamedTuple):
    """Clips of one `scene` are never on both sides of a split."""

    scene: str
    camera: Camera
    frames: Iterable[tuple[Frame, FrameLabels]]


def read_labels(recording: Recording) -> dict[int, FrameLabels]:
    path, labels = recording.folder / "labels.jsonl", {}
    if not path.exists():
        raise InputError(f"{path}: no such file; make it with `depthwatch label`")
    for where, line in numbered_lines(path):
        with explained(where):
            entry = FrameLabels.model_validate_json(line)
        if "frame" not in entry.model_fields_set or entry.frame in labels or entry.frame >= len(recording.times):
            raise InputError(f"{where}: expected a frame number below {len(recording.times)} that no other line has")
        labels[entry.frame] = entry
    if not labels:
        raise InputError(f"{path}: labels no frames")
    return labels


def read_clip(folder: Path, shares: tuple[float, float] = (0, 1)) -> Clip:
    """Only the labelled frames from the first of the `shares` to the second keep their labels."""
    recording = Recording(folder)
    every, frames = sorted(read_labels(recording).items()), enumerate(recording.frames())
    labels = dict(every[round(shares[0] * len(every)) : round(shares[1] * len(every))])
    return Clip(str(folder), recording.camera, ((frame, labels.get(index, FrameLabels())) for index, frame in frames))
