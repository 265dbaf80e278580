"""Opens a model file as a detector."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from depthwatch.models.model_file import FORMAT, open_model
from depthwatch.models.validation import explained
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import Array, Job
from depthwatch.pipeline.method import Detector, Method
from depthwatch.pipeline.methods import DESCRIPTORS


def metadata_of(method: Method) -> dict[str, str]:
    return {
        "format": str(FORMAT),
        "job": method.job,
        "candidates": DESCRIPTORS[method.descriptor].candidates,
        "descriptor": method.descriptor,
        "threshold": str(method.settings.threshold),
        "settings": method.settings.model_dump_json(exclude={"threshold"}),
    }


def make_method(descriptor: str, settings: Mapping[str, Any], where: str) -> Method:
    recipe = DESCRIPTORS[descriptor]
    with explained(where, recipe.settings):
        return recipe.method(descriptor, recipe.settings.model_validate(settings))


def load_detector(path: Path, job: Job | None = None, overrides: Mapping[str, Any] | None = None) -> Detector:
    session, metadata, settings = open_model(path, job, overrides or {})
    recipe = DESCRIPTORS.get(metadata.descriptor)
    if recipe is None or (recipe.candidates, recipe.method.job) != (metadata.candidates, metadata.job):
        raise InputError(f"{path}: no method for {metadata.job} by {metadata.candidates} and {metadata.descriptor}")
    method, name = recipe.method(metadata.descriptor, settings), session.get_inputs()[0].name

    def classify(features: Array) -> Array:
        return session.run(None, {name: features})[0]

    try:
        fits = classify(np.zeros((2, method.feature_width), method.feature_type)).shape == (2, method.output_width)
    except Exception:  # onnxruntime's errors share no narrower base
        fits = False
    if not fits:
        raise InputError(f"{path}: its input or output does not fit the descriptor {metadata.descriptor}")
    return Detector(method, classify)
