"""Reads several sources together, for the commands that run without the daemon."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from depthwatch.daemon.instants import instants, window_of
from depthwatch.daemon.sources.kinds import Reel
from depthwatch.daemon.sources.options import SourceOptions
from depthwatch.daemon.tap import Tap, open_file
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import Frame

FEED_WAIT_S = 30.0
RUN_PIXELS = 5_000_000


def open_source(options: SourceOptions) -> Reel:
    if options.scheme == "feed":
        return Tap(options, FEED_WAIT_S)
    return Tap(options) if options.scheme else open_file(options)


def open_together(cameras: Mapping[str, SourceOptions]) -> dict[str, Reel]:
    if len({bool(options.scheme) for options in cameras.values()}) > 1:
        raise InputError("live cameras and recordings cannot be watched together")
    sources = {name: open_source(options) for name, options in cameras.items()}
    for name, source in sources.items() if len(sources) > 1 else ():
        if sum(source.span.overlaps(other.span) for other in sources.values()) == 1:
            raise InputError(f"{name}: its times overlap no other's; cameras of one site share a clock")
    return sources


def is_live(sources: Mapping[str, Reel]) -> bool:
    return not any(source.span.frames for source in sources.values())


def watch(sources: Mapping[str, Reel]) -> Iterator[tuple[float, dict[str, Frame]]]:
    streams = {name: source.frames() for name, source in sources.items()}
    if not is_live(sources):
        yield from instants(streams, window_of(min(source.span.period for source in sources.values())))
        return
    for newest in zip(*streams.values(), strict=False):
        yield max(frame.t for frame in newest), dict(zip(streams, newest, strict=True))


def watch_in_runs(sources: Mapping[str, Reel]) -> Iterator[tuple[float, dict[str, Frame]]]:
    """Files are decoded some frames ahead, since each decoding drives the analysis out of the processor's caches."""
    pixels = sum(source.camera.width * source.camera.height for source in sources.values())
    length, run = 1 if is_live(sources) else RUN_PIXELS // pixels, []
    try:
        for instant in watch(sources):
            run.append(instant)
            if len(run) >= length:
                yield from run
                run = []
    except InputError:
        yield from run
        raise
    yield from run
