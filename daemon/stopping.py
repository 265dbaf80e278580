"""Lets a loop that waits in `select` notice SIGTERM and Ctrl-C."""

from __future__ import annotations

import os
import signal


class StopSignal:
    def __init__(self) -> None:
        self.requested = False
        self._readable, self._writable = os.pipe()
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self._request())

    def fileno(self) -> int:
        return self._readable

    def _request(self) -> None:
        self.requested = True
        os.write(self._writable, b"!")
