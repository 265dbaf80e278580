"""Methods in which each camera is judged alone, and candidates vote for where the person is."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar

import numpy as np

from depthwatch.pipeline.frames import Array, Detection
from depthwatch.pipeline.fusion import confidences, fuse
from depthwatch.pipeline.kernel import kernel
from depthwatch.pipeline.method import Candidates, Classify, Method
from depthwatch.pipeline.patches import NUMBERS, Picture
from depthwatch.pipeline.recall import Recall
from depthwatch.pipeline.view import View

DOUBT = 0.5  # of the threshold: a sighting that is this good counts if another camera, or the lead-up, backs it
SURE_RANGE_M = 3.0  # for a moving camera, a sighting's odds fall by a factor of e with each metre beyond this


class Voting(Method):
    """A place is x, y, height and the level direction from the camera.

    The classifier answers with a score, and how far the person is to the right, beyond and above.
    """

    feature_type = np.int8
    output_width = 4
    pictures: ClassVar[tuple[Picture, ...]]
    apart: ClassVar[float]  # votes that are closer are for one person
    apart_between_views: ClassVar[float]
    follows_motion: ClassVar[bool]  # or else it passes over the frames that are not thorough

    @property
    def feature_width(self) -> int:
        return NUMBERS + sum(picture.size for picture in self.pictures)

    def groups(self, views: Sequence[View]) -> list[list[View]]:
        return [[view] for view in views]

    @abstractmethod
    def propose(self, view: View) -> tuple[Array, Callable[[Array], Array]]:
        """The places, and a function that gives the features of any of them until the next call."""

    def describe(self, views: Sequence[View]) -> Candidates:
        places, features_of = self.propose(*views)
        return Candidates(places, features_of(places), np.arange(len(places)))

    def sightings(self, views: Sequence[View], classify: Classify, recalls: Sequence[Recall]) -> list[Detection]:
        for view, recall in zip(views, recalls, strict=True):
            if recall.done is not recall.pace and (self.follows_motion or recall.pace.thorough or not recall.done):
                recall.votes, recall.done = self._votes(view, classify, recall), recall.pace
        rows = [recall.votes for recall in recalls if len(recall.votes)]
        if len(rows) > 1:
            sightings, owners = (
                np.concatenate(rows),
                np.repeat(np.arange(len(views)), [len(it.votes) for it in recalls]),
            )
            weights = confidences(sightings, np.array([view.pose for view in views])[owners])
            rows = [fuse(sightings, owners, weights, np.full(len(sightings), self.apart_between_views))]
        return [Detection(x, y, z, score) for votes in rows for x, y, z, score in votes.tolist()]

    def _votes(self, view: View, classify: Classify, recall: Recall) -> Array:
        places, features_of = self.propose(view)
        answers, new = recall.answers(places)
        if len(new):
            answers[new] = judged = classify(features_of(unknown := places[new]))
            recall.keep(unknown, judged)
        votes = count_votes(places, answers, DOUBT * self.settings.threshold, self.apart)
        if view.moves and len(votes):
            # A robot sees many far shapes, each once and without a background, and it can go closer.
            excess = np.maximum(np.linalg.norm(votes[:, :3] - view.pose[:, 3], axis=1) - SURE_RANGE_M, 0)
            votes[:, 3] /= votes[:, 3] + (1 - votes[:, 3]) * np.exp(excess)
        return votes


@kernel
def count_votes(places: Array, outputs: Array, min_score: float, apart: float) -> Array:
    """Rows of x, y, height and score: the best vote for each person, moved to the mean of the votes for them."""
    sums, best, found = np.zeros((len(places), 4)), np.empty((len(places), 4)), 0
    for i in np.argsort(-outputs[:, 0]):
        score, right, beyond, above = outputs[i, 0], outputs[i, 1], outputs[i, 2], outputs[i, 3]
        if score < min_score:
            break
        x = places[i, 0] + right * places[i, 4] + beyond * places[i, 3]
        y = places[i, 1] - right * places[i, 3] + beyond * places[i, 4]
        z, person, nearest = places[i, 2] + above, found, apart
        for other in range(found):
            # Height counts too, so that a child who holds on to an adult stays a person of their own.
            gap = math.sqrt((x - best[other, 0]) ** 2 + (y - best[other, 1]) ** 2 + (z - best[other, 2]) ** 2 / 4)
            if gap < nearest:
                person, nearest = other, gap
        if person == found:
            best[found, 0], best[found, 1], best[found, 2], best[found, 3] = x, y, z, score
            found += 1
        for column, value in enumerate((x, y, z, np.float32(1))):
            sums[person, column] += score * value
    for person in range(found):
        for column in range(3):
            sums[person, column] /= sums[person, 3]
        sums[person, 3] = best[person, 3]
    return sums[:found]
