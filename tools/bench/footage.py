"""Simulated frames to measure on: eight cameras around the airport queue. They are rendered once and kept."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np

from depthwatch.pipeline.frames import Array, Camera, Frame

CAMERAS, RATE, FRAMES, START_S = 8, 30, 45, 6.0
VGA, HD = Camera(640, 480, 570.0, 570.0, 319.5, 239.5), Camera(1280, 720, 900.0, 900.0, 639.5, 359.5)
APART_M = 20.0


class Footage(NamedTuple):
    """For each camera, `depths` has two frames of the empty scene and then the crowd."""

    camera: Camera
    poses: Array
    depths: Array

    def pose(self, number: int) -> Array:
        """Further cameras watch copies of the queue."""
        pose = self.poses[number % CAMERAS].copy()
        pose[0, 3] += APART_M * (number // CAMERAS)
        return pose

    def depth(self, number: int, index: int, empty: bool = False) -> Array:
        """After a second of the empty scene, the crowd plays forwards and backwards for ever."""
        count = self.depths.shape[1] - 2
        step = abs((index + count - 1) % (2 * count - 2) - count + 1)
        return self.depths[number % CAMERAS, index % 2 if empty or index < RATE else 2 + step]

    def frames(self, count: int, rate: float = RATE, number: int = 0) -> Iterator[Frame]:
        pose, stride = self.pose(number), round(RATE / rate)
        return (Frame(index / rate, self.depth(number, index * stride), pose) for index in range(count))


def footage(camera: Camera = VGA) -> Footage:
    """Another process renders, so that this one shares no library's memory with a daemon that it measures."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "depthwatch")
    path = cache / f"bench-{version('depthwatch')}-{camera.width}.npz"
    if not path.exists():
        cache.mkdir(parents=True, exist_ok=True)
        subprocess.run([sys.executable, "-m", __name__, str(camera.width), str(path)], check=True)
    with np.load(path) as arrays:
        return Footage(camera, arrays["poses"], arrays["depths"])


def _render(camera: Camera, path: Path) -> None:
    from depthwatch.pipeline.geometry import camera_pose
    from depthwatch.tools.progress import counted
    from depthwatch.tools.simulator.airport import covered_queue
    from depthwatch.tools.simulator.filming import Crew
    from depthwatch.tools.simulator.library import Library

    scene, zone = covered_queue(Library(), 0)
    east, north = np.max(zone, axis=0)
    scene = scene._replace(poses=scene.poses | {"camera-8": camera_pose((east + 1, north / 2, 2.3), 180, 23)})
    crowd, empty = Crew(scene, 0, camera=camera), Crew(scene._replace(at=lambda _: ([], [])), 0, camera=camera)
    shots = [
        (empty, 0.0),
        (empty, 1.0),
        *((crowd, START_S + index / RATE) for index in range(FRAMES if camera == VGA else 10)),
    ]
    depths = [[crew.depth(name, t) for name in scene.poses] for crew, t in counted(shots, "Rendering", len(shots))]
    np.savez(
        draft := path.with_suffix(".part.npz"),
        poses=np.array(list(scene.poses.values())),
        depths=np.stack(depths, axis=1),
    )
    draft.replace(path)


if __name__ == "__main__":
    _render(VGA if sys.argv[1] == str(VGA.width) else HD, Path(sys.argv[2]))
