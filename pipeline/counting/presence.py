"""Says when a camera's count has changed, and ignores a flicker."""

from __future__ import annotations

from statistics import median_low

STEADY_S = 0.5


class Presence:
    """`count` is None while it is unknown."""

    def __init__(self) -> None:
        self.count: int | None = None
        self._reported = False
        self._differing: list[int] = []
        self._since = 0.0

    def update(self, t: float, count: int | None) -> bool:
        """True if `self.count` is news. The first count, and a change to or from unknown, are news at once."""
        if self._reported and count == self.count:
            self._differing.clear()
            return False
        if count is not None and self.count is not None:
            self._since = self._since if self._differing else t
            self._differing.append(count)
            if t - self._since < STEADY_S:
                return False
            count = median_low(self._differing)
        self.count, self._reported, self._differing = count, True, []
        return True
