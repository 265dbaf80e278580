"""The local log: one JSON object on each line, each event once, in files that together stay under a size."""

from __future__ import annotations

import contextlib
import os
import re
import sys
from pathlib import Path

from depthwatch.daemon.delivery.outbox import Outbox, Row
from depthwatch.daemon.health.journal import subject

FILES, BATCH = 5, 2000
TAIL_BYTES, MAX_UNSYNCED = 1 << 16, 100_000
ID = re.compile(r'^\{"id": "([^"]+)".*\}$', re.MULTILINE)

log = subject("storage")


def log_files(path: Path) -> list[Path]:
    """Newest first."""
    return [path, *(path.with_name(f"{path.name}.{age}") for age in range(1, FILES))]


class Printer:
    """Stands in for the log where a site has no output."""

    name, failing = "log", False

    def __init__(self, outbox: Outbox) -> None:
        self._outbox, self._written = outbox, dict(outbox.cursors[self.name])

    @property
    def is_behind(self) -> bool:
        return bool(self._outbox.after(self._written, 1))

    def pump(self) -> bool:
        """True if there may be more to write at once."""
        rows = self._outbox.after(self._written, BATCH)
        for row in rows:
            if not self._write(row):
                return False
            self._written[row.type] = row.number
        return len(rows) == BATCH

    def sync(self) -> None:
        """Lets the outbox forget what is safe here."""
        self._outbox.cursors[self.name] = dict(self._written)

    def _write(self, row: Row) -> bool:
        sys.stdout.write(row.text + "\n")
        sys.stdout.flush()
        return True


class EventLog(Printer):
    def __init__(self, outbox: Outbox, path: Path, max_bytes: int) -> None:
        super().__init__(outbox)
        path.parent.mkdir(parents=True, exist_ok=True)
        self._paths, self._file_bytes, self.failing = log_files(path), max_bytes // FILES, False
        self._file = path.open("a+b", buffering=0)
        self._resume()

    def sync(self) -> None:
        with contextlib.suppress(OSError):  # a pipe or a device has nothing to sync
            os.fdatasync(self._file.fileno())
        super().sync()

    def _resume(self) -> None:
        """The outbox hears of writes only now and then, so after a crash the log may be ahead of what it knows."""
        with contextlib.suppress(OSError):  # a power cut can leave zeros where the last lines were to go
            while (size := os.fstat(self._file.fileno()).st_size) and os.pread(
                self._file.fileno(), 1, size - 1
            ) == b"\0":
                start = max(size - TAIL_BYTES, 0)
                self._file.truncate(start + len(os.pread(self._file.fileno(), TAIL_BYTES, start).rstrip(b"\0")))
        ids = {found for path in self._paths[:2] if path.is_file() for found in ID.findall(_tail(path))}
        rows = self._outbox.after(self._written, MAX_UNSYNCED) if ids else []
        last = max((index for index, row in enumerate(rows) if row.text.split('"', 4)[3] in ids), default=-1)
        self._written |= {row.type: row.number for row in rows[: last + 1]}

    def _write(self, row: Row) -> bool:
        line, size = row.text.encode() + b"\n", None
        try:
            size = self._make_room(len(line))
            # As after a power cut. The broken line must not spoil the next.
            line = b"\n" * (size > 0 and os.pread(self._file.fileno(), 1, size - 1) != b"\n") + line
            while line:
                line = line[self._file.write(line) :]
        except OSError as error:
            with contextlib.suppress(OSError, TypeError):
                os.ftruncate(self._file.fileno(), size)  # type: ignore[arg-type]
            if not self.failing:
                log.error("%s: %s; its events wait in the outbox", self._paths[0], error.strerror)
        self.failing = bool(line)
        return not line

    def _make_room(self, needed: int) -> int:
        """Returns the size of the file to write to."""
        size = os.fstat(self._file.fileno()).st_size
        if not size or size + needed <= self._file_bytes:
            return size
        self.sync()
        for newer, older in zip(self._paths[-2::-1], self._paths[:0:-1], strict=True):
            if newer.exists() and self._paths[0].exists():
                newer.replace(older)
        fresh = self._paths[0].open("a+b", buffering=0)
        self._file.close()
        self._file = fresh
        return 0


def _tail(path: Path) -> str:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - TAIL_BYTES, 0))
        return file.read().decode(errors="replace")
