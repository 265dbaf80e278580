"""What a heartbeat holds, and the verdict that follows from it. `depthwatch status` reads these back."""

from __future__ import annotations

from collections.abc import Iterator
from enum import IntEnum
from typing import Any

Report = dict[str, Any]
HOT_C, LOW_DISK_MB, LONG_BACKLOG_SHARE, MANY_SKIPPED = 80, 100, 0.5, 0.5


class Verdict(IntEnum):
    """The exit codes of a monitoring plugin."""

    OK = 0
    WARNING = 1
    CRITICAL = 2
    UNKNOWN = 3


def judge(report: Report) -> tuple[Verdict, list[str]]:
    found = sorted(_findings(report), key=lambda finding: -finding[0])
    return found[0][0] if found else Verdict.OK, [why for _, why in found]


def summary(report: Report) -> str:
    group = "boxes" if report.get("boxes") else "cameras"
    seeing = sum(source["state"] == "seeing" for source in report[group].values())
    return "; ".join([f"{seeing} of {len(report[group])} {group} see", *judge(report)[1]])


def _findings(report: Report) -> Iterator[tuple[Verdict, str]]:
    cameras, boxes, box = report["cameras"], report.get("boxes", {}), report["box"]
    none_sees = all(source["state"] != "seeing" for source in (cameras or boxes).values())
    if not report["analysing"]:
        yield Verdict.CRITICAL, "the analysis is starting"
    for name, camera in cameras.items() if report["analysing"] else ():
        if camera["problem"] or camera["state"] != "seeing":
            why = camera["trouble"] or camera["problem"] or "blind"
            yield Verdict.CRITICAL if none_sees else Verdict.WARNING, f"camera {name}: {why}"
        elif camera["skipped"] > MANY_SKIPPED:
            yield Verdict.WARNING, f"camera {name}: most of its frames are skipped"
    for name, member in boxes.items() if report["analysing"] else ():
        if member["problem"] or member["verdict"] not in (None, "OK"):
            why = (member["state"] == "seeing" and member["summary"]) or member["problem"]
            yield Verdict.CRITICAL if none_sees else Verdict.WARNING, f"box {name}: {why}"
    warnings = {
        f"broker: {box['broker']}": box["broker"] not in (None, "connected", "connecting"),
        "the outbox is over half full": box["outbox"] > LONG_BACKLOG_SHARE * box["outbox_limit"],
        "events cannot be saved or logged": box["storage_failing"],
        "the disk is nearly full": box["disk_free_mb"] < LOW_DISK_MB,
        f"it is hotter than {HOT_C} °C": (box["temperature_c"] or 0) > HOT_C,
        "its clock is not synchronised": box["clock_synchronised"] is False and box["broker"] is not None,
        f"the site file was refused: {report['refused_site']}": report["refused_site"],
        "a fall alarm is not acknowledged": report["unacknowledged_alarms"],
    }
    yield from ((Verdict.WARNING, why) for why, applies in warnings.items() if applies)
