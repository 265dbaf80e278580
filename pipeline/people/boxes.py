"""Carvalho et al. 2016: a box around the highest point that is left, again and again, and descriptors f1 to f7."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from depthwatch.pipeline.frames import Array, Detection
from depthwatch.pipeline.grid import Grid, grid_over, occupy, overlapping_groups
from depthwatch.pipeline.kernel import bit_range, count_bits, highest_bit, kernel
from depthwatch.pipeline.method import Candidates, Merging
from depthwatch.pipeline.people.esf import ESF_WIDTH, esf
from depthwatch.pipeline.settings import BoxSettings
from depthwatch.pipeline.view import View, to_world
from depthwatch.pipeline.voxels import Voxels, pixel_keys, voxel_index, voxelise

SIDE, LAYERS = 11, 35
SUPPORT_LAYERS = 5
UPPER_BODY_LAYERS = 7
CELLS = SIDE * SIDE
# The groups of features in the order of f7, and the columns of f7 that make each descriptor.
GROUPS = {
    "height": 1,
    "points": 1,
    "area": 1,
    "heights projection": CELLS,
    "counts projection": CELLS,
    "voxels": CELLS * LAYERS,
    "ESF": ESF_WIDTH,
}
_, _, F1_END, F2_END, F4_END, F5_END, F7_END = accumulate(GROUPS.values())
SUBSETS = {
    "f1": slice(0, F1_END),
    "f2": slice(F1_END, F2_END),
    "f3": slice(F2_END, F4_END),
    "f4": slice(0, F4_END),
    "f5": slice(F4_END, F5_END),
    "f6": slice(F5_END, F7_END),
    "f7": slice(0, F7_END),
}


class Boxes(Merging):
    job = "people"
    needs_background = True
    settings: BoxSettings

    @property
    def feature_width(self) -> int:
        return SUBSETS[self.descriptor].stop - SUBSETS[self.descriptor].start

    def groups(self, views: Sequence[View]) -> list[list[View]]:
        return overlapping_groups(views)

    def describe(self, views: Sequence[View]) -> Candidates:
        settings = self.settings
        cell, layer = settings.box_width / SIDE, settings.box_height / LAYERS
        grid = grid_over(views, cell, layer, settings.floor_clearance, settings.box_height)
        voxels = voxelise(views, grid, True, self.scratch)
        high = np.flatnonzero(voxels.tops >= settings.min_head_height)
        # Positive floats sort as their bits do, and a plain sort is ten times as fast as a stable argsort.
        highest_first = np.sort(-voxels.tops[high].view(np.int32).astype(np.int64) << 32 | high) & 0xFFFFFFFF
        left = _clear_of(voxels.words, self._background(views, grid), grid.columns)
        places, features, columns = cut_boxes(voxels, grid, highest_first, settings.min_support, left)
        subset = SUBSETS[self.descriptor]
        if subset.stop > F4_END:
            occupied = columns[:, 1, :, None] >> np.arange(LAYERS) & 1
            features = np.hstack([features, occupied.reshape(-1, CELLS * LAYERS)], dtype=np.float32)
        if subset.stop > F5_END:
            shapes = np.array([esf(cloud) for cloud in self._clouds(views, columns, len(left))], np.float32)
            features = np.hstack([features, shapes.reshape(-1, ESF_WIDTH)])
        return Candidates(places, np.ascontiguousarray(features[:, subset]), np.arange(len(places)))

    def _background(self, views: Sequence[View], grid: Grid) -> Array:
        words = self.scratch.zeros("background", grid.rows * grid.columns, np.int64)
        for view in views:
            if view.has_background:
                keys = self.scratch.array("background keys", view.depth.size, np.int32)
                occupy(view._replace(foreground=~view.foreground), grid, True, 2, keys, words)
        return words

    def _clouds(self, views: Sequence[View], columns: Array, cells: int) -> list[Array]:
        """The points in each box."""
        taken, (boxes, slots) = self.scratch.zeros("taken", 2 * cells, np.int64).reshape(2, -1), columns[:, 1].nonzero()
        taken[:, columns[boxes, 0, slots]] = boxes, columns[boxes, 1, slots]
        parts = [_points_taken(*pair, taken) for pair in zip(views, pixel_keys(views, self.scratch), strict=True)]
        points, owners = (np.concatenate(column) for column in zip(*parts, strict=True))
        ends = np.cumsum(np.bincount(owners, minlength=len(columns)))
        return np.split(points[np.argsort(owners, kind="stable")], ends)[:-1]

    def decide(self, candidates: Candidates, outputs: Array) -> list[Detection]:
        rows = np.column_stack([candidates.places, outputs])[outputs[:, 0] >= self.settings.threshold]
        return [Detection(*row) for row in rows.tolist()]


@kernel
def _clear_of(words: Array, background: Array, columns: int) -> Array:
    """A surface that seldom answers leaves specks of foreground in and beside voxels of the background. Drop them."""
    left = np.zeros_like(words)
    for cell in np.flatnonzero(words):
        near = background[cell] | background[cell] << 1 | background[cell] >> 1
        for step in (-columns, -1, 1, columns):
            near |= background[cell + step]
        left[cell] = words[cell] & ~near
    return left


@kernel
def cut_boxes(
    voxels: Voxels, grid: Grid, highest_first: Array, min_support: int, left: Array
) -> tuple[Array, Array, Array]:
    """Each box's place, f4, and cells with their words. `left` starts as the occupancy, and loses what boxes take."""
    most = min(len(highest_first), len(left) // (SIDE // 2) ** 2)
    places, f4, found = np.empty((most, 3), np.float32), np.empty((most, F4_END), np.float32), 0
    columns = np.empty((most, 2, CELLS), np.int64)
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
            _take_box(voxels, grid, head, left, places[found], f4[found], columns[found])
            found += 1
    return places[:found], f4[:found], columns[:found]


@kernel
def _points_taken(view: View, keys: Array, taken: Array) -> tuple[Array, Array]:
    """The view's points that are in some box, and their boxes. `taken` has each cell's box and word."""
    points, owners, found = np.empty((len(keys), 3), np.float32), np.empty(len(keys), np.int64), 0
    for pixel in np.flatnonzero(keys):
        cell, (v, u) = keys[pixel] >> 6, divmod(pixel, view.depth.shape[1])
        if taken[1, cell] >> (keys[pixel] & 63) & 1:
            points[found], owners[found] = to_world(view.lens, view.pose, u, v, view.depth[v, u]), taken[0, cell]
            found += 1
    return points[:found], owners[:found]


@kernel
def _take_box(voxels: Voxels, grid: Grid, head: int, left: Array, place: Array, f4: Array, columns: Array) -> None:
    words, first, keys, centres, counts, tops, _ = voxels
    corner, head_layer = (keys[head] >> 6) - SIDE // 2 * (grid.columns + 1), keys[head] & 63
    x = y = upper_body = 0.0
    f4[:] = 0
    for slot in range(CELLS):
        cell = corner + slot // SIDE * grid.columns + slot % SIDE
        word, left[cell] = left[cell], 0
        columns[0, slot], columns[1, slot] = cell, word
        if word:
            f4[2] += grid.cell**2
            f4[F1_END + slot] = tops[voxel_index(words, first, cell, highest_bit(word))]
            f4[F2_END + slot] = count_bits(word)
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
