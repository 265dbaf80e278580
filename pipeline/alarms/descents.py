"""Notices someone who drops from standing to the floor. They may land sitting, which no model takes for lying."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from depthwatch.pipeline.alarms.surroundings import Surroundings
from depthwatch.pipeline.alarms.vigil import MIN_SIZE, SITTING_SHARE, Vigil
from depthwatch.pipeline.counting.tracker import Track

MIN_STATURE_M, STOOD_SHARE, SANK_SHARE = 1.35, 0.85, 0.7
WITHIN_S, LOOK_EVERY_S = 2.5, 0.3
MIN_SITTING_SHARE, MAX_SHIFT_M = 0.33, 0.7  # lower than that they lie, which the model judges


class Descents:
    def __init__(self) -> None:
        self._stood: dict[int, tuple[float, Track]] = {}
        self._looked_at = -math.inf

    def update(self, t: float, tracks: Sequence[Track], around: Surroundings) -> Iterator[Vigil]:
        upright = [track for track in tracks if not track.unseen and track.height >= SANK_SHARE * track.stature]
        self._stood = {number: entry for number, entry in self._stood.items() if t - entry[0] <= WITHIN_S}
        self._stood |= {it.id: (t, it) for it in upright if it.height >= max(STOOD_SHARE * it.stature, MIN_STATURE_M)}
        if not around.has_background or t - self._looked_at < LOOK_EVERY_S:
            return
        self._looked_at, still_up = t, {track.id for track in upright}
        for number, (_, track) in list(self._stood.items()):
            if number in still_up:
                continue
            # Anyone whose head is merely lost is taller than this, and so is a crowd that hides them.
            body = around.body(track.x, track.y, 0.9)
            sits = MIN_SITTING_SHARE <= body.top / track.stature <= SITTING_SHARE and body.is_grounded
            there = body.size >= 3 * MIN_SIZE and math.hypot(body.x - track.x, body.y - track.y) < MAX_SHIFT_M
            # Where the space above cannot be seen, these may be the legs of someone who stands.
            if sits and there and around.shares(body.points * (1, 1, 0) + (0, 0, 0.75 * track.stature))[0] > 0.7:
                del self._stood[number]
                yield Vigil(body.x, body.y, track.stature)

    def stature_near(self, x: float, y: float, tracks: Sequence[Track]) -> float | None:
        """Of whoever stood there a moment ago, and does no more."""
        up = {track.id for track in tracks if not track.unseen and track.height >= STOOD_SHARE * track.stature}
        gone = (it for _, it in self._stood.values() if it.id not in up and math.hypot(it.x - x, it.y - y) < 1.5)
        return next((track.stature for track in gone), None)
