"""How long the commands take to answer, and what long files cost."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from depthwatch.daemon.api import open_recording
from depthwatch.daemon.delivery.ledger import iso
from depthwatch.pipeline.errors import InputError
from depthwatch.tools.bench.figures import COMMAND, Figure, Options, least_cpu_ms
from depthwatch.tools.bench.footage import RATE, footage
from depthwatch.tools.recording_writer import RecordingWriter

SHORT, LONG = 300, 3000


def measure_commands(_: Options) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_recording(recording := folder / "queue", 3 * RATE)
        (site := folder / "site.toml").write_text('name = "bench"\n[cameras.a]\nsource = "queue"\n')
        for arguments in (["--help"], ["check", site], ["status"]):
            seconds = median(_run(*arguments)[0] for _ in range(5))
            yield Figure(f"depthwatch {arguments[0]}", seconds, "s", "at most 0.4")
        for arguments in (["detect", recording], ["run", site]):
            yield Figure(
                f"{arguments[0]}, to its first result",
                median(_first_line(*arguments) for _ in range(3)),
                "s",
                "at most 2",
            )
        decoding = least_cpu_ms(lambda: sum(1 for _ in open_recording(recording).frames()), 1) / (3 * RATE)
        yield Figure("Decoding a PNG", decoding, "ms a frame")
        for command, more in (("detect", []), ("record", ["-o", folder / "copy"])):
            runs = []
            for frames in (SHORT, LONG):
                shutil.rmtree(folder / "copy", ignore_errors=True)
                _lengthen(recording, frames)
                runs.append(_run(command, recording, *more))
            yield Figure(f"{command}, on a long file", 1000 * (runs[1][1] - runs[0][1]) / (LONG - SHORT), "ms a frame")
            yield Figure(f"  more memory for {LONG} frames than for {SHORT}", runs[1][2] - runs[0][2], "MB")


def measure_log(_options: Options) -> Iterator[Figure]:
    for events in (1_000_000, 10_000_000):
        with tempfile.TemporaryDirectory() as folder:
            with (log := Path(folder, "events.jsonl")).open("w") as file:
                for minute in range(10_000):
                    event = {
                        "id": "%d",
                        "time": iso(1.8e9 + 60 * minute),
                        "type": "crossing",
                        "line": "door",
                        "direction": "in",
                    }
                    line, each = json.dumps(event) + "\n", events // 10_000
                    file.writelines(line % number for number in range(minute * each, (minute + 1) * each))
            seconds, _, memory = _run("report", log, "-o", Path(folder, "report.html"))
        yield Figure(f"report, on a week's log of {events:,} events", seconds, "s")
        yield Figure("  memory", memory, "MB")


def write_recording(folder: Path, frames: int, rate: float = RATE) -> None:
    shots = footage()
    with RecordingWriter(folder, shots.camera) as writer:
        for frame in shots.frames(frames, rate):
            writer.write(frame)


def _lengthen(recording: Path, frames: int) -> None:
    """By naming its images again and again."""
    images = sorted(path.name for path in (recording / "depth").iterdir())
    (recording / "depth.txt").write_text(
        "".join(f"{i / RATE:.4f} depth/{images[i % len(images)]}\n" for i in range(frames))
    )


def _run(*arguments: object) -> tuple[float, float, float]:
    """Its seconds, its processor's seconds and its greatest resident megabytes."""
    start, before, peak = time.monotonic(), os.times(), 0
    with subprocess.Popen(
        [*COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as process:
        # The kernel's own figure for a child starts from that of its parent.
        while process.poll() is None:
            sizes = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            peak = max([peak, *map(int, sizes)])
            time.sleep(0.005)
        seconds, errors = time.monotonic() - start, process.communicate()[1].decode()
    if process.returncode and arguments[0] != "status":
        raise InputError(f"{arguments[0]} failed: {errors.strip()}")
    return seconds, sum(os.times()[2:4]) - sum(before[2:4]), peak / 1000


def _first_line(*arguments: object) -> float:
    start = time.monotonic()
    with subprocess.Popen(
        [*COMMAND, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        next(iter(process.stdout or ()))
        seconds = time.monotonic() - start
        process.terminate()
    return seconds
