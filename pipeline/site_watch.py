"""What follows from the people on a site, whoever has seen them: tracks, counts and alarms."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from depthwatch.pipeline.alarms.register import Register
from depthwatch.pipeline.alarms.rules import AlarmRules
from depthwatch.pipeline.counting.counter import SiteCounter
from depthwatch.pipeline.counting.layout import Line, Renames, Zone
from depthwatch.pipeline.counting.shapes import Shapes
from depthwatch.pipeline.counting.tracker import Track, Tracker
from depthwatch.pipeline.frames import Detection


@dataclass(frozen=True)
class Brief:
    """What the user wants to know. `positions` are those of the cameras, where the site file has them."""

    lines: Mapping[str, Line] = field(default_factory=dict)
    zones: Mapping[str, Zone] = field(default_factory=dict)
    rules: AlarmRules = field(default_factory=AlarmRules)
    child_height: float = 1.4
    positions: Mapping[str, Sequence[float]] = field(default_factory=dict)

    def shapes(self, kinds: Collection[str]) -> Shapes:
        return Shapes([zone.points for zone in self.zones.values() if zone.kind in kinds], True)


class SiteWatch:
    alarms: Register

    def __init__(self, brief: Brief) -> None:
        self.brief, self.t, self.tracks = brief, -math.inf, list[Track]()
        self.counter = SiteCounter(brief.lines, brief.zones, brief.child_height, brief.positions)
        self._tracker, self._ignored = Tracker(), brief.shapes(["ignore"])

    def rebrief(self, brief: Brief, renames: Renames) -> None:
        """With other lines and zones. Those that have not changed go on as they were."""
        self.brief, self._ignored = brief, brief.shapes(["ignore"])
        self.counter.redraw(brief.lines, brief.zones, renames)
        self.alarms.excused = brief.shapes(["ignore", "rest"])

    def told_tracks(self) -> list[dict[str, float | bool]]:
        return [track.told() for track in self.tracks if not track.out_of_view]

    def _outside_ignored(self, people: list[Detection]) -> list[Detection]:
        if not self._ignored.corners:
            return people
        ignored = {index for index, _, _ in self._ignored.around([it[:2] for it in people], 0)}
        return [it for index, it in enumerate(people) if index not in ignored]
