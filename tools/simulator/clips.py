"""Short clips of random rooms, from cameras of every kind and mounting: what the models learn from."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from depthwatch.pipeline.frames import Array, Camera, Frame
from depthwatch.pipeline.geometry import camera_pose, rigid, turn
from depthwatch.tools.labels import Clip, FrameLabels
from depthwatch.tools.simulator.actors import perform
from depthwatch.tools.simulator.casting import Casting
from depthwatch.tools.simulator.furniture import Random
from depthwatch.tools.simulator.library import Library
from depthwatch.tools.simulator.mesh import blob
from depthwatch.tools.simulator.render import Canvas, Thing
from depthwatch.tools.simulator.room import Room, random_room
from depthwatch.tools.simulator.sensor import random_sensor, sense

CLIPS_PER_ROOM = 6
FIXED_SHARE = 0.35
FIXED_FRAMES = 3
ROBOT = Camera(320, 240, 285.0, 285.0, 159.5, 119.5, mount="moving")
Cast = Callable[[Casting], None]


def room_clips(library: Library, seed: int, index: int, cast: Cast = Casting.anyone) -> Iterator[Clip]:
    """The clips of one room. They depend on nothing but the arguments, so rooms can be made in any order."""
    random = np.random.default_rng([library.held_out, seed, index])
    room = random_room(random, library)
    for _ in range(CLIPS_PER_ROOM):
        focal = random.uniform(255, 298) if random.random() < 0.7 else random.uniform(175, 255)
        fixed = random.random() < FIXED_SHARE
        camera = Camera(320, 240, focal, focal, 159.5, 119.5, mount="fixed" if fixed else "moving")
        canvas = Canvas(camera, _mounting(random, room, random.random()))
        yield Clip(camera, _film(random, library, room, canvas, cast))


def robot_still(library: Library, seed: int, index: int) -> tuple[Frame, FrameLabels]:
    """A minute apart, and each in a room of its own."""
    random = np.random.default_rng([library.held_out, seed, index])
    room = random_room(random, library)
    ((frame, labels),) = _film(random, library, room, Canvas(ROBOT, _mounting(random, room, 0.0)), Casting.mostly_low)
    return frame._replace(t=60.0 * index), labels


def _mounting(random: Random, room: Room, kind: float) -> Array:
    """As `kind` goes from 0 to 1: on a robot or a shelf, high on a wall, overhead."""
    if kind < 0.55:
        height = random.uniform(0.4, 1.6)
        pitch = random.uniform(-6, 12) if random.random() < 0.55 else random.uniform(5, 20 + 8 * height)
    elif kind < 0.9:
        height, pitch = random.uniform((1.7, 12), (2.9, 50))
    else:
        height, pitch = random.uniform(2.4, 4.0), min(random.uniform(55, 105), 90)
    for _ in range(30):
        spot = random.beta(*((2, 2) if pitch > 55 else (0.5, 0.5)), 2) * room.size[:2]
        if room.is_free(spot[None], 0.15, above=height - 0.4):
            break
    across, along = room.size[1::-1] / 2 - spot[::-1]
    yaw = np.degrees(np.arctan2(across, along)) + random.normal(0, 18)
    roll = random.uniform(-180, 180) if random.random() < 0.05 else random.normal(0, 4)
    return camera_pose((*spot, height), yaw, pitch, roll)


def _film(random: Random, library: Library, room: Room, empty: Canvas, cast: Cast) -> list[tuple[Frame, FrameLabels]]:
    """A fixed camera's later frames have a background. Whoever is in the first frame may still be there."""
    ceiling = max(room.size[2], empty.pose[2, 3] + 0.1)
    empty.draw(Thing(blob((*room.size[:2] / 2, ceiling + 0.05), (*room.size[:2], 0.1)), np.eye(4), np.zeros(4)))
    lasting = Casting(random, library, room, empty)
    for _ in range(random.poisson(0.7)):
        lasting.loose_thing()
    for thing in room.things + lasting.props:
        empty.draw(thing)

    # The pose that the analysis is told is a little off, as a real calibration is.
    told = empty.pose @ rigid(turn(*random.normal(0, 0.5, 3)), (0, 0, 0))
    told[2, 3] += random.normal(0, 0.015)
    sensor, frames, casting = random_sensor(random), [], None
    for t in range(FIXED_FRAMES if empty.camera.mount == "fixed" else 1):
        if casting is not None and random.random() < 0.15:
            sway = np.array([*random.normal(0, random.choice([0.005, 0.05]), 2), 0])
            casting.actors = [actor.shifted(sway) for actor in casting.actors]
        else:
            casting = lasting.afresh()
            if t or empty.camera.mount == "moving" or random.random() < 0.6:
                cast(casting)
        canvas = empty.copy()
        for prop in casting.props:
            canvas.draw(prop)
        labels = perform(canvas, casting.actors)
        frames.append((Frame(float(t), sense(canvas, sensor, random), told), labels))
    return frames
