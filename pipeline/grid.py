"""Occupancy in the world frame: a word per floor cell, with a bit per layer of height."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from depthwatch.pipeline.frames import MAX_RANGE_M, Array
from depthwatch.pipeline.kernel import inlined, kernel
from depthwatch.pipeline.view import Rays, View, along_rays, floor_bounds, row_rays

MAX_LAYERS = 62
MARGIN = 12  # empty cells all round, so that kernels look at neighbours without checking bounds


class Grid(NamedTuple):
    """Cell `row * columns + column` starts at (west + column * cell, south + row * cell)."""

    west: float
    south: float
    bottom: float
    cell: float
    layer: float
    columns: int
    rows: int
    layers: int


def grid_over(views: Sequence[View], cell: float, layer: float, bottom: float, top: float) -> Grid:
    """Cells are aligned to the world, so they stay put when a camera moves or joins."""
    wests, souths, easts, norths = zip(*map(floor_bounds, views), strict=True)
    west, south = (min(wests) // cell - MARGIN) * cell, (min(souths) // cell - MARGIN) * cell
    columns, rows = int((max(easts) - west) / cell) + MARGIN + 1, int((max(norths) - south) / cell) + MARGIN + 1
    return Grid(west, south, bottom, cell, layer, columns, rows, min(round((top - bottom) / layer), MAX_LAYERS))


def overlapping_groups(views: Sequence[View]) -> list[list[View]]:
    """Views that share no floor need no common grid, however far apart they are."""
    bounds = [floor_bounds(view) for view in views]
    groups: list[list[int]] = []
    for index, (west, south, east, north) in enumerate(bounds):
        near = {i for i, (w, s, e, n) in enumerate(bounds) if w <= east and west <= e and s <= north and south <= n}
        joined = [member for group in groups if near.intersection(group) for member in group]
        groups = [group for group in groups if not near.intersection(group)] + [[*joined, index]]
    return [[views[index] for index in group] for group in groups]


class Scratch:
    """Arrays kept between frames, because fresh pages cost more than the work that is done in them."""

    def __init__(self) -> None:
        self._buffers: dict[str, Array] = {}

    def array(self, name: str, size: int, dtype: type) -> Array:
        if name not in self._buffers or len(self._buffers[name]) < size:
            self._buffers[name] = np.zeros(size + size // 2, dtype)
        return self._buffers[name][:size]

    def zeros(self, name: str, size: int, dtype: type) -> Array:
        array = self.array(name, size, dtype)
        array.fill(0)
        return array


@kernel
def occupy(view: View, grid: Grid, foreground_only: bool, row_step: int, keys: Array, words: Array) -> None:
    """Set the bit of each point's voxel. `keys` gets `cell * 64 + layer` for each pixel read, or 0 if left out."""
    to_cells, width = _to_cells(view, grid), view.depth.shape[1]
    for v in range(0, view.depth.shape[0], row_step):
        foreground, row = view.foreground[v], keys[v * width : (v + 1) * width]
        _voxels_of_row(view.depth[v], row_rays(view.lens, to_cells, v), grid, row)
        for u in range(width if foreground_only else 0):
            row[u] *= foreground[u]
        for u in range(width):
            key = np.uint32(row[u])
            if key:
                words[key >> np.uint32(6)] |= 1 << np.int64(key & 63)


@kernel
def list_voxels(view: View, grid: Grid, row_step: int, keys: Array) -> Array:
    """`(cell * 64 + layer) * 2 + foreground` for each run of pixels in one voxel. `keys` is room for them."""
    to_cells, row, count = _to_cells(view, grid), np.zeros(view.depth.shape[1] + 1, np.int32), np.uint64(0)
    voxels, starts = row[1:], np.empty(len(row) - 1, np.int32)
    for v in range(0, view.depth.shape[0], row_step):
        _voxels_of_row(view.depth[v], row_rays(view.lens, to_cells, v), grid, voxels)
        foreground, runs = view.foreground[v], np.int32(0)
        for u in range(len(voxels)):
            voxels[u] = np.int32(2 * voxels[u] + foreground[u])
        for u in range(len(voxels)):
            starts[u] = (voxels[u] > 1) & (voxels[u] != row[u])
            runs |= starts[u]
        for u in range(len(voxels) if runs else 0):  # without a branch, which would be guessed wrong half the time
            keys[count] = voxels[u]
            count += np.uint64(starts[u])
    return keys[:count]


@inlined
def _to_cells(view: View, grid: Grid) -> Array:
    to_cells = view.pose.copy()
    for axis, origin, size in ((0, grid.west, grid.cell), (1, grid.south, grid.cell), (2, grid.bottom, grid.layer)):
        to_cells[axis, 3] -= origin
        for column in range(4):
            to_cells[axis, column] /= size
    return to_cells


@inlined
def _voxels_of_row(readings: Array, rays: Rays, grid: Grid, row: Array) -> None:
    columns, layers = np.int32(grid.columns), np.float32(grid.layers)
    for u in range(len(readings)):
        x, y, z = along_rays(rays, u, readings[u])
        wanted = (readings[u] > 0) & (readings[u] <= np.float32(MAX_RANGE_M)) & (z >= 0) & (z < layers)
        row[u] = np.int32((np.int32(y) * columns + np.int32(x)) * 64 + np.int32(z)) if wanted else np.int32(0)
