"""The demo's site: a simulated hall and an airport queue side by side, with a site file that its page may change."""

from __future__ import annotations

import logging
import socket
import tempfile
from functools import partial
from pathlib import Path

import tomlkit

from depthwatch.daemon.instants import window_of
from depthwatch.daemon.plans import SourcePlan
from depthwatch.daemon.service import Service
from depthwatch.daemon.site import Site
from depthwatch.pipeline.geometry import pose_keys
from depthwatch.tools.simulator import hall, terminal
from depthwatch.tools.simulator.filming import FRAME_RATE

USUAL_PORT = 8080

log = logging.getLogger(__name__)


def run_demo(seconds: float, fast: bool) -> None:
    story = "Simulated cameras watch a queue and a hall for %g s. Someone falls at %g s, and again every %g s."
    log.info(story, seconds, hall.FALL_AT_S, hall.LAP_S)
    poses, zone = terminal.layout()
    terminal.open_camera("west", 0, pose_keys(poses["west"]))  # compiles once, and not in every worker
    cameras = {name: {"source": "simulator", **pose_keys(pose)} for name, pose in poses.items()}
    site = {"name": "demo", "summary_s": 10, "heartbeat_s": 5, "cameras": cameras}
    site |= {"web": {"port": _free_port(), "preview": True}}
    queue = {"zones": {"security": {"points": zone, "kind": "queue", "max_length": 65}}}
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "site.toml")).write_text(tomlkit.dumps(site) + hall.SHAPES + tomlkit.dumps(queue))
        Service(path, fast, partial(_plans, seconds)).run()


def _plans(seconds: float, site: Site) -> dict[str, SourcePlan]:
    opener, window = f"{terminal.__name__}:{terminal.open_camera.__name__}", window_of(1 / FRAME_RATE)
    poses = site.model_dump(include={"cameras": {"__all__": {"position", "yaw", "pitch", "roll"}}})["cameras"]
    return {name: SourcePlan(opener, [name, seconds, pose], window) for name, pose in poses.items()}


def _free_port() -> int:
    try:
        socket.create_server(("127.0.0.1", USUAL_PORT)).close()
    except OSError:
        return 0
    return USUAL_PORT
