"""The API that docs/page.md describes, and the page's files."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles

from depthwatch.daemon.web import metrics
from depthwatch.daemon.web.layout_file import MAX_EDIT_BYTES, Conflict, Edit, read_layout
from depthwatch.daemon.web.link import Link
from depthwatch.daemon.web.live import Live
from depthwatch.daemon.web.preview import as_png
from depthwatch.daemon.web.scribe import save_by_any_means
from depthwatch.daemon.web.settings import WebSection
from depthwatch.models.validation import explained
from depthwatch.pipeline.errors import InputError

STATIC = Path(__file__).with_name("static")
FRESH_S = {"plan": 2.0, "heat": 5.0, "today": 2.0, "health": 0.5}
PREVIEW_S = 0.3
Model = TypeVar("Model", bound=BaseModel)


class Walk(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    seconds: float = Field(default=60, ge=1, le=600)


class Api:
    def __init__(self, link: Link, site_file: Path) -> None:
        self._link, self._site_file, self._saving, self.live = link, site_file, asyncio.Lock(), Live(link)

    async def now(self, _: Request) -> Response:
        return Response(await self.live.now(), media_type="application/json")

    async def look(self, what: str, _: Request) -> Response:
        return Response(await self._recent(what), media_type="application/json")

    async def metrics(self, _: Request) -> Response:
        now, health = json.loads(await self.live.now()), json.loads(await self._recent("health"))
        return Response(metrics.exposition(now, health), media_type=metrics.MEDIA_TYPE)

    async def preview(self, request: Request) -> Response:
        if (name := request.path_params["name"]) not in json.loads(await self.live.now())["cameras"]:
            raise HTTPException(404, "no camera has that name")
        text = await self._link.shared(f"preview {name}", PREVIEW_S, partial(self._link.ask, "preview", name=name))
        return Response(as_png(**json.loads(text)), media_type="image/png")

    async def command(self, command: str, request: Request) -> Response:
        answer = await self._link.order("command", command=command, alarm=request.path_params.get("alarm"))
        self._link.forget("now")
        return JSONResponse(answer)

    async def calibrate(self, request: Request) -> Response:
        return JSONResponse(await self._link.order("calibrate", seconds=(await _body(request, Walk)).seconds), 202)

    async def layout(self, request: Request) -> Response:
        if request.method == "PUT":
            edit = await _body(request, Edit)
            async with self._saving:
                await self._link.order("state")  # nothing is saved that could not be applied
                await asyncio.to_thread(save_by_any_means, self._site_file, edit)
                await self._link.ask("apply", 10.0, renamed=edit.renamed.model_dump())
            for stale in ("now", "plan", "today"):
                self._link.forget(stale)
        return JSONResponse(read_layout(self._site_file))

    async def _recent(self, what: str) -> str:
        return await self._link.shared(what, FRESH_S[what], partial(self._link.ask, what))


def make_app(link: Link, settings: WebSection, site_file: Path) -> Starlette:
    api = Api(link, site_file)
    routes = [
        Route("/", _index),
        Mount("/static", StaticFiles(directory=STATIC)),
        Route("/api/now", api.now),
        WebSocketRoute("/api/stream", api.live.stream),
        *(Route(f"/api/{what}", partial(api.look, what)) for what in FRESH_S),
        Route("/api/layout", api.layout, methods=["GET", "PUT"]),
        Route("/api/calibration", api.calibrate, methods=["POST"]),
        Route("/api/alarms/test", partial(api.command, "test"), methods=["POST"]),
        *(
            Route(f"/api/alarms/{{alarm}}/{command}", partial(api.command, command), methods=["POST"])
            for command in ("acknowledge", "clear")
        ),
        *([Route("/api/cameras/{name}/preview.png", api.preview)] if settings.preview else []),
        Route("/metrics", api.metrics),
    ]
    handlers: dict[Any, Callable[..., Awaitable[Response]]]
    handlers = dict.fromkeys((HTTPException, InputError, ClientDisconnect), _refuse)
    return Starlette(routes=routes, exception_handlers=handlers)


async def _index(_: Request) -> Response:
    return FileResponse(STATIC / "index.html")


async def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    return JSONResponse({"error": str(error)}, 409 if isinstance(error, Conflict) else 422)


async def _body(request: Request, model: type[Model]) -> Model:
    too_large, body = HTTPException(413, f"a request may have {MAX_EDIT_BYTES} bytes"), bytearray()
    if int(request.headers.get("content-length", 0)) > MAX_EDIT_BYTES:
        raise too_large
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_EDIT_BYTES:
            raise too_large
    with explained("not accepted"):
        return await asyncio.to_thread(model.model_validate_json, body or b"{}")
