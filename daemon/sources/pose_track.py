"""Poses over time, as poses.txt, tf and odometry give them."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from depthwatch.pipeline.frames import MAX_RANGE_M, MIN_RANGE_M, Array, Camera, Frame
from depthwatch.pipeline.geometry import from_quaternion, rigid

MAX_GAP_S = 0.5
SLAB_M, MIN_FLOOR_SHARE, MAX_SHARE_BELOW = 0.06, 0.05, 0.02


def pose_at(rows: Array, t: float, max_gap: float = MAX_GAP_S) -> Array | None:
    """`rows` are t tx ty tz qx qy qz qw, in order of time. None if no row is within `max_gap` seconds."""
    later = int(rows[:, 0].searchsorted(t))
    before, after = rows[max(later - 1, 0)], rows[min(later, len(rows) - 1)]
    row = before if t - before[0] < after[0] - t else after
    if abs(row[0] - t) > max_gap:
        return None
    if row[0] != t and 0 < after[0] - before[0] <= MAX_GAP_S:
        return between(before, after, t)
    return rigid(from_quaternion(row[4:]), row[1:4])


def between(before: Array, after: Array, t: float) -> Array:
    share, sign = (t - before[0]) / (after[0] - before[0]), np.copysign(1, before[4:] @ after[4:])
    quaternion = (1 - share) * before[4:] + share * sign * after[4:]
    return rigid(from_quaternion(quaternion), (1 - share) * before[1:4] + share * after[1:4])


def drop_to_floor(camera: Camera, frames: Iterable[Frame]) -> float:
    """How far the floor is below the poses' origin, which is often an axle, or wherever the camera started."""
    v, u = np.mgrid[: camera.height : 8, : camera.width : 8]
    rays = np.dstack([(u - camera.cx) / camera.fx, (v - camera.cy) / camera.fy, np.ones(u.shape)])
    found = [np.empty(0)]
    for frame in frames:
        if frame.pose is not None:
            depth = frame.depth[::8, ::8] * camera.depth_scale
            found.append(
                (depth * (rays @ frame.pose[2, :3]) + frame.pose[2, 3])[(depth > MIN_RANGE_M) & (depth < MAX_RANGE_M)]
            )
    heights = np.sort(np.concatenate(found))
    if len(heights) < 100:
        return 0.0
    low = heights[: heights.searchsorted(np.quantile(heights, MAX_SHARE_BELOW) + SLAB_M)]
    in_slab = heights.searchsorted(low + SLAB_M) - np.arange(len(low))
    start, count = int(in_slab.argmax()), int(in_slab.max())
    level = float(heights[start + count // 2])
    return -level if count >= MIN_FLOOR_SHARE * len(heights) and level < -SLAB_M else 0.0
