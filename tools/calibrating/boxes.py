"""Listens to a hub's boxes for a while, and places them from the people whom they both see."""

from __future__ import annotations

import contextlib
import logging
import time
from collections import defaultdict
from typing import Any

import numpy as np

from depthwatch.daemon.hub.inbox import Inbox
from depthwatch.daemon.hub.messages import Plan, Tracks
from depthwatch.daemon.site import Site
from depthwatch.pipeline.calibration.network import Placement
from depthwatch.pipeline.calibration.whole_site import place_together
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.footprint import Footprint
from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.geometry import heading_between
from depthwatch.pipeline.hub.placing import BoxSurvey
from depthwatch.pipeline.hub.stream import HEIGHT, SEEN, STATE, X, Y
from depthwatch.pipeline.hub.timeline import STEP_S, Timeline
from depthwatch.tools.progress import counted

USUAL_S, CONNECT_S, MAX_INSTANTS = 60.0, 10.0, 600

log = logging.getLogger(__name__)


def place_boxes(site: Site, seconds: float | None) -> list[dict[str, Any]]:
    """A row for each box. One that is not placed has a `problem`."""
    surveys = _listen(site, seconds or USUAL_S)
    placed = place_together(surveys, {name: box.pose for name, box in site.boxes.items() if box.position})
    silent = "no tracks came from it; is it running, with share_tracks = true?"
    return [{"box": name, **_row(*placed.get(name, (None, silent)))} for name in site.boxes]


def as_text(rows: list[dict[str, Any]]) -> str:
    lines = []
    for row in rows:
        lines.append(row["box"])
        if row["problem"]:
            lines.append(f"  NOT CALIBRATED: {row['problem']}")
            continue
        lines.append(f"  at x {row['position'][0]:.2f}, y {row['position'][1]:.2f}, yaw {row['yaw']:.1f}°")
        if row["shared_sightings"]:
            lines.append(
                f"  people: residual {100 * row['people_residual']:.1f} cm over {row['shared_sightings']} sightings"
            )
    return "\n".join(lines)


def _row(placement: Placement | None, problem: str | None) -> dict[str, Any]:
    if problem or not placement:
        return {"pose": None, "problem": problem}
    pose = placement.pose
    keys = {"position": (pose[:2, 3].round(3) + 0.0).tolist(), "yaw": round(heading_between(np.eye(4), pose), 2) + 0.0}
    figures = {"shared_sightings": placement.sightings, "people_residual": round(min(placement.residual, 99), 4)}
    return {"pose": pose.round(7).tolist(), "problem": None, **keys, **figures}


def _listen(site: Site, seconds: float) -> dict[str, BoxSurvey]:
    assert site.mqtt
    log.info("Listening for %g s, or until Ctrl-C. Walk to and fro in each overlap between two boxes.", seconds)
    timeline, steps = Timeline(site.boxes, time.monotonic()), round(seconds / STEP_S)
    heads, footprints, number = defaultdict[str, list[Array]](list), dict[str, list[Footprint]](), 0
    with contextlib.closing(Inbox(site.mqtt, site.boxes)) as inbox, contextlib.suppress(KeyboardInterrupt):
        for step in counted(range(steps), "Listening", steps):
            time.sleep(STEP_S)
            if inbox.trouble and not heads and step >= min(CONNECT_S / STEP_S, steps - 1):
                raise InputError(f"{site.mqtt.url}: {inbox.trouble}")
            for box, arrival, message in inbox.take():
                if isinstance(message, Tracks):
                    timeline.add(box, arrival, message.report())
                elif isinstance(message, Plan):
                    footprints[box] = [it.footprint() for it in message.cameras.values() if it]
            for _, reports in timeline.instants(time.monotonic()):
                number += 1
                for box, report in reports.items() if number % -(-steps // MAX_INSTANTS) == 0 else ():
                    if report:
                        seen = report.tracks[report.tracks[:, STATE] == SEEN]
                        heads[box].append(np.column_stack([np.full(len(seen), number), seen[:, [X, Y, HEIGHT]]]))
    return {
        box: BoxSurvey(np.concatenate(heads[box]), footprints[box])
        for box in site.boxes
        if heads[box] and footprints.get(box)
    }
