"""Starts the processes of a site, replaces a worker that dies, and hands events to the outputs."""

from __future__ import annotations

import logging
import math
import os
import select
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass

from depthwatch.daemon.children import Child, Message
from depthwatch.daemon.outputs import Outputs
from depthwatch.daemon.site import Site
from depthwatch.daemon.sources import SourcePlan
from depthwatch.daemon.stopping import StopSignal
from depthwatch.pipeline.errors import InputError

FIRST_DELAY_S, MAX_DELAY_S = 0.25, 30.0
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


def start_analyser(site: Site, plans: Mapping[str, SourcePlan], stop: StopSignal) -> Child:
    """It returns once the models and their settings are accepted, which only that process can judge."""
    analyser, jobs = Child("depthwatch.daemon.analyser"), {name: c.detect for name, c in site.cameras.items()}
    analyser.send("setup", jobs=jobs, models=site.models(), window=min(plan.window for plan in plans.values()))
    select.select([stop.fileno(), analyser.fileno()], [], [])
    if not stop.requested and (message := analyser.receive())["kind"] == "refused":
        raise InputError(message["why"])
    return analyser


class Supervisor:
    def __init__(self, analyser: Child, plans: Mapping[str, SourcePlan], outputs: Outputs, fast: bool) -> None:
        self._analyser, self._outputs, self._fast = analyser, outputs, fast
        self._posts = {name: Post(plan) for name, plan in plans.items()}
        self._warm = self._finished = False
        self._epoch: float | None = None

    def run(self, stop: StopSignal) -> None:
        """Until every source has ended, or a signal comes."""
        try:
            while not self._finished:
                self._start_what_is_due()
                workers = {post.worker: name for name, post in self._posts.items() if post.worker}
                watched: list[StopSignal | Child] = [stop, self._analyser, *workers]
                ready = select.select(watched, [], [], self._time_to_next_start())[0]
                if stop.requested:
                    break
                for child in ready:
                    if isinstance(child, Child) and child in workers:
                        self._hear_worker(workers[child], child.receive())
                    elif child is self._analyser:
                        self._hear_analyser(self._analyser.receive())
        finally:
            self._stop_children()

    def _waiting(self) -> dict[str, Post]:
        """A replacement waits until the old ring is drained, so that it knows where to go on."""
        return {name: post for name, post in self._posts.items() if not (post.worker or post.being_read or post.ended)}

    def _time_to_next_start(self) -> float | None:
        return min((max(post.start_at - time.monotonic(), 0) for post in self._waiting().values()), default=None)

    def _start_what_is_due(self) -> None:
        for name, post in self._waiting().items():
            if post.start_at <= time.monotonic():
                post.worker = Child("depthwatch.daemon.worker", name)
                post.worker.send("setup", plan=asdict(post.plan))
        if self._epoch is None and self._warm and all(post.opened or post.deaths for post in self._posts.values()):
            self._epoch = time.monotonic()
            self._analyser.send("start", epoch=None if self._fast else self._epoch)
            self._outputs.start()
            log.info("Watching %s", ", ".join(self._posts))
        for name, post in self._posts.items():
            if self._epoch is not None and post.worker and post.opened:
                self._analyser.send("ring", post.opened["descriptors"], name=name, camera=post.opened["camera"])
                missed = post.deaths > 0 and not self._fast
                after = time.monotonic() - self._epoch if missed else post.read_up_to
                post.worker.send("start", epoch=None if self._fast else self._epoch, after=after)
                post.being_read = True
                _let_go_of_ring(post)

    def _hear_worker(self, name: str, message: Message) -> None:
        post = self._posts[name]
        if message["kind"] == "opened":
            post.opened = message
        elif message["kind"] == "ended":
            post.ended = True
        elif message["kind"] == "refused":
            raise InputError(message["why"])
        elif post.worker:
            status, post.worker = post.worker.reap(), None
            _let_go_of_ring(post)
            if not post.ended:
                self._schedule_restart(name, post, status)

    def _schedule_restart(self, name: str, post: Post, status: int) -> None:
        lasted = time.monotonic() - post.start_at > 2 * MAX_DELAY_S
        post.deaths = 1 if lasted else post.deaths + 1
        if self._fast and post.deaths > MAX_REPLAY_DEATHS:
            raise ChildProcessError(f"camera {name}: its worker died {post.deaths} times in a row")
        delay = min(FIRST_DELAY_S * 2 ** min(post.deaths - 1, 16), MAX_DELAY_S)
        post.start_at = time.monotonic() + delay
        log.warning("Camera %s: its worker died with status %d; restarting in %g s", name, status, delay)

    def _hear_analyser(self, message: Message) -> None:
        if message["kind"] == "event":
            self._outputs.write(message["event"])
        elif message["kind"] == "ready":
            self._warm = True
        elif message["kind"] == "drained":
            post = self._posts[message["name"]]
            if self._fast and message["t"] > post.read_up_to:
                post.deaths = min(post.deaths, 1)
            post.being_read, post.read_up_to = False, message["t"]
        elif message["kind"] == "finished":
            self._finished = True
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
            if message["kind"] == "event":
                self._outputs.write(message["event"])
        self._analyser.reap()


def _let_go_of_ring(post: Post) -> None:
    for descriptor in post.opened["descriptors"] if post.opened else ():
        os.close(descriptor)
    post.opened = None
