"""How far a pose's pitch is from what the floor shows. It is quick enough for every frame."""

from __future__ import annotations

import math

import numpy as np

from depthwatch.pipeline.frames import MAX_RANGE_M, Array
from depthwatch.pipeline.geometry import turn
from depthwatch.pipeline.kernel import kernel
from depthwatch.pipeline.view import View, along_rays, row_rays

STEP, BIN_DEGREES, REACH = 6, 0.25, 3  # a peak is REACH bins to either side
MIN_POINTS = 40
MIN_DEPTH_RATIO = 1.3  # from the nearest floor to the farthest. A shorter stretch could be a mattress.


@kernel
def pitch_error(view: View, limit: float) -> float:
    """The degrees, up to `limit`, by which the camera looks lower than its pose says. 0 if the floor is not plain.

    Each point votes for the pitch that would put it on the floor. Only the floor's points agree.
    """
    depth, pose, bins = view.depth, view.pose, 2 * int(limit / BIN_DEGREES) + 6 * REACH + 1
    level = math.hypot(pose[0, 2], pose[1, 2]) + 1e-6
    east, north = pose[0, 2] / level, pose[1, 2] / level
    votes, sums, nearest, farthest = np.zeros(bins), np.zeros(bins), np.full(bins, np.inf), np.zeros(bins)
    for v in range(0, depth.shape[0], STEP):
        rays = row_rays(view.lens, pose, v)
        for u in range(0, depth.shape[1], STEP):
            x, y, z = along_rays(rays, u, depth[v, u])
            ahead = (x - pose[0, 3]) * east + (y - pose[1, 3]) * north
            if 0 < depth[v, u] <= MAX_RANGE_M and ahead > 0.7 * pose[2, 3] and z < 0.4 * ahead:
                degrees = math.degrees(z / ahead * (1 + (pose[2, 3] - z) * z / (2 * ahead * ahead)))
                at = max(int(degrees / BIN_DEGREES + bins / 2), 0)
                if at < bins:
                    votes[at], sums[at] = votes[at] + 1, sums[at] + degrees
                    nearest[at], farthest[at] = min(nearest[at], ahead), max(farthest[at], ahead)
    best, most = 0, 0.0
    for at in range(3 * REACH, bins - 3 * REACH):
        count = votes[at - REACH : at + REACH + 1].sum()
        if count > most:
            best, most = at, count
    below = above = total = far = 0.0
    near = np.inf
    for at in range(best + 3 * REACH + 1):
        below += votes[at] * (at < best - 2 * REACH)
        above += votes[at] * (at > best + REACH)
        if abs(at - best) <= REACH:
            total, near, far = total + sums[at], min(near, nearest[at]), max(far, farthest[at])
    stands_out = most >= MIN_POINTS and below < most / 8 and above < most / 2
    return total / most if stands_out and far > MIN_DEPTH_RATIO * near else 0.0


def pitch_down(pose: Array, degrees: float) -> None:
    """In place, about the level axis across the view."""
    heading = turn(math.degrees(math.atan2(pose[1, 2], pose[0, 2])))
    pose[:3, :3] = heading @ turn(0, degrees) @ heading.T @ pose[:3, :3]
