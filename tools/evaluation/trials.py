"""Simulated trials of what the real recordings lack, on bodies, furniture and layouts that no model trained on."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import pairwise

import numpy as np

from depthwatch.pipeline.frames import Job
from depthwatch.pipeline.geometry import rigid
from depthwatch.pipeline.method import Detector
from depthwatch.tools.evaluation.scoring import Moment, Outcome, Score, Take, score, take_of, tally_table
from depthwatch.tools.labels import FrameLabels
from depthwatch.tools.progress import counted
from depthwatch.tools.report_page import Part, Plot, Table
from depthwatch.tools.simulator.airport import airport_queue
from depthwatch.tools.simulator.casting import Casting
from depthwatch.tools.simulator.clips import Cast, room_clips
from depthwatch.tools.simulator.filming import CAMERA, Crew
from depthwatch.tools.simulator.library import Library
from depthwatch.tools.simulator.sensor import Sensor

ROOMS_PER_QUEUE = 40
QUEUE_TIMES = np.arange(0, 30, 1.3)
MISPLACED_M = 0.15
XTION = Sensor()
# For each job: an outcome's field, its name for users, and the edges of its bands.
SHARED_BANDS = [
    ("range", "range (m)", (0, 2, 3, 4, 5, 8)),
    ("camera_height", "camera height (m)", (0.4, 1, 1.6, 2.3, 2.9, 4)),
]
BANDS = {
    "people": [
        *SHARED_BANDS,
        ("visible", "share of head in view", (0.55, 0.75, 0.95, 1)),
        ("height", "height (m)", (0.85, 1.2, 1.5, 2.2)),
    ],
    "fallen": [*SHARED_BANDS, ("visible", "share of body in view", (0.35, 0.5, 0.7, 0.9, 1))],
}


def run_trials(detectors: Mapping[Job, Detector], library: Library, rooms: int, seed: int) -> Iterator[Part]:
    def scored(job: Job, takes: Iterable[Take]) -> Score:
        return score(takes, detectors if job == "fallen" else {job: detectors[job]})[job]

    in_rooms, queues = partial(room_takes, library, rooms, seed), partial(_queues, library, rooms, seed)
    if "people" in detectors:
        scores = {
            "airport queue": scored("people", queues(0.0)),
            "the same, each camera 15 cm off": scored("people", queues(MISPLACED_M)),
            "rooms, one camera": scored("people", in_rooms(Casting.anyone)),
            "the same, random sensors": scored("people", in_rooms(Casting.anyone, None)),
        }
        note = "Simulated frames. Someone must be found if 55% of their head is in some view, within 5.5 m."
        yield tally_table("People, simulated", note, "people", {name: s.tally for name, s in scores.items()})
        yield from breakdown("people", scores["rooms, one camera"].outcomes, "simulated rooms")
    if "fallen" in detectors:
        scores = {
            "clear of furniture": scored("fallen", in_rooms(partial(Casting.fallen, clearance=0.3))),
            "touching furniture": scored("fallen", in_rooms(partial(Casting.fallen, touching=True))),
            "among clutter and others": scored("fallen", in_rooms(Casting.mostly_low)),
        }
        note = "Simulated frames. Someone must be found if 35% of their body is in view, within 5.5 m."
        yield tally_table("Fallen, simulated", note, "fallen", {name: s.tally for name, s in scores.items()})
        dogs = scored("fallen", in_rooms(Casting.decoy_dog)).tally
        rows = {"lying dogs": [dogs.hits + dogs.misses, dogs.hits, dogs.recall]}
        yield Table("Dogs, simulated", "Simulated frames.", ["in view", "flagged", "share"], rows)
        yield from breakdown("fallen", [outcome for s in scores.values() for outcome in s.outcomes], "simulated rooms")


def breakdown(job: Job, outcomes: list[Outcome], where: str) -> Iterator[Part]:
    """Recall by range, camera height and occlusion, as far as the labels tell them."""
    rows, curves = {}, {}
    for field, name, edges in BANDS[job]:
        known = [(value, outcome.found) for outcome in outcomes if (value := getattr(outcome, field)) is not None]
        values, found = np.array(known).reshape(-1, 2).T
        bands, points = np.digitize(values, edges[1:-1]), []
        for band, (low, high) in enumerate(pairwise(edges)):
            if count := int(np.sum(bands == band)):
                recall = float(found[bands == band].mean())
                rows[f"{name} {low:g} to {high:g}"] = [count, recall]
                points.append((float(values[bands == band].mean()), recall))
        if points and name.endswith("(m)"):
            curves[name] = [x for x, _ in points], [y for _, y in points]
    if rows:
        yield Table(f"Recall of {job} by condition, {where}", "Range is along the floor.", ["to find", "recall"], rows)
        yield Plot(f"Recall of {job} against distances, {where}", "", ("metres", "recall"), curves)


def room_takes(library: Library, rooms: int, seed: int, cast: Cast, sensor: Sensor | None = XTION) -> Iterator[Take]:
    for index in counted(range(rooms), "Testing in simulated rooms", rooms):
        yield from map(take_of, room_clips(library, seed, index, cast, sensor))


def _queues(library: Library, rooms: int, seed: int, misplaced: float) -> Iterator[Take]:
    count = math.ceil(rooms / ROOMS_PER_QUEUE)
    for index in counted(range(seed * count, (seed + 1) * count), "Testing in simulated queues", count):
        scene = airport_queue(library, index)
        angles = np.random.default_rng(index).uniform(0, 2 * math.pi, len(scene.poses))
        errors = [rigid(np.eye(3), (misplaced * math.cos(angle), misplaced * math.sin(angle), 0)) for angle in angles]
        crew, told = (
            Crew(scene, index),
            {name: e @ scene.poses[name] for name, e in zip(scene.poses, errors, strict=True)},
        )
        yield Take(dict.fromkeys(told, CAMERA), map(partial(_queue_moment, crew, told), QUEUE_TIMES.tolist()))


def _queue_moment(crew: Crew, told: Mapping[str, np.ndarray], t: float) -> Moment:
    shots = crew.shoot(t)
    seen = [label for _, labels in shots.values() for label in labels.people or ()]
    best = {label.id: label for label in sorted(seen, key=lambda label: not label.ignore)}
    frames = {name: frame._replace(pose=told[name]) for name, (frame, _) in shots.items()}
    return Moment(t, frames, FrameLabels(people=list(best.values())))
