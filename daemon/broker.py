"""Publishes events over MQTT. While the broker is away they wait in memory, up to a limit."""

from __future__ import annotations

import logging
import sys
import threading
from typing import Any
from urllib.parse import urlsplit

from paho.mqtt.client import Client

from depthwatch.daemon.mqtt_client import connect, make_client
from depthwatch.daemon.site import MqttSection

MAX_WAITING = 10_000
MAX_WAITING_WITH_FALLS = 20_000  # so that counts never crowd out a fall

log = logging.getLogger(__name__)


class Broker:
    """Making one checks the settings, and opens no connection."""

    def __init__(self, site_name: str, settings: MqttSection) -> None:
        self._url, self._topic = urlsplit(settings.url), f"depthwatch/{site_name}"
        self._published = self._acknowledged = self._dropped = 0
        self._trouble: str | None = None
        self._disconnected, self._counting = threading.Event(), threading.Lock()
        self._settings, self._client = settings, (client := make_client(settings))
        client.will_set(f"{self._topic}/availability", "offline", qos=1, retain=True)
        client.on_connect, client.on_disconnect, client.on_publish = self._connected, self._lost, self._taken
        client.on_connect_fail = lambda *_: self._complain(f"cannot connect ({sys.exception()})")

    @property
    def waiting(self) -> int:
        return self._published - self._acknowledged

    def connect(self) -> None:
        connect(self._client, self._settings)

    def publish(self, kind: str, text: str) -> None:
        if self.waiting < (MAX_WAITING_WITH_FALLS if kind == "fall" else MAX_WAITING):
            self._send(f"events/{kind}", text)
            return
        self._dropped += 1
        if self._dropped % MAX_WAITING == 1:
            log.error("%s: too many events are waiting; %d dropped so far", self._url.geturl(), self._dropped)

    def close(self) -> int:
        """Returns how many events the broker lacks. The network thread is not joined: it may be stuck connecting."""
        lost = self.waiting + self._dropped
        if lost:
            log.warning("%s: %d events were not delivered", self._url.geturl(), lost)
        if self._client.is_connected() and not self.waiting:
            self._disconnected.clear()
            self._send("availability", "offline", retain=True)
            self._client.disconnect()
            self._disconnected.wait(0.5)
        return lost

    def _send(self, subtopic: str, text: str, retain: bool = False) -> None:
        with self._counting:
            self._published += 1
        self._client.publish(f"{self._topic}/{subtopic}", text, qos=1, retain=retain)

    def _taken(self, *_: Any) -> None:
        self._acknowledged += 1

    def _connected(self, _client: Client, _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
        if reason.is_failure:
            self._complain(f"refused ({reason})")
            return
        self._trouble = None
        self._send("availability", "online", retain=True)
        log.info("%s: connected", self._url.geturl())

    def _lost(self, _client: Client, _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
        self._disconnected.set()
        if reason.is_failure and self._trouble is None:
            self._complain("connection lost")

    def _complain(self, trouble: str) -> None:
        if trouble != self._trouble:
            log.warning("%s: %s; still trying", self._url.geturl(), trouble)
        self._trouble = trouble
