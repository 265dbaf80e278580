"""RealSense cameras and their .bag and .db3 files. Only a worker imports this: the driver can hang or crash."""

from __future__ import annotations

import itertools
import logging
import math
import os
import tempfile
import time
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import pyrealsense2 as rs

from depthwatch.daemon.sources import usb
from depthwatch.daemon.sources.kinds import FIRST_FRAMES, Attached, CameraTrouble, Span, choose_mode, in_order
from depthwatch.daemon.sources.options import SourceOptions
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import Array, Camera, Frame

IDEAL_SIZE = 848, 480  # the whole field of view of a D400
CLOCK_WRAP_S = 2**32 / 1e6
FILE_WAIT_MS = 100

log = logging.getLogger(__name__)


class RealSenseFile:
    has_poses = False

    def __init__(self, options: SourceOptions) -> None:
        self._options = options
        times = [frame.t for frame in itertools.islice(self.frames(), FIRST_FRAMES)]
        if not times:
            raise InputError(f"{options.source}: it has no depth frames")
        self.span = Span.of(times, seconds=self._seconds)

    def frames(self, start: float = -math.inf) -> Iterator[Frame]:
        return in_order(unwrapped(self._play()), self._options.source)

    def _play(self) -> Iterator[Frame]:
        try:
            pipeline, config = rs.pipeline(_context()), rs.config()
            config.enable_device_from_file(self._options.source, repeat_playback=False)
            config.enable_stream(rs.stream.depth)
            # Once started in real time, it would drop frames.
            playback = config.resolve(pipeline).get_device().as_playback()
            playback.set_real_time(False)
            profile = pipeline.start(config)
            self._seconds = playback.get_duration().total_seconds()
            sensor, stream = _depth_streams(profile.get_device())[0][0], profile.get_stream(rs.stream.depth)
            self.camera = _camera(sensor, stream, self._options)
            try:
                while True:
                    stopped = playback.current_status() == rs.playback_status.stopped
                    came, frames = pipeline.try_wait_for_frames(FILE_WAIT_MS)
                    if came:
                        yield Frame(frames.get_depth_frame().timestamp / 1000, _pixels(frames.get_depth_frame()), None)
                    elif stopped:
                        return
            finally:
                pipeline.stop()
        except RuntimeError as error:
            raise InputError(f"{self._options.source}: cut short, damaged or without depth ({_cause(error)})") from None


class RealSenseCamera:
    """It opens the depth stream of the depth sensor. A pipeline could start others."""

    def __init__(self, options: SourceOptions) -> None:
        try:
            self._device: Any = next(
                (device for device, it in _devices() if options.name in (it.serial, it.port)), None
            )
            if self._device is None:
                raise CameraTrouble(usb.why_absent("realsense"))
            modes = {_mode(stream): (sensor, stream) for sensor, stream in _depth_streams(self._device)}
            self._sensor, stream = choose_mode(modes, options, IDEAL_SIZE)
            self.camera, self._queue = _camera(self._sensor, stream, options), rs.frame_queue(1)
            self._sensor.open(stream)
            self._sensor.start(self._queue)
            if (_info(self._device, rs.camera_info.usb_type_descriptor) or "").startswith("2"):
                log.warning("%s is on USB 2, and gives %dx%d at %d a second", options.source, *_mode(stream))
        except RuntimeError as error:
            raise CameraTrouble(f"its depth stream does not start: {_cause(error)}") from None

    def read(self, seconds: float) -> Frame | None:
        try:
            came, frame = self._queue.try_wait_for_frame(round(seconds * 1000))
            if not (came or self._device.is_connected()):
                raise CameraTrouble("unplugged")
            return Frame(time.monotonic(), _pixels(frame), None) if came else None
        except RuntimeError as error:
            raise CameraTrouble(_cause(error)) from None


def attached(_library: object) -> list[Attached]:
    return [listed for _, listed in _devices()]


def unwrapped(frames: Iterator[Frame]) -> Iterator[Frame]:
    """The camera's own clock starts again every 71.6 minutes."""
    laps, before = 0, -math.inf
    for frame in frames:
        laps += before - frame.t > CLOCK_WRAP_S / 2
        before = frame.t
        yield frame._replace(t=round(frame.t + laps * CLOCK_WRAP_S, 6))


@cache
def _context() -> Any:
    os.environ.setdefault("HOME", tempfile.gettempdir())  # a service may have none, and the driver needs one
    try:
        return rs.context('{"dds": {"enabled": false}}')  # no search for cameras on the network
    except RuntimeError as error:
        raise InputError(f"the RealSense driver does not start; it needs netlink sockets ({_cause(error)})") from None


def _devices() -> Iterator[tuple[Any, Attached]]:
    devices = _context().query_devices()
    for index in range(len(devices)):
        try:
            device = devices[index]
        except RuntimeError:  # one that is barred or busy must not hide the others
            continue
        model, serial = _info(device, rs.camera_info.name), _info(device, rs.camera_info.serial_number)
        port = usb.port_of_path(_info(device, rs.camera_info.physical_port) or "")
        yield device, Attached(model or "RealSense", serial, port)


def _info(device: Any, field: Any) -> str | None:
    return device.get_info(field) if device.supports(field) else None


def _depth_streams(device: Any) -> list[tuple[Any, Any]]:
    streams = [(sensor, stream) for sensor in device.query_sensors() for stream in sensor.profiles]
    return [
        (sensor, it) for sensor, it in streams if (it.stream_type(), it.format()) == (rs.stream.depth, rs.format.z16)
    ]


def _mode(stream: Any) -> tuple[int, int, int]:
    video = stream.as_video_stream_profile()
    return video.width(), video.height(), video.fps()


def _camera(sensor: Any, stream: Any, options: SourceOptions) -> Camera:
    if not (options.depth_scale or sensor.supports(rs.option.depth_units)):
        raise InputError(f"{options.source}: it gives no depth unit; pass --depth-scale, in metres per unit")
    # The driver's numbers are float32, in which a millimetre is 0.00100000005.
    unit = options.depth_scale or float(f"{sensor.get_option(rs.option.depth_units):.6g}")
    lens = stream.as_video_stream_profile().get_intrinsics()
    fx, fy, cx, cy = (round(value, 3) for value in (lens.fx, lens.fy, lens.ppx, lens.ppy))
    return options.adjust(Camera(lens.width, lens.height, fx, fy, cx, cy, unit))


def _pixels(frame: Any) -> Array:
    """A copy, because the driver stops when 16 of its frames are held."""
    return np.array(frame.get_data(), np.uint16)


def _cause(error: Exception) -> str:
    return " ".join(str(error).split())[:200]
