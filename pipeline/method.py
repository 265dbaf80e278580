"""The steps that every job shares: find candidates, describe them, classify them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from depthwatch.pipeline.frames import Array, Detection, Job
from depthwatch.pipeline.grid import Scratch
from depthwatch.pipeline.view import View


class Candidates(NamedTuple):
    """`places` starts with x, y and height. `features` has a row for each part; `owners` says whose it is."""

    places: Array
    features: Array
    owners: Array


class Method(ABC):
    """A way to find and describe candidates, and to read the classifier's answers about them."""

    job: ClassVar[Job]
    needs_background: ClassVar[bool] = False
    feature_type: ClassVar[type] = np.float32
    output_width: ClassVar[int] = 1

    def __init__(self, descriptor: str, settings: Any) -> None:
        self.descriptor = descriptor
        self.settings = settings
        self.scratch = Scratch()

    @property
    @abstractmethod
    def feature_width(self) -> int: ...

    @abstractmethod
    def groups(self, views: Sequence[View]) -> list[list[View]]:
        """Which views are described together."""

    @abstractmethod
    def describe(self, views: Sequence[View]) -> Candidates:
        """The candidates of one group."""

    @abstractmethod
    def decide(self, candidates: Candidates, outputs: Array) -> list[Detection]:
        """`outputs` has a row for each row of features, and starts with a score from 0 to 1."""

    def join(self, groups: list[list[View]], found: list[list[Detection]]) -> list[Detection]:
        """One list from those of the groups."""
        return [detection for detections in found for detection in detections]


class Detector(NamedTuple):
    method: Method
    classify: Callable[[Array], Array]

    def sightings(self, views: Sequence[View]) -> list[Detection]:
        """They may include doubtful ones, which score below the threshold."""
        groups, found = self.method.groups(views), []
        for group in groups:
            candidates = self.method.describe(group)
            any_features = len(candidates.features) > 0
            found.append(self.method.decide(candidates, self.classify(candidates.features)) if any_features else [])
        return self.method.join(groups, found)
