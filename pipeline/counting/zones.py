"""Who is in each zone, and for how long they stay."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from depthwatch.pipeline.counting.layout import Zone
from depthwatch.pipeline.counting.shapes import Shapes
from depthwatch.pipeline.counting.tracker import Track

MARGIN_M = 0.1  # on each side of an edge
EDGE_M = 0.9  # a track that starts or ends this near an edge may have passed it unseen
PASSING_S, STRIDE_M = 0.9, 0.6  # a track that turns up across an edge after more may have jumped to someone else
SETTLED_S = 2.5  # until then, whoever appears was there all along
REJOIN_M, REJOIN_S, REJOIN_HEIGHT_M = 1.5, 10.0, 0.15


@dataclass(eq=False)
class Visit:
    """`since` is None for someone whose arrival was not seen. `passed` if they were last seen passing the edge."""

    track: Track
    since: float | None
    seen_at: float
    depth: float
    passed: bool = False


@dataclass(eq=False)
class Occupancy:
    """`arrived` and `left` are those of the last update. The tracks of the `lost` have ended inside."""

    visits: dict[int, Visit] = field(default_factory=dict)
    lost: list[Visit] = field(default_factory=list)
    arrived: list[Visit] = field(default_factory=list)
    left: list[Visit] = field(default_factory=list)
    watched_since: float = math.inf


class Zones:
    def __init__(self, zones: Mapping[str, Zone]) -> None:
        self.occupancy = {name: Occupancy() for name in zones}
        self._shapes = Shapes([zone.points for zone in zones.values()], True)
        self._unseen: dict[int, float] = {}
        self._inside: set[tuple[int, int]] = set()  # each track and zone that it has ever been in

    def take_over(self, before: Zones, kept: Mapping[str, str]) -> None:
        """`kept` has the old name of each zone that is the same."""
        places, names = (
            {kept[name]: index for index, name in enumerate(self.occupancy) if name in kept},
            list(before.occupancy),
        )
        self.occupancy |= {new: before.occupancy[old] for new, old in kept.items()}
        self._unseen = before._unseen
        self._inside = {(number, places[names[zone]]) for number, zone in before._inside if names[zone] in places}

    def update(self, t: float, tracks: Sequence[Track], unknown: set[str]) -> None:
        depths: list[dict[int, float]] = [{} for _ in self.occupancy]
        for index, zone, depth in self._shapes.around([(track.x, track.y) for track in tracks], MARGIN_M):
            depths[zone][tracks[index].id] = depth
        by_id = {track.id: track for track in tracks}
        for zone, ((name, occupancy), near) in enumerate(zip(self.occupancy.items(), depths, strict=True)):
            if name in unknown:  # nobody can say who left meanwhile
                self.occupancy[name] = Occupancy()
                continue
            occupancy.arrived, occupancy.left = [], []
            occupancy.watched_since = min(occupancy.watched_since, t)
            _follow(occupancy, t, by_id, near)
            for number, depth in near.items():
                if depth >= MARGIN_M and number not in occupancy.visits and not by_id[number].unseen:
                    _admit(occupancy, t, by_id[number], depth, walked_in=self._came_from_outside(by_id[number], zone))
        self._unseen = {track.id: track.unseen for track in tracks}
        self._inside = {(number, zone) for number, zone in self._inside if number in by_id}

    def _came_from_outside(self, track: Track, zone: int) -> bool:
        before = (track.id, zone) in self._inside
        self._inside.add((track.id, zone))
        origin = self._shapes.around([(track.from_x, track.from_y)], 0)
        from_outside = before or all(shape != zone or depth < MARGIN_M for _, shape, depth in origin)
        return from_outside and self._unseen.get(track.id, 0) < PASSING_S


def _follow(occupancy: Occupancy, t: float, tracks: Mapping[int, Track], depths: Mapping[int, float]) -> None:
    for number, visit in list(occupancy.visits.items()):
        track = tracks.get(number)
        if track is None:
            visit.passed = False
            occupancy.lost.append(occupancy.visits.pop(number))
        elif not track.unseen:
            jump = math.hypot(track.x - visit.track.x, track.y - visit.track.y)
            visit.passed = number not in depths and jump < STRIDE_M + 1.5 * visit.track.speed * (t - visit.seen_at)
            visit.track, visit.seen_at, visit.depth = track, t, depths.get(number, 0.0)
            if number not in depths:
                occupancy.left.append(occupancy.visits.pop(number))
    occupancy.left += [it for it in occupancy.lost if t - it.seen_at > REJOIN_S and it.depth < EDGE_M]
    occupancy.lost = [visit for visit in occupancy.lost if t - visit.seen_at <= REJOIN_S]


def _admit(occupancy: Occupancy, t: float, track: Track, depth: float, walked_in: bool) -> None:
    """A track that starts inside is most often someone whose last one was lost."""

    def gap(visit: Visit) -> float:
        alike = abs(visit.track.stature - track.stature) < REJOIN_HEIGHT_M
        return math.hypot(visit.track.x - track.x, visit.track.y - track.y) if alike else math.inf

    if not walked_in and occupancy.lost and gap(visit := min(occupancy.lost, key=gap)) < REJOIN_M:
        occupancy.lost.remove(visit)
        occupancy.visits[track.id] = Visit(track, visit.since, t, depth)
        return
    watched = t - occupancy.watched_since
    arrives = watched > (0 if walked_in else SETTLED_S) and (walked_in or depth < EDGE_M)
    occupancy.visits[track.id] = Visit(track, t if arrives else None, t, depth, passed=walked_in)
    occupancy.arrived += [occupancy.visits[track.id]] * arrives
