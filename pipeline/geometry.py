"""Poses. The world is metres, right-handed, z up; the optical frame is x right, y down, z forward."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import MAX_DISTANCE_M, MAX_HEIGHT_M, MIN_HEIGHT_M, Array


def rigid(rotation: ArrayLike, position: ArrayLike) -> Array:
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = rotation, position
    return pose


def moved(pose: Array, points: Array) -> Array:
    return points @ pose[:3, :3].T + pose[:3, 3]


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


def angles_of(pose: Array) -> tuple[float, float, float]:
    """The yaw, pitch and roll that `camera_pose` takes."""
    ahead = pose[:3, 2]
    yaw, pitch = np.degrees([math.atan2(ahead[1], ahead[0]), math.atan2(-ahead[2], math.hypot(*ahead[:2]))]).tolist()
    right, down = pose[:3, 0] @ camera_pose((0, 0, 0), yaw, pitch)[:3, :2]
    return yaw, pitch, math.degrees(math.atan2(down, right))


def pose_keys(pose: Array) -> dict[str, Any]:
    """As a site file has it."""
    angles = {key: round(angle, 2) + 0.0 for key, angle in zip(("yaw", "pitch", "roll"), angles_of(pose), strict=True)}
    return {"position": (pose[:3, 3].round(3) + 0.0).tolist(), **angles}


def checked_pose(pose: Array, where: object) -> Array:
    """Refuses a matrix that is no pose, or one that puts the camera where none can be."""
    rotation, position = pose[:3, :3], pose[:3, 3]
    is_rigid = np.abs(rotation).max() < 1.01 and np.allclose(rotation @ rotation.T, np.eye(3), atol=0.02)
    if not (is_rigid and np.linalg.det(rotation) > 0 and np.allclose(pose[3], (0, 0, 0, 1))):
        raise InputError(f"{where}: expected a pose of a rotation and a position, with a last row of 0 0 0 1")
    if not (math.hypot(*position[:2]) <= MAX_DISTANCE_M and MIN_HEIGHT_M <= position[2] <= MAX_HEIGHT_M):
        raise InputError(
            f"{where}: expected a pose in metres, within 10 km of the origin and 0.05 to 20 above the floor"
        )
    return pose


def heading_between(pose: Array, target: Array) -> float:
    """The turn about the vertical, in degrees, that brings a pose nearest to another."""
    between = target[:3, :3] @ pose[:3, :3].T
    return math.degrees(math.atan2(between[1, 0] - between[0, 1], between[0, 0] + between[1, 1]))
