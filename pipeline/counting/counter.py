"""Turns a site's tracks into news of its lines, zones and queues."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from depthwatch.pipeline.counting.coverage import Coverage, Viewers
from depthwatch.pipeline.counting.layout import Line, Renames, Zone, unchanged
from depthwatch.pipeline.counting.lines import Lines
from depthwatch.pipeline.counting.presence import Presence
from depthwatch.pipeline.counting.queues import Figures, Queue
from depthwatch.pipeline.counting.tracker import Track
from depthwatch.pipeline.counting.zones import Zones
from depthwatch.pipeline.frames import HEAT_CELL_M, News

SETTLE_S = 0.3  # after a camera starts, tracks need this long before their number means anything
MAX_STEP_S = 2.5  # a longer gap between instants was not watched
QUEUE_NEWS_S = 1.0, 30.0  # the least time between two reports, and between two with no change of length


class SiteCounter:
    def __init__(
        self,
        lines: Mapping[str, Line],
        zones: Mapping[str, Zone],
        child_height: float,
        positions: Mapping[str, Sequence[float]],
    ) -> None:
        self._child_height, self._positions = child_height, positions
        self._drawn: tuple[Mapping[str, Line], Mapping[str, Zone]] = {}, {}
        self._lines, self._zones = Lines({}), Zones({})
        self._queues: dict[str, Queue] = {}
        self._over_limit: dict[str, bool] = {}
        self._presence: dict[str, Presence] = {}
        self._counting: dict[str, bool | None] = {}
        self._told: dict[str, tuple[float, Figures]] = {}
        self._t: float | None = None
        self._watched = _nothing_watched()
        self.redraw(lines, zones, {"lines": {}, "zones": {}})

    def redraw(self, lines: Mapping[str, Line], zones: Mapping[str, Zone], renames: Renames) -> None:
        zones = {name: zone for name, zone in zones.items() if zone.is_counted}
        same_lines = unchanged(self._drawn[0], lines, renames["lines"])
        same_zones = unchanged(self._drawn[1], zones, renames["zones"])
        old_lines, old_zones = self._lines, self._zones
        self._drawn, self._lines, self._zones = (lines, zones), Lines(lines), Zones(zones)
        self._lines.take_over(old_lines, same_lines)
        self._zones.take_over(old_zones, same_zones)
        self._line_coverage, self._zone_coverage = Coverage(lines, self._positions), Coverage(zones, self._positions)
        self._queue_zones = {name: zone for name, zone in zones.items() if zone.kind == "queue"}
        self._counting = dict.fromkeys(lines) | _carried(self._counting, same_lines)
        self._over_limit = dict.fromkeys(self._queue_zones, False) | _carried(self._over_limit, same_zones)
        self._presence = {name: Presence() for name in zones} | _carried(self._presence, same_zones)
        self._queues, self._told = _carried(self._queues, same_zones), _carried(self._told, same_zones)

    def update(
        self, t: float, tracks: Sequence[Track], views: Viewers, down: Sequence[str], known: Viewers | None = None
    ) -> Iterator[News]:
        step, self._t = (t - self._t if self._t is not None and t - self._t <= MAX_STEP_S else 0), t
        blind = self._line_coverage.unknown(views, down, known or {})
        for name, was in self._counting.items():
            self._counting[name] = counting = name not in blind
            self._watched["lines"][name] += step * counting
            if counting != was:
                yield News("line", {"line": name, "state": "counting" if counting else "unknown"})
        for line, direction, track in self._lines.update(tracks):
            yield News("crossing", {"line": line, "direction": direction, "person": self._age_group(track)})
        if self._presence:
            yield from self._zone_news(t, step, tracks, self._zone_coverage.unknown(views, down, known or {}))
        for track in tracks:
            if not track.unseen:
                self._watched["heat"][f"{track.x // HEAT_CELL_M:.0f} {track.y // HEAT_CELL_M:.0f}"] += step

    def take_watched(self) -> dict[str, Any]:
        """Since the last call: seconds that each line and zone was covered, and person-seconds by zone and cell."""
        watched, self._watched = self._watched, _nothing_watched()
        return watched

    def _zone_news(self, t: float, step: float, tracks: Sequence[Track], blind: set[str]) -> Iterator[News]:
        self._zones.update(t, tracks, blind)
        for name, occupancy in self._zones.occupancy.items():
            known, count = t - occupancy.watched_since > SETTLE_S, len(occupancy.visits)
            dwells = [visit.seen_at - visit.since for visit in occupancy.left if visit.since is not None]
            figures = Figures(None)
            if name in self._queue_zones and known:
                if name not in self._queues:
                    self._queues[name] = Queue(self._queue_zones[name], t, self._over_limit[name])
                figures, dwells = self._queues[name].update(t, occupancy)
                count = figures.length or 0
            else:
                self._queues.pop(name, None)
            self._watched["zones"][name] += step * known
            self._watched["occupied"][name] += step * known * count
            yield from (News("visit", {"zone": name, "dwell": round(dwell, 1)}) for dwell in dwells)
            if not (known or name in blind):
                continue
            if (presence := self._presence[name]).update(t, count if known else None):
                children = sum(self._age_group(visit.track) == "child" for visit in occupancy.visits.values())
                among = None if presence.count is None else min(children, presence.count)
                yield News("presence", {"zone": name, "count": presence.count, "children": among})
            if name in self._queue_zones:
                yield from self._queue_news(t, name, figures)

    def _queue_news(self, t: float, name: str, figures: Figures) -> Iterator[News]:
        figures = Figures(figures.length, *(None if value is None else round(value, 1) for value in figures[1:]))
        told_at, told = self._told.get(name, (-math.inf, None))
        urgent = told is None or (told.length is None) != (figures.length is None)
        due = QUEUE_NEWS_S[bool(told and told[:2] == figures[:2])]
        if figures != told and (urgent or t - told_at >= due):
            self._told[name] = t, figures
            yield News("queue", {"zone": name, **figures._asdict()})
        if name in self._queues and (over := self._queues[name].over_limit) != self._over_limit[name]:
            self._over_limit[name] = over
            yield News("limit", {"zone": name, "state": "above" if over else "below", **figures._asdict()})

    def _age_group(self, track: Track) -> str:
        return "child" if track.stature < self._child_height else "adult"


def _carried(state: Mapping[str, Any], kept: Mapping[str, str]) -> dict[str, Any]:
    return {new: state[old] for new, old in kept.items() if old in state}


def _nothing_watched() -> dict[str, Any]:
    return {part: Counter() for part in ("lines", "zones", "occupied", "heat")}
