"""Methods in which each camera is judged alone, and candidates vote for where the person is."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from depthwatch.pipeline.frames import Array, Detection
from depthwatch.pipeline.fusion import confidences, fuse
from depthwatch.pipeline.kernel import kernel
from depthwatch.pipeline.method import Candidates, Method
from depthwatch.pipeline.patches import NUMBERS, Picture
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

    @property
    def feature_width(self) -> int:
        return NUMBERS + sum(picture.size for picture in self.pictures)

    def groups(self, views: Sequence[View]) -> list[list[View]]:
        return [[view] for view in views]

    def decide(self, candidates: Candidates, outputs: Array) -> list[Detection]:
        rows = count_votes(candidates.places, outputs, DOUBT * self.settings.threshold, self.apart)
        return [Detection(*row) for row in rows.tolist()]

    def join(self, groups: list[list[View]], found: list[list[Detection]]) -> list[Detection]:
        found = [
            [_doubted(view, each) for each in seen] if view.moves else seen
            for (view,), seen in zip(groups, found, strict=True)
        ]
        detections = super().join(groups, found)
        if sum(map(bool, found)) > 1:
            sightings = np.array([detection[:4] for detection in detections])
            owners = np.repeat(np.arange(len(found)), [len(seen) for seen in found])
            weights = confidences(sightings, np.array([view.pose for (view,) in groups])[owners])
            apart = np.full(len(sightings), self.apart_between_views)
            return [Detection(*row) for row in fuse(sightings, owners, weights, apart).tolist()]
        return detections


def _doubted(view: View, sighting: Detection) -> Detection:
    """A robot sees many far shapes, each once and without a background, and it can go closer."""
    excess = max(math.dist(sighting[:3], view.pose[:, 3]) - SURE_RANGE_M, 0)
    return sighting._replace(score=sighting.score / (sighting.score + (1 - sighting.score) * math.exp(excess)))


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
            gap = math.hypot(math.hypot(x - best[other, 0], y - best[other, 1]), (z - best[other, 2]) / 2)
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
