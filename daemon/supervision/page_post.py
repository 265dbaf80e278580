"""The page's process, as the supervisor sees it. It outlasts a reload, so that open pages stay connected."""

from __future__ import annotations

import os
import socket
import time
from pathlib import Path
from typing import Any

from depthwatch.daemon.children import Child, Message
from depthwatch.daemon.health.journal import subject
from depthwatch.daemon.web.settings import WebSection
from depthwatch.pipeline.errors import InputError

IMPORT_S, SILENCE_S, RESTART_S = 90.0, 12.0, 2.0

log = subject("page")


class PagePost:
    def __init__(self, site_file: Path) -> None:
        self.child: Child | None = None
        self._site_file, self._due = site_file.absolute(), 0.0
        self._settings: WebSection | None = None
        self._listener: socket.socket | None = None
        self._secrets: list[bytes] = []

    def configure(self, settings: WebSection | None) -> None:
        """If its address cannot be had, the page stays as it was."""
        files = (settings.token_file, settings.cert_file, settings.key_file) if settings else ()
        secrets, before = [file.read_bytes() for file in files if file], self._settings
        if (settings, secrets) == (before, self._secrets):
            return
        self.close()
        try:
            self._listener = _listen(settings)
        except InputError:
            self._listener = _listen(before)
            raise
        self._settings, self._secrets = settings, secrets
        if settings and self._listener:
            log.info("The page is at %s", settings.url(self._listener.getsockname()[1]))

    def pump(self) -> None:
        if time.monotonic() < self._due or not (self._settings and self._listener):
            return
        if not self.child:
            self.child, self._due = Child("depthwatch.daemon.web.server", "page"), time.monotonic() + IMPORT_S
            self.child.never_wait()
            settings = self._settings.model_dump(mode="json")
            self.child.send("setup", [self._listener.fileno()], settings=settings, site_file=self._site_file)
        elif not self.child.has_news():
            self._replace("hangs")

    def hear(self) -> Message | None:
        """Its question, if it has one."""
        message, self._due = self.child.receive() if self.child else {"kind": ""}, time.monotonic() + SILENCE_S
        if message["kind"] in ("gone", "refused"):
            self._replace(message.get("why", "died"))
        return message if message["kind"] == "ask" else None

    def reply(self, number: int, answer: dict[str, Any]) -> None:
        if self.child:
            self.child.send("reply", number=number, answer=answer)

    def close(self) -> None:
        if self.child:
            self.child.reap()
        if self._listener:
            self._listener.close()
        self.child, self._listener, self._due = None, None, 0.0

    def _replace(self, how: str) -> None:
        if self.child:
            self.child.reap()
        log.error("The page's process: %s; starting another", how)
        self.child, self._due = None, time.monotonic() + RESTART_S


def _listen(settings: WebSection | None) -> socket.socket | None:
    if not settings:
        return None
    family = socket.AF_INET6 if ":" in settings.address else socket.AF_INET
    try:
        return socket.create_server(
            (settings.address, settings.port), family=family, dualstack_ipv6=settings.address == "::"
        )
    except OSError as error:
        why = os.strerror(error.errno or 0)
        raise InputError(f"web: cannot listen on {settings.address}, port {settings.port}: {why}") from None
