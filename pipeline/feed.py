"""Turns one camera's frames into views, and knows when it has none to give."""

from __future__ import annotations

import math
from typing import Literal

import numpy as np

from depthwatch.pipeline.background import Background
from depthwatch.pipeline.bearings import FixedBearings, MovingBearings
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import JOBS, MIN_RANGE_M, Array, Camera, Frame, Problem
from depthwatch.pipeline.geometry import heading_between
from depthwatch.pipeline.method import Detector
from depthwatch.pipeline.recall import BRISK_S, THOROUGH_S, Pace, Recall, recalled
from depthwatch.pipeline.view import View, blank_view, clear_cylinders, fill, within_reach

STALE_S = 2.5
SURVEY_S = 1.0
MIN_VALID_SHARE = 0.05
MIN_SEEN_PIXELS, STRIDE_M = 12, 0.2
MAX_SPEED, MAX_DEGREES_A_SECOND = 2.0, 180
HEADROOM_M, NOBODY = np.array([0, 0, 0.1]), np.empty((0, 4))
LID_M = 1.0  # a fixed camera that sees nothing farther than this has something in front of it

Reference = Literal["world", "robot", "own"]


class Feed:
    def __init__(self, camera: Camera, breaks: int = 0, phase: float = 0.0) -> None:
        """`breaks` counts the times that a moving camera's pose has been missing, or has jumped.

        Cameras whose `phase` differs, from 0 to 1, do their periodic work in different frames.
        """
        self.recalls, self._phase, self._pace = {job: Recall() for job in JOBS}, phase, Pace(-math.inf, True)
        self._claimed: dict[float, Array] = {}  # by radius: those tried since the last thorough frame, and if seen
        self.camera, self.breaks, self._before = camera, breaks, Frame(-math.inf, np.empty(0), None)
        self._view = blank_view(camera)
        self._background = Background(self._view.depth.shape)
        self._bearings = FixedBearings() if camera.mount == "fixed" else MovingBearings()
        self._trouble: Problem | None = None
        self.frame_of_reference: Reference = "own"
        self.valid_share, self._brisk = 0.0, False
        self._seen_at = self._taken_at = self._surveyed_at = -math.inf
        self._claims: dict[tuple[int, int], tuple[float, float, float, float]] = {}  # x, y, radius and time, by place

    def take(self, frame: Frame, people: Detector | None = None) -> None:
        """The pixels are copied, so the frame's buffer is free on return. `people` help to tell which is the floor."""
        camera, view = self.camera, self._view
        if frame.depth.shape != (camera.height, camera.width) or frame.depth.dtype != np.uint16:
            given = f"{frame.depth.dtype} {frame.depth.shape}"
            raise InputError(f"a frame is {given}, but its camera gives uint16 {(camera.height, camera.width)}")
        if camera.mount == "moving":
            self.breaks += not _continues(self._before, frame)
            self._before = frame._replace(depth=np.empty(0), pose=None if frame.pose is None else frame.pose.copy())
        self._set_pace(frame.t)
        self.lose()
        self._taken_at, self._trouble = frame.t, "covered"
        nearest = LID_M if camera.mount == "fixed" else MIN_RANGE_M
        self.valid_share = fill(view, camera, frame.depth, nearest) / view.depth.size
        if self.valid_share < MIN_VALID_SHARE:
            return
        if camera.mount == "fixed":
            self._view = view = self._against_background(frame.t, view)
        if people and self._bearings.levelling and view.has_background:
            self._bearings.levelling.weigh(frame.t, view, people)
        self._trouble = "no floor"
        if self._bearings.place(frame, view, self._background):
            self._seen_at, self._trouble = frame.t, None
            self.frame_of_reference = "own" if frame.pose is None else "world" if frame.located else "robot"

    def lose(self) -> None:
        """The camera is known to be down."""
        self._seen_at = self._taken_at = -math.inf

    def view(self, t: float, needs_background: bool = False) -> View | None:
        """None if the camera is covered or silent, cannot find the floor, or has yet to learn a needed background."""
        learning = needs_background and self.camera.mount == "fixed" and not self._view.has_background
        return self._view if t - self._seen_at <= STALE_S and not learning else None

    def problem(self, t: float) -> Problem | None:
        if t - self._taken_at > STALE_S:
            return "no frames"
        return self._trouble or ("no floor" if self.doubts_floor else "moved" if self._bearings.moved else None)

    @property
    def depth(self) -> Array:
        return self._view.depth

    @property
    def doubts_floor(self) -> bool:
        return self._bearings.levelling is not None and self._bearings.levelling.doubtful

    @property
    def misplaced(self) -> bool:
        return self._bearings.misplaced

    def background(self) -> View:
        return self._view._replace(depth=self._background.depth)

    def hold(self, people: Array, radius: float) -> Array:
        """Keep cylinders out of the background, for rows of x, y and height. Counts the pixels near each one's top."""
        return clear_cylinders(self._view, people, radius, self._background.lead)

    def claim(self, people: Array, radius: float) -> Array:
        """Keep people out of the background. They are rows of x, y and height; it returns those that it sees."""
        people = people[rows := within_reach(self._view, people, 3 * radius)]
        known = self._claimed.get(radius, NOBODY)
        seen, new = recalled(known, people, STRIDE_M)
        if len(new):
            fresh = people[new]
            seen[new, 0] = sees = self.hold(fresh + HEADROOM_M, radius) >= MIN_SEEN_PIXELS
            self._claimed[radius] = np.vstack([known, np.column_stack([fresh, sees])]) if self._brisk else NOBODY
            for x, y, _ in fresh[sees].tolist() if self.camera.mount == "fixed" else ():
                self._claims[round(x / 0.3), round(y / 0.3)] = x, y, radius, self._background.age
        return rows[seen[:, 0] > 0]

    def _set_pace(self, t: float) -> None:
        before = self._seen_at
        self._brisk = self.camera.mount == "fixed" and self._view.has_background and 0 < t - before < BRISK_S
        self._pace = Pace(t, not self._brisk or self._turns(before, t, THOROUGH_S))
        self._claimed = {} if self._pace.thorough else self._claimed
        for recall in self.recalls.values():
            recall.pace = self._pace

    def _turns(self, before: float, t: float, period: float) -> bool:
        return math.floor(t / period + self._phase) != math.floor(before / period + self._phase)

    def _against_background(self, t: float, view: View) -> View:
        if not self._pace.thorough:
            self._background.mark(view.depth, view.foreground)
            # Whom a survey has found in the background must be looked for from the next frame on.
            return view._replace(found=self._found(), surveyed=False) if view.surveyed else view
        learnt = self._background.update(t, view.depth, view.foreground)
        surveyed = self._turns(self._surveyed_at, t, SURVEY_S) if self._brisk else t - self._surveyed_at >= SURVEY_S
        self._surveyed_at = t if surveyed else self._surveyed_at
        return view._replace(has_background=learnt, found=self._found(), surveyed=surveyed)

    def _found(self) -> Array:
        """Claims outlast an outage: nothing else tells someone who has never moved from the background."""
        now = self._background.age
        self._claims = {place: claim for place, claim in self._claims.items() if 0 <= now - claim[3] <= STALE_S}
        return np.array([claim[:3] for claim in self._claims.values()], np.float32).reshape(-1, 3)


def _continues(before: Frame, frame: Frame) -> bool:
    """Whether a robot could have driven from one pose to the next."""
    step = frame.t - before.t
    if before.pose is None or frame.pose is None or not (before.located and frame.located) or step > STALE_S:
        return False
    moved, turned = math.dist(before.pose[:3, 3], frame.pose[:3, 3]), abs(heading_between(before.pose, frame.pose))
    return moved <= 0.2 + MAX_SPEED * step and turned <= 15 + MAX_DEGREES_A_SECOND * step
