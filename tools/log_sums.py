"""Adds up a log, with its rotated files, by interval. Its memory grows with the intervals, not with the events."""

from __future__ import annotations

import math
import time
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from depthwatch.daemon.delivery.event_log import log_files
from depthwatch.pipeline.errors import InputError

USUAL_STEP_S, RECENT_IDS, MAX_LINE_BYTES = 900, 20_000, 1 << 22
Key = tuple[int, str, str]  # the interval's start, "line" or "zone", and the name


@dataclass
class Sums:
    step: int = USUAL_STEP_S
    rows: dict[Key, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    alarms: dict[str, dict[str, Any]] = field(default_factory=dict)
    troubles: Counter[str] = field(default_factory=Counter)
    events: int = 0
    broken: int = 0
    first_broken: str = ""


def sum_log(path: Path, step: int | None) -> Sums:
    """An event that is there twice, as in a capture from MQTT, counts once."""
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    own = next((seconds for _, _, line in _lines(path) if b'"summary"' in line and (seconds := _length(line))), None)
    if step and own and step % own:
        raise InputError(f"{path}: its summaries cover {own} s each, which does not divide {step} s")
    sums, order, seen = Sums(step or own or USUAL_STEP_S), deque[str](), set[str]()
    for file, number, line in _lines(path):
        try:
            event = from_json(line)
            if event["id"] not in seen:
                _add(sums, event)
                sums.events += 1
                seen.add(event["id"])
                order.append(event["id"])
                if len(order) > RECENT_IDS:
                    seen.remove(order.popleft())
        except (ValueError, KeyError, TypeError, AttributeError, OverflowError, OSError):
            sums.broken, sums.first_broken = sums.broken + 1, sums.first_broken or f"{file}, line {number}"
    if not sums.events:
        raise InputError(f"{path}: no events; expected a UTF-8 log with a JSON object on each line")
    return sums


def _lines(path: Path) -> Iterator[tuple[Path, int, bytes]]:
    for name in filter(Path.is_file, reversed(log_files(path))):
        with name.open("rb") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 1):
                if line := line.removeprefix(b"\xef\xbb\xbf").strip():
                    yield name, number, line


def _length(line: bytes) -> int | None:
    try:
        event = from_json(line)
        return max(round(_seconds(event["end"]) - _seconds(event["start"])), 0)
    except (ValueError, KeyError, TypeError):
        return None


def _seconds(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()


@lru_cache(1024)
def _offset(quarter: int) -> int:
    return time.localtime(quarter * 900).tm_gmtoff


def _start(text: str, step: int) -> int:
    """Aligned to this computer's local time."""
    at = math.floor(_seconds(text))
    start = at - (at + (offset := _offset(at // 900))) % step
    return start + (offset - _offset(start // 900) if step > 3600 else 0)  # on the day that the clocks change


def _add(sums: Sums, event: dict[str, Any]) -> None:
    kind = event["type"]
    if kind == "crossing":
        way = {"in": "in", "out": "out"}[event["direction"]]
        row = sums.rows[_start(event["time"], sums.step), "line", str(event["line"])]
        row[way] += 1
        row[f"children_{way}"] += event.get("person") == "child"
    elif kind == "visit":
        dwell, row = _number(event["dwell"]), sums.rows[_start(event["time"], sums.step), "zone", str(event["zone"])]
        row.update(visits=1, dwell=dwell)
    elif kind == "summary":
        start = _start(event["start"], sums.step)
        for name, line in event["lines"].items():
            sums.rows[start, "line", name].update(covered=_number(line["covered"]), summaries=1)
        for name, zone in event["zones"].items():
            row, covered = sums.rows[start, "zone", name], _number(zone["covered"])
            row.update(covered=covered, occupied=covered * _number(zone["mean"] or 0), summaries=1)
            row["peak"] = max(row["peak"], int(zone["peak"] or 0))
    elif kind == "fall":
        state, at, place = str(event["state"]), _seconds(event["time"]), f"{event['x']:.1f}, {event['y']:.1f}"
        alarm = sums.alarms.setdefault(str(event["alarm"]), {"test": event.get("test")})
        alarm.setdefault(state, at)
        alarm.update(place=place, reason=event.get("reason"))
        if state == "cleared" and "confirmed" not in alarm:
            del sums.alarms[str(event["alarm"])]
    elif kind == "camera" and event["state"] == "blind":
        sums.troubles[f"Camera {event['camera']} went blind"] += 1
    elif kind == "box" and event["problem"] == "silent":
        sums.troubles[f"Box {event['box']} fell silent"] += 1
    elif kind == "loss":
        sums.troubles[f"Events were lost: {event['cause']}"] += 1


def _number(value: Any) -> Any:
    if not math.isfinite(value):
        raise ValueError(value)
    return value
