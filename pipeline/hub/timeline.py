"""The hub's clock. It ticks five times a second, just far enough behind for every box's report to be in."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from depthwatch.pipeline.hub.stream import Report, Stream

STEP_S, SLACK_S, MAX_CATCH_UP_S = 0.2, 0.15, 30.0
TOGETHER_S = 15.0  # replays that are no further apart are kept in step, by their recordings' times


class Timeline:
    def __init__(self, boxes: Collection[str], t: float) -> None:
        self.streams, self.t = {name: Stream() for name in boxes}, t

    def add(self, box: str, arrival: float, report: Report) -> None:
        stream = self.streams[box]
        stream.add(arrival, report)
        if stream.replay and stream.shared_offset is None:
            offsets = (
                it.offset
                for it in self.streams.values()
                if it.replay and it is not stream and not it.is_silent(arrival)
            )
            stream.shared_offset = next(
                (offset for offset in offsets if abs(offset - stream.own_offset) <= TOGETHER_S), stream.own_offset
            )

    def instants(self, now: float) -> Iterator[tuple[float, dict[str, Report | None]]]:
        """Those that are due."""
        due = now - SLACK_S - max(0.0, *(stream.lag(now) for stream in self.streams.values()))
        self.t = max(self.t, due - MAX_CATCH_UP_S)
        while self.t + STEP_S <= due:
            self.t += STEP_S
            yield self.t, {name: stream.at(self.t) for name, stream in self.streams.items()}
