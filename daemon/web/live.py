"""How things stand now, on request and as a stream."""

from __future__ import annotations

import asyncio
import contextlib
import time
from typing import Any

from starlette.exceptions import HTTPException
from starlette.websockets import WebSocket, WebSocketDisconnect

from depthwatch.daemon.web.link import Link

PERIOD_S, MAX_STREAMS = 0.25, 32
TRY_LATER = 1013


class Live:
    def __init__(self, link: Link) -> None:
        self._link, self._streams, self._edition = link, 0, None

    async def now(self) -> str:
        return await self._link.shared("now", PERIOD_S * 0.8, self._gather)

    async def stream(self, socket: WebSocket) -> None:
        """A slow reader misses messages, and none wait for it."""
        await socket.accept("depthwatch" if "depthwatch" in socket.scope["subprotocols"] else None)
        if self._streams >= MAX_STREAMS:
            await socket.close(TRY_LATER, "too many pages are open")
            return
        self._streams += 1
        sending = asyncio.ensure_future(self._send(socket))
        try:
            await socket.receive()  # a client has nothing to say but goodbye
        finally:
            self._streams -= 1
            sending.cancel()

    async def _send(self, socket: WebSocket) -> None:
        with contextlib.suppress(WebSocketDisconnect, RuntimeError):
            while True:
                with contextlib.suppress(HTTPException):  # silence is how a page learns that the daemon is stuck
                    await socket.send_text(await self.now())
                await asyncio.sleep(PERIOD_S - time.monotonic() % PERIOD_S)

    async def _gather(self) -> dict[str, Any]:
        try:
            moving = await self._link.ask("people")
        except HTTPException:
            moving = None
        now = await self._link.ask("state")
        if now["edition"] != self._edition:
            self._edition = now["edition"]
            self._link.forget("plan")
        return now | moving | {"live": True} if moving else _unknown(now)


def _unknown(now: dict[str, Any]) -> dict[str, Any]:
    """While the analysis is silent, its last figures are not the present ones."""
    return now | {
        "live": False,
        "people": None,
        "robots": {},
        "fallen": now["fallen"] or None,
        "lines": {name: line | {"counting": False} for name, line in now["lines"].items()},
        "zones": {name: dict.fromkeys(zone) for name, zone in now["zones"].items()},
        **{
            group: {name: it | {"state": "blind", "count": None} for name, it in now[group].items()}
            for group in ("cameras", "boxes")
        },
    }
