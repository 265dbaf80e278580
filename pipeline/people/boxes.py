"""Carvalho et al. 2016: a box around the highest point that is left, again and again, and descriptors f1 and f4."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from depthwatch.pipeline.frames import Array, Detection
from depthwatch.pipeline.grid import Grid, grid_over, overlapping_groups
from depthwatch.pipeline.kernel import bit_range, count_bits, highest_bit, kernel
from depthwatch.pipeline.method import Candidates, Method
from depthwatch.pipeline.settings import BoxSettings
from depthwatch.pipeline.view import View
from depthwatch.pipeline.voxels import Voxels, voxel_index, voxelise

SIDE, LAYERS = 11, 35
SUPPORT_LAYERS = 5
UPPER_BODY_LAYERS = 7
# f4 is f1 (height, points, area), then the projections of heights and of voxel counts.
WIDTHS = {"f1": 3, "f4": 3 + 2 * SIDE * SIDE}


class Boxes(Method):
    job = "people"
    needs_background = True
    settings: BoxSettings

    @property
    def feature_width(self) -> int:
        return WIDTHS[self.descriptor]

    def groups(self, views: Sequence[View]) -> list[list[View]]:
        return overlapping_groups(views)

    def describe(self, views: Sequence[View]) -> Candidates:
        settings = self.settings
        cell, layer = settings.box_width / SIDE, settings.box_height / LAYERS
        grid = grid_over(views, cell, layer, settings.floor_clearance, settings.box_height)
        voxels = voxelise(views, grid, True, self.scratch)
        high = np.flatnonzero(voxels.tops >= settings.min_head_height)
        highest_first = high[np.argsort(-voxels.tops[high])]
        left = self.scratch.array("left", len(voxels.words), np.int64)
        left[:] = voxels.words
        places, f4 = cut_boxes(voxels, grid, highest_first, settings.min_support, left)
        return Candidates(places, np.ascontiguousarray(f4[:, : self.feature_width]), np.arange(len(places)))

    def decide(self, candidates: Candidates, outputs: Array) -> list[Detection]:
        rows = np.column_stack([candidates.places, outputs])[outputs[:, 0] >= self.settings.threshold]
        return [Detection(*row) for row in rows.tolist()]


@kernel
def cut_boxes(voxels: Voxels, grid: Grid, highest_first: Array, min_support: int, left: Array) -> tuple[Array, Array]:
    """Each box's place and f4. `left` starts as the occupancy, and loses what the boxes take."""
    most = min(len(highest_first), len(left) // (SIDE // 2) ** 2)
    places, f4, found = np.empty((most, 3), np.float32), np.empty((most, 3 + 2 * SIDE * SIDE), np.float32), 0
    for head in highest_first:
        cell, layer = voxels.keys[head] >> 6, voxels.keys[head] & 63
        if not left[cell] >> layer & 1:
            continue
        support, under = 0, bit_range(layer - SUPPORT_LAYERS, layer) & ~(1 << layer)
        for row in (cell - grid.columns, cell, cell + grid.columns):
            for neighbour in range(row - 1, row + 2):
                support += count_bits(left[neighbour] & under)
        if support < min_support:
            left[cell] &= ~(1 << layer)
        else:
            _take_box(voxels, grid, head, left, places[found], f4[found])
            found += 1
    return places[:found], f4[:found]


@kernel
def _take_box(voxels: Voxels, grid: Grid, head: int, left: Array, place: Array, f4: Array) -> None:
    words, first, keys, centres, counts, tops, _ = voxels
    corner, head_layer = (keys[head] >> 6) - SIDE // 2 * (grid.columns + 1), keys[head] & 63
    x = y = upper_body = 0.0
    f4[:] = 0
    for slot in range(SIDE * SIDE):
        cell = corner + slot // SIDE * grid.columns + slot % SIDE
        word, left[cell] = left[cell], 0
        if word:
            f4[2] += grid.cell**2
            f4[3 + slot] = tops[voxel_index(words, first, cell, highest_bit(word))]
            f4[3 + SIDE * SIDE + slot] = count_bits(word)
        while word:
            layer = highest_bit(word)
            word ^= 1 << layer
            i = voxel_index(words, first, cell, layer)
            f4[1] += counts[i]
            # The highest point jumps about on a head; the mean of head and shoulders does not.
            if layer > head_layer - UPPER_BODY_LAYERS:
                x, y, upper_body = x + centres[i, 0], y + centres[i, 1], upper_body + 1
    f4[0] = tops[head]
    place[0], place[1], place[2] = x / upper_body, y / upper_body, tops[head]
