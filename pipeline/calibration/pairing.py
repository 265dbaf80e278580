"""Finds how two cameras stand to each other, from the people whom both see at the same instants."""

from __future__ import annotations

import math
from typing import NamedTuple, Protocol

import numpy as np

from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.geometry import moved, rigid, turn

LIKE_HEIGHT_M, SAME_HEIGHT_M = 0.2, 0.12  # to be one person, and to vote
PLACE_M, GATES_M = 0.25, (0.5, 0.4, 0.3, 0.3)
YAW_STEP, PEAKS, MAX_VOTES = 4, 12, 20_000
# A link needs this many places, this lead over any other answer, and this share of those who were in both views.
MIN_PLACES, MIN_LEAD, MIN_SHARE = 6.0, 2.0, 0.45
MAX_SEEN_THROUGH = 0.4


class Witness(Protocol):
    """A camera or a box. `heads` are rows of instant, x, y and height, and lie within `spread` of their middle."""

    @property
    def heads(self) -> Array: ...

    @property
    def spread(self) -> float: ...

    @property
    def moves(self) -> bool: ...

    def in_view(self, heads: Array) -> int: ...

    def solids(self) -> Array: ...

    def sees_through(self, points: Array) -> float: ...

    def over_floor(self, stretch: float) -> tuple[Array, Array]: ...


class Pairs(NamedTuple):
    """Rows of two cameras' heads that could be one person. The weights of a place add up to about one."""

    first: Array
    second: Array
    weights: Array

    def subset(self, chosen: Array) -> Pairs:
        return Pairs(*(values[chosen] for values in self))


class Link(NamedTuple):
    """`pose` takes the second camera's floor frame to the first's."""

    pose: Array
    places: float


def pairs_of(first: Array, second: Array, within: float = LIKE_HEIGHT_M) -> Pairs:
    starts, ends = (second[:, 0].searchsorted(first[:, 0], side) for side in ("left", "right"))
    a = np.repeat(np.arange(len(first)), ends - starts)
    b = np.arange(len(a)) - np.repeat(np.cumsum(ends - starts) - ends, ends - starts)
    pairs = Pairs(a, b, 1 / np.sqrt(_visits(first)[a] * _visits(second)[b]))
    return pairs.subset(np.abs(first[a, 3] - second[b, 3]) < within)


def matches(pairs: Pairs, first: Array, second: Array, gate: float) -> Pairs:
    """The pairs that are each other's nearest. Both sets of places are in one frame."""
    gaps = np.hypot(*(first[pairs.first, :2] - second[pairs.second, :2]).T)
    order = np.flatnonzero(gaps < gate)
    order = order[gaps[order].argsort()]
    of_first, of_second = (np.unique(side[order], return_index=True)[1] for side in pairs[:2])
    return pairs.subset(order[np.intersect1d(of_first, of_second)])


def link(first: Witness, second: Witness) -> Link | None:
    """None unless one answer is plainly right."""
    pairs, a, b = pairs_of(first.heads, second.heads), first.heads[:, 1:], second.heads[:, 1:]
    if len(pairs.first) < MIN_PLACES:
        return None
    tried, guesses = [], _guesses(first.heads, second.heads, first.spread + second.spread)
    for pose, found in (_refined(guess, pairs, a, b) for guess in guesses):
        in_both = min(first.in_view(moved(pose, b)), second.in_view(moved(np.linalg.inv(pose), a)))
        share = min(len(found.first) / max(in_both, 1), 1)
        # Wide overlaps gather chance matches, so an answer is worth more the fewer people it leaves over.
        tried.append((found.weights.sum() * share**2, pose, found, share))
    worth, pose, found, share = max(tried, key=lambda attempt: attempt[0])
    places, met = float(found.weights.sum()), b[found.second]
    if places < MIN_PLACES or share < MIN_SHARE:
        return None
    rivals = (value for value, other, *_ in tried if np.abs(moved(other, met) - moved(pose, met)).max() > 1.0)
    seen_through = max(
        first.sees_through(moved(pose, second.solids())),
        second.sees_through(moved(np.linalg.inv(pose), first.solids())),
    )
    return Link(pose, places) if worth > MIN_LEAD * max(rivals, default=0) and seen_through < MAX_SEEN_THROUGH else None


