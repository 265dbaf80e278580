"""Volkhardt's ground plane: RANSAC, where a point supports a plane by its distance and by its normal."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from depthwatch.pipeline.fallen.normals import normals_of
from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.kernel import kernel
from depthwatch.pipeline.settings import ClusterSettings
from depthwatch.pipeline.view import View
from depthwatch.pipeline.voxels import Voxels

SAMPLE = 200
TRIALS = np.random.default_rng(0).random((40, 3))
# The plane stays close to the floor that the pose gives, or a mattress would win in a bedroom.
MAX_OFFSET_M = 0.12
MAX_SLOPE = math.tan(math.radians(4))
MIN_SUPPORT = 20


def heights_above_ground(views: Sequence[View], voxels: Voxels, settings: ClusterSettings) -> tuple[Array, Array]:
    """Each voxel's height above the ground plane, and whether it is clear of that plane."""
    centres, min_cosine = voxels.centres, math.cos(math.radians(settings.floor_angle))
    low = np.flatnonzero(centres[:, 2] < MAX_OFFSET_M)
    sample = low[:: len(low) // SAMPLE + 1].copy()
    plane = fit_plane(centres[sample], normals_of(views, voxels, sample), TRIALS, settings.floor_distance, min_cosine)
    heights = centres[:, 2] - (centres[:, 0] * plane[0] + centres[:, 1] * plane[1] + plane[2])
    clear = heights > (settings.floor_clearance or -math.inf)
    near = np.flatnonzero(clear & (np.abs(heights) <= settings.floor_distance))
    normal = np.array([-plane[0], -plane[1], 1]) / math.hypot(plane[0], plane[1], 1)
    clear[near] = normals_of(views, voxels, near) @ normal < min_cosine
    return heights, clear


@kernel
def fit_plane(
    points: Array, normals: Array, trials: Array, distance: float, min_cosine: float
) -> tuple[float, float, float]:
    """(a, b, c) of z = a x + b y + c, or the pose's own floor if too little floor is seen."""
    best, best_score = (0.0, 0.0, 0.0), 0.0
    if len(points) < MIN_SUPPORT:
        return best
    for trial in trials:
        p, q, r = (
            points[int(trial[0] * len(points))],
            points[int(trial[1] * len(points))],
            points[int(trial[2] * len(points))],
        )
        ux, uy, uz, vx, vy, vz = q[0] - p[0], q[1] - p[1], q[2] - p[2], r[0] - p[0], r[1] - p[1], r[2] - p[2]
        area = float(ux * vy - uy * vx)
        a, b = (uz * vy - uy * vz) / area, (ux * vz - uz * vx) / area
        if abs(area) < 1e-3 or math.hypot(a, b) > MAX_SLOPE:
            continue
        c, bound = p[2] - a * p[0] - b * p[1], min_cosine * math.sqrt(a * a + b * b + 1)
        support, score = 0, 0.0
        for i in range(len(points)):
            gap = abs(points[i, 2] - a * points[i, 0] - b * points[i, 1] - c)
            supports = (gap <= distance) & (normals[i, 2] - a * normals[i, 0] - b * normals[i, 1] >= bound)
            support += supports
            # Nearly every plane holds nearly every point within 10 cm, so closeness decides.
            score += (distance - gap) * supports
        if support >= MIN_SUPPORT and score > best_score:
            best, best_score = (a, b, c), score
    return best
