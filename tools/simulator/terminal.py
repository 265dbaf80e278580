"""The demo's cameras: two over the hall, and seven over an airport queue to its east."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from depthwatch.pipeline.frames import Array, Frame
from depthwatch.pipeline.geometry import camera_pose, rigid
from depthwatch.tools.simulator import hall
from depthwatch.tools.simulator.airport import covered_queue
from depthwatch.tools.simulator.filming import CAMERA, FRAME_RATE, Crew, Scene
from depthwatch.tools.simulator.library import Library

QUEUE_AT = np.array([14.5, -0.3, 0])
QUEUE_RATE = FRAME_RATE / 4  # so that a laptop can render it all


def layout() -> tuple[dict[str, Array], list[list[float]]]:
    """Each camera's pose, and the queue's outline."""
    scene, zone = covered_queue(Library(), 0)
    poses = {name.replace("camera", "queue"): rigid(np.eye(3), QUEUE_AT) @ pose for name, pose in scene.poses.items()}
    return hall.CAMERAS | poses, (np.array(zone) + QUEUE_AT[:2]).round(2).tolist()


class SimulatedCamera:
    """One camera of a scene, as a source for the daemon. Its frames claim the `pose`, wherever it really is."""

    camera = CAMERA

    def __init__(self, scene: Scene, name: str, seconds: float, rate: float, pose: Array) -> None:
        self._crew, self._name, self._seconds, self._rate, self._pose = (
            Crew(scene, 0, [name]),
            name,
            seconds,
            rate,
            pose,
        )
        self._crew.depth(name, 0.0)  # compiles the renderer before the clock starts

    def frames(self, start: float) -> Iterator[Frame]:
        index = int(np.ceil(max(start, 0) * self._rate))
        while (t := index / self._rate) < self._seconds:
            yield Frame(t, self._crew.depth(self._name, t), self._pose)
            index += 1


def open_camera(name: str, seconds: float, pose: dict[str, Any]) -> SimulatedCamera:
    if name in hall.CAMERAS:
        return SimulatedCamera(hall.hall(Library(), 0), name, seconds, FRAME_RATE, camera_pose(**pose))
    scene = covered_queue(Library(), 0).scene
    return SimulatedCamera(scene, name.replace("queue", "camera"), seconds, QUEUE_RATE, camera_pose(**pose))
