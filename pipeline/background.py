"""A fixed camera's background, learnt while it runs.

Each pixel keeps its background depth and one rival depth, with the seconds for which the rival has led. A rival
that lies behind the background wins at once: what stood there has left. One in front must last, and the analysis
resets its lead wherever it finds a person, so furniture is absorbed and people are not.
"""

from __future__ import annotations

import numpy as np

from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.kernel import Number, inlined, kernel

ABSORB_S = 120.0
REVEAL_S = 0.05
FORGET_S = 30.0  # no reading for this long: what stood there has left, and nothing is in range behind it
MIN_FILL_S = 3.0
MAX_STEP_S = 1.5  # a gap between frames is no evidence that something stayed


class Background:
    def __init__(self, shape: tuple[int, ...]) -> None:
        self.depth = np.zeros(shape, np.float32)
        self.rival = np.full(shape, -1, np.float32)
        self.lead = np.zeros(shape, np.float32)
        self._last_t: float | None = None
        self.age = 0.0

    def forget(self, depth: Array, foreground: Array) -> None:
        """Start again from this frame."""
        self.depth[:], self.rival[:], self.lead[:], foreground[:], self.age = depth, -1, 0, False, 0.0

    def update(self, t: float, depth: Array, foreground: Array) -> bool:
        """Learn from a frame and mark its foreground. False for the first frame, which has nothing to differ from."""
        last_t, self._last_t = self._last_t, t
        if last_t is None:
            self.depth[:] = depth
            return False
        step = min(t - last_t, MAX_STEP_S)
        self.age += step
        # Early on, a reading where the first frame had a hole is most likely a flickering surface.
        fill_after = min(max(self.age / 4, MIN_FILL_S), ABSORB_S)
        images = (image.ravel() for image in (depth, self.depth, self.rival, self.lead, foreground))
        _update(np.float32(step), np.float32(fill_after), *images)
        return True

    def mark(self, depth: Array, foreground: Array) -> None:
        """Without learning, which touches three times the memory."""
        _mark(depth.ravel(), self.depth.ravel(), foreground.ravel())


@inlined
def _tolerance(z: Number) -> Number:
    """About four deviations of a structured-light camera."""
    return np.float32(0.05) + np.float32(0.007) * z * z


@inlined
def _is_in_front(z: Number, background: Number) -> bool:
    return (z > 0) & (abs(z - background) > _tolerance(z)) & ((background == 0) | (z <= background))


@kernel
def _mark(depth: Array, known: Array, foreground: Array) -> None:
    for i in range(len(depth)):
        foreground[i] = _is_in_front(depth[i], known[i])


@kernel
def _update(
    step: np.float32, fill_after: np.float32, depth: Array, known: Array, rivals: Array, leads: Array, foreground: Array
) -> None:
    zero = np.float32(0)
    for i in range(len(depth)):
        z, background, rival, lead = depth[i], known[i], rivals[i], leads[i]
        tolerance, seen, void = _tolerance(z), z > zero, background == zero
        agrees = abs(z - background) <= tolerance
        behind = (not agrees) & (not void) & (z > background)
        foreground[i] = _is_in_front(z, background)

        repeats = (not agrees) & (abs(z - rival) <= tolerance)
        setback = zero if void & (not seen) else step
        lead = lead + step if repeats else lead - setback
        replaced = (not repeats) & ((lead < zero) | behind)
        rival = (np.float32(-1) if agrees else z) if replaced else rival
        lead = zero if replaced else lead

        patience = fill_after if void else np.float32(ABSORB_S)
        patience = np.float32(REVEAL_S) if behind else patience
        patience = patience if seen else np.float32(FORGET_S)
        wins = repeats & (lead >= patience)
        settled = background + np.float32(0.05) * (z - background) if agrees else background
        known[i] = z if wins else settled
        rivals[i] = rival
        leads[i] = zero if wins else lead
