"""Turns labelled frames into training samples, with the kernels that the daemon runs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from depthwatch.pipeline.analysis import BODY_RADIUS_M
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.feed import Feed
from depthwatch.pipeline.frames import Array, Job
from depthwatch.pipeline.method import Candidates, Method
from depthwatch.pipeline.view import View
from depthwatch.tools.labels import Clip, Label

PERSON, NOBODY, UNSURE = 1, 0, -1
# A candidate is on a person within the first distance, and clear of them beyond the second.
REACH_M: dict[Job, tuple[float, float]] = {"people": (0.26, 0.42), "fallen": (0.6, 1.1)}
MIN_SAMPLES = 10
MAX_DROP_M = 0.45  # from the top of the head to a candidate that is still on it or on a shoulder


class Samples(NamedTuple):
    """`offsets` leads from the candidate to the person: right, beyond and above, or NaN where that is not known."""

    features: Array
    classes: Array
    offsets: Array
    scenes: Array

    def where(self, chosen: Array) -> Samples:
        return Samples(*(column[chosen] for column in self))


def joined(batches: Iterable[Samples]) -> Samples:
    """The columns grow in place, so the samples are never in memory twice."""
    columns, last = [bytearray() for _ in Samples._fields], None
    for last in batches:
        for column, part in zip(columns, last, strict=True):
            column += part.tobytes()
    require_frames(last is not None)
    arrays = zip(columns, last or (), strict=True)
    return Samples(*(np.frombuffer(column, like.dtype).reshape(-1, *like.shape[1:]) for column, like in arrays))


def drawn(
    batches: Iterable[Samples], people: int, others_per_person: int | None, random: np.random.Generator
) -> Samples:
    """A fair draw of at most so many people, and of others, in their order and in bounded memory.

    Without a number of others for each person, it takes as many as it would take people.
    """
    kept: list[Samples] = []
    lots: list[Array] = []
    waiting, others = 0, people * (others_per_person or 1)

    def thin(most_others: int) -> None:
        samples, drawn_lots = joined(kept), np.concatenate(lots)
        order = np.argsort(drawn_lots)
        sides = [
            order[samples.classes[order] == wanted][:most] for wanted, most in ((PERSON, people), (NOBODY, most_others))
        ]
        chosen = np.sort(np.concatenate(sides))
        kept[:], lots[:] = [samples.where(chosen)], [drawn_lots[chosen]]

    for batch in batches:
        kept.append(batch)
        lots.append(random.random(len(batch.classes)))
        if (waiting := waiting + len(batch.classes)) > people + others:
            thin(others)
            waiting = 0
    found = sum(int(np.sum(batch.classes == PERSON)) for batch in kept)
    thin(min(others, max(found, MIN_SAMPLES) * others_per_person) if others_per_person else others)
    return kept[0]


def require_frames(any_frames: bool) -> None:
    if not any_frames:
        raise InputError("no frame is labelled for this job and shows the floor")


def require_both_classes(samples: Samples) -> None:
    people, others = np.sum(samples.classes == PERSON), np.sum(samples.classes == NOBODY)
    if min(people, others) < MIN_SAMPLES:
        found = f"{people} samples of people and {others} of other things"
        raise InputError(
            f"the labelled frames give {found}; training needs {MIN_SAMPLES} of each, so add more, or --rooms 500"
        )


def samples_of(clips: Iterable[Clip], method: Method) -> Iterator[Samples]:
    """A batch for each labelled frame."""
    for scene, view, truth in labelled_views(clips, method):
        yield label(method.describe([view]), truth, method.job, scene)


def labelled_views(clips: Iterable[Clip], method: Method) -> Iterator[tuple[int, View, list[Label]]]:
    """Each labelled frame as the method would see it, after the number of its scene."""
    scenes: dict[str, int] = {}
    for clip in clips:
        feed, scene = Feed(clip.camera), scenes.setdefault(clip.scene, len(scenes))
        for frame, labels in clip.frames:
            feed.take(frame)
            view, truth = feed.view(frame.t, method.needs_background), getattr(labels, method.job)
            if view is None or truth is None:
                continue
            # Nobody counts as found, so a model also learns to find someone who is part of the background.
            yield scene, view._replace(found=view.found[:0], surveyed=True), truth
            people = np.array([(person.x, person.y, person.height or 2.0) for person in truth]).reshape(-1, 3)
            feed.claim(people, BODY_RADIUS_M[method.job])


def label(candidates: Candidates, truth: list[Label], job: Job, scene: int) -> Samples:
    places = candidates.places[candidates.owners]
    classes, offsets = np.full(len(places), NOBODY, np.int8), np.full((len(places), 3), np.nan, np.float32)
    if truth and len(places):
        gaps = np.array([(person.x, person.y, person.height) for person in truth], float) - places[:, None, :3]
        nearest = np.hypot(gaps[..., 0], gaps[..., 1]).argmin(axis=1)
        x, y, drop = gaps[np.arange(len(places)), nearest].T
        on, clear = REACH_M[job]
        near, too_low = np.hypot(x, y) < clear, (drop > MAX_DROP_M) & (job == "people")
        wanted = np.array([not (person.ignore or person.faint) for person in truth])[nearest]
        classes[near] = UNSURE
        classes[(np.hypot(x, y) < on) & wanted & ~too_low] = PERSON
        if places.shape[1] > 3:
            east, north = places[:, 3:].T
            offsets[near] = np.column_stack([x * north - y * east, x * east + y * north, drop])[near]
    return Samples(candidates.features, classes, offsets, np.full(len(places), scene, np.int32))
