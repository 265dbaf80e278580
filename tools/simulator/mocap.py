"""Postures from BVH motion files with the CMU skeleton."""

from __future__ import annotations

import gzip
import math
import re
from pathlib import Path

import numpy as np

from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.geometry import turn
from depthwatch.tools.simulator import body as skeleton
from depthwatch.tools.simulator.mesh import swing

DRIVERS = "Hips Spine Spine1 Neck1 LeftArm LeftForeArm RightArm RightForeArm"
DRIVERS += " LeftUpLeg LeftLeg LeftFoot RightUpLeg RightLeg RightFoot"
BVH_TO_OURS = np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0]])
MAX_POSTURES = 40  # of one clip, so that long clips do not crowd out the rest


def read_postures(path: Path) -> Array:
    """Evenly spaced postures of a gzipped clip, turned to face x."""
    hierarchy, _, motion = gzip.decompress(path.read_bytes()).decode().partition("MOTION")
    names, parents, offsets = _joints(hierarchy)
    if not set(DRIVERS.split()) <= set(names) or hierarchy.count("Zrotation Yrotation Xrotation") != len(names):
        raise InputError(f"{path}: expected the CMU skeleton with ZYX rotations")
    drivers = [names.index(name) for name in DRIVERS.split()]

    # The clip's rest pose spreads the limbs, and ours hangs them down.
    spread = np.tile(np.eye(3), (skeleton.BONES, 1, 1))
    for bone in (*skeleton.UPPER_ARMS, *skeleton.FOREARMS, *skeleton.THIGHS, *skeleton.SHINS):
        direction = BVH_TO_OURS @ offsets[drivers[bone] + 1]
        spread[bone] = swing(skeleton.DOWN, direction / np.linalg.norm(direction))
    spread[list(skeleton.FEET)] = spread[list(skeleton.SHINS)]

    frames, postures = np.loadtxt(motion.strip().splitlines()[2:], ndmin=2), []
    for frame in frames[:: len(frames) // MAX_POSTURES + 1]:
        world: list[Array] = []
        for parent, angles in zip(parents, frame[3:].reshape(-1, 3), strict=True):
            world.append(turn(*angles) if parent < 0 else world[parent] @ turn(*angles))
        rotations = BVH_TO_OURS @ np.array(world)[drivers] @ BVH_TO_OURS.T @ spread
        ahead = rotations[0, :, 0] if abs(rotations[0, 2, 2]) > 0.5 else rotations[0, :, 2]
        postures.append(turn(-math.degrees(math.atan2(ahead[1], ahead[0]))) @ rotations)
    return np.array(postures)


def _joints(hierarchy: str) -> tuple[list[str], list[int], list[Array]]:
    names: list[str] = []
    parents, offsets, open_joints = [], [], [-1]
    without_ends = re.sub(r"End Site\s*\{[^}]*\}", "", hierarchy)
    for name, offset in re.findall(r"(?:ROOT|JOINT)\s+(\S+)\s*\{\s*OFFSET(.*)|\}", without_ends):
        if name:
            parents.append(open_joints[-1])
            open_joints.append(len(names))
            names.append(name)
            offsets.append(np.array(offset.split(), float))
        else:
            open_joints.pop()
    return names, parents, offsets
