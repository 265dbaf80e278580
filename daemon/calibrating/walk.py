"""The frames of a calibration walk, in nameless memory: the analysis writes them, and the calibrator reads them."""

from __future__ import annotations

import math
import mmap
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from depthwatch.daemon.nameless import nameless_file
from depthwatch.pipeline.calibration.whole_site import MAX_FRAMES, MAX_INSTANTS, SPACING_S
from depthwatch.pipeline.frames import Camera, Frame
from depthwatch.pipeline.view import working_camera, working_strides


class Walk:
    """It keeps each camera's first frame in each of a number of equal slots of time."""

    def __init__(self, t: float, seconds: float, cameras: int) -> None:
        self._start, self.ends_at = t, t + seconds
        self._spacing = max(SPACING_S, seconds / min(MAX_INSTANTS, MAX_FRAMES // cameras))
        self.file = nameless_file("walk")
        self.index: dict[str, dict[str, Any]] = {}

    def add(self, t: float, name: str, camera: Camera, frame: Frame) -> None:
        slot, small = math.floor((t - self._start) / self._spacing + 1e-3), asdict(working_camera(camera))
        if self.index.get(name, {}).get("camera") != small:
            given = frame.pose.tolist() if frame.pose is not None and camera.mount == "fixed" else None
            self.index[name] = {"camera": small, "given": given, "frames": {}}
        if slot not in self.index[name]["frames"]:
            down, across = working_strides(camera)
            self.index[name]["frames"][slot] = frame.t, self.file.tell()
            self.file.write(frame.depth[::down, ::across].tobytes())


def frames_of(descriptor: int, entry: Mapping[str, Any]) -> tuple[Camera, dict[int, Frame]]:
    """`entry` is one camera's part of the index."""
    camera, memory = Camera(**entry["camera"]), mmap.mmap(descriptor, 0)
    return camera, {
        int(slot): Frame(t, np.ndarray((camera.height, camera.width), np.uint16, memory, offset), None)
        for slot, (t, offset) in entry["frames"].items()
    }
