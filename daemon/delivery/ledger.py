"""What a site remembers across restarts: totals, open alarms and the interval that is being summed up.

All of it follows from the events, and is saved with them, so a crash cannot count one twice.
"""

from __future__ import annotations

import copy
import time
import uuid
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from depthwatch.daemon.delivery.day import extended
from depthwatch.daemon.site import Site
from depthwatch.pipeline.counting.layout import Renames
from depthwatch.pipeline.frames import News

LINE_SUMS = {"in": 0, "out": 0, "covered": 0.0}
ZONE_SUMS = {"covered": 0.0, "occupied": 0.0, "peak": 0, "visits": 0, "dwell": 0.0}


def iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")


class Ledger:
    def __init__(self, site: Site, state: dict[str, Any]) -> None:
        self.state, self._seconds = state, site.summary_s
        self._lines, self._zones = _counted(site)
        self._keeps_day, state["day"] = bool(site.web), tuple(state.get("day", ()))
        self._counts: dict[str, int] = {}
        state.setdefault("box", uuid.uuid4().hex[:12])
        state.setdefault("alarms", {})

    @property
    def alarms(self) -> dict[str, dict[str, Any]]:
        """The fields of each open alarm's last event, the Unix time `at` which it came, and `since` when it is open."""
        return self.state["alarms"]

    def totals(self, line: str) -> dict[str, int]:
        return self.state.setdefault(f"line {line}", {"in": 0, "out": 0})

    def redraw(self, site: Site, renames: Renames) -> None:
        """A shape's figures follow it to its new name."""
        self._lines, self._zones = _counted(site)
        _rename(self.state, {f"line {new}": f"line {old}" for new, old in renames["lines"].items()})
        _rename(self._counts, renames["zones"])
        self.state["day"] = copy.deepcopy(self.state["day"])
        for page in filter(None, [*self.state["day"], self.state.get("interval")]):
            for group, renamed in renames.items():
                _rename(page[group], renamed)
        for group, names in (("lines", self._lines), ("zones", self._zones)) if "interval" in self.state else ():
            for name in names:
                self._sums(group, name)

    def today(self) -> list[dict[str, Any]]:
        """Summaries since midnight. The last is still growing."""
        page = self.state.get("interval")
        return [_summary(it).fields for it in extended(self.state["day"], page)] if page else []

    def enter(self, news: News, now: float) -> dict[str, Any]:
        """Returns the event's fields."""
        kind, fields = news
        if kind == "crossing":
            totals = self.totals(fields["line"])
            totals[fields["direction"]] += 1
            self._sums("lines", fields["line"])[fields["direction"]] += 1
            return fields | {"total_in": totals["in"], "total_out": totals["out"]}
        if kind == "fall" and fields["state"] == "cleared":
            self.alarms.pop(fields["alarm"], None)
        elif kind == "fall":
            since = self.alarms.get(fields["alarm"], {}).get("since", now)
            self.alarms[fields["alarm"]] = fields | {"at": now, "since": since}
        elif kind == "visit":
            sums = self._sums("zones", fields["zone"])
            sums["visits"], sums["dwell"] = sums["visits"] + 1, sums["dwell"] + fields["dwell"]
        elif kind == "presence" and "zone" in fields:
            self._counts[fields["zone"]], sums = fields["count"] or 0, self._sums("zones", fields["zone"])
            sums["peak"] = max(sums["peak"], fields["count"] or 0)
        return fields

    def add_seconds(self, part: str, seconds: Mapping[str, float]) -> None:
        group, key = {"lines": ("lines", "covered"), "zones": ("zones", "covered"), "occupied": ("zones", "occupied")}[
            part
        ]
        for name, more in seconds.items():
            self._sums(group, name)[key] += more

    def turn_page(self, now: float, last: bool = False) -> News | None:
        """The summary of an interval that is over. Intervals are aligned to the local clock."""
        page = self.state.get("interval")
        if page and page["start"] <= now < page["end"] and not last:
            return None
        self.state.pop("interval", None)
        if page and self._keeps_day:
            self.state["day"] = extended(self.state["day"], page)
        if (self._lines or self._zones) and not last:
            start = round(now - (now + time.localtime(now).tm_gmtoff) % self._seconds)
            lines = {name: dict(LINE_SUMS) for name in self._lines}
            zones = {name: ZONE_SUMS | {"peak": self._counts.get(name, 0)} for name in self._zones}
            self.state["interval"] = {"start": start, "end": start + self._seconds, "lines": lines, "zones": zones}
        return _summary(page) if page else None

    def _sums(self, group: str, name: str) -> dict[str, Any]:
        return self.state["interval"][group].setdefault(name, dict(LINE_SUMS if group == "lines" else ZONE_SUMS))


def _counted(site: Site) -> tuple[list[str], list[str]]:
    return list(site.lines), [name for name, zone in site.zones.items() if zone.is_counted]


def _rename(table: dict[str, Any], renamed: Mapping[str, str]) -> None:
    table.update({new: table.pop(old) for new, old in renamed.items() if old in table})


def _summary(page: dict[str, Any]) -> News:
    lines, zones, length = {}, {}, page["end"] - page["start"]
    for name, sums in page["lines"].items():
        counts = {way: sums[way] if sums["covered"] or sums[way] else None for way in ("in", "out")}
        lines[name] = counts | {"covered": round(min(sums["covered"], length), 1)}
    for name, sums in page["zones"].items():
        covered, visits = sums["covered"], sums["visits"]
        zones[name] = {
            "mean": round(sums["occupied"] / covered, 2) if covered else None,
            "peak": sums["peak"] if covered else None,
            "visits": visits if covered or visits else None,
            "mean_dwell": round(sums["dwell"] / visits, 1) if visits else None,
            "covered": round(min(covered, length), 1),
        }
    return News("summary", {"start": iso(page["start"]), "end": iso(page["end"]), "lines": lines, "zones": zones})
