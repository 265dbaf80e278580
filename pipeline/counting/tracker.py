"""Follows people from instant to instant, in the world frame. A track is a place, a speed and a height."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from depthwatch.pipeline.counting.assignment import assign
from depthwatch.pipeline.frames import Array, Detection
from depthwatch.pipeline.kernel import inlined, kernel
from depthwatch.pipeline.sight import CLEAR, OUTSIDE, Onlooker, look
from depthwatch.pipeline.view import View

# A track's columns. The three spreads are a Kalman filter's, and serve x and y alike.
ID, X, Y, VX, VY, HEIGHT, STATURE, UNSEEN, FROM_X, FROM_Y, OUT_OF_VIEW, SEEN_X, SEEN_Y = range(13)
PLACE_SPREAD, CROSS_SPREAD, SPEED_SPREAD, HITS, AGE, ABSENCE, COLUMNS = range(13, 20)

PLACE_NOISE_M, HEIGHT_NOISE_M, FIRST_SPEED, MAX_SPEED = 0.07, 0.05, 1.0, 4.0
AGILITY, STANDING_AGILITY = 0.8, 0.15  # the variance that a second adds to a speed
COAST_S = 1.0  # over which someone who is hidden is expected to slow down
MAX_HIDDEN_SPREAD_M, MAX_REACH_M = 0.6, 3.0
STRAY_SPEED = 0.7  # at which someone who is not seen may leave their expected path
NEWCOMER_COST = 5.0
MIN_HITS, MIN_AGE_S = 2, 0.25
# A track ends after this long in a place that is seen empty, that no camera covers, or that is hidden.
EMPTY_S, UNCOVERED_S, HIDDEN_S = 1.2, 2.5, 8.0
SAME_PLACE_M = 0.3


class Track(NamedTuple):
    """`height` is now, and `stature` is standing. `unseen` is seconds.

    Its first sighting was at `from_x`, `from_y`, and its last at `seen_x`, `seen_y`.
    """

    id: int
    x: float
    y: float
    vx: float
    vy: float
    height: float
    stature: float
    unseen: float
    from_x: float
    from_y: float
    out_of_view: float
    seen_x: float
    seen_y: float

    @property
    def speed(self) -> float:
        return math.hypot(self.vx, self.vy)

    def told(self) -> dict[str, float | bool]:
        """As users get it."""
        figures = {"x": self.x, "y": self.y, "speed": self.speed, "height": self.height}
        return {"id": self.id, **{key: round(value, 2) for key, value in figures.items()}, "hidden": self.unseen > 0}


class Tracker:
    def __init__(self) -> None:
        self._rows, self._t, self._last_id = np.empty((0, COLUMNS)), -math.inf, 0

    def forget(self) -> None:
        self._rows = self._rows[:0]

    def update(self, t: float, people: Sequence[Detection], views: Iterable[View | Onlooker] = ()) -> list[Track]:
        """With `views`, someone who is hidden is told from someone who has gone."""
        step, self._t = min(t - self._t, 2 * HIDDEN_S), t
        if not (people or len(self._rows)):
            return []
        found = np.array([person[:3] for person in people], float).reshape(-1, 3)
        rows, heads, self._last_id = _advance(self._rows, found, float(step), self._last_id)
        sight = np.full(len(heads), OUTSIDE, np.int8)
        for view in views if len(heads) else ():
            np.maximum(sight, look(view, heads, 0.35), out=sight)
        self._rows = _survivors(rows, sight, float(step))
        return [Track(int(row[ID]), *row[X:PLACE_SPREAD]) for row in self._rows.tolist() if row[ID]]


@kernel
def _advance(before: Array, found: Array, step: float, last_id: int) -> tuple[Array, Array, int]:
    """The tracks, the heads of those that were not found, and the last id. A track has none until it is believed."""
    rows, count = np.zeros((len(before) + len(found), COLUMNS)), 0
    for i in range(len(before)):
        if before[i, UNSEEN] + step <= (HIDDEN_S if before[i, ID] else EMPTY_S + 1):
            for column in range(COLUMNS):
                rows[count, column] = before[i, column]
            _predict(rows[count], step)
            count += 1
    starts, columns, costs = _options(rows[:count], found)
    matched, taken = assign(starts, columns, costs, len(found)), np.zeros(len(found), np.bool_)
    heads, lost = np.empty((count, 3)), 0
    for i in range(count):
        row = rows[i]
        if matched[i] < 0:
            heads[lost, 0], heads[lost, 1], heads[lost, 2], lost = row[X], row[Y], row[HEIGHT] - 0.2, lost + 1
            continue
        _correct(row, found[matched[i]], step)
        taken[matched[i]] = True
        if not row[ID] and row[HITS] >= MIN_HITS and row[AGE] >= MIN_AGE_S:
            row[ID] = last_id = last_id + 1
    for k in range(len(found)):
        if not taken[k]:
            row, count = rows[count], count + 1
            row[X] = row[FROM_X] = found[k, 0]
            row[Y] = row[FROM_Y] = found[k, 1]
            row[HEIGHT] = row[STATURE] = found[k, 2]
            row[PLACE_SPREAD], row[SPEED_SPREAD], row[HITS] = PLACE_NOISE_M**2, FIRST_SPEED**2, 1
    return rows[:count], heads[:lost], last_id


@inlined
def _predict(row: Array, step: float) -> None:
    kept = math.exp(-step / COAST_S) if row[UNSEEN] > 0.4 and not row[OUT_OF_VIEW] else 1.0
    row[X], row[Y] = row[X] + row[VX] * step * (1 + kept) / 2, row[Y] + row[VY] * step * (1 + kept) / 2
    row[VX], row[VY], row[UNSEEN], row[AGE] = row[VX] * kept, row[VY] * kept, row[UNSEEN] + step, row[AGE] + step
    if row[PLACE_SPREAD] < MAX_HIDDEN_SPREAD_M**2:
        noise = step * min(STANDING_AGILITY + 2 * math.hypot(row[VX], row[VY]), AGILITY)
        row[PLACE_SPREAD] += step * (2 * row[CROSS_SPREAD] + step * (row[SPEED_SPREAD] + noise / 3))
        row[CROSS_SPREAD] += step * (row[SPEED_SPREAD] + noise / 2)
        row[SPEED_SPREAD] += noise


@kernel
def _options(rows: Array, found: Array) -> tuple[Array, Array, Array]:
    """For each track, the sightings that are likelier to be it than a newcomer, and by how much."""
    order = np.argsort(found[:, 0])
    xs, starts = found[:, 0][order], np.zeros(len(rows) + 1, np.int64)
    columns, costs = [0][:0], [0.0][:0]
    for i in range(len(rows)):
        row = rows[i]
        spread, missed = row[PLACE_SPREAD] + PLACE_NOISE_M**2, row[ABSENCE] > 0
        reach = min(
            4 * math.sqrt(spread) + 0.2, 0.5 + STRAY_SPEED * row[UNSEEN] if missed else MAX_REACH_M, MAX_REACH_M
        )
        for k in order[np.searchsorted(xs, row[X] - reach) : np.searchsorted(xs, row[X] + reach)]:
            # Both misfits have long tails: people turn on the spot, and they stoop.
            gap = ((found[k, 0] - row[X]) ** 2 + (found[k, 1] - row[Y]) ** 2) / spread
            taller = min(abs(found[k, 2] - row[HEIGHT]), abs(found[k, 2] - row[STATURE])) / HEIGHT_NOISE_M
            cost = 4 * math.log1p(gap / 6) + math.log(2 * math.pi * spread)
            cost += min(1.5 * math.log1p(taller**2 / 3), 6.0 if found[k, 2] > row[STATURE] and missed else 3.5)
            # Whoever walks in where another has just walked out is seldom the same person.
            cost += (
                row[ABSENCE]
                + row[OUT_OF_VIEW] * (1.5 + min(1.5 * gap, 4.0))
                + (0.0 if row[ID] else 1.5)
                + missed * 6 / row[HITS]
                - NEWCOMER_COST
            )
            if cost < 0 and gap * spread < reach**2:
                columns.append(k)
                costs.append(cost)
        starts[i + 1] = len(columns)
    return starts, np.array(columns), np.array(costs)


@inlined
def _correct(row: Array, sighting: Array, step: float) -> None:
    spread, east, north = row[PLACE_SPREAD] + PLACE_NOISE_M**2, sighting[0] - row[X], sighting[1] - row[Y]
    place_gain, speed_gain = row[PLACE_SPREAD] / spread, row[CROSS_SPREAD] / spread
    row[X], row[Y] = row[X] + place_gain * east, row[Y] + place_gain * north
    row[VX], row[VY] = row[VX] + speed_gain * east, row[VY] + speed_gain * north
    slowing = MAX_SPEED / max(math.hypot(row[VX], row[VY]), MAX_SPEED)
    row[VX], row[VY] = row[VX] * slowing, row[VY] * slowing
    row[SPEED_SPREAD] -= speed_gain * row[CROSS_SPREAD]
    row[PLACE_SPREAD], row[CROSS_SPREAD] = row[PLACE_SPREAD] * (1 - place_gain), row[CROSS_SPREAD] * (1 - place_gain)
    row[HITS], row[SEEN_X], row[SEEN_Y] = row[HITS] + 1, sighting[0], sighting[1]
    row[HEIGHT] += (sighting[2] - row[HEIGHT]) * max(1 - math.exp(-row[UNSEEN] / 0.15), 1 / row[HITS])
    if sighting[2] > row[STATURE] - 0.15:  # lower than that, they stoop or sit
        row[STATURE] += (sighting[2] - row[STATURE]) * max(min(step, 0.25), 1 / row[HITS])
    row[UNSEEN] = row[ABSENCE] = row[OUT_OF_VIEW] = 0


@kernel
def _survivors(rows: Array, sight: Array, step: float) -> Array:
    """`sight` is the clearest view of each head that was not found."""
    keep, lost, order = np.ones(len(rows), np.bool_), 0, np.argsort(rows[:, X])
    xs = rows[:, X][order]
    for i in range(len(rows)):
        row = rows[i]
        if row[UNSEEN] > 0:
            verdict, lost = sight[lost], lost + 1
            patience = EMPTY_S if verdict == CLEAR else UNCOVERED_S if verdict == OUTSIDE else HIDDEN_S
            for other in order[np.searchsorted(xs, row[X] - SAME_PLACE_M) : np.searchsorted(xs, row[X] + SAME_PLACE_M)]:
                # Whoever is seen in their very place is likely them, under a new track.
                if (
                    rows[other, UNSEEN] == 0
                    and math.hypot(rows[other, X] - row[X], rows[other, Y] - row[Y]) < SAME_PLACE_M
                ):
                    patience = EMPTY_S
            row[OUT_OF_VIEW] = verdict == OUTSIDE
            row[ABSENCE] += min(step, 0.5) / (patience if row[ID] else 0.4)
            keep[i] = row[ABSENCE] < 1
    return rows[keep]
