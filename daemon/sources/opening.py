"""Opens any source in this process. Drivers are imported only when they are needed."""

from __future__ import annotations

import math
import pkgutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from depthwatch.daemon.extras import require
from depthwatch.daemon.sources.formats import format_of
from depthwatch.daemon.sources.kinds import Live, Reel
from depthwatch.daemon.sources.options import SourceOptions
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import Frame

READERS = {"openni2": "oni_file:OniFile", "realsense": "realsense:RealSenseFile", "ros": "ros_bag:RosBag"}
CAMERAS = {"openni2": "openni_camera:OpenNiCamera", "realsense": "realsense:RealSenseCamera", "feed": "feed:FedCamera"}


class Placed:
    """A file, with the pose that the user gave for it."""

    def __init__(self, reel: Reel, options: SourceOptions) -> None:
        self.camera, self.span, self.has_poses = reel.camera, reel.span, reel.has_poses
        self._reel, self._options = reel, options

    def frames(self, start: float = -math.inf) -> Iterator[Frame]:
        return (self._options.place(frame, self.camera) for frame in self._reel.frames(start))


def open_reel(fields: dict[str, Any]) -> Reel:
    options = SourceOptions(**fields)
    kind = format_of(Path(options.source))
    if kind != "ros" and (options.topic or options.world_frame):
        raise InputError(f"{options.source}: not a ROS bag, so it has no topic or world frame to choose")
    if kind == "folder":
        from depthwatch.daemon.sources.folder import Recording  # a live camera's worker needs no PNG decoder

        return Placed(Recording(Path(options.source), options), options)
    return Placed(driver_part(kind, READERS[kind], options.source)(options), options)


def open_live(options: SourceOptions) -> Live:
    return driver_part(str(options.scheme), CAMERAS[str(options.scheme)], options.source)(options)


def driver_part(extra: str, name: str, purpose: str) -> Any:
    if extra != "feed":
        require(extra, purpose)
    try:
        return pkgutil.resolve_name(f"{__package__}.{name}")
    except ImportError as error:
        raise InputError(f"{purpose}: its driver does not load ({error}); see docs/cameras.md") from None
