"""One fall is one alarm: suspected, confirmed, acknowledged and cleared."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from depthwatch.pipeline.alarms.descents import Descents
from depthwatch.pipeline.alarms.rules import AlarmRules
from depthwatch.pipeline.alarms.surroundings import Surroundings
from depthwatch.pipeline.alarms.vigil import Verdict, Vigil
from depthwatch.pipeline.counting.shapes import Shapes
from depthwatch.pipeline.counting.tracker import Track
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import Detection, News

State = Literal["suspected", "confirmed", "acknowledged", "cleared"]

SAME_PLACE_M = 1.0
LOOK_EVERY_S, MAX_STEP_S = 0.2, 1.5  # a longer gap between frames is no evidence of anything
CLEAR_S, ROBOT_CLEAR_S = 1.0, 2.0
SITTING_PACE = 0.6  # of the evidence that lying gives, since people also crouch for a while
# A suspicion lapses after this long in plain view, or out of sight, without a sighting.
LAPSE_S, UNSEEN_LAPSE_S = 30.0, 1800.0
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


class Alarms:
    def __init__(self, rules: AlarmRules, run: str, excused: Shapes) -> None:
        """`run` starts each alarm's name. Nobody who lies in an `excused` zone has fallen."""
        self.open: list[Alarm] = []
        self._rules, self._run, self._excused, self._descents = rules, run, excused, Descents()
        self._raised, self._t = 0, -math.inf

    def restore(self, t: float, name: str, fields: dict[str, Any], seconds_ago: float) -> None:
        """From its last news before a restart. No robot has chart 0."""
        vigil, state = Vigil(fields["x"], fields["y"]), fields["state"]
        alarm = Alarm(name, vigil, 0, fields["located"], state, fields["test"], fields["repeat"], t)
        waited = min(max(seconds_ago, 0), self._rules.remind_s)
        alarm.due_at = t + {"confirmed": 0.0, "acknowledged": self._rules.remind_s - waited}.get(state, math.inf)
        self.open.append(alarm)

    def update(
        self, t: float, fallen: Sequence[Detection], tracks: Sequence[Track], around: Surroundings, chart: int | None
    ) -> Iterator[News]:
        """`chart` is None while the places are in a robot's own frame."""
        for vigil in self._descents.update(t, tracks, around):
            if not self._is_excused(vigil) and not any(
                self._gap(alarm, vigil, chart) <= SAME_PLACE_M for alarm in self.open
            ):
                yield from self._raise(t, vigil, chart, fell=True)
        unmatched = [person for person in fallen if not self._is_excused(person)]
        if t - self._t < LOOK_EVERY_S - 1e-3 and (self.open or not unmatched):
            return
        step, self._t = min(t - self._t, MAX_STEP_S), t
        for alarm in sorted(self.open, key=lambda alarm: alarm.state == "suspected"):
            person = min(unmatched, key=lambda person: self._gap(alarm, person, chart), default=None)
            if person and self._gap(alarm, person, chart) <= SAME_PLACE_M:
                unmatched = [other for other in unmatched if other is not person]
                alarm.vigil.sighted(person.x, person.y, around, tracks, step)
                alarm.chart, alarm.located, alarm.seen_at = chart, chart is not None, t
                alarm.evidence, alarm.relief, alarm.quiet = alarm.evidence + step, 0, 0
            elif not alarm.test and chart is not None and alarm.chart == chart:
                yield from self._weigh(t, alarm, alarm.vigil.look(around, tracks, step), step)
            if alarm in self.open:
                yield from self._keep_time(t, alarm, robot=chart != 0)
        for person in unmatched:
            vigil = Vigil(person.x, person.y, self._descents.stature_near(person.x, person.y, tracks))
            vigil.sighted(person.x, person.y, around, tracks, 0)
            yield from self._raise(t, vigil, chart, fell=vigil.stature is not None)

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
        return bool(self._excused.around([(place.x, place.y)], 0))

    def _gap(self, alarm: Alarm, place: Detection | Vigil, chart: int | None) -> float:
        if alarm.test or alarm.located != (chart is not None):
            return math.inf
        gap = math.hypot(alarm.vigil.x - place.x, alarm.vigil.y - place.y)
        # A robot that does not know where it is cannot tell a second person from the first, seen again.
        return min(gap, SAME_PLACE_M) if chart is None and alarm.state in ("confirmed", "acknowledged") else gap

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

    def _weigh(self, t: float, alarm: Alarm, verdict: Verdict, step: float) -> Iterator[News]:
        relieved = verdict in ("upright", "empty")
        alarm.relief = (
            alarm.relief + min(step, CLEAR_S / 2) if relieved else max(alarm.relief - step * (verdict != "hidden"), 0)
        )
        if verdict == "sitting" and (alarm.fell or alarm.evidence >= 1) and not self._is_excused(alarm.vigil):
            alarm.evidence, alarm.seen_at = alarm.evidence + SITTING_PACE * step, t
        elif verdict != "hidden":
            # Rare false sightings of one place must not add up to a fall.
            alarm.evidence, alarm.quiet = max(alarm.evidence - step / 2, 0), alarm.quiet + step
        over = alarm.relief >= (ROBOT_CLEAR_S if alarm.chart else CLEAR_S) - 1e-3
        if over and alarm.state == "cleared":
            self.open.remove(alarm)
        elif over:
            yield self._clear(t, alarm, verdict)

    def _keep_time(self, t: float, alarm: Alarm, robot: bool) -> Iterator[News]:
        unseen_lapse = UNSEEN_LAPSE_S if alarm.located else ROBOT_CLEAR_S
        if alarm.test and t - alarm.seen_at >= TEST_S:
            yield self._clear(t, alarm, "test over")
        elif alarm.state == "suspected":
            if alarm.evidence >= (self._rules.robot_confirm_s if robot else self._rules.confirm_s) - 1e-3:
                yield self._change(t, alarm, "confirmed")
            elif alarm.quiet >= LAPSE_S or t - alarm.seen_at >= unseen_lapse:
                yield self._clear(t, alarm, "unconfirmed")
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
