"""Labelled frames, whether simulated or read from a recording's `labels.jsonl`."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from depthwatch.daemon.recording import Recording
from depthwatch.daemon.user_files import numbered_lines
from depthwatch.models.validation import explained
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import Camera, Frame


class Label(BaseModel):
    """Finding someone who is marked `ignore` is neither right nor wrong. `visible` is a share of head or body."""

    model_config = ConfigDict(allow_inf_nan=False)

    x: float
    y: float
    id: int | None = None
    ignore: bool = False
    height: float | None = None
    visible: float | None = None


class FrameLabels(BaseModel):
    """None means that the frame is not labelled for that job."""

    model_config = ConfigDict(extra="forbid")

    frame: int = Field(0, ge=0)
    people: list[Label] | None = None
    fallen: list[Label] | None = None


class Clip(NamedTuple):
    camera: Camera
    frames: Iterable[tuple[Frame, FrameLabels]]


def read_clip(folder: Path) -> Clip:
    recording, path, labels = Recording(folder), folder / "labels.jsonl", {}
    for where, line in numbered_lines(path):
        with explained(where):
            entry = FrameLabels.model_validate_json(line)
        if "frame" not in entry.model_fields_set or entry.frame in labels or entry.frame >= len(recording.times):
            raise InputError(f"{where}: expected a frame number below {len(recording.times)} that no other line has")
        labels[entry.frame] = entry
    frames = enumerate(recording.frames())
    return Clip(recording.camera, ((frame, labels.get(index, FrameLabels())) for index, frame in frames))
