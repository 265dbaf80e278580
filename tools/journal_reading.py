"""Finds the last word of each box's daemon in a journal: this box's, a folder of uploaded ones, or an export."""

from __future__ import annotations

import json
import struct
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

from depthwatch.daemon.health.journal import MESSAGE_IDS
from depthwatch.pipeline.errors import InputError

Entry = dict[str, str]
WORDS = {MESSAGE_IDS[name]: name for name in ("starting", "heartbeat", "stopped", "failed")}
RECENT, MAX_FIELD_BYTES = 20, 1 << 24


def last_words(paths: Sequence[Path]) -> list[Entry]:
    """One entry for each unit of each machine."""
    last: dict[tuple[str, str], Entry] = {}
    for entries in [_read(path) for path in paths] or [_ask([])]:
        for entry in entries:
            key = entry.get("_MACHINE_ID") or entry.get("_HOSTNAME", ""), entry.get("_SYSTEMD_UNIT", "")
            if entry.get("MESSAGE_ID") in WORDS and (key not in last or _is_later(entry, last[key])):
                last[key] = entry
    return list(last.values())


def microseconds(entry: Entry, clock: str) -> int:
    text = entry.get(f"__{clock}_TIMESTAMP", "")
    return int(text) if text.isascii() and text.isdecimal() and len(text) < 19 else 0


def _is_later(entry: Entry, other: Entry) -> bool:
    """Within a boot, by the clock that is never stepped."""
    clock = "MONOTONIC" if entry.get("_BOOT_ID") == other.get("_BOOT_ID") else "REALTIME"
    return microseconds(entry, clock) >= microseconds(other, clock)


def _read(path: Path) -> Iterator[Entry]:
    if path.is_dir():
        place = [f"--directory={path}"]
    else:
        with path.open("rb") as file:
            start = file.peek(8)[:8]
            if start != b"LPKSHHRH":
                yield from _json(file, path) if start.startswith(b"{") else _export(file, path)
                return
        place = [f"--file={path}"]
    for machine in _journalctl(*place, "--field=_MACHINE_ID").decode().split():
        yield from _ask([*place, f"_MACHINE_ID={machine}"])


def _ask(options: list[str]) -> Iterator[Entry]:
    matches = (f"MESSAGE_ID={message_id}" for message_id in WORDS)
    return _json(
        _journalctl(*options, "--output=json", "--all", f"--lines={RECENT}", *matches).splitlines(), "journalctl"
    )


def _journalctl(*options: str) -> bytes:
    result = subprocess.run(["journalctl", "--quiet", "--no-pager", *options], capture_output=True, check=False)
    if result.returncode:
        raise InputError(f"journalctl: {' '.join(result.stderr.decode(errors='replace').split())}")
    return result.stdout


def _json(lines: IO[bytes] | list[bytes], where: object) -> Iterator[Entry]:
    for number, line in enumerate(lines, 1):
        try:
            yield {key: value for key, value in json.loads(line.strip() or "{}").items() if isinstance(value, str)}
        except (ValueError, AttributeError, RecursionError):
            raise InputError(f"{where}, line {number}: expected the output of journalctl -o json") from None


def _export(file: IO[bytes], where: object) -> Iterator[Entry]:
    """Lines of KEY=text, or a key, a size and that many bytes. A blank line ends an entry."""
    entry: Entry = {}
    while line := file.readline(MAX_FIELD_BYTES):
        key, equals, value = line.rstrip(b"\n").partition(b"=")
        if not key:
            yield entry
            entry = {}
            continue
        size = 0 if equals else struct.unpack("<Q", file.read(8).ljust(8, b"\xff"))[0]
        if size > MAX_FIELD_BYTES or not key.replace(b"_", b"").isalnum():
            raise InputError(f"{where}: expected a .journal file, or the output of journalctl -o export or -o json")
        entry[key.decode()] = (value if equals else file.read(size + 1)[:-1]).decode(errors="replace")
    yield entry