def _visits(heads: Array) -> Array:
    _, place, counts = np.unique(heads[:, 1:3] // PLACE_M, axis=0, return_inverse=True, return_counts=True)
    return counts[place.ravel()]


def _guesses(first: Array, second: Array, reach: float) -> list[Array]:
    """For each yaw, every pair votes for the shift that would make it one person.

    Pairs from different times vote too, which shows how many votes a shift gets by chance.
    """
    instants = np.unique(second[:, 0])
    other_times = second.copy()
    other_times[:, 0] = np.random.default_rng(0).permutation(instants)[instants.searchsorted(second[:, 0])]
    centre_a, centre_b = (heads[:, 1:].mean(axis=0) * (1, 1, 0) for heads in (first, second))
    ballots = [
        _ballots(first, heads, centre_a, centre_b) for heads in (second, other_times[other_times[:, 0].argsort()])
    ]
    side, peaks = int(2 * reach / PLACE_M), []
    for yaw in range(0, 360, YAW_STEP):
        cast, by_chance = (_count(a - b @ turn(yaw).T, weights, side, reach) for a, b, weights in ballots)
        votes = (cast - by_chance) / np.sqrt(by_chance + 1)
        for _ in range(2):
            column, row = divmod(int(votes.argmax()), side - 1)
            shift = np.array([(column + 1) * PLACE_M - reach, (row + 1) * PLACE_M - reach, 0])
            peaks.append((votes[column, row], yaw, shift))
            votes[max(column - 3, 0) : column + 4, max(row - 3, 0) : row + 4] = 0
    chosen: list[tuple[int, Array]] = []
    for _, yaw, shift in sorted(peaks, key=lambda peak: -peak[0]):
        alike = (abs((yaw - other + 180) % 360 - 180) < 20 and math.dist(shift, at) < 0.9 for other, at in chosen)
        if len(chosen) < PEAKS and not any(alike):
            chosen.append((yaw, shift))
    return [rigid(turn(yaw), centre_a + shift - turn(yaw) @ centre_b) for yaw, shift in chosen]


def _ballots(first: Array, second: Array, centre_a: Array, centre_b: Array) -> tuple[Array, Array, Array]:
    pairs = pairs_of(first, second, SAME_HEIGHT_M)
    pairs = pairs.subset(np.random.default_rng(0).permutation(len(pairs.first))[:MAX_VOTES])
    return first[pairs.first, 1:] - centre_a, second[pairs.second, 1:] - centre_b, pairs.weights


def _count(shifts: Array, weights: Array, side: int, reach: float) -> Array:
    x, y = ((shifts[:, :2] + reach) / PLACE_M).astype(int).clip(0, side - 1).T
    votes = np.bincount(x * side + y, weights, side * side).reshape(side, side)
    return votes[1:, 1:] + votes[:-1, 1:] + votes[1:, :-1] + votes[:-1, :-1]


def _refined(pose: Array, pairs: Pairs, first: Array, second: Array) -> tuple[Array, Pairs]:
    for gate in GATES_M:
        found = matches(pairs, first, moved(pose, second), gate)
        if len(found.first) < 3:
            break
        a, b = first[found.first] @ (1, 1j, 0), second[found.second] @ (1, 1j, 0)
        centre_a, centre_b = (np.average(places, weights=found.weights) for places in (a, b))
        angle = np.angle(np.sum(found.weights * (a - centre_a) * np.conj(b - centre_b)))
        shift = centre_a - centre_b * np.exp(1j * angle)
        pose = rigid(turn(math.degrees(angle)), (shift.real, shift.imag, 0))
    return pose, found
