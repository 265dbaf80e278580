"""The supervisor's go-between: news from the analysis to the outputs, and commands from people to the analysis."""

from __future__ import annotations

import time
from typing import Any

from depthwatch.daemon.children import Child, Message
from depthwatch.daemon.commands import Command, ControlSocket
from depthwatch.daemon.delivery.outputs import Outputs
from depthwatch.daemon.health.journal import subject
from depthwatch.pipeline.frames import News

MAX_UNANSWERED = 20  # so that a flood of commands cannot block the supervisor

log = subject("command")


class Desk:
    def __init__(self, outputs: Outputs, control: ControlSocket) -> None:
        self._outputs, self._control, self._unanswered, self._open = outputs, control, 0, False

    def start(self, analyser: Child, epoch: float | None) -> None:
        t, self._unanswered, self._open = 0.0 if epoch is None else time.monotonic() - epoch, 0, True
        self._outputs.advance(t)
        analyser.send("start", epoch=epoch, t=t, alarms=self._outputs.ledger.alarms, now=time.time())

    def interrupt(self) -> None:
        for news in self._outputs.board.blackout():
            self._outputs.write(news)

    def inputs(self) -> list[Any]:
        return [self._control, *filter(None, [self._outputs.broker if self._open else None])]

    def pump(self, analyser: Child | None) -> float:
        """Returns the seconds until it must be called again. Commands from the broker wait for an analysis."""
        wait, broker = self._outputs.pump(), self._outputs.broker
        while analyser and broker and broker.commands:
            self._pass_on(analyser, broker.commands.popleft(), "")
        return wait

    def attend(self, ready: list[Any], analyser: Child | None) -> None:
        if self._control in ready and (request := self._control.receive()):
            if analyser:
                self._pass_on(analyser, *request)
            else:
                self._control.answer(request[1], error="the daemon is starting; try again in a moment")

    def take(self, message: Message) -> bool:
        """False if the message is for the supervisor."""
        kind, outputs = message["kind"], self._outputs
        if kind in ("news", "tick"):
            outputs.advance(message["t"])
        if kind == "news":
            outputs.write(News(*message["news"]))
        elif kind == "tick":
            for name, alarm in outputs.ledger.alarms.items():
                alarm["x"], alarm["y"] = message["places"].get(name, (alarm["x"], alarm["y"]))
        elif kind == "watched":
            outputs.watched(message["part"], message["seconds"])
        elif kind == "positions" and outputs.broker:
            outputs.broker.tell("positions", {"t": round(message["t"], 3), "tracks": message["tracks"]})
        elif kind == "answer":
            self._unanswered -= 1
            self._answer(message["sender"], message["answer"])
        return kind in ("news", "tick", "watched", "positions", "answer")

    def _pass_on(self, analyser: Child, command: Command, sender: str) -> None:
        if command.command == "list":
            alarms = [{key: it[key] for key in it if key != "at"} for it in self._outputs.ledger.alarms.values()]
            self._answer(sender, {"alarms": alarms})
        elif self._unanswered >= MAX_UNANSWERED:
            self._answer(sender, {"error": "too many commands are waiting"})
        else:
            self._unanswered += 1
            analyser.send("command", command=command.command, alarm=command.alarm, sender=sender)

    def _answer(self, sender: str, answer: dict[str, Any]) -> None:
        if sender:
            self._control.answer(sender, **answer)
        elif "error" in answer:
            log.warning("a command is ignored: %s", answer["error"])
