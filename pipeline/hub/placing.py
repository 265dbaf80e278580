"""A box as calibration sees it: a camera that is level already, and whose view is its cameras' footprints."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from depthwatch.pipeline.footprint import STANDING, Footprint
from depthwatch.pipeline.frames import Array

MAX_SPREAD_M = 20.0


class BoxSurvey(NamedTuple):
    """`heads` are rows of instant, x, y and height."""

    heads: Array
    footprints: Sequence[Footprint]
    moves: bool = False

    @property
    def spread(self) -> float:
        return float(
            np.clip(np.hypot(*(self.heads[:, 1:3] - self.heads[:, 1:3].mean(axis=0)).T).max(), 6, MAX_SPREAD_M)
        )

    def in_view(self, heads: Array) -> int:
        return int(np.count_nonzero(np.any([it.at(heads) & STANDING for it in self.footprints], axis=0)))

    def solids(self) -> Array:
        """A plan from above does not say how high they are, so it is no evidence against a placement."""
        return np.empty((0, 3))

    def sees_through(self, points: Array) -> float:
        return 0.0

    def over_floor(self, stretch: float) -> tuple[Array, Array]:
        return np.eye(4), self.heads[:, 1:]
