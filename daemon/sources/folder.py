"""Reads a folder of 16-bit PNGs that `depth.txt` lists: our own format, or that of the TUM RGB-D benchmark."""

from __future__ import annotations

import math
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

from depthwatch.daemon.sources.kinds import FIRST_FRAMES, Span
from depthwatch.daemon.sources.options import SourceOptions
from depthwatch.daemon.sources.png import read_png
from depthwatch.daemon.sources.pose_track import MAX_GAP_S, drop_to_floor, pose_at
from depthwatch.daemon.user_files import numbered_lines, read_text
from depthwatch.models.validation import explained
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import MAX_DISTANCE_M, MAX_HEIGHT_M, MIN_HEIGHT_M, Array, Camera, Frame

# The benchmark's published values for its three cameras.
TUM_SCALE = 1 / 5000
TUM_LENSES = {"1": (517.3, 516.5, 318.6, 255.3), "2": (520.9, 521.0, 325.1, 249.7), "3": (535.4, 539.2, 320.1, 247.6)}


class CameraFile(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    depth_scale: float
    mount: Literal["fixed", "moving"]


class Recording:
    """Opening it checks the text files. Images are checked as they are read."""

    def __init__(self, folder: Path, options: SourceOptions | None = None) -> None:
        if not folder.is_dir():
            cause = "not a recording folder; make one with `depthwatch record`" if folder.exists() else "no such folder"
            raise InputError(f"{folder}: {cause}")
        self.folder, options = folder, options or SourceOptions(source=str(folder))
        self.times, self._images = _read_index(folder / "depth.txt")
        self.span = Span.of(self.times)
        self._ours = (folder / "poses.txt").exists()
        poses = folder / ("poses.txt" if self._ours else "groundtruth.txt")
        self._poses = _read_poses(poses, self._ours) if poses.exists() else None
        self.has_poses = self._poses is not None
        camera = _read_camera(folder / "camera.json") if (folder / "camera.json").exists() else self._tum(options)
        self.camera = options.adjust(replace(camera, depth_scale=options.depth_scale or camera.depth_scale))
        if self._poses is not None and not self._ours:
            spread = range(0, len(self.times), math.ceil(len(self.times) / FIRST_FRAMES))
            self._poses[:, 3] += drop_to_floor(self.camera, map(self._frame, spread))

    def frames(self, start: float = -math.inf) -> Iterator[Frame]:
        return map(self._frame, range(bisect_left(self.times, start), len(self.times)))

    def _frame(self, index: int) -> Frame:
        t, path, camera = self.times[index], self.folder / self._images[index], self.camera
        height, width = (depth := read_png(path, path)).shape
        if (width, height) != (camera.width, camera.height):
            raise InputError(f"{path}: {width}x{height}, but camera.json says {camera.width}x{camera.height}")
        if self._poses is None:
            return Frame(t, depth, None)
        travels = camera.mount == "moving" and len(self._poses) > 1
        pose = pose_at(self._poses, t, MAX_GAP_S if travels else math.inf)
        if pose is None and self._ours:
            raise InputError(f"{self.folder / 'poses.txt'}: no pose within {MAX_GAP_S} s of the frame at {t} s")
        return Frame(t, depth, pose, located=travels or camera.mount == "fixed")

    def _tum(self, options: SourceOptions) -> Camera:
        """Only the benchmark's own folders, which name their camera, are sure to have its lens and unit."""
        known = re.search("freiburg([123])", self.folder.resolve().name + read_text(self.folder / "depth.txt")[:200])
        lens = options.intrinsics or (TUM_LENSES[known[1]] if known else None)
        scale = options.depth_scale or (TUM_SCALE if known else None)
        if not (lens and scale):
            needed = ["--intrinsics FX FY CX CY"] * (not lens) + ["--depth-scale (TUM: 0.0002)"] * (not scale)
            raise InputError(f"{self.folder / 'camera.json'}: No such file; without it, pass {' and '.join(needed)}")
        height, width = read_png(self.folder / self._images[0], self.folder / self._images[0]).shape
        moves = self._poses is not None and len(self._poses) > 1
        return Camera(width, height, lens[0], lens[1], lens[2], lens[3], scale, "moving" if moves else "fixed")


def _read_camera(path: Path) -> Camera:
    with explained(path, CameraFile):
        return Camera(**CameraFile.model_validate_json(read_text(path)).model_dump()).checked(path)


def _numbers(where: str, words: list[str], count: int, expected: str) -> list[float]:
    try:
        numbers = [float(word) for word in words]
    except ValueError:
        numbers = []
    if len(numbers) != count or not all(map(math.isfinite, numbers)):
        raise InputError(f"{where}: expected {expected}")
    return numbers


def _require_later(where: str, t: float, before: float) -> None:
    if t <= before:
        raise InputError(f"{where}: time {'runs backwards' if t < before else 'stands still'}, from {before} to {t}")


def _read_index(path: Path) -> tuple[list[float], list[str]]:
    times: list[float] = []
    images = []
    for where, line in numbered_lines(path):
        words = re.sub(r"\s+#.*", "", line).split(maxsplit=1)
        (t,) = _numbers(where, words[:-1], 1, "seconds, then the path of a PNG")
        _require_later(where, t, times[-1] if times else -math.inf)
        times.append(t)
        images.append(words[1].replace("\\", "/"))
    if not times:
        raise InputError(f"{path}: lists no frames")
    return times, images


def _read_poses(path: Path, ours: bool) -> Array:
    """Motion capture repeats the odd time, and has its origin at any height."""
    rows: list[list[float]] = []
    for where, line in numbered_lines(path):
        row = _numbers(where, line.partition("#")[0].split(), 8, "eight numbers: t tx ty tz qx qy qz qw")
        if not ours and rows and row[0] == rows[-1][0]:
            continue
        _require_later(where, row[0], rows[-1][0] if rows else -math.inf)
        if abs(math.hypot(*row[4:]) - 1) > 0.02:
            raise InputError(f"{where}: qx qy qz qw is not a unit quaternion")
        if (
            math.hypot(*row[1:3]) > MAX_DISTANCE_M
            or not (MIN_HEIGHT_M if ours else -MAX_HEIGHT_M) <= row[3] <= MAX_HEIGHT_M
        ):
            raise InputError(f"{where}: expected metres, within 10 km of the origin and 0.05 to 20 above the floor")
        rows.append(row)
    if not rows:
        raise InputError(f"{path}: lists no poses; remove the file to have the floor found")
    return np.array(rows)
