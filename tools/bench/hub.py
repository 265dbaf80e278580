"""A hub on synthetic tracks: boxes in a row, whose people walk round and round through the overlaps."""

from __future__ import annotations

import json
import math
import time
from collections.abc import Iterator

import numpy as np

from depthwatch.pipeline.footprint import STANDING, Footprint
from depthwatch.tools.bench.figures import Figure, Options, cpu_seconds, megabytes
from depthwatch.tools.bench.rig import rig

PITCH_M, OVERLAP_M, LANES, SPEED = 10.0, 2.0, 8, 1.0
PEOPLE_A_BOX, RATE, SETTLE_S = 40, 5, 5


def measure_hub(options: Options) -> Iterator[Figure]:
    for boxes in (15, 50, 100):
        yield from _measure(boxes, options.seconds)


def _measure(boxes: int, seconds: float) -> Iterator[Figure]:
    """Each box has a line in its overlap, and four zones."""
    people, length, random = boxes * PEOPLE_A_BOX, boxes * PITCH_M, np.random.default_rng(0)
    lanes, heights = np.arange(people) % LANES, random.integers(150, 195, people)
    starts, ways = (
        np.arange(people) // LANES * length / (people / LANES) + lanes * 0.3,
        np.where(lanes % 2, SPEED, -SPEED),
    )
    seen = Footprint(-10, -10, np.full((10 * LANES + 10, round(10 * (PITCH_M + OVERLAP_M))), STANDING, np.uint8))
    wests = [box * PITCH_M for box in range(boxes)]
    site = {
        "boxes": {f"box-{box}": {"position": [west, 0]} for box, west in enumerate(wests)},
        "lines": {f"line {west}": {"points": [[west, LANES], [west, -1]]} for west in wests[1:]},
        "zones": {
            f"zone {x}": {"points": [[x, -1], [x + 2, -1], [x + 2, LANES], [x, LANES]]}
            for x in (west + 2.5 * step for west in wests for step in range(4))
        },
    }
    with rig() as bench:
        bench.start(site)
        for box in range(boxes):
            bench.client.publish(
                f"depthwatch/box-{box}/plan", json.dumps({"cameras": {"a": seen.packed()}}), retain=True
            )
        start, used = time.monotonic(), 0.0
        for step in range(math.ceil((SETTLE_S + seconds) * RATE)):
            time.sleep(max(start + (t := step / RATE) - time.monotonic(), 0))
            used = cpu_seconds(bench.processes()) if step == SETTLE_S * RATE else used
            east = (starts + ways * t) % length
            for box, west in enumerate(wests):
                (who,) = np.nonzero(np.abs(east - west - PITCH_M / 2) < (PITCH_M + OVERLAP_M) / 2)
                places = 100 * np.column_stack([east[who] - west, lanes[who]]) + random.normal(0, 4, (len(who), 2))
                rows = np.column_stack([who, places, 100 * ways[who], 0 * who, heights[who], 0 * who]).astype(int)
                message = {"run": "a", "t": t + box, "time": round(time.time()), "tracks": rows.tolist()}
                bench.client.publish(f"depthwatch/box-{box}/tracks", json.dumps(message))
        cpu, now = 100 * (cpu_seconds(bench.processes()) - used) / seconds, bench.ask("now")
        target = "under 100" if boxes == 50 else ""
        yield Figure(f"{boxes} boxes, {people} people, {4 * boxes} zones: processor", cpu, "% of a core", target)
        yield Figure("  memory (PSS)", megabytes(bench.processes()), "MB")
        yield Figure("  people followed", sum(not it["hidden"] for it in now["people"] or ()), "")
        yield Figure(
            "  reports that came too late", sum(it["late"] for it in bench.ask("health")["boxes"].values()), ""
        )
