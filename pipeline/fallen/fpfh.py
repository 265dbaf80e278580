"""Fast Point Feature Histograms (Rusu 2009), weighted as the Point Cloud Library weighs them."""

from __future__ import annotations

import numpy as np

from depthwatch.pipeline.fallen.pairs import BINS, angle_bins, close_pairs
from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.kernel import kernel

FPFH_WIDTH = 3 * BINS


@kernel
def mean_fpfh(points: Array, normals: Array, layers: Array, radius: float) -> Array:
    """The mean FPFH of each layer, a range of the points, which are sorted by x.

    A point's FPFH is a weighted mean of its neighbours' own histograms. So a layer's mean needs only the weight that
    each point has in it, and no point's FPFH is ever formed.
    """
    pairs, squares = close_pairs(points, radius)
    bins, weights = angle_bins(points, normals, pairs), np.float32(1) / squares
    counts = np.zeros((len(points), FPFH_WIDTH), np.float32)
    neighbours, totals = np.zeros(len(points), np.float32), np.zeros(len(points), np.float32)
    for k in range(len(pairs)):
        for point in (pairs[k, 0], pairs[k, 1]):
            neighbours[point] += 1
            totals[point] += weights[k]
            for angle in range(3):
                counts[point, bins[angle, k]] += 1

    rows, shares = np.zeros((len(layers), FPFH_WIDTH), np.float32), np.float32(1) / np.maximum(totals, np.float32(1e-9))
    reach = np.searchsorted(points[:, 0], points[:, 0] - np.float32(radius))
    first_pairs = np.searchsorted(pairs[:, 0], np.arange(len(points) + 1))
    for layer, (start, end) in enumerate(layers):
        inside, influence = np.zeros(len(points), np.float32), np.zeros(len(points), np.float32)
        inside[start:end] = shares[start:end]
        for k in range(np.uint64(first_pairs[reach[start]]), np.uint64(first_pairs[end])):
            p, q = pairs[k, 0], pairs[k, 1]
            influence[p] += weights[k] * inside[q]
            influence[q] += weights[k] * inside[p]
        for point in np.flatnonzero(influence):
            weight = influence[point] * np.float32(100 / (end - start)) / neighbours[point]
            for column in range(FPFH_WIDTH):
                rows[layer, column] += weight * counts[point, column]
    return rows
