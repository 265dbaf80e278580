"""What a user says about one source, in the site file or on the command line."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, ValidationInfo, model_validator

from depthwatch.daemon.sections import Metres, Section, SitePath, beside_site_file
from depthwatch.pipeline.frames import MAX_HEIGHT_M, MIN_HEIGHT_M, Array, Camera, Frame
from depthwatch.pipeline.geometry import camera_pose

DRIVERS = ("openni2", "realsense")
LIVE = (*DRIVERS, "feed")
Degrees = Annotated[float, Field(ge=-360, le=360)]


def _address(source: str, info: ValidationInfo) -> str:
    scheme, colon, name = source.partition(":")
    scheme, name = scheme.lower(), name.strip()
    if not (colon and scheme in LIVE):
        return str(beside_site_file(Path(source), info))
    if not name or not name.isprintable():
        expected = "the path of a socket" if scheme == "feed" else "a serial or USB port (see `depthwatch cameras`)"
        raise ValueError(f"expected {expected} after {scheme}:")
    return f"{scheme}:{beside_site_file(Path(name), info) if scheme == 'feed' else name}"


class SourceOptions(Section):
    source: Annotated[str, AfterValidator(_address)]
    mount: Literal["fixed", "moving"] | None = None
    intrinsics: list[float] | None = Field(default=None, min_length=4, max_length=4)
    depth_scale: float | None = Field(default=None, ge=1e-5, le=1)
    topic: str | None = None
    world_frame: str | None = None
    library: SitePath | None = None
    resolution: list[int] | None = Field(default=None, min_length=2, max_length=2)
    fps: int | None = Field(default=None, ge=1, le=90)

    position: list[Metres] | None = Field(default=None, min_length=3, max_length=3)
    yaw: Degrees = 0.0
    pitch: Degrees = 0.0
    roll: Degrees = 0.0
    depth_bias: list[Annotated[float, Field(ge=-0.5, le=0.5)]] = Field(default=[0.0] * 3, min_length=3, max_length=3)

    @model_validator(mode="after")
    def _is_coherent(self) -> SourceOptions:
        if self.position is None and (self.yaw or self.pitch or self.roll):
            raise ValueError("yaw, pitch and roll need a position")
        if self.position and not MIN_HEIGHT_M <= self.position[2] <= MAX_HEIGHT_M:
            raise ValueError(f"position: expected x, y and a height of {MIN_HEIGHT_M} to {MAX_HEIGHT_M} metres")
        if (self.resolution or self.fps) and self.scheme not in DRIVERS:
            raise ValueError("resolution and fps are for openni2: and realsense: cameras")
        if (self.topic or self.world_frame) and self.scheme:
            raise ValueError("topic and world_frame are for ROS bags")
        return self

    @property
    def scheme(self) -> str | None:
        """None for a file or a folder."""
        scheme, colon, _ = self.source.partition(":")
        return scheme if colon and scheme in LIVE else None

    @property
    def name(self) -> str:
        """The serial, the port or the path."""
        return self.source.partition(":")[2] if self.scheme else self.source

    @cached_property
    def pose(self) -> Array | None:
        """In the world for a fixed camera, and on the robot for a moving one."""
        return camera_pose(self.position, self.yaw, self.pitch, self.roll) if self.position else None

    def adjust(self, camera: Camera) -> Camera:
        """The user's word beats the source's."""
        fx, fy, cx, cy = self.intrinsics or (camera.fx, camera.fy, camera.cx, camera.cy)
        camera = replace(camera, fx=fx, fy=fy, cx=cx, cy=cy, depth_bias=tuple(self.depth_bias))
        return replace(camera, mount=self.mount or camera.mount).checked(self.source)

    def place(self, frame: Frame, camera: Camera) -> Frame:
        if self.pose is None or (camera.mount == "moving" and frame.pose is not None and frame.located):
            return frame
        return frame._replace(pose=self.pose, located=camera.mount == "fixed")
