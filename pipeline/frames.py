"""What goes into the analysis and what comes out. Workers import this, so it must stay free of numba."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from numpy.typing import NDArray

Array = NDArray[Any]
Job = Literal["people", "fallen"]
JOBS: tuple[Job, ...] = ("people", "fallen")

MIN_RANGE_M = 0.3
MAX_RANGE_M = 5.5
MAX_CAMERAS = 32


@dataclass(frozen=True)
class Camera:
    """A pinhole depth camera. `depth_scale` is metres per unit of the depth image."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    depth_scale: float = 0.001
    mount: Literal["fixed", "moving"] = "fixed"


class Frame(NamedTuple):
    """`depth` is uint16, 0 where there is no reading. `pose` is 4x4, optical frame to world, or None if unknown."""

    t: float
    depth: Array
    pose: Array | None


class Detection(NamedTuple):
    """A person's place on the floor, the height of their highest part, and the cameras that see them."""

    x: float
    y: float
    height: float
    score: float
    cameras: tuple[str, ...] = ()


@dataclass(frozen=True)
class Finding:
    """One job's result at one instant. The `unknown` cameras should have contributed, and could not."""

    detections: list[Detection]
    unknown: tuple[str, ...]

    @property
    def cannot_tell(self) -> bool:
        """Seeing nobody means nothing while a camera is blind."""
        return bool(self.unknown) and not self.detections

    def count(self, camera: str) -> int | None:
        return None if camera in self.unknown else sum(camera in found.cameras for found in self.detections)
