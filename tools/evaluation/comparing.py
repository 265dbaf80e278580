"""What both papers' comparisons share: a split by scene, and the default detector as one more row."""

from __future__ import annotations

import numpy as np

from depthwatch.models.choice import DEFAULTS, model_path
from depthwatch.models.loading import load_detector
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import Array, Job
from depthwatch.pipeline.view import View
from depthwatch.tools.training.lessons import Lesson
from depthwatch.tools.training.samples import NOBODY, PERSON, REACH_M

TEST_SHARE = 0.3


class Default:
    """The shipped detector finds its own candidates. It says "person" of another method's if it finds one there."""

    def __init__(self, job: Job) -> None:
        self.name, self._reach = f"{DEFAULTS[job]} (default)", float(np.mean(REACH_M[job]))
        self._detector = load_detector(model_path(DEFAULTS[job]))

    def verdicts(self, view: View, places: Array) -> Array:
        threshold = self._detector.method.settings.threshold
        found = [person[:2] for person in self._detector.sightings([view]) if person.score >= threshold]
        return (np.linalg.norm(places[:, None, :2] - np.reshape(found, (-1, 2)), axis=2) < self._reach).any(axis=1)


def scenes_to_test(scenes: Array, classes: Array, seed: int) -> Array:
    """Three in ten of the scenes with people, and of the others."""
    random, with_people = np.random.default_rng(seed), np.unique(scenes[classes == PERSON])
    groups = with_people, np.setdiff1d(scenes, with_people)
    chosen = np.concatenate([random.permutation(group)[: round(TEST_SHARE * len(group))] for group in groups])
    for side in (np.isin(scenes, chosen), ~np.isin(scenes, chosen)):
        if not np.isin([PERSON, NOBODY], classes[side]).all():
            raise InputError(
                "too few recordings for a split with people and other things on each side; add --rooms 200"
            )
    return chosen


def origin_of(lesson: Lesson) -> str:
    parts = [f"{len(lesson.recordings)} recordings"] * bool(lesson.recordings)
    return " and ".join(parts + [f"{lesson.rooms} simulated rooms"] * bool(lesson.rooms))
