"""The site's figures for Prometheus. A count that is unknown is NaN, never 0."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from depthwatch.daemon.health.report import Verdict

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"
# For each group: a figure's key, its metric, its help, and the factor to its unit.
GAUGES: dict[str, list[tuple[str, str, str, float]]] = {
    "line": [("counting", "counting", "1 while the line is watched", 1)],
    "zone": [
        ("count", "people", "People in the zone", 1),
        ("wait", "wait_seconds", "The measured wait in a queue", 1),
        ("predicted_wait", "predicted_wait_seconds", "The wait of someone who joins a queue now", 1),
        ("throughput", "served_per_second", "People who leave a queue", 1 / 60),
    ],
    "camera": [
        ("seeing", "seeing", "1 unless the camera is blind", 1),
        ("count", "people", "People in its view", 1),
        ("rate", "frames_per_second", "Frames analysed", 1),
        ("skipped", "skipped_ratio", "The share of frames that were skipped", 1),
        ("latency_ms", "latency_seconds", "From a frame to its result", 1e-3),
        ("valid", "valid_ratio", "The share of pixels with a depth in range", 1),
    ],
    "box": [
        ("seeing", "seeing", "1 while all of a hub's box is watched", 1),
        ("count", "people", "People in its view", 1),
    ],
    "": [
        ("verdict", "verdict", "0 for OK, 1 for a warning, 2 for critical", 1),
        ("fallen", "fallen", "1 while a fall alarm is open", 1),
        ("unacknowledged_alarms", "unacknowledged_alarms", "Fall alarms that nobody has answered", 1),
        ("outbox", "outbox_events", "Events in the outbox", 1),
        ("cpu", "cpu_cores", "The load of all of the daemon's processes", 1),
        ("memory_mb", "memory_bytes", "Their memory", 1e6),
        ("disk_free_mb", "disk_free_bytes", "Room in the state folder", 1e6),
        ("temperature_c", "temperature_celsius", "The hottest sensor", 1),
    ],
}


class Figures(Collector):
    def __init__(self, now: Mapping[str, Any], health: Mapping[str, Any]) -> None:
        self._now, self._health = now, health

    def collect(self) -> Iterator[Metric]:
        now, health = self._now, self._health
        crossings = CounterMetricFamily("depthwatch_crossings", "People who crossed", labels=["line", "direction"])
        for name, line in now["lines"].items():
            for way in ("in", "out"):
                crossings.add_metric([name, way], line[way])
        yield crossings
        groups = {"line": now["lines"], "zone": now["zones"]}
        for group, key in (("camera", "cameras"), ("box", "boxes")):
            groups[group] = {
                name: health[key].get(name, {}) | it | {"seeing": it["state"] == "seeing"}
                for name, it in now[key].items()
            }
        groups[""] = {"": health | health["box"] | {"verdict": Verdict[now["verdict"]], "fallen": now["fallen"]}}
        for group, members in groups.items():
            for key, name, text, factor in GAUGES[group] if members else ():
                labels = [group] if group else []
                gauge = GaugeMetricFamily("_".join(["depthwatch", *labels, name]), text, labels=labels)
                for member, figures in members.items():
                    if key in figures:
                        gauge.add_metric([member], math.nan if figures[key] is None else figures[key] * factor)
                yield gauge


def exposition(now: Mapping[str, Any], health: Mapping[str, Any]) -> bytes:
    return generate_latest(Figures(now, health))
