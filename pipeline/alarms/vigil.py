"""Keeps an eye on one person who went down: are they still down, up again, or gone?"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from depthwatch.pipeline.alarms.surroundings import Surroundings, disc
from depthwatch.pipeline.counting.tracker import Track

# "sitting" is on the floor. "low" is anything else short of standing, such as kneeling. "unclear" is in plain view.
Verdict = Literal["sitting", "low", "upright", "empty", "unclear", "hidden"]

REACH_M = 1.0
MIN_SIZE, MIN_SHARE_OF_BODY, MIN_LOW_SHARE = 14, 0.3, 0.12
STANDING_M, STANDING_SHARE, SEATED_M = 1.48, 0.86, 1.08  # a tall person kneels at 1.42 m
SITTING_SHARE, USUAL_STATURE_M = 0.57, 1.7  # on the floor, people sit at 52% of their height
WALKING_SPEED, CRAWL_M = 0.6, 0.45
HELPER_S = 1.5


class Vigil:
    def __init__(self, x: float, y: float, stature: float | None = None) -> None:
        self.x, self.y, self.stature = x, y, stature
        self._lay_at, self._size = (x, y), 0
        self._points = np.empty((0, 3))
        self._beside: dict[int, float] = {}  # seconds for which each track has stood by while the person was down

    def sighted(self, x: float, y: float, around: Surroundings, tracks: Sequence[Track], step: float) -> None:
        """The model sees them lie here."""
        self.x, self.y = self._lay_at = x, y
        standing = self._standing(tracks)
        body = around.body(x, y, REACH_M, standing)
        self._size = body.size
        self._points = (body if body.size >= MIN_SIZE else around.body(x, y, 0.4, standing, new=False)).points
        self._note_helpers(standing, step)

    def look(self, around: Surroundings, tracks: Sequence[Track], step: float) -> Verdict:
        """While the model sees nobody lie here."""
        standing, near = self._standing(tracks), self._near(tracks, REACH_M)
        seated = [it for it in near if it not in standing and it.height >= SEATED_M and around.is_seated(it)]
        body = around.body(self.x, self.y, REACH_M, [*standing, *seated])
        low = [track for track in near if track not in (*standing, *seated)]
        if body.size >= max(MIN_SIZE, MIN_SHARE_OF_BODY * self._size) and body.low_share >= MIN_LOW_SHARE:
            self.x, self.y, self._points = body.x, body.y, body.points
            self._note_helpers([*standing, *seated], step)
            sits = body.top <= SITTING_SHARE * (self.stature or USUAL_STATURE_M) and body.is_grounded
            return "sitting" if sits else "low"
        if low:
            return "low"

        risen = [track for track in self._near([*standing, *seated], REACH_M) if not self._is_helper(track)]
        known = len(self._points) >= MIN_SIZE / 2
        points = self._points if known else disc(self.x, self.y, 0.5, 0.2)
        for track in risen:
            points = points[np.hypot(points[:, 0] - track.x, points[:, 1] - track.y) > 0.45]
        clear, blind = around.shares(points)
        # A helper can hide them too, so their place must be seen clear, or be filled by someone who rose out of it.
        rose_here = any(math.hypot(it.from_x - self.x, it.from_y - self.y) < 0.6 for it in risen)
        vacated = (clear >= 0.3 and 1 - clear - blind < 0.35) or (rose_here and len(points) < len(self._points) / 3)
        if risen and known and around.has_background and vacated:
            self._lay_at = self.x, self.y
            return "upright"
        # Someone who crawled out of view has left an empty place too.
        crawled = math.dist(self._lay_at, (self.x, self.y)) > CRAWL_M
        if clear >= (0.6 if known else 0.9) and (risen or not crawled):
            bare = around.has_background or around.shares(disc(self.x, self.y, 0.6, 0.3))[0] >= 0.75
            return ("upright" if risen else "empty") if bare else "unclear"
        return "hidden" if blind > 0.4 else "unclear"

    def _near(self, tracks: Sequence[Track], reach: float) -> list[Track]:
        return [it for it in tracks if it.unseen < 0.5 and math.hypot(it.x - self.x, it.y - self.y) < reach]

    def _standing(self, tracks: Sequence[Track]) -> list[Track]:
        least = min(STANDING_M, STANDING_SHARE * self.stature) if self.stature else STANDING_M
        near = self._near(tracks, 2 * REACH_M)
        return [it for it in near if it.height >= least or (it.speed > WALKING_SPEED and it.height > SEATED_M)]

    def _note_helpers(self, upright: Sequence[Track], step: float) -> None:
        self._beside |= {track.id: self._beside.get(track.id, 0) + step for track in upright}
        while len(self._beside) > 100:
            del self._beside[min(self._beside)]

    def _is_helper(self, track: Track) -> bool:
        return self._beside.get(track.id, 0) >= HELPER_S
