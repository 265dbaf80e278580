"""The verdict on a box, from its daemon's last word in the journal."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from depthwatch.daemon.health.report import Report, Verdict, judge, summary
from depthwatch.tools.journal_reading import WORDS, Entry, microseconds

MISSED_BEATS, SLACK_S, START_S = 2, 5, 60


def status_of(entry: Entry) -> dict[str, Any]:
    word, age, health = WORDS[entry["MESSAGE_ID"]], _age(entry), None
    verdict, why = Verdict.CRITICAL, f"the daemon {word} {_span(age)} ago"
    if word == "failed":
        why += f": {entry.get('MESSAGE')}"
    elif word == "starting":
        why = "the daemon is starting" if abs(age) < START_S else f"no heartbeat since its start {_span(age)} ago"
    elif word == "heartbeat":
        try:
            health = json.loads(entry["DEPTHWATCH_HEALTH"])
            verdict, why = judge(health)[0], summary(health)
            list(details(health))
            if abs(age) > MISSED_BEATS * health["every_s"] + SLACK_S:
                verdict, why = (
                    Verdict.CRITICAL,
                    f"its last heartbeat is {_span(age)} {'old' if age > 0 else 'in the future'}",
                )
        except (KeyError, ValueError, TypeError, AttributeError):
            verdict, why, health = Verdict.UNKNOWN, "its heartbeat cannot be read", None
    names = {"host": entry.get("_HOSTNAME", "unnamed"), "site": health["site"] if health else None}
    return names | {"verdict": verdict.name, "summary": why, "age_s": round(age, 1), "health": health}


def overall(boxes: list[dict[str, Any]]) -> Verdict:
    order = Verdict.OK, Verdict.WARNING, Verdict.UNKNOWN, Verdict.CRITICAL
    return max((Verdict[box["verdict"]] for box in boxes), key=order.index)


def as_text(boxes: list[dict[str, Any]]) -> str:
    """The first line stands alone, for a monitoring system. Text from a journal cannot steer the terminal."""
    well = sum(box["verdict"] == "OK" for box in boxes)
    lines = [f"{overall(boxes).name}: {well} of {len(boxes)} boxes are well"] * (len(boxes) > 1)
    for box in boxes:
        lines.append(
            f"{box['verdict']}: {box['host']}{f' ({site})' if (site := box['site']) else ''}: {box['summary']}"
        )
        lines += (f"  {line}" for line in (details(box["health"]) if box["health"] and len(boxes) == 1 else ()))
    return "\n".join("".join(c if c.isprintable() and c != "|" else " " for c in line) for line in lines)


def details(health: Report) -> Iterator[str]:
    for name, it in health["cameras"].items():
        facts = [it["problem"] or it["state"], f"{it['reconnects']} reconnects"]
        if it["rate"]:
            facts += [
                f"{it['rate']} frames/s",
                f"{it['skipped']:.0%} skipped",
                f"{it['latency_ms']} ms",
                f"{it['valid']:.0%} valid",
            ]
        yield f"camera {name}: {', '.join(facts)}"
    for name, it in health.get("boxes", {}).items():
        own = f"{it['verdict']}: {it['summary']}" if it["verdict"] and it["state"] == "seeing" else it["problem"]
        yield f"box {name}: {own or it['state']}, {it['dropped']} bad messages, {it['late']} late or repeated"
    box, clock = health["box"], {True: "synchronised", False: "not synchronised", None: "not known"}
    heat = "" if box["temperature_c"] is None else f", {box['temperature_c']:.0f} °C"
    yield f"delivery: broker {box['broker'] or 'not set'}, {box['outbox']} events in the outbox"
    load = f"{box['cpu']:.2f} cores, {box['memory_mb']} MB, {box['disk_free_mb']} MB of disk free"
    yield f"box: {load}{heat}, clock {clock[box['clock_synchronised']]}"
    yield f"versions: {', '.join(f'{name} {text}' for name, text in health['versions'].items())}"


def _age(entry: Entry) -> float:
    this_boot = Path("/proc/sys/kernel/random/boot_id").read_text(encoding="ascii").strip().replace("-", "")
    if entry.get("_BOOT_ID") == this_boot:
        return time.monotonic() - microseconds(entry, "MONOTONIC") / 1e6
    return time.time() - microseconds(entry, "REALTIME") / 1e6


def _span(seconds: float) -> str:
    size, unit = next(
        pair
        for pair in ((86_400, "days"), (3600, "h"), (60, "min"), (1, "s"))
        if abs(seconds) >= 2 * pair[0] or pair[0] == 1
    )
    return f"{abs(seconds) / size:.0f} {unit}"
