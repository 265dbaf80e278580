"""What the cameras show at one place on the floor, by geometry alone. No model is needed to hold or clear an alarm."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from depthwatch.pipeline.counting.tracker import Track
from depthwatch.pipeline.frames import MAX_RANGE_M, Array
from depthwatch.pipeline.kernel import kernel
from depthwatch.pipeline.sight import CLEAR, HIDDEN, NO_READING, OUTSIDE, sight_of
from depthwatch.pipeline.view import View, along_rays, row_rays, within_reach

FLOOR_M, KNEE_M, CEILING_M = 0.12, 0.35, 2.1
BODY_M, CUBE_M = 0.45, 0.08  # the radius of someone upright, and the grain at which a body is measured
MAX_POINTS = 150


class Body(NamedTuple):
    """`size` is the number of small cubes that its surface passes through, and `low_share` are below the knee."""

    points: Array
    size: int = 0
    x: float = 0.0
    y: float = 0.0
    top: float = 0.0
    low_share: float = 0.0

    @property
    def is_grounded(self) -> bool:
        """Much of it is near the floor, or its legs are stretched out there. Someone who squats is neither."""
        low, high = self.points[self.points[:, 2] < KNEE_M, :2], self.points[self.points[:, 2] > 0.6 * self.top, :2]
        if self.low_share < 0.2 or not (len(low) and len(high)):
            return False
        return self.low_share >= 0.38 or bool(np.quantile(np.hypot(*(low - high.mean(axis=0)).T), 0.9) >= 0.55)


class Surroundings:
    def __init__(self, views: Sequence[View], backgrounds: Sequence[View]) -> None:
        self.views, self._backgrounds = views, backgrounds
        self.has_background = any(view.has_background for view in views)

    def body(self, x: float, y: float, radius: float, without: Sequence[Track] = (), new: bool = True) -> Body:
        """What is there, or only what is `new` against the background, leaving out the people who stand in it."""
        views = [view for view in self.views if view.has_background or not new]
        points = np.concatenate([np.empty((0, 3)), *(_points_near(view, x, y, radius, new) for view in views)])
        for track in without:
            points = points[np.hypot(points[:, 0] - track.x, points[:, 1] - track.y) > BODY_M]
        points = points if new else points[points[:, 2] < 0.6]
        _, first, counts = np.unique((points // CUBE_M) @ (1e8, 1e2, 1), return_index=True, return_counts=True)
        points = points[first[counts > 1]]
        if not len(points):
            return Body(points)
        (x, y), top = np.median(points[:, :2], axis=0).tolist(), float(np.quantile(points[:, 2], 0.98))
        return Body(
            points[:: -(-len(points) // MAX_POINTS)], len(points), x, y, top, float(np.mean(points[:, 2] < KNEE_M))
        )

    def shares(self, points: Array, slack: float = 0.12) -> tuple[float, float]:
        """The shares that some camera sees through, and that no camera can judge."""
        sight = np.max([np.full(len(points), OUTSIDE), *(sight_of(view, points, slack) for view in self.views)], axis=0)
        blind = np.isin(sight, (OUTSIDE, NO_READING, HIDDEN))
        return (float(np.mean(sight == CLEAR)), float(np.mean(blind))) if len(points) else (0.0, 1.0)

    def is_seated(self, track: Track) -> bool:
        """On furniture, and not kneeling as high: there is a seat under them, or their shins are out front."""
        body = self.body(track.x, track.y, 0.75).points
        trunk, shins = body[(body[:, 2] > 0.7) & (body[:, 2] < 1.05), :2], body[body[:, 2] < KNEE_M, :2]
        if len(trunk) < 5:
            return False
        x, y = trunk.mean(axis=0)
        under = np.concatenate([np.empty((0, 3)), *(_points_near(it, x, y, 0.25, False) for it in self._backgrounds)])
        seat = len(np.unique(under[(under[:, 2] > 0.3) & (under[:, 2] < 0.7), :2] // CUBE_M, axis=0))
        return seat >= 8 or (len(shins) >= 5 and math.dist(shins.mean(axis=0), (x, y)) > 0.33)


def disc(x: float, y: float, radius: float, height: float) -> Array:
    """Points spread evenly over it."""
    turns = np.arange(40)
    reach, angle = radius * np.sqrt((turns + 0.5) / 40), turns * 2.39996
    return np.column_stack([x + reach * np.cos(angle), y + reach * np.sin(angle), np.full(40, height)])


@kernel
def _points_near(view: View, x: float, y: float, radius: float, new: bool) -> Array:
    if not len(within_reach(view, np.array([[x, y]]), 3 * radius)):
        return np.empty((0, 3))
    points, count = np.empty((view.depth.size // 4 + view.depth.shape[0] + view.depth.shape[1], 3)), 0
    wanted, east, north = np.empty(view.depth.shape[1], np.bool_), np.float32(x), np.float32(y)
    for v in range(0, view.depth.shape[0], 2):
        rays, readings, foreground, hits = row_rays(view.lens, view.pose, v), view.depth[v], view.foreground[v], False
        for u in range(len(readings)):  # this vectorises, and most rows have none
            px, py, pz = along_rays(rays, u, readings[u])
            close = (px - east) * (px - east) + (py - north) * (py - north) < np.float32(radius**2)
            close &= (pz > np.float32(FLOOR_M)) & (pz < np.float32(CEILING_M)) & (foreground[u] | (not new))
            wanted[u] = close & (readings[u] > 0) & (readings[u] <= np.float32(MAX_RANGE_M))
            hits |= wanted[u]
        for u in range(0, len(readings) if hits else 0, 2):
            if wanted[u]:
                points[count, 0], points[count, 1], points[count, 2] = along_rays(rays, u, readings[u])
                count += 1
    return points[:count]
