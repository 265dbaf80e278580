"""What led up to the moment. A doubtful sighting is believed where someone has just stood, gone down or lain."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress

import numpy as np

from depthwatch.pipeline.frames import Array, Detection
from depthwatch.pipeline.kernel import kernel

MEMORY_S = 5.0
STEP_M = 0.7  # someone upright who is this near to where they were has not vanished
ELBOW_M = 0.45  # a sighting that is this near to a sure one is the same person
NEARLY = 0.88  # of the threshold. People also vanish when they crouch, or lie down on a bed.
REACH_M = 1.2  # from where someone stood to where they lie


class LeadUp:
    def __init__(self) -> None:
        # Rows of x, y and time.
        self._sure = self._upright = self._vanished = self._lay = np.empty((0, 3))

    def upright(self, t: float, sightings: Sequence[Detection], threshold: float) -> list[Detection]:
        """Those that reach the threshold, or stand where someone did who is not otherwise accounted for."""
        sure = [found for found in sightings if found.score >= threshold]
        doubtful, places = [found for found in sightings if found.score < threshold], _rows(sure, t)
        lost = _missing(self._sure, places, t - MEMORY_S)
        self._sure = np.concatenate([lost, places])
        if not doubtful:
            return sure
        expected = _near(_rows(doubtful, t), lost, STEP_M) & ~_near(_rows(doubtful, t), places, ELBOW_M)
        return sure + [found for found, believed in zip(doubtful, expected, strict=True) if believed]

    def fallen(
        self, t: float, upright: Sequence[Detection], low: Sequence[Detection], threshold: float
    ) -> list[Detection]:
        """Those of the `low` sightings that reach the threshold, or lie on a trace."""
        before, self._upright, places = self._upright, _rows(upright, t), _rows(low, t)
        vanished = np.vstack([self._vanished, before[~_near(before, self._upright, STEP_M)]])
        # Whoever stands there again has got up, and what stays on the floor is their bag.
        vanished, lay = (
            traces[(traces[:, 2] >= t - MEMORY_S) & ~_near(traces, self._upright, STEP_M)]
            for traces in (vanished, self._lay)
        )
        scores = np.array([found.score for found in low])
        sure = scores >= threshold
        nearly = _near(places, vanished, REACH_M) & (scores >= NEARLY * threshold)
        self._vanished, self._lay = _renewed(vanished, places[nearly]), _renewed(lay, places[sure])
        return list(compress(low, sure | nearly | _near(places, lay, REACH_M)))


def _renewed(traces: Array, fresh: Array) -> Array:
    return np.vstack([traces[~_near(traces, fresh, REACH_M)], fresh])


def _rows(detections: Sequence[Detection], t: float) -> Array:
    return np.array([(found.x, found.y, t) for found in detections], float).reshape(-1, 3)


@kernel
def _missing(before: Array, now: Array, since: float) -> Array:
    """The recent places of `before` at which nobody is `now`."""
    return before[(before[:, 2] >= since) & ~_near(before, now, ELBOW_M)]


@kernel
def _near(places: Array, others: Array, reach: float) -> Array:
    near = np.zeros(len(places), np.bool_)
    for i in range(len(places)):
        for k in range(len(others)):
            near[i] |= (places[i, 0] - others[k, 0]) ** 2 + (places[i, 1] - others[k, 1]) ** 2 <= reach**2
    return near
