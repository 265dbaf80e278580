"""Slow versions of the kernels, which follow the papers word for word. The fast ones must agree with these."""

from collections import defaultdict

import numpy as np


def points_of(view, foreground_only=False):
    v, u = np.nonzero((view.depth > 0) & (view.depth <= 5.5) & (view.foreground | (not foreground_only)))
    fx, fy, cx, cy = view.lens.astype(float)
    optical = np.column_stack([(u - cx) / fx, (v - cy) / fy, np.ones(len(u))]) * view.depth[v, u, None]
    return optical @ view.pose[:, :3].T.astype(float) + view.pose[:, 3]


def voxels_of(points, grid):
    """The points in each (row, column, layer)."""
    voxels = defaultdict(list)
    places = np.floor((points - (grid.west, grid.south, grid.bottom)) / (grid.cell, grid.cell, grid.layer))
    for (column, row, layer), point in zip(places.astype(int).tolist(), points, strict=True):
        if 0 <= layer < grid.layers:
            voxels[row, column, layer].append(point)
    return {key: np.array(inside) for key, inside in voxels.items()}


def places_of(voxels, grid):
    """(row, column, layer) of each of the fast kernels' voxels."""
    return np.column_stack([*np.divmod(voxels.keys >> 6, grid.columns), voxels.keys & 63])


def boxes(places, tops, counts, cell, min_height, min_support):
    """f4 of each box. Take the highest point; if enough is under it, cut a box out, else drop that point."""
    left, rows = np.ones(len(places), bool), []
    while left.any() and tops[left].max() >= min_height:
        head = np.flatnonzero(left)[tops[left].argmax()]
        apart, drop = np.abs(places - places[head])[:, :2].max(axis=1), places[head, 2] - places[:, 2]
        if np.sum(left & (apart <= 1) & (drop >= 1) & (drop <= 5)) < min_support:
            left[head] = False
            continue
        inside, heights, filled = left & (apart <= 5), np.zeros((11, 11)), np.zeros((11, 11))
        for (row, column, _), top in zip(places[inside] - places[head] + 5, tops[inside], strict=True):
            heights[row, column] = max(heights[row, column], top)
            filled[row, column] += 1
        rows.append([tops[head], counts[inside].sum(), np.sum(filled > 0) * cell**2, *heights.flat, *filled.flat])
        left &= ~inside
    return np.array(rows)


def clusters(places, radius):
    left, found = set(range(len(places))), set()
    while left:
        members = [left.pop()]
        for member in members:
            near = left.intersection(np.flatnonzero(np.linalg.norm(places - places[member], axis=1) <= radius + 1e-9))
            members += near
            left -= near
        found.add(frozenset(members))
    return found


def main_axis(points):
    return np.linalg.eigh(np.cov(points[:, :2].T))[1][:, 1]


def hlsn(points, normals, width, overlap):
    rows, start = [], points[:, 0].min()
    while True:
        inside = (points[:, 0] >= start) & (points[:, 0] < start + width)
        if inside.sum() >= 8:
            histograms = [np.histogram(normals[inside, axis], 7, (-1, 1))[0] / inside.sum() for axis in range(3)]
            rows.append([*np.concatenate(histograms), np.ptp(points[inside, 2]), np.ptp(points[inside, 1])])
        if start + width > points[:, 0].max():
            return np.array(rows)
        start += width - overlap


def exposed_tops(occupied):
    """(row, column, layer) of each voxel with nothing in the three layers above it, two cells around."""
    return {
        (r, c, z)
        for r, c, z in np.argwhere(occupied)
        if not occupied[r - 2 : r + 3, c - 2 : c + 3, z + 1 : z + 4].any()
    }


def range_beyond_plane(view, place, picture):
    """How much farther than a plane through `place` the camera sees, at each sample. NaN where it sees nothing."""
    rotation, lens = view.pose[:, :3].astype(float), view.pose[:, 3].astype(float)
    distance = np.linalg.norm(place - lens)
    ahead = (place - lens) / distance
    right = np.cross(ahead, (0, 0, 1)) / np.hypot(*ahead[:2])
    up, beyond = np.cross(right, ahead), np.full((picture.rows, picture.columns), np.nan)
    for row, column in np.ndindex(beyond.shape):
        offset = (column - (picture.columns - 1) / 2) * right + (picture.centre_row - row) * up
        x, y, z = rotation.T @ (place + offset * picture.spacing - lens)
        u, v = round(x / z * view.lens[0] + view.lens[2]), round(y / z * view.lens[1] + view.lens[3])
        if 0 <= u < view.depth.shape[1] and 0 <= v < view.depth.shape[0] and view.depth[v, u]:
            beyond[row, column] = (view.depth[v, u] / z - 1) * distance
    return beyond
