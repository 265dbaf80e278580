"""Answers the page's questions, from the outputs or by asking the analysis."""

from __future__ import annotations

import time
import uuid
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import Any

from depthwatch.daemon.calibrating.job import CalibrationJob
from depthwatch.daemon.children import Child, Message
from depthwatch.daemon.commands import Command
from depthwatch.daemon.delivery.outputs import Outputs
from depthwatch.daemon.health.monitor import Monitor
from depthwatch.daemon.health.report import judge
from depthwatch.daemon.supervision.desk import Desk
from depthwatch.daemon.supervision.page_post import PagePost
from depthwatch.models.validation import explained
from depthwatch.pipeline.counting.layout import Renames
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import HEAT_CELL_M

Answer = dict[str, Any]
ALARM_FIELDS = "alarm", "state", "x", "y", "located", "test"


class PageDesk:
    def __init__(
        self, post: PagePost, desk: Desk, outputs: Outputs, monitor: Monitor, on_saved: Callable[[Renames], None]
    ) -> None:
        self._post, self._desk, self._outputs, self._monitor, self._on_saved = post, desk, outputs, monitor, on_saved
        self.calibration, self._run = CalibrationJob(), uuid.uuid4().hex[:8]

    def inputs(self) -> list[Child]:
        self._post.pump()
        return [child for child in (self._post.child, self.calibration.child) if child]

    def attend(self, ready: list[Any], analyser: Child | None) -> None:
        if self.calibration.child in ready:
            self.calibration.hear()
        if self._post.child in ready and (question := self._post.hear()):
            reply = partial(self._post.reply, question["number"])
            try:
                self._answer(question, analyser, reply)
            except InputError as error:
                reply({"error": str(error)})

    def take(self, message: Message) -> bool:
        """False if the message is for someone else."""
        if message["kind"] == "walked":
            self.calibration.walked(self._outputs.site, message)
        return bool(message["kind"] == "walked")

    def _answer(self, question: Message, analyser: Child | None, reply: Callable[[Answer], None]) -> None:
        what, site = question["what"], self._outputs.site
        own: dict[str, Callable[[], Answer]] = {
            "state": self._state,
            "health": lambda: self._monitor.report | self._verdict(),
            "today": lambda: {"intervals": self._outputs.ledger.today()},
            "heat": lambda: {"cell": HEAT_CELL_M, "seconds": self._outputs.heat.rounded()},
        }
        if what in own:
            reply(own[what]())
        elif what == "apply":
            self._on_saved(question["renamed"])
            reply({})
        elif not analyser:
            reply({"error": "the daemon is starting; try again in a moment", "status": 503})
        elif what == "command":
            with explained(question["command"]):
                command = Command(command=question["command"], alarm=question["alarm"], time=datetime.now(UTC))
            self._desk.pass_on(analyser, command, reply)
        elif what == "calibrate" and site.boxes:
            raise InputError("a hub's boxes are placed by `depthwatch calibrate`")
        elif what == "calibrate":
            self.calibration.start(analyser, question["seconds"])
            reply(self.calibration.told())
        elif what == "plan":
            self._desk.ask(analyser, lambda answer: reply(answer | self._drawing()), "plan")
        elif what == "people" or (what == "preview" and site.web and site.web.preview):
            self._desk.ask(analyser, reply, what, name=question.get("name"))

    def _state(self) -> Answer:
        board, site = self._outputs.board, self._outputs.site
        alarms = [
            {key: it[key] for key in ALARM_FIELDS}
            | {"age": max(round(self._outputs.now() - it.get("since", it["at"])), 0)}
            for it in self._outputs.ledger.alarms.values()
        ]
        return {
            "site": site.name,
            "time": round(time.time(), 2),
            "edition": f"{self._run}-{self._outputs.redraws}",
            "fallen": board.topics["falls"]["fallen"],
            "alarms": alarms,
            **{group: board.group(group) for group in ("lines", "zones", "cameras", "boxes")},
            **self._verdict(),
            "calibration": self.calibration.told(),
        }

    def _verdict(self) -> Answer:
        verdict, findings = judge(self._monitor.report)
        return {"verdict": verdict.name, "findings": findings}

    def _drawing(self) -> Answer:
        site = self._outputs.site
        shapes = site.model_dump(include={"lines", "zones"})
        return shapes | {"inspected": self._outputs.board.inspected, "preview": bool(site.web and site.web.preview)}
