"""A box's side: it tells its tracks five times a second, and its cameras' footprints now and then."""

from __future__ import annotations

import math
import time
from typing import Any

from depthwatch.daemon.children import Channel
from depthwatch.daemon.glances import Glances
from depthwatch.daemon.hub.messages import MAX_TRACKS
from depthwatch.daemon.reporter import run_name
from depthwatch.pipeline.counting.tracker import Track
from depthwatch.pipeline.hub.stream import HIDDEN, OUT_OF_VIEW, SEEN
from depthwatch.pipeline.watch import Watch

TRACKS_S, PLAN_S, YOUNG_S = 0.18, 30.0, 1.5


class Sharing:
    def __init__(self, supervisor: Channel, watch: Watch, glances: Glances, origin: float | None) -> None:
        """A site of recordings has an `origin`: their time when its clock starts."""
        self._supervisor, self._watch, self._glances, self._origin = supervisor, watch, glances, origin
        self._run, self._told_at, self._mapped_at = run_name(), -math.inf, -math.inf
        self._mapped: set[str] = set()
        self._since: dict[int, float] = {}

    def share(self, t: float) -> None:
        if t - self._told_at < TRACKS_S:
            return
        people, fallen, self._told_at = self._watch.findings.get("people"), self._watch.findings.get("fallen"), t
        counting = self._watch.analysis.searched.get("people", {}).keys()
        # Sooner at first, while the background still holds whoever was there at the start.
        if t - self._mapped_at >= min(PLAN_S, max(self._mapped_at, YOUNG_S)) or not counting <= self._mapped:
            self._mapped_at, self._mapped = t, self._mapped | counting
            self._supervisor.send("tell", topic="plan", content=self._plan(), retain=True)
        tracks = self._watch.tracks[:MAX_TRACKS] if people and people.located else []
        self._since = {it.id: self._since.get(it.id, t) for it in tracks}
        content = {
            "run": self._run,
            "t": round(t + (self._origin or 0), 3),
            "time": round(time.time()),
            "replay": self._origin is not None,
            "down": people.unknown if people else [],
            "sees_falls": not fallen.unknown if fallen else None,
            "tracks": list(map(_row, tracks)),
            "origins": [
                (it.id, *_centimetres(it.from_x, it.from_y)) for it in tracks if t - self._since[it.id] < YOUNG_S
            ],
        }
        self._supervisor.send("tell", topic="tracks", content=content)

    def _plan(self) -> dict[str, Any]:
        known, jobs = self._glances.plan()["cameras"], self._watch.analysis.jobs
        fixed = (name for name in jobs if "people" in jobs[name] and not known.get(name, {}).get("moves"))
        return {"cameras": {name: known.get(name, {}).get("footprint") for name in fixed}}


def _row(track: Track) -> tuple[int, ...]:
    """Where someone is seen, the sighting is told and not the estimate, or the hub would smooth them twice."""
    place = (track.x, track.y) if track.unseen else (track.seen_x, track.seen_y)
    state = OUT_OF_VIEW if track.out_of_view else HIDDEN if track.unseen else SEEN
    return track.id, *_centimetres(*place, track.vx, track.vy, track.height), state


def _centimetres(*metres: float) -> list[int]:
    return [round(100 * it) for it in metres]
