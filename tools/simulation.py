"""Saves a simulated scene as recordings, with a site file that replays them."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from depthwatch.tools.progress import counted
from depthwatch.tools.recording_writer import RecordingWriter, require_empty
from depthwatch.tools.simulator.airport import airport_queue
from depthwatch.tools.simulator.clips import ROBOT, robot_still
from depthwatch.tools.simulator.filming import CAMERA, FRAME_RATE, Crew
from depthwatch.tools.simulator.hall import SHAPES, hall
from depthwatch.tools.simulator.library import Library


def write_scene(scene: str, frames: int, seed: int, assets: Sequence[Path], folder: Path) -> None:
    require_empty(folder)
    library = Library(assets)
    if scene == "rooms":
        camera, shots = ROBOT, ({"robot": robot_still(library, seed, index)} for index in range(frames))
    else:
        crew = Crew((hall if scene == "hall" else airport_queue)(library, seed), seed)
        camera, shots = CAMERA, (crew.shoot(index / FRAME_RATE) for index in range(frames))
    writers: dict[str, RecordingWriter] = {}
    with ExitStack() as stack:
        for shot in counted(shots, "Rendering", frames):
            for name, (frame, labels) in shot.items():
                if name not in writers:
                    writers[name] = stack.enter_context(RecordingWriter(folder / name, camera))
                writers[name].write(frame, labels)
    sections = "".join(f'\n[cameras.{name}]\nsource = "{name}"\n' for name in writers)
    sections += SHAPES if scene == "hall" else ""
    (folder / "site.toml").write_text(f'name = "{scene}"\n{sections}', encoding="utf-8")
