"""A z-buffer: ideal depth, with the surface that each pixel shows and how squarely it faces the camera."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from depthwatch.pipeline.frames import Array, Camera
from depthwatch.pipeline.kernel import kernel
from depthwatch.tools.simulator.mesh import ZONES, Mesh

NEAR_M = 0.05
NOTHING_M = 50.0


class Thing(NamedTuple):
    """A mesh at a pose in the world. A zone with darkness near 1 gives speckled holes, and above that none."""

    mesh: Mesh
    pose: Array
    darkness: Array


class Canvas:
    def __init__(self, camera: Camera, pose: Array) -> None:
        self.camera, self.pose = camera, pose
        self.lens = np.array([camera.fx, camera.fy, camera.cx, camera.cy], np.float32)
        self.to_optical = np.linalg.inv(pose)
        self.nearness = np.full((camera.height, camera.width), 1 / NOTHING_M, np.float32)
        self.facing = np.ones(self.nearness.shape, np.float32)
        self.surface = np.zeros(self.nearness.shape, np.int32)
        self.darkness = [np.full(ZONES, 9.0)]

    def copy(self) -> Canvas:
        other = Canvas(self.camera, self.pose)
        other.nearness[:], other.facing[:], other.surface[:] = self.nearness, self.facing, self.surface
        other.darkness = list(self.darkness)
        return other

    def draw(self, thing: Thing) -> int:
        """Returns the number by which `shows` knows the thing."""
        number = len(self.darkness)
        self.darkness.append(thing.darkness)
        transform = (self.to_optical @ thing.pose).astype(np.float32)
        _draw(*thing.mesh, transform, self.lens, number * ZONES, self.nearness, self.facing, self.surface)
        return number

    def project(self, points: Array) -> tuple[Array, Array, Array]:
        """Column, row and depth of world points."""
        x, y, z = self.to_optical[:3, :3] @ points.T + self.to_optical[:3, 3:]
        ahead = np.maximum(z, 1e-3)
        return x / ahead * self.lens[0] + self.lens[2], y / ahead * self.lens[1] + self.lens[3], z

    def frames(self, points: Array) -> Array:
        """Which points lie inside the image."""
        u, v, z = self.project(points)
        return (z > NEAR_M) & (u >= 0) & (u <= self.camera.width - 1) & (v >= 0) & (v <= self.camera.height - 1)

    def shows(self, numbers: list[int], points: Array, measured: Array | None = None) -> Array:
        """Which points are on a `measured` pixel, and hidden only by the things with these consecutive numbers."""
        shown = self.frames(points)
        u, v, z = self.project(points[shown])
        at = np.rint(v).astype(int), np.rint(u).astype(int)
        front = self.surface[at] // ZONES
        clear = ((front >= numbers[0]) & (front <= numbers[-1])) | (1 / self.nearness[at] > z - 0.03)
        shown[shown] = clear if measured is None else clear & measured[at]
        return shown


@kernel
def _draw(
    vertices: Array,
    faces: Array,
    zones: Array,
    transform: Array,
    lens: Array,
    first_surface: int,
    nearness: Array,
    facing: Array,
    surface: Array,
) -> None:
    """Triangles are tested against rays, in homogeneous coordinates, so none needs clipping at the near plane."""
    rows, columns = nearness.shape
    fx, fy, cx, cy = lens
    points, outside, all_outside = np.empty((len(vertices), 5)), np.empty(len(vertices), np.int64), 31
    for i in range(len(vertices)):
        for axis in range(3):
            row = transform[axis]
            points[i, axis] = row[0] * vertices[i, 0] + row[1] * vertices[i, 1] + row[2] * vertices[i, 2] + row[3]
        z = points[i, 2]
        u, v = points[i, 0] * fx + cx * z, points[i, 1] * fy + cy * z
        outside[i] = (z < NEAR_M) + 2 * (u < 0) + 4 * (u > columns * z) + 8 * (v < 0) + 16 * (v > rows * z)
        all_outside &= outside[i]
        points[i, 3], points[i, 4] = u / z, v / z
    if all_outside:
        return
    edges = np.empty((3, 3))
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        if outside[a] & outside[b] & outside[c]:
            continue
        left, right, top, bottom = 0, columns - 1, 0, rows - 1
        if not (outside[a] | outside[b] | outside[c]) & 1:
            left = max(left, math.ceil(min(points[a, 3], points[b, 3], points[c, 3])))
            right = min(right, math.floor(max(points[a, 3], points[b, 3], points[c, 3])))
            top = max(top, math.ceil(min(points[a, 4], points[b, 4], points[c, 4])))
            bottom = min(bottom, math.floor(max(points[a, 4], points[b, 4], points[c, 4])))
            if left > right or top > bottom:
                continue
        for k, (p, q) in enumerate(((b, c), (c, a), (a, b))):
            edges[k, 0] = points[p, 1] * points[q, 2] - points[p, 2] * points[q, 1]
            edges[k, 1] = points[p, 2] * points[q, 0] - points[p, 0] * points[q, 2]
            edges[k, 2] = points[p, 0] * points[q, 1] - points[p, 1] * points[q, 0]
        volume = edges[0, 0] * points[a, 0] + edges[0, 1] * points[a, 1] + edges[0, 2] * points[a, 2]
        if abs(volume) < 1e-12:
            continue
        normal = 0.0
        for axis in range(3):
            for k in range(3):
                edges[k, axis] /= volume
            normal += (edges[0, axis] + edges[1, axis] + edges[2, axis]) ** 2
        for v in range(top, bottom + 1):
            y = (v - cy) / fy
            first, last, slope, offset = float(left), float(right), 0.0, 0.0
            for k in range(3):
                step = edges[k, 0] / fx
                start = edges[k, 1] * y + edges[k, 2] - step * cx
                slope, offset = slope + step, offset + start
                if step > 0:
                    first = max(first, -start / step - 1e-4)
                elif step < 0:
                    last = min(last, -start / step + 1e-4)
                elif start < 0:
                    last = -1.0
            if first > last:
                continue
            for u in range(math.ceil(first), math.floor(last) + 1):
                near = slope * u + offset
                if near > nearness[v, u]:
                    nearness[v, u], surface[v, u] = near, first_surface + zones[face]
                    facing[v, u] = near / math.sqrt(normal * (1 + y * y + ((u - cx) / fx) ** 2))
