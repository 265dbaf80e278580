"""Events on disk until every reader has them, saved in one transaction with the state that they lead to."""

from __future__ import annotations

import heapq
import itertools
import json
import sqlite3
import time
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from depthwatch.daemon.health.journal import subject
from depthwatch.pipeline.errors import InputError

FORMAT = 1
SCHEMA = f"""
BEGIN;
CREATE TABLE events (type TEXT, number INTEGER, text TEXT NOT NULL, PRIMARY KEY (type, number)) WITHOUT ROWID;
CREATE TABLE state (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
PRAGMA user_version = {FORMAT};
COMMIT;
"""
# When there is no room, the oldest events of the first type go first.
EXPENDABLE = (
    *("inspected", "presence", "queue", "visit", "line", "camera", "box"),
    *("limit", "crossing", "summary", "loss", "fall"),
)
MAX_UNSAVED = 50_000

Cursor = dict[str, int]  # for each type, the number of the last event that a reader has

log = subject("storage")


class Row(NamedTuple):
    number: int
    type: str
    text: str


class Outbox:
    """Readers see an event once it is saved or, while the disk is full, once that has been tried."""

    def __init__(self, path: Path, limit: int, readers: Collection[str]) -> None:
        self._path, self.limit = path, limit
        self.dropped: Counter[str] = Counter()
        self.was_damaged, self.failing = False, False
        self._saved: dict[str, str] = {}
        self._texts: dict[str, tuple[object, str]] = {}
        self._unsaved: list[Row] = []
        self._released = 0  # how many of the unsaved may be read
        self._open()
        self.state = {key: json.loads(value) for key, value in self._saved.items()}
        self._last: int = self.state.pop("last", 0)
        cursors = self.state.pop("cursors", {})
        self.cursors: dict[str, Cursor] = {reader: cursors.get(reader, {}) for reader in readers}

    @property
    def size(self) -> int:
        """It includes delivered events until the next commit."""
        return self._sizes.total() + len(self._unsaved)

    def add(self, kind: str, text: str) -> None:
        self._last += 1
        self._unsaved.append(Row(self._last, kind, text))

    def commit(self, state: Mapping[str, Any]) -> None:
        self._unsaved = [row for row in self._unsaved if row.number > self._taken(row.type)]
        whole = {**state, "last": self._last, "cursors": self.cursors}
        values = {key: self._as_text(key, value) for key, value in whole.items()}
        try:
            with self._db:
                sizes, dropped = self._write(values)
        except sqlite3.OperationalError as error:
            if not self.failing:
                log.error("%s: %s; events wait in memory until that is mended", self._path, error)
            self.failing = True
            self._shed_unsaved()
        except sqlite3.DatabaseError:
            self._start_anew()
        else:
            self._sizes, self._saved, self._unsaved, self.failing = sizes, values, [], False
            self.dropped += dropped
        self._released = len(self._unsaved)

    def after(self, cursor: Cursor, count: int, types: Collection[str] = EXPENDABLE) -> list[Row]:
        """The oldest that a reader lacks."""
        query = "SELECT number, type, text FROM events WHERE type = ? AND number > ? ORDER BY number LIMIT ?"
        try:
            lanes = [self._db.execute(query, (kind, cursor.get(kind, 0), count)) for kind in types if self._sizes[kind]]
            rows = [Row(*row) for row in itertools.islice(heapq.merge(*lanes), count)]
        except sqlite3.DatabaseError:
            self._start_anew()
            rows = []
        unsaved = itertools.islice(self._unsaved, self._released)
        more = (row for row in unsaved if row.type in types and row.number > cursor.get(row.type, 0))
        return rows + list(itertools.islice(more, count - len(rows)))

    def close(self) -> None:
        self._db.close()

    def _as_text(self, key: str, value: Any) -> str:
        """A tuple is taken to be replaced, never changed, so a large one costs nothing meanwhile."""
        if not isinstance(value, tuple):
            return json.dumps(value)
        if self._texts.get(key, (None,))[0] is not value:
            self._texts[key] = value, json.dumps(value)
        return self._texts[key][1]

    def _taken(self, kind: str) -> int:
        return min(cursor.get(kind, 0) for cursor in self.cursors.values())

    def _write(self, values: dict[str, str]) -> tuple[Counter[str], Counter[str]]:
        db, sizes, dropped = self._db, self._sizes + Counter(row.type for row in self._unsaved), Counter[str]()
        db.executemany("INSERT INTO events (number, type, text) VALUES (?, ?, ?)", self._unsaved)
        for kind in sizes:
            sizes[kind] -= db.execute(
                "DELETE FROM events WHERE type = ? AND number <= ?", (kind, self._taken(kind))
            ).rowcount
        oldest = "SELECT number FROM events WHERE type = ?1 ORDER BY number LIMIT ?2"
        for kind in EXPENDABLE:
            if (excess := min(sizes.total() - self.limit, sizes[kind])) > 0:
                db.execute(f"DELETE FROM events WHERE type = ?1 AND number IN ({oldest})", (kind, excess))
                sizes[kind], dropped[kind] = sizes[kind] - excess, excess
        db.executemany("REPLACE INTO state VALUES (?, ?)", values.items() - self._saved.items())
        db.executemany("DELETE FROM state WHERE key = ?", [(key,) for key in self._saved.keys() - values.keys()])
        return sizes, dropped

    def _shed_unsaved(self) -> None:
        if (excess := len(self._unsaved) - MAX_UNSAVED) > 0:
            ranked = sorted(self._unsaved, key=lambda row: EXPENDABLE.index(row.type))
            self.dropped.update(row.type for row in ranked[:excess])
            self._unsaved = sorted(ranked[excess:])

    def _open(self) -> None:
        try:
            self._connect(self._path)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                raise InputError(f"{self._path}: {error}") from None
            log.error("%s: %s; until the next start, events and totals are only in memory", self._path, error)
            self.limit = min(self.limit, MAX_UNSAVED)
            self._connect(":memory:")
        except (sqlite3.DatabaseError, ValueError):
            self._start_anew()

    def _connect(self, path: Path | str) -> None:
        self._db = db = sqlite3.connect(path)
        # Exclusive, it needs no second file to be read, and so opens on a full disk.
        db.executescript("PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if version > FORMAT:
            raise InputError(f"{path}: outbox format {version} needs a newer depthwatch")
        if not version:
            db.executescript(SCHEMA)
        self._saved = dict(db.execute("SELECT key, value FROM state"))
        self._sizes = Counter(dict(db.execute("SELECT type, count(*) FROM events GROUP BY type")))
        for value in self._saved.values():
            json.loads(value)

    def _start_anew(self) -> None:
        self._db.close()
        kept = self._path.with_name(f"damaged-{time.time_ns()}-{self._path.name}")
        for suffix in ("", "-wal"):
            if (file := Path(f"{self._path}{suffix}")).exists():
                file.replace(f"{kept}{suffix}")
        log.error("%s: damaged; it is kept as %s, and a new one is started", self._path, kept.name)
        self.was_damaged = True
        self._open()
