"""Triangle meshes, and the few shapes from which everything but bodies is built."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from depthwatch.pipeline.frames import Array

ZONES = 4


class Mesh(NamedTuple):
    """Each face is in one of four zones, which reflect infrared differently."""

    vertices: Array
    faces: Array
    zones: Array

    def moved(self, position: ArrayLike = (0, 0, 0), rotation: Array | None = None) -> Mesh:
        vertices = self.vertices if rotation is None else self.vertices @ rotation.T
        return self._replace(vertices=np.asarray(vertices + position, np.float32))


def mesh_of(vertices: ArrayLike, faces: ArrayLike) -> Mesh:
    triangles = np.ascontiguousarray(faces, np.int32)
    return Mesh(np.ascontiguousarray(vertices, np.float32), triangles, np.zeros(len(triangles), np.uint8))


def merge(meshes: Sequence[Mesh]) -> Mesh:
    starts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes[:-1]], dtype=np.int32)
    return Mesh(
        np.concatenate([mesh.vertices for mesh in meshes]),
        np.concatenate([mesh.faces + start for mesh, start in zip(meshes, starts, strict=True)]),
        np.concatenate([(mesh.zones + index % ZONES) % ZONES for index, mesh in enumerate(meshes)]),
    )


@cache
def _lattice_faces(rows: int, columns: int) -> Array:
    corner = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1)
    return np.concatenate([corner + np.array([0, 1, columns + 1]), corner + np.array([0, columns + 1, columns])])


def sheet(points: Array) -> Mesh:
    """A surface through a lattice of points, shaped (rows, columns, 3)."""
    return mesh_of(points.reshape(-1, 3), _lattice_faces(*points.shape[:2]))


def lathe(profile: Sequence[tuple[float, float]], sides: int = 10) -> Mesh:
    """A solid of revolution about z, from (radius, height) pairs."""
    angles = np.linspace(0, 2 * np.pi, sides + 1) + np.pi / sides
    radius, height = np.array([(0, profile[0][1]), *profile, (0, profile[-1][1])]).T[:, :, None]
    return sheet(np.stack(np.broadcast_arrays(radius * np.cos(angles), radius * np.sin(angles), height), axis=-1))


@cache
def _unit_blob(roundness: float) -> Mesh:
    if roundness == 0:
        return lathe([(math.sqrt(0.5), -0.5), (math.sqrt(0.5), 0.5)], sides=4)
    ball = lathe([(math.cos(a), math.sin(a)) for a in np.radians([-67, -45, -22, 0, 22, 45, 67])], sides=12)
    power = 2 / roundness
    reach = np.sum(np.abs(ball.vertices.astype(float)) ** power, axis=1, keepdims=True) ** (1 / power)
    return mesh_of(ball.vertices / reach / 2, ball.faces)


def blob(centre: ArrayLike, size: ArrayLike, roundness: float = 0.0, rotation: Array | None = None) -> Mesh:
    """A box at roundness 0, a cushion at 0.5, an ellipsoid at 1."""
    unit = _unit_blob(round(roundness, 1))
    return unit._replace(vertices=unit.vertices * np.asarray(size)).moved(centre, rotation)


def rod(start: ArrayLike, end: ArrayLike, radius: float, sides: int = 6) -> Mesh:
    span = np.subtract(end, start)
    length = float(np.linalg.norm(span))
    return lathe([(radius, 0), (radius, length)], sides).moved(start, swing(np.array([0, 0, 1.0]), span / length))


def swing(start: Array, end: Array) -> Array:
    """The smallest rotation that takes one unit vector to another."""
    cosine = start @ end
    if cosine < -0.999999:
        axis = np.cross(start, np.eye(3)[np.abs(start).argmin()])
        return 2 * np.outer(axis, axis) / (axis @ axis) - np.eye(3)
    cross = np.outer(end, start) - np.outer(start, end)
    return np.eye(3) + cross + cross @ cross / (1 + cosine)


def lumpy(mesh: Mesh, random: np.random.Generator, amplitude: float, wavelength: float = 0.4) -> Mesh:
    """Bend a mesh by smooth random waves, as cloth and stuffing do."""
    waves = np.sin(mesh.vertices @ random.normal(0, 4 / wavelength, (3, 6)) + random.uniform(0, 7, 6))
    return mesh.moved(waves @ random.normal(0, amplitude / 1.7, (6, 3)))


def simplify(vertices: Array, faces: Array, cell: float, values: Array | None = None) -> tuple[Array, Array]:
    """Join the vertices in each cell. Returns the mean of their `values` (else of themselves), and the faces."""
    used = np.unique(faces)
    cells = np.floor(vertices[used] / cell).astype(np.int64) @ [1 << 40, 1 << 20, 1]
    _, cluster, sizes = np.unique(cells, return_inverse=True, return_counts=True)
    columns = (vertices if values is None else values)[used].T
    means = np.column_stack([np.bincount(cluster, column) / sizes for column in columns])
    joined = cluster[np.searchsorted(used, faces)]
    joined = joined[(joined != np.roll(joined, 1, axis=1)).all(axis=1)]
    return means, joined[np.unique(np.sort(joined, axis=1) @ [1 << 40, 1 << 20, 1], return_index=True)[1]]


def parse_obj(text: str) -> tuple[Array, Array]:
    """Vertices in the file's order, on which clothes depend and which mesh libraries do not keep, and triangles."""
    vertices = np.array(re.findall(r"^v\s+(\S+)\s+(\S+)\s+(\S+)", text, re.MULTILINE), float)
    polygons = (re.findall(r"\s(\d+)", line) for line in re.findall(r"^f(\s.*)", text, re.MULTILINE))
    return vertices, np.array([(p[0], p[i], p[i + 1]) for p in polygons for i in range(1, len(p) - 1)], int) - 1
