"""One fall is one alarm: suspected, confirmed, acknowledged and cleared."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from depthwatch.pipeline.alarms.rules import AlarmRules
from depthwatch.pipeline.alarms.vigil import Vigil
from depthwatch.pipeline.counting.shapes import Shapes
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import Detection, News

State = Literal["suspected", "confirmed", "acknowledged", "cleared"]

SAME_PLACE_M = 1.0
TEST_S = 300.0
MAX_ALARMS = 200


@dataclass(eq=False)
class Alarm:
    """`chart` names the unbroken stretch of a robot's poses in which it was last seen. Fixed cameras have chart 0."""

    name: str
    vigil: Vigil
    chart: int | None
    located: bool = True
    state: State = "suspected"
    test: bool = False
    repeats: int = 0
    seen_at: float = 0.0
    due_at: float = math.inf
    evidence: float = 0.0
    relief: float = 0.0
    quiet: float = 0.0
    fell: bool = False


class Register:
    def __init__(self, rules: AlarmRules, run: str, excused: Shapes) -> None:
        """`run` starts each alarm's name. Nobody who lies in an `excused` zone has fallen."""
        self.open: list[Alarm] = []
        self._rules, self._run, self.excused, self._raised = rules, run, excused, 0

    def restore(self, t: float, name: str, fields: dict[str, Any], seconds_ago: float) -> None:
        """From its last news before a restart. No robot has chart 0."""
        vigil, state = Vigil(fields["x"], fields["y"]), fields["state"]
        alarm = Alarm(name, vigil, 0, fields["located"], state, fields["test"], fields["repeat"], t)
        waited = min(max(seconds_ago, 0), self._rules.remind_s)
        alarm.due_at = t + {"confirmed": 0.0, "acknowledged": self._rules.remind_s - waited}.get(state, math.inf)
        self.open.append(alarm)

    def command(self, t: float, command: str, name: str | None) -> list[News]:
        """Without a name, it is for every alarm that has been confirmed."""
        if command == "test":
            news = list(self._raise(t, Vigil(0.0, 0.0), None, test=True))
            return [*news, self._change(t, self.open[-1], "confirmed")] if news else []
        live = [alarm for alarm in self.open if alarm.state != "cleared"]
        chosen = [alarm for alarm in live if alarm.name == name or (name is None and alarm.state != "suspected")]
        if name and not chosen:
            raise InputError(f"no open alarm is named {name!r:.60}")
        if command == "clear":
            return [self._clear(t, alarm, "command") for alarm in chosen]
        if any(alarm.state == "suspected" for alarm in chosen):
            raise InputError("that alarm is only suspected, so there is nothing to acknowledge yet")
        return [self._change(t, alarm, "acknowledged") for alarm in chosen if alarm.state == "confirmed"]

    def _is_excused(self, place: Detection | Vigil) -> bool:
        return bool(self.excused.around([(place.x, place.y)], 0))

    def _raise(
        self, t: float, vigil: Vigil, chart: int | None, fell: bool = False, test: bool = False
    ) -> Iterator[News]:
        if len(self.open) >= MAX_ALARMS:
            suspected = [alarm for alarm in self.open if alarm.state == "suspected"]
            if not suspected:
                return
            yield self._clear(t, min(suspected, key=lambda alarm: alarm.seen_at), "unconfirmed")
        self._raised += 1
        alarm = Alarm(
            f"{self._run}-{self._raised}", vigil, chart, chart is not None or test, test=test, seen_at=t, fell=fell
        )
        self.open.append(alarm)
        yield self._change(t, alarm, "suspected")

    def _remind(self, t: float, alarm: Alarm) -> Iterator[News]:
        if alarm.test and t - alarm.seen_at >= TEST_S:
            yield self._clear(t, alarm, "test over")
        elif t >= alarm.due_at and alarm.state == "cleared":
            self.open.remove(alarm)
        elif t >= alarm.due_at:
            alarm.repeats += 1
            yield self._change(t, alarm, "confirmed")

    def _clear(self, t: float, alarm: Alarm, reason: str) -> News:
        """What a person dismisses is watched in silence for a while, or the same shape would raise it again."""
        if reason != "command" or alarm.test or not alarm.located:
            self.open.remove(alarm)
        return self._change(t, alarm, "cleared", reason=reason)

    def _change(self, t: float, alarm: Alarm, state: State, **more: str) -> News:
        alarm.state, alarm.due_at = state, t + (self._rules.repeat_s if state == "confirmed" else self._rules.remind_s)
        place = {"x": round(alarm.vigil.x, 2), "y": round(alarm.vigil.y, 2), "located": alarm.located}
        return News(
            "fall", {"alarm": alarm.name, "state": state, **place, "repeat": alarm.repeats, "test": alarm.test, **more}
        )
