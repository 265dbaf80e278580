"""One box's reports, put in order and on the hub's clock, however they arrive."""

from __future__ import annotations

import bisect
import math
from collections import deque
from typing import NamedTuple

import numpy as np

from depthwatch.pipeline.frames import Array

# A shared track's columns, in metres and seconds. It was first seen at FROM_X and FROM_Y, unless that was long ago.
ID, X, Y, VX, VY, HEIGHT, STATE, FROM_X, FROM_Y, COLUMNS = range(10)
SEEN, HIDDEN, OUT_OF_VIEW = range(3)

SILENT_S, SETTLE_S, GUESS_S = 3.0, 1.0, 0.5
RECALL_S, LATENESS_S = 60.0, 5.0  # for how long the quickest and the slowest delivery are remembered
MAX_LATENESS_S, MAX_PERIOD_S, MAX_WAITING = 2.0, 1.3, 200


class Report(NamedTuple):
    """`t` is on the box's own clock or, in a `replay`, the recording's. `down` are cameras that cannot count."""

    run: str
    t: float
    replay: bool
    tracks: Array
    down: tuple[str, ...]
    sees_falls: bool | None
    overdue: bool = False  # the next one is


class Stream:
    """The quickest recent delivery ties the box's clock to the hub's, so no wall clock is needed."""

    def __init__(self) -> None:
        self.late, self.run, self.replay = 0, "", False
        self.shared_offset: float | None = None
        self._former_runs: deque[str] = deque(maxlen=8)
        self._start_again()

    def _start_again(self) -> None:
        self._waiting: list[Report] = []
        self._current: Report | None = None
        self._quickest, self._slowest = deque[tuple[float, float]](), deque[tuple[float, float]]()
        self._periods: deque[float] = deque(maxlen=10)
        self._down_at: dict[str, float] = {}  # "*" is all of its cameras
        self._heard_at = -math.inf

    @property
    def own_offset(self) -> float:
        return self._quickest[0][1]

    @property
    def offset(self) -> float:
        return self.own_offset if self.shared_offset is None else self.shared_offset

    def add(self, arrival: float, report: Report) -> None:
        if report.run in self._former_runs or any(report.t == it.t for it in self._waiting):
            self.late += 1
            return
        if report.run != self.run or (self.is_silent(arrival) and self._is_past(report)):
            self._former_runs.extend([self.run] * (report.run != self.run))
            self.run, self.replay, self.shared_offset = report.run, report.replay, None
            self._start_again()
        delay = arrival - report.t
        _keep_least(self._quickest, arrival, delay, RECALL_S)
        _keep_least(self._slowest, arrival, -delay, LATENESS_S)
        if self._is_past(report) or len(self._waiting) >= MAX_WAITING:
            self.late += 1
            return
        if newest := (self._waiting[-1] if self._waiting else self._current):
            self._periods.append(min(report.t - newest.t, MAX_PERIOD_S))
        bisect.insort(self._waiting, report, key=lambda it: it.t)
        self._heard_at = arrival

    def is_silent(self, now: float) -> bool:
        return now - self._heard_at > SILENT_S

    def lag(self, now: float) -> float:
        """How far behind the hub must stay, to have a report from before each instant and one from after."""
        if self.is_silent(now):
            return 0.0
        jitter = min(-self._slowest[0][1] - self.own_offset, MAX_LATENESS_S)
        return self.own_offset - self.offset + jitter + max(self._periods, default=0.0)

    def at(self, t: float) -> Report | None:
        """How things stood at the hub's time `t`, which never runs backwards. None while the box is silent."""
        fresh = False
        while self._waiting and self._waiting[0].t + self.offset <= t:
            self._current, fresh = self._waiting.pop(0), True
        if not self._current or (age := t - self.offset - self._current.t) > SILENT_S:
            self._down_at["*"] = t
            return None
        # Until its tracks have formed again, a camera that is back would seem to see nobody.
        self._down_at |= dict.fromkeys(self._current.down, t)
        self._down_at = {name: at for name, at in self._down_at.items() if t - at < SETTLE_S}
        tracks = _between(self._current, self._waiting[0] if self._waiting else None, max(age, 0), fresh)
        return self._current._replace(
            tracks=tracks, down=tuple(self._down_at), overdue=age > GUESS_S and not self._waiting
        )

    def _is_past(self, report: Report) -> bool:
        return bool(self._current and report.t <= self._current.t)


def _keep_least(window: deque[tuple[float, float]], now: float, value: float, seconds: float) -> None:
    """Afterwards the first entry has the least value of the last `seconds`."""
    while window and window[-1][1] >= value:
        window.pop()
    window.append((now, value))
    while now - window[0][0] > seconds:
        window.popleft()


def _between(before: Report, after: Report | None, age: float, fresh: bool) -> Array:
    """Whoever is not seen in both reports is taken to go straight on, and is soon no longer taken to be seen."""
    tracks = before.tracks.copy()
    tracks[:, X : Y + 1] += min(age, GUESS_S) * tracks[:, VX : VY + 1]
    if not fresh and (after or age > GUESS_S):
        tracks[:, STATE] = np.maximum(tracks[:, STATE], HIDDEN)
    if after and len(after.tracks) and after.t - before.t <= SILENT_S:
        later = after.tracks[after.tracks[:, ID].searchsorted(tracks[:, ID]).clip(max=len(after.tracks) - 1)]
        both = (later[:, ID] == tracks[:, ID]) & (later[:, STATE] == SEEN) & (before.tracks[:, STATE] == SEEN)
        start = before.tracks[both, X : Y + 1]
        tracks[both, X : Y + 1] = start + (later[both, X : Y + 1] - start) * (age / (after.t - before.t))
        tracks[both, STATE] = SEEN
    return tracks
