"""A queue's waits. They come from its order, first in and first out, so that no track need last the whole wait."""

from __future__ import annotations

import math
from collections import deque
from statistics import median
from typing import NamedTuple

from depthwatch.pipeline.counting.layout import Zone
from depthwatch.pipeline.counting.zones import Occupancy, Visit

RECENT, RATE_S, RATE_DEPARTURES = 5, 300.0, 20
STALE_WAIT_S = 600.0
KEPT_ARRIVALS = 2000
SAMPLE_S, RECALL_S, CLEAREST = 0.5, 300.0, 0.9
MAX_HIDDEN_SHARE, MAX_GHOST_SHARE, SMALL = 0.15, 0.05, 10
GATE_M = 0.6  # from where others have passed
PASSING_SHARE = 0.2  # of the wait: whoever leaves sooner did not queue
BACK_BELOW = 0.85  # of a limit


class Figures(NamedTuple):
    """Waits are seconds and `throughput` is people a minute. Each is None until it can be told."""

    length: int | None
    wait: float | None = None
    predicted_wait: float | None = None
    throughput: float | None = None


class Gate:
    """Where people are seen to pass the edge, a track that merely starts or ends near it is someone who was hidden."""

    def __init__(self) -> None:
        self._passed: deque[bool] = deque(maxlen=40)
        self._places: deque[tuple[float, ...]] = deque(maxlen=20)

    def believed(self, visits: list[Visit]) -> list[Visit]:
        self._passed.extend(visit.passed for visit in visits)
        self._places.extend(visit.track[1:3] for visit in visits if visit.passed)
        unseen = sum(self._passed) < len(self._passed) / 5
        return [visit for visit in visits if visit.passed or unseen or self._is_usual(visit.track[1:3])]

    def _is_usual(self, place: tuple[float, ...]) -> bool:
        return sum(math.dist(place, other) < GATE_M for other in self._places) >= 3


class Queue:
    """One stretch of watching it. After a gap, nobody knows who left meanwhile, and a new one starts."""

    def __init__(self, zone: Zone, t: float, over_limit: bool) -> None:
        self._zone, self.over_limit = zone, over_limit
        self._entrance, self._exit, self._flow, self._offset = Gate(), Gate(), 0, 0
        self._offsets: deque[tuple[float, int]] = deque(maxlen=round(RECALL_S / SAMPLE_S))
        self._arrivals: deque[float] = deque(maxlen=KEPT_ARRIVALS)
        self._departures: deque[tuple[float, float]] = deque(maxlen=RATE_DEPARTURES + 1)  # the time, on each clock
        self._waits: deque[tuple[float, float]] = deque(maxlen=RECENT)
        self._busy_s, self._t = 0.0, t

    def update(self, t: float, occupancy: Occupancy) -> tuple[Figures, list[float]]:
        """The figures, and the waits of those who have just left."""
        arrived, left = self._entrance.believed(occupancy.arrived), self._exit.believed(occupancy.left)
        for visit in occupancy.arrived:
            visit.since = visit.since if visit in arrived else None
        length = self._length(t, len(occupancy.visits), len(arrived) - len(left))
        # An empty queue serves nobody, which says nothing of how fast it would.
        self._busy_s, self._t = self._busy_s + (t - self._t if length + len(left) else 0), t
        self._arrivals.extend(visit.seen_at for visit in arrived)
        waits = []
        for rank, visit in enumerate(left):
            place = length + len(left) - rank
            in_order = visit.seen_at - self._arrivals[-place] if place <= len(self._arrivals) else None
            own = visit.seen_at - visit.since if visit.since and visit.since in self._arrivals else None
            if own is not None and length and own < PASSING_SHARE * (in_order or self._predicted(length) or 0):
                self._arrivals.remove(visit.since or 0)
                continue
            self._departures.append((visit.seen_at, self._busy_s - (t - visit.seen_at) * bool(length)))
            # While people are hidden, a track that has lasted may have passed from one to another.
            wait = in_order if in_order is not None and in_order >= 0 else own if length < SMALL else None
            if wait is not None:
                waits.append(wait)
                self._waits.append((t, wait))
        recent = [wait for at, wait in self._waits if t - at <= STALE_WAIT_S]
        figures = Figures(length, median(recent) if recent else None, self._predicted(length), self._throughput(t))
        self._check_limits(figures)
        return figures, waits

    def _length(self, t: float, tracked: int, joined: int) -> int:
        """A long queue always hides a few. Joining and leaving give its changes, and its clearest moments its size."""
        self._flow += joined
        if not self._offsets or t - self._offsets[-1][0] >= SAMPLE_S:
            self._offsets.append((t, tracked - self._flow))
            self._offset = sorted(offset for _, offset in self._offsets)[int(CLEAREST * len(self._offsets))]
        hidden = self._flow + self._offset - tracked
        return tracked + min(max(hidden, -int(MAX_GHOST_SHARE * tracked)), int(MAX_HIDDEN_SHARE * tracked))

    def _predicted(self, length: int) -> float | None:
        if not length or len(self._departures) < 3:
            return None if length else 0.0
        times = sorted(busy for _, busy in self._departures)
        # While nobody leaves, the wait grows.
        each = max((times[-1] - times[0]) / (len(times) - 1), (self._busy_s - times[0]) / len(times))
        return length * each

    def _throughput(self, t: float) -> float | None:
        if len(self._departures) < 3:
            return None
        times = sorted(at for at, _ in self._departures if t - at <= RATE_S)
        full = len(times) == len(self._departures) and times[-1] > times[0]
        return 60 * (
            min((len(times) - 1) / (times[-1] - times[0]), len(times) / (t - times[0])) if full else len(times) / RATE_S
        )

    def _check_limits(self, figures: Figures) -> None:
        share = BACK_BELOW if self.over_limit else 1
        pairs = (figures.length, self._zone.max_length), (figures.predicted_wait, self._zone.max_wait)
        self.over_limit = any(
            value is not None and limit is not None and value > share * limit for value, limit in pairs
        )
