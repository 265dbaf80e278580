"""The JSON Schemas in docs/schemas. To write them again: python -m depthwatch.tools.schemas docs/schemas"""

from __future__ import annotations

import json
import sys
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field

from depthwatch.daemon.commands import Command
from depthwatch.pipeline.frames import Problem

DIALECT = "https://json-schema.org/draft/2020-12/schema"


class Event(BaseModel):
    id: str = Field(description="The same in the log and in every delivery.")
    time: datetime
    t: float = Field(description="Seconds since this run began to watch.")


class Crossing(Event):
    type: Literal["crossing"]
    line: str
    direction: Literal["in", "out"]
    person: Literal["adult", "child"]
    total_in: int
    total_out: int


class Line(Event):
    type: Literal["line"]
    line: str
    state: Literal["counting", "unknown"]


class Presence(Event):
    """Of a camera, a zone or a hub's box."""

    type: Literal["presence"]
    camera: str = ""
    zone: str = ""
    box: str = ""
    count: int | None
    children: int | None = None


class Visit(Event):
    type: Literal["visit"]
    zone: str
    dwell: float = Field(description="Seconds. In a queue, the wait.")


class Waits(Event):
    zone: str
    length: int | None
    wait: float | None = Field(description="Seconds: the median of the last five who left.")
    predicted_wait: float | None = Field(description="Seconds, for someone who joins now.")
    throughput: float | None = Field(description="People a minute.")


class Queue(Waits):
    type: Literal["queue"]


class Limit(Waits):
    type: Literal["limit"]
    state: Literal["above", "below"]


class LineSums(BaseModel):
    in_: int | None = Field(alias="in")
    out: int | None
    covered: float = Field(description="Seconds of the interval for which it was watched.")


class ZoneSums(BaseModel):
    mean: float | None
    peak: int | None
    visits: int | None
    mean_dwell: float | None
    covered: float


class Summary(Event):
    type: Literal["summary"]
    start: datetime
    end: datetime
    lines: dict[str, LineSums]
    zones: dict[str, ZoneSums]


class Fall(Event):
    type: Literal["fall"]
    alarm: str
    state: Literal["suspected", "confirmed", "acknowledged", "cleared"]
    x: float
    y: float
    located: bool = Field(description="False if x and y are in a robot's own frame.")
    repeat: int = Field(description="How often it has been confirmed again.")
    test: bool
    reason: Literal["upright", "empty", "command", "unconfirmed", "test over", "boxes"] | None = None


class Camera(Event):
    type: Literal["camera"]
    camera: str
    state: Literal["seeing", "blind"]
    problem: Problem | None


class Box(Event):
    type: Literal["box"]
    box: str
    state: Literal["seeing", "blind"]
    problem: Literal["silent", "starting", "a camera is blind"] | None
    sees_falls: bool | None = Field(description="Null if it does not look for any.")


class Inspected(Event):
    type: Literal["inspected"]
    cells: list[tuple[float, float]] = Field(description="The x and y of each centre.")
    cell_size: float
    chart: int = Field(description="It changes when the robot's poses break off.")


class Loss(Event):
    type: Literal["loss"]
    cause: Literal["outbox full", "outbox damaged"]
    dropped: dict[str, int] = Field(description="By type.")


class Track(BaseModel):
    id: int
    x: float
    y: float
    speed: float
    height: float
    hidden: bool


class Positions(BaseModel):
    t: float
    tracks: list[Track]


def schemas() -> dict[str, dict[str, Any]]:
    events = Crossing, Line, Presence, Visit, Queue, Limit, Summary, Fall, Camera, Box, Inspected, Loss
    models: tuple[type[BaseModel], ...] = *events, Positions, Command
    return {model.__name__.lower(): {"$schema": DIALECT, **model.model_json_schema()} for model in models}


if __name__ == "__main__":
    for name, schema in schemas().items():
        Path(sys.argv[1], f"{name}.json").write_text(json.dumps(schema, indent=1) + "\n", encoding="utf-8")
