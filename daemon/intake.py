"""Collects frames from the rings, and decides when they make an instant."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Collection, Mapping

from depthwatch.daemon.instants import pop_instant
from depthwatch.daemon.ring import RingReader
from depthwatch.pipeline.feed import STALE_S
from depthwatch.pipeline.frames import Frame

Instant = tuple[float, Mapping[str, Frame | None]]


class Intake:
    """Replays: waits for every camera's next frame, so that none is skipped and every run gives the same result."""

    def __init__(self, cameras: Collection[str], window: float) -> None:
        self.rings: dict[str, RingReader] = {}
        self.read_up_to = dict.fromkeys(cameras, -math.inf)
        self._unfinished, self._window = set(cameras), window
        self._heads: dict[str, Frame] = {}
        self._lost: set[str] = set()
        self.skipped: Counter[str] = Counter()

    @property
    def finished(self) -> bool:
        return not self._unfinished and not self._heads

    def awaited(self) -> list[str]:
        return [name for name in self.rings if name not in self._heads]

    def patience(self) -> float | None:
        """How long to wait for the awaited rings."""
        return 0 if self._heads and self._unfinished <= self._heads.keys() else None

    def read(self, name: str, newest: bool = False) -> bool:
        """False if the camera's worker has died."""
        ring = self.rings[name]
        before, frame = ring.skipped, ring.take(newest)
        self.skipped[name] += ring.skipped - before
        if frame:
            self._heads[name], self.read_up_to[name] = frame, frame.t
        if ring.ended:
            self._unfinished.remove(name)
        if ring.ended or ring.broken:
            self.rings.pop(name).close()
        return not ring.broken

    def instant(self) -> Instant | None:
        return pop_instant(self._heads, self._window) if self.patience() == 0 else None


class LiveIntake(Intake):
    """Takes each camera's newest frame, and waits only a moment for the others. The clock starts at `epoch`."""

    def __init__(self, cameras: Collection[str], window: float, epoch: float) -> None:
        super().__init__(cameras, window)
        self._epoch, self._due = epoch, time.monotonic() - epoch + STALE_S

    def awaited(self) -> list[str]:
        return list(self.rings)

    def patience(self) -> float:
        complete = self._heads and self.rings.keys() <= self._heads.keys()
        return 0 if complete or self._lost else max(self._due - self._now(), 0)

    def read(self, name: str, newest: bool = True) -> bool:
        alive = super().read(name, newest)
        if not alive:
            self._lost.add(name)
        if self._heads:
            self._due = min(self._due, self._now() + self._window)
        return alive

    def instant(self) -> Instant | None:
        """With no frames at all there is still an instant now and then, so that silence becomes "unknown"."""
        if self.patience() > 0:
            return None
        frames = self._heads | dict.fromkeys(self._lost)
        self._heads, self._lost, self._due = {}, set(), self._now() + STALE_S + 0.01
        return self._now(), frames

    def _now(self) -> float:
        return time.monotonic() - self._epoch
