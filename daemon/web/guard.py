"""Decides who may use the page: not other web sites, and not strangers on the network."""

from __future__ import annotations

import hmac
import ipaddress
import re
import socket

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from depthwatch.daemon.web.settings import WebSection

POLICY = "default-src 'self'; img-src 'self' blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
HEADERS = [
    ("content-security-policy", POLICY),
    ("cross-origin-resource-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "no-referrer"),
    ("cache-control", "no-store"),
]
PUBLIC = re.compile(r"/(static/[\w.-]+)?")  # the page's own files, which say nothing of the site


class Guard:
    def __init__(self, app: ASGIApp, settings: WebSection) -> None:
        self._app, self._token, own = app, settings.token(), socket.gethostname().lower()
        # Whoever answers for a name can point it at loopback, so without a token the box's own name is not enough.
        self._names = {"localhost", *settings.hosts, *([own, f"{own}.local"] if self._token else [])}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not (refusal := self._refusal(scope, Headers(scope=scope))):
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            challenge = {"www-authenticate": "Bearer"} if refusal[0] == 401 else None
            await JSONResponse({"error": refusal[1]}, refusal[0], challenge)(scope, receive, send)

    def _refusal(self, scope: Scope, headers: Headers) -> tuple[int, str] | None:
        host = headers.get("host", "").lower()
        name = re.sub(r":\d+$", "", host).removeprefix("[").removesuffix("]")
        if name not in self._names and not _is_own_address(name, scope["server"][0]):
            return 403, "this is not a name of the box; add it to web.hosts in the site file"
        if any(origin.lower() not in (f"http://{host}", f"https://{host}") for origin in headers.getlist("origin")):
            return 403, "requests from other sites are refused"
        if PUBLIC.fullmatch(scope["path"]):
            return None
        if headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
            return 403, "requests from other sites are refused"
        return None if self._has_token(scope, headers) else (401, "the token is missing or wrong")

    def _has_token(self, scope: Scope, headers: Headers) -> bool:
        if self._token is None:
            return True
        scheme, _, given = headers.get("authorization", "").partition(" ")
        pairs = [(given.strip() if scheme.lower() == "bearer" else "", self._token)]
        # A browser cannot set a WebSocket's headers, other than this one.
        pairs += [(offered, f"token.{self._token.encode().hex()}") for offered in scope.get("subprotocols", ())]
        return any(hmac.compare_digest(a.encode(), b.encode()) for a, b in pairs)


def _is_own_address(name: str, reached_at: str) -> bool:
    try:
        address, own = ipaddress.ip_address(name), ipaddress.ip_address(reached_at)
    except ValueError:
        return False
    return address.is_loopback or address.is_unspecified or address in (own, getattr(own, "ipv4_mapped", None))
