"""Volkhardt's layers: a cluster is turned onto its main axis and sliced, and each slice is described."""

from __future__ import annotations

import math

import numpy as np

from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.kernel import kernel

BINS = 7
HLSN_WIDTH, GSF_WIDTH = 3 * BINS + 2, 9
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
def cut_layers(xs: Array, width: float, overlap: float) -> Array:
    """The start and end, among the sorted `xs`, of each layer that has enough points."""
    lows = xs[0] + np.arange(int(max(xs[-1] - xs[0] - overlap, 0) / (width - overlap)) + 1) * (width - overlap)
    layers = np.column_stack((np.searchsorted(xs, lows), np.searchsorted(xs, lows + width)))
    return layers[layers[:, 1] - layers[:, 0] >= MIN_LAYER_POINTS]


@kernel
def hlsn(points: Array, normals: Array, layers: Array) -> Array:
    """Histograms of Local Surface Normals: one for each axis, then the layer's height and depth."""
    rows = np.zeros((len(layers), HLSN_WIDTH), np.float32)
    for layer, (start, end) in enumerate(layers):
        for i in range(start, end):
            for axis in range(3):
                rows[layer, axis * BINS + min(int((normals[i, axis] + 1) * BINS / 2), BINS - 1)] += 1 / (end - start)
        rows[layer, -2], rows[layer, -1] = np.ptp(points[start:end, 2]), np.ptp(points[start:end, 1])
    return rows


def gsf(points: Array, layers: Array) -> Array:
    """Spinello's nine geometrical and statistical features, in the order of Volkhardt's table."""
    rows = np.empty((len(layers), GSF_WIDTH), np.float32)
    for row, (start, end) in zip(rows, layers, strict=True):
        inside, count = points[start:end], end - start
        centred = inside - inside.mean(axis=0)
        least, middle, most = np.linalg.eigvalsh(centred.T @ centred / count)
        variance = least + middle + most
        shape = 3 * least / variance, 2 * (middle - least) / variance, (most - middle) / variance
        kurtosis = np.mean(np.sum(centred**2, axis=1) ** 2) / variance**2
        from_median = np.linalg.norm(inside - np.median(inside, axis=0), axis=1).mean()
        deviation = math.sqrt(variance * count / (count - 1))
        row[:] = count, *shape, deviation, kurtosis, from_median, least, count / len(points)
    return rows
