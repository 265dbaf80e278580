"""Poses. The world is metres, right-handed, z up; the optical frame is x right, y down, z forward."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from depthwatch.pipeline.frames import Array


def rigid(rotation: ArrayLike, position: ArrayLike) -> Array:
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = rotation, position
    return pose


def from_quaternion(quaternion: Array) -> Array:
    """The rotation matrix of (x, y, z, w)."""
    x, y, z, w = quaternion / np.linalg.norm(quaternion)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * w * cross + 2 * cross @ cross


def to_quaternion(rotation: Array) -> Array:
    """(x, y, z, w), as an eigenvector, which needs no special case for half turns."""
    trace = np.trace(rotation)
    outer = np.empty((4, 4))
    outer[:3, :3] = rotation + rotation.T - trace * np.eye(3)
    outer[3, :3] = outer[:3, 3] = (rotation - rotation.T)[[2, 0, 1], [1, 2, 0]]
    outer[3, 3] = trace
    return np.linalg.eigh(outer)[1][:, -1]


def turn(yaw: float = 0.0, pitch: float = 0.0, roll: float = 0.0) -> Array:
    """Roll about x, then pitch about y (x dips), then yaw about z. Degrees."""
    yaw, pitch, roll = math.radians(yaw), math.radians(pitch), math.radians(roll)
    cy, cp, cr = math.cos(yaw), math.cos(pitch), math.cos(roll)
    sy, sp, sr = math.sin(yaw), math.sin(pitch), math.sin(roll)
    return np.array(
        [
            [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr],
            [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr],
            [-sp, cp * sr, cp * cr],
        ]
    )


def camera_pose(position: ArrayLike, yaw: float, pitch: float, roll: float = 0.0) -> Array:
    """A camera that faces `yaw` degrees left of the x axis and `pitch` degrees down."""
    optical_to_body = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])
    return rigid(turn(yaw, pitch, roll) @ optical_to_body, position)
