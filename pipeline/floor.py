"""Finds the floor in a frame whose camera has no pose."""

from __future__ import annotations

import numpy as np

from depthwatch.pipeline.frames import MAX_RANGE_M, Array
from depthwatch.pipeline.geometry import rigid
from depthwatch.pipeline.view import View

POINTS, TRIALS = 1500, 400
THICKNESS_M = 0.04
MIN_SHARE = 0.03
MAX_SHARE_BELOW = 0.02
MAX_FITS, MIN_AGREEMENT = 20, 0.99


def find_floor_pose(view: View, may_be_overhead: bool) -> Array | None:
    """A pose with its origin on the floor under the camera and y ahead, or None if no plane is plainly the floor.

    The floor has nothing under it, which rules out tables, and faces up in the image, which rules out walls.
    A fixed camera that sees little but one distant plane, face on, is taken to look straight down.
    """
    random = np.random.default_rng(0)
    v, u = np.nonzero((view.depth > 0) & (view.depth <= MAX_RANGE_M))
    chosen = random.integers(len(v), size=POINTS)
    v, u = v[chosen], u[chosen]
    fx, fy, cx, cy = view.lens
    points = np.column_stack([(u - cx) / fx, (v - cy) / fy, np.ones(POINTS)]) * view.depth[v, u, None]

    # The floor may be a small part of the picture, so each trial takes three points that are close in the image.
    order = np.lexsort((u, v // (len(view.depth) // 8 + 1)))
    corners = random.integers(POINTS, size=(TRIALS, 1)) + random.integers(60, size=(TRIALS, 3))
    a, b, c = points[order[corners.T % POINTS]]
    normals = np.cross(b - a, c - a)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12
    normals *= -np.sign(np.sum(normals * a, axis=1, keepdims=True))
    heights = -np.sum(normals * a, axis=1)
    above = np.einsum("pk,tk->tp", points, normals) + heights[:, None]
    on_plane = np.abs(above) < THICKNESS_M
    share = on_plane.mean(axis=1)

    bounding = (np.mean(above < -4 * THICKNESS_M, axis=1) < MAX_SHARE_BELOW) & (heights > 0.2)
    upward = bounding & _faces_up(normals) & (share > MIN_SHARE)
    # A tilted plane that merely cuts through a wall holds a strip of it. Fitted to that strip, it becomes the wall.
    for trial in np.argsort(-share * upward)[: min(upward.sum(), MAX_FITS)]:
        pose = _pose_over(points[on_plane[trial]])
        if pose[2, :3] @ normals[trial] > MIN_AGREEMENT and _faces_up(pose[2, :3]):
            return pose
    overhead = bounding & (-normals[:, 2] > 0.9) & (share > 0.7) & (heights > 2.2) & may_be_overhead
    return _pose_over(points[on_plane[np.argmax(share * overhead)]]) if overhead.any() else None


def _faces_up(normals: Array) -> Array:
    return -normals[..., 1] > np.maximum(0.35, np.abs(normals[..., 0]))


def _pose_over(floor: Array) -> Array:
    centre = floor.mean(axis=0)
    up = np.linalg.eigh(np.cov(floor.T))[1][:, 0]
    up *= -np.sign(up @ centre)
    east = np.array([1.0, 0, 0]) - up[0] * up
    east /= np.linalg.norm(east)
    return rigid([east, np.cross(up, east), up], [0, 0, -up @ centre])
