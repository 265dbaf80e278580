"""Which floor a robot has seen well enough to have found someone lying there, for its planner."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from depthwatch.pipeline.frames import News
from depthwatch.pipeline.sight import SURFACE, sight_of
from depthwatch.pipeline.view import View

CELL_M, REACH_M, BODY_M = 0.5, 3.0, 0.2
LOOK_EVERY_S, REPORT_EVERY_S, AGAIN_S = 0.3, 5.0, 60.0
CORNERS = CELL_M * np.array([(0.2, 0.2), (0.2, 0.8), (0.8, 0.2), (0.8, 0.8)])


class Inspection:
    def __init__(self, needed_s: float) -> None:
        """A cell counts once it has been in view for as long as an alarm needs."""
        self._needed_s, self._chart = needed_s, 0
        self._seen_for: dict[tuple[int, int], float] = {}
        self._reported: dict[tuple[int, int], float] = {}
        self._looked_at = self._reported_at = -math.inf

    def update(self, t: float, views: Sequence[View], chart: int | None) -> Iterator[News]:
        if chart is None or t - self._looked_at < LOOK_EVERY_S - 1e-3:
            return
        if chart != self._chart:
            self._chart, self._seen_for, self._reported = chart, {}, {}
        step, self._looked_at = min(t - self._looked_at, 1.0), t
        for cell in {cell for view in views if view.moves for cell in _cells_in(view)} - self._reported.keys():
            self._seen_for[cell] = self._seen_for.get(cell, 0) + step
        if t - self._reported_at >= REPORT_EVERY_S:
            done = sorted(cell for cell, seconds in self._seen_for.items() if seconds >= self._needed_s)
            self._reported = {cell: at for cell, at in self._reported.items() if t - at < AGAIN_S} | dict.fromkeys(
                done, t
            )
            self._seen_for = {cell: s for cell, s in list(self._seen_for.items())[-20_000:] if s < self._needed_s}
            self._reported_at = t
            if done:
                cells = ((np.array(done) + 0.5) * CELL_M).tolist()
                yield News("inspected", {"cells": cells, "cell_size": CELL_M, "chart": chart})


def _cells_in(view: View) -> list[tuple[int, int]]:
    steps = np.arange(-int(REACH_M / CELL_M), int(REACH_M / CELL_M) + 1)
    cells = np.dstack(np.meshgrid(steps, steps)).reshape(-1, 2) + (view.pose[:2, 3] // CELL_M).astype(int)
    cells = cells[np.hypot(*((cells + 0.5) * CELL_M - view.pose[:2, 3]).T) <= REACH_M]
    spots = (cells[:, None] * CELL_M + CORNERS).reshape(-1, 2)
    sight = sight_of(view, np.column_stack([spots, np.full(len(spots), BODY_M)]), 0.15).reshape(-1, len(CORNERS))
    return [(x, y) for x, y in cells[np.sum(sight >= SURFACE, axis=1) >= 3].tolist()]
