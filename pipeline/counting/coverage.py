"""Which lines and zones cannot be counted, because a camera that covers them is down or none does."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from depthwatch.pipeline.counting.layout import Line, Zone
from depthwatch.pipeline.counting.shapes import Shapes
from depthwatch.pipeline.frames import MAX_RANGE_M, Array
from depthwatch.pipeline.sight import OUTSIDE, Onlooker, look
from depthwatch.pipeline.view import View

SAMPLES, HEIGHTS_M = 12, (1.0, 1.6)  # along each side of a shape, and up a person
MIN_SHARE_FOR_ROBOT = 0.9
Viewers = Mapping[str, View | Onlooker]


class Coverage:
    def __init__(self, shapes: Mapping[str, Line | Zone], positions: Mapping[str, Sequence[float]]) -> None:
        """`positions` say where cameras hang that may never give a frame."""
        spots = [_spots(shape) for shape in shapes.values()]
        self._names, self._owners = (
            np.array(list(shapes), object),
            np.repeat(np.arange(len(spots)), list(map(len, spots))),
        )
        self._spots = np.concatenate([np.empty((0, 2)), *spots])
        self._seen = {name: np.hypot(*(self._spots - at[:2]).T) < 1.3 * MAX_RANGE_M for name, at in positions.items()}
        self._stamps: dict[str, object] = {}
        self._answer: tuple[object, set[str]] = None, set()

    def unknown(self, views: Viewers, down: Collection[str], known: Viewers) -> set[str]:
        """`views` are those of the cameras that count. `known` may say what others would see."""
        if not len(self._names):
            return set()
        for name, view in {**known, **views}.items():
            if self._stamps.get(name) != (stamp := view.pose.tobytes() if isinstance(view, View) else view):
                points = (np.column_stack([self._spots, np.full(len(self._spots), z)]) for z in HEIGHTS_M)
                self._seen[name] = np.any([look(view, it, 0.0) != OUTSIDE for it in points], axis=0)
                self._stamps[name], self._answer = stamp, (None, set())
        if self._answer[0] != (key := (tuple(views), tuple(down))):
            everywhere = np.ones(len(self._spots), bool)
            missed = self._share([self._seen.get(name, everywhere) for name in down]) > 0
            watched = self._share([self._seen[name] for name, view in views.items() if not view.moves]) > 0
            swept = self._share([self._seen[name] for name in views]) >= MIN_SHARE_FOR_ROBOT
            self._answer = key, set(self._names[missed | ~(watched | swept)])
        return self._answer[1]

    def _share(self, masks: list[Array]) -> Array:
        seen = np.any([np.zeros(len(self._spots), bool), *masks], axis=0)
        return np.bincount(self._owners, seen) / np.bincount(self._owners)


def _spots(shape: Line | Zone) -> Array:
    corners = np.array(shape.points)
    if isinstance(shape, Line):
        along = np.linspace(0, len(corners) - 1, max(4 * SAMPLES, len(corners)))
        return np.column_stack([np.interp(along, np.arange(len(corners)), axis) for axis in corners.T])
    low, high = corners.min(axis=0), corners.max(axis=0)
    count = min(max(SAMPLES, math.ceil((high - low).max())), 100)
    grid = np.dstack(np.meshgrid(*np.linspace(low, high, count).T)).reshape(-1, 2)
    return np.vstack([corners, grid[[index for index, _, _ in Shapes([shape.points], True).around(grid, 0)]]])
