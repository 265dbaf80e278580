"""What a camera can say of given points in the world."""

from __future__ import annotations

from typing import Protocol

import numpy as np

from depthwatch.pipeline.frames import MAX_RANGE_M, MIN_RANGE_M, Array
from depthwatch.pipeline.kernel import kernel
from depthwatch.pipeline.view import View, to_pixel

OUTSIDE, NO_READING, HIDDEN, SURFACE, CLEAR = range(5)


class Onlooker(Protocol):
    """Has a view's answers, without its depth. It never changes."""

    @property
    def moves(self) -> bool: ...

    def sight(self, points: Array) -> Array: ...


def look(viewer: View | Onlooker, points: Array, slack: float) -> Array:
    return sight_of(viewer, points, slack) if isinstance(viewer, View) else viewer.sight(points)


@kernel
def sight_of(view: View, points: Array, slack: float) -> Array:
    """For each point, whether the camera sees something before it, within `slack` metres of it, or beyond it."""
    verdicts = np.full(len(points), OUTSIDE, np.int8)
    for i in range(len(points)):
        u, v, z = to_pixel(view.lens, view.pose, points[i, 0], points[i, 1], points[i, 2])
        if MIN_RANGE_M <= z <= MAX_RANGE_M and 0 <= u < view.depth.shape[1] and 0 <= v < view.depth.shape[0]:
            reading = view.depth[int(v), int(u)]
            verdict = HIDDEN if reading < z - slack else SURFACE if reading <= z + slack else CLEAR
            verdicts[i] = verdict if reading > 0 else NO_READING
    return verdicts
