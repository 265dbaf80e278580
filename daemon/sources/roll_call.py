"""The process that asks one driver for its cameras."""

from __future__ import annotations

from pathlib import Path

from depthwatch.daemon.children import Channel, serve
from depthwatch.daemon.sources.opening import driver_part

LISTS = {"openni2": "openni_camera:attached", "realsense": "realsense:attached"}


def main(parent: Channel) -> None:
    order = parent.receive()
    attached = driver_part(order["scheme"], LISTS[order["scheme"]], f"{order['scheme']} cameras")
    parent.send("cameras", cameras=attached(order["library"] and Path(order["library"])))


if __name__ == "__main__":
    serve(main)
