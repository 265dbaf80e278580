"""The process that takes the analysis's place at a hub."""

from __future__ import annotations

import select
import time
from typing import Any

import numpy as np

from depthwatch.daemon.children import Channel, Message, serve, showing_life
from depthwatch.daemon.hub.inbox import Inbox
from depthwatch.daemon.hub.messages import Falls, Health, Plan, Shared, Tracks
from depthwatch.daemon.hub.site_plan import SitePlan
from depthwatch.daemon.reporter import TICK_S, Reporter, brief_of, run_name
from depthwatch.daemon.site import Site
from depthwatch.daemon.trimming import trim
from depthwatch.pipeline.geometry import moved
from depthwatch.pipeline.hub.echoes import Call
from depthwatch.pipeline.hub.timeline import STEP_S, Timeline
from depthwatch.pipeline.hub.watch import HubWatch, warm_up


class Joiner:
    def __init__(self, supervisor: Channel, site: Site, start: Message) -> None:
        assert site.mqtt
        self._supervisor, self._epoch, self._timeline = supervisor, start["epoch"], Timeline(site.boxes, start["t"])
        self._watch = HubWatch({name: box.pose for name, box in site.boxes.items()}, brief_of(site), run_name())
        self._reporter = Reporter(supervisor, site, self._watch, start, self._figures)
        self._inbox, self._health = Inbox(site.mqtt, site.boxes), dict[str, Health]()
        plan = SitePlan(self._watch, site.boxes)
        self._answers = {"people": self._people, "plan": plan.told}

    def run(self) -> None:
        looked_at = alive_at = 0.0
        while True:
            if select.select([self._supervisor], [], [], max(looked_at + STEP_S / 2 - time.monotonic(), 0))[0]:
                self._reporter.obey(self._supervisor.receive(), self._answers)
            if (now := time.monotonic()) < looked_at + STEP_S / 2:
                continue
            looked_at = now
            for box, arrival, message in self._inbox.take():
                self._hear(box, arrival - self._epoch, message)
            for t, reports in self._timeline.instants(now - self._epoch):
                self._reporter.tell(t, self._watch.update(t, reports))
            for owed in self._watch.alarms.owed(now):
                self._inbox.command(*owed)
            if now - alive_at >= TICK_S:  # its clock may stand still while it waits for a replay
                alive_at = now
                self._supervisor.send("alive")

    def _hear(self, box: str, arrival: float, message: Shared) -> None:
        if isinstance(message, Tracks):
            self._timeline.add(box, arrival, message.report())
        elif isinstance(message, Plan):
            self._watch.map(box, {name: it.footprint() if it else None for name, it in message.cameras.items()})
        elif isinstance(message, Health):
            self._health[box] = message
        elif isinstance(message, Falls):
            calls = []
            for it in message.alarms:
                x, y, _ = moved(self._watch.poses[box] if it.located else np.eye(4), np.array([it.x, it.y, 0])).tolist()
                calls.append(Call(it.alarm, it.state, x, y, it.located, it.test))
            self._reporter.tell(t := self._reporter.t, self._watch.alarms.hear(t, box, calls))

    def _people(self, _: Message) -> dict[str, Any]:
        tracks, sees_all = self._watch.told_tracks(), self._watch.down and not any(self._watch.down.values())
        return {"people": tracks if tracks or sees_all else None, "robots": {}}

    def _figures(self) -> dict[str, dict[str, Any]]:
        return {
            name: {"dropped": self._inbox.dropped[name], "late": stream.late}
            | (self._health[name].model_dump() if name in self._health else {})
            for name, stream in self._timeline.streams.items()
        }


def main(supervisor: Channel) -> None:
    site = Site.model_validate_json(supervisor.receive()["site"])
    supervisor.send("loaded")
    with showing_life(supervisor):
        warm_up()
    trim()
    supervisor.send("ready")
    Joiner(supervisor, site, supervisor.receive()).run()


if __name__ == "__main__":
    serve(main)
