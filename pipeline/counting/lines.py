"""Counts a crossing once someone is a margin past the line, so that dithering on it counts nothing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from depthwatch.pipeline.counting.layout import Line
from depthwatch.pipeline.counting.shapes import Shapes
from depthwatch.pipeline.counting.tracker import Track

LATE_M, WALKING_SPEED = 0.15, 0.4


class Crossing(NamedTuple):
    line: str
    direction: Literal["in", "out"]
    track: Track


class Lines:
    def __init__(self, lines: Mapping[str, Line]) -> None:
        self._lines, self._shapes = list(lines.items()), Shapes([line.points for line in lines.values()], False)
        self._seen_at: dict[int, tuple[float, float]] = {}
        self._pending: Counter[tuple[int, int]] = Counter()  # net crossings, by track and line

    def take_over(self, before: Lines, kept: Mapping[str, str]) -> None:
        """`kept` has the old name of each line that is the same. A new line counts from where people are now."""
        places = {kept[name]: index for index, (name, _) in enumerate(self._lines) if name in kept}
        self._seen_at = before._seen_at
        for (number, line), net in before._pending.items():
            if (name := before._lines[line][0]) in places:
                self._pending[number, places[name]] = net

    def update(self, tracks: Sequence[Track]) -> Iterator[Crossing]:
        """Only where people are seen counts, never where a hidden one is expected."""
        self._seen_at = {track.id: self._seen_at.get(track.id) or _start(track) for track in tracks}
        seen = [track for track in tracks if not track.unseen]
        for index, line, net in self._shapes.crossed([(*self._seen_at[it.id], it.x, it.y) for it in seen]):
            self._pending[seen[index].id, line] += net
        self._seen_at |= {track.id: (track.x, track.y) for track in seen}
        by_id = {track.id: track for track in seen} if self._pending else {}
        for (number, line), net in list(self._pending.items()):
            (name, drawn), track = self._lines[line], by_id.get(number)
            if net and track and self._is_past(line, track, drawn.margin):
                yield Crossing(name, "in" if net > 0 else "out", track)
            elif net and number in self._seen_at:
                continue
            del self._pending[number, line]

    def _is_past(self, line: int, track: Track, margin: float) -> bool:
        """A sighting is noisy, and a track overshoots when someone stops, so both must agree."""
        places = (track.x, track.y), (track.seen_x, track.seen_y)
        return all(self._shapes.distance(line, *place) >= margin for place in places)


def _start(track: Track) -> tuple[float, float]:
    """Someone who is first seen walking was a step further back, so being found late on a line loses no count."""
    back = LATE_M / track.speed if track.speed > WALKING_SPEED else 0
    return track.from_x - back * track.vx, track.from_y - back * track.vy
