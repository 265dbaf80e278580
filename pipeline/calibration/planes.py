"""The flat surfaces in a depth image, in the optical frame."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from depthwatch.pipeline.frames import MAX_RANGE_M, Array

SIDE, STRIDE = 8, 4  # of a tile, in pixels
MIN_VALID = 0.7
MAX_PLANES, SEEDS = 12, 20
MIN_TILES = 16
MIN_COSINE = 0.85  # between a tile and its plane


class Tiles(NamedTuple):
    """Small flat patches. Normals face the camera. `slack` is how far a tile may be from its plane."""

    centres: Array
    normals: Array
    slack: Array

    def subset(self, chosen: Array) -> Tiles:
        return Tiles(*(values[chosen] for values in self))

    def on(self, normals: Array, distances: Array) -> Array:
        """A row for each plane."""
        near = np.abs(normals @ self.centres.T + distances[:, None]) < self.slack
        return near & (normals @ self.normals.T > MIN_COSINE)


class Plane(NamedTuple):
    """A point p is `normal @ p + distance` in front of it."""

    normal: Array
    distance: float
    points: Array


def tiles_of(depth: Array, lens: Array) -> Tiles:
    """Fitted to inverse depth, which is linear across a plane and has even noise."""
    valid = (depth > 0) & (depth <= MAX_RANGE_M)
    if min(depth.shape) < SIDE:
        return Tiles(np.empty((0, 3)), np.empty((0, 3)), np.empty(0))
    weights, nearness = (
        sliding_window_view(image.astype(np.float32), (SIDE, SIDE))[::STRIDE, ::STRIDE]
        for image in (valid, valid / np.maximum(depth, 0.1))
    )
    rows, columns = np.nonzero(weights.sum(axis=(2, 3)) >= MIN_VALID * SIDE**2)
    weights, nearness = (values[rows, columns].reshape(-1, SIDE**2).astype(float) for values in (weights, nearness))
    down, across = np.indices((SIDE, SIDE)).reshape(2, -1) - (SIDE - 1) / 2
    terms = np.column_stack([across, down, np.ones(SIDE**2)])
    moments = (weights @ (terms[:, :, None] * terms[:, None]).reshape(-1, 9)).reshape(-1, 3, 3)
    fits = np.linalg.solve(moments, (nearness @ terms)[..., None])[..., 0]
    roughness = np.sqrt(np.sum(weights * (fits @ terms.T - nearness) ** 2, axis=1) / weights.sum(axis=1))

    fx, fy, cx, cy = lens
    x, y = (columns * STRIDE + (SIDE - 1) / 2 - cx) / fx, (rows * STRIDE + (SIDE - 1) / 2 - cy) / fy
    per_x, per_y, middle = fits[:, 0] * fx, fits[:, 1] * fy, np.maximum(fits[:, 2], 0.1)
    normals = -np.column_stack([per_x, per_y, middle - per_x * x - per_y * y])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    tiles = Tiles(np.column_stack([x, y, np.ones(len(x))]) / middle[:, None], normals, 0.015 + 0.007 / middle)
    return tiles.subset(roughness < 0.003 + 0.02 * middle**2)


def planes_in(tiles: Tiles) -> list[Plane]:
    """Roughly the largest first. No tile is in two."""
    random, planes = np.random.default_rng(0), []
    for _ in range(MAX_PLANES):
        if len(tiles.centres) < MIN_TILES:
            break
        few = tiles.subset(random.permutation(len(tiles.centres))[:600])
        normals = few.normals[:SEEDS]
        members = few.on(normals, -np.sum(normals * few.centres[:SEEDS], axis=1))
        for _ in range(2):
            members = few.on(*_fit(few, members))
        normals, distances = _fit(few, members[[members.sum(axis=1).argmax()]])
        plane, taken = grow(tiles, normals[0], distances[0])
        if plane:
            planes.append(plane)
        tiles = tiles.subset(~taken)
    return planes


def grow(tiles: Tiles, normal: Array, distance: float) -> tuple[Plane | None, Array]:
    """The plane that a guess leads to, and which tiles are on it."""
    normals, distances = normal[None], np.array([distance])
    for _ in range(4):
        members = tiles.on(normals, distances)
        normals, distances = _fit(tiles, members)
    enough = members.sum() >= MIN_TILES
    return Plane(normals[0], float(distances[0]), tiles.centres[members[0]]) if enough else None, members[0]


def _fit(tiles: Tiles, members: Array) -> tuple[Array, Array]:
    """The tiles' own normals count a little, which settles a fit to a few tiles or to a strip."""
    weights = members / np.maximum(members.sum(axis=1, keepdims=True), 1)
    centres, facing = weights @ tiles.centres, weights @ tiles.normals
    spread = (weights[:, None] * tiles.centres.T) @ tiles.centres - centres[:, :, None] * centres[:, None]
    normals = np.linalg.eigh(spread - 0.003 * facing[:, :, None] * facing[:, None])[1][:, :, 0]
    normals *= -np.copysign(1, np.sum(normals * centres, axis=1, keepdims=True))
    return normals, -np.sum(normals * centres, axis=1)
