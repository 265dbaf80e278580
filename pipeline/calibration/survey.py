"""All that one camera's frames say about it: its floor, its depth bias, and where it saw people."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from depthwatch.pipeline.analysis import Analysis
from depthwatch.pipeline.background import Background
from depthwatch.pipeline.calibration.bias import floor_bend, stretched
from depthwatch.pipeline.calibration.floor import Floor, follow_floor, pose_over
from depthwatch.pipeline.calibration.levelling import Levelling
from depthwatch.pipeline.calibration.planes import tiles_of
from depthwatch.pipeline.calibration.still import still_scene
from depthwatch.pipeline.frames import MAX_RANGE_M, Array, Camera, Frame
from depthwatch.pipeline.geometry import moved
from depthwatch.pipeline.method import Detector
from depthwatch.pipeline.sight import CLEAR, OUTSIDE, sight_of
from depthwatch.pipeline.view import View, view_of, world_points

STILL_FRAMES = 60
MAX_DOUBT_DEGREES = 2.5
MAX_SHARE_SUNK = 0.08  # of what moves


class ThinEvidence(Exception):
    """The message says what is missing, and what the installer can do."""


class Survey(NamedTuple):
    """`still` is the scene without people, posed over its floor. `heads` are rows of instant, x, y and height there."""

    camera: Camera
    floor: Floor
    still: View
    witnessed: bool
    heads: Array

    @property
    def spread(self) -> float:
        return MAX_RANGE_M + 0.5

    @property
    def moves(self) -> bool:
        return self.camera.mount == "moving"

    def in_view(self, heads: Array) -> int:
        return int(np.count_nonzero(sight_of(self.still, heads, 0.3) != OUTSIDE))

    def solids(self) -> Array:
        points = world_points(self.still)[::20]
        return points[points[:, 2] > 0.3]

    def sees_through(self, points: Array) -> float:
        """The share of another's walls and furniture that stands where this camera sees empty space."""
        verdicts = sight_of(self.still, points, 0.6)
        return float(np.sum(verdicts == CLEAR) / max(np.sum(verdicts != OUTSIDE), 300))

    def over_floor(self, stretch: float) -> tuple[Array, Array]:
        """Its pose and its heads, had its depth been stretched. A stretch tilts the floor."""
        before = self.floor.pose
        normal = before[2, :3] + (0, 0, before[2, 3] * stretch)
        pose = pose_over(normal / np.linalg.norm(normal), before[2, 3] / float(np.linalg.norm(normal)))
        return pose, moved(pose, stretched(moved(np.linalg.inv(before), self.heads[:, 1:]), stretch))

    @property
    def floor_residual(self) -> float:
        return float(np.sqrt(np.mean((self.floor.points @ self.floor.pose[2, :3] + self.floor.pose[2, 3]) ** 2)))


def survey(camera: Camera, frames: Mapping[int, Frame], people: Detector) -> Survey:
    """`frames` are numbered by instant."""
    camera = replace(camera, depth_bias=(0, 0, 0))
    if camera.mount == "moving":
        return _on_a_robot(camera, list(frames.values()))
    floor, still, witnessed = _over_floor(camera, list(frames.values()), people)
    if (bend := floor_bend(floor.points, floor.pose[2, 3])).any():
        camera = replace(camera, depth_bias=tuple(bend.tolist()))
        floor, still, witnessed = _over_floor(camera, list(frames.values()), people)
    analysis, heads = Analysis.of({"people": people}, {"": camera}), []
    for instant, frame in frames.items():
        found = analysis.update(frame.t, {"": Frame(frame.t, frame.depth, floor.pose)})["people"].detections
        heads += [(instant, *person[:3]) for person in found if person.score >= people.method.settings.threshold]
    return Survey(camera, floor, still, witnessed, np.reshape(heads, (-1, 4)))


def _over_floor(camera: Camera, frames: list[Frame], people: Detector) -> tuple[Floor, View, bool]:
    few = frames[:: -(-len(frames) // STILL_FRAMES)]
    still = view_of(camera, few[0].depth)._replace(depth=still_scene([view_of(camera, it.depth).depth for it in few]))
    levelling, background, moving = Levelling(still.depth, still.lens), Background(still.depth.shape), []
    background.update(frames[0].t - 1, still.depth, still.foreground)
    for frame in frames:
        view = view_of(camera, frame.depth)._replace(has_background=True)
        background.update(frame.t, view.depth, view.foreground)
        levelling.weigh(frame.t, view, people)
        moving.append(world_points(view._replace(depth=view.depth * view.foreground))[::50])
    floor = levelling.floor
    if floor is None or levelling.doubtful:
        if not levelling.floors:
            raise ThinEvidence("it sees no floor; uncover it, or tilt it down")
        raise ThinEvidence("what it sees could be a wall; have someone walk through its view, or tilt it to the floor")
    heights = np.concatenate(moving) @ floor.pose[2, :3] + floor.pose[2, 3]
    if len(heights) > 200 and np.mean(heights < -0.2) > MAX_SHARE_SUNK:
        raise ThinEvidence("people pass below the lowest surface that it sees; aim it at more of the floor")
    if floor.doubt > MAX_DOUBT_DEGREES:
        raise ThinEvidence("it sees too little floor and wall to tell its tilt; tilt it down, or clear the floor")
    still.pose[:] = floor.pose[:3]
    return floor, still, levelling.settled


def _on_a_robot(camera: Camera, frames: list[Frame]) -> Survey:
    views = [view_of(camera, frame.depth) for frame in frames[:: -(-len(frames) // STILL_FRAMES)]]
    floors = [
        (pose[2], view) for view in views if (pose := follow_floor(tiles_of(view.depth, view.lens), None)) is not None
    ]
    if len(floors) < len(views) / 4:
        raise ThinEvidence("it seldom sees the floor; drive it across an open space, or tilt it down")
    planes = np.array([plane for plane, _ in floors])
    usual = np.median(planes, axis=0)
    tilts = np.degrees(np.linalg.norm(planes[:, :3] - usual[:3], axis=1))
    if np.median(tilts) > 2 * MAX_DOUBT_DEGREES or np.median(np.abs(planes[:, 3] - usual[3])) > 0.08:
        raise ThinEvidence("its height or tilt keeps changing, so it has no one mounting")
    pose, still = pose_over(usual[:3] / np.linalg.norm(usual[:3]), usual[3]), floors[tilts.argmin()][1]
    points = tiles_of(still.depth, still.lens).centres
    still.pose[:], on_floor = pose[:3], np.argsort(np.abs(points @ usual[:3] + usual[3]))[: len(points) // 10 + 1]
    return Survey(
        camera, Floor(pose, points[on_floor], "ahead", 0, float(np.median(tilts))), still, False, np.empty((0, 4))
    )
