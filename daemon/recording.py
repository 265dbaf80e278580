"""Reads the recording folder: `camera.json`, `depth.txt`, 16-bit PNGs and, if there is one, `poses.txt`."""

from __future__ import annotations

import math
import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import PngImagePlugin
from pydantic import BaseModel, ConfigDict, Field, model_validator

from depthwatch.daemon.user_files import numbered_lines, read_text
from depthwatch.models.validation import explained
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import Array, Camera, Frame
from depthwatch.pipeline.geometry import from_quaternion, rigid

MAX_SIDE = 4096
MAX_DISTANCE_M = 10_000  # kernels work in float32, which still has millimetres here
MAX_POSE_GAP_S = 0.5


class CameraFile(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    width: int = Field(ge=16, le=MAX_SIDE)
    height: int = Field(ge=16, le=MAX_SIDE)
    fx: float = Field(gt=0)
    fy: float = Field(gt=0)
    cx: float
    cy: float
    depth_scale: float = Field(ge=1e-5, le=0.05)
    mount: Literal["fixed", "moving"]

    @model_validator(mode="after")
    def _is_a_lens(self) -> CameraFile:
        for axis, focal, centre, side in (("x", self.fx, self.cx, self.width), ("y", self.fy, self.cy, self.height)):
            if not side / 5 <= focal <= side * 10:
                raise ValueError(f"f{axis}: expected pixels, from {side / 5:g} to {side * 10}, got {focal:g}")
            if not 1 <= centre <= side:
                raise ValueError(f"c{axis}: expected pixels, from 1 to {side}, got {centre:g}")
        return self


class Recording:
    """Opening it checks the text files. Images are checked as they are read."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder}: {'not a recording folder' if folder.exists() else 'no such folder'}")
        self.folder = folder
        with explained(folder / "camera.json", CameraFile):
            self.camera = Camera(**CameraFile.model_validate_json(read_text(folder / "camera.json")).model_dump())
        self.times, self._images = _read_index(folder / "depth.txt")
        self._poses = _read_poses(folder / "poses.txt") if (folder / "poses.txt").exists() else None

    @property
    def has_poses(self) -> bool:
        return self._poses is not None

    @cached_property
    def period(self) -> float:
        """The usual time between frames."""
        return float(np.median(np.diff(self.times))) if len(self.times) > 1 else 1.0

    def overlaps(self, other: Recording) -> bool:
        return (
            self.times[0] <= other.times[-1] + other.period / 2 and other.times[0] <= self.times[-1] + self.period / 2
        )

    def frames(self, start: float = -math.inf) -> Iterator[Frame]:
        for index in range(bisect_left(self.times, start), len(self.times)):
            t = self.times[index]
            yield Frame(t, self._read_depth(self.folder / self._images[index]), self._pose_at(t))

    def _pose_at(self, t: float) -> Array | None:
        if self._poses is None:
            return None
        times = self._poses[:, 0]
        before = max(bisect_left(times, t) - 1, 0)
        row = self._poses[before + np.abs(times[before : before + 2] - t).argmin()]
        if self.camera.mount == "moving" and len(times) > 1 and abs(row[0] - t) > MAX_POSE_GAP_S:
            raise InputError(f"{self.folder / 'poses.txt'}: no pose within {MAX_POSE_GAP_S} s of the frame at {t} s")
        return rigid(from_quaternion(row[4:]), row[1:4])

    def _read_depth(self, path: Path) -> Array:
        size = self.camera.width, self.camera.height
        try:
            with PngImagePlugin.PngImageFile(path) as image:
                if image.mode not in ("I;16", "I"):
                    raise InputError(f"{path}: an 8-bit or colour image; depth must be a 16-bit greyscale PNG")
                if image.size != size:
                    raise InputError(f"{path}: {image.width}x{image.height}, but camera.json says {size[0]}x{size[1]}")
                return np.array(image, np.uint16)
        except (OSError, SyntaxError, ValueError) as error:
            cause = getattr(error, "strerror", None) or f"cut short, damaged or not a PNG ({error})"
            raise InputError(f"{path}: {cause}") from None


def require_one_world(recordings: list[Recording]) -> None:
    """Cameras that each find their own floor would be merged as if they hung at one spot."""
    for recording in recordings if len(recordings) > 1 else ():
        if not recording.has_poses:
            raise InputError(f"{recording.folder}: no poses.txt; several cameras need poses in one world frame")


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


def _read_poses(path: Path) -> Array:
    rows: list[list[float]] = []
    for where, line in numbered_lines(path):
        row = _numbers(where, line.partition("#")[0].split(), 8, "eight numbers: t tx ty tz qx qy qz qw")
        _require_later(where, row[0], rows[-1][0] if rows else -math.inf)
        if abs(math.hypot(*row[4:]) - 1) > 0.02:
            raise InputError(f"{where}: qx qy qz qw is not a unit quaternion")
        if math.hypot(*row[1:3]) > MAX_DISTANCE_M or not 0.05 <= row[3] <= 20:
            raise InputError(f"{where}: expected metres, within 10 km of the origin and 0.05 to 20 above the floor")
        rows.append(row)
    if not rows:
        raise InputError(f"{path}: lists no poses; remove the file to have the floor found")
    return np.array(rows)
