"""Turns labelled frames into training samples, with the kernels that the daemon runs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from depthwatch.pipeline.analysis import BODY_RADIUS_M
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.feed import Feed
from depthwatch.pipeline.frames import Array, Detection, Job
from depthwatch.pipeline.method import Candidates, Method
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

    def where(self, chosen: Array) -> Samples:
        return Samples(*(column[chosen] for column in self))


def joined(batches: Iterable[Samples]) -> Samples:
    """The columns grow in place, so the samples are never in memory twice."""
    columns, last = [bytearray() for _ in Samples._fields], None
    for last in batches:
        for column, part in zip(columns, last, strict=True):
            column += part.tobytes()
    if last is None:
        raise InputError("no frame is labelled for this job and shows the floor")
    arrays = zip(columns, last, strict=True)
    return Samples(*(np.frombuffer(column, like.dtype).reshape(-1, *like.shape[1:]) for column, like in arrays))


def require_both_classes(samples: Samples) -> None:
    people, others = np.sum(samples.classes == PERSON), np.sum(samples.classes == NOBODY)
    if min(people, others) < MIN_SAMPLES:
        found = f"{people} samples of people and {others} of other things"
        raise InputError(f"the labelled frames give {found}; training needs at least {MIN_SAMPLES} of each")


def samples_of(clips: Iterable[Clip], method: Method) -> Iterator[Samples]:
    """A batch for each labelled frame."""
    for clip in clips:
        feed = Feed(clip.camera)
        for frame, labels in clip.frames:
            feed.take(frame)
            view, truth = feed.view(frame.t, method.needs_background), getattr(labels, method.job)
            if view is None or truth is None:
                continue
            yield label(method.describe([view]), truth, method.job)
            for person in truth:
                feed.claim(Detection(person.x, person.y, person.height or 2.0, 1.0), BODY_RADIUS_M[method.job])


def label(candidates: Candidates, truth: list[Label], job: Job) -> Samples:
    places = candidates.places[candidates.owners]
    classes, offsets = np.full(len(places), NOBODY, np.int8), np.full((len(places), 3), np.nan, np.float32)
    if truth and len(places):
        gaps = np.array([(person.x, person.y, person.height) for person in truth], float) - places[:, None, :3]
        nearest = np.hypot(gaps[..., 0], gaps[..., 1]).argmin(axis=1)
        x, y, drop = gaps[np.arange(len(places)), nearest].T
        on, clear = REACH_M[job]
        near, too_low = np.hypot(x, y) < clear, (drop > MAX_DROP_M) & (job == "people")
        wanted = np.array([not person.ignore for person in truth])[nearest]
        classes[near] = UNSURE
        classes[(np.hypot(x, y) < on) & wanted & ~too_low] = PERSON
        if places.shape[1] > 3:
            east, north = places[:, 3:].T
            offsets[near] = np.column_stack([x * north - y * east, x * east + y * north, drop])[near]
    return Samples(candidates.features, classes, offsets)
