"""Films a scene that changes over time, with several fixed cameras in one world frame."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

import numpy as np

from depthwatch.pipeline.frames import Array, Camera, Frame
from depthwatch.tools.labels import FrameLabels
from depthwatch.tools.simulator.actors import Actor
from depthwatch.tools.simulator.performance import perform
from depthwatch.tools.simulator.render import Canvas, Thing
from depthwatch.tools.simulator.sensor import Sensor

FRAME_RATE = 10
CAMERA = Camera(320, 240, 285.0, 285.0, 159.5, 119.5)


class Scene(NamedTuple):
    """`at` gives the people, and the things that move with them, at a time."""

    things: list[Thing]
    poses: dict[str, Array]
    at: Callable[[float], tuple[list[Actor], list[Thing]]]
    sensor: Sensor = Sensor()


class Crew:
    def __init__(self, scene: Scene, seed: int, cameras: Collection[str] | None = None) -> None:
        self._scene, self._seed = scene, seed
        self._empty = {name: Canvas(CAMERA, scene.poses[name]) for name in cameras or scene.poses}
        for canvas in self._empty.values():
            for thing in scene.things:
                canvas.draw(thing)

    def shoot(self, t: float) -> dict[str, tuple[Frame, FrameLabels]]:
        (actors, props), shots = self._scene.at(t), {}
        for name, empty in self._empty.items():
            canvas, number = empty.copy(), list(self._scene.poses).index(name)
            for prop in props:
                canvas.draw(prop)
            random = np.random.default_rng([self._seed, number, round(t * 1000)])
            depth, labels = perform(canvas, actors, self._scene.sensor._replace(seed=number), random)
            shots[name] = Frame(t, depth, empty.pose), labels
        return shots


class SimulatedCamera:
    """One camera of a scene, as a source for the daemon."""

    camera = CAMERA

    def __init__(self, scene: Scene, name: str, seconds: float) -> None:
        self._crew, self._name, self._seconds = Crew(scene, 0, [name]), name, seconds
        self._crew.shoot(0.0)  # compiles the renderer before the clock starts

    def frames(self, start: float) -> Iterator[Frame]:
        index = math.ceil(max(start, 0) * FRAME_RATE)
        while index / FRAME_RATE < self._seconds:
            yield self._crew.shoot(index / FRAME_RATE)[self._name][0]
            index += 1
