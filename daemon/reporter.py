"""The watching process's side of its talk with the supervisor: news, sums, and answers."""

from __future__ import annotations

import math
import uuid
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from depthwatch.daemon.children import Channel, Message
from depthwatch.daemon.site import Site
from depthwatch.pipeline.counting.layout import Line, Zone
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import News
from depthwatch.pipeline.site_watch import Brief, SiteWatch

TICK_S, POSITIONS_S = 1.0, 0.2
MAX_POSITIONS = 1000
Answers = Mapping[str, Callable[[Message], dict[str, Any]]]


class Reporter:
    def __init__(
        self, supervisor: Channel, site: Site, watch: SiteWatch, start: Message, figures: Callable[[], Any]
    ) -> None:
        """`figures` gives what is new of each source's health."""
        self._supervisor, self._watch, self._figures = supervisor, watch, figures
        self.t = self._ticked_at = start["t"]
        self._positions_at = -math.inf if site.mqtt and site.mqtt.positions else math.inf
        for name, fields in start["alarms"].items():
            watch.alarms.restore(start["t"], name, fields, start["now"] - fields["at"])

    def tell(self, t: float, news: Iterable[News]) -> None:
        self.t = t
        for each in news:
            self._supervisor.send("news", t=t, news=each)
        if t - self._ticked_at >= TICK_S:
            self.tick()
        if t - self._positions_at >= POSITIONS_S - 1e-3:
            content = {"t": round(t, 3), "tracks": self._watch.told_tracks()[:MAX_POSITIONS]}
            self._supervisor.send("tell", topic="positions", content=content)
            self._positions_at = t

    def tick(self) -> None:
        self._ticked_at, parts = self.t, self._watch.counter.take_watched().items()
        watched = {part: {name: s for name, s in seconds.items() if s} for part, seconds in parts}
        places = {alarm.name: (round(alarm.vigil.x, 2), round(alarm.vigil.y, 2)) for alarm in self._watch.alarms.open}
        self._supervisor.send("tick", t=self.t, watched=watched, places=places, figures=self._figures())

    def obey(self, order: Message, answers: Answers) -> None:
        if order["kind"] == "gone":
            raise SystemExit
        if order["kind"] == "redraw":
            self.tick()
            lines = {name: Line(**it) for name, it in order["lines"].items()}
            zones = {name: Zone(**it) for name, it in order["zones"].items()}
            self._watch.rebrief(replace(self._watch.brief, lines=lines, zones=zones), order["renames"])
            self._supervisor.send("redrawn")
            return
        try:
            answer = self._command(order) if order["what"] == "command" else answers[order["what"]](order)
        except InputError as error:
            answer = {"error": str(error)}
        self._supervisor.send("answer", number=order["number"], answer=answer)

    def _command(self, order: Message) -> dict[str, Any]:
        news = self._watch.alarms.command(self.t, order["command"], None if order["alarm"] == "all" else order["alarm"])
        self.tell(self.t, news)
        return {"alarms": list({each.fields["alarm"]: each.fields for each in news}.values())}


def brief_of(site: Site) -> Brief:
    positions = {name: it.position for name, it in site.cameras.items() if it.position and it.mount != "moving"}
    return Brief(site.lines, site.zones, site.alarms, site.child_height, positions)


def run_name() -> str:
    return uuid.uuid4().hex[:12]
