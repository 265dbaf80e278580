"""What goes into the analysis and what comes out. Workers import this, so it must stay free of numba."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from depthwatch.pipeline.errors import InputError

Array = NDArray[Any]
Job = Literal["people", "fallen"]
JOBS: tuple[Job, ...] = ("people", "fallen")
Problem = Literal["no frames", "covered", "no floor", "moved", "not located"]

MIN_RANGE_M = 0.3
MAX_RANGE_M = 5.5
MAX_CAMERAS = 32
MAX_SIDE = 4096
HEAT_CELL_M = 0.25
MAX_DISTANCE_M = 10_000  # kernels work in float32, which still has millimetres here
MIN_HEIGHT_M, MAX_HEIGHT_M = 0.05, 20


@dataclass(frozen=True)
class Camera:
    """A pinhole depth camera. `depth_scale` is metres per unit of the depth image.

    With a `depth_bias` of a, b and c, a reading of z metres is truly z (1 + a + b z + c z z).
    """

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    depth_scale: float = 0.001
    mount: Literal["fixed", "moving"] = "fixed"
    depth_bias: tuple[float, ...] = (0.0, 0.0, 0.0)

    def __post_init__(self) -> None:
        object.__setattr__(self, "depth_bias", tuple(self.depth_bias))

    def checked(self, where: object) -> Camera:
        """Refuses values that no camera has, such as a focal length in millimetres."""
        limits = {"width": (16, MAX_SIDE), "height": (16, MAX_SIDE), "depth_scale": (1e-5, 0.05)}
        for axis, side in (("x", self.width), ("y", self.height)):
            limits |= {f"f{axis}": (side / 5, side * 10), f"c{axis}": (1, side)}
        for name, (least, most) in limits.items():
            if not least <= (value := getattr(self, name)) <= most:
                unit = "metres per unit" if name == "depth_scale" else "pixels"
                raise InputError(f"{where}: {name}: expected {unit}, from {least:g} to {most:g}, got {value!r:.20}")
        return self


def millimetres(depth: Array, metres_per_unit: float) -> Array:
    """As uint16, with 0 for whatever is not a depth that fits."""
    if depth.dtype == np.uint16 and metres_per_unit == 0.001:
        return depth
    with np.errstate(all="ignore"):
        scaled = np.rint(depth * np.float32(1000 * metres_per_unit))
    return np.where((scaled > 0) & (scaled < 65536), scaled, 0).astype(np.uint16)


class Frame(NamedTuple):
    """`depth` is uint16, 0 where there is no reading. `pose` is 4x4, optical frame to world, or None if unknown.

    The pose of a moving camera that is not `located` is in the robot's own frame.
    """

    t: float
    depth: Array
    pose: Array | None
    located: bool = True


class Detection(NamedTuple):
    """A person's place on the floor, the height of their highest part, and the cameras that see them."""

    x: float
    y: float
    height: float
    score: float
    cameras: tuple[str, ...] = ()


class News(NamedTuple):
    """An event, before it has an id and a time."""

    type: str
    fields: dict[str, Any]


@dataclass(frozen=True)
class Finding:
    """One job's result at one instant. The `unknown` cameras should have contributed, and could not.

    Unless it is `located`, its places are in a robot's own frame.
    """

    detections: list[Detection]
    unknown: tuple[str, ...]
    located: bool = True

    @property
    def cannot_tell(self) -> bool:
        """Seeing nobody means nothing while a camera is blind."""
        return bool(self.unknown) and not self.detections

    def count(self, camera: str) -> int | None:
        return None if camera in self.unknown else self._counts[camera]

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(chain.from_iterable(found.cameras for found in self.detections))
