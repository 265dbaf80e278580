"""A patch: the depth image resampled on a plane that passes through a candidate and faces the camera.

Samples are a fixed number of centimetres apart and rows are level, so a body looks the same at any range,
resolution and roll. A patch is stored as four interleaved quarters of four channels each. The first quarter alone is
a coarse picture for a model's first stage, and all four are a half-size picture with 16 channels for its second.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.kernel import Number, inlined, kernel
from depthwatch.pipeline.view import Vector, View, to_optical_axes

QUARTERS, CHANNELS = 4, 4
NUMBERS = 8  # a row of features starts with these
FULL = np.float32(127)
OUTSIDE = np.float32(1e4)


class Picture(NamedTuple):
    """Its size in samples, their spacing in metres, and the row on which the candidate lies."""

    rows: int
    columns: int
    spacing: float
    centre_row: float

    @property
    def size(self) -> int:
        return CHANNELS * self.rows * self.columns

    def offsets(self) -> Array:
        """How far each sample lies to the right of the candidate, and how far up, a quarter after another."""
        rows, columns = np.mgrid[: self.rows, : self.columns]
        both = np.stack([columns - (self.columns - 1) / 2, self.centre_row - rows]) * self.spacing
        return np.hstack([both[:, r::2, c::2].reshape(2, -1) for r in (0, 1) for c in (0, 1)], dtype=np.float32)


@inlined
def squash(value: float, half: float) -> Number:
    """To within 127 either way, with most of that spent below `half`."""
    return FULL * value / (abs(value) + np.float32(half))


@kernel
def face_away(view: View, places: Array) -> None:
    """Fill the fourth and fifth column of `places` with the level direction from the camera."""
    for place in places:
        bearing = math.atan2(place[1] - view.pose[1, 3], place[0] - view.pose[0, 3])
        place[3], place[4] = math.cos(bearing), math.sin(bearing)


@kernel
def fill_patches(
    view: View, places: Array, offsets: Array, thickness: float, from_floor: bool, features: Array
) -> None:
    """`thickness` is how deep a body is. Heights count from the floor, or else from the candidate."""
    pose, samples = view.pose, offsets.shape[1]
    pixels, inverses, readings = (
        np.empty(samples, np.uint32),
        np.empty(samples, np.float32),
        np.empty(samples, np.float32),
    )
    rights, ups, channels = offsets[0], offsets[1], np.empty((CHANNELS, samples), np.int8)
    depth, foreground = view.depth.ravel(), view.foreground.ravel()
    last = np.uint32(len(depth) - 1)
    for i in range(len(places)):
        x, y, z = places[i, 0] - pose[0, 3], places[i, 1] - pose[1, 3], places[i, 2] - pose[2, 3]
        distance = np.float32(math.sqrt(x * x + y * y + z * z))
        sine, cosine = -z / distance, np.float32(math.hypot(x, y)) / distance
        centre = to_optical_axes(pose, x, y, z)
        right = to_optical_axes(pose, places[i, 4], -places[i, 3], np.float32(0))
        up = to_optical_axes(pose, places[i, 3] * sine, places[i, 4] * sine, cosine)
        _aim(view.lens, view.depth.shape, centre, right, up, rights, ups, pixels, inverses)
        for k in range(samples):
            pixel = min(pixels[k], last)
            signed = depth[pixel] * np.float32(2 * np.int32(foreground[pixel]) - 1)
            readings[k] = signed if pixels[k] <= last else OUTSIDE
        lens_height = pose[2, 3] - (np.float32(0) if from_floor else places[i, 2])
        steepness = distance / np.float32(thickness)
        _encode(readings, inverses, ups, steepness, z, cosine, lens_height, view.has_background, channels)
        informed = view.has_background and not _is_settler(view.found, places[i], channels)
        if not informed:
            channels[3] = 0

        row = features[i]
        row[0], row[1] = min(places[i, 2] * 50, 127), min(distance * 16, 127)
        row[2], row[3] = sine * FULL, min(pose[2, 3] * 30, 127)
        row[4], row[5] = informed * FULL, min(centre[2] / view.lens[0] * 4000, 127)
        row[6], row[7] = squash(places[i, 2] - 1, 0.3), squash(places[i, 2] - 0.3, 0.1)
        interleave(channels, row[NUMBERS:])


@inlined
def _is_settler(found: Array, place: Array, channels: Array) -> bool:
    """Someone who was there before the background was learnt is part of it, so it must not speak against them."""
    for k in range(len(found)):
        if math.hypot(found[k, 0] - place[0], found[k, 1] - place[1]) < found[k, 2]:
            changed = 0
            for sample in range(channels.shape[1]):
                changed += channels[3, sample] * (channels[2, sample] > 100)
            return changed < 0
    return False


@kernel
def interleave(channels: Array, row: Array) -> None:
    """From a channel after another to a quarter after another."""
    count = np.uint64(channels.shape[1] // QUARTERS)
    for quarter in range(QUARTERS):
        for channel in range(CHANNELS):
            source, target = np.uint64(quarter) * count, np.uint64(quarter * CHANNELS + channel) * count
            for k in range(count):
                row[target + k] = channels[channel, source + k]


@kernel
def _aim(
    lens: Array,
    shape: tuple[int, int],
    centre: Vector,
    right: Vector,
    up: Vector,
    rights: Array,
    ups: Array,
    pixels: Array,
    inverses: Array,
) -> None:
    """Each sample's pixel, or the one after the last if it is outside, and the inverse of the plane's depth there."""
    fx, fy, cx, cy = lens[0], lens[1], lens[2] + np.float32(0.5), lens[3] + np.float32(0.5)
    rows, columns = np.int32(shape[0]), np.int32(shape[1])
    for k in range(len(pixels)):
        a, b = rights[k], ups[k]
        inverse = np.float32(1) / max(centre[2] + a * right[2] + b * up[2], np.float32(0.01))
        u = (centre[0] + a * right[0] + b * up[0]) * inverse * fx + cx
        v = (centre[1] + a * right[1] + b * up[1]) * inverse * fy + cy
        inside = (u >= np.float32(0)) & (u < np.float32(columns)) & (v >= np.float32(0)) & (v < np.float32(rows))
        pixels[k] = np.int32(np.int32(v) * columns + np.int32(u)) if inside else np.int32(rows * columns)
        inverses[k] = inverse


@kernel
def _encode(
    readings: Array,
    inverses: Array,
    ups: Array,
    steepness: Number,
    rise: float,
    cosine: Number,
    lens_height: float,
    has_background: bool,
    channels: Array,
) -> None:
    """Range beyond the plane; height; nearness to the plane, or a hole, or outside; foreground or background."""
    zero, one, changed = np.float32(0), np.float32(1), FULL * np.float32(has_background)
    # With no division behind a condition, and few arrays in a loop, or it would not vectorise on ARM.
    ranges, heights, nearnesses, changes = channels[0], channels[1], channels[2], channels[3]
    for k in range(len(ups)):
        reading = readings[k]
        seen = np.float32((reading != zero) & (reading < OUTSIDE))
        beyond, missing = (
            (abs(reading) * inverses[k] - one) * steepness * seen,
            np.float32(-64) if reading == zero else -FULL,
        )
        ranges[k] = np.int32(squash(beyond, 1))
        nearnesses[k] = np.int32(seen * FULL / (one + beyond * beyond * beyond * beyond) + (one - seen) * missing)
    for k in range(len(ups)):
        reading = readings[k]
        seen = np.float32((reading != zero) & (reading < OUTSIDE))
        height = np.float32(lens_height) + abs(reading) * inverses[k] * (np.float32(rise) + ups[k] * cosine)
        heights[k] = np.int32(squash(height * seen, 0.35))
        changes[k] = np.int32(seen * (changed if reading > zero else -changed))
