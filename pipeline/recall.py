"""What a method has made of a camera's last frames, so that it need not judge the same shape thirty times a second."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.kernel import kernel

BRISK_S, THOROUGH_S = 0.08, 0.2
SAME_M, STILL = 0.1, 0.3  # and the share of that within which a place has not moved
DOUBTFUL = 0.1, 0.95  # a candidate with a score between these is judged in every frame


class Pace(NamedTuple):
    """One frame's. Every frame is `thorough` unless the camera is fixed and brisk, and then five a second are."""

    t: float
    thorough: bool


class Recall:
    def __init__(self) -> None:
        self.pace = Pace(-np.inf, True)  # of the camera's latest frame
        self.done: Pace | None = None  # of the frame from which the `votes` are
        self.votes = np.empty((0, 4))
        self._known = np.empty((0, 7), np.float32)  # a place's x, y and height, and the answer about it

    def answers(self, places: Array) -> tuple[Array, Array]:
        """Those that still hold, and which places have none."""
        if self.pace.thorough:
            self._known = self._known[:0]
        return recalled(self._known, places, SAME_M)

    def keep(self, places: Array, answers: Array) -> None:
        self._known = _with_sure(self._known, places, answers)


@kernel
def recalled(known: Array, places: Array, within: float) -> tuple[Array, Array]:
    """What is known of each place, and which are new. A row of `known` is a place and then an answer, score first.

    A "yes" moves along with its place. A "no" holds only while nothing moves, since a head may be coming into view.
    """
    answers, new = np.zeros((len(places), known.shape[1] - 3), np.float32), np.ones(len(places), np.bool_)
    for i in range(len(places)):
        least, nearest = within**2, -1
        for k in range(len(known)):
            east, north, up = known[k, 0] - places[i, 0], known[k, 1] - places[i, 1], known[k, 2] - places[i, 2]
            gap = east * east + north * north + up * up
            if gap < least:
                least, nearest = gap, k
        if nearest >= 0 and (known[nearest, 3] > 0.5 or least < (STILL * within) ** 2):
            new[i] = False
            for column in range(3 if known[nearest, 3] > 0.5 else 0):
                known[nearest, column] = places[i, column]
            for column in range(answers.shape[1]):
                answers[i, column] = known[nearest, 3 + column]
    return answers, np.flatnonzero(new)


@kernel
def _with_sure(known: Array, places: Array, answers: Array) -> Array:
    sure = (answers[:, 0] < DOUBTFUL[0]) | (answers[:, 0] > DOUBTFUL[1])
    return np.vstack((known, np.hstack((places[sure][:, :3], answers[sure]))))
