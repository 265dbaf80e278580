"""What a box tells a hub, as docs/hub.md describes it. A hub takes nothing on trust."""

from __future__ import annotations

import base64
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from depthwatch.daemon.sections import Metres, Name
from depthwatch.pipeline.alarms.register import MAX_ALARMS
from depthwatch.pipeline.footprint import LAYERS, Footprint
from depthwatch.pipeline.frames import MAX_CAMERAS, MAX_DISTANCE_M
from depthwatch.pipeline.hub.stream import COLUMNS, ID, STATE, Report

MAX_TRACKS, MAX_SIDE_CELLS = 1000, 600
MAX_BYTES = {"tracks": 1 << 17, "plan": 1 << 20, "health": 1 << 14, "state/falls": 1 << 16}

Centimetres = Annotated[int, Field(ge=-200 * MAX_DISTANCE_M, le=200 * MAX_DISTANCE_M)]
Speed = Annotated[int, Field(ge=-1000, le=1000)]
Height = Annotated[int, Field(ge=0, le=500)]
Number = Annotated[int, Field(ge=0, lt=1 << 50)]
State = Annotated[int, Field(ge=0, le=2)]
Cells = Annotated[int, Field(ge=-20 * MAX_DISTANCE_M, le=20 * MAX_DISTANCE_M)]


class Shared(BaseModel):
    """Unknown keys are passed over, so that a newer box may add some."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False)


class Tracks(Shared):
    run: str = Field(min_length=1, max_length=40)
    t: float = Field(ge=-1e11, le=1e11)
    time: int = Field(ge=0, le=10**11)
    replay: bool = False
    down: list[Name] = Field(default_factory=list, max_length=MAX_CAMERAS)
    sees_falls: bool | None = None
    tracks: list[tuple[Number, Centimetres, Centimetres, Speed, Speed, Height, State]] = Field(max_length=MAX_TRACKS)
    origins: list[tuple[Number, Centimetres, Centimetres]] = Field(default_factory=list, max_length=MAX_TRACKS)

    def report(self) -> Report:
        rows, origins = {row[ID]: row for row in self.tracks}, {row[ID]: row[1:] for row in self.origins}
        whole = [(*rows[number], *origins.get(number, (np.nan, np.nan))) for number in sorted(rows)]
        tracks = np.array(whole, float).reshape(-1, COLUMNS)
        tracks[:, ID + 1 : STATE] /= 100
        tracks[:, STATE + 1 :] /= 100
        return Report(self.run, self.t, self.replay, tracks, tuple(self.down), self.sees_falls)


class Packed(Shared):
    cell: Literal[0.1]  # type: ignore[valid-type]
    west: Cells
    south: Cells
    columns: int = Field(ge=1, le=MAX_SIDE_CELLS)
    rows: int = Field(ge=1, le=MAX_SIDE_CELLS)
    standing: str
    lying: str
    solid: str

    @model_validator(mode="after")
    def _is_whole(self) -> Packed:
        self.footprint()
        return self

    def footprint(self) -> Footprint:
        cells = np.zeros(self.rows * self.columns, np.uint8)
        for name, bit in LAYERS.items():
            cells |= np.unpackbits(np.frombuffer(base64.b64decode(getattr(self, name)), np.uint8))[
                : len(cells)
            ] * np.uint8(bit)
        return Footprint(self.west, self.south, cells.reshape(self.rows, self.columns))


class Plan(Shared):
    """The fixed cameras that count people. One that has seen nothing yet has no footprint."""

    cameras: dict[Name, Packed | None] = Field(max_length=MAX_CAMERAS)


class Health(Shared):
    verdict: Literal["OK", "WARNING", "CRITICAL"]
    summary: str = Field(max_length=500)


class OpenAlarm(Shared):
    alarm: str = Field(min_length=1, max_length=100, pattern=r"-")  # never "all"
    state: Literal["confirmed", "acknowledged"]
    x: Metres
    y: Metres
    located: bool = True
    test: bool


class Falls(Shared):
    alarms: list[OpenAlarm] = Field(max_length=MAX_ALARMS)


KINDS: dict[str, type[Shared]] = {"tracks": Tracks, "plan": Plan, "health": Health, "state/falls": Falls}
