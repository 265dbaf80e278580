"""For how long people have been at each spot of the floor, in a file of its own, since it is large and saved seldom."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from depthwatch.daemon.health.journal import subject
from depthwatch.daemon.user_files import read_text, replace_text
from depthwatch.models.validation import explained
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import HEAT_CELL_M

NAME, MAX_CELLS = "heat.json", 100_000

log = subject("storage")


class HeatFile(BaseModel):
    """A key is a cell's column and row: it starts at x and y of that many times `cell` metres."""

    format: Literal[1] = 1
    cell: float = HEAT_CELL_M
    seconds: dict[Annotated[str, Field(pattern=r"^-?\d{1,6} -?\d{1,6}$")], float]


def read_heat(state_dir: Path) -> HeatFile:
    if not (path := state_dir / NAME).exists():
        return HeatFile(seconds={})
    with explained(path):
        return HeatFile.model_validate_json(read_text(path))


class HeatMap:
    def __init__(self, state_dir: Path) -> None:
        self._path, self._changed = state_dir / NAME, False
        try:
            self._seconds = Counter(read_heat(state_dir).seconds)
        except InputError as error:
            log.error(
                "%s; it is kept as %s, and a new one is started",
                error,
                self._path.replace(state_dir / f"damaged-{NAME}"),
            )
            self._seconds = Counter()

    def add(self, seconds: Mapping[str, float]) -> None:
        self._seconds.update(seconds)
        self._changed = True

    def rounded(self) -> dict[str, float]:
        return {cell: round(total, 2) for cell, total in self._seconds.items()}

    def save(self) -> None:
        if not self._changed:
            return
        self._seconds = Counter(dict(self._seconds.most_common(MAX_CELLS)))
        try:
            replace_text(self._path, HeatFile(seconds=self.rounded()).model_dump_json())
            self._changed = False
        except InputError as error:
            log.warning("%s", error)
