"""Cameras and .oni files through OpenNI2. Only a worker imports this: the driver can hang or crash."""

from __future__ import annotations

import contextlib
import ctypes
import itertools
import math
import socket
import sysconfig
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from primesense import _openni2, openni2
from primesense.utils import InitializationError, OpenNIError

from depthwatch.daemon.sources import usb
from depthwatch.daemon.sources.kinds import FIRST_FRAMES, Attached, CameraTrouble, Span, choose_mode, in_order
from depthwatch.daemon.sources.options import SourceOptions
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import Array, Camera, Frame

UNITS = {openni2.PIXEL_FORMAT_DEPTH_1_MM.value: 0.001, openni2.PIXEL_FORMAT_DEPTH_100_UM.value: 0.0001}
# The analysis reads no finer than this, and it takes a quarter of the bus that 640x480 does.
IDEAL_SIZE = 320, 240
IN_USE = "in use by depthwatch"
FILE_WAIT_S, TURN_WAIT_S = 2.0, 3.0
SYSTEM_LIBRARIES = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH") or ""), Path("/usr/local/lib")


class _Stream:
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


class OniFile:
    has_poses = False

    def __init__(self, options: SourceOptions) -> None:
        _load(options.library)
        self._options = options
        times = [frame.t for frame in itertools.islice(self.frames(), FIRST_FRAMES)]
        self.span = Span.of(times, frames=self._count)

    def frames(self, start: float = -math.inf) -> Iterator[Frame]:
        """Always from the first: the driver's seek can hang."""
        return in_order(self._play(), self._options.source)

    def _play(self) -> Iterator[Frame]:
        path = self._options.source
        try:
            # Opened by its descriptor, because the driver crashes on a name with an accent.
            with Path(path).open("rb") as file, openni2.Device(b"/proc/self/fd/%d" % file.fileno()) as device:
                if not device.has_sensor(openni2.SENSOR_DEPTH):
                    raise InputError(f"{path}: it has no depth stream")
                device.playback.set_repeat_enabled(False)
                device.playback.set_speed(-1.0)  # a frame for each read
                with device.create_depth_stream() as handle:
                    stream = _Stream(handle, self._options, _is_mirrored(handle))
                    self.camera, self._count = stream.camera, handle.get_number_of_frames()
                    handle.start()
                    for index in range(max(self._count, 1)):
                        if not (read := stream.read(FILE_WAIT_S)):
                            raise InputError(f"{path}: cut short or damaged after {index} of {self._count} frames")
                        yield Frame(*read, None)
        except (OpenNIError, ValueError):
            raise InputError(f"{path}: cut short or damaged; OpenNI2 cannot play it") from None


class OpenNiCamera:
    def __init__(self, options: SourceOptions) -> None:
        _load(options.library)
        with _turn():
            self._claim, self._device = _find(options.name)
            try:
                self._stream = self._start(options)
            except (OpenNIError, CameraTrouble) as error:
                self._device.close()
                self._claim.close()
                raise CameraTrouble(f"its depth stream does not start: {_cause(error)}") from None
        self.camera = self._stream.camera

    def read(self, seconds: float) -> Frame | None:
        try:
            read = self._stream.read(seconds)
        except (OpenNIError, ValueError) as error:
            raise CameraTrouble(_cause(error)) from None
        if read is None and self._device.uri not in _uris():
            raise CameraTrouble("unplugged")
        return read and Frame(time.monotonic(), read[1], None)

    def _start(self, options: SourceOptions) -> _Stream:
        handle = self._device.create_stream(openni2.SENSOR_DEPTH)
        usable = [mode for mode in handle.get_sensor_info().videoModes if mode.pixelFormat.value in UNITS]
        # Millimetres come last, and so win: the finer unit ends at 6.5 m.
        usable.sort(key=lambda mode: UNITS[mode.pixelFormat.value])
        mode = choose_mode({(m.resolutionX, m.resolutionY, m.fps): m for m in usable}, options, IDEAL_SIZE)
        if bytes(mode) != bytes(handle.get_video_mode()):
            handle.set_video_mode(mode)
        with contextlib.suppress(OpenNIError):  # some cameras refuse, and some agree and stay mirrored
            handle.set_mirroring_enabled(False)
        handle.start()
        return _Stream(handle, options, _is_mirrored(handle))


