"""Reads a source through a worker, so that a driver which hangs or crashes costs a message and nothing more."""

from __future__ import annotations

import math
import select
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path

from depthwatch.daemon.children import Child, Message, close_descriptors
from depthwatch.daemon.plans import SourcePlan
from depthwatch.daemon.ring import RingReader
from depthwatch.daemon.sources.formats import format_of
from depthwatch.daemon.sources.kinds import Reel, Span
from depthwatch.daemon.sources.opening import open_reel
from depthwatch.daemon.sources.options import DRIVERS, SourceOptions
from depthwatch.daemon.worker import BEAT_S
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import Camera, Frame

PATIENCE_S = 10.0


def open_file(options: SourceOptions) -> Reel:
    if format_of(Path(options.source)) in DRIVERS:
        return Tap(options)
    return open_reel(SourcePlan.of(options).arguments[0])


class Tap:
    """A live camera's frames are timed in Unix seconds, and each is the newest. It has a span without an end."""

    def __init__(self, options: SourceOptions, wait_s: float = 3.0) -> None:
        """`wait_s` is how long a live camera may take to turn up."""
        self._options, self._wait_s, self.skipped = options, wait_s, 0
        with self._worker() as (_, opened):
            close_descriptors(opened)
        self.camera, self.has_poses = Camera(**opened["camera"]), bool(opened.get("has_poses"))
        self.span = Span(*opened.get("span", (time.time(), math.inf, 1 / (options.fps or 30), 0)))

    def frames(self, start: float = -math.inf) -> Iterator[Frame]:
        live = bool(self._options.scheme)
        with self._worker() as (worker, opened), closing(RingReader(self.camera, self._same(opened))) as ring:
            worker.send("start", epoch=time.monotonic() - time.time() if live else None, after=start - 1e-6)
            heard_at, failure = time.monotonic(), None
            while not ring.ended:
                if frame := ring.take(newest=live):
                    self.skipped = ring.skipped
                    yield frame._replace(depth=frame.depth.copy())
                    heard_at = time.monotonic()
                elif failure and not ring.ended:
                    raise failure  # only now, after the frames that came before it
                wait = 0 if frame or ring.ended else BEAT_S
                watched = [worker.fileno()] if ring.broken else [worker.fileno(), ring.fileno()]
                if worker.fileno() in select.select(watched, [], [], wait)[0]:
                    message = worker.receive()
                    failure, heard_at = failure or self._failure(message), heard_at if live else time.monotonic()
                if time.monotonic() - heard_at > PATIENCE_S:
                    failure = failure or self._failure({"kind": "silent"})

    def _same(self, opened: Message) -> list[int]:
        if Camera(**opened["camera"]) != self.camera:
            raise InputError(f"{self._options.source}: its size or intrinsics have changed")
        return opened["descriptors"]

    @contextmanager
    def _worker(self) -> Iterator[tuple[Child, Message]]:
        worker = Child("depthwatch.daemon.worker", self._options.source)
        try:
            worker.send("setup", plan=asdict(SourcePlan.of(self._options)))
            deadline = time.monotonic() + self._wait_s
            while (message := worker.receive_within(PATIENCE_S))["kind"] != "opened":
                if (message["kind"] != "trouble" or time.monotonic() > deadline) and (
                    failure := self._failure(message)
                ):
                    raise failure
            yield worker, message
        finally:
            worker.reap()

    def _failure(self, message: Message) -> InputError | None:
        if message["kind"] == "refused":
            return InputError(message["why"])
        if self._options.scheme:
            causes = {"gone": "the driver crashed", "silent": "it gives no frames", "trouble": message.get("why")}
        else:
            causes = {"gone": "damaged, so that the driver crashes", "silent": "damaged, so that the driver hangs"}
        return InputError(f"{self._options.source}: {causes[message['kind']]}") if message["kind"] in causes else None
