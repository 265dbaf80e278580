"""Writes the heartbeat, keeps systemd's status line, and feeds the watchdog while there is progress."""

from __future__ import annotations

import hashlib
import json
import logging
import math
import time
from collections import Counter, defaultdict
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from depthwatch.daemon.delivery.outputs import Outputs
from depthwatch.daemon.health.journal import subject
from depthwatch.daemon.health.manager import Manager
from depthwatch.daemon.health.report import Report, judge, summary
from depthwatch.daemon.health.vitals import Vitals
from depthwatch.daemon.site import Site
from depthwatch.daemon.supervision.workers import Post

LOOK_S, STALLED_S = 1.0, 15.0
LEVELS = logging.INFO, logging.WARNING, logging.ERROR

log = subject("heartbeat")


class Monitor:
    def __init__(self, site: Site, outputs: Outputs, manager: Manager) -> None:
        self._site, self._outputs, self._manager, self._vitals = site, outputs, manager, Vitals(site.state_dir)
        self._versions = {"depthwatch": version("depthwatch")} | {
            job: _model(file) for job, (file, _) in site.models().items()
        }
        self._sums: dict[str, Counter[str]] = defaultdict(Counter)
        self._frames: Counter[str] = Counter()
        self._figures: dict[str, dict[str, Any]] = {}
        self._box, self._line, self._analysing = self._vitals.read(), "", False
        self._progress_at = self._measured_at = time.monotonic()
        self._looked_at = -math.inf
        self.refused_site: str | None = None
        self.report = self._report({})

    def note_progress(self, figures: Mapping[str, dict[str, Any]] | None) -> None:
        """A camera's `figures` are sums over its frames since the last call. A box's are how things stand."""
        self._progress_at = time.monotonic()
        for name, latest in (figures or {}).items():
            if self._site.boxes:
                self._figures[name] = latest
            else:
                self._sums[name].update(latest)
                self._frames[name] += latest["frames"]

    def pump(self, posts: Mapping[str, Post], analysing: bool) -> None:
        """The caller delivers events in the same loop, so a delivery that is stuck stops the feeding too."""
        now = time.monotonic()
        if now - self._looked_at < LOOK_S and analysing == self._analysing:
            return
        self._looked_at, self._analysing = now, analysing
        if due := now - self._measured_at >= (self._site.heartbeat_s if self._figures else 3 * LOOK_S):
            self._measure()
        self.report = report = self._report(posts)
        changed, self._line = (line := summary(report)) != self._line, line
        self._manager.update(line, analysing, now - self._progress_at < STALLED_S)
        if due or changed:
            verdict = judge(report)[0]
            if self._outputs.broker and self._site.mqtt and self._site.mqtt.share_tracks:
                self._outputs.broker.tell("health", {"verdict": verdict.name, "summary": line[:500]}, retain=True)
            fields = {
                "DEPTHWATCH_VERDICT": verdict.name,
                "DEPTHWATCH_HEALTH": json.dumps(report, separators=(",", ":")),
            }
            log.log(
                LEVELS[verdict] if changed else logging.INFO, "%s: %s", verdict.name, line, extra={"fields": fields}
            )

    def _measure(self) -> None:
        seconds, self._measured_at, self._box = (
            time.monotonic() - self._measured_at,
            time.monotonic(),
            self._vitals.read(),
        )
        for name in self._site.cameras if self._analysing else ():
            sums = self._sums.pop(name, Counter())
            frames = sums["frames"]
            self._figures[name] = {
                "rate": round(frames / seconds, 1),
                "skipped": round(sums["skipped"] / max(frames + sums["skipped"], 1), 3),
                "latency_ms": round(1000 * sums["latency"] / frames, 1) if frames else None,
                "valid": round(sums["valid"] / frames, 2) if frames else None,
            }

    def _report(self, posts: Mapping[str, Post]) -> Report:
        cameras, unmeasured = {}, {"rate": None, "skipped": 0, "latency_ms": None, "valid": None}
        for name, post in posts.items():
            now = self._outputs.board.topics[f"cameras/{name}"]
            cameras[name] = {"state": now["state"], "problem": now["problem"], "trouble": post.trouble}
            cameras[name] |= self._figures.get(name, unmeasured) | {"reconnects": post.reconnects}
            cameras[name]["frames"] = self._frames[name]
        boxes = {}
        for name, now in self._outputs.board.group("boxes").items():
            boxes[name] = {"state": now["state"], "problem": now["problem"], "verdict": None, "summary": None}
            boxes[name] |= {"dropped": 0, "late": 0} | self._figures.get(name, {})
        return {
            "site": self._site.name,
            "every_s": self._site.heartbeat_s,
            "analysing": self._analysing,
            "refused_site": self.refused_site,
            "unacknowledged_alarms": sum(it["state"] == "confirmed" for it in self._outputs.ledger.alarms.values()),
            "cameras": cameras,
            "boxes": boxes,
            "box": self._box | self._outputs.condition(),
            "versions": self._versions,
        }


def _model(file: str) -> str:
    with Path(file).open("rb") as model:
        return f"{Path(file).stem} {hashlib.file_digest(model, 'sha256').hexdigest()[:8]}"
