"""The names that programs may rely on. docs/robots.md describes them."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from depthwatch.daemon.feeder import Feeder
from depthwatch.daemon.sources.kinds import Reel
from depthwatch.daemon.sources.options import SourceOptions
from depthwatch.daemon.tap import open_file
from depthwatch.models.choice import DEFAULTS, model_path
from depthwatch.models.validation import explained
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import Camera, Detection, Finding, Frame
from depthwatch.pipeline.geometry import camera_pose

if TYPE_CHECKING:
    from depthwatch.pipeline.analysis import Analysis

__all__ = [
    "Camera",
    "Detection",
    "Feeder",
    "Finding",
    "Frame",
    "InputError",
    "camera_pose",
    "open_analysis",
    "open_recording",
]


def open_recording(path: str | os.PathLike[str], **options: Any) -> Reel:
    """A folder or a file of any format. The options are a camera's keys in the site file."""
    with explained(path, SourceOptions):
        return open_file(SourceOptions(source=os.fspath(path), **options))


def open_analysis(cameras: Mapping[str, Camera], models: Sequence[str] = tuple(DEFAULTS.values())) -> Analysis:
    """It does the job of each model, which is a shipped one's name or a file."""
    # Imported late, so that a program which only feeds frames loads neither numba nor onnxruntime.
    from depthwatch.models.loading import load_detector
    from depthwatch.pipeline.analysis import Analysis

    detectors = [load_detector(model_path(name)) for name in models]
    checked = {name: camera.checked(name) for name, camera in cameras.items()}
    analysis = Analysis.of({detector.method.job: detector for detector in detectors}, checked)
    analysis.warm_up()
    return analysis
