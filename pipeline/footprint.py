"""What a camera makes of the floor around it: where it would see someone, and where walls and furniture stand."""

from __future__ import annotations

import math
from base64 import b64encode
from typing import Any, NamedTuple

import numpy as np

from depthwatch.pipeline.frames import MAX_RANGE_M, Array
from depthwatch.pipeline.kernel import kernel
from depthwatch.pipeline.sight import HIDDEN, OUTSIDE, sight_of
from depthwatch.pipeline.view import View, floor_bounds, to_world

CELL_M = 0.1
STANDING, LYING, SOLID = 1, 2, 4  # a cell's bits
LAYERS = {"standing": STANDING, "lying": LYING, "solid": SOLID}
HEAD_M, BODY_M, SOLID_M = 1.6, 0.2, (0.25, 2.0)
HOLE_PIXELS, MIN_POINTS = 8, 2


class Footprint(NamedTuple):
    """`cells[row, column]` starts at x of `west + column` cells, and y of `south + row`."""

    west: int
    south: int
    cells: Array

    def centres(self, bits: int) -> Array:
        rows, columns = np.nonzero(self.cells & bits)
        return (np.column_stack([columns + self.west, rows + self.south]) + 0.5) * CELL_M

    def packed(self) -> dict[str, Any]:
        """For JSON. Each layer is a bit for each cell, row by row from the south, in base64."""
        place = {"cell": CELL_M, "west": self.west, "south": self.south}
        layers = {name: b64encode(np.packbits(self.cells & bit).tobytes()).decode() for name, bit in LAYERS.items()}
        return place | {"columns": self.cells.shape[1], "rows": self.cells.shape[0]} | layers

    def at(self, places: Array) -> Array:
        """The bits at each x and y."""
        columns, rows = (np.floor(places[:, :2] / CELL_M).astype(int) - (self.west, self.south)).T
        inside = (rows >= 0) & (columns >= 0) & (rows < self.cells.shape[0]) & (columns < self.cells.shape[1])
        return self.cells[rows * inside, columns * inside] * inside


def footprint_of(view: View) -> Footprint:
    """Of a view without people. Those whom it has `found` are not taken for furniture."""
    west, south, east, north = (math.floor(side / CELL_M) for side in floor_bounds(view))
    cells, mended = np.zeros((north - south + 1, east - west + 1), np.uint8), view._replace(depth=_mended(view))
    places = Footprint(west, south, cells + 1).centres(1)
    for bit, height in ((STANDING, HEAD_M), (LYING, BODY_M)):
        sight = sight_of(mended, np.column_stack([places, np.full(len(places), height)]), 0.15)
        cells[((sight != OUTSIDE) & (sight != HIDDEN)).reshape(cells.shape)] |= bit
    _mark_solids(view, west, south, cells)
    return Footprint(west, south, cells)


@kernel
def _mended(view: View) -> Array:
    """A hole in a wall is no window, so it takes the depth beside it."""
    depth = view.depth.copy()
    for row in depth:
        gap = 0
        for u in range(1, len(row)):
            gap = gap + 1 if row[u] == 0 else 0
            if 0 < gap <= HOLE_PIXELS:
                row[u] = row[u - 1]
    return depth


@kernel
def _mark_solids(view: View, west: int, south: int, cells: Array) -> None:
    counts = np.zeros(cells.shape, np.int32)
    for v in range(0, view.depth.shape[0], 2):
        for u in range(0, view.depth.shape[1], 2):
            x, y, z = to_world(view.lens, view.pose, u, v, view.depth[v, u])
            row, column = math.floor(y / CELL_M) - south, math.floor(x / CELL_M) - west
            inside = 0 <= row < cells.shape[0] and 0 <= column < cells.shape[1]
            if inside and 0 < view.depth[v, u] <= MAX_RANGE_M and SOLID_M[0] < z < SOLID_M[1]:
                counts[row, column] += 1
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            x, y, solid = (
                (west + column + 0.5) * CELL_M,
                (south + row + 0.5) * CELL_M,
                counts[row, column] >= MIN_POINTS,
            )
            for person in range(len(view.found) if solid else 0):
                solid &= math.hypot(x - view.found[person, 0], y - view.found[person, 1]) > view.found[person, 2]
            cells[row, column] |= SOLID * solid
