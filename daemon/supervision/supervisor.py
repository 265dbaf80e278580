"""The daemon's main loop, for one site file."""

from __future__ import annotations

import math
import select
import signal
import time
from collections.abc import Mapping
from typing import Any

from depthwatch.daemon.children import Message, close_descriptors
from depthwatch.daemon.health.journal import subject
from depthwatch.daemon.health.monitor import Monitor
from depthwatch.daemon.plans import SourcePlan
from depthwatch.daemon.signals import Signal
from depthwatch.daemon.supervision.analysis_post import AnalysisPost, forget_kernels
from depthwatch.daemon.supervision.desk import Desk
from depthwatch.daemon.supervision.page_desk import PageDesk
from depthwatch.daemon.supervision.workers import Workers
from depthwatch.pipeline.errors import InputError

MAX_FAILURES, STEADY_S = 5, 30.0  # analyses in a row that did not last that long

log = subject("analysis")


class Supervisor:
    def __init__(
        self,
        plans: Mapping[str, SourcePlan],
        analysis: AnalysisPost,
        desk: Desk,
        page: PageDesk,
        monitor: Monitor,
        fast: bool,
    ) -> None:
        self._plans, self._analysis, self._desk, self._page, self._monitor = plans, analysis, desk, page, monitor
        self._workers, self._fast, self._failures = Workers(plans, fast), fast, 0
        self._epoch: float | None = None
        self.finished = False

    def run(self, *signals: Signal) -> None:
        """Until every source has ended, or one of the signals comes. It may then be called again."""
        while not (self.finished or any(each.requested for each in signals)):
            self._start_what_is_due()
            analysis, started = self._analysis, self._analysis.started
            wait = self._desk.pump(analysis.child if started else None) if self._epoch is not None else math.inf
            self._monitor.pump(self._workers.posts, started)
            wait = min(wait, 1.0, max(min(self._workers.due_at, analysis.hung_at) - time.monotonic(), 0))
            watched: list[Any] = [*signals, analysis.child, *self._workers.children, *self._desk.inputs()]
            ready = select.select(watched + self._page.inputs(), [], [], wait)[0]
            self._workers.attend(ready)
            self._desk.attend(ready, analysis.child if started else None)
            self._page.attend(ready, analysis.child if started else None)
            if analysis.child in ready:
                self._hear(analysis.hear())
            elif time.monotonic() > analysis.hung_at and not self._fast and not analysis.child.has_news():
                self._replace_analysis("hangs")
            elif self._fast:  # a replay waits for its slowest file
                analysis.hung_at = math.inf

    def stop_children(self) -> int:
        """Returns the status of the analysis, after its last news is taken."""
        child = self._analysis.child
        child.process.kill()
        self._workers.stop()
        while (message := child.receive_within(1.0))["kind"] not in ("gone", "silent"):
            self._desk.take(message)
            close_descriptors(message)
        self._desk.finish_redraws()
        self._page.calibration.give_up("the analysis started again meanwhile")
        return child.reap()

    def _start_what_is_due(self) -> None:
        self._workers.start_what_is_due()
        analysis = self._analysis
        if analysis.warm and not analysis.started and self._workers.are_ready:
            self._epoch, analysis.started = self._epoch or time.monotonic(), True
            self._desk.start(analysis.child, None if self._fast else self._epoch)
            analysis.expect_news()
            subject("running").info("Watching %s", ", ".join(self._plans or self._desk.site.boxes))
        if analysis.started and self._epoch:
            self._workers.hand_rings_to(analysis.child, self._epoch)

    def _hear(self, message: Message) -> None:
        if message["kind"] in ("alive", "ready", "tick"):
            self._monitor.note_progress(message.get("figures"))
        if self._desk.take(message) or self._page.take(message):
            return
        if message["kind"] == "drained":
            self._workers.drained(message["name"], message["t"])
        elif message["kind"] == "finished":
            self.finished = True
        elif message["kind"] == "refused":
            raise InputError(message["why"])
        elif message["kind"] == "gone":
            self._replace_analysis("died")

    def _replace_analysis(self, how: str) -> None:
        """The rings go with it, so the workers start again too."""
        failed = self._analysis
        self._failures = 1 if time.monotonic() - failed.born_at > STEADY_S else self._failures + 1
        if self._failures > MAX_FAILURES or (self._fast and failed.started):
            raise ChildProcessError(f"the analysis process {how}" + " again and again" * (self._failures > 1))
        status = self.stop_children()
        log.error("The analysis %s, with status %d; starting another", how, status)
        if not failed.warm and status != -signal.SIGKILL:
            forget_kernels()
        if self._epoch is None:
            self._workers = Workers(self._plans, self._fast)
        else:
            self._desk.interrupt()
        self._analysis = AnalysisPost(self._desk.site, self._plans)
