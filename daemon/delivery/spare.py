"""A second copy of the totals and the open alarms, for the day when the outbox is damaged."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from depthwatch.daemon.health.journal import subject
from depthwatch.daemon.user_files import read_text, replace_text
from depthwatch.models.validation import explained
from depthwatch.pipeline.errors import InputError

NAME, LINE = "spare.json", "line "

log = subject("storage")


class OpenAlarm(BaseModel):
    model_config = ConfigDict(extra="allow")

    alarm: str
    state: Literal["confirmed", "acknowledged"]
    x: float
    y: float
    located: bool
    test: bool
    repeat: int
    at: float


class SpareFile(BaseModel):
    format: Literal[1] = 1
    box: str
    lines: dict[str, tuple[int, int]]  # in and out
    alarms: list[OpenAlarm]


class Spare:
    def __init__(self, state_dir: Path) -> None:
        self._path, self._text = state_dir / NAME, ""
        self._alarm_states: dict[str, str] | None = None

    def discard(self) -> None:
        self._path.unlink(missing_ok=True)

    def read(self) -> dict[str, Any]:
        """As the ledger's state. It is empty if there is no sound copy."""
        if not self._path.exists():
            return {}
        try:
            with explained(self._path):
                kept = SpareFile.model_validate_json(read_text(self._path))
        except InputError as error:
            log.error("%s; the totals start again", error)
            return {}
        log.warning("The totals and the open alarms are taken from %s", self._path)
        totals = {LINE + name: {"in": entered, "out": left} for name, (entered, left) in kept.lines.items()}
        return {"box": kept.box, "alarms": {it.alarm: it.model_dump() for it in kept.alarms}, **totals}

    def keep(self, state: Mapping[str, Any], totals_are_due: bool) -> None:
        """A change of an alarm is always due."""
        alarms = [it for it in state["alarms"].values() if it["state"] != "suspected"]
        before, self._alarm_states = self._alarm_states, {it["alarm"]: it["state"] for it in alarms}
        if self._alarm_states == before and not totals_are_due:
            return
        lines = {key.removeprefix(LINE): (it["in"], it["out"]) for key, it in state.items() if key.startswith(LINE)}
        if (text := SpareFile(box=state["box"], lines=lines, alarms=alarms).model_dump_json()) != self._text:
            try:
                replace_text(self._path, text)
                self._text = text
            except InputError as error:
                log.warning("%s", error)
