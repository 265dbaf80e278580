"""Pairs labels with detections, one to one, by their distance on the floor."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from depthwatch.pipeline.frames import Array, Detection, Job
from depthwatch.tools.labels import Label

RADIUS_M: dict[Job, float] = {"people": 0.5, "fallen": 1.0}
IGNORED_REACH = 1.5  # times the radius: someone who is ignored has no exact place
BETA: dict[Job, float] = {"people": 1.0, "fallen": 0.5}
Places = Sequence[Label] | Sequence[Detection]


@dataclass
class Tally:
    frames: int = 0
    hits: int = 0
    misses: int = 0
    false: int = 0

    @property
    def precision(self) -> float | None:
        return self.hits / (self.hits + self.false) if self.hits + self.false else None

    @property
    def recall(self) -> float | None:
        return self.hits / (self.hits + self.misses) if self.hits + self.misses else None

    def f_score(self, beta: float) -> float | None:
        weighted = (1 + beta**2) * self.hits
        return weighted / (weighted + beta**2 * self.misses + self.false) if self.hits + self.misses else None

    def __add__(self, other: Tally) -> Tally:
        return Tally(*(mine + theirs for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))


def gaps_between(these: Places, those: Places) -> Array:
    first, second = (np.array([(place.x, place.y) for place in side]).reshape(-1, 2) for side in (these, those))
    return np.linalg.norm(first[:, None] - second, axis=2)


def paired(these: Places, those: Places, job: Job) -> tuple[Array, Array]:
    """Which of each have a partner. As many as possible do."""
    gaps = gaps_between(these, those)
    rows, columns = linear_sum_assignment(np.where(gaps <= RADIUS_M[job], gaps, 1e6))
    close = gaps[rows, columns] <= RADIUS_M[job]
    return np.isin(np.arange(len(these)), rows[close]), np.isin(np.arange(len(those)), columns[close])


def judge(truth: Sequence[Label], found: Sequence[Detection], job: Job) -> tuple[list[tuple[Label, bool]], int]:
    """Each label that had to be found with whether it was, and the number of false detections."""
    wanted = [label for label in truth if not label.ignore]
    hit, right = paired(wanted, found, job)
    excused = (gaps_between(found, [label for label in truth if label.ignore]) <= IGNORED_REACH * RADIUS_M[job]).any(1)
    return list(zip(wanted, hit.tolist(), strict=True)), int(np.sum(~right & ~excused))
