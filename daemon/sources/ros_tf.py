"""A camera's poses from the tf messages of a ROS bag."""

from __future__ import annotations

import math
from array import array
from collections.abc import Iterable
from typing import Any

import numpy as np

from depthwatch.daemon.sources.pose_track import MAX_GAP_S, pose_at
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import MAX_DISTANCE_M, Array

# The best first. `odom` is smooth, and `map` jumps.
WORLDS = "odom", "world", "map"
BODIES = "base_footprint", "base_link"
STILL = 0.01  # metres, and about a degree of a quaternion


def seconds(stamp: Any) -> float:
    return round(stamp.sec + stamp.nanosec / 1e9, 6)


class Chain:
    """The links from a camera's optical frame up to the world, or else up to its robot. It may have none."""

    def __init__(self, messages: Iterable[tuple[bool, Any]], camera: str, world: str | None, where: object) -> None:
        """Each message comes after whether it is static."""
        parents, tracks, static = _gather(messages)
        path = [camera.lstrip("/")]
        while path[-1] in parents and parents[path[-1]] not in path:
            path.append(parents[path[-1]])
        if world and world.lstrip("/") not in path[1:]:
            raise InputError(f"{where}: tf leads from the camera to {', '.join(path[1:]) or 'nothing'}, not to {world}")
        known = [name for kind in (*WORLDS, *BODIES) for name in path[1:] if name.rpartition("/")[2] == kind]
        root = world.lstrip("/") if world else next(iter(known), path[0])
        self._links = [(_rows(tracks[child], where), child in static) for child in path[: path.index(root)]]
        self.exists, self.located = bool(self._links), root.rpartition("/")[2] not in BODIES
        self.moves = not self.located or any(np.ptp(rows[:, 1:], axis=0).max() > STILL for rows, _ in self._links)

    def pose_at(self, t: float) -> Array | None:
        pose = np.eye(4)
        for rows, static in self._links:
            link = pose_at(rows, t, math.inf if static or not self.moves else MAX_GAP_S)
            if link is None:
                return None
            pose = link @ pose
        return pose if self.exists else None


def _gather(messages: Iterable[tuple[bool, Any]]) -> tuple[dict[str, str], dict[str, array[float]], set[str]]:
    parents: dict[str, str] = {}
    tracks: dict[str, array[float]] = {}
    static = set()
    for is_static, message in messages:
        for link in message.transforms:
            child, parent = link.child_frame_id.lstrip("/"), link.header.frame_id.lstrip("/")
            if parents.setdefault(child, parent) == parent:
                at, turn = link.transform.translation, link.transform.rotation
                row = seconds(link.header.stamp), at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w
                tracks.setdefault(child, array("d")).extend(row)
                static |= {child} if is_static else set()
    return parents, tracks, static


def _rows(track: array[float], where: object) -> Array:
    rows = np.reshape(track, (-1, 8))
    with np.errstate(all="ignore"):  # a tracker that is lost sends NaN or zeros
        rows = rows[
            (np.abs(rows[:, 1:4]).max(axis=1) < MAX_DISTANCE_M) & (abs(np.square(rows[:, 4:]).sum(1) - 1) < 0.05)
        ]
    if not len(rows):
        raise InputError(f"{where}: a link of tf has no pose with a unit quaternion, within 10 km of its origin")
    return np.asfortranarray(rows[rows[:, 0].argsort(kind="stable")])
