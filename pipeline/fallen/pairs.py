"""Pairs of neighbouring points and the angles between their normals, on which FPFH and SURE are built."""

from __future__ import annotations

import math

import numpy as np

from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.kernel import kernel

BINS = 11
# Where the bins of an angle from -pi to pi meet. Comparing cosines is far cheaper than an arc tangent.
EDGE_COSINES = tuple(np.float32(math.cos((2 * edge + 1) * math.pi / BINS)) for edge in range(BINS // 2))


@kernel
def close_pairs(points: Array, radius: float) -> tuple[Array, Array]:
    """The indices of each pair within the radius, once, and its squared distance. The points are sorted by x."""
    xs, ys, zs = points[:, 0].copy(), points[:, 1].copy(), points[:, 2].copy()
    ends, squares = np.searchsorted(xs, xs + np.float32(radius)), np.empty(len(xs), np.float32)
    pairs, gaps, found = np.empty((24 * len(xs), 2), np.uint32), np.empty(24 * len(xs), np.float32), 0
    for i in range(len(xs)):
        if found + ends[i] - i > len(gaps):
            pairs, gaps = np.concatenate((pairs, pairs)), np.concatenate((gaps, gaps))
        first, count = np.uint64(i + 1), np.uint64(max(ends[i] - i - 1, 0))
        x, y, z, limit = xs[i], ys[i], zs[i], np.float32(radius * radius)
        for k in range(count):
            dx, dy, dz = xs[first + k] - x, ys[first + k] - y, zs[first + k] - z
            squares[k] = dx * dx + dy * dy + dz * dz
        for k in range(count):
            at = np.uint64(found)
            pairs[at, 0], pairs[at, 1], gaps[at] = i, first + k, squares[k]
            found += (squares[k] < limit) & (squares[k] > 0)
    return pairs[:found], gaps[:found]


@kernel
def angle_bins(points: Array, normals: Array, pairs: Array) -> Array:
    """Rusu's three angles for each pair, as columns of a row of three histograms.

    The frame sits on the point whose normal is closer to the line between the two.
    """
    products, bins = np.empty((4, len(pairs)), np.float32), np.empty((3, len(pairs)), np.uint8)
    one, half = np.float32(1), np.float32(BINS / 2)
    for k in range(len(pairs)):
        p, q = pairs[k, 0], pairs[k, 1]
        dx, dy, dz = points[q, 0] - points[p, 0], points[q, 1] - points[p, 1], points[q, 2] - points[p, 2]
        ax, ay, az, bx, by, bz = (
            normals[p, 0],
            normals[p, 1],
            normals[p, 2],
            normals[q, 0],
            normals[q, 1],
            normals[q, 2],
        )
        unit = one / math.sqrt(dx * dx + dy * dy + dz * dz + np.float32(1e-20))
        products[0, k], products[1, k] = (ax * dx + ay * dy + az * dz) * unit, (bx * dx + by * dy + bz * dz) * unit
        products[2, k] = ax * bx + ay * by + az * bz
        products[3, k] = (dx * (ay * bz - az * by) + dy * (az * bx - ax * bz) + dz * (ax * by - ay * bx)) * unit
    for k in range(len(pairs)):
        swap, facing = abs(products[0, k]) < abs(products[1, k]), products[2, k]
        source, target = (-products[1, k], -products[0, k]) if swap else (products[0, k], products[1, k])
        unit = one / math.sqrt(max(one - source * source, np.float32(1e-12)))
        rise, turns = (target - source * facing) * unit, np.int32(0)
        cosine = facing / math.sqrt(facing * facing + rise * rise + np.float32(1e-20))
        for edge in EDGE_COSINES:
            turns += np.int32(cosine < edge)
        bins[0, k] = BINS // 2 + (turns if rise > 0 else -turns)
        bins[1, k] = BINS + np.int32(
            min(max((products[3, k] * unit + one) * half, np.float32(0)), np.float32(BINS - 1))
        )
        bins[2, k] = 2 * BINS + np.int32(min(max((source + one) * half, np.float32(0)), np.float32(BINS - 1)))
    return bins


@kernel
def neighbour_sums(rows: Array, pairs: Array, weights: Array) -> Array:
    """For each point, the weighted sum of its neighbours' rows."""
    sums, width = np.zeros(rows.size, np.float32), np.uint64(rows.shape[1])
    flat = rows.ravel()
    for k in range(len(pairs)):
        p, q, weight = pairs[k, 0] * width, pairs[k, 1] * width, weights[k]
        for column in range(width):
            sums[p + column] += weight * flat[q + column]
        for column in range(width):
            sums[q + column] += weight * flat[p + column]
    return sums.reshape(rows.shape)
