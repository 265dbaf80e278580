"""Writes the recording folder, so that it opens whenever the writing stops."""

from __future__ import annotations

import json
import math
import os
import time
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path

from PIL import Image

from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import Camera, Frame
from depthwatch.pipeline.geometry import to_quaternion
from depthwatch.tools.labels import FrameLabels

COMMIT_S = 0.5  # a crash loses no more than this
RUN_LENGTH = 3  # zlib's strategy: on depth it is both quicker and smaller than the usual one


def require_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder}: not empty; name a new folder")


class RecordingWriter:
    """Images are on the disk before the index names them, and a line of a text file is whole or absent."""

    def __init__(self, folder: Path, camera: Camera) -> None:
        (folder / "depth").mkdir(parents=True)
        self._folder, self._moves, self._count, self.saved = folder, camera.mount == "moving", 0, 0
        self._lines: dict[str, list[str]] = defaultdict(list)
        self._committed_at = -math.inf
        lens = {key: value for key, value in asdict(camera).items() if key != "depth_bias"}
        self._append("camera.json", [json.dumps(lens, indent=1)])

    def __enter__(self) -> RecordingWriter:
        return self

    def __exit__(self, kind: type | None, *_: object) -> None:
        try:
            self._commit()
        except OSError:
            if kind is None:
                raise

    def write(self, frame: Frame, labels: FrameLabels | None = None) -> None:
        image = self._image(self._count)
        try:
            Image.fromarray(frame.depth).save(self._folder / image, compress_level=1, compress_type=RUN_LENGTH)
        except OSError:
            (self._folder / image).unlink(missing_ok=True)  # which makes room for the index
            raise
        if frame.pose is not None and ((self._moves and frame.located) or self._count == 0):
            numbers = *frame.pose[:3, 3], *to_quaternion(frame.pose[:3, :3])
            self._lines["poses.txt"].append(f"{frame.t:.6f} " + " ".join(f"{number:.6f}" for number in numbers))
        if labels:
            self._lines["labels.jsonl"].append(labels.model_copy(update={"frame": self._count}).as_line())
        self._lines["depth.txt"].append(f"{frame.t:.6f} {image}")
        self._count += 1
        if time.monotonic() - self._committed_at >= COMMIT_S:
            self._commit()

    def _commit(self) -> None:
        lines, self._lines, count = self._lines, defaultdict(list), len(self._lines["depth.txt"])
        for name in (*map(self._image, range(self.saved, self.saved + count)), "depth"):
            descriptor = os.open(self._folder / name, os.O_RDONLY)
            os.fsync(descriptor)
            os.close(descriptor)
        for name in ("poses.txt", "depth.txt", "labels.jsonl"):
            if lines[name]:
                self._append(name, lines[name])
        self.saved, self._committed_at = self.saved + count, time.monotonic()

    def _append(self, name: str, lines: list[str]) -> None:
        with (self._folder / name).open("ab", buffering=0) as file:
            size, text = file.tell(), "".join(f"{line}\n" for line in lines).encode()
            try:
                while text:
                    text = text[file.write(text) :]
            except OSError:
                file.truncate(size)
                raise
            os.fsync(file.fileno())

    @staticmethod
    def _image(index: int) -> str:
        return f"depth/{index:06d}.png"
