"""One camera's frame as the kernels see it: metres, at a working resolution, with its place in the world."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from depthwatch.pipeline.frames import MAX_RANGE_M, MIN_RANGE_M, Array, Camera
from depthwatch.pipeline.kernel import Number, inlined, kernel

# Pixels are then at most 4 cm apart at full range. Finer than this costs time and finds nobody more.
MAX_WORKING_FOCAL = 300

Vector = tuple[Number, Number, Number]
Rays = tuple[Vector, Vector, Vector]


class View(NamedTuple):
    """`lens` is fx, fy, cx, cy and `pose` is 3x4. Without a background, every reading is foreground.

    `found` has a row of x, y and radius for each person who was found a moment ago. Unless the view is `surveyed`,
    the rest of its background was searched so lately that it may be passed over.
    """

    depth: Array
    foreground: Array
    lens: Array
    pose: Array
    has_background: bool
    found: Array
    moves: bool
    surveyed: bool


def working_strides(camera: Camera) -> tuple[int, int]:
    """Every how many rows and columns a pixel is read."""
    return math.ceil(camera.fy / MAX_WORKING_FOCAL), math.ceil(camera.fx / MAX_WORKING_FOCAL)


def working_camera(camera: Camera) -> Camera:
    """The camera that would give just the pixels that are read."""
    down, across = working_strides(camera)
    width, height = math.ceil(camera.width / across), math.ceil(camera.height / down)
    fx, fy, cx, cy = camera.fx / across, camera.fy / down, camera.cx / across, camera.cy / down
    return replace(camera, width=width, height=height, fx=fx, fy=fy, cx=cx, cy=cy)


def blank_view(camera: Camera) -> View:
    small = working_camera(camera)
    shape, lens = (small.height, small.width), np.array([small.fx, small.fy, small.cx, small.cy], np.float32)
    pose, nobody = np.eye(3, 4, dtype=np.float32), np.empty((0, 3), np.float32)
    depth, foreground = np.zeros(shape, np.float32), np.ones(shape, np.bool_)
    return View(depth, foreground, lens, pose, False, nobody, moves=camera.mount == "moving", surveyed=True)


def view_of(camera: Camera, depth: Array) -> View:
    """With no pose and no background."""
    view = blank_view(camera)
    fill(view, camera, depth, MIN_RANGE_M)
    return view


def fill(view: View, camera: Camera, depth: Array, nearest: float) -> int:
    """From the camera's image. Counts the readings from `nearest` to the end of the range."""
    scales = np.array([camera.depth_scale, *camera.depth_bias], np.float32)
    return _sample(depth if depth.flags.carray else depth.copy(), *working_strides(camera), scales, nearest, view.depth)


@kernel
def _sample(raw: Array, down: int, across: int, scales: Array, nearest: float, depth: Array) -> int:
    unit, a, b, c, near, in_range = scales[0], scales[1], scales[2], scales[3], np.float32(nearest), 0
    for v in range(depth.shape[0]):
        source, row = raw[v * down], depth[v]
        if across == 2:  # only a known stride vectorises
            _take_every(2, source, row)
        else:
            _take_every(across, source, row)
        for u in range(len(row) if a or b or c else 0):
            within = min(row[u] * unit, np.float32(MAX_RANGE_M))
            row[u] += row[u] * (a + within * (b + within * c))
        for u in range(len(row)):
            z = row[u] * unit
            row[u] = z if z >= np.float32(MIN_RANGE_M) else np.float32(0)
            in_range += (z >= near) & (z <= np.float32(MAX_RANGE_M))
    return in_range


@inlined
def _take_every(step: int, source: Array, row: Array) -> None:
    for u in range(len(row)):
        row[u] = source[np.uint64(u * step)]


@inlined
def row_rays(lens: Array, pose: Array, v: int) -> Rays:
    """What `along_rays` needs for one row. Held in registers, it lets a loop over the row vectorise."""
    x, y, step = -lens[2] / lens[0], (np.float32(v) - lens[3]) / lens[1], np.float32(1) / lens[0]
    return (
        (pose[0, 0] * step, pose[0, 0] * x + pose[0, 1] * y + pose[0, 2], pose[0, 3]),
        (pose[1, 0] * step, pose[1, 0] * x + pose[1, 1] * y + pose[1, 2], pose[1, 3]),
        (pose[2, 0] * step, pose[2, 0] * x + pose[2, 1] * y + pose[2, 2], pose[2, 3]),
    )


