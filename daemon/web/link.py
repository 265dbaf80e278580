"""The page's questions to the daemon. However many clients ask, the daemon hears each question only so often."""

from __future__ import annotations

import asyncio
import itertools
import json
import time
from collections.abc import Awaitable, Callable
from typing import Any

from starlette.exceptions import HTTPException

from depthwatch.daemon.children import Channel

ANSWER_S, ORDER_S, ORDERS_A_SECOND = 1.5, 5.0, 10


class Link:
    def __init__(self, supervisor: Channel) -> None:
        self._supervisor, self._numbers, self._ordered_at = supervisor, itertools.count(), 0.0
        self._waiting: dict[int, asyncio.Future[Any]] = {}
        self._recent: dict[str, tuple[float, asyncio.Future[str]]] = {}

    def hear(self) -> None:
        message = self._supervisor.receive()
        if (future := self._waiting.get(message.get("number", -1))) and not future.done():
            future.set_result(message["answer"])

    async def ask(self, what: str, within: float = ANSWER_S, **fields: Any) -> dict[str, Any]:
        number = next(self._numbers)
        self._waiting[number] = asyncio.get_running_loop().create_future()
        self._supervisor.send("ask", number=number, what=what, **fields)
        try:
            answer: dict[str, Any] = await asyncio.wait_for(self._waiting[number], within)
        except TimeoutError:
            raise HTTPException(503, "the daemon does not answer") from None
        finally:
            del self._waiting[number]
        if "error" in answer:
            raise HTTPException(answer.get("status", 409), answer["error"])
        return answer

    async def order(self, what: str, **fields: Any) -> dict[str, Any]:
        """For what changes something. They take turns, and too long a line is refused."""
        turn = max(self._ordered_at + 1 / ORDERS_A_SECOND, now := time.monotonic())
        if turn > now + 1:
            raise HTTPException(429, "too many requests")
        self._ordered_at = turn
        await asyncio.sleep(turn - now)
        return await self.ask(what, ORDER_S, **fields)

    async def shared(self, key: str, fresh_s: float, make: Callable[[], Awaitable[Any]]) -> str:
        """What `make` gives, as JSON, at most `fresh_s` old."""
        made_at, task = self._recent.get(key, (0.0, None))
        if task is None or (task.done() and time.monotonic() - made_at >= (0.2 if task.exception() else fresh_s)):
            self._recent[key] = time.monotonic(), (task := asyncio.ensure_future(_as_json(make)))
        return await asyncio.shield(task)

    def forget(self, key: str) -> None:
        self._recent.pop(key, None)


async def _as_json(make: Callable[[], Awaitable[Any]]) -> str:
    return json.dumps(await make(), separators=(",", ":"))
