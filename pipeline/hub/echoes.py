"""A hub's alarms. Each stands for the boxes' alarms at one place, and what is done to it is done to them."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from depthwatch.pipeline.alarms.register import SAME_PLACE_M, Alarm, Register
from depthwatch.pipeline.alarms.rules import AlarmRules
from depthwatch.pipeline.alarms.vigil import Vigil
from depthwatch.pipeline.counting.shapes import Shapes
from depthwatch.pipeline.frames import News

REPEAT_S = 2.0


class Call(NamedTuple):
    """A box's open alarm, in the site's frame."""

    name: str
    state: str
    x: float
    y: float
    located: bool
    test: bool


@dataclass
class Member:
    """`owed` is a command that the box has yet to show that it has obeyed."""

    alarm: Alarm
    state: str = "confirmed"
    owed: str | None = None
    sent_at: float = -math.inf


class Echoes(Register):
    def __init__(self, rules: AlarmRules, run: str, excused: Shapes, boxes: Collection[str]) -> None:
        super().__init__(rules, run, excused)
        self._members: dict[tuple[str, str], Member] = {}
        self._unheard, self._restored = set(boxes), list[Alarm]()

    def restore(self, t: float, name: str, fields: dict[str, Any], seconds_ago: float) -> None:
        super().restore(t, name, fields, seconds_ago)
        self._restored.append(self.open[-1])

    def hear(self, t: float, box: str, calls: Sequence[Call]) -> Iterator[News]:
        """All that one box has open. A box that falls silent keeps its alarms."""
        self._members = {key: it for key, it in self._members.items() if it.alarm in self.open}
        over = {key for key in self._members if key[0] == box} - {(box, call.name) for call in calls}
        left = [self._members.pop(key).alarm for key in over]
        for call in calls:
            if (box, call.name) not in self._members:
                yield from self._admit(t, box, call)
            if member := self._members.get((box, call.name)):
                yield from self._follow(t, member, call.state)
        self._unheard.discard(box)
        if not self._unheard:
            left, self._restored = left + self._restored, []
        for alarm in left:
            if alarm not in self.open or self._of(alarm):
                continue
            if alarm.state == "cleared":
                self.open.remove(alarm)
            else:
                yield self._clear(t, alarm, "boxes")

    def update(self, t: float) -> Iterator[News]:
        for alarm in list(self.open):
            yield from self._remind(t, alarm)

    def command(self, t: float, command: str, name: str | None) -> list[News]:
        news = super().command(t, command, name)
        for member in self._members.values():
            if any(each.fields["alarm"] == member.alarm.name for each in news):
                self._owe(member)
        return news

    def owed(self, now: float) -> Iterator[tuple[str, str, str]]:
        """Each box, command and alarm that is due to be sent, or sent again."""
        for (box, name), member in self._members.items():
            if member.owed and now - member.sent_at >= REPEAT_S:
                member.sent_at = now
                yield box, member.owed, name

    def _admit(self, t: float, box: str, call: Call) -> Iterator[News]:
        vigil, is_plain = Vigil(call.x, call.y), call.located and not call.test
        if is_plain and self._is_excused(vigil):
            return
        taken = [member.alarm for key, member in self._members.items() if key[0] == box]
        gaps = {
            alarm: math.hypot(alarm.vigil.x - call.x, alarm.vigil.y - call.y)
            for alarm in (self.open if is_plain else self._restored)
            if (alarm.located, alarm.test) == (call.located, call.test)
            and alarm.state != "cleared"
            and alarm not in taken
        }
        alarm = min(gaps, key=gaps.__getitem__, default=None)
        if alarm is None or gaps[alarm] > SAME_PLACE_M:
            if not (news := list(self._raise(t, vigil, 0 if call.located else None, test=call.test))):
                return
            yield from (*news, self._change(t, alarm := self.open[-1], "confirmed"))
        self._members[box, call.name] = member = Member(alarm)
        self._owe(member)

    def _follow(self, t: float, member: Member, state: str) -> Iterator[News]:
        """An acknowledgement at one box counts for all, and so does its reminder."""
        alarm, changed, member.state = member.alarm, state != member.state, state
        if state == "acknowledged" and member.owed == "acknowledge":
            member.owed = None
        if changed and alarm.state not in (state, "cleared"):
            alarm.repeats += state == "confirmed"
            yield self._change(t, alarm, "confirmed" if state == "confirmed" else "acknowledged")
            for other in self._of(alarm):
                self._owe(other)

    def _owe(self, member: Member) -> None:
        command = {"acknowledged": "acknowledge", "cleared": "clear"}.get(member.alarm.state)
        member.owed, member.sent_at = None if member.state == member.alarm.state else command, -math.inf

    def _of(self, alarm: Alarm) -> list[Member]:
        return [member for member in self._members.values() if member.alarm is alarm]
