"""Simulated trials of what users are told: crossings, waits and alarms, all from rendered depth."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from depthwatch.pipeline.analysis import Analysis
from depthwatch.pipeline.counting.layout import Line, Zone
from depthwatch.pipeline.counting.shapes import Shapes
from depthwatch.pipeline.frames import Job, News
from depthwatch.pipeline.method import Detector
from depthwatch.pipeline.site_watch import Brief
from depthwatch.pipeline.watch import Watch
from depthwatch.tools.progress import counted
from depthwatch.tools.report_page import Table
from depthwatch.tools.simulator import door
from depthwatch.tools.simulator.airport import covered_queue
from depthwatch.tools.simulator.clips import ROBOT
from depthwatch.tools.simulator.filming import CAMERA, FRAME_RATE, Crew
from depthwatch.tools.simulator.library import Library
from depthwatch.tools.simulator.tour import RATE, robot_tour

CROSSINGS, SAME_CROSSING_S = 2000, 2.0
QUEUE_S, QUEUE_RATE, SETTLE_S = 560, 3, 10
TOURS, SAME_FALL_M = 100, 1.0
Timed = Sequence[tuple[float, News]]


def door_trial(detectors: Mapping[Job, Detector], library: Library, seed: int) -> Table:
    planned = door.passages(seed, CROSSINGS)
    crew, analysis = (
        Crew(door.busy_door(library, seed, planned), seed),
        Analysis.of({"people": detectors["people"]}, {"door": CAMERA}),
    )
    watch, news = Watch(analysis, Brief(lines={"door": Line(points=door.LINE)})), list[tuple[float, News]]()
    times = np.arange(0, max(passage.times[-1] for passage in planned) + 2, 1 / FRAME_RATE).tolist()
    for t in counted(times, "The door", len(times)):
        news += [(t, each) for each in watch.update(t, {"door": crew.shoot(t)["door"][0]})]
    return score_door(planned, news)


def score_door(planned: Iterable[door.Passage], news: Timed) -> Table:
    true = [(passage.crosses_at, passage.direction) for passage in planned if passage.crosses_at is not None]
    told = [(t, each.fields["direction"]) for t, each in news if each.type == "crossing"]
    right = 0
    for way in ("in", "out"):
        waiting = [t for t, direction in told if direction == way][::-1]
        for t in sorted(t for t, direction in true if direction == way):
            while waiting and waiting[-1] < t - SAME_CROSSING_S:
                waiting.pop()
            if waiting and waiting[-1] <= t + SAME_CROSSING_S:
                waiting.pop()
                right += 1
    missed, extra = len(true) - right, len(told) - right
    note = "Simulated frames. A crossing is right if it is counted once, in its direction, within 2 s."
    row = [len(true), missed, extra, 100 * (1 - (missed + extra) / len(true))]
    return Table("A busy door", note, ["crossings", "missed", "extra", "% right"], {"overhead camera": row})


def queue_trial(detectors: Mapping[Job, Detector], library: Library, seed: int) -> Table:
    scene, zone = covered_queue(library, seed)
    at = lru_cache(1)(scene.at)
    crew, analysis = (
        Crew(scene._replace(at=at), seed),
        Analysis.of({"people": detectors["people"]}, dict.fromkeys(scene.poses, CAMERA)),
    )
    watch, news, truth = Watch(analysis, Brief(zones={"queue": Zone(points=zone, kind="queue")})), [], []
    for step in counted(range(QUEUE_S * QUEUE_RATE), "The queue", QUEUE_S * QUEUE_RATE):
        t = step / QUEUE_RATE
        news += [(t, each) for each in watch.update(t, {name: shot[0] for name, shot in crew.shoot(t).items()})]
        truth.append((t, [(actor.id, *actor.place[:2]) for actor in at(t)[0]]))
    return score_queue(zone, truth, news)


def score_queue(zone: list[list[float]], truth: Sequence[tuple[float, list[Any]]], news: Timed) -> Table:
    polygon, waits = Shapes([zone], True), list[float]()
    insides = [{people[i][0] for i, _, _ in polygon.around([it[1:] for it in people], 0)} for _, people in truth]
    # Someone who sways over the edge waits from their first step in to their last step out.
    stays = [(t, number) for (t, _), inside in zip(truth, insides, strict=True) for number in inside]
    entered, leaves = {number: t for t, number in stays[::-1]}, {number: t for t, number in stays}
    told = [(t, each.fields) for t, each in news if each.type == "queue"][::-1]
    figures, length_errors, wait_errors, forecasts = {}, [], [], []
    for (t, _), now in zip(truth, insides, strict=True):
        waits += [t - entered[number] for number in now if leaves[number] == t < truth[-1][0] and entered[number]]
        while told and told[-1][0] <= t:
            figures = told.pop()[1]
        if t >= SETTLE_S:
            length_errors.append(math.inf if figures["length"] is None else abs(figures["length"] - len(now)))
        if len(waits) >= 3:
            true_wait = np.median(waits[-5:])
            wait_errors.append(abs((figures["wait"] or 0) / true_wait - 1))
            forecasts.append(abs((figures["predicted_wait"] or 0) / true_wait - 1))
    rows = {
        "length within one person": np.array(length_errors) <= 1,
        "length within two": np.array(length_errors) <= 2,
        "measured wait within 5%": np.array(wait_errors) <= 0.05,
        "predicted wait within 10%": np.array(forecasts) <= 0.1,
    }
    note = f"Simulated frames from seven cameras. About {len(insides[-1])} people wait {np.median(waits):.0f} s."
    return Table("A queue", note, ["% of the time"], {name: [100 * float(it.mean())] for name, it in rows.items()})


def tour_trial(detectors: Mapping[Job, Detector], library: Library, seed: int) -> Table:
    rows = {
        name: [0, 0, 0] for name in ("someone lies in view for 2 s", "someone lies out of view", "nobody has fallen")
    }
    for index in counted(range(2 * TOURS), "The tours", 2 * TOURS):
        tour, watch = (
            robot_tour(library, seed, index // 2, index % 2 == 0),
            Watch(Analysis.of(detectors, {"": ROBOT}), Brief()),
        )
        alarms, seen_s = dict[str, tuple[float, float]](), 0.0
        for frame, in_view in tour.frames:
            falls = [each.fields for each in watch.update(frame.t, {"": frame}) if each.type == "fall"]
            alarms |= {it["alarm"]: (it["x"], it["y"]) for it in falls if it["state"] == "confirmed"}
            seen_s += in_view / RATE
        right = [any(math.dist(place, true) <= SAME_FALL_M for true in tour.fallen) for place in alarms.values()]
        row = list(rows.values())[(seen_s < 2) if tour.fallen else 2]
        row[:] = row[0] + 1, row[1] + any(right), row[2] + (not all(right))
    note = "Simulated frames. The robot turns round at four spots of a furnished room, and never stops to look."
    return Table("A robot's tours", note, ["tours", "found", "with a false alarm"], rows)


TRIALS = {"door": door_trial, "queue": queue_trial, "tours": tour_trial}
