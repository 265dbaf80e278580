"""Sends the outbox to the MQTT broker, at least once and in order within each type, and takes commands from it."""

from __future__ import annotations

import contextlib
import json
import socket
import sys
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from paho.mqtt.client import Client, MQTTMessage, MQTTMessageInfo
from paho.mqtt.subscribeoptions import SubscribeOptions

from depthwatch.daemon.commands import Command, read_command
from depthwatch.daemon.delivery.board import Board
from depthwatch.daemon.delivery.home_assistant import STATUS_TOPIC, discovery
from depthwatch.daemon.delivery.mqtt_client import connect, make_client
from depthwatch.daemon.delivery.outbox import EXPENDABLE, Outbox, Row
from depthwatch.daemon.health.journal import subject
from depthwatch.daemon.site import MqttSection, Site
from depthwatch.pipeline.errors import InputError

WINDOW, MAX_HEARD, MAX_UNSENT = 100, 1000, 10
# A broker that takes this long over a message is gone, and a client that takes this long to connect is replaced.
ANSWER_S, CONNECT_S = 10.0, 30.0
RETRY_S = 0.7, 8.0  # the first wait and the longest
REFUSED_RETRY_S = 60.0

log = subject("broker")


class Broker:
    """Each connection has a client of its own, so that nothing waits anywhere but in the outbox.

    The client's thread only leaves calls for `pump` to make.
    """

    name = "mqtt"

    def __init__(self, site: Site, settings: MqttSection, outbox: Outbox, board: Board, box: str) -> None:
        self._site, self._settings, self._outbox, self._board = site, settings, outbox, board
        self._root, self._client_id = f"depthwatch/{site.name}", f"depthwatch-{box}"
        self._readable, self._writable = socket.socketpair(type=socket.SOCK_STREAM | socket.SOCK_NONBLOCK)
        self._heard: deque[tuple[Client, Callable[[], None]]] = deque()
        self._client: Client | None = None
        self._trouble: str | None = None
        self._connected, self._modern, self._snubs, self._due = False, True, 0, 0.0
        self._sent, self._in_flight, self._refused = dict[str, int](), dict[int, Row](), dict[str, float]()
        self._told: deque[MQTTMessageInfo] = deque(maxlen=MAX_UNSENT)
        self._acknowledged: set[int] = set()
        self._wait, self._retained = RETRY_S[0], dict[str, object]()
        self.commands: deque[Command] = deque(maxlen=20)
        self.delivered = 0

    def fileno(self) -> int:
        return self._readable.fileno()

    @property
    def is_behind(self) -> bool:
        return bool(self._outbox.after(self._outbox.cursors[self.name], 1))

    @property
    def state(self) -> str:
        return self._trouble or ("connected" if self._connected else "connecting")

    def pump(self, with_state: bool) -> None:
        """`with_state` says that the board shows nothing which is not saved yet."""
        with contextlib.suppress(BlockingIOError):
            self._readable.recv(1 << 16)
        while self._heard:
            client, call = self._heard.popleft()
            if client is self._client:
                call()
        if time.monotonic() >= self._due and (self._in_flight or not self._connected):
            self._lost("it does not answer" if self._connected else self._trouble) if self._client else self._dial()
        if self._connected:
            self._send_events()
            while with_state and self._board.changed:
                topic = self._board.changed.pop()
                self.tell(f"state/{topic}", self._board.topics.get(topic), retain=True)

    def tell(self, subtopic: str, content: object, retain: bool = False) -> None:
        """At most once, and only now, unless it is retained. None removes what was retained."""
        if retain and not subtopic.startswith("state/"):
            self._retained[subtopic] = content
        if self._client and self._connected and (retain or self._has_room()):
            text = None if content is None else json.dumps(content, ensure_ascii=False, separators=(",", ":"))
            self._told.append(self._client.publish(f"{self._root}/{subtopic}", text, retain=retain))

    def redraw(self, site: Site) -> None:
        before, self._site = self._site, site
        if self._client and self._connected and self._settings.home_assistant:
            for message in (discovery(site, before), discovery(site)):
                self._client.publish(*message, retain=True)

    def close(self) -> None:
        """The network thread is not joined: it may be stuck connecting."""
        client, self._client = self._client, None
        if client and self._connected:
            client.on_publish = client.on_message = None
            with contextlib.suppress(RuntimeError):
                client.publish(f"{self._root}/availability", "offline", qos=1, retain=True).wait_for_publish(0.5)
        if client:
            client.disconnect()

    def _has_room(self) -> bool:
        """Whether the network keeps up with what is told."""
        return len(self._told) < MAX_UNSENT or bool(self._told[0].rc) or self._told[0].is_published()

    def _dial(self) -> None:
        self._due = time.monotonic() + CONNECT_S
        try:
            self._client = client = make_client(self._settings, self._client_id, self._modern)
        except InputError as error:
            self._complain(str(error))
            return
        client.will_set(f"{self._root}/availability", "offline", qos=1, retain=True)
        client.max_inflight_messages = 2 * WINDOW + 10
        # The callbacks do not hold the client, so its sockets close as soon as it is given up.
        client.on_connect = lambda it, _d, _f, reason, _p: self._later(it, partial(self._greeted, it, reason))
        client.on_connect_fail = lambda it, _d: self._later(
            it, partial(self._lost, f"cannot connect ({sys.exception()})")
        )
        client.on_disconnect = lambda it, *_: self._later(it, self._hung_up)
        client.on_publish = lambda it, _d, number, reason, _p: self._later(it, partial(self._taken, number, reason))
        client.on_message = self._on_message
        connect(client, self._settings)

    def _later(self, client: Client, call: Callable[[], None]) -> None:
        if client is not self._client:  # given up while it was connecting; it would take the name from its successor
            client.on_disconnect = None
            client.disconnect()
            return
        self._heard.append((client, call))
        with contextlib.suppress(BlockingIOError):
            self._writable.send(b"!")

    def _on_message(self, client: Client, _data: Any, message: MQTTMessage) -> None:
        if len(self._heard) < MAX_HEARD:
            self._later(client, partial(self._received, client, message))

    def _greeted(self, client: Client, reason: Any) -> None:
        if reason.is_failure:
            self._modern &= reason != "Unsupported protocol version"
            self._lost(f"refused ({reason})")
            return
        self._connected, self._trouble, self._sent = True, None, dict(self._outbox.cursors[self.name])
        self._refused.clear()
        self._told.clear()
        self._board.changed.update(self._board.topics)
        # MQTT 5 can show that a command was sent to be retained, even as it arrives.
        options: dict[str, Any] = (
            {"options": SubscribeOptions(1, retainAsPublished=True)} if self._modern else {"qos": 1}
        )
        client.subscribe(f"{self._root}/commands", **options)
        if self._settings.home_assistant:
            client.subscribe(STATUS_TOPIC)
            client.publish(*discovery(self._site), retain=True)
        client.publish(f"{self._root}/availability", "online", qos=1, retain=True)
        for subtopic, content in self._retained.items():
            self.tell(subtopic, content, retain=True)
        log.info("%s: connected", self._settings.url)

    def _hung_up(self) -> None:
        """Some old brokers answer MQTT 5 by closing the connection."""
        self._snubs = 0 if self._connected else self._snubs + 1
        self._modern ^= self._snubs > 0 and self._snubs % 3 == 0
        self._lost("connection lost" if self._connected else "it closes the connection before it answers")

    def _received(self, client: Client, message: MQTTMessage) -> None:
        if message.topic == STATUS_TOPIC:
            if message.payload == b"online" and not message.retain:
                client.publish(*discovery(self._site), retain=True)
        elif message.payload:  # an empty one removes a retained one
            try:
                self.commands.append(read_command(bytes(message.payload), message.retain))
            except InputError as error:
                subject("command").warning("%s", error)

    def _send_events(self) -> None:
        types = [kind for kind in EXPENDABLE if time.monotonic() >= self._refused.get(kind, 0)]
        room = WINDOW - len(self._in_flight)
        rows = self._outbox.after(self._sent, room, types) if room >= WINDOW // 2 else []
        if len(rows) >= room or room < WINDOW // 2:  # there is a backlog, which falls pass
            falls = self._outbox.after(self._sent, max(room + WINDOW, 0), ["fall"] if "fall" in types else [])
            rows = falls + [row for row in rows if row.type != "fall"][: max(room - len(falls), 0)]
        if rows and not self._in_flight:
            self._due = time.monotonic() + ANSWER_S
        for row in rows if self._client else ():
            assert self._client
            self._in_flight[self._client.publish(f"{self._root}/events/{row.type}", row.text, qos=1).mid] = row
            self._sent[row.type] = row.number

    def _taken(self, number: int, reason: Any) -> None:
        if number not in self._in_flight:
            return
        self._due, cursor = time.monotonic() + ANSWER_S, self._outbox.cursors[self.name]
        if reason.is_failure:
            kind = self._in_flight[number].type
            self._complain(f"it refuses {kind} events ({reason})")
            self._refused[kind], self._sent[kind] = time.monotonic() + REFUSED_RETRY_S, cursor.get(kind, 0)
            self._in_flight = {key: row for key, row in self._in_flight.items() if row.type != kind}
            self._acknowledged &= self._in_flight.keys()
        else:
            self._acknowledged.add(number)
        while (first := next(iter(self._in_flight), None)) in self._acknowledged:
            row = self._in_flight.pop(first)
            self._acknowledged.remove(first)
            cursor[row.type], self.delivered = row.number, self.delivered + 1

    def _lost(self, trouble: str | None) -> None:
        self._wait = RETRY_S[0] if self._connected else min(1.5 * self._wait, RETRY_S[1])
        client, self._client, self._connected, self._due = self._client, None, False, time.monotonic() + self._wait
        self._in_flight, self._acknowledged = {}, set()
        self._complain(trouble or "it does not answer")
        if client:
            client.disconnect()

    def _complain(self, trouble: str) -> None:
        if trouble != self._trouble:
            log.warning("%s: %s; events wait in the outbox", self._settings.url, trouble)
        self._trouble = trouble
