"""Surface normals of voxels, from the depth image: a pixel's neighbours are known without a search."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.kernel import inlined, kernel
from depthwatch.pipeline.view import View, to_world
from depthwatch.pipeline.voxels import Voxels

REACH_M = 0.045
MAX_STEP_M = 0.3  # a neighbour farther off than this is on another surface


def normals_of(views: Sequence[View], voxels: Voxels, chosen: Array) -> Array:
    """Unit normals that face the camera, or zeros for a voxel with too few neighbours."""
    normals = np.zeros((len(chosen), 3), np.float32)
    for index, view in enumerate(views):
        _fill(view, index, voxels.pixels, chosen, normals)
    return normals


@inlined
def _tangent(depth: Array, lens: Array, pose: Array, u: int, v: int, du: int, dv: int) -> tuple[float, float, float]:
    u0, v0 = max(u - du, 0), max(v - dv, 0)
    u1, v1 = min(u + du, depth.shape[1] - 1), min(v + dv, depth.shape[0] - 1)
    if abs(depth[v0, u0] - depth[v, u]) >= MAX_STEP_M:
        u0, v0 = u, v
    if abs(depth[v1, u1] - depth[v, u]) >= MAX_STEP_M:
        u1, v1 = u, v
    x0, y0, z0 = to_world(lens, pose, u0, v0, depth[v0, u0])
    x1, y1, z1 = to_world(lens, pose, u1, v1, depth[v1, u1])
    return x1 - x0, y1 - y0, z1 - z0


@kernel
def _fill(view: View, view_index: int, pixels: Array, chosen: Array, normals: Array) -> None:
    depth, lens, pose = view.depth, view.lens, view.pose
    for i in range(len(chosen)):
        if pixels[chosen[i], 0] != view_index:
            continue
        v, u = int(pixels[chosen[i], 1]), int(pixels[chosen[i], 2])
        reach = max(1, int(REACH_M * lens[0] / depth[v, u] + 0.5))
        ax, ay, az = _tangent(depth, lens, pose, u, v, 0, reach)
        bx, by, bz = _tangent(depth, lens, pose, u, v, reach, 0)
        x, y, z = ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx
        length = math.sqrt(x * x + y * y + z * z)
        if length > 1e-6:
            normals[i, 0], normals[i, 1], normals[i, 2] = x / length, y / length, z / length
