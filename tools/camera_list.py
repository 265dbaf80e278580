"""Says which cameras are attached, and what stands in the way of each. All of it can be pasted into a site file."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import tomlkit

from depthwatch.daemon.children import Child
from depthwatch.daemon.sources import usb
from depthwatch.daemon.sources.kinds import Attached
from depthwatch.daemon.sources.options import DRIVERS

PATIENCE_S = 20.0
USB_2_MBIT_S = 480
# What a camera takes of its bus, in Mbit/s. A PrimeSense reserves its share whatever it sends.
DEMAND = {"openni2": 130, "realsense": 200}
USABLE_SHARE = 0.6


def describe_cameras(library: Path | None) -> str:
    plugs = {plug.port: plug for plug in usb.plugs()}
    blocks, notes = list[str](), list(_overloads(list(plugs.values())))
    for scheme in DRIVERS:
        found, failure = _ask(scheme, library)
        unlisted = [
            plug for plug in plugs.values() if plug.scheme == scheme and plug.port not in {it.port for it in found}
        ]
        found += [Attached(plug.model, None, plug.port, failure or _why_unlisted(plug, library)) for plug in unlisted]
        notes += [failure] if failure and not unlisted else []
        for camera in found:
            shared = sum(other.serial == camera.serial for other in found) > 1
            camera = camera._replace(serial=None) if shared else camera
            blocks.append(_block(len(blocks) + 1, scheme, camera, plugs.get(camera.port or ""), library))
    return "\n".join([*(blocks or ["# No depth camera is attached."]), *(f"# {note}" for note in notes)])


def _ask(scheme: str, library: Path | None) -> tuple[list[Attached], str | None]:
    child = Child("depthwatch.daemon.sources.roll_call")
    child.send("list", scheme=scheme, library=library)
    answer = child.receive_within(PATIENCE_S)
    child.reap()
    if answer["kind"] == "cameras":
        return [Attached(*camera) for camera in answer["cameras"]], None
    return [], answer.get("why", f"the {scheme} driver hangs or crashes; unplug its cameras, and plug them in again")


def _why_unlisted(plug: usb.Plug, library: Path | None) -> str:
    if not plug.permitted:
        return usb.NO_PERMISSION
    if plug.vendor == usb.ORBBEC and not library:
        return "an Orbbec needs its maker's OpenNI2: pass --library with the folder of its libOpenNI2.so"
    return "its driver does not list it; another program may hold it"


def _block(number: int, scheme: str, camera: Attached, plug: usb.Plug | None, library: Path | None) -> str:
    facts = [camera.model, f"serial {camera.serial}" if camera.serial else "no serial of its own"]
    facts += [f"port {plug.port}", f"bus {plug.bus} at {plug.mbit_s:g} Mbit/s"] if plug else []
    comments = [", ".join(facts), *filter(None, [camera.trouble, plug and _too_slow(plug)])]
    if not (name := camera.serial or camera.port):
        return "".join(f"# {line}\n" for line in [*comments, "it has neither a serial nor a port to be named by"])
    keys = {"source": f"{scheme}:{name}"} | (
        {"library": str(library.absolute())} if library and scheme == "openni2" else {}
    )
    return "".join(f"# {line}\n" for line in comments) + f"[cameras.camera-{number}]\n{tomlkit.dumps(keys)}"


def _too_slow(plug: usb.Plug) -> str | None:
    if plug.mbit_s < USB_2_MBIT_S:
        return "that is too slow for depth: change the cable or the hub"
    if plug.scheme == "realsense" and plug.mbit_s == USB_2_MBIT_S:
        return "it came up as USB 2, with fewer modes: use a USB 3 port and cable, and push the plug in quickly"
    return None


def _overloads(plugs: list[usb.Plug]) -> Iterator[str]:
    buses = defaultdict(list)
    for plug in plugs:
        buses[plug.bus].append(plug)
    for bus, cameras in buses.items():
        room = USABLE_SHARE * max(USB_2_MBIT_S, *(plug.mbit_s for plug in cameras))
        if (demand := sum(DEMAND[plug.scheme] for plug in cameras)) > room:
            yield (
                f"Bus {bus} is overloaded: its {len(cameras)} cameras need about {demand} Mbit/s, and it carries about "
                f"{room:.0f}. Move some to another bus; a hub adds none."
            )
