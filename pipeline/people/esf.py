"""The Ensemble of Shape Functions (Wohlkinger and Vincze 2011), with the Point Cloud Library's constants.

Random triangles of points give angles, areas and sides. Each is counted by whether its lines run on the surface, off
it or partly on it: ten histograms of 64 bins, of which the last is the share on the surface of the partial lines.
"""

from __future__ import annotations

import math

import numpy as np

from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.kernel import kernel

BINS, SIDE, TRIANGLES = 64, 64, 20_000
ESF_WIDTH = 10 * BINS
ON, OFF, PARTLY = range(3)
ANGLES, AREAS, SIDES, SHARES = 0, 3, 6, 9  # each one's first histogram
WEIGHTS = np.array([1 / 64, 1 / 64, 1 / 64, 0.5, 0.5, 1, 0.5, 2, 2, 1], np.float32)
# The same draws for every cloud, so that a descriptor depends on its points alone.
DRAWS = np.random.default_rng(0).integers(2**32, size=(3, TRIANGLES), dtype=np.uint32)
# An angle's bin, by the root of one minus its cosine, which is nearly linear in it.
ANGLE_STEPS = 8192
ANGLE_BINS = np.rint(np.arccos(1 - np.linspace(0, 1, ANGLE_STEPS + 1) ** 2) / (np.pi / 2) * (BINS - 1)).astype(np.uint8)
# A place on a line is one word, with three coordinates of 20 bits each, so a step is one addition.
# One multiplication then packs their whole parts into the word's top 18 bits: the index of a voxel.
FIELD, FRACTION = 20, 14
ONES = sum(1 << axis * FIELD + FRACTION for axis in range(3))
WHOLE_PARTS, PACK = np.uint64((SIDE - 1) * ONES), np.uint64(1 << 32 | 1 << 18 | 1 << 4)


def esf(points: Array) -> Array:
    """It sums to 1, or is all zeros if the points make no triangle."""
    histograms = _count(np.ascontiguousarray(points, np.float32), DRAWS, ANGLE_BINS) * WEIGHTS[:, None]
    return (histograms.ravel() / max(histograms.sum(), 1)).astype(np.float32)


@kernel
def _in_grid(points: Array) -> Array:
    """With the centroid in the middle of the grid, and the farthest point at its edge."""
    x, y, z, reach = points[:, 0].mean(), points[:, 1].mean(), points[:, 2].mean(), 1e-12
    for i in range(len(points)):
        reach = max(reach, (points[i, 0] - x) ** 2 + (points[i, 1] - y) ** 2 + (points[i, 2] - z) ** 2)
    scaled, scale = np.empty_like(points), (SIDE / 2 - 1e-4) / math.sqrt(reach)
    for i in range(len(points)):
        for axis, centre in enumerate((x, y, z)):
            scaled[i, axis] = (points[i, axis] - centre) * scale + SIDE / 2
    return scaled


@kernel
def _surface(points: Array) -> Array:
    """1 for each voxel that is within one step of a point."""
    surface, done = np.zeros((SIDE, SIDE, SIDE), np.uint8), np.zeros((SIDE, SIDE), np.int64)
    for i in range(len(points)):
        x, y, z = int(points[i, 0]), int(points[i, 1]), int(points[i, 2])
        if not done[x, y] >> z & 1:
            done[x, y] |= 1 << z
            for a in range(max(x - 1, 0), min(x + 2, SIDE)):
                for b in range(max(y - 1, 0), min(y + 2, SIDE)):
                    surface[a, b, max(z - 1, 0)] = surface[a, b, z] = surface[a, b, min(z + 1, SIDE - 1)] = 1
    return surface.ravel()


@kernel
def _trace(surface: Array, starts: Array, ends: Array, sides: Array, lengths: Array, ons: Array) -> None:
    """Each line's length, the voxels that it passes short of its end, and how many of them are on the surface."""
    places, steps = np.empty(len(sides), np.uint64), np.empty(len(sides), np.uint64)
    for i in range(len(sides)):
        a, b, c = ends[0, i] - starts[0, i], ends[1, i] - starts[1, i], ends[2, i] - starts[2, i]
        sides[i] = math.sqrt(a * a + b * b + c * c)
    for i in range(len(sides)):
        x, y, z = np.int32(starts[0, i]), np.int32(starts[1, i]), np.int32(starts[2, i])
        dx, dy, dz = (
            np.float32(np.int32(ends[0, i]) - x),
            np.float32(np.int32(ends[1, i]) - y),
            np.float32(np.int32(ends[2, i]) - z),
        )
        length = max(abs(dx), abs(dy), abs(dz), np.float32(1))
        unit, lengths[i] = np.float32((1 << FRACTION) - 1) / length, np.int32(length)
        places[i] = (((x << FIELD | y) << FIELD | z) << FRACTION) + ONES // 2
        steps[i] = (np.int32(dx * unit) << 2 * FIELD) + (np.int32(dy * unit) << FIELD) + np.int32(dz * unit)
    for i in _by_length(lengths):
        place, step, on = places[i], steps[i], 0
        for _ in range(lengths[i]):
            on += surface[(place & WHOLE_PARTS) * PACK >> np.uint64(46)]
            place += step
        ons[i] = on


