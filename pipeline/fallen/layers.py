"""Volkhardt's layers: a cluster is turned onto its main axis and sliced, and each slice gets an HLSN."""

from __future__ import annotations

import math

import numpy as np

from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.kernel import kernel

BINS = 7
HLSN_WIDTH = 3 * BINS + 2
MIN_LAYER_POINTS = 8


@kernel
def align(points: Array, normals: Array) -> tuple[float, float]:
    """Move the centroid over the origin and turn the main axis onto x, in place. Returns the centroid."""
    x = y = xx = xy = yy = 0.0
    for i in range(len(points)):
        x, y = x + points[i, 0] / len(points), y + points[i, 1] / len(points)
    for i in range(len(points)):
        dx, dy = points[i, 0] - x, points[i, 1] - y
        xx, xy, yy = xx + dx * dx, xy + dx * dy, yy + dy * dy
    angle = 0.5 * math.atan2(2 * xy, xx - yy)
    cos, sin = math.cos(angle), math.sin(angle)
    for i in range(len(points)):
        dx, dy, nx, ny = points[i, 0] - x, points[i, 1] - y, normals[i, 0], normals[i, 1]
        points[i, 0], points[i, 1] = cos * dx + sin * dy, cos * dy - sin * dx
        normals[i, 0], normals[i, 1] = cos * nx + sin * ny, cos * ny - sin * nx
    return x, y


@kernel
def layer_hlsn(points: Array, normals: Array, width: float, overlap: float) -> Array:
    """A row for each layer with enough points: a histogram for each axis of the normals, then height and depth."""
    start, pitch = points[:, 0].min(), width - overlap
    count = int(max(points[:, 0].max() - start - overlap, 0) / pitch) + 1
    rows, sizes = np.zeros((count, HLSN_WIDTH), np.float32), np.zeros(count, np.int64)
    low, high = np.full((count, 3), np.inf), np.full((count, 3), -np.inf)
    for i in range(len(points)):
        if normals[i, 0] == 0 and normals[i, 1] == 0 and normals[i, 2] == 0:
            continue
        along = points[i, 0] - start
        for layer in range(max(math.floor((along - width) / pitch) + 1, 0), min(int(along / pitch) + 1, count)):
            sizes[layer] += 1
            for axis in range(3):
                rows[layer, axis * BINS + min(int((normals[i, axis] + 1) * BINS / 2), BINS - 1)] += 1
                low[layer, axis] = min(low[layer, axis], points[i, axis])
                high[layer, axis] = max(high[layer, axis], points[i, axis])
    kept = 0
    for layer in range(count):
        if sizes[layer] >= MIN_LAYER_POINTS:
            for column in range(3 * BINS):
                rows[kept, column] = rows[layer, column] / sizes[layer]
            rows[kept, -2], rows[kept, -1] = high[layer, 2] - low[layer, 2], high[layer, 1] - low[layer, 1]
            kept += 1
    return rows[:kept]
