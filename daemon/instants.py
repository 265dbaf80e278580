"""Groups the frames of cameras that are not synchronised into instants."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from depthwatch.pipeline.frames import Frame

MAX_WINDOW_S = 0.25


def window_of(period: float) -> float:
    """Frames this close are one instant. It is short of the period, so that a dropped frame shifts nothing."""
    return min(0.75 * period, MAX_WINDOW_S)


def pop_instant(heads: dict[str, Frame], window: float) -> tuple[float, dict[str, Frame]]:
    """Remove the earliest instant from each camera's next frame. Its time is that of its last frame."""
    end = min(frame.t for frame in heads.values()) + window
    frames = {name: heads.pop(name) for name in list(heads) if heads[name].t <= end}
    return max(frame.t for frame in frames.values()), frames


def instants(streams: Mapping[str, Iterator[Frame]], window: float) -> Iterator[tuple[float, dict[str, Frame]]]:
    heads: dict[str, Frame] = {}
    used = list(streams)
    while True:
        heads |= {name: frame for name in used if (frame := next(streams[name], None))}
        if not heads:
            return
        t, frames = pop_instant(heads, window)
        used = list(frames)
        yield t, frames
