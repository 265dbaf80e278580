"""Log entries by subject. In the journal each has a lasting MESSAGE_ID, explained in systemd/depthwatch.catalog."""

from __future__ import annotations

import logging
import os
import time
import uuid
from importlib.util import find_spec

SUBJECTS = (
    *("starting", "running", "stopped", "failed", "heartbeat", "reloaded", "site refused"),
    *("camera", "analysis", "broker", "storage", "command", "fall", "page"),
)
MESSAGE_IDS = {name: uuid.uuid5(uuid.NAMESPACE_OID, f"depthwatch {name}").hex for name in SUBJECTS}
BURST, WINDOW_S, MAX_KINDS = 10, 60.0, 1000


class RateLimit(logging.Filter):
    """The first few of a kind pass at once. The next that passes says how many did not."""

    def __init__(self) -> None:
        super().__init__()
        self._kinds: dict[tuple[object, str], tuple[float, int]] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        kind, now = (
            (record.msg, str(record.args[0]) if isinstance(record.args, tuple) and record.args else ""),
            time.monotonic(),
        )
        since, count = self._kinds.pop(kind, (now, 0))
        if now - since >= WINDOW_S:
            record.msg = f"{record.msg} ({count - BURST} more like it were left out)" if count > BURST else record.msg
            since, count = now, 0
        self._kinds[kind] = since, count + 1
        if len(self._kinds) > MAX_KINDS:
            del self._kinds[next(iter(self._kinds))]
        return count < BURST


def subject(name: str) -> logging.Logger:
    logger = logging.getLogger(f"depthwatch.{SUBJECTS[SUBJECTS.index(name)]}")
    if not logger.filters and name not in ("heartbeat", "fall"):
        logger.addFilter(RateLimit())
    return logger


class JournalHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from systemd import journal

        fields = {
            "MESSAGE_ID": MESSAGE_IDS.get(record.name.removeprefix("depthwatch.")),
            **getattr(record, "fields", {}),
        }
        try:
            priority = journal.JournalHandler.map_priority(record.levelno)
            given = {key: value for key, value in fields.items() if value is not None}
            journal.sendv(
                *(f"{key}={value}" for key, value in given.items()),
                f"MESSAGE={record.getMessage()}",
                f"PRIORITY={priority}",
                "SYSLOG_IDENTIFIER=depthwatch",
            )
        except OSError:
            self.handleError(record)


def use_journal() -> bool:
    """If standard error goes there anyway, as it does in a service. Elsewhere, heartbeats would only be noise."""
    stream = os.fstat(2)
    there = os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}" and has_systemd_python()
    if there:
        logging.getLogger().handlers = [JournalHandler()]
    subject("heartbeat").disabled = not there
    return there


def has_systemd_python() -> bool:
    return bool(find_spec("systemd") and find_spec("systemd.daemon"))
