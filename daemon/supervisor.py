"""Starts the processes of a site, replaces a worker that dies or hangs, and hands events to the outputs."""

from __future__ import annotations

import logging
import math
import os
import select
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from depthwatch.daemon.children import Child, Message, close_descriptors
from depthwatch.daemon.commands import ControlSocket
from depthwatch.daemon.delivery.outputs import Outputs
from depthwatch.daemon.desk import Desk
from depthwatch.daemon.plans import SourcePlan
from depthwatch.daemon.site import Site
from depthwatch.daemon.stopping import StopSignal
from depthwatch.pipeline.errors import InputError

FIRST_DELAY_S, MAX_DELAY_S, MAX_LIVE_DELAY_S = 0.25, 30.0, 2.0
# How long a worker may be silent: as it opens a live camera, as it reads one, and as it reads a file.
OPENING_S, LIVE_SILENCE_S, FILE_SILENCE_S = 10.0, 2.0, 10.0
START_WITHOUT_S = 3.0  # a live camera that takes longer to open joins later
MAX_REPLAY_DEATHS = 5  # in a row without a frame; a replay cannot go on without the camera

log = logging.getLogger(__name__)


@dataclass
class Post:
    """One camera's place in the table of processes."""

    plan: SourcePlan
    worker: Child | None = None
    opened: Message | None = None  # the worker's ring, until the analysis gets it
    being_read: bool = False
    read_up_to: float = -math.inf
    ended: bool = False
    deaths: int = 0
    start_at: float = 0.0
    hung_at: float = math.inf
    trouble: str | None = None

    def expect_news(self, streaming: bool) -> None:
        """A file may take any time to open: its poses are read whole."""
        live, file = (LIVE_SILENCE_S, FILE_SILENCE_S) if streaming else (OPENING_S, math.inf)
        self.hung_at = time.monotonic() + (live if self.plan.live else file)

    def holds_up_the_start(self) -> bool:
        late = self.plan.live and time.monotonic() - self.start_at > START_WITHOUT_S
        return not (self.opened or self.deaths or self.trouble or late)


def start_analyser(site: Site, plans: Mapping[str, SourcePlan], stop: StopSignal) -> Child:
    """It returns once the models and their settings are accepted, which only that process can judge."""
    analyser = Child("depthwatch.daemon.analyser")
    with os.fdopen(os.memfd_create("site"), "wb", buffering=0) as file:  # it may be too large for a message
        file.write(site.model_dump_json().encode())
        analyser.send("setup", [file.fileno()], window=min(plan.window for plan in plans.values()))
    select.select([stop.fileno(), analyser.fileno()], [], [])
    if not stop.requested and (message := analyser.receive())["kind"] == "refused":
        raise InputError(message["why"])
    return analyser


