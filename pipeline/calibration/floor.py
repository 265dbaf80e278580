"""Which planes could be the floor, and the camera's pose over each."""

from __future__ import annotations

import math
from typing import Literal, NamedTuple

import numpy as np

from depthwatch.pipeline.calibration.planes import Plane, Tiles, grow, planes_in
from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.geometry import rigid

MIN_HEIGHT_M, MIN_OVERHEAD_M = 0.2, 2.2
MAX_SHARE_BELOW = 0.06  # a shiny floor shows some of the room beneath itself
MIN_WIDTH_M = 0.06  # as a deviation: a narrower strip is a ledge
MIN_RISE_M = 0.35  # likewise: a lower face is furniture
PARALLEL, UPRIGHT = math.cos(math.radians(8)), math.sin(math.radians(7))
# Depth cameras bend a plane by about this much, and so tilt a wall by about this much.
WARP_M, WALL_RADIANS = 0.003, math.radians(1.5)

Look = Literal["ahead", "down", "unlikely"]


class Floor(NamedTuple):
    """`look` is how the camera must hang for this to be the floor. `doubt` is the tilt's deviation, in degrees."""

    pose: Array
    points: Array
    look: Look
    walls: int = 0
    doubt: float = 0.0


def possible_floors(tiles: Tiles) -> list[Floor]:
    """The likeliest first. A floor has nothing beneath it, unlike a table, and faces up in the image, unlike a wall."""
    planes = planes_in(tiles)
    bounds = [plane for plane in planes if _is_bound(plane, tiles)]
    floors: list[Floor] = []
    for plane in sorted(bounds, key=lambda plane: -len(plane.points)):
        lower = (other for other in bounds if other.distance > plane.distance + 0.15)
        raised = any(other.normal @ plane.normal > PARALLEL and _above(plane, other.points) < -0.12 for other in lower)
        if not any(
            floor.pose[2, :3] @ plane.normal > PARALLEL and abs(_above(plane, floor.points)) < 0.12 for floor in floors
        ):
            floors.append(_levelled(plane, planes, "unlikely" if raised else _look(plane)))
    return sorted(floors, key=lambda floor: ("ahead", "down", "unlikely").index(floor.look))


def follow_floor(tiles: Tiles, before: Array | None) -> Array | None:
    """For a moving camera: its floor is mostly where it was a moment `before`, which saves the search."""
    plane = None if before is None else grow(tiles, before[2, :3], before[2, 3])[0]
    if plane and len(plane.points) > 0.05 * len(tiles.centres) and _is_bound(plane, tiles) and _look(plane) == "ahead":
        return pose_over(plane.normal, plane.distance)
    return next((floor.pose for floor in possible_floors(tiles) if floor.look == "ahead"), None)


def pose_over(up: Array, height: float) -> Array:
    """The origin is under the camera, and y is ahead, or up the image for a camera that looks straight down."""
    north = np.array([0, -1.0, 0] if -up[2] > 0.97 else [0, 0, 1.0])
    north -= (north @ up) * up
    north /= np.linalg.norm(north)
    return rigid([np.cross(north, up), north, up], [0, 0, height])


def _above(plane: Plane, points: Array) -> float:
    return float(np.median(points @ plane.normal) + plane.distance)


def _is_bound(plane: Plane, tiles: Tiles) -> bool:
    below = tiles.centres @ plane.normal + plane.distance < -4 * tiles.slack
    width = math.sqrt(max(np.linalg.eigvalsh(np.cov(plane.points.T))[1], 0))
    few_below = below.sum() < min(MAX_SHARE_BELOW * len(below), len(plane.points) / 2)
    return bool(plane.distance > MIN_HEIGHT_M and width > MIN_WIDTH_M and few_below)


def _look(plane: Plane) -> Look:
    right, down, ahead = plane.normal
    if -down > max(0.35, abs(right)):
        return "ahead"
    return "down" if -ahead > 0.9 and plane.distance > MIN_OVERHEAD_M else "unlikely"


def _levelled(floor: Plane, planes: list[Plane], look: Look) -> Floor:
    """Up is across the floor and along the walls. Each counts by its extent, so walls matter where floor is scarce."""
    points, upright = floor.points, (plane for plane in planes if abs(plane.normal @ floor.normal) < UPRIGHT)
    walls = np.reshape([wall.normal for wall in upright if np.std(wall.points @ floor.normal) > MIN_RISE_M], (-1, 3))
    # Far tiles are noisy, and those at the foot of a wall or a person lie too high.
    noise, up, height = 0.005 + 0.004 * points[:, 2], floor.normal, floor.distance
    for _ in range(8):
        weights = 1 / (noise * (1 + ((points @ up + height) / noise / 1.5) ** 2)) ** 2
        along_walls = (walls.T / (WALL_RADIANS**2 + 2 * (walls @ up) ** 2)) @ walls  # what leans is no wall
        strengths, directions = np.linalg.eigh(np.cov(points.T, aweights=weights) / WARP_M**2 + along_walls)
        up = directions[:, 0] * np.copysign(1, directions[:, 0] @ up)
        height = -float(np.average(points @ up, weights=weights))
    return Floor(pose_over(up, height), points, look, len(walls), math.degrees(strengths[1] ** -0.5))
