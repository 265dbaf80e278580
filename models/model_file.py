"""Opens a model file and checks what it says of itself. This loads no kernel, so `check` is quick."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Json

from depthwatch.models.choice import SHIPPED
from depthwatch.models.runtime import open_session
from depthwatch.models.validation import explained
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import Job
from depthwatch.pipeline.settings import SETTINGS, Settings

FORMAT = 1
MAX_BYTES = 200_000_000


class Metadata(BaseModel):
    job: Job
    candidates: str
    descriptor: str
    threshold: float
    settings: Json[dict[str, Any]]


def open_model(path: Path, job: Job | None, overrides: Mapping[str, Any]) -> tuple[Any, Metadata, Settings]:
    """Its session, its metadata and its settings."""
    session = _open(path)
    metadata = _read_metadata(path, session.get_modelmeta().custom_metadata_map)
    if job not in (None, metadata.job):
        raise InputError(f"{path}: this model's job is {metadata.job}, not {job}")
    with explained(f"{metadata.job} settings", kind := SETTINGS[metadata.candidates]):
        return (
            session,
            metadata,
            kind.model_validate(metadata.settings | {"threshold": metadata.threshold, **overrides}),
        )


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
    if metadata.candidates not in SETTINGS:
        raise InputError(f"{path}: no method for {metadata.job} by {metadata.candidates} and {metadata.descriptor}")
    return metadata
