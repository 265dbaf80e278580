"""Joins sightings of a fallen person by their place, so that one fall is one alarm."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from depthwatch.pipeline.frames import Detection

SAME_PLACE_M = 1.0
CONFIRM_S = 5.0
MAX_STEP_S = 1.5  # a gap between frames is no evidence that someone stayed down
FORGET_S = 30.0


@dataclass
class Alarm:
    number: int
    x: float
    y: float
    seen_at: float
    seen_for: float = 0.0
    state: Literal["suspected", "confirmed"] = "suspected"


class Alarms:
    def __init__(self) -> None:
        self._open: list[Alarm] = []
        self._raised = 0
        self._last_t = -math.inf

    def update(self, t: float, fallen: Sequence[Detection]) -> list[Alarm]:
        """The alarms that are new, or newly confirmed."""
        step, self._last_t = min(t - self._last_t, MAX_STEP_S), t
        self._open = [alarm for alarm in self._open if t - alarm.seen_at <= FORGET_S]
        unmatched, news = list(fallen), []
        for alarm in self._open:
            gaps = [math.hypot(person.x - alarm.x, person.y - alarm.y) for person in unmatched]
            if not gaps or min(gaps) > SAME_PLACE_M:
                # Rare false sightings of one place must not add up to a fall.
                alarm.seen_for = max(alarm.seen_for - step / 2, 0)
                continue
            person = unmatched.pop(gaps.index(min(gaps)))
            alarm.x, alarm.y, alarm.seen_at, alarm.seen_for = person.x, person.y, t, alarm.seen_for + step
            if alarm.state == "suspected" and alarm.seen_for >= CONFIRM_S:
                alarm.state = "confirmed"
                news.append(alarm)
        for person in unmatched:
            self._raised += 1
            self._open.append(Alarm(self._raised, person.x, person.y, t))
            news.append(self._open[-1])
        return news