def attached(library: Path | None) -> list[Attached]:
    _load(library)
    found = []
    with _turn():
        for uri in _uris():
            try:
                claim, device = _open(uri)
                with claim, device:
                    model = f"{device.device_info.vendor.decode()} {device.device_info.name.decode()}"
                    found.append(Attached(model, _serial(device), usb.port_of_uri(uri.decode())))
            except CameraTrouble as trouble:
                found.append(Attached("OpenNI2 camera", None, usb.port_of_uri(uri.decode()), str(trouble)))
    return found


def _load(library: Path | None) -> None:
    folders = [library] if library else SYSTEM_LIBRARIES
    file = next((file for folder in folders for file in sorted(folder.glob("libOpenNI2.so*"))), None)
    if file is None:
        cure = "name the folder that holds it" if library else "run apt install libopenni2-0, or pass --library FOLDER"
        raise InputError(f"{folders[0]}: no libOpenNI2.so; {cure}")
    openni2._dll_name = file.name
    try:
        openni2.initialize(str(file.parent))
    except InitializationError as error:
        raise InputError(f"{file}: {_cause(error)}") from None


def _find(name: str) -> tuple[socket.socket, Any]:
    """The URI changes at each replug, and a serial can be read only from an open device."""
    troubles = []
    for uri in _uris():
        by_port = name.startswith("usb-")
        if by_port and usb.port_of_uri(uri.decode()) != name:
            continue
        try:
            claim, device = _open(uri)
        except CameraTrouble as trouble:
            if by_port or str(trouble) != IN_USE:
                troubles.append(str(trouble) if by_port else f"not found; the camera at {uri.decode()}: {trouble}")
            continue
        if by_port or _serial(device) == name:
            return claim, device
        device.close()
        claim.close()
    raise CameraTrouble(troubles[0] if troubles else usb.why_absent("openni2"))


def _uris() -> list[bytes]:
    return openni2.Device.enumerate_uris()


def _open(uri: bytes) -> tuple[socket.socket, Any]:
    """A camera that another worker streams from is left alone."""
    if not (claim := _lock(uri)):
        raise CameraTrouble(IN_USE)
    try:
        return claim, openni2.Device(uri)
    except OpenNIError as error:
        claim.close()
        barred = any(not plug.permitted for plug in usb.plugs() if plug.port == usb.port_of_uri(uri.decode()))
        raise CameraTrouble(usb.NO_PERMISSION if barred else f"it does not open: {_cause(error)}") from None


def _lock(name: bytes) -> socket.socket | None:
    """A name that all users of the box share, and that is free again when its holder dies."""
    lock = socket.socket(socket.AF_UNIX)
    try:
        lock.bind(b"\0depthwatch-openni2 " + name[:80])
    except OSError:
        lock.close()
        return None
    return lock


def _turn() -> socket.socket:
    """The driver fails when two processes open cameras at once."""
    deadline = time.monotonic() + TURN_WAIT_S
    while not (lock := _lock(b"opening")):
        if time.monotonic() > deadline:
            raise CameraTrouble("waiting for another camera to open")
        time.sleep(0.05)
    return lock


def _serial(device: Any) -> str | None:
    try:
        serial = device.get_property(_openni2.ONI_DEVICE_PROPERTY_SERIAL_NUMBER, ctypes.c_char * 256).value
    except OpenNIError:
        return None
    return serial.decode(errors="replace") if serial.strip(b"0") else None


def _is_mirrored(stream: Any) -> bool:
    try:
        return stream.get_mirroring_enabled()
    except OpenNIError:  # a driver that knows nothing of mirroring does none
        return False


def _focal(side: int, field_of_view: float) -> float:
    return round(side / 2 / math.tan(field_of_view / 2), 3)


def _cause(error: Exception) -> str:
    text = getattr(error, "message", None) or str(error)
    return " ".join((text.decode(errors="replace") if isinstance(text, bytes) else text).split())
