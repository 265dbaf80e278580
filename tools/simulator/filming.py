"""Films a scene that changes over time, with several fixed cameras in one world frame."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from depthwatch.pipeline.frames import Array, Camera, Frame
from depthwatch.tools.labels import FrameLabels
from depthwatch.tools.simulator.actors import Actor
from depthwatch.tools.simulator.performance import perform
from depthwatch.tools.simulator.render import Canvas, Thing
from depthwatch.tools.simulator.sensor import Sensor, sense

FRAME_RATE = 10
CAMERA = Camera(320, 240, 285.0, 285.0, 159.5, 119.5)


class Scene(NamedTuple):
    """`at` gives the people, and the things that move with them, at a time."""

    things: list[Thing]
    poses: dict[str, Array]
    at: Callable[[float], tuple[list[Actor], list[Thing]]]
    sensor: Sensor = Sensor()


class Crew:
    def __init__(
        self, scene: Scene, seed: int, cameras: Collection[str] | None = None, camera: Camera = CAMERA
    ) -> None:
        self._scene, self._seed = scene, seed
        self._empty = {name: Canvas(camera, scene.poses[name]) for name in cameras or scene.poses}
        for canvas in self._empty.values():
            for thing in scene.things:
                canvas.draw(thing)

    def shoot(self, t: float) -> dict[str, tuple[Frame, FrameLabels]]:
        (actors, props), shots = self._scene.at(t), {}
        for name, empty in self._empty.items():
            canvas, sensor, random = self._set_up(name, t, props)
            depth, labels = perform(canvas, actors, sensor, random)
            shots[name] = Frame(t, depth, empty.pose), labels
        return shots

    def depth(self, name: str, t: float) -> Array:
        """The same image, without the cost of labels."""
        actors, props = self._scene.at(t)
        return sense(*self._set_up(name, t, [*props, *(thing for actor in actors for thing in actor.things)]))

    def _set_up(self, name: str, t: float, things: list[Thing]) -> tuple[Canvas, Sensor, np.random.Generator]:
        canvas, number = self._empty[name].copy(), list(self._scene.poses).index(name)
        for thing in things:
            canvas.draw(thing)
        random = np.random.default_rng([self._seed, number, round(t * 1000)])
        return canvas, self._scene.sensor._replace(seed=number), random
