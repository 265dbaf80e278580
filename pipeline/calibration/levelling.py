"""A fixed camera's own choice of floor. The room's shape gives a first guess, and people who walk by settle it."""

from __future__ import annotations

import math

import numpy as np

from depthwatch.pipeline.calibration.floor import Floor, possible_floors
from depthwatch.pipeline.calibration.planes import tiles_of
from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.method import Detector
from depthwatch.pipeline.view import View

MAX_FLOORS = 5
ADULT_M, PLACE_M = (1.35, 2.1), 0.25
# Counts are of distinct places, so that a coat stand which passes for a person counts once.
TRUSTED, SETTLED, LEAD = 2, 6, 2.5
WEIGH_S, MIN_FOREGROUND = 0.15, 0.003


class Levelling:
    def __init__(self, depth: Array, lens: Array) -> None:
        self.floors = possible_floors(tiles_of(depth, lens))[:MAX_FLOORS]
        self._places: list[set[tuple[int, int]]] = [set() for _ in self.floors]
        self._chosen = 0 if self.floors and self.floors[0].look != "unlikely" else None
        self._weighed_at = -math.inf
        self.settled = False

    @property
    def floor(self) -> Floor | None:
        return None if self._chosen is None else self.floors[self._chosen]

    @property
    def witnesses(self) -> int:
        """At how many places someone has stood on the chosen floor."""
        return 0 if self._chosen is None else len(self._places[self._chosen])

    @property
    def doubtful(self) -> bool:
        """From straight above, an empty floor looks just like a bare wall from straight ahead."""
        return self.floor is None or (self.floor.look == "down" and self.witnesses < TRUSTED)

    def weigh(self, t: float, view: View, people: Detector) -> None:
        """Look for people as if each plane were the floor."""
        if self.settled or not self.floors or t - self._weighed_at < WEIGH_S or view.foreground.mean() < MIN_FOREGROUND:
            return
        self._weighed_at = t
        for floor, places in zip(self.floors, self._places, strict=True):
            tried = view._replace(pose=floor.pose[:3].astype(np.float32), found=view.found[:0], surveyed=False)
            for person in people.sightings([tried]):
                if person.score >= people.method.settings.threshold and ADULT_M[0] <= person.height <= ADULT_M[1]:
                    places.add((round(person.x / PLACE_M), round(person.y / PLACE_M)))
        counts = [len(places) for places in self._places]
        leader = counts.index(max(counts))
        if counts[leader] >= max(SETTLED, LEAD * sorted([0, *counts])[-2]):
            self._chosen, self.settled = leader, True
