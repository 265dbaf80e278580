"""The table of workers: one for each camera, replaced whenever it dies or hangs."""

from __future__ import annotations

import math
import time
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass

from depthwatch.daemon.children import Child, Message, close_descriptors
from depthwatch.daemon.health.journal import subject
from depthwatch.daemon.plans import SourcePlan
from depthwatch.pipeline.errors import InputError

FIRST_DELAY_S, MAX_DELAY_S, MAX_LIVE_DELAY_S = 0.25, 30.0, 2.0
# How long a worker may be silent: as it opens a live camera, as it reads one, and as it reads a file.
OPENING_S, LIVE_SILENCE_S, FILE_SILENCE_S = 10.0, 2.0, 10.0
START_WITHOUT_S = 3.0  # a live camera that takes longer to open joins later
MAX_REPLAY_DEATHS = 5  # in a row without a frame; a replay cannot go on without the camera

log = subject("camera")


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
    reconnects: int = 0
    joins_late: bool = False

    def expect_news(self, streaming: bool) -> None:
        """A file may take any time to open: its poses are read whole."""
        live, file = (LIVE_SILENCE_S, FILE_SILENCE_S) if streaming else (OPENING_S, math.inf)
        self.hung_at = time.monotonic() + (live if self.plan.live else file)

    def holds_up_the_start(self) -> bool:
        late = self.plan.live and time.monotonic() - self.start_at > START_WITHOUT_S
        return not (self.opened or self.deaths or self.trouble or late)

    def let_go_of_ring(self) -> None:
        close_descriptors(self.opened)
        self.opened = None


class Workers:
    def __init__(self, plans: Mapping[str, SourcePlan], fast: bool) -> None:
        self.posts, self._fast = {name: Post(plan, start_at=time.monotonic()) for name, plan in plans.items()}, fast

    @property
    def children(self) -> list[Child]:
        return [post.worker for post in self.posts.values() if post.worker]

    @property
    def are_ready(self) -> bool:
        return not any(map(Post.holds_up_the_start, self.posts.values()))

    @property
    def due_at(self) -> float:
        starts = (post.start_at for post in self._waiting().values())
        return min((*starts, *(post.hung_at for post in self.posts.values())), default=math.inf)

    def start_what_is_due(self) -> None:
        for name, post in self._waiting().items():
            if post.start_at <= time.monotonic():
                post.worker = Child("depthwatch.daemon.worker", name)
                post.worker.send("setup", plan=asdict(post.plan))
                post.expect_news(streaming=False)

    def hand_rings_to(self, analyser: Child, epoch: float) -> None:
        for name, post in self.posts.items():
            if post.worker and post.opened:
                analyser.send("ring", post.opened["descriptors"], name=name, camera=post.opened["camera"])
                after = time.monotonic() - epoch if post.joins_late and not self._fast else post.read_up_to
                post.worker.send("start", epoch=None if self._fast else epoch, after=after)
                post.reconnects, post.being_read = post.reconnects + post.joins_late, True
                post.expect_news(streaming=True)
                post.let_go_of_ring()

    def attend(self, ready: Collection[object]) -> None:
        for name, post in self.posts.items():
            if post.worker and post.worker in ready:
                self._hear(name, post, post.worker.receive())
            elif post.worker and time.monotonic() > post.hung_at and not post.worker.has_news():
                self._report(name, "its worker hangs in the driver")
                post.worker.process.kill()
                post.hung_at = math.inf

    def drained(self, name: str, t: float) -> None:
        post = self.posts[name]
        if self._fast and t > post.read_up_to:
            post.deaths = min(post.deaths, 1)
        post.being_read, post.read_up_to = False, t

    def stop(self) -> None:
        """They start again, from the present, if the table is kept."""
        for post in self.posts.values():
            if post.worker:
                post.worker.reap()
            post.let_go_of_ring()
            post.worker, post.being_read, post.ended, post.joins_late = None, False, False, True
            post.start_at, post.hung_at = time.monotonic(), math.inf

    def _waiting(self) -> dict[str, Post]:
        """A replacement waits until the old ring is drained, so that it knows where to go on."""
        return {name: post for name, post in self.posts.items() if not (post.worker or post.being_read or post.ended)}

    def _report(self, name: str, trouble: str | None) -> None:
        if trouble != self.posts[name].trouble:
            log.warning("Camera %s: %s", name, f"{trouble}; still trying" if trouble else "it gives frames again")
        self.posts[name].trouble = trouble

    def _hear(self, name: str, post: Post, message: Message) -> None:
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
            post.let_go_of_ring()
            if not post.ended:
                self._schedule_restart(name, post, status)

    def _schedule_restart(self, name: str, post: Post, status: int) -> None:
        lasted = time.monotonic() - post.start_at > 2 * MAX_DELAY_S
        post.deaths, post.joins_late = 1 if lasted else post.deaths + 1, True
        if self._fast and post.deaths > MAX_REPLAY_DEATHS:
            raise ChildProcessError(f"camera {name}: its worker died {post.deaths} times in a row")
        delay = min(FIRST_DELAY_S * 2 ** min(post.deaths - 1, 16), MAX_LIVE_DELAY_S if post.plan.live else MAX_DELAY_S)
        if post.plan.live:  # the time spent waiting for its frames counts
            delay = max(round(delay - (time.monotonic() - post.start_at), 2), FIRST_DELAY_S)
        post.start_at = time.monotonic() + delay
        if not (post.plan.live and post.trouble):
            log.warning("Camera %s: its worker died with status %d; restarting in %g s", name, status, delay)
