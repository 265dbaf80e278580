"""Turns one camera's frames into views, and knows when it has none to give."""

from __future__ import annotations

import math

import numpy as np

from depthwatch.pipeline.background import Background
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.floor import find_floor_pose
from depthwatch.pipeline.frames import Array, Camera, Detection, Frame
from depthwatch.pipeline.view import View, blank_view, clear_cylinder, sample, working_strides

STALE_S = 2.5
SURVEY_S = 1.0
MIN_VALID_SHARE = 0.05
MIN_SEEN_PIXELS = 12


class Feed:
    def __init__(self, camera: Camera) -> None:
        self.camera = camera
        self._view = blank_view(camera)
        self._strides = working_strides(camera)
        self._background = Background(self._view.depth.shape)
        self._found_pose: Array | None = None
        self._seen_at = self._surveyed_at = -math.inf
        self._claims: dict[tuple[int, int], tuple[float, float, float, float]] = {}  # x, y, radius and time, by place

    def take(self, frame: Frame) -> None:
        """The frame's pixels are copied, so its buffer is free on return."""
        camera, view = self.camera, self._view
        if frame.depth.shape != (camera.height, camera.width) or frame.depth.dtype != np.uint16:
            given = f"{frame.depth.dtype} {frame.depth.shape}"
            raise InputError(f"a frame is {given}, but its camera gives uint16 {(camera.height, camera.width)}")
        self.lose()
        in_range = sample(np.ascontiguousarray(frame.depth), *self._strides, float(camera.depth_scale), view.depth)
        if in_range < MIN_VALID_SHARE * view.depth.size:
            return
        pose = self._floor_pose() if frame.pose is None else frame.pose
        if pose is None:
            return
        view.pose[:] = pose[:3]
        if camera.mount == "fixed":
            learnt = self._background.update(frame.t, view.depth, view.foreground)
            self._claims = {place: claim for place, claim in self._claims.items() if frame.t - claim[3] <= STALE_S}
            found = np.array([claim[:3] for claim in self._claims.values()], np.float32).reshape(-1, 3)
            surveyed = frame.t - self._surveyed_at >= SURVEY_S
            self._surveyed_at = frame.t if surveyed else self._surveyed_at
            self._view = view._replace(has_background=learnt, found=found, surveyed=surveyed)
        self._seen_at = frame.t

    def lose(self) -> None:
        """The camera is known to be down."""
        self._seen_at = -math.inf

    def view(self, t: float, needs_background: bool = False) -> View | None:
        """None if the camera is covered or silent, cannot find the floor, or has yet to learn a needed background."""
        learning = needs_background and self.camera.mount == "fixed" and not self._view.has_background
        return self._view if t - self._seen_at <= STALE_S and not learning else None

    def claim(self, person: Detection, radius: float) -> bool:
        """Keep a person out of the background. True if this camera sees them."""
        pixels = clear_cylinder(self._view, person.x, person.y, radius, person.height + 0.1, self._background.lead)
        if pixels >= MIN_SEEN_PIXELS and self.camera.mount == "fixed":
            self._claims[round(person.x / 0.3), round(person.y / 0.3)] = person.x, person.y, radius, self._seen_at
        return pixels >= MIN_SEEN_PIXELS

    def _floor_pose(self) -> Array | None:
        fixed = self.camera.mount == "fixed"
        if self._found_pose is None or not fixed:
            self._found_pose = find_floor_pose(self._view, may_be_overhead=fixed)
        return self._found_pose
