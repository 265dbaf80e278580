"""The process that reads one camera and fills its ring."""

from __future__ import annotations

import math
import os
import time
from dataclasses import asdict
from typing import Any

from depthwatch.daemon.children import Channel, Message, serve
from depthwatch.daemon.plans import SourcePlan
from depthwatch.daemon.ring import RingWriter
from depthwatch.daemon.sources.kinds import CameraTrouble, Live
from depthwatch.daemon.sources.opening import open_live
from depthwatch.daemon.sources.options import SourceOptions
from depthwatch.daemon.trimming import trim
from depthwatch.pipeline.frames import Camera

BEAT_S, MAX_LAG_S = 0.5, 1.0
FIRST_FRAME_S, STALL_S = 3.0, 1.5
RETRY_S = 0.25, 2.0  # the first wait and the longest
FRESH_START_S = 60.0  # a driver that has missed a replug sees the camera again in a new process


class Pulse:
    """Tells the supervisor that this process is not stuck."""

    def __init__(self, supervisor: Channel) -> None:
        self._supervisor, self._at = supervisor, -math.inf

    def beat(self) -> None:
        if time.monotonic() - self._at >= BEAT_S:
            self._supervisor.send("alive")
            self._at = time.monotonic()


def main(supervisor: Channel) -> None:
    plan = SourcePlan(**supervisor.receive()["plan"])
    if not plan.live:
        _play(plan, supervisor)
    elif camera := _wait_for(options := SourceOptions(**plan.arguments[0]), supervisor):
        try:
            _watch(camera, options, plan, supervisor)
        except CameraTrouble as trouble:
            supervisor.send("trouble", why=str(trouble))
            os._exit(0)  # while the camera is still held: letting go of it stops its stream, which can hang


def _offer_ring(camera: Camera, supervisor: Channel, **facts: Any) -> tuple[RingWriter, Message]:
    ring = RingWriter(camera)
    trim()
    supervisor.send("opened", ring.descriptors, camera=asdict(camera), **facts)
    return ring, supervisor.receive()


def _play(plan: SourcePlan, supervisor: Channel) -> None:
    """Without an epoch, no frame is lost. In real time, a source that cannot keep up loses frames, as a camera does."""
    source, pulse = plan.open(), Pulse(supervisor)
    facts = {name: getattr(source, name, None) for name in ("span", "has_poses")}
    ring, order = _offer_ring(source.camera, supervisor, **facts)
    epoch, frames, behind = order["epoch"], plan.frames_after(source, order["after"], pulse.beat), False
    while frame := next(frames, None):
        pulse.beat()
        while epoch is None and not ring.has_room(BEAT_S):
            pulse.beat()
        while epoch is not None and (early := epoch + frame.t - time.monotonic()) > 0:
            time.sleep(min(early, BEAT_S))
            pulse.beat()
        ring.put(frame)
        # A file that cannot seek is as far behind after a skip, and is then left to catch up.
        was_behind, behind = behind, epoch is not None and -early > MAX_LAG_S
        if behind and not was_behind:
            frames = plan.frames_after(source, frame.t - early, pulse.beat)
    ring.end()
    supervisor.send("ended")


def _wait_for(options: SourceOptions, supervisor: Channel) -> Live | None:
    delay, since = RETRY_S[0], time.monotonic()
    while time.monotonic() - since < FRESH_START_S or options.scheme == "feed":
        try:
            return open_live(options)
        except CameraTrouble as trouble:
            supervisor.send("trouble", why=str(trouble))
        time.sleep(RETRY_S[0] if options.scheme == "feed" else delay)
        delay = min(2 * delay, RETRY_S[1])
    return None


def _watch(live: Live, options: SourceOptions, plan: SourcePlan, supervisor: Channel) -> None:
    """Until the first trouble."""
    odometry = None
    if plan.odometry:
        # Only a robot's workers pay for these.
        from depthwatch.daemon.site import MqttSection
        from depthwatch.daemon.sources.odometry import Odometry

        odometry = Odometry()
        odometry.listen(MqttSection(**plan.odometry[0]), plan.odometry[1])
    ring, order = _offer_ring(live.camera, supervisor)
    pulse, due, latest, streaming = Pulse(supervisor), time.monotonic() + FIRST_FRAME_S, -math.inf, False
    while True:
        pulse.beat()
        if (frame := live.read(BEAT_S)) and frame.t > latest:
            frame = (
                odometry.locate(options.place(frame, live.camera)) if odometry else options.place(frame, live.camera)
            )
            ring.put(frame._replace(t=frame.t - order["epoch"]))
            if not streaming:
                supervisor.send("streaming")
            due, latest, streaming = time.monotonic() + STALL_S, frame.t, True
        elif time.monotonic() > due and options.scheme != "feed":
            raise CameraTrouble("its frames have stopped" if streaming else "it opens, but gives no frames")


if __name__ == "__main__":
    serve(main)
