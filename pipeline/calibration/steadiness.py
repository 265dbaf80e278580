"""Notices that a fixed camera has been turned, from the scene that it saw a few seconds before."""

from __future__ import annotations

import math

import numpy as np

from depthwatch.pipeline.calibration.pitch import pitch_error
from depthwatch.pipeline.frames import MAX_RANGE_M, Array
from depthwatch.pipeline.geometry import turn
from depthwatch.pipeline.kernel import kernel
from depthwatch.pipeline.view import View, to_pixel, to_world

CHECK_S, STEP = 1.0, 8
LASTS, RENEW_EVERY = 3, 5  # checks
MIN_TURN_DEGREES = 2.0
MAX_PITCH_ERROR, PITCH_SEARCH = 5.0, 15.0
MIN_POINTS, PERSON_M = 100, 0.7
NUDGES = [turn(*sign * step * axis) for step in (8, 4, 2, 1) for axis in np.eye(3) for sign in (1, -1)]


class Steadiness:
    """People hide the scene, and doors open on more of it. Only a turn makes it fit better from another angle."""

    def __init__(self) -> None:
        self.moved = False
        self._scene = self._upright = np.empty((0, 3))
        self._coarse = np.empty(0, np.float32)
        self._checked_at = -math.inf
        self._checks = self._contrary = 0

    def check(self, t: float, view: View, background: Array) -> bool:
        """True if `moved` has changed. `view` has the pose in which the camera is believed to be."""
        if t - self._checked_at < CHECK_S:
            return False
        self._checked_at, self._checks = t, self._checks + 1
        turned = self._is_turned(view) or abs(pitch_error(view, PITCH_SEARCH)) > MAX_PITCH_ERROR
        self._contrary = self._contrary + 1 if turned != self.moved else 0
        if changed := self._contrary >= LASTS:
            self.moved, self._contrary = turned, 0
        if not (turned or self.moved or changed) and self._checks % RENEW_EVERY == 0:
            self._remember(view, background)
        return changed

    def _remember(self, view: View, background: Array) -> None:
        """Only what is in range, has stayed, and is not a person: a queue that shuffles along looks like a turn."""
        before, self._coarse = self._coarse, background[::STEP, ::STEP].copy()
        stayed = np.abs(self._coarse - (before if before.size else self._coarse)) < 0.05
        points = _without_people(self._coarse * stayed, view)
        self._scene, self._upright = points[:, :3].copy(), points[points[:, 3] > 0.2, :3].copy()

    def _is_turned(self, view: View) -> bool:
        agreeing, behind = _compare(self._scene, np.eye(3, 4), view)
        if len(self._scene) < MIN_POINTS or (behind < 0.04 and agreeing > 0.4):
            return False
        # After a wide turn about the vertical, only the floor is as it was.
        still_there, gone = _compare(self._upright, np.eye(3, 4), view)
        if len(self._upright) >= max(MIN_POINTS, len(self._scene) / 5) and still_there < 0.15 and gone > 0.2:
            return True
        if agreeing < 0.1 and behind > 0.2:
            return True
        best, pose = agreeing, np.eye(3, 4)
        for nudge in NUDGES:
            trial = nudge @ pose
            if (share := _compare(self._scene, trial, view)[0]) > best:
                best, pose = share, trial
        turned = (np.trace(pose) - 1) / 2 <= math.cos(math.radians(MIN_TURN_DEGREES)) + 1e-9
        return bool(turned and best > max(agreeing + 0.1, 0.55))


@kernel
def _without_people(coarse: Array, view: View) -> Array:
    """Rows of a point in the optical frame, and its height."""
    (fx, fy, cx, cy), points, count = view.lens, np.empty((coarse.size, 4)), 0
    for row in range(coarse.shape[0]):
        for column in range(coarse.shape[1]):
            depth, u, v = coarse[row, column], STEP * column, STEP * row
            (x, y, z), person = to_world(view.lens, view.pose, u, v, depth), False
            for k in range(len(view.found) if z > 0.1 else 0):
                person |= (x - view.found[k, 0]) ** 2 + (y - view.found[k, 1]) ** 2 < PERSON_M**2
            if 0 < depth <= MAX_RANGE_M and not person:
                points[count] = (
                    np.float64((u - cx) / fx * depth),
                    np.float64((v - cy) / fy * depth),
                    np.float64(depth),
                    np.float64(z),
                )
                count += 1
    return points[:count]


@kernel
def _compare(points: Array, pose: Array, view: View) -> tuple[float, float]:
    """The shares of the points that a camera with that pose sees in their place, and that it sees through."""
    agreeing = behind = 0
    for i in range(len(points)):
        u, v, z = to_pixel(view.lens, pose, points[i, 0], points[i, 1], points[i, 2])
        if 0 <= u + 0.5 < view.depth.shape[1] and 0 <= v + 0.5 < view.depth.shape[0]:
            gap, tolerance = view.depth[int(v + 0.5), int(u + 0.5)] - z, 0.03 + 0.005 * z * z
            agreeing += abs(gap) <= tolerance
            behind += gap > tolerance
    return agreeing / max(len(points), 1), behind / max(len(points), 1)
