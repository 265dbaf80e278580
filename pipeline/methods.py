"""Every candidate method and descriptor, by the names that model files and the command line use."""

from __future__ import annotations

from typing import NamedTuple

from depthwatch.pipeline.fallen.clusters import WIDTHS, Clusters
from depthwatch.pipeline.fallen.mounds import Mounds
from depthwatch.pipeline.method import Method
from depthwatch.pipeline.people.boxes import SUBSETS, Boxes
from depthwatch.pipeline.people.heads import Heads
from depthwatch.pipeline.settings import SETTINGS, Settings


class Recipe(NamedTuple):
    candidates: str
    method: type[Method]

    @property
    def settings(self) -> type[Settings]:
        return SETTINGS[self.candidates]


DESCRIPTORS = {
    "head-patch": Recipe("heads", Heads),
    "body-patch": Recipe("mounds", Mounds),
    **dict.fromkeys(SUBSETS, Recipe("boxes", Boxes)),
    **dict.fromkeys(WIDTHS, Recipe("clusters", Clusters)),
}