@inlined
def along_rays(rays: Rays, u: int, z: float) -> Vector:
    (x, y, up), column = rays, np.float32(np.int32(u))
    return (x[0] * column + x[1]) * z + x[2], (y[0] * column + y[1]) * z + y[2], (up[0] * column + up[1]) * z + up[2]


@inlined
def to_world(lens: Array, pose: Array, u: int, v: int, z: Number) -> Vector:
    return along_rays(row_rays(lens, pose, v), u, z)


@kernel
def world_points(view: View) -> Array:
    """Every reading that is in range."""
    rows, columns = np.nonzero((view.depth > 0) & (view.depth <= MAX_RANGE_M))
    points = np.empty((len(rows), 3), np.float32)
    for i in range(len(rows)):
        points[i] = to_world(view.lens, view.pose, columns[i], rows[i], view.depth[rows[i], columns[i]])
    return points


@inlined
def to_optical_axes(pose: Array, x: Number, y: Number, z: Number) -> Vector:
    """Turn a world direction into the optical frame."""
    return (
        pose[0, 0] * x + pose[1, 0] * y + pose[2, 0] * z,
        pose[0, 1] * x + pose[1, 1] * y + pose[2, 1] * z,
        pose[0, 2] * x + pose[1, 2] * y + pose[2, 2] * z,
    )


@kernel
def to_pixel(lens: Array, pose: Array, x: float, y: float, z: float) -> Vector:
    """Column, row and depth of a world point. A point behind the camera lands far outside the image."""
    right, down, ahead = to_optical_axes(pose, x - pose[0, 3], y - pose[1, 3], z - pose[2, 3])
    divisor = max(ahead, 1e-3)
    return right * lens[0] / divisor + lens[2], down * lens[1] / divisor + lens[3], ahead


@kernel
def floor_bounds(view: View) -> tuple[float, float, float, float]:
    """West, south, east and north of all that the camera can reach."""
    rows, columns = view.depth.shape
    west = east = view.pose[0, 3]
    south = north = view.pose[1, 3]
    for u in (0, columns):
        for v in (0, rows):
            x, y, _ = to_world(view.lens, view.pose, u, v, np.float32(MAX_RANGE_M))
            west, south, east, north = min(west, x), min(south, y), max(east, x), max(north, y)
    return west, south, east, north


@kernel
def within_reach(view: View, places: Array, margin: float) -> Array:
    """The rows that are not plainly out of the camera's range."""
    (west, south, east, north), x, y = floor_bounds(view), places[:, 0], places[:, 1]
    return np.flatnonzero((x > west - margin) & (x < east + margin) & (y > south - margin) & (y < north + margin))


@kernel
def clear_cylinders(view: View, people: Array, radius: float, image: Array) -> Array:
    """`people` are rows of x, y and height."""
    counts = np.zeros(len(people), np.int64)
    for i in range(len(people)):
        counts[i] = _clear_cylinder(view, people[i, 0], people[i, 1], radius, people[i, 2], image)
    return counts


@kernel
def _clear_cylinder(view: View, x: float, y: float, radius: float, height: float, image: Array) -> int:
    """Zero the pixels of `image` whose points lie in an upright cylinder on the floor. Count those near its top."""
    depth, lens, pose = view.depth, view.lens, view.pose
    left, top, right, bottom = np.inf, np.inf, -np.inf, -np.inf
    for corner_x in (x - radius, x + radius):
        for corner_y in (y - radius, y + radius):
            for corner_z in (0.0, height):
                at_u, at_v, _ = to_pixel(lens, pose, corner_x, corner_y, corner_z)
                left, top, right, bottom = min(left, at_u), min(top, at_v), max(right, at_u), max(bottom, at_v)
    centre_x, centre_y, reach, ceiling = np.float32(x), np.float32(y), np.float32(radius**2), np.float32(height)
    first, inside = int(max(left, 0)), 0
    last = max(first, int(min(right + 1, depth.shape[1])))
    for v in range(int(max(top, 0)), int(min(bottom + 1, depth.shape[0]))):
        readings, row = depth[v, first:last], image[v, first:last]
        rays, in_row = row_rays(lens, pose, v), np.int32(0)
        for i in range(len(row)):
            px, py, pz = along_rays(rays, first + i, readings[i])
            near = (px - centre_x) * (px - centre_x) + (py - centre_y) * (py - centre_y) <= reach
            hit = near & (readings[i] > 0) & (pz > np.float32(0.08)) & (pz <= ceiling)
            row[i] *= np.float32(not hit)  # ARM has no masked store
            in_row = np.int32(in_row + (hit & (pz > ceiling - np.float32(0.6))))
        inside += int(in_row)
    return inside
