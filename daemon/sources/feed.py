"""The daemon's end of a `feed:` source: a local socket on which `Feeder` sends frames."""

from __future__ import annotations

import logging
import os
import select
import socket
import time
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from depthwatch.daemon.sources.kinds import CameraTrouble
from depthwatch.daemon.sources.options import SourceOptions
from depthwatch.models.validation import explained
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import MAX_SIDE, Array, Camera, Frame, millimetres
from depthwatch.pipeline.geometry import checked_pose

FIRST_WAIT_S, MAX_AGE_S, COMPLAIN_EVERY_S = 2.0, 1.0, 60.0
MAX_PATH_BYTES, MAX_HEADER_BYTES = 107, 4096
Side = Annotated[int, Field(ge=16, le=MAX_SIDE)]

log = logging.getLogger(__name__)


class Header(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    shape: tuple[Side, Side]
    dtype: Literal["uint16", "float32"]
    intrinsics: tuple[float, float, float, float]
    depth_scale: float = Field(gt=0, le=1)
    pose: list[float] | None = Field(min_length=16, max_length=16)
    taken_at: float


class FedCamera:
    """The first frame says what the camera is. A bad frame is dropped, with a line in the log."""

    def __init__(self, options: SourceOptions) -> None:
        self._options, self._link, self._complained_at = options, _listen(Path(options.name)), -np.inf
        self._adjusted = lru_cache(1)(options.adjust)
        try:
            received = self._receive(FIRST_WAIT_S)
        except InputError as error:
            raise CameraTrouble(str(error)) from None
        if not received:
            raise CameraTrouble("nothing is feeding it")
        self.camera = received[0]
        self._first: Frame | None = received[1]._replace(depth=received[1].depth.copy())

    def read(self, seconds: float) -> Frame | None:
        first, self._first = self._first, None
        try:
            received = self._receive(0 if first else seconds)
        except InputError as error:
            if time.monotonic() > self._complained_at + COMPLAIN_EVERY_S:
                log.warning("%s; the frame is dropped", error)
                self._complained_at = time.monotonic()
            return None
        if received and received[0] != self.camera:
            raise CameraTrouble("the size or the intrinsics of its frames changed")
        return received[1] if received else first

    def _receive(self, seconds: float) -> tuple[Camera, Frame] | None:
        """The newest of those that wait."""
        text, descriptors = None, list[int]()
        try:
            while select.select([self._link], [], [], seconds if text is None else 0)[0]:
                while descriptors:
                    os.close(descriptors.pop())
                text, descriptors, _, _ = socket.recv_fds(self._link, MAX_HEADER_BYTES, 1)
            return None if text is None else self._unpack(text, descriptors)
        finally:
            while descriptors:
                os.close(descriptors.pop())

    def _unpack(self, text: bytes, descriptors: list[int]) -> tuple[Camera, Frame]:
        where = self._options.source
        with explained(where):
            header = Header.model_validate_json(text)
        depth, unit = _room(header.shape, header.dtype), self._options.depth_scale or header.depth_scale
        if not descriptors or os.fstat(descriptors[0]).st_size != depth.nbytes:
            raise InputError(f"{where}: the pixels do not fit the frame's size")
        os.preadv(descriptors[0], [depth.data.cast("B")], 0)
        if depth.dtype != np.uint16:
            depth, unit = millimetres(depth, unit), 0.001
        camera = self._adjusted(Camera(header.shape[1], header.shape[0], *header.intrinsics, unit, "moving"))
        pose = None if header.pose is None else checked_pose(np.reshape(header.pose, (4, 4)), where)
        # A simulator or a replay has a clock of its own, whose times say nothing of a frame's age.
        age = time.time() - header.taken_at
        return camera, Frame(time.monotonic() - (age if 0 <= age <= MAX_AGE_S else 0), depth, pose)


@lru_cache(1)
def _room(shape: tuple[int, int], dtype: str) -> Array:
    """For one frame after another, since fresh pages cost more than the reading."""
    return np.empty(shape, dtype)


@cache
def _listen(path: Path) -> socket.socket:
    """Only this user and group may send."""
    if len(os.fsencode(path)) > MAX_PATH_BYTES:
        raise InputError(f"feed:{path}: the path of a socket may have at most {MAX_PATH_BYTES} bytes")
    link = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    try:
        if path.is_socket():
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as probe:
                if probe.connect_ex(str(path)) == 0:
                    raise CameraTrouble("in use by depthwatch")
            path.unlink()
        path.parent.mkdir(parents=True, exist_ok=True)
        os.fchmod(link.fileno(), 0o600)
        link.bind(str(path))
        path.chmod(0o660)
    except OSError as error:
        cause = "another file has that name" if path.exists() and not path.is_socket() else error.strerror
        raise InputError(f"feed:{path}: {cause}") from None
    return link
