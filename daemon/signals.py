"""Lets a loop that waits in `select` notice a signal."""

from __future__ import annotations

import contextlib
import os
import signal


class Signal:
    def __init__(self, *numbers: int) -> None:
        self.requested = False
        self._readable, self._writable = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        for number in numbers:
            signal.signal(number, lambda *_: self._request())

    def fileno(self) -> int:
        return self._readable

    def take(self) -> bool:
        """Whether it came since the last call."""
        came, self.requested = self.requested, False
        with contextlib.suppress(BlockingIOError):
            os.read(self._readable, 1 << 16)
        return came or self.requested

    def _request(self) -> None:
        self.requested = True
        with contextlib.suppress(BlockingIOError):
            os.write(self._writable, b"!")
