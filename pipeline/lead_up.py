"""What led up to the moment. A doubtful sighting is believed where someone has just stood, gone down or lain."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from depthwatch.pipeline.frames import Array, Detection

MEMORY_S = 5.0
STEP_M = 0.7  # someone upright who is this near to where they were has not vanished
ELBOW_M = 0.45  # a sighting that is this near to a sure one is the same person
REACH_M = 1.2  # from where someone stood to where they lie


class LeadUp:
    def __init__(self) -> None:
        # Rows of x, y and time.
        self._sure = self._upright = self._traces = np.empty((0, 3))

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
        before, self._upright = self._upright, _rows(upright, t)
        traces = np.vstack([self._traces, before[~_near(before, self._upright, STEP_M)]])
        # Whoever stands there again has got up, and what stays on the floor is their bag.
        traces = traces[(traces[:, 2] >= t - MEMORY_S) & ~_near(traces, self._upright, STEP_M)]
        expected = _near(_rows(low, t), traces, REACH_M)
        fallen = [found for found, traced in zip(low, expected, strict=True) if traced or found.score >= threshold]
        lying = _rows(fallen, t)
        self._traces = np.vstack([traces[~_near(traces, lying, REACH_M)], lying])
        return fallen


def _rows(detections: Sequence[Detection], t: float) -> Array:
    return np.array([(found.x, found.y, t) for found in detections]).reshape(-1, 3)


def _near(places: Array, others: Array, reach: float) -> Array:
    return (np.hypot(places[:, :1] - others[:, 0], places[:, 1:2] - others[:, 1]) <= reach).any(axis=1)
