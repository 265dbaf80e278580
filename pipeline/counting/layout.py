"""The lines and zones that a user draws. The site file holds these, so this stays free of numba."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from depthwatch.pipeline.frames import MAX_DISTANCE_M

MAX_CORNERS, MAX_SHAPES = 200, 1000
Points = Sequence[Sequence[float]]
Renames = Mapping[str, Mapping[str, str]]  # for "lines" and "zones", from each new name to the old one
Point = Annotated[
    list[Annotated[float, Field(ge=-MAX_DISTANCE_M, le=MAX_DISTANCE_M)]], Field(min_length=2, max_length=2)
]


class Drawn(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)


class Line(Drawn):
    """ "In" is toward the left, looking from the first point to the second."""

    points: list[Point] = Field(min_length=2, max_length=MAX_CORNERS)
    margin: float = Field(default=0.2, ge=0, le=2)

    @model_validator(mode="after")
    def _has_length(self) -> Line:
        if all(point == self.points[0] for point in self.points):
            raise ValueError("points: expected two that differ")
        return self


class Zone(Drawn):
    points: list[Point] = Field(min_length=3, max_length=MAX_CORNERS)
    kind: Literal["area", "queue", "ignore", "rest"] = "area"
    max_length: int | None = Field(default=None, ge=0)
    max_wait: float | None = Field(default=None, gt=0)

    @model_validator(mode="after")
    def _is_coherent(self) -> Zone:
        edges = list(itertools.pairwise([*self.points, self.points[0]]))
        for (a, b), (c, d) in itertools.combinations(edges, 2):
            if _side(a, b, c) * _side(a, b, d) < 0 and _side(c, d, a) * _side(c, d, b) < 0:
                raise ValueError("points: its edges cross; list the corners in order around it")
        if abs(sum(_side(self.points[0], a, b) for a, b in edges)) < 1e-6:
            raise ValueError("points: they enclose no floor")
        if self.kind != "queue" and (self.max_length, self.max_wait) != (None, None):
            raise ValueError('max_length and max_wait need kind = "queue"')
        return self

    @property
    def is_counted(self) -> bool:
        return self.kind in ("area", "queue")


def unchanged(before: Mapping[str, Drawn], after: Mapping[str, Drawn], renamed: Mapping[str, str]) -> dict[str, str]:
    """From the new name to the old, for each shape that differs at most in its name."""
    names = {name: name for name in after if name not in renamed.values()} | dict(renamed)
    return {new: old for new, old in names.items() if new in after and before.get(old) == after[new]}


def _side(start: Sequence[float], end: Sequence[float], point: Sequence[float]) -> float:
    return (end[0] - start[0]) * (point[1] - start[1]) - (end[1] - start[1]) * (point[0] - start[0])
