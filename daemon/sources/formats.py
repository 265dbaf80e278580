"""Tells from a path, and from the first bytes there, which reader it needs."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Literal

from depthwatch.pipeline.errors import InputError

Format = Literal["folder", "openni2", "realsense", "ros"]
SIGNATURES = {".oni": b"NI10", ".bag": b"#ROSBAG V", ".db3": b"SQLite format 3", ".mcap": b"\x89MCAP"}
# The SDK writes bags with topics of its own. A .db3 lists its topics near its start, and a .bag at its end.
REALSENSE_TOPIC, SEARCHED_BYTES = b"/device_0/sensor_0/", 1 << 18


def format_of(path: Path) -> Format:
    if path.is_dir():
        return "ros" if (path / "metadata.yaml").exists() and not (path / "depth.txt").exists() else "folder"
    if not path.is_file():
        raise InputError(f"{path}: no such file or folder; a camera is named openni2:SERIAL or realsense:SERIAL")
    try:
        with path.open("rb") as file:
            head = file.read(SEARCHED_BYTES)
            file.seek(-len(head), os.SEEK_END)
            tail = file.read()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    suffix = next((suffix for suffix, signature in SIGNATURES.items() if head.startswith(signature)), None)
    if suffix is None:
        raise InputError(
            f"{path}: {'not a recording' if head else 'empty'}; expected {', '.join(SIGNATURES)} or a folder"
        )
    if suffix != path.suffix:
        raise InputError(f"{path}: it holds a {suffix} file; rename it to end in {suffix}")
    return "openni2" if suffix == ".oni" else "realsense" if REALSENSE_TOPIC in head + tail else "ros"
