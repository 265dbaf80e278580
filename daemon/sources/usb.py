"""The depth cameras on the USB buses, as the kernel lists them. This needs no driver and no permission."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import NamedTuple

DEVICES, NODES = Path("/sys/bus/usb/devices"), Path("/dev/bus/usb")
ORBBEC = "2bc5"
OPENNI2_VENDORS = ("1d27", ORBBEC)
NO_PERMISSION = "this user may not open it: install firmware_config/60-depthwatch.rules, join the group video, replug"


class Plug(NamedTuple):
    """`port` is like usb-1-2.3: bus 1, then the socket on each hub. It survives a replug, and `address` does not."""

    port: str
    scheme: str
    vendor: str
    model: str
    bus: int
    address: int
    mbit_s: float

    @property
    def permitted(self) -> bool:
        return os.access(NODES / f"{self.bus:03d}/{self.address:03d}", os.R_OK | os.W_OK)


def plugs() -> list[Plug]:
    found = []
    for folder in sorted(DEVICES.glob("*-*")):
        try:
            vendor, bus, address, speed = (_field(folder, name) for name in ("idVendor", "busnum", "devnum", "speed"))
            model = _field(folder, "product") if (folder / "product").exists() else "depth camera"
        except OSError:  # an interface, or unplugged this moment
            continue
        if scheme := "openni2" if vendor in OPENNI2_VENDORS else "realsense" if "RealSense" in model else None:
            found.append(Plug(f"usb-{folder.name}", scheme, vendor, model, int(bus), int(address), float(speed)))
    return found


def port_of_uri(uri: str) -> str | None:
    """An OpenNI2 URI ends in @bus/address."""
    return next((plug.port for plug in plugs() if uri.endswith(f"@{plug.bus}/{plug.address}")), None)


def port_of_path(physical_port: str) -> str | None:
    """librealsense gives a path in sysfs, or with its libusb backend bus-port-address."""
    found = re.search(r"/(\d+-[\d.]+):\d|^(\d+-[\d.]+)-\d+$", physical_port)
    return f"usb-{found[1] or found[2]}" if found else None


def why_absent(scheme: str) -> str:
    barred = [plug.port for plug in plugs() if plug.scheme == scheme and not plug.permitted]
    return f"not found; there is a camera on {barred[0]}, but {NO_PERMISSION}" if barred else "not attached, or in use"


def _field(folder: Path, name: str) -> str:
    return (folder / name).read_text(encoding="utf-8", errors="replace").strip()
