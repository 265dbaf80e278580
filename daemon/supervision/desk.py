"""The supervisor's go-between: news from the analysis to the outputs, and people's requests to the analysis."""

from __future__ import annotations

import itertools
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from depthwatch.daemon.children import Child, Message
from depthwatch.daemon.commands import Command, ControlSocket
from depthwatch.daemon.delivery.outputs import Outputs
from depthwatch.daemon.health.journal import subject
from depthwatch.daemon.site import Site
from depthwatch.pipeline.counting.layout import Renames
from depthwatch.pipeline.frames import News

Reply = Callable[[dict[str, Any]], None]
MAX_UNANSWERED = 60  # so that a flood of requests cannot block the supervisor

log = subject("command")


class Desk:
    def __init__(self, outputs: Outputs, control: ControlSocket) -> None:
        self._outputs, self._control, self._open = outputs, control, False
        self._unanswered: dict[int, Reply] = {}
        self._numbers = itertools.count()
        self._redraws: deque[tuple[Site, Renames]] = deque()
        self._redrawing = False

    @property
    def site(self) -> Site:
        """What a new analysis starts from."""
        return self._outputs.site

    def start(self, analyser: Child, epoch: float | None) -> None:
        t = 0.0 if epoch is None else time.monotonic() - epoch
        self._unanswered, self._open, self._redrawing = {}, True, False
        self._outputs.advance(t)
        analyser.send("start", epoch=epoch, t=t, alarms=self._outputs.ledger.alarms, now=time.time())

    def interrupt(self) -> None:
        for news in self._outputs.board.blackout():
            self._outputs.write(news)

    def redraw(self, site: Site, renames: Renames) -> None:
        """The outputs change when the analysis has, so that all news meets the names that it was made with."""
        self._redraws.append((site, renames))

    def finish_redraws(self) -> None:
        """Once the analysis has ended."""
        while self._redraws:
            self._outputs.redraw(*self._redraws.popleft())

    def inputs(self) -> list[Any]:
        return [self._control, *filter(None, [self._outputs.broker if self._open else None])]

    def pump(self, analyser: Child | None) -> float:
        """Returns the seconds until it must be called again. Commands from the broker wait for an analysis."""
        wait, broker = self._outputs.pump(), self._outputs.broker
        while analyser and broker and broker.commands:
            self.pass_on(analyser, broker.commands.popleft(), _log_refusal)
        if analyser and self._redraws and not self._redrawing:
            (site, renames), self._redrawing = self._redraws[0], True
            analyser.send("redraw", renames=renames, **site.model_dump(include={"lines", "zones"}))
        return wait

    def attend(self, ready: list[Any], analyser: Child | None) -> None:
        if self._control in ready and (request := self._control.receive()):
            reply = partial(self._control.answer, request[1])
            if analyser:
                self.pass_on(analyser, request[0], reply)
            else:
                reply({"error": "the daemon is starting; try again in a moment"})

    def pass_on(self, analyser: Child, command: Command, reply: Reply) -> None:
        if command.command == "list":
            alarms = self._outputs.ledger.alarms.values()
            reply({"alarms": [{key: it[key] for key in it if key not in ("at", "since")} for it in alarms]})
        else:
            self.ask(analyser, reply, "command", command=command.command, alarm=command.alarm)

    def ask(self, analyser: Child, reply: Reply, what: str, **fields: Any) -> None:
        if len(self._unanswered) >= MAX_UNANSWERED:
            reply({"error": "too many requests are waiting"})
        else:
            self._unanswered[number := next(self._numbers)] = reply
            analyser.send("ask", what=what, number=number, **fields)

    def take(self, message: Message) -> bool:
        """False if the message is for the supervisor."""
        kind, outputs = message["kind"], self._outputs
        if kind in ("news", "tick"):
            outputs.advance(message["t"])
        if kind == "news":
            outputs.write(News(*message["news"]))
        elif kind == "tick":
            for part, seconds in message["watched"].items():
                outputs.watched(part, seconds)
            for name, alarm in outputs.ledger.alarms.items():
                alarm["x"], alarm["y"] = message["places"].get(name, (alarm["x"], alarm["y"]))
        elif kind == "tell" and outputs.broker:
            outputs.broker.tell(message["topic"], message["content"], message.get("retain", False))
        elif kind == "answer":
            self._unanswered.pop(message["number"])(message["answer"])
        elif kind == "redrawn":
            self._redrawing = False
            outputs.redraw(*self._redraws.popleft())
        return kind in ("news", "tick", "tell", "answer", "redrawn")


def _log_refusal(answer: dict[str, Any]) -> None:
    if "error" in answer:
        log.warning("a command is ignored: %s", answer["error"])
