"""Lines and zones on the floor, tested against many people at once."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from depthwatch.pipeline.counting.layout import Points
from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.kernel import kernel


class Shapes:
    """Polylines, or polygons if they are `closed`."""

    def __init__(self, shapes: Sequence[Points], closed: bool) -> None:
        self.corners = [np.array([*points, points[0]] if closed else points, float) for points in shapes]
        self._all = np.concatenate([np.empty((0, 2)), *self.corners])
        self._starts = np.cumsum([0, *map(len, self.corners)])
        self._boxes = np.reshape([(*it.min(axis=0), *it.max(axis=0)) for it in self.corners], (-1, 4))

    def crossed(self, moves: ArrayLike) -> list[tuple[int, int, int]]:
        """`moves` are rows of x, y, x, y. Each result is a move, a shape, and its net crossings toward the left."""
        return _crossed(self._all, self._starts, self._boxes, _rows(moves, 4)) if self.corners else []

    def around(self, places: ArrayLike, reach: float) -> list[tuple[int, int, float]]:
        """Each place and polygon that holds it or is within `reach`, with how far inside it is."""
        return _around(self._all, self._starts, self._boxes, _rows(places, 2), float(reach)) if self.corners else []

    def distance(self, shape: int, x: float, y: float) -> float:
        return _distance(self.corners[shape], x, y)


def warm_up_shapes() -> None:
    shapes = Shapes([[(0, 0), (1, 0), (0, 1)]], True)
    shapes.crossed([(0, 0, 1, 1)])
    shapes.around([(0, 0)], 0)
    shapes.distance(0, 0.0, 0.0)


def _rows(values: ArrayLike, width: int) -> Array:
    return np.array(values, float).reshape(-1, width)


@kernel
def _net_crossings(corners: Array, x: float, y: float, to_x: float, to_y: float) -> int:
    net = 0
    for i in range(len(corners) - 1):
        ax, ay, bx, by = corners[i, 0], corners[i, 1], corners[i + 1, 0], corners[i + 1, 1]
        was_left, is_left = _left(ax, ay, bx, by, x, y), _left(ax, ay, bx, by, to_x, to_y)
        if was_left != is_left and _left(x, y, to_x, to_y, ax, ay) != _left(x, y, to_x, to_y, bx, by):
            net += 1 if is_left else -1
    return net


@kernel
def _left(ax: float, ay: float, bx: float, by: float, x: float, y: float) -> bool:
    return (bx - ax) * (y - ay) > (by - ay) * (x - ax)


@kernel
def _distance(corners: Array, x: float, y: float) -> float:
    least = 1e18
    for i in range(len(corners) - 1):
        east, north = corners[i + 1, 0] - corners[i, 0], corners[i + 1, 1] - corners[i, 1]
        dx, dy = x - corners[i, 0], y - corners[i, 1]
        along = min(max((dx * east + dy * north) / (east * east + north * north + 1e-18), 0.0), 1.0)
        least = min(least, (dx - along * east) ** 2 + (dy - along * north) ** 2)
    return math.sqrt(least)


@kernel
def _crossed(corners: Array, starts: Array, boxes: Array, moves: Array) -> list[tuple[int, int, int]]:
    found = [(0, 0, 0)][:0]
    for i in range(len(moves)):
        # Shifted by a hair, so that a walk through round numbers never lands on a line or a corner.
        x, y, to_x, to_y = moves[i, 0] + 1.3e-7, moves[i, 1] + 0.7e-7, moves[i, 2] + 1.3e-7, moves[i, 3] + 0.7e-7
        for k in range(len(boxes)):
            apart = max(x, to_x) < boxes[k, 0] or min(x, to_x) > boxes[k, 2]
            if not (apart or max(y, to_y) < boxes[k, 1] or min(y, to_y) > boxes[k, 3]):
                net = _net_crossings(corners[starts[k] : starts[k + 1]], x, y, to_x, to_y)
                if net:
                    found.append((i, k, net))
    return found


@kernel
def _around(corners: Array, starts: Array, boxes: Array, places: Array, reach: float) -> list[tuple[int, int, float]]:
    found = [(0, 0, 0.0)][:0]
    for i in range(len(places)):
        x, y = places[i, 0], places[i, 1]
        for k in range(len(boxes)):
            if boxes[k, 0] - reach <= x <= boxes[k, 2] + reach and boxes[k, 1] - reach <= y <= boxes[k, 3] + reach:
                polygon = corners[starts[k] : starts[k + 1]]
                inside = _net_crossings(polygon, boxes[k, 0] - reach - 1, y, x, y) != 0
                depth = _distance(polygon, x, y) * (1 if inside else -1)
                if depth >= -reach:
                    found.append((i, k, depth))
    return found
