"""The local log: one JSON object on each line."""

from __future__ import annotations

import logging
import os
from pathlib import Path

log = logging.getLogger(__name__)


class EventLog:
    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._path, self._file = path, path.open("a+b", buffering=0)
        self._lost, self._failing = 0, False

    def write(self, text: str) -> None:
        try:
            line = b"\n" * self._ends_mid_line() + text.encode() + b"\n"
            while line:
                line = line[self._file.write(line) :]
            self._failing = False
        except OSError as error:
            if not self._failing:
                log.error("%s: %s; events are missing from it until that is mended", self._path, error.strerror)
            self._lost, self._failing = self._lost + 1, True

    def close(self) -> int:
        """Returns how many events it lacks."""
        self._file.close()
        return self._lost

    def _ends_mid_line(self) -> bool:
        """As after a power cut or a full disk. The broken line must not spoil the next."""
        size = os.fstat(self._file.fileno()).st_size
        return size > 0 and os.pread(self._file.fileno(), 1, size - 1) != b"\n"
