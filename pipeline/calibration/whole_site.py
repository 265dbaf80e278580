"""Calibrates the cameras of a site, and keeps the world frame that it already has."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from depthwatch.pipeline.calibration.bias import stretch_as_bias
from depthwatch.pipeline.calibration.network import Placement, groups_of
from depthwatch.pipeline.calibration.pairing import Witness
from depthwatch.pipeline.calibration.survey import Survey, ThinEvidence, survey
from depthwatch.pipeline.frames import Array, Camera, Frame
from depthwatch.pipeline.geometry import heading_between, rigid, turn
from depthwatch.pipeline.method import Detector

MAX_DOUBT_M = 0.2
SPACING_S, MAX_INSTANTS, MAX_FRAMES = 0.09, 400, 2400  # to hold in memory, at about 150 kB a frame


class Calibrated(NamedTuple):
    """`placement.pose` is in the world, unless there is a `problem`."""

    survey: Survey
    placement: Placement
    problem: str | None = None

    @property
    def depth_bias(self) -> list[float]:
        return (self.survey.camera.depth_bias + stretch_as_bias(self.placement.stretch)).round(6).tolist()


def calibrate_site(
    cameras: Iterable[tuple[str, Camera, Mapping[int, Frame]]], earlier: Mapping[str, Array], people: Detector
) -> tuple[dict[str, Calibrated], dict[str, str]]:
    """The cameras whose floor was found, and what is wrong with each that has no pose in the world."""
    surveys, failures = {}, {}
    for name, camera, frames in cameras:
        try:
            if not frames:
                raise ThinEvidence("it gave no frame in that time")
            surveys[name] = survey(camera, frames, people)
        except ThinEvidence as why:
            failures[name] = str(why)
    placed = place_cameras(surveys, earlier)
    return placed, failures | {name: result.problem for name, result in placed.items() if result.problem}


def place_cameras(surveys: Mapping[str, Survey], earlier: Mapping[str, Array]) -> dict[str, Calibrated]:
    return {name: Calibrated(surveys[name], *result) for name, result in place_together(surveys, earlier).items()}


def place_together(
    surveys: Mapping[str, Witness], earlier: Mapping[str, Array]
) -> dict[str, tuple[Placement, str | None]]:
    """With each one's problem. Those that share no people are in one world only if `earlier` poses say so."""
    groups, results = sorted(groups_of(surveys), key=len, reverse=True), {}
    for group in groups:
        known = [name for name in group if name in earlier]
        if known:
            shift, problem = _onto({name: group[name].pose for name in known}, earlier), None
        elif earlier or group is not groups[0]:
            shift, problem = np.eye(4), _why_apart(group, surveys)
        else:
            forward = surveys[next(iter(group))].moves  # a robot's x is ahead
            shift, problem = rigid(turn(-90 * forward), (0, 0, 0)), None
        for name, placement in group.items():
            vague = f"its place is uncertain by {placement.doubt:.1f} m; walk through more of its overlap"
            trouble = problem or (vague if placement.doubt > MAX_DOUBT_M else None)
            results[name] = placement._replace(pose=shift @ placement.pose), trouble
    return {name: results[name] for name in surveys}


def _onto(poses: Mapping[str, Array], earlier: Mapping[str, Array]) -> Array:
    """The level move that puts most cameras back. A knock turns a camera but leaves its place, so places decide."""
    moves = []
    for name, pose in poses.items():
        rotation = turn(heading_between(pose, earlier[name]))
        moves.append(rigid(rotation, (earlier[name][:3, 3] - rotation @ pose[:3, 3]) * (1, 1, 0)))
    return min(moves, key=lambda m: sum(math.dist((m @ poses[name])[:2, 3], earlier[name][:2, 3]) for name in poses))


def _why_apart(group: Mapping[str, Placement], surveys: Mapping[str, Witness]) -> str:
    typed = "type its position and yaw in the site file, and calibrate again"
    if any(surveys[name].moves for name in group):
        return f"its place on the robot cannot be seen; {typed}"
    seen = "too few people whom a placed one also saw" if any(len(surveys[it].heads) for it in group) else "nobody"
    return f"it saw {seen}; walk to and fro through their overlap or, if there is none, {typed}"
