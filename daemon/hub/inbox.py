"""A hub's own connection to the broker: its boxes' messages in, and commands for them out."""

from __future__ import annotations

import json
import sys
import threading
import time
from collections import Counter, deque
from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from pydantic import ValidationError

from depthwatch.daemon.delivery.mqtt_client import connect, make_client
from depthwatch.daemon.hub.messages import KINDS, MAX_BYTES, Shared, Tracks
from depthwatch.daemon.site import MqttSection

# For each box, so that none can crowd out another. Never one: a malformed message must not push out a sound one.
MAX_WAITING = {"tracks": 50, "state/falls": 50, "plan": 4, "health": 10}


class Inbox:
    def __init__(self, settings: MqttSection, boxes: Collection[str]) -> None:
        self.dropped, self._lock = Counter[str](), threading.Lock()
        self._lanes = {
            f"depthwatch/{box}/{kind}": (box, kind, deque[tuple[float, bytes]](maxlen=most))
            for box in boxes
            for kind, most in MAX_WAITING.items()
        }
        self._clocks: dict[str, float] = {}  # each box's wall clock, less this machine's monotonic one
        self.trouble: str | None = "it does not answer"  # at the last attempt to connect
        self._client = make_client(settings)
        self._client.on_connect_fail = lambda *_: setattr(self, "trouble", f"cannot connect ({sys.exception()})")
        self._client.on_connect, self._client.on_message = self._subscribe, self._keep
        connect(self._client, settings)

    def take(self) -> Iterator[tuple[str, float, Shared]]:
        """Each sound message that has come, with its box and its arrival on the monotonic clock."""
        for box, kind, lane in self._lanes.values():
            with self._lock:
                waiting = [lane.popleft() for _ in range(len(lane))]
            for arrival, payload in waiting:
                try:
                    message = KINDS[kind].model_validate_json(payload)
                except ValidationError:
                    with self._lock:
                        self.dropped[box] += 1
                    continue
                if isinstance(message, Tracks):
                    self._clocks[box] = message.time - arrival
                yield box, arrival, message

    def command(self, box: str, command: str, alarm: str) -> None:
        """Dated by the box's own clock, which is what it checks."""
        now = self._clocks[box] + time.monotonic() if box in self._clocks else time.time()
        text = json.dumps({"command": command, "alarm": alarm, "time": datetime.fromtimestamp(now, UTC).isoformat()})
        self._client.publish(f"depthwatch/{box}/commands", text)

    def close(self) -> None:
        self._client.disconnect()

    def _subscribe(self, client: Client, _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
        self.trouble = f"refused ({reason})" if reason.is_failure else None
        client.subscribe([(topic, 0) for topic in self._lanes])

    def _keep(self, _client: Client, _data: Any, message: MQTTMessage) -> None:
        if message.topic not in self._lanes or not message.payload:  # an empty one removes a retained one
            return
        box, kind, lane = self._lanes[message.topic]
        usable = len(message.payload) <= MAX_BYTES[kind] and not (kind == "tracks" and message.retain)
        with self._lock:
            self.dropped[box] += not usable or len(lane) == lane.maxlen  # a full lane loses its oldest
            if usable:
                lane.append((time.monotonic(), bytes(message.payload)))
