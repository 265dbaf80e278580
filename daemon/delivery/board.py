"""How things stand now, as the retained topics under `state/` tell it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from depthwatch.daemon.delivery.ledger import Ledger
from depthwatch.daemon.site import Site
from depthwatch.pipeline.counting.layout import Renames, unchanged
from depthwatch.pipeline.frames import News

QUEUE_FIGURES = "wait", "predicted_wait", "throughput"
MEMBERS = {"zones": "zone", "cameras": "camera", "boxes": "box"}
MAX_INSPECTED = 10_000


class Board:
    def __init__(self, site: Site, ledger: Ledger) -> None:
        self._ledger, self._for_falls = ledger, [name for name, it in site.cameras.items() if "fallen" in it.detect]
        self.topics: dict[str, dict[str, Any]] = self._shapes(site)
        for name in site.cameras:
            self.topics[f"cameras/{name}"] = {"state": "blind", "problem": "no frames", "count": None}
        for name in site.boxes:
            self.topics[f"boxes/{name}"] = {"state": "blind", "problem": "silent", "sees_falls": False, "count": None}
        self.topics["falls"] = self._falls()
        self.changed = set(self.topics)  # one that is no longer a topic has been deleted
        self.inspected: dict[str, Any] | None = None

    def group(self, name: str) -> dict[str, dict[str, Any]]:
        return {topic[len(name) + 1 :]: now for topic, now in self.topics.items() if topic.startswith(f"{name}/")}

    def redraw(self, before: Site, site: Site, renames: Renames) -> None:
        old, new = {topic: self.topics.pop(topic) for topic in self._shapes(before)}, self._shapes(site)
        for group in ("lines", "zones"):
            for name, was in unchanged(getattr(before, group), getattr(site, group), renames[group]).items():
                new |= {f"{group}/{name}": old[f"{group}/{was}"]} if f"{group}/{was}" in old else {}
        self.changed |= {topic for topic in old | new if old.get(topic) != new.get(topic)}
        self.topics |= new

    def note(self, kind: str, fields: dict[str, Any]) -> None:
        if kind == "crossing":
            self._set(f"lines/{fields['line']}", self._ledger.totals(fields["line"]))
        elif kind == "line":
            self._set(f"lines/{fields['line']}", {"counting": fields["state"] == "counting"})
        elif kind == "presence":
            group = next(group for group, key in MEMBERS.items() if key in fields)
            self._set(f"{group}/{fields[MEMBERS[group]]}", {"count": fields["count"]})
        elif kind == "queue":
            over = (
                {}
                if self.topics[f"zones/{fields['zone']}"]["over_limit"]
                else {"over_limit": None if fields["length"] is None else False}
            )
            self._set(f"zones/{fields['zone']}", {key: fields[key] for key in QUEUE_FIGURES} | over)
        elif kind == "limit":
            self._set(f"zones/{fields['zone']}", {"over_limit": fields["state"] == "above"})
        elif kind == "camera":
            self._set(f"cameras/{fields['camera']}", {"state": fields["state"], "problem": fields["problem"]})
        elif kind == "box":
            self._set(f"boxes/{fields['box']}", {key: fields[key] for key in ("state", "problem", "sees_falls")})
        elif kind == "inspected":
            earlier = self.inspected["cells"] if self.inspected and self.inspected["chart"] == fields["chart"] else []
            cells = dict.fromkeys(map(tuple, [*earlier, *fields["cells"]]))
            self.inspected = fields | {"cells": list(cells)[-MAX_INSPECTED:]}
        if kind in ("camera", "box", "fall"):
            self._set("falls", self._falls())

    def blackout(self) -> Iterator[News]:
        """What must be told when the analysis is lost."""
        for topic, now in list(self.topics.items()):
            group, _, name = topic.partition("/")
            if group == "cameras" and now["state"] != "blind":
                yield News("camera", {"camera": name, "state": "blind", "problem": "no frames"})
            if group == "boxes" and now["problem"] != "silent":
                yield News("box", {"box": name, "state": "blind", "problem": "silent", "sees_falls": False})
            if group == "lines" and now["counting"]:
                yield News("line", {"line": name, "state": "unknown"})
            if now.get("count") is not None:
                yield News("presence", {MEMBERS[group]: name, "count": None})
                if "wait" in now:
                    yield News("queue", {"zone": name, "length": None, **dict.fromkeys(QUEUE_FIGURES)})

    def _shapes(self, site: Site) -> dict[str, dict[str, Any]]:
        """Before anything is known of them."""
        totals = {name: self._ledger.totals(name) for name in site.lines}
        topics: dict[str, dict[str, Any]] = {f"lines/{name}": it | {"counting": False} for name, it in totals.items()}
        for name, zone in site.zones.items():
            if zone.is_counted:
                queue = dict.fromkeys((*QUEUE_FIGURES, "over_limit")) if zone.kind == "queue" else {}
                topics[f"zones/{name}"] = {"count": None, **queue}
        return topics

    def _falls(self) -> dict[str, Any]:
        """With no alarm, `fallen` is false only while every camera that looks for falls can see."""
        alarms = [it for it in self._ledger.alarms.values() if it["state"] != "suspected"]
        sights = [self.topics[f"cameras/{name}"]["state"] == "seeing" for name in self._for_falls]
        sights += [box["sees_falls"] for box in self.group("boxes").values() if box["sees_falls"] is not None]
        watching = sights and all(sights)
        listed = [{key: it[key] for key in ("alarm", "state", "x", "y", "located", "test")} for it in alarms]
        return {"fallen": True if alarms else False if watching else None, "alarms": listed}

    def _set(self, topic: str, values: dict[str, Any]) -> None:
        if (now := self.topics[topic] | values) != self.topics[topic]:
            self.topics[topic] = now
            self.changed.add(topic)
