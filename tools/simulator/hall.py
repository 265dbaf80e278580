"""The demo's scene: people cross a hall, and one of them falls, lies there and gets up."""

from __future__ import annotations

import math
from functools import cache

import numpy as np

from depthwatch.pipeline.geometry import camera_pose, rigid, turn
from depthwatch.tools.simulator import clutter, furniture, postures
from depthwatch.tools.simulator.actors import Actor, Person, act, random_darkness, random_person
from depthwatch.tools.simulator.filming import Scene
from depthwatch.tools.simulator.library import Library
from depthwatch.tools.simulator.mesh import blob
from depthwatch.tools.simulator.render import Thing
from depthwatch.tools.simulator.room import Room

SIZE = np.array([12.0, 6.0, 3.0])
CAMERAS = {"west": camera_pose((2.4, 0.2, 2.6), 42, 28), "east": camera_pose((9.6, 0.2, 2.6), 138, 28)}
LANES = ((2.9, 0.9), (3.5, -0.75), (4.1, 1.05), (4.7, -0.85))  # y, and metres a second along x
GAP_M = 2.4  # between the walkers of a lane, on average
LAP_S, FALL_AT_S, FALL_TAKES_S, RISE_AT_S = 60.0, 8.0, 1.2, 20.0
SHAPES = """
[lines.middle]
points = [[6.0, 5.2], [6.0, 2.5]]

[zones.centre]
points = [[4.5, 2.5], [7.5, 2.5], [7.5, 5.2], [4.5, 5.2]]
"""
FALL_PLACE = np.array([5.8, 2.0])


def hall(library: Library, seed: int) -> Scene:
    random, room = np.random.default_rng(seed), Room(SIZE)
    for pose, length in room.wall_frames():
        room.build(blob((-0.1, 0, SIZE[2] / 2), (0.2, length, SIZE[2])), pose)
    for maker, x in ((furniture.cabinet, 4.0), (furniture.sofa, 6.2), (furniture.stand, 7.8), (clutter.suitcase, 8.5)):
        room.put(library.make(random, maker), rigid(turn(-90), (x, 5.6, 0)), random_darkness(random, 0))
    faller = random_person(random, library, adult=True)._replace(worn=[], darkness=random_darkness(random, 0))
    lying = postures.lying(random, faller.body)

    @cache
    def walker(number: int) -> tuple[Person, float, bool]:
        own = np.random.default_rng([seed, number])
        return random_person(own, library), own.uniform(-0.8, 0.8), own.random() < 0.75

    def at(t: float) -> tuple[list[Actor], list[Thing]]:
        actors = []
        for lane, (y, speed) in enumerate(LANES):
            last = int((abs(speed) * t + SIZE[0]) / GAP_M)
            for rank in range(max(last - int(SIZE[0] / GAP_M), 0), last + 1):
                number = rank * len(LANES) + lane
                person, lead, comes = walker(number % 200)
                gone = abs(speed) * t + SIZE[0] - rank * GAP_M + lead
                if comes and 0.3 < gone < SIZE[0] - 0.3:
                    place = np.array([gone if speed > 0 else SIZE[0] - gone, y])
                    actors.append(
                        act(person, postures.walking(gone, 0.8), place, 0 if speed > 0 else 180, id=number + 2)
                    )
        moment = t % LAP_S
        down = np.clip(min((moment - FALL_AT_S) / FALL_TAKES_S, (RISE_AT_S - moment) / 3 + 1), 0, 1)
        posture = postures.blend(postures.walking(0, 0), lying, math.sin(down * math.pi / 2) ** 2)
        return [*actors, act(faller, posture, FALL_PLACE, 15, id=1)], []

    return Scene(room.things, CAMERAS, at)
