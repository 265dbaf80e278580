"""Bounds the number of connections and how long each may dawdle, so that a few clients cannot lock the others out."""

from __future__ import annotations

import asyncio
import socket
import weakref
from typing import Any

from uvicorn.protocols.http.h11_impl import H11Protocol

MAX_CONNECTIONS, MAX_FROM_ONE = 128, 48
REQUEST_S = 15.0


class Listener(socket.socket):
    """It counts before any TLS handshake, which the server's own limit does not."""

    def __init__(self, descriptor: int) -> None:
        super().__init__(fileno=descriptor)
        self._open: weakref.WeakKeyDictionary[socket.socket, str] = weakref.WeakKeyDictionary()

    def accept(self) -> tuple[socket.socket, Any]:
        connection, address = super().accept()
        peers = [peer for other, peer in self._open.items() if other.fileno() >= 0]
        if len(peers) >= MAX_CONNECTIONS or peers.count(address[0]) >= MAX_FROM_ONE:
            connection.close()
            raise ConnectionAbortedError
        self._open[connection] = address[0]
        # A page that has vanished without a word is given up.
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, round(1000 * REQUEST_S))
        return connection, address


class Impatient(H11Protocol):
    """A client has so long to send a request and take its answer."""

    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._set_timer(True)

    def on_response_complete(self) -> None:
        self._set_timer(True)
        super().on_response_complete()

    def handle_websocket_upgrade(self, event: Any) -> None:
        self._set_timer(False)
        super().handle_websocket_upgrade(event)

    def connection_lost(self, exc: Exception | None) -> None:
        self._set_timer(False)
        super().connection_lost(exc)

    def _set_timer(self, running: bool) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self.loop.call_later(REQUEST_S, self.transport.abort) if running else None
