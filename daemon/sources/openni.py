"""What OpenNI2's cameras and files share. Only a worker imports this: the driver can hang or crash."""

from __future__ import annotations

import math
import sysconfig
from pathlib import Path
from typing import Any

import numpy as np
from primesense.utils import InitializationError, OpenNIError

from depthwatch.daemon.sources.openni_binding import openni2
from depthwatch.daemon.sources.options import SourceOptions
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import Array, Camera

UNITS = {openni2.PIXEL_FORMAT_DEPTH_1_MM.value: 0.001, openni2.PIXEL_FORMAT_DEPTH_100_UM.value: 0.0001}
SYSTEM_LIBRARIES = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH") or ""), Path("/usr/local/lib")


class DepthStream:
    """A depth stream whose frames are unmirrored."""

    def __init__(self, stream: Any, options: SourceOptions, mirrored: bool) -> None:
        self.handle, self._mirrored, mode = stream, mirrored, stream.get_video_mode()
        width, height, unit = (
            mode.resolutionX,
            mode.resolutionY,
            options.depth_scale or UNITS.get(mode.pixelFormat.value),
        )
        if not unit:
            raise InputError(f"{options.source}: it holds raw disparities, and depth in millimetres is needed")
        fields = stream.get_horizontal_fov(), stream.get_vertical_fov()
        if not (options.intrinsics or all(0.1 < field < 3 for field in fields)):
            raise InputError(f"{options.source}: it gives no field of view; pass --intrinsics FX FY CX CY")
        fx, fy = options.intrinsics[:2] if options.intrinsics else map(_focal, (width, height), fields)
        self.camera = options.adjust(Camera(width, height, fx, fy, (width - 1) / 2, (height - 1) / 2, unit))

    def read(self, seconds: float) -> tuple[float, Array] | None:
        # After an unplug, reading without waiting first never returns.
        if openni2.wait_for_any_stream([self.handle], seconds) is None:
            return None
        with self.handle.read_frame() as frame:
            left, top = (frame.cropOriginX, frame.cropOriginY) if frame.croppingEnabled else (0, 0)
            rows = np.frombuffer(frame.get_buffer_as_uint16(), np.uint16)[: frame.height * frame.stride // 2]
            depth = np.zeros((self.camera.height, self.camera.width), np.uint16)
            picture = rows.reshape(frame.height, -1)[:, : frame.width]
            depth[top : top + frame.height, left : left + frame.width] = picture
            return frame.timestamp / 1e6, depth[:, ::-1] if self._mirrored else depth


def load_library(library: Path | None) -> None:
    folders = [library] if library else SYSTEM_LIBRARIES
    file = next((file for folder in folders for file in sorted(folder.glob("libOpenNI2.so*"))), None)
    if file is None:
        cure = "name the folder that holds it" if library else "run apt install libopenni2-0, or pass --library FOLDER"
        raise InputError(f"{folders[0]}: no libOpenNI2.so; {cure}")
    openni2._dll_name = file.name
    try:
        openni2.initialize(str(file.parent))
    except InitializationError as error:
        raise InputError(f"{file}: {cause_of(error)}") from None


def is_mirrored(stream: Any) -> bool:
    try:
        return stream.get_mirroring_enabled()
    except OpenNIError:  # a driver that knows nothing of mirroring does none
        return False


def _focal(side: int, field_of_view: float) -> float:
    return round(side / 2 / math.tan(field_of_view / 2), 3)


def cause_of(error: Exception) -> str:
    text = getattr(error, "message", None) or str(error)
    return " ".join((text.decode(errors="replace") if isinstance(text, bytes) else text).split())
