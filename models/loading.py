"""Opens a model file as a detector."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, Json

from depthwatch.models.choice import SHIPPED
from depthwatch.models.runtime import open_session
from depthwatch.models.validation import explained
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import Array, Job
from depthwatch.pipeline.method import Detector, Method
from depthwatch.pipeline.methods import DESCRIPTORS

FORMAT = 1
MAX_BYTES = 200_000_000


class Metadata(BaseModel):
    job: Job
    candidates: str
    descriptor: str
    threshold: float
    settings: Json[dict[str, Any]]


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
    session = _open(path)
    metadata = _read_metadata(path, session.get_modelmeta().custom_metadata_map)
    if job not in (None, metadata.job):
        raise InputError(f"{path}: this model's job is {metadata.job}, not {job}")
    settings = metadata.settings | {"threshold": metadata.threshold, **(overrides or {})}
    method, name = make_method(metadata.descriptor, settings, f"{metadata.job} settings"), session.get_inputs()[0].name

    def classify(features: Array) -> Array:
        return session.run(None, {name: features})[0]

    try:
        fits = classify(np.zeros((2, method.feature_width), method.feature_type)).shape == (2, method.output_width)
    except Exception:  # onnxruntime's errors share no narrower base
        fits = False
    if not fits:
        raise InputError(f"{path}: its input or output does not fit the descriptor {metadata.descriptor}")
    return Detector(method, classify)


def _open(path: Path) -> Any:
    if not path.is_file():
        raise InputError(f"{path}: no such model file; the shipped models are {', '.join(SHIPPED)}")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: a model may have at most {MAX_BYTES // 10**6} MB")
    graph = path.read_bytes()
    try:
        return open_session(graph)
    except ImportError:
        raise
    except Exception:  # as above
        raise InputError(f"{path}: damaged, or not an ONNX model") from None


def _read_metadata(path: Path, entries: Mapping[str, str]) -> Metadata:
    if not entries.get("format", "").isdecimal():
        raise InputError(f"{path}: not a depthwatch model; make one with `depthwatch train`")
    if int(entries["format"]) > FORMAT:
        raise InputError(f"{path}: model format {entries['format']} needs a newer depthwatch")
    with explained(path):
        metadata = Metadata.model_validate(entries)
    recipe = DESCRIPTORS.get(metadata.descriptor)
    if recipe is None or (recipe.candidates, recipe.method.job) != (metadata.candidates, metadata.job):
        raise InputError(f"{path}: no method for {metadata.job} by {metadata.candidates} and {metadata.descriptor}")
    return metadata
