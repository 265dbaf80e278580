"""What led up to the moment. A doubtful sighting is believed where someone has just stood, gone down or lain."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress

import numpy as np

from depthwatch.pipeline.frames import Array, Detection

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
        lost = self._sure[(self._sure[:, 2] >= t - MEMORY_S) & ~_near(self._sure, places, ELBOW_M)]
        self._sure = np.vstack([lost, places])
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
    return np.array([(found.x, found.y, t) for found in detections]).reshape(-1, 3)


def _near(places: Array, others: Array, reach: float) -> Array:
    return (np.hypot(places[:, :1] - others[:, 0], places[:, 1:2] - others[:, 1]) <= reach).any(axis=1)
