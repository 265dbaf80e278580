"""The daemon at 30 frames a second, with both jobs, counting and MQTT. Its frames come decoded, through feeds."""

from __future__ import annotations

import bisect
import json
import math
import time
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np

from depthwatch.daemon.feeder import Feeder
from depthwatch.pipeline.geometry import pose_keys
from depthwatch.tools.bench.figures import Figure, Options, cpu_seconds, megabytes
from depthwatch.tools.bench.footage import APART_M, CAMERAS, RATE, Footage, footage
from depthwatch.tools.bench.rig import Rig, rig

SETTLE_S, PAGES = 6, 10


class Load(NamedTuple):
    cameras: int = CAMERAS
    empty: bool = False
    batch_s: float | None = None
    pages: int = 0


class Costs(NamedTuple):
    cpu: float
    cpu_for_page: float
    megabytes: float
    skipped: int
    people: int
    latencies_ms: list[float]


def measure_daemon(options: Options) -> Iterator[Figure]:
    seconds, cameras, _ = options
    shots, usual = footage(), cameras == CAMERAS
    crowd = costs_of(shots, Load(cameras), seconds)
    yield Figure(f"{cameras} cameras, {crowd.people} people: processor", crowd.cpu, "% of a core", "at most 40" * usual)
    yield Figure("  memory (PSS)", crowd.megabytes, "MB", "at most 400" * usual)
    yield Figure("  frames skipped", crowd.skipped, "", "0" * usual)
    yield from _latency(crowd, "", usual)
    yield from _latency(costs_of(shots, Load(cameras, batch_s=0), seconds), ", with outbox.batch_s = 0", usual)
    empty = costs_of(shots, Load(cameras, empty=True), seconds)
    yield Figure(f"{cameras} cameras, nobody: processor", empty.cpu, "% of a core", "at most 15" * usual)
    one = costs_of(shots, Load(1), seconds)
    yield Figure(f"1 camera, {one.people} people: processor", one.cpu, "% of a core")
    yield Figure("  memory (PSS)", one.megabytes, "MB", "at most 220")


def measure_page(options: Options) -> Iterator[Figure]:
    seconds, cameras, _ = options
    shots = footage()
    none, ten = (costs_of(shots, Load(cameras, pages=pages), seconds) for pages in (0, PAGES))
    yield Figure("No page open: the page's process and the supervisor", none.cpu_for_page, "% of a core")
    yield Figure(f"{PAGES} pages open: more than that", ten.cpu_for_page - none.cpu_for_page, "% of a core", "under 5")


def _latency(costs: Costs, how: str, usual: bool) -> Iterator[Figure]:
    if costs.latencies_ms:
        median, worst = np.percentile(costs.latencies_ms, [50, 99]).tolist()
        yield Figure(f"  frame to broker{how}: median of {len(costs.latencies_ms)}", median, "ms")
        yield Figure("    99th percentile", worst, "ms", "at most 25" * usual)


def costs_of(shots: Footage, load: Load, seconds: float) -> Costs:
    with rig() as bench, ExitStack() as pages:
        bench.start(_site(shots, load))
        feeding = Feeding(bench, shots, load)
        feeding.play(SETTLE_S)
        for _ in range(load.pages):
            pages.enter_context(bench.open_page())
        before, processes = feeding.analysed(), (bench.processes(), bench.page_and_supervisor())
        feeding.play(2)
        used, since = list(map(cpu_seconds, processes)), time.time()
        feeding.play(seconds)
        until = time.time()
        cpu = [100 * (cpu_seconds(group) - then) / (until - since) for group, then in zip(processes, used, strict=True)]
        memory, people = megabytes(processes[0]), len(bench.ask("now")["people"] or ())
        skipped = load.cameras * (math.ceil(seconds * RATE) + 2 * RATE) - (feeding.analysed() - before)
        # No frame waits longer than the next one takes to come, unless it is counted as skipped.
        events = [
            (arrival, datetime.fromisoformat(json.loads(text)["time"]).timestamp()) for arrival, text in bench.heard
        ]
        latencies = [1000 * (arrival - feeding.sent_before(made)) for arrival, made in events if since < made < until]
    return Costs(cpu[0], cpu[1], memory, skipped, people, latencies)


class Feeding:
    def __init__(self, bench: Rig, shots: Footage, load: Load) -> None:
        self._bench, self._shots, self._load, self._sent = bench, shots, load, list[float]()
        self._feeders = [Feeder(bench.folder / f"{number}.sock") for number in range(load.cameras)]

    def play(self, seconds: float) -> None:
        start, camera = time.monotonic(), self._shots.camera
        for step in range(math.ceil(seconds * RATE)):
            time.sleep(max(start + step / RATE - time.monotonic(), 0))
            self._sent.append(time.time())
            for number, feeder in enumerate(self._feeders):
                depth = self._shots.depth(number, len(self._sent), self._load.empty)
                feeder.send(depth, (camera.fx, camera.fy, camera.cx, camera.cy), camera.depth_scale)
        time.sleep(1 / RATE)

    def sent_before(self, moment: float) -> float:
        return self._sent[bisect.bisect(self._sent, moment) - 1]

    def analysed(self) -> int:
        """Once the last frame's count has come through."""
        time.sleep(4.5)
        return sum(camera["frames"] for camera in self._bench.ask("health")["cameras"].values())


def _site(shots: Footage, load: Load) -> dict[str, Any]:
    cameras = {
        f"camera-{number}": {"source": f"feed:{number}.sock", "mount": "fixed", **pose_keys(shots.pose(number))}
        for number in range(load.cameras)
    }
    wests = [APART_M * copy for copy in range(math.ceil(load.cameras / CAMERAS))]
    lines = {f"line {west + x}": {"points": [[west + x, 7], [west + x, 0]]} for west in wests for x in (2, 3.5, 5)}
    zones = {
        f"queue {west}": {"kind": "queue", "points": [[west, 0], [west + 7, 0], [west + 7, 7], [west, 7]]}
        for west in wests
    }
    return {"cameras": cameras, "lines": lines, "zones": zones} | (
        {} if load.batch_s is None else {"outbox": {"batch_s": load.batch_s}}
    )
