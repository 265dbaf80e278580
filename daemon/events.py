"""Turns what the analysis finds into the events that users get."""

from __future__ import annotations

import uuid
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from depthwatch.pipeline.alarms import Alarms
from depthwatch.pipeline.frames import Finding, Job, Problem
from depthwatch.pipeline.presence import Presence

Event = dict[str, Any]


class Reporter:
    def __init__(self, jobs: Mapping[str, Iterable[Job]]) -> None:
        """`jobs` says what each camera does."""
        self._jobs = jobs
        self._presence = {name: Presence() for name in jobs if "people" in jobs[name]}
        self._sees: dict[str, tuple[bool, Problem | None]] = {}
        self._alarms, self._run = Alarms(), uuid.uuid4()

    def events(
        self, t: float, findings: Mapping[Job, Finding], problems: Mapping[str, Problem | None]
    ) -> Iterator[Event]:
        for name, jobs in self._jobs.items():
            sees = not all(name in findings[job].unknown for job in jobs)
            if self._sees.get(name) != (sees, problems[name]):
                self._sees[name] = sees, problems[name]
                yield _event("camera", t, camera=name, state="seeing" if sees else "blind", problem=problems[name])
        for name, presence in self._presence.items():
            if presence.update(t, findings["people"].count(name)):
                yield _event("presence", t, camera=name, count=presence.count)
        for alarm in self._alarms.update(t, findings["fallen"].detections) if "fallen" in findings else ():
            name = str(uuid.uuid5(self._run, str(alarm.number)))
            yield _event(
                "fall",
                t,
                alarm=name,
                state=alarm.state,
                x=round(alarm.x, 2),
                y=round(alarm.y, 2),
                located=findings["fallen"].located,
            )


def _event(kind: str, t: float, **fields: Any) -> Event:
    now = datetime.now(UTC).isoformat(timespec="milliseconds")
    return {"id": str(uuid.uuid4()), "time": now, "type": kind, **fields, "t": round(t, 3)}
