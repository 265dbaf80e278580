"""Puts the poses in a site file."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from depthwatch.daemon.calibrating.report import saved_keys
from depthwatch.daemon.sources.options import SourceOptions
from depthwatch.daemon.user_files import read_text, replace_text
from depthwatch.pipeline.calibration.whole_site import Calibrated
from depthwatch.pipeline.errors import InputError


def update_site(path: Path, group: str, poses: Mapping[str, Mapping[str, Any]]) -> None:
    """Comments and all other keys stay. The file is read again, as it may have been edited during the walk."""
    document: Any = tomlkit.parse(read_text(path))
    for name, keys in poses.items():
        if name not in document.get(group, {}):
            raise InputError(f"{path}: {group}.{name} is no longer in it, so nothing is saved")
        document[group][name].pop("depth_bias", None)
        document[group][name].update(keys)
    replace_text(path, tomlkit.dumps(document))


def write_site(path: Path, cameras: Mapping[str, SourceOptions], results: Mapping[str, Calibrated]) -> None:
    sections: dict[str, Any] = {}
    for given, options in cameras.items():
        keys = options.model_dump(mode="json", exclude_defaults=True)
        if options.scheme in (None, "feed"):
            keys["source"] = "feed:" * bool(options.scheme) + os.path.relpath(
                options.name, path.absolute().parent.resolve()
            )
        if options.library:
            keys["library"] = str(options.library.absolute())
        name = _plain(Path(options.name).stem)
        sections[f"{name}-{len(sections) + 1}" if name in sections else name] = keys | (
            saved_keys(results[given]) if given in results else {}
        )
    replace_text(path, tomlkit.dumps({"name": _plain(path.stem), "cameras": sections}))


def _plain(name: str) -> str:
    return re.sub(r"[^\w.-]+", "-", name)[:60] or "camera"
