"""What a worker is told about its source."""

from __future__ import annotations

import itertools
import math
import pkgutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from depthwatch.daemon.instants import window_of
from depthwatch.daemon.sources.kinds import Source
from depthwatch.daemon.sources.opening import open_reel
from depthwatch.daemon.sources.options import SourceOptions
from depthwatch.pipeline.frames import Frame


@dataclass(frozen=True)
class SourcePlan:
    """A worker calls `opener`, a "module:function", to get its source. A live camera has none, and just its options.

    The site's clock starts at the source's time `origin`. A source with a `lap` starts again after that many seconds.
    `odometry` has the broker's settings and the topic.
    """

    opener: str | None
    arguments: list[Any]
    window: float
    origin: float = 0.0
    lap: float | None = None
    odometry: tuple[dict[str, Any], str] | None = None

    @classmethod
    def of(cls, options: SourceOptions, period: float = 0.0, **more: Any) -> SourcePlan:
        fields = options.model_dump(mode="json", include=set(SourceOptions.model_fields))
        opener = None if options.scheme else f"{open_reel.__module__}:{open_reel.__name__}"
        return cls(opener, [fields], window_of(period or 1 / (options.fps or 30)), **more)

    @property
    def live(self) -> bool:
        return self.opener is None

    def open(self) -> Source:
        return pkgutil.resolve_name(str(self.opener))(*self.arguments)

    def frames_after(self, source: Source, after: float, on_skip: Callable[[], None]) -> Iterator[Frame]:
        """On the site's clock."""
        shift = (max(after, 0) // self.lap * self.lap if self.lap else 0) - self.origin
        for _ in itertools.count() if self.lap else [0]:
            end = -math.inf
            for frame in source.frames(after - shift - 1e-3):
                end = frame.t - self.origin + self.window
                if frame.t + shift > after:
                    yield frame._replace(t=frame.t + shift)
                else:
                    on_skip()
            shift += max(self.lap or 0, end)  # the length of some files is only an estimate
