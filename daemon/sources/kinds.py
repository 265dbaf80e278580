"""The two kinds of source: a reel has a start and an end, and a live camera has neither."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from statistics import median
from typing import NamedTuple, Protocol, TypeVar

from depthwatch.daemon.sources.options import SourceOptions
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import Camera, Frame

FIRST_FRAMES = 8  # enough to tell the rate of a file that is too long to read through
MAX_STEP_BACK_S = 1.0


class CameraTrouble(Exception):
    """A live camera gives no frames now, and may later. The message says why."""


class Span(NamedTuple):
    """`last` and `frames` are estimates in a file that has no index of them."""

    first: float
    last: float
    period: float
    frames: int

    @classmethod
    def of(cls, times: Sequence[float], frames: int | None = None, seconds: float | None = None) -> Span:
        """From all times, or from the first few and the number of `frames` or `seconds` in all."""
        period = median(b - a for a, b in itertools.pairwise(times)) if len(times) > 1 else 1.0
        seconds = seconds or period * max((frames or 0) - 1, 0)
        last = max(times[-1], times[0] + seconds)
        return cls(times[0], last, period, frames or max(len(times), round(seconds / period)))

    def overlaps(self, other: Span) -> bool:
        return self.first <= other.last + other.period / 2 and other.first <= self.last + self.period / 2


class Source(Protocol):
    camera: Camera

    def frames(self, start: float = ...) -> Iterator[Frame]:
        """It may pass over the frames before `start`."""


class Reel(Source, Protocol):
    span: Span
    has_poses: bool


class Live(Protocol):
    camera: Camera

    def read(self, seconds: float) -> Frame | None:
        """The newest frame, timed by the monotonic clock, or None if none came that soon."""


class Attached(NamedTuple):
    """A camera as its driver lists it."""

    model: str
    serial: str | None
    port: str | None
    trouble: str | None = None


def in_order(frames: Iterable[Frame], where: object) -> Iterator[Frame]:
    """Recorders repeat and swap the odd frame, which is left out."""
    latest = None
    for frame in frames:
        if latest is None or frame.t > latest:
            latest = frame.t
            yield frame
        elif frame.t < latest - MAX_STEP_BACK_S:
            raise InputError(f"{where}: time runs backwards, from {latest} to {frame.t}")


Mode = TypeVar("Mode")


def choose_mode(modes: dict[tuple[int, int, int], Mode], options: SourceOptions, ideal: tuple[int, int]) -> Mode:
    """By width, height and rate: what the user asked for, and otherwise the nearest to 30 a second and `ideal`."""
    fitting = [m for m in modes if options.resolution in (None, list(m[:2])) and options.fps in (None, m[2])]
    if not fitting:
        offered = ", ".join(f"{width}x{height} at {fps}" for width, height, fps in sorted(modes)) or "no depth"
        raise CameraTrouble(f"it has no such resolution and fps on this port; it offers {offered}")
    return modes[min(fitting, key=lambda m: (m[0] < 320, abs(m[2] - 30), abs(m[0] * m[1] - ideal[0] * ideal[1])))]
