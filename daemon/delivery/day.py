"""Today's intervals, for the page's plots. Short ones are merged as the day goes on, so that there are few."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Any

Interval = dict[str, Any]
DAY_S, MAX_INTERVALS = 86_400, 100


def extended(day: Sequence[Interval], latest: Interval) -> tuple[Interval, ...]:
    """Nothing that is passed in is changed."""
    intervals = [it for it in day if time.localtime(it["start"])[:3] == time.localtime(latest["start"])[:3]] + [latest]
    length = max(it["end"] - it["start"] for it in intervals)
    span = max(it["end"] for it in intervals) - min(it["start"] for it in intervals)
    step = next(s for s in range(length, DAY_S + 1, length) if DAY_S % s == 0 and span <= s * MAX_INTERVALS)
    merged: dict[int, Interval] = {}
    for it in intervals:
        start = it["start"] - (it["start"] + time.localtime(it["start"]).tm_gmtoff) % step
        both = _added(merged[start], it) if start in merged else it
        merged[start] = both | {"start": start, "end": start + step}
    return tuple(merged[start] for start in sorted(merged))


def _added(first: Interval, second: Interval) -> Interval:
    both = {group: dict(first[group]) for group in ("lines", "zones")}
    for group, members in both.items():
        for name, sums in second[group].items():
            before = members.get(name, dict.fromkeys(sums, 0))
            members[name] = {
                key: max(before[key], it) if key == "peak" else before[key] + it for key, it in sums.items()
            }
    return both