@kernel
def _by_length(lengths: Array) -> Array:
    """A counting sort. In this order the processor foresees where each line ends."""
    nexts, order = np.zeros(SIDE + 1, np.uint32), np.empty(len(lengths), np.uint32)
    for length in lengths:
        nexts[length + 1] += 1
    nexts = np.cumsum(nexts)
    for i, length in enumerate(lengths):
        order[nexts[length]] = i
        nexts[length] += 1
    return order


@kernel
def _count(cloud: Array, draws: Array, angle_bins: Array) -> Array:
    points, count = _in_grid(cloud), draws.shape[1]
    surface, corners = _surface(points), np.empty((3, 3, count), np.float32)
    for k in range(3):
        for i in range(count):
            point = np.uint64(draws[k, i]) * np.uint64(len(points)) >> np.uint64(32)
            corners[k, 0, i], corners[k, 1, i], corners[k, 2, i] = points[point, 0], points[point, 1], points[point, 2]
    sides, lengths, ons = (
        np.empty((3, count), np.float32),
        np.empty((3, count), np.uint8),
        np.empty((3, count), np.uint8),
    )
    for k in range(3):
        _trace(surface, corners[k], corners[(k + 1) % 3], sides[k], lengths[k], ons[k])
    return _histograms(sides, lengths, ons, angle_bins)


@kernel
def _histograms(sides: Array, lengths: Array, ons: Array, angle_bins: Array) -> Array:
    """Sides, and roots of areas, are binned as shares of the largest."""
    count, half, last = sides.shape[1], np.float32(0.5), np.float32(BINS - 1)
    roots, kinds, histograms = np.empty(count, np.float32), np.empty(count, np.uint8), np.zeros((10, BINS), np.int32)
    for i in range(count):
        a, b, c = sides[0, i], sides[1, i], sides[2, i]
        square = (a + b + c) * (b + c - a) * (a + c - b) * (a + b - c) * np.float32(1 / 16)
        roots[i] = math.sqrt(math.sqrt(square)) if (square > np.float32(0.001)) & (min(a, b, c) > 0) else np.float32(0)
        on, length = ons[0, i] + ons[1, i] + ons[2, i], lengths[0, i] + lengths[1, i] + lengths[2, i]
        kinds[i] = OFF if on <= 21 else ON if length - on < 4 else PARTLY
    per_area, per_side = last / max(roots.max(), half), last / max(sides.max(), half)
    for i in range(count):
        histograms[np.uint32(AREAS + kinds[i]), np.uint32(roots[i] * per_area + half)] += roots[i] > 0
    steps, side_bins, share_bins = np.empty((3, count), np.uint16)
    for k in range(3):
        these, nexts, others, length, on = sides[k], sides[(k + 1) % 3], sides[(k + 2) % 3], lengths[k], ons[k]
        for i in range(count):
            a, b, c = these[i], nexts[i], others[i]
            cosine = min(abs(b * b + c * c - a * a) / (np.float32(2) * b * c + np.float32(1e-9)), np.float32(1))
            steps[i] = np.int32(math.sqrt(np.float32(1) - cosine) * np.float32(ANGLE_STEPS) + half)
            side_bins[i] = np.int32(a * per_side + half)
            share_bins[i] = np.int32(np.float32(on[i]) * last / np.float32(length[i]) + half)
        for i in range(count):
            if roots[i] > 0:
                kind = (on[i] + 1 < length[i]) * (1 + (on[i] > 7))
                histograms[np.uint32(ANGLES + kinds[i]), angle_bins[steps[i]]] += length[i]
                histograms[np.uint32(SIDES + kind), side_bins[i]] += 1
                histograms[SHARES, share_bins[i]] += kind == PARTLY
    return histograms
