"""The process that reads one camera and fills its ring."""

from __future__ import annotations

import time
from dataclasses import asdict

from depthwatch.daemon.children import Channel, serve
from depthwatch.daemon.ring import RingWriter
from depthwatch.daemon.sources import Source, SourcePlan

MAX_LAG_S = 1.0


def main(supervisor: Channel) -> None:
    plan = SourcePlan(**supervisor.receive()["plan"])
    source = plan.open()
    ring = RingWriter(source.camera)
    supervisor.send("opened", ring.descriptors, camera=asdict(source.camera))
    order = supervisor.receive()
    if order["epoch"] is None:
        for frame in plan.frames_after(source, order["after"]):
            ring.put(frame, wait=True)
    else:
        _play(plan, source, ring, order["epoch"], order["after"])
    ring.end()
    supervisor.send("ended")


def _play(plan: SourcePlan, source: Source, ring: RingWriter, epoch: float, after: float) -> None:
    """In real time. Like a live camera, a source that cannot keep up loses frames, and does not fall behind."""
    frames = plan.frames_after(source, after)
    while frame := next(frames, None):
        lag = time.monotonic() - epoch - frame.t
        time.sleep(max(-lag, 0))
        ring.put(frame)
        if lag > MAX_LAG_S:
            frames = plan.frames_after(source, frame.t + lag)


if __name__ == "__main__":
    serve(main)
