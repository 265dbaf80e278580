"""Places cameras relative to one another: along their strongest links first, then by all sightings at once."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from depthwatch.pipeline.calibration.pairing import Witness, link, matches, pairs_of
from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.geometry import moved, rigid, turn

ROUNDS, GATE_M, NOISE_M = 8, 0.3, 0.05
MIN_MATCHES = 8
# Stretching depth is four unknowns in place of three, so it must earn its place.
USUAL_STRETCH, MIN_STRETCH, MAX_LEFT = 0.01, 0.004, 0.75


class Placement(NamedTuple):
    """`pose` is in the group's frame. `residual` is the median gap to the others' sightings of the same people.

    `doubt` is the deviation of its place beside its best-linked neighbour.
    """

    pose: Array
    stretch: float = 0.0
    sightings: int = 0
    residual: float = 0.0
    doubt: float = 0.0


def groups_of(surveys: Mapping[str, Witness]) -> list[dict[str, Placement]]:
    """The cameras of a group are in one frame: that of the floor of its first camera."""
    links = {(a, b): found for a, b in itertools.combinations(surveys, 2) if (found := link(surveys[a], surveys[b]))}
    links |= {(b, a): found._replace(pose=np.linalg.inv(found.pose)) for (a, b), found in links.items()}
    groups: list[dict[str, Placement]] = []
    for root in surveys:
        if any(root in group for group in groups):
            continue
        frames = {root: np.eye(4)}
        while onward := [(a, b) for a, b in links if a in frames and b not in frames]:
            a, b = max(onward, key=lambda pair: links[pair].places)
            frames[b] = frames[a] @ links[a, b].pose
        cameras = [surveys[name] for name in frames]
        groups.append(dict(zip(frames, _adjusted(cameras, list(frames.values())), strict=True)))
    return groups


def _adjusted(cameras: list[Witness], frames: list[Array]) -> list[Placement]:
    if len(cameras) == 1:
        return [Placement(cameras[0].over_floor(0.0)[0])]
    biased = np.zeros(len(cameras), bool)
    best, free = _solve(cameras, frames, biased), _solve(cameras, frames, ~biased)
    # One camera's bias looks much like its neighbour's, so the likeliest is tried first, and alone.
    for index in np.argsort([-abs(placement.stretch) for placement in free]):
        if abs(free[index].stretch) > MIN_STRETCH:
            biased[index] = True
            tried = _solve(cameras, frames, biased)
            biased[index] = tried[index].residual < MAX_LEFT * best[index].residual
            best = tried if biased[index] else best
    return best


def _solve(cameras: list[Witness], frames: list[Array], may_stretch: Array) -> list[Placement]:
    """Gauss-Newton over each camera's x, y, yaw and stretch. The first camera stays where it is."""
    unknowns = np.array([(*frame[:2, 3], math.atan2(frame[1, 0], frame[0, 0]), 0) for frame in frames])
    stiffness = np.zeros_like(unknowns) + 1e-6
    stiffness[0, :3], stiffness[:, 3] = 1e12, np.where(may_stretch, USUAL_STRETCH**-2, 1e15)
    pairs = {
        (a, b): pairs_of(cameras[a].heads, cameras[b].heads) for a, b in itertools.combinations(range(len(cameras)), 2)
    }
    for _ in range(ROUNDS):
        poses, heads, slopes = zip(*map(_linearised, cameras, unknowns), strict=True)
        normal, gradient = np.diag(stiffness.ravel()), (stiffness * unknowns * (0, 0, 0, 1)).ravel()
        gaps: list[list[float]] = [[] for _ in cameras]
        for (a, b), possible in pairs.items():
            found = matches(possible, heads[a], heads[b], GATE_M)
            errors = heads[a][found.first] - heads[b][found.second]
            lengths = np.hypot(errors[:, 0], errors[:, 1])
            if len(lengths) < MIN_MATCHES:
                continue
            weights = found.weights / (NOISE_M**2 + lengths**2)
            slope, at = (
                np.dstack([slopes[a][found.first], -slopes[b][found.second]]),
                np.r_[4 * a : 4 * a + 4, 4 * b : 4 * b + 4],
            )
            normal[np.ix_(at, at)] += np.einsum("n,nik,nil->kl", weights, slope, slope)
            gradient[at] += np.einsum("n,nik,ni->k", weights, slope, errors)
            gaps[a] += lengths.tolist()
            gaps[b] += lengths.tolist()
        unknowns -= np.linalg.solve(normal, gradient).reshape(-1, 4)
    spread = np.linalg.inv(normal)
    doubts = [min((_doubt(spread, unknowns, a, b) for a in range(b)), default=0) for b in range(len(cameras))]
    return [
        Placement(pose, float(row[3] * free), len(gap), float(np.median(gap or [math.inf])), float(doubt))
        for pose, row, free, gap, doubt in zip(poses, unknowns, may_stretch, gaps, doubts, strict=True)
    ]


def _doubt(spread: Array, unknowns: Array, a: int, b: int) -> float:
    """The deviation of one camera's place as another sees it."""
    slope, (east, north) = np.zeros((2, *unknowns.shape)), unknowns[b, :2] - unknowns[a, :2]
    slope[:, b, :2], slope[:, a, :2], slope[:, a, 2] = np.eye(2), -np.eye(2), (north, -east)
    return math.sqrt(np.trace(slope.reshape(2, -1) @ spread @ slope.reshape(2, -1).T))


def _linearised(camera: Witness, unknowns: Array) -> tuple[Array, Array, Array]:
    """Its pose, its heads in the group's frame, and how they move with each unknown."""
    x, y, yaw, stretch = unknowns
    frame, (pose, heads) = rigid(turn(math.degrees(yaw)), (x, y, 0)), camera.over_floor(stretch)
    heads, nudged = moved(frame, heads), moved(frame, camera.over_floor(stretch + 1e-4)[1])
    slopes = np.zeros((len(heads), 3, 4))
    slopes[:, 0, 0] = slopes[:, 1, 1] = 1
    slopes[:, 0, 2], slopes[:, 1, 2], slopes[:, :, 3] = y - heads[:, 1], heads[:, 0] - x, (nudged - heads) / 1e-4
    return frame @ pose, heads, slopes
