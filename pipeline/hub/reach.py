"""What a hub knows of its boxes' sight, having no depth: their footprints, and whom they have lost from view."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from depthwatch.pipeline import sight
from depthwatch.pipeline.footprint import LYING, STANDING, Footprint
from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.geometry import moved
from depthwatch.pipeline.hub.stream import HIDDEN, SEEN, STATE, X, Y
from depthwatch.pipeline.kernel import kernel

SAME_PERSON_M, ACCOUNTED_M = 0.4, 0.7
VERDICTS = np.array([sight.CLEAR, sight.HIDDEN, sight.OUTSIDE], np.int8)  # by a track's state


@dataclass(frozen=True, eq=False)
class Reach:
    """A camera's footprint, in the frame of a box that has the `pose` on the site."""

    footprint: Footprint
    pose: Array
    moves = False

    def bits(self, points: Array) -> Array:
        return self.footprint.at(moved(np.linalg.inv(self.pose), points))

    def sight(self, points: Array) -> Array:
        return np.where(self.bits(points) & (STANDING | LYING), sight.CLEAR, sight.OUTSIDE)


@dataclass(frozen=True, eq=False)
class Unseen:
    """Tracks that boxes keep without seeing them. Elsewhere the missing have gone, unless a report is overdue."""

    tracks: Array
    overdue: Sequence[Reach]
    moves = False

    @classmethod
    def among(cls, tracks: Array, overdue: Sequence[Reach]) -> Unseen:
        """A lost track beside someone who is seen is most likely them, and explains no absence."""
        seen, unseen = tracks[tracks[:, STATE] == SEEN], tracks[tracks[:, STATE] != SEEN]
        return cls(unseen[nearest(seen, unseen[:, X : Y + 1].copy(), ACCOUNTED_M) < 0], overdue)

    def sight(self, points: Array) -> Array:
        states = np.append(self.tracks[:, STATE], SEEN)[nearest(self.tracks, points, SAME_PERSON_M)]
        for reach in self.overdue:
            states[reach.bits(points) > 0] = HIDDEN
        return VERDICTS[states.astype(int)]


@kernel
def nearest(tracks: Array, points: Array, within: float) -> Array:
    """For each point a track's row, or -1."""
    rows, order = np.full(len(points), -1), np.argsort(tracks[:, X])
    xs = tracks[:, X][order]
    for i in range(len(points)):
        x, y, least = points[i, 0], points[i, 1], within
        for k in order[np.searchsorted(xs, x - within) : np.searchsorted(xs, x + within)]:
            gap = np.hypot(tracks[k, X] - x, tracks[k, Y] - y)
            if gap < least:
                least, rows[i] = gap, k
    return rows
