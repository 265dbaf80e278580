"""Euclidean clustering on a voxel grid. A flood fill takes whole runs of a column at once."""

from __future__ import annotations

import math
from functools import cache

import numpy as np

from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.grid import Grid
from depthwatch.pipeline.kernel import kernel, lowest_bit
from depthwatch.pipeline.voxels import Voxels, voxel_index


@cache
def _neighbourhood(radius: float) -> Array:
    """Rows of (row step, column step, layers up and down) that make a ball of `radius` voxels."""
    limit = max(radius, 1) ** 2 + 1e-6
    steps = range(-int(math.sqrt(limit)), int(math.sqrt(limit)) + 1)
    return np.array(
        [(r, c, int(math.sqrt(limit - r * r - c * c))) for r in steps for c in steps if r * r + c * c <= limit]
    )


def euclidean_clusters(voxels: Voxels, grid: Grid, chosen: Array, distance: float, left: Array) -> tuple[Array, Array]:
    """The chosen voxels in cluster order, and where each cluster starts. `left` is a zeroed word for each cell."""
    return _flood(voxels, grid.columns, chosen, _neighbourhood(distance / grid.cell), left)


@kernel
def _flood(voxels: Voxels, columns: int, chosen: Array, ball: Array, left: Array) -> tuple[Array, Array]:
    words, first, keys = voxels.words, voxels.first, voxels.keys
    for i in chosen:
        left[keys[i] >> 6] |= 1 << (keys[i] & 63)
    members, starts = np.empty(len(chosen), np.int64), np.zeros(len(chosen) + 1, np.int64)
    stack, taken, clusters = np.empty((len(chosen) + 1, 2), np.int64), 0, 0
    for seed in chosen:
        cell, run = keys[seed] >> 6, 1 << (keys[seed] & 63)
        if not left[cell] & run:
            continue
        left[cell] ^= run
        stack[0, 0], stack[0, 1], waiting = cell, run, 1
        while waiting:
            waiting -= 1
            cell, run = stack[waiting, 0], stack[waiting, 1]
            for k in range(len(ball)):
                neighbour, reach = np.uint64(cell + ball[k, 0] * columns + ball[k, 1]), run
                for _ in range(ball[k, 2]):
                    reach |= reach << 1 | reach >> 1
                reached = left[neighbour] & reach
                left[neighbour] ^= reached
                stack[waiting, 0], stack[waiting, 1] = neighbour, reached
                waiting += reached != 0
            while run:
                members[taken] = voxel_index(words, first, cell, lowest_bit(run))
                run &= run - 1
                taken += 1
        clusters += 1
        starts[clusters] = taken
    return members, starts[: clusters + 1]
