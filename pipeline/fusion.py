"""Joins the cameras' sightings, so that each person is reported once."""

from __future__ import annotations

import math

import numpy as np

from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.kernel import kernel

GOOD_RANGE_M = 3.5


def confidences(sightings: Array, poses: Array) -> Array:
    """Carvalho's confidence regions, made smooth: a view counts for less far away and off its axis."""
    rays = sightings[:, :3] - poses[:, :, 3]
    ranges = np.linalg.norm(rays, axis=1)
    on_axis = np.sum(rays * poses[:, :, 2], axis=1) / ranges
    return np.maximum(on_axis, 0.1) ** 2 / (1 + (ranges / GOOD_RANGE_M) ** 4)


@kernel
def fuse(sightings: Array, owners: Array, weights: Array, apart: Array) -> Array:
    """Rows of x, y, height and score. The closest sightings join first, and never two of one owner.

    `apart` says for each how far from another it may be.
    """
    count = len(sightings)
    leaders, nexts, sums = np.arange(count), np.arange(count), np.empty((count, 4))
    for i in range(count):
        sums[i, 3] = weights[i] * sightings[i, 3]
        for axis in range(3):
            sums[i, axis] = sums[i, 3] * sightings[i, axis]
    for _, first, second in _close_pairs(sightings, apart.max() if count else 0.0):
        a, b = _leader(leaders, first), _leader(leaders, second)
        x, y = sums[a, 0] / sums[a, 3] - sums[b, 0] / sums[b, 3], sums[a, 1] / sums[a, 3] - sums[b, 1] / sums[b, 3]
        if math.hypot(x, y) < min(apart[first], apart[second]) and not _share_an_owner(nexts, owners, a, b):
            leaders[b], nexts[a], nexts[b] = a, nexts[b], nexts[a]
            for column in range(4):
                sums[a, column] += sums[b, column]

    # Each sighting removes a share of the doubt: its whole score for the best placed camera, less for the others.
    best, doubts = np.zeros(count), np.ones(count)
    for i in range(count):
        best[_leader(leaders, i)] = max(best[_leader(leaders, i)], weights[i])
    for i in range(count):
        leader = _leader(leaders, i)
        doubts[leader] *= 1 - sightings[i, 3] * math.sqrt(weights[i] / best[leader])
    people, found = np.empty((count, 4)), 0
    for i in range(count):
        if leaders[i] == i:
            for axis in range(3):
                people[found, axis] = sums[i, axis] / sums[i, 3]
            people[found, 3] = 1 - doubts[i]
            found += 1
    return people[:found]


@kernel
def _share_an_owner(nexts: Array, owners: Array, a: int, b: int) -> bool:
    """Each group is a ring in `nexts`."""
    i, j = a, b
    while owners[i] != owners[j]:
        j = nexts[j]
        i = nexts[i] if j == b else i
        if i == a and j == b:
            return False
    return True


@kernel
def _leader(leaders: Array, i: int) -> int:
    while leaders[i] != i:
        i = leaders[i]
    return i


@kernel
def _close_pairs(sightings: Array, apart: float) -> list[tuple[float, int, int]]:
    order, pairs = np.argsort(sightings[:, 0]), []
    for rank in range(len(order)):
        i = order[rank]
        for j in order[rank + 1 :]:
            if sightings[j, 0] - sightings[i, 0] >= apart:
                break
            gap = math.hypot(sightings[j, 0] - sightings[i, 0], sightings[j, 1] - sightings[i, 1])
            if gap < apart:
                pairs.append((math.hypot(gap, sightings[j, 2] - sightings[i, 2]), i, j))
    pairs.sort()
    return pairs