class Supervisor:
    def __init__(
        self, analyser: Child, plans: Mapping[str, SourcePlan], outputs: Outputs, control: ControlSocket, fast: bool
    ) -> None:
        self._desk = Desk(analyser, outputs, control)
        self._analyser, self._fast = analyser, fast
        self._posts = {name: Post(plan, start_at=time.monotonic()) for name, plan in plans.items()}
        self._warm = self.finished = False
        self._epoch: float | None = None

    def run(self, stop: StopSignal) -> None:
        """Until every source has ended, or a signal comes."""
        try:
            while not self.finished:
                self._start_what_is_due()
                workers = {post.worker: name for name, post in self._posts.items() if post.worker}
                started = self._epoch is not None
                wait = min(self._time_to_next_duty(), self._desk.pump() if started else math.inf)
                watched: list[Any] = [stop, self._analyser, *workers, *self._desk.inputs(started)]
                ready = select.select(watched, [], [], wait)[0]
                if stop.requested:
                    break
                for child in ready:
                    if isinstance(child, Child) and child in workers:
                        self._hear_worker(workers[child], child.receive())
                    elif child is self._analyser:
                        self._hear_analyser(self._analyser.receive())
                self._desk.attend(ready, started)
                self._kill_hung([name for worker, name in workers.items() if worker not in ready])
        finally:
            self._stop_children()

    def _waiting(self) -> dict[str, Post]:
        """A replacement waits until the old ring is drained, so that it knows where to go on."""
        return {name: post for name, post in self._posts.items() if not (post.worker or post.being_read or post.ended)}

    def _time_to_next_duty(self) -> float:
        due = [post.start_at for post in self._waiting().values()] + [post.hung_at for post in self._posts.values()]
        return min(max(min(due) - time.monotonic(), 0), 1.0)

    def _kill_hung(self, silent: list[str]) -> None:
        for name in silent:
            post = self._posts[name]
            if post.worker and time.monotonic() > post.hung_at:
                self._report(name, "its worker hangs in the driver")
                post.worker.process.kill()
                post.hung_at = math.inf

    def _report(self, name: str, trouble: str | None) -> None:
        if trouble != self._posts[name].trouble:
            log.warning("Camera %s: %s", name, f"{trouble}; still trying" if trouble else "it gives frames again")
        self._posts[name].trouble = trouble

    def _start_what_is_due(self) -> None:
        for name, post in self._waiting().items():
            if post.start_at <= time.monotonic():
                post.worker = Child("depthwatch.daemon.worker", name)
                post.worker.send("setup", plan=asdict(post.plan))
                post.expect_news(streaming=False)
        if self._epoch is None and self._warm and not any(map(Post.holds_up_the_start, self._posts.values())):
            self._epoch = time.monotonic()
            self._desk.start(None if self._fast else self._epoch)
            log.info("Watching %s", ", ".join(self._posts))
        for name, post in self._posts.items():
            if self._epoch is not None and post.worker and post.opened:
                self._analyser.send("ring", post.opened["descriptors"], name=name, camera=post.opened["camera"])
                missed = post.deaths > 0 and not self._fast
                after = time.monotonic() - self._epoch if missed else post.read_up_to
                post.worker.send("start", epoch=None if self._fast else self._epoch, after=after)
                post.being_read = True
                post.expect_news(streaming=True)
                _let_go_of_ring(post)

    def _hear_worker(self, name: str, message: Message) -> None:
        post = self._posts[name]
        if message["kind"] == "opened":
            post.opened, post.hung_at = message, math.inf
        elif message["kind"] == "alive":
            post.expect_news(streaming=True)
        elif message["kind"] in ("trouble", "streaming"):
            self._report(name, message.get("why"))
            post.expect_news(streaming=message["kind"] == "streaming")
        elif message["kind"] == "ended":
            post.ended = True
        elif message["kind"] == "refused":
            raise InputError(message["why"])
        elif post.worker:
            status, post.worker, post.hung_at = post.worker.reap(), None, math.inf
            _let_go_of_ring(post)
            if not post.ended:
                self._schedule_restart(name, post, status)

    def _schedule_restart(self, name: str, post: Post, status: int) -> None:
        lasted = time.monotonic() - post.start_at > 2 * MAX_DELAY_S
        post.deaths = 1 if lasted else post.deaths + 1
        if self._fast and post.deaths > MAX_REPLAY_DEATHS:
            raise ChildProcessError(f"camera {name}: its worker died {post.deaths} times in a row")
        delay = min(FIRST_DELAY_S * 2 ** min(post.deaths - 1, 16), MAX_LIVE_DELAY_S if post.plan.live else MAX_DELAY_S)
        if post.plan.live:  # the time spent waiting for its frames counts
            delay = max(round(delay - (time.monotonic() - post.start_at), 2), FIRST_DELAY_S)
        post.start_at = time.monotonic() + delay
        if not (post.plan.live and post.trouble):
            log.warning("Camera %s: its worker died with status %d; restarting in %g s", name, status, delay)

    def _hear_analyser(self, message: Message) -> None:
        if self._desk.take(message):
            return
        if message["kind"] == "ready":
            self._warm = True
        elif message["kind"] == "drained":
            post = self._posts[message["name"]]
            if self._fast and message["t"] > post.read_up_to:
                post.deaths = min(post.deaths, 1)
            post.being_read, post.read_up_to = False, message["t"]
        elif message["kind"] == "finished":
            self.finished = True
        elif message["kind"] == "refused":
            raise InputError(message["why"])
        else:
            raise ChildProcessError(f"the analysis process died with status {self._analyser.process.wait()}")

    def _stop_children(self) -> None:
        self._analyser.process.kill()
        for post in self._posts.values():
            if post.worker:
                post.worker.reap()
        while (message := self._analyser.receive())["kind"] != "gone":
            self._desk.take(message)
        self._analyser.reap()


def _let_go_of_ring(post: Post) -> None:
    close_descriptors(post.opened)
    post.opened = None
