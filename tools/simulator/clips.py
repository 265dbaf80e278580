"""Short clips of random rooms, from cameras of every kind and mounting: what the models learn from."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from depthwatch.pipeline.frames import Array, Camera, Frame
from depthwatch.pipeline.geometry import camera_pose, rigid, turn
from depthwatch.tools.labels import Clip, FrameLabels
from depthwatch.tools.simulator.airport import airport_queue
from depthwatch.tools.simulator.casting import Casting
from depthwatch.tools.simulator.filming import CAMERA, Crew
from depthwatch.tools.simulator.furniture import Random
from depthwatch.tools.simulator.library import Library
from depthwatch.tools.simulator.mesh import blob
from depthwatch.tools.simulator.performance import perform
from depthwatch.tools.simulator.render import Canvas, Thing
from depthwatch.tools.simulator.room import Room, random_room
from depthwatch.tools.simulator.sensor import Sensor, random_sensor

CLIPS_PER_ROOM = 6
FIXED_SHARE = 0.35
FIXED_FRAMES = 3
ROBOT = replace(CAMERA, mount="moving")
Cast = Callable[[Casting], None]


def room_clips(library: Library, seed: int, index: int, cast: Cast, sensor: Sensor | None = None) -> Iterator[Clip]:
    """The clips of one room. They depend on nothing but the arguments, so rooms can be made in any order.

    Unless a `sensor` is given, each clip has a random one.
    """
    random = np.random.default_rng([library.held_out, seed, index])
    room = random_room(random, library)
    for _ in range(CLIPS_PER_ROOM):
        focal = random.uniform(255, 298) if random.random() < 0.7 else random.uniform(175, 255)
        fixed = random.random() < FIXED_SHARE
        camera = Camera(320, 240, focal, focal, 159.5, 119.5, mount="fixed" if fixed else "moving")
        canvas = Canvas(camera, _mounting(random, room, random.random()))
        yield Clip(f"room {index}", camera, _film(random, library, room, canvas, cast, sensor or random_sensor(random)))


def queue_clips(library: Library, seed: int, index: int) -> Iterator[Clip]:
    """Two moments of an airport queue, from each of its cameras. Half of the queues are first seen empty."""
    random = np.random.default_rng([library.held_out, seed, index])
    scene = airport_queue(library, int(random.integers(2**31)))
    scene = scene._replace(sensor=random_sensor(random)) if random.random() < 0.4 else scene
    opening = [Crew(scene._replace(at=lambda _: ([], [])), index).shoot(0.0)] if random.random() < 0.5 else []
    crew = Crew(scene, index)
    shots = opening + [crew.shoot(t) for t in (1.0, random.uniform(3, 40))]
    for name in scene.poses:
        yield Clip(f"queue {index}", CAMERA, [shot[name] for shot in shots])


def robot_still(library: Library, seed: int, index: int) -> tuple[Frame, FrameLabels]:
    """A minute apart, and each in a room of its own."""
    random = np.random.default_rng([library.held_out, seed, index])
    room = random_room(random, library)
    canvas = Canvas(ROBOT, _mounting(random, room, 0.0))
    ((frame, labels),) = _film(random, library, room, canvas, Casting.mostly_low, random_sensor(random))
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
        centred = 2.0 if pitch > 55 else 0.5
        spot = random.beta(centred, centred, 2) * room.size[:2]
        if room.is_free(spot[None], 0.15, above=height - 0.4):
            break
    across, along = room.size[1::-1] / 2 - spot[::-1]
    yaw = np.degrees(np.arctan2(across, along)) + random.normal(0, 18)
    roll = random.uniform(-180, 180) if random.random() < 0.05 else random.normal(0, 4)
    return camera_pose((*spot, height), yaw, pitch, roll)


def _film(
    random: Random, library: Library, room: Room, empty: Canvas, cast: Cast, sensor: Sensor
) -> list[tuple[Frame, FrameLabels]]:
    """A fixed camera's later frames have a background. Whoever is in the first frame may still be there."""
    ceiling = max(room.size[2], empty.pose[2, 3] + 0.1)
    empty.draw(Thing(blob((*room.size[:2] / 2, ceiling + 0.05), (*room.size[:2], 0.1)), np.eye(4), np.zeros(4)))
    lasting = Casting(random, library, room, empty)
    for _ in range(random.poisson(0.7)):
        lasting.loose_thing()
    for thing in room.things + lasting.props:
        empty.draw(thing)

    # The pose that the analysis is told is a little off, as a real calibration is.
    error = random.choice([0.4, 0.4, 0.4, 1.2])
    told = empty.pose @ rigid(turn(*random.normal(0, error, 3)), (0, 0, 0))
    told[2, 3] += random.normal(0, 0.035 * error)
    frames, casting = [], None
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
        depth, labels = perform(canvas, casting.actors, sensor, random)
        frames.append((Frame(float(t), depth, told), labels))
    return frames
