"""Speaks to systemd, where it started the daemon as a `Type=notify` service."""

from __future__ import annotations

import os
import time

from depthwatch.daemon.extras import require


class Manager:
    def __init__(self) -> None:
        self._listens, self._ready, self._status = "NOTIFY_SOCKET" in os.environ, False, ""
        self._watchdog_us, self._extended = int(os.environ.get("WATCHDOG_USEC", 0)), False
        self._feed_every, self._fed_at = self._watchdog_us / 1e6 / 8, 0.0
        if self._listens:
            require("systemd", "a Type=notify service")

    def tell(self, news: str) -> None:
        if self._listens:
            from systemd import daemon

            daemon.notify(news)

    def reloading(self, within_s: float) -> None:
        """Nothing feeds the watchdog while a site loads, so it waits that much longer until the next update."""
        self._ready, self._extended = False, bool(self._watchdog_us)
        patience = f"\nWATCHDOG_USEC={self._watchdog_us + round(within_s * 1e6)}" * self._extended
        self.tell(f"RELOADING=1\nWATCHDOG=1\nMONOTONIC_USEC={time.monotonic_ns() // 1000}{patience}")

    def update(self, status: str, ready: bool, progressing: bool) -> None:
        news = [f"STATUS={status}"] * (status != self._status) + ["READY=1"] * (ready and not self._ready)
        news += [f"WATCHDOG_USEC={self._watchdog_us}"] * self._extended
        self._status, self._ready, self._extended = status, self._ready or ready, False
        if progressing and self._feed_every and time.monotonic() - self._fed_at >= self._feed_every:
            self._fed_at = time.monotonic()
            news.append("WATCHDOG=1")
        if news:
            self.tell("\n".join(news))
