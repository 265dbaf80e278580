"""How things stand now, as the retained topics under `state/` tell it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from depthwatch.daemon.delivery.ledger import Ledger
from depthwatch.daemon.site import Site
from depthwatch.pipeline.frames import News

QUEUE_FIGURES = "wait", "predicted_wait", "throughput"


class Board:
    def __init__(self, site: Site, ledger: Ledger) -> None:
        self._ledger, self._for_falls = ledger, [name for name, it in site.cameras.items() if "fallen" in it.detect]
        self.topics: dict[str, dict[str, Any]] = {}
        for name in site.lines:
            self.topics[f"lines/{name}"] = ledger.totals(name) | {"counting": False}
        for name, zone in site.zones.items():
            if zone.is_counted:
                queue = dict.fromkeys((*QUEUE_FIGURES, "over_limit")) if zone.kind == "queue" else {}
                self.topics[f"zones/{name}"] = {"count": None, **queue}
        for name in site.cameras:
            self.topics[f"cameras/{name}"] = {"state": "blind", "problem": "no frames", "count": None}
        self.topics["falls"] = self._falls()
        self.changed = set(self.topics)

    def note(self, kind: str, fields: dict[str, Any]) -> None:
        if kind == "crossing":
            self._set(f"lines/{fields['line']}", self._ledger.totals(fields["line"]))
        elif kind == "line":
            self._set(f"lines/{fields['line']}", {"counting": fields["state"] == "counting"})
        elif kind == "presence":
            self._set(
                f"zones/{fields['zone']}" if "zone" in fields else f"cameras/{fields['camera']}",
                {"count": fields["count"]},
            )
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
        if kind in ("camera", "fall"):
            self._set("falls", self._falls())

    def blackout(self) -> Iterator[News]:
        """What must be told when the analysis is lost."""
        for topic, now in list(self.topics.items()):
            group, _, name = topic.partition("/")
            if group == "cameras" and now["state"] != "blind":
                yield News("camera", {"camera": name, "state": "blind", "problem": "no frames"})
            if group == "lines" and now["counting"]:
                yield News("line", {"line": name, "state": "unknown"})
            if now.get("count") is not None:
                yield News("presence", {group.removesuffix("s"): name, "count": None})
                if "wait" in now:
                    yield News("queue", {"zone": name, "length": None, **dict.fromkeys(QUEUE_FIGURES)})

    def _falls(self) -> dict[str, Any]:
        """With no alarm, `fallen` is false only while every camera that looks for falls can see."""
        alarms = [it for it in self._ledger.alarms.values() if it["state"] != "suspected"]
        watching = self._for_falls and all(
            self.topics[f"cameras/{name}"]["state"] == "seeing" for name in self._for_falls
        )
        listed = [{key: it[key] for key in ("alarm", "state", "x", "y", "test")} for it in alarms]
        return {"fallen": True if alarms else False if watching else None, "alarms": listed}

    def _set(self, topic: str, values: dict[str, Any]) -> None:
        if (now := self.topics[topic] | values) != self.topics[topic]:
            self.topics[topic] = now
            self.changed.add(topic)
