"""Carvalho's scene: a zig-zag airport queue of 60 people with luggage, under seven cameras 2.3 m high."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.geometry import camera_pose, rigid, turn
from depthwatch.tools.simulator import clutter, furniture, postures
from depthwatch.tools.simulator.actors import Actor, Person, act, random_darkness, random_person
from depthwatch.tools.simulator.filming import Scene
from depthwatch.tools.simulator.furniture import Piece
from depthwatch.tools.simulator.library import Library
from depthwatch.tools.simulator.render import Thing
from depthwatch.tools.simulator.room import Room
from depthwatch.tools.simulator.sensor import Sensor

PEOPLE, LANES, CAMERA_HEIGHT_M = 60, 6, 2.3
SERVICE_S, STEP_TAKES_S, REACTION_S = 6.0, 1.5, 0.7
# Overlapping infrared patterns add holes and noise.
CROWDED_SENSOR = Sensor(noise=0.002, waves=0.0008, speckle=0.36, blob_holes=0.25, edge_holes=0.6)


class Traveller(NamedTuple):
    person: Person
    posture: Array
    aside: float
    facing: float
    luggage: Piece | None


class Queue(NamedTuple):
    """`zone` holds all of the queue but its first and last steps."""

    scene: Scene
    zone: list[list[float]]


def airport_queue(library: Library, seed: int) -> Scene:
    """The cameras are roughly aimed, and miss its corners."""
    return _build(library, seed, set_back=1.4, aim=6).scene


def covered_queue(library: Library, seed: int) -> Queue:
    """The cameras are where an installer who looked at the plan would put them."""
    return _build(library, seed, set_back=1.9, aim=1)


def _build(library: Library, seed: int, set_back: float, aim: float) -> Queue:
    random = np.random.default_rng([library.held_out, seed])
    length, lane = random.uniform((6.5, 1.05), (7.5, 1.25))
    width, room = LANES * lane, Room(np.array([length, LANES * lane, 4.0]))
    for row in range(LANES + 1):
        start, end = (0, length) if row in (0, LANES) else (0, length - lane) if row % 2 else (lane, length)
        for x in np.linspace(start, end, 4, endpoint=False):
            room.put(
                furniture.barrier((end - start) / 4), rigid(turn(-90), (x, row * lane, 0)), random_darkness(random, 0)
            )
    ends = [(lane / 2, length - lane / 2)[:: -1 if row % 2 else 1] for row in range(LANES)]
    path = np.array([(x, (row + 0.5) * lane) for row in range(LANES) for x in ends[row]])
    marks = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(path, axis=0), axis=1))])
    spacing = marks[-1] / PEOPLE

    def along(distance: float) -> Array:
        return np.array([np.interp(distance, marks, path[:, 0]), np.interp(distance, marks, path[:, 1])])

    @lru_cache(2 * PEOPLE)
    def traveller(number: int) -> Traveller:
        own = np.random.default_rng([library.held_out, seed, number])
        luggage = library.make(own, clutter.suitcase) if own.random() < 0.45 else None
        aside, facing = own.uniform(-0.22, 0.22), own.normal(0, 35)
        return Traveller(random_person(own, library), postures.standing(own), aside, facing, luggage)

    def at(t: float) -> tuple[list[Actor], list[Thing]]:
        actors, props = [], []
        # The queue moves up in waves, which take longer to reach those further back.
        for number in range(
            max(int(t / (SERVICE_S + REACTION_S)) - 1, 0), int(t / (SERVICE_S + REACTION_S)) + 2 * PEOPLE
        ):
            steps, since = divmod(t - number * REACTION_S, SERVICE_S)
            moved = min(since / STEP_TAKES_S, 1)
            gone = marks[-1] + spacing * (steps + moved - number * (1 - REACTION_S / SERVICE_S))
            if not 0 <= gone < marks[-1]:
                continue
            person, posture, aside, facing, luggage = traveller(number)
            east, north = along(gone + 0.3) - along(gone - 0.3)
            heading = math.degrees(math.atan2(north, east))
            pose = rigid(turn(heading), (*along(gone), 0))
            posture, facing = (postures.walking(gone, 0.5), 0) if moved < 1 else (posture, facing)
            actors.append(act(person, posture, (pose @ (0, aside, 0, 1))[:2], heading + facing, id=number + 1))
            if luggage:
                beside = rigid(turn(90), (0, aside - math.copysign(0.45, aside), 0))
                props.append(Thing(luggage.mesh, pose @ beside, person.darkness))
        return actors, props

    spots = [(x * length, -set_back, 90) for x in (0.17, 0.5, 0.83)] + [
        (x * length, width + set_back, -90) for x in (0.17, 0.5, 0.83)
    ]
    spots.append((-1.0, width / 2, 0))
    poses = {
        f"camera-{index + 1}": camera_pose((x, y, CAMERA_HEIGHT_M), yaw + random.normal(0, aim), random.uniform(20, 26))
        for index, (x, y, yaw) in enumerate(spots)
    }
    gate = lane / 2 + 0.9
    zone = [(gate, 0), (length, 0), (length, width), (gate, width), (gate, width - lane), (0, width - lane), (0, lane)]
    return Queue(Scene(room.things, poses, at, CROWDED_SENSOR), np.array([*zone, (gate, lane)]).tolist())
