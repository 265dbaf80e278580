"""A robot's tour of a furnished room: it drives to a few free spots, and turns once round at each."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from depthwatch.pipeline.frames import Array, Camera, Frame
from depthwatch.pipeline.geometry import camera_pose, rigid, turn
from depthwatch.tools.simulator.actors import Actor
from depthwatch.tools.simulator.casting import Casting
from depthwatch.tools.simulator.clips import ROBOT
from depthwatch.tools.simulator.furniture import Random
from depthwatch.tools.simulator.library import Library
from depthwatch.tools.simulator.render import Canvas, Thing
from depthwatch.tools.simulator.room import Room, random_room
from depthwatch.tools.simulator.sensor import Sensor, sense

RATE, METRES_A_SECOND, DEGREES_A_SECOND = 3, 0.4, 30
STOPS, CLEARANCE_M = 4, 0.25


class Tour(NamedTuple):
    """Each frame comes with whether it shows a third or more of the fallen person, within 4 m."""

    fallen: list[Array]
    frames: Iterator[tuple[Frame, bool]]


def robot_tour(library: Library, seed: int, index: int, with_fall: bool) -> Tour:
    """Half of the homes have someone seated, someone on a bed or a sofa, loose things or a lying dog."""
    random = np.random.default_rng([library.held_out, seed, index, with_fall])
    while True:
        room = random_room(random, library)
        if room.size[0] > 7 or room.size[1] < 2.8:
            continue
        above = Canvas(Camera(64, 64, 16, 16, 32, 32), camera_pose((*room.size[:2] / 2, 4), 0, 90))
        casting = Casting(random, library, room, above)
        if with_fall:
            casting.fallen()
        for add in (casting.seated, casting.resting, casting.loose_thing, casting.lying_dog):
            if random.random() < 0.5:
                add()
        fallen = [actor.points.mean(axis=0)[:2] for actor in casting.actors if actor.state == "fallen"]
        stops = _stops(random, room, casting)
        if len(fallen) == with_fall and len(stops) == STOPS:
            return Tour(fallen, _film(random, [*room.things, *casting.props], casting.actors, stops))


def _stops(random: Random, room: Room, casting: Casting) -> list[Array]:
    """Each is as far from the earlier ones as a straight, free drive can take it."""
    taken = np.array([point[:2] for actor in casting.actors for point in actor.joints] + [(-9, -9)])
    taken = np.vstack([taken, *(thing.pose[:2, 3] for thing in casting.props)])

    def is_clear(start: Array, end: Array) -> bool:
        way = np.linspace(start, end, 30)
        return room.is_free(way, CLEARANCE_M) and np.linalg.norm(way[:, None] - taken, axis=2).min() > 0.4

    spots = [spot for spot in random.uniform(0, room.size[:2], (150, 2)) if is_clear(spot, spot)]
    stops = spots[:1]
    while stops and len(stops) < STOPS:
        reachable = (spot for spot in spots if is_clear(stops[-1], spot))
        gap, spot = max(((min(math.dist(it, stop) for stop in stops), it) for it in reachable), key=lambda it: it[0])
        if gap < 1.0:
            break
        stops.append(spot)
    return stops


def _film(random: Random, things: list[Thing], actors: list[Actor], stops: list[Array]) -> Iterator[tuple[Frame, bool]]:
    """The odometry drifts, and the camera nods."""
    height, pitch, yaw, path = random.uniform(1.0, 1.5), random.uniform(18, 26), 0.0, []
    for stop, onward in zip(stops, [*stops[1:], stops[-1]], strict=True):
        heading = math.degrees(math.atan2(*(onward - stop)[::-1]))
        path += [(*stop, angle) for angle in np.arange(yaw, yaw + 360 + (heading - yaw) % 360, DEGREES_A_SECOND / RATE)]
        steps = round(math.dist(stop, onward) / METRES_A_SECOND * RATE)
        path, yaw = path + [(*place, heading) for place in np.linspace(stop, onward, steps)], heading
    drift = np.zeros(3)
    for step, (x, y, yaw) in enumerate(path):
        drift += random.normal(0, (0.004, 0.004, 0.08))
        canvas = Canvas(ROBOT, camera_pose((x, y, height), yaw, pitch + random.normal(0, 0.8)))
        for thing in things:
            canvas.draw(thing)
        drawn = [(actor, [canvas.draw(thing) for thing in actor.things]) for actor in actors]
        near = (it for it in drawn if it[0].state == "fallen" and math.dist(it[0].points.mean(axis=0)[:2], (x, y)) < 4)
        in_view = any(canvas.shows(own, actor.points).mean() >= 1 / 3 for actor, own in near)
        told = rigid(turn(yaw + drift[2]), (x + drift[0], y + drift[1], 0)) @ camera_pose((0, 0, height), 0, pitch)
        yield Frame(step / RATE, sense(canvas, Sensor(), random), told), in_view
