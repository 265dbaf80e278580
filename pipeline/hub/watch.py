"""Everything that a hub reports: its boxes' tracks become sightings, for the same tracker and the same counting."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from depthwatch.pipeline.counting.presence import Presence
from depthwatch.pipeline.counting.shapes import warm_up_shapes
from depthwatch.pipeline.counting.tracker import Track
from depthwatch.pipeline.footprint import Footprint
from depthwatch.pipeline.frames import Array, Detection, News
from depthwatch.pipeline.fusion import fuse
from depthwatch.pipeline.hub.echoes import Echoes
from depthwatch.pipeline.hub.reach import SAME_PERSON_M, Reach, Unseen, nearest
from depthwatch.pipeline.hub.stream import COLUMNS, FROM_X, HEIGHT, OUT_OF_VIEW, SEEN, STATE, VX, VY, Report, X, Y
from depthwatch.pipeline.site_watch import Brief, SiteWatch

# Two boxes put one person this far apart at most, and for a walker by the distance of this much time more.
APART_M, APART_S, MAX_APART_M = 0.45, 0.3, 1.0
WALKING_SPEED = 0.6


class HubWatch(SiteWatch):
    alarms: Echoes

    def __init__(self, poses: Mapping[str, Array], brief: Brief, run: str = "alarm") -> None:
        """`poses` take each box's frame to the site's."""
        super().__init__(brief)
        self.poses, self.alarms = poses, Echoes(brief.rules, run, brief.shapes(["ignore", "rest"]), poses)
        self.reaches: dict[str, dict[str, Reach | None]] = {}  # by box and camera; None until it has seen anything
        self.down: dict[str, frozenset[str]] = {}
        self._presence, self._health = {name: Presence() for name in poses}, dict[str, dict[str, Any]]()
        self._origins: dict[int, list[float]] = {}

    def map(self, box: str, footprints: Mapping[str, Footprint | None]) -> None:
        """A camera that gives none now keeps its last."""
        known = self.reaches.get(box, {})
        self.reaches[box] = {
            name: Reach(it, self.poses[box]) if it else known.get(name) for name, it in footprints.items()
        }

    def update(self, t: float, reports: Mapping[str, Report | None]) -> list[News]:
        parts = [_on_site(report.tracks, self.poses[name]) for name, report in reports.items() if report]
        tracks = np.concatenate([np.empty((0, COLUMNS)), *parts])
        owners, seen = np.repeat(np.arange(len(parts)), list(map(len, parts))), tracks[:, STATE] == SEEN
        people = self._outside_ignored(_joined(tracks[seen], owners[seen]))
        late = (self.reaches.get(box, {}) for box, report in reports.items() if report and report.overdue)
        unseen = Unseen.among(tracks, [reach for cameras in late for reach in cameras.values() if reach])
        self.t, self.tracks = t, self._from_origins(self._tracker.update(t, people, [unseen]), tracks)
        up, down = dict[str, Reach](), list[str]()
        for box, report in reports.items():
            cameras = self.reaches.get(box, {"": None})
            blind = cameras if not report or "*" in report.down else report.down
            self.down[box] = frozenset(name for name, reach in cameras.items() if name in blind or not reach)
            up |= {f"{box}/{name}": reach for name, reach in cameras.items() if reach and name not in blind}
            down += [f"{box}/{name}" for name in self.down[box]]
        known = {f"{box}/{name}": it for box in reports for name, it in self.reaches.get(box, {}).items() if it}
        return [
            *self._box_news(t, reports),
            *self.counter.update(t, self.tracks, up, down, known),
            *self.alarms.update(t),
        ]

    def _from_origins(self, tracks: list[Track], shared: Array) -> list[Track]:
        """A walker's track starts where a box first saw them, so no line is missed while two trackers make sure."""
        walking = np.hypot(shared[:, VX], shared[:, VY]) > WALKING_SPEED
        young, new = shared[walking & ~np.isnan(shared[:, FROM_X])], [it for it in tracks if it.id not in self._origins]
        rows = nearest(young, np.array([it[1:3] for it in new]).reshape(-1, 2), SAME_PERSON_M)
        for track, row in zip(new, rows.tolist(), strict=True):
            self._origins[track.id] = young[row, FROM_X:].tolist() if row >= 0 else [track.from_x, track.from_y]
        self._origins = {it.id: self._origins[it.id] for it in tracks}
        return [it._replace(from_x=x, from_y=y) for it, (x, y) in zip(tracks, self._origins.values(), strict=True)]

    def _box_news(self, t: float, reports: Mapping[str, Report | None]) -> Iterator[News]:
        for box, report in reports.items():
            problem = None if not self.down[box] else "a camera is blind"
            problem = (
                "silent" if not report else "starting" if "*" in report.down or box not in self.reaches else problem
            )
            sees = report and problem != "starting" and (not problem or len(self.down[box]) < len(self.reaches[box]))
            health: dict[str, Any] = {"state": "seeing" if sees else "blind", "problem": problem}
            health |= {"sees_falls": report.sees_falls if report else False}
            if self._health.get(box) != health:
                self._health[box] = health
                yield News("box", {"box": box, **health})
            count = int(np.sum(report.tracks[:, STATE] != OUT_OF_VIEW)) if report and not problem else None
            if self._presence[box].update(t, count):
                yield News("presence", {"box": box, "count": self._presence[box].count})


def _on_site(tracks: Array, pose: Array) -> Array:
    """Speeds are not turned: only their size is used."""
    for first in (X, FROM_X):
        tracks[:, first : first + 2] = tracks[:, first : first + 2] @ pose[:2, :2].T + pose[:2, 3]
    return tracks


def _joined(tracks: Array, owners: Array) -> list[Detection]:
    sightings = np.column_stack([tracks[:, [X, Y, HEIGHT]], np.ones(len(tracks))])
    apart = np.minimum(APART_M + APART_S * np.hypot(tracks[:, VX], tracks[:, VY]), MAX_APART_M)
    return [
        Detection(*row) for row in fuse(np.ascontiguousarray(sightings), owners, np.ones(len(tracks)), apart).tolist()
    ]


def warm_up() -> None:
    warm_up_shapes()
    watch, person = HubWatch({"": np.eye(4)}, Brief()), np.ones((1, COLUMNS))
    for t, state in enumerate((SEEN, SEEN, OUT_OF_VIEW)):
        person[0, STATE] = state
        watch.update(t / 3, {"": Report("", 0.0, False, person.copy(), (), None)})
