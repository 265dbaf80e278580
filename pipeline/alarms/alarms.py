"""Raises, confirms and clears alarms by what the cameras see."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from depthwatch.pipeline.alarms.descents import Descents
from depthwatch.pipeline.alarms.register import SAME_PLACE_M, Alarm, Register
from depthwatch.pipeline.alarms.rules import AlarmRules
from depthwatch.pipeline.alarms.surroundings import Surroundings
from depthwatch.pipeline.alarms.vigil import Verdict, Vigil
from depthwatch.pipeline.counting.shapes import Shapes
from depthwatch.pipeline.counting.tracker import Track
from depthwatch.pipeline.frames import Detection, News

LOOK_EVERY_S, MAX_STEP_S = 0.2, 1.5  # a longer gap between frames is no evidence of anything
CLEAR_S, ROBOT_CLEAR_S = 1.0, 2.0
SITTING_PACE = 0.6  # of the evidence that lying gives, since people also crouch for a while
# A suspicion lapses after this long in plain view, or out of sight, without a sighting.
LAPSE_S, UNSEEN_LAPSE_S = 30.0, 1800.0


class Alarms(Register):
    def __init__(self, rules: AlarmRules, run: str, excused: Shapes) -> None:
        super().__init__(rules, run, excused)
        self._descents, self._t = Descents(), -math.inf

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

    def _gap(self, alarm: Alarm, place: Detection | Vigil, chart: int | None) -> float:
        if alarm.test or alarm.located != (chart is not None):
            return math.inf
        gap = math.hypot(alarm.vigil.x - place.x, alarm.vigil.y - place.y)
        # A robot that does not know where it is cannot tell a second person from the first, seen again.
        return min(gap, SAME_PLACE_M) if chart is None and alarm.state in ("confirmed", "acknowledged") else gap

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
        if alarm.state != "suspected":
            yield from self._remind(t, alarm)
        elif alarm.evidence >= (self._rules.robot_confirm_s if robot else self._rules.confirm_s) - 1e-3:
            yield self._change(t, alarm, "confirmed")
        elif alarm.quiet >= LAPSE_S or t - alarm.seen_at >= unseen_lapse:
            yield self._clear(t, alarm, "unconfirmed")
