"""A busy double door under one camera: three abreast, both ways, with children, luggage and people who dither."""

from __future__ import annotations

from bisect import bisect_left
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.geometry import camera_pose, rigid, turn
from depthwatch.tools.simulator import clutter, postures
from depthwatch.tools.simulator.actors import Actor, Person, act, random_person
from depthwatch.tools.simulator.filming import Scene
from depthwatch.tools.simulator.furniture import Piece
from depthwatch.tools.simulator.library import Library
from depthwatch.tools.simulator.mesh import blob
from depthwatch.tools.simulator.render import Thing
from depthwatch.tools.simulator.room import Room

LINE = [[-1.1, 0.0], [1.1, 0.0]]  # "in" is toward y
LANES, REACH_M, CAMERA_HEIGHT_M = (-0.58, 0.0, 0.58), 2.0, 3.6
LONGEST_S = 14.0


class Passage(NamedTuple):
    """The walker is at each of `ys` at each of `times`. Someone who turns back has no `crosses_at`."""

    times: Array
    ys: Array
    x: float
    crosses_at: float | None

    @property
    def direction(self) -> str:
        return "in" if self.ys[0] < 0 else "out"


def passages(seed: int, crossings: int) -> list[Passage]:
    """Each lane carries a file of people one way, then a file the other way."""
    random, free_at, planned = np.random.default_rng(seed), [2.0] * len(LANES), list[Passage]()
    while sum(passage.crosses_at is not None for passage in planned) < crossings:
        lane = int(np.argmin(free_at))
        t, way, speed = free_at[lane] + random.exponential(0.5), random.choice([-1, 1]), random.uniform(0.6, 1.6)
        for place in range(count := int(random.integers(1, 7))):
            ys, pauses = np.array([-REACH_M, REACH_M]), np.zeros(1)
            if place == count - 1 and random.random() < 0.15:
                ys, pauses = (
                    np.array([-REACH_M, 0.08, -0.08, 0.08, random.choice([-1, 1]) * REACH_M]),
                    np.r_[0, 1, 1, 0],
                )
            times = t + np.r_[0, np.cumsum(np.abs(np.diff(ys)) / speed + pauses)]
            crosses_at = float(np.interp(0.2, ys[-2:], times[-2:])) if ys[-1] > 0 else None
            planned.append(Passage(times, way * ys, LANES[lane] + random.uniform(-0.05, 0.05), crosses_at))
            t, free_at[lane] = t + random.uniform(0.65, 1.4) / speed, times[-1] - 0.8 / speed
    return sorted(planned, key=lambda passage: passage.times[0])


def busy_door(library: Library, seed: int, planned: list[Passage]) -> Scene:
    room, starts = Room(np.array([1.0, 1.0, 4.0])), [passage.times[0] for passage in planned]
    for side in (-1, 1):
        room.build(blob((side * 3.1, 0, 1.5), (4, 0.15, 3)))

    @lru_cache(64)
    def walker(number: int) -> tuple[Person, Piece | None]:
        own = np.random.default_rng([library.held_out, seed, number])
        return random_person(own, library), library.make(own, clutter.suitcase) if own.random() < 0.2 else None

    def at(t: float) -> tuple[list[Actor], list[Thing]]:
        actors, props = [], []
        for number in range(bisect_left(starts, t - LONGEST_S), bisect_left(starts, t)):
            times, ys, x, _ = planned[number]
            if t < times[-1]:
                (person, luggage), y = walker(number), float(np.interp(t, times, ys))
                heading = 90 * np.sign(ys[-1] if t > times[-2] else -ys[0])
                actors.append(act(person, postures.walking(y, 0.8), np.array([x, y]), heading, id=number + 1))
                if luggage:
                    behind = rigid(turn(heading), (x, y, 0)) @ rigid(np.eye(3), (-0.35, 0.22, 0))
                    props.append(Thing(luggage.mesh, behind, person.darkness))
        return actors, props

    return Scene(room.things, {"door": camera_pose((0, 0, CAMERA_HEIGHT_M), 90, 90)}, at)
