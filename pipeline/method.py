"""The steps that every job shares: find candidates, describe them, classify them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from depthwatch.pipeline.frames import Array, Detection, Job
from depthwatch.pipeline.grid import Scratch
from depthwatch.pipeline.recall import Recall
from depthwatch.pipeline.view import View

Classify = Callable[[Array], Array]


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
    def sightings(self, views: Sequence[View], classify: Classify, recalls: Sequence[Recall]) -> list[Detection]:
        """They may include doubtful ones, which score below the threshold. Each view has its recall."""


class Merging(Method):
    """A method that takes the views of a group as one cloud."""

    @abstractmethod
    def decide(self, candidates: Candidates, outputs: Array) -> list[Detection]:
        """`outputs` has a row for each row of features, and starts with a score from 0 to 1."""

    def sightings(self, views: Sequence[View], classify: Classify, recalls: Sequence[Recall]) -> list[Detection]:
        described = (candidates for candidates in map(self.describe, self.groups(views)) if len(candidates.features))
        return [found for candidates in described for found in self.decide(candidates, classify(candidates.features))]


class Detector(NamedTuple):
    method: Method
    classify: Classify

    def sightings(self, views: Sequence[View], recalls: Sequence[Recall] | None = None) -> list[Detection]:
        return self.method.sightings(views, self.classify, recalls or [Recall() for _ in views])
