"""Gives each view its pose: the one that came with the frame for as long as it holds, or else one from the floor."""

from __future__ import annotations

import math

import numpy as np

from depthwatch.pipeline.background import Background
from depthwatch.pipeline.calibration.floor import follow_floor
from depthwatch.pipeline.calibration.levelling import Levelling
from depthwatch.pipeline.calibration.pitch import pitch_down, pitch_error
from depthwatch.pipeline.calibration.planes import tiles_of
from depthwatch.pipeline.calibration.steadiness import Steadiness
from depthwatch.pipeline.frames import Array, Frame
from depthwatch.pipeline.geometry import heading_between, rigid, turn
from depthwatch.pipeline.view import View

MAX_SWAY_DEGREES, MIN_SWAY_DEGREES = 7.0, 0.4
FOLLOW_S, SEARCH_AGAIN_S, TELL_S = 1.0, 2.0, 10.0


class MovingBearings:
    moved = misplaced = False
    levelling: Levelling | None = None

    def __init__(self) -> None:
        self._before: Array | None = None
        self._at = -math.inf

    def place(self, frame: Frame, view: View, _background: Background) -> bool:
        """Set the view's pose. False if there is none."""
        if frame.pose is not None:
            view.pose[:] = frame.pose[:3]
            if abs(sway := pitch_error(view, MAX_SWAY_DEGREES)) > MIN_SWAY_DEGREES:
                pitch_down(view.pose, sway)
            return True
        before = self._before if frame.t - self._at < FOLLOW_S else None
        self._before, self._at = follow_floor(tiles_of(view.depth, view.lens), before), frame.t
        if self._before is not None:
            view.pose[:] = self._before[:3]
        return self._before is not None


class FixedBearings:
    """A camera that has `moved` finds its floor anew. It is `misplaced` while it is not in the pose that was given."""

    def __init__(self) -> None:
        self.moved = False
        self.levelling: Levelling | None = None
        self._given: Array | None = None
        self._as_given, self._as_found = Steadiness(), Steadiness()
        self._searched_at = self._moved_at = -math.inf

    @property
    def misplaced(self) -> bool:
        return self._as_given.moved

    def place(self, frame: Frame, view: View, background: Background) -> bool:
        if frame.pose is not self._given and not np.array_equal(frame.pose, self._given):  # type: ignore[arg-type]
            self._given, self._as_given, self.levelling = frame.pose, Steadiness(), None
        if self._given is not None:
            view.pose[:] = self._given[:3]
            if self._as_given.check(frame.t, view, background.depth):
                self._start_again(view, background)
        placed = (self._given is not None and not self.misplaced) or self._on_own_floor(frame.t, view, background)
        self.moved = self.misplaced or frame.t - self._moved_at < TELL_S
        return placed

    def _on_own_floor(self, t: float, view: View, background: Background) -> bool:
        if self.levelling is None or (self.levelling.floor is None and t - self._searched_at >= SEARCH_AGAIN_S):
            found, self._searched_at = Levelling(background.depth, view.lens), t
            if self.levelling is None or found.floor or len(found.floors) > len(self.levelling.floors):
                self.levelling, self._as_found = found, Steadiness()
        if self.levelling.floor is None:
            return False
        pose = self.levelling.floor.pose
        if self._given is not None:
            pose = rigid(turn(heading_between(pose, self._given)), (*self._given[:2, 3], 0)) @ pose
        view.pose[:] = pose[:3]
        if self._as_found.check(t, view, background.depth):
            self._moved_at = t
            self._start_again(view, background)
            return self._on_own_floor(t, view, background)
        return True

    def _start_again(self, view: View, background: Background) -> None:
        self.levelling = None
        background.forget(view.depth, view.foreground)
