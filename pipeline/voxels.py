"""The points of several views, merged into one cloud of voxels. Both papers start from this."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.grid import Grid, Scratch, occupy
from depthwatch.pipeline.kernel import Number, count_bits, inlined, kernel, lowest_bit
from depthwatch.pipeline.view import View, along_rays, row_rays

# Points are counted as a 640x480 Xtion would give them, so that counts mean the same at every resolution.
REFERENCE_FOCAL = 570.0


class Voxels(NamedTuple):
    """The occupied voxels, ordered by cell and then by layer."""

    words: Array  # per cell: its occupied layers
    first: Array  # per occupied cell: the index of its lowest voxel
    keys: Array  # cell * 64 + layer
    centres: Array  # the mean of the voxel's points
    counts: Array
    tops: Array  # the height of its highest point
    pixels: Array  # view, row and column of one of its points


def voxelise(views: Sequence[View], grid: Grid, foreground_only: bool, scratch: Scratch) -> Voxels:
    words = scratch.zeros("words", grid.rows * grid.columns, np.int64)
    keys = pixel_keys(views, scratch)
    for view, view_keys in zip(views, keys, strict=True):
        occupy(view, grid, foreground_only, 1, view_keys, words)
    voxels = _number(words, scratch.array("first", len(words), np.int32))
    for index, view in enumerate(views):
        _accumulate(view, index, keys[index], voxels)
    np.divide(voxels.centres, voxels.counts[:, None], out=voxels.centres)
    return voxels


def pixel_keys(views: Sequence[View], scratch: Scratch) -> list[Array]:
    """After `voxelise`, the voxel of each pixel of each view."""
    return [scratch.array(f"keys {index}", view.depth.size, np.int32) for index, view in enumerate(views)]


@inlined
def voxel_index(words: Array, first: Array, cell: Number, layer: int) -> int:
    return first[cell] + count_bits(words[cell] & ((1 << layer) - 1))


@kernel
def _number(words: Array, first: Array) -> Voxels:
    total = 0
    for cell in range(len(words)):
        total += count_bits(words[cell])
    keys, index = np.empty(total, np.int64), 0
    for cell in range(len(words)):
        word = words[cell]
        if word:
            first[cell] = index
            while word:
                keys[index] = cell * 64 + lowest_bit(word)
                word &= word - 1
                index += 1
    centres, counts = np.zeros((total, 3), np.float32), np.zeros(total, np.float32)
    return Voxels(words, first, keys, centres, counts, np.full(total, -1, np.float32), np.empty((total, 3), np.int16))


@kernel
def _accumulate(view: View, view_index: int, keys: Array, voxels: Voxels) -> None:
    depth, lens, pose = view.depth, view.lens, view.pose
    words, first, _, centres, counts, tops, pixels = voxels
    weight, width = np.float32(REFERENCE_FOCAL**2 / (lens[0] * lens[1])), depth.shape[1]
    xs, ys, zs = np.empty(width, np.float32), np.empty(width, np.float32), np.empty(width, np.float32)
    for v in range(depth.shape[0]):
        row, readings, rays = keys[v * width : (v + 1) * width], depth[v], row_rays(lens, pose, v)
        for u in range(width):
            xs[u], ys[u], zs[u] = along_rays(rays, u, readings[u])
        for u in range(width):
            if row[u]:
                i = np.uint32(voxel_index(words, first, np.uint32(row[u] >> 6), row[u] & 63))
                centres[i, 0] += weight * xs[u]
                centres[i, 1] += weight * ys[u]
                centres[i, 2] += weight * zs[u]
                counts[i] += weight
                tops[i] = max(tops[i], zs[u])
                pixels[i, 0], pixels[i, 1], pixels[i, 2] = view_index, v, u
