"""Live cameras through OpenNI2, found by serial or by USB port."""

from __future__ import annotations

import contextlib
import ctypes
import socket
import time
from pathlib import Path
from typing import Any

from primesense.utils import OpenNIError

from depthwatch.daemon.sources import usb
from depthwatch.daemon.sources.kinds import Attached, CameraTrouble, choose_mode
from depthwatch.daemon.sources.openni import UNITS, DepthStream, cause_of, is_mirrored, load_library
from depthwatch.daemon.sources.openni_binding import c_api, openni2
from depthwatch.daemon.sources.options import SourceOptions
from depthwatch.pipeline.frames import Frame

# The analysis reads no finer than this, and it takes a quarter of the bus that 640x480 does.
IDEAL_SIZE = 320, 240
IN_USE = "in use by depthwatch"
TURN_WAIT_S = 3.0


class OpenNiCamera:
    def __init__(self, options: SourceOptions) -> None:
        load_library(options.library)
        with _turn():
            self._claim, self._device = _find(options.name)
            try:
                self._stream = self._start(options)
            except (OpenNIError, CameraTrouble) as error:
                self._device.close()
                self._claim.close()
                raise CameraTrouble(f"its depth stream does not start: {cause_of(error)}") from None
        self.camera = self._stream.camera

    def read(self, seconds: float) -> Frame | None:
        try:
            read = self._stream.read(seconds)
        except (OpenNIError, ValueError) as error:
            raise CameraTrouble(cause_of(error)) from None
        if read is None and self._device.uri not in _uris():
            raise CameraTrouble("unplugged")
        return read and Frame(time.monotonic(), read[1], None)

    def _start(self, options: SourceOptions) -> DepthStream:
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
        return DepthStream(handle, options, is_mirrored(handle))


def attached(library: Path | None) -> list[Attached]:
    load_library(library)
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
        raise CameraTrouble(usb.NO_PERMISSION if barred else f"it does not open: {cause_of(error)}") from None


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
        serial = device.get_property(c_api.ONI_DEVICE_PROPERTY_SERIAL_NUMBER, ctypes.c_char * 256).value
    except OpenNIError:
        return None
    return serial.decode(errors="replace") if serial.strip(b"0") else None
