"""Writes the recording folder. Each frame is complete on disk before the index names it."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path

from PIL import Image

from depthwatch.pipeline.frames import Camera, Frame
from depthwatch.pipeline.geometry import to_quaternion
from depthwatch.tools.labels import FrameLabels


class RecordingWriter:
    def __init__(self, folder: Path, camera: Camera) -> None:
        (folder / "depth").mkdir(parents=True)
        (folder / "camera.json").write_text(json.dumps(asdict(camera), indent=1) + "\n", encoding="utf-8")
        self._folder, self._moves, self._count = folder, camera.mount == "moving", 0

    def write(self, frame: Frame, labels: FrameLabels | None = None) -> None:
        image = f"depth/{self._count:06d}.png"
        Image.fromarray(frame.depth).save(self._folder / image, compress_level=1)
        if frame.pose is not None and (self._moves or self._count == 0):
            numbers = frame.t, *frame.pose[:3, 3], *to_quaternion(frame.pose[:3, :3])
            self._append("poses.txt", " ".join(f"{number:.6f}" for number in numbers))
        self._append("depth.txt", f"{frame.t:.6f} {image}")
        if labels:
            self._append("labels.jsonl", labels.model_copy(update={"frame": self._count}).as_line())
        self._count += 1

    def _append(self, name: str, line: str) -> None:
        with (self._folder / name).open("a", encoding="utf-8") as file:
            file.write(line + "\n")
