"""Films actors, and labels them by their geometry and by what the camera made of them."""

from __future__ import annotations

import numpy as np

from depthwatch.pipeline.frames import MAX_RANGE_M, Array, Job
from depthwatch.tools.labels import FrameLabels, Label
from depthwatch.tools.simulator.actors import ADULT_M, Actor, State
from depthwatch.tools.simulator.furniture import Random
from depthwatch.tools.simulator.mesh import ZONES
from depthwatch.tools.simulator.render import Canvas
from depthwatch.tools.simulator.sensor import Sensor, sense

# For each state: the job that must find the person, and those for which finding them is neither right nor wrong.
JOBS_OF: dict[State, tuple[Job | None, tuple[Job, ...]]] = {
    "upright": ("people", ()),
    "fallen": ("fallen", ()),
    "resting": (None, ()),
    "stooping": (None, ("people",)),
    "on the floor": (None, ("people", "fallen")),
}
MIN_VISIBLE: dict[Job, float] = {"people": 0.55, "fallen": 0.35}
TRUE_WITHIN_M = 0.15  # a reading that is farther off is a smear or a filled hole
MIN_BODY_PIXELS = 450
UPPER_BODY_M = 0.65


def perform(canvas: Canvas, actors: list[Actor], sensor: Sensor, random: Random) -> tuple[Array, FrameLabels]:
    """The depth image, and the labels of those who show in it."""
    numbers = [[canvas.draw(thing) for thing in actor.things] for actor in actors]
    depth = sense(canvas, sensor, random)
    is_true = np.abs(depth * np.float32(0.001) - 1 / canvas.nearness) < TRUE_WITHIN_M
    labels: dict[Job, list[Label]] = {"people": [], "fallen": []}
    for actor, own in zip(actors, numbers, strict=True):
        shown = canvas.shows(own, actor.points)
        if not shown.any():
            continue
        wanted, optional = JOBS_OF[actor.state]
        for job in (wanted,) if wanted else optional:
            place = actor.place if job == "people" else actor.points[shown].mean(axis=0)
            visible = float((canvas.shows(own, actor.head) if job == "people" else shown).mean())
            ignore = bool(not wanted or visible < MIN_VISIBLE[job] or canvas.project(place[None])[2][0] > MAX_RANGE_M)
            faint = not ignore and not _is_plain(canvas, is_true, own, actor, actors)
            x, y, height, visible = np.round([*place[:2], actor.head[:, 2].max(), visible], 3).tolist()
            labels[job].append(Label(x=x, y=y, id=actor.id, ignore=ignore, faint=faint, height=height, visible=visible))
    return depth, FrameLabels(people=labels["people"], fallen=labels["fallen"])


def _is_plain(canvas: Canvas, is_true: Array, own: list[int], actor: Actor, everyone: list[Actor]) -> bool:
    """Whether the image holds enough of them to learn from. Less would teach a model to see people in noise."""
    if actor.state == "fallen":
        pixels = np.count_nonzero(is_true & (canvas.surface // ZONES == own[0]))
        return bool(pixels >= MIN_BODY_PIXELS and canvas.shows(own, actor.points, is_true).mean() >= 0.33)
    height = actor.head[:, 2].max()
    if canvas.frames(actor.head).mean() < 0.85:
        return False
    upper_body = actor.points[actor.points[:, 2] > height - UPPER_BODY_M]
    head, upper = (canvas.shows(own, points, is_true).mean() for points in (actor.head, upper_body))
    in_crowd = sum(np.hypot(*(other.place - actor.place)[:2]) < 1 for other in everyone) > 2
    # Dark hair can turn a whole head into a hole. That is plain on a standing adult, but not at a chair's height.
    return (head >= 0.45 and upper >= 0.45) or (height >= ADULT_M and upper >= 0.5) or (in_crowd and head >= 0.45)
