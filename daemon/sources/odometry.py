"""Where a robot was when a frame was taken, from the odometry that it publishes."""

from __future__ import annotations

import logging
import math
import threading
import time
from collections import deque
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict

from depthwatch.daemon.delivery.mqtt_client import connect, make_client
from depthwatch.daemon.sections import Metres
from depthwatch.daemon.site import MqttSection
from depthwatch.daemon.sources.pose_track import MAX_GAP_S, between, pose_at
from depthwatch.models.validation import explained
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import Array, Frame

KEPT, MAX_BYTES = 200, 1024
SAME_CLOCK_S = -0.02, 0.3  # the ages of messages from a computer whose clock agrees with this one
CLOCK_STEP_S = 1.0

log = logging.getLogger(__name__)


class Reading(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, strict=True)

    time: float
    x: Metres
    y: Metres
    yaw: float


class Odometry:
    def __init__(self) -> None:
        self._rows: deque[tuple[float, ...]] = deque(maxlen=KEPT)  # on the sender's clock
        self._arrivals: deque[tuple[float, float]] = deque(maxlen=KEPT)  # the wall and monotonic clocks, less that
        self._lock, self._complained = threading.Lock(), False

    def listen(self, broker: MqttSection, topic: str) -> None:
        client = make_client(broker)

        def subscribe(*_: Any) -> None:
            client.subscribe(topic)

        client.on_connect, client.on_message = subscribe, self._hear
        connect(client, broker)

    def add(self, reading: Reading, wall: float, monotonic: float) -> None:
        row = reading.time, reading.x, reading.y, 0, 0, 0, math.sin(reading.yaw / 2), math.cos(reading.yaw / 2)
        with self._lock:
            if self._rows and abs(monotonic - reading.time - self._arrivals[-1][1]) > CLOCK_STEP_S:
                self._rows.clear()
                self._arrivals.clear()
            if not self._rows or reading.time > self._rows[-1][0]:
                self._rows.append(row)
                self._arrivals.append((wall - reading.time, monotonic - reading.time))

    def robot_at(self, monotonic: float) -> Array | None:
        """Between two readings, or carried on a little past the last. None if there is none so recent."""
        with self._lock:
            rows, arrivals = np.array(self._rows), np.array(self._arrivals)
        if not len(rows):
            return None
        # With another clock, the quickest message is taken to have needed no time.
        age, offset = arrivals[arrivals[:, 1].argmin()]
        t = monotonic - offset + (age if SAME_CLOCK_S[0] <= age <= SAME_CLOCK_S[1] else 0)
        earlier = rows[max(int(rows[:, 0].searchsorted(rows[-1, 0] - 0.05)) - 1, 0)]
        if 0 < t - rows[-1, 0] <= MAX_GAP_S and 0.05 < rows[-1, 0] - earlier[0] <= MAX_GAP_S:
            return between(earlier, rows[-1], t)
        return pose_at(rows, t)

    def locate(self, frame: Frame) -> Frame:
        """A frame whose pose is its camera's mounting gets one in the world."""
        robot = None if frame.located or frame.pose is None else self.robot_at(frame.t)
        return frame if robot is None else frame._replace(pose=robot @ frame.pose, located=True)

    def _hear(self, _client: Any, _data: Any, message: Any) -> None:
        try:
            with explained("odometry"):
                reading = Reading.model_validate_json(message.payload[:MAX_BYTES])
        except InputError as error:
            if not self._complained:
                log.warning('%s; expected {"time": …, "x": …, "y": …, "yaw": …}', error)
            self._complained = True
            return
        if not message.retain:
            self.add(reading, time.time(), time.monotonic())
