"""What a worker reads frames from, and how the sources of one site are put on one clock."""

from __future__ import annotations

import itertools
import math
import pkgutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from depthwatch.daemon.instants import window_of
from depthwatch.daemon.recording import Recording, require_one_world
from depthwatch.daemon.site import Site
from depthwatch.pipeline.frames import Camera, Frame


class Source(Protocol):
    camera: Camera

    def frames(self, start: float) -> Iterator[Frame]:
        """From the first frame that is not before `start`."""


@dataclass(frozen=True)
class SourcePlan:
    """A worker calls `opener`, a "module:function", to get its source.

    The site's clock starts at the source's time `origin`. A source with a `lap` starts again after that many seconds.
    """

    opener: str
    arguments: list[Any]
    window: float
    origin: float = 0.0
    lap: float | None = None

    def open(self) -> Source:
        return pkgutil.resolve_name(self.opener)(*self.arguments)

    def frames_after(self, source: Source, after: float) -> Iterator[Frame]:
        """On the site's clock."""
        for number in itertools.count(int(max(after, 0) // self.lap)) if self.lap else [0]:
            shift = number * (self.lap or 0) - self.origin
            for frame in source.frames(after - shift - 1e-3):
                if frame.t + shift > after:
                    yield frame._replace(t=frame.t + shift)


def open_recording(folder: str) -> Recording:
    return Recording(Path(folder))


def plan_recordings(site: Site) -> Mapping[str, SourcePlan]:
    """Recordings whose times overlap were made together, and stay in step. Any other starts at once."""
    recordings = {name: Recording(camera.source) for name, camera in site.cameras.items()}
    require_one_world(list(recordings.values()))
    plans = {}
    for name, recording in recordings.items():
        first, last = math.inf, -math.inf
        for other in filter(recording.overlaps, recordings.values()):
            first, last = min(first, other.times[0]), max(last, other.times[-1] + other.period)
        lap = last - first if site.cameras[name].loop else None
        opener, folder = f"{__name__}:{open_recording.__name__}", str(recording.folder)
        plans[name] = SourcePlan(opener, [folder], window_of(recording.period), first, lap)
    return plans
