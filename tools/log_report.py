"""The sums of a log, as CSV and as the parts of a page."""

from __future__ import annotations

import csv
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from depthwatch.daemon.delivery.heat_map import HeatFile
from depthwatch.daemon.site import Site
from depthwatch.tools.log_sums import Sums
from depthwatch.tools.report_page import Cell, FloorMap, Part, Plot, Table

FIGURES = (
    "in",
    "out",
    "children_in",
    "children_out",
    "mean_people",
    "peak_people",
    "visits",
    "mean_dwell_s",
    "covered_s",
)
MAX_PLOTS, MAX_ALARMS = 24, 500


def figures(kind: str, row: Counter[str]) -> dict[str, Any]:
    """A figure is None where nothing was watched."""
    found: dict[str, Any] = {"covered_s": round(row["covered"], 1) if row["summaries"] else None}
    if kind == "line" and (row["covered"] or row["in"] or row["out"]):
        found |= {key: row[key] for key in FIGURES[:4]}
    if kind == "zone" and row["covered"]:
        found |= {"mean_people": round(row["occupied"] / row["covered"], 2), "peak_people": row["peak"], "visits": 0}
    if row["visits"]:
        found |= {"visits": row["visits"], "mean_dwell_s": round(row["dwell"] / row["visits"], 1)}
    return dict.fromkeys(FIGURES) | found


def write_csv(path: Path, sums: Sums) -> None:
    """With the mark by which a spreadsheet knows UTF-8."""
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["start", "kind", "name", *FIGURES])
        for (start, kind, name), row in sorted(sums.rows.items()):
            text = f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name  # or it would be a formula
            writer.writerow([_local(start).isoformat(), kind, text, *figures(kind, row).values()])


def parts_of(sums: Sums, site: Site | None, heat: HeatFile | None) -> Iterator[Part]:
    series: dict[tuple[str, str], dict[int, Counter[str]]] = defaultdict(dict)
    for (start, kind, name), row in sorted(sums.rows.items()):
        series[kind, name][start] = row
    yield from _totals(series, sums)
    yield from _alarms(sums)
    for (kind, name), rows in list(series.items())[:MAX_PLOTS]:
        yield from _plots(kind, name, rows, sums.step)
    if site and heat and heat.seconds:
        cells = [(*((int(part) + 0.5) * heat.cell for part in key.split()), s / 60) for key, s in heat.seconds.items()]
        shapes = {name: line.points for name, line in site.lines.items()}
        shapes |= {f"{name} ": [*zone.points, zone.points[0]] for name, zone in site.zones.items()}
        yield FloorMap("Where people were", "Since the heat map was started.", "minutes", heat.cell, cells, shapes)
    if sums.troubles:
        yield Table("Trouble", "", ["times"], {name: [count] for name, count in sums.troubles.items()})


def _totals(series: dict[tuple[str, str], dict[int, Counter[str]]], sums: Sums) -> Iterator[Table]:
    starts = [start for start, _, _ in sums.rows]
    for kind, columns in (("line", FIGURES[:4]), ("zone", FIGURES[4:8])):
        table: dict[str, list[Cell]] = {}
        for name, rows in ((name, rows) for (its, name), rows in series.items() if its == kind):
            total = sum(rows.values(), Counter[str]())
            total["peak"] = max(row["peak"] for row in rows.values())
            found = figures(kind, total)
            hours = None if found["covered_s"] is None else f"{found['covered_s'] / 3600:.2f}"
            table[name] = [*("unknown" if found[key] is None else str(found[key]) for key in columns), hours]
        if table:
            span = f"From {_local(min(starts)):%Y-%m-%d %H:%M} to {_local(max(starts) + sums.step):%Y-%m-%d %H:%M %Z}."
            names = [key.replace("_s", ", s").replace("_", " ") for key in columns]
            yield Table(f"{kind.title()}s", span, [*names, "hours watched"], table)


def _alarms(sums: Sums) -> Iterator[Table]:
    confirmed = [(name, alarm) for name, alarm in sums.alarms.items() if "confirmed" in alarm]
    rows: dict[str, list[Cell]] = {}
    for name, alarm in confirmed[-MAX_ALARMS:]:
        later = [
            f"{alarm[state] - alarm['confirmed']:.0f} s" if state in alarm else "no"
            for state in ("acknowledged", "cleared")
        ]
        place = "test" if alarm["test"] else alarm["place"]
        rows[name] = [f"{_local(alarm['confirmed']):%Y-%m-%d %H:%M:%S}", place, *later, alarm["reason"]]
    note = f"{len(confirmed)} confirmed" + (
        f", of which these are the last {MAX_ALARMS}." if len(confirmed) > MAX_ALARMS else "."
    )
    yield Table("Fall alarms", note, ["confirmed", "place", "acknowledged", "cleared", "because"] if rows else [], rows)


def _plots(kind: str, name: str, rows: dict[int, Counter[str]], step: int) -> Iterator[Plot]:
    points: dict[int, dict[str, Any]] = {}
    for start, row in rows.items():
        if points and start - (last := next(reversed(points))) > 1.5 * step:
            points[last + step] = dict.fromkeys(FIGURES)
        points[start] = figures(kind, row)

    def plot(title: str, unit: str, **keys: str) -> Plot:
        times = [_local(start).replace(tzinfo=None) for start in points]
        series = {label: (times, [it[key] for it in points.values()]) for label, key in keys.items()}
        return Plot(title, f"Each point covers {step / 60:g} min. A gap was not watched.", ("", unit), series)

    if kind == "line":
        yield plot(f"{name}: crossings", "people", **{"in": "in", "out": "out"})
        return
    yield plot(f"{name}: occupancy", "people", mean="mean_people", peak="peak_people")
    if any(point["visits"] for point in points.values()):
        yield plot(f"{name}: dwell or wait", "seconds", mean="mean_dwell_s")


def _local(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds).astimezone()
