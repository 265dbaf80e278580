"""A camera's depth bias with range, as the coefficients that `Camera.depth_bias` holds."""

from __future__ import annotations

import numpy as np

from depthwatch.pipeline.frames import Array

MIN_STRETCH_M, MIN_TILES = 2.0, 300
MIN_BEND_M, MAX_LEFT = 0.004, 0.7  # a correction must remove this much, and leave no more than this share


def floor_bend(points: Array, height: float) -> Array:
    """The least correction that makes the floor's points flat, or zeros if they do not plainly call for one.

    An error that is even in inverse depth keeps every plane flat, so only a second camera can show that part.
    """
    z = points[:, 2]
    if len(z) < MIN_TILES or np.ptp(np.quantile(z, [0.02, 0.98])) < MIN_STRETCH_M:
        return np.zeros(3)
    rays = points / z[:, None]
    (_, flat), (terms, bent) = (np.linalg.lstsq(t, 1 / z, rcond=None)[:2] for t in (rays, np.column_stack([rays, z])))
    per_nearness, constant = np.polyfit(1 / z, z, 1)
    removed_m = np.sqrt((flat[0] - bent[0]) / len(z)) * height * z.mean()
    if removed_m < MIN_BEND_M or bent[0] > MAX_LEFT**2 * flat[0]:
        return np.zeros(3)
    return terms[3] * np.array([-per_nearness, -constant, 1])


def stretched(points: Array, stretch: float) -> Array:
    """Optical points of a camera whose inverse depth is too great by `stretch`."""
    return points / (1 - stretch * points[:, -1:])


def stretch_as_bias(stretch: float) -> Array:
    return np.array([0, stretch, stretch**2])
