"""The labelled frames that a model learns from, and those that are kept from it to test it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import Job
from depthwatch.tools.labels import Clip, read_clip
from depthwatch.tools.progress import counted
from depthwatch.tools.simulator.casting import Casting
from depthwatch.tools.simulator.clips import queue_clips, room_clips
from depthwatch.tools.simulator.library import Library

CASTS = {"people": Casting.anyone, "fallen": Casting.mostly_low}
ROOMS_PER_QUEUE = 40
HOLD_OUT_EVERY = 5
MAX_TEST_ROOMS = 60


class Source(NamedTuple):
    """A recording, and from which share of its labelled frames to which they are used."""

    folder: Path
    shares: tuple[float, float] = (0, 1)


class Lesson(NamedTuple):
    recordings: Sequence[Source]
    rooms: int
    assets: Sequence[Path]
    seed: int
    held_out: bool = False

    def clips(self, job: Job) -> Iterator[Clip]:
        recorded = [read_clip(*source) for source in self.recordings]
        yield from counted(recorded, "Reading recordings", len(recorded))
        if self.rooms:
            library = Library(self.assets, self.held_out)
            for index in counted(range(self.rooms), "Simulating rooms", self.rooms):
                yield from room_clips(library, self.seed, index, CASTS[job])
                if job == "people" and index % ROOMS_PER_QUEUE == ROOMS_PER_QUEUE - 1:
                    yield from queue_clips(library, self.seed, index)


def plan_lesson(
    recordings: Sequence[Path], tests: Sequence[Path], rooms: int, assets: Sequence[Path], seed: int
) -> tuple[Lesson, dict[str, Lesson]]:
    """What to train on, and the tests by name."""
    if not recordings and not rooms:
        raise InputError("nothing to train on: name labelled recordings, or add --rooms 500")
    require_distinct([*recordings, *tests])
    name, taught, kept = "recordings kept back", [Source(path) for path in recordings], [Source(path) for path in tests]
    if not tests and len(taught) >= HOLD_OUT_EVERY:
        kept = taught[HOLD_OUT_EVERY // 2 :: HOLD_OUT_EVERY]
        taught = [source for source in taught if source not in kept]
    elif not tests:
        name, cut = "each recording's last fifth", 1 - 1 / HOLD_OUT_EVERY
        taught, kept = ([Source(path, shares) for path in recordings] for shares in ((0, cut), (cut, 1)))
    for source in kept:
        read_clip(*source)  # so that a mistake in it shows before training, not after
    exams = {name: Lesson(kept, 0, assets, seed)} if kept else {}
    if rooms:
        exams["new simulated rooms"] = Lesson([], min(-(-rooms // HOLD_OUT_EVERY), MAX_TEST_ROOMS), assets, seed, True)
    return Lesson(taught, rooms, assets, seed), exams


def require_distinct(folders: Sequence[Path]) -> None:
    seen = set()
    for folder in folders:
        if folder.resolve() in seen:
            raise InputError(f"{folder}: named twice, so it could be both trained and tested on")
        seen.add(folder.resolve())
