"""`detect` beside the Point Cloud Library, on the same frames. Only ours includes a classifier."""

from __future__ import annotations

import itertools
import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import mean, median

import numpy as np

from depthwatch.daemon.api import open_recording
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import JOBS
from depthwatch.tools.bench.command_line import write_recording
from depthwatch.tools.bench.figures import COMMAND, Figure, Options

ROUNDS = 3
PARTS = "common", "filters", "features", "search", "kdtree", "segmentation", "people", "visualization"
FLAGS = "-std=c++17 -O3 -march=native -w -DNDEBUG -DPCL_NO_PRECOMPILE"
FLAGS += " -DEIGEN_MAX_ALIGN_BYTES=16 -DEIGEN_MAX_STATIC_ALIGN_BYTES=16"


def measure_pcl(options: Options) -> Iterator[Figure]:
    """The recordings need poses. Without any it takes simulated frames."""
    with tempfile.TemporaryDirectory() as folder:
        if not options.recordings:
            write_recording(Path(folder, "simulated queue"), 60, 10)
        program = _compiled(Path(folder, "baseline"))
        for recording, job in itertools.product(options.recordings or [Path(folder, "simulated queue")], JOBS):
            rounds = [(_ours(recording, job), _theirs(program, recording, job)) for _ in range(ROUNDS)]
            ours, theirs = map(median, zip(*rounds, strict=True))
            yield Figure(f"{recording.name}, {job}: {ours:.3f} ms, and PCL {theirs:.1f} ms", theirs / ours, "times")


def _compiled(program: Path) -> Path:
    headers = [path for name in ("pcl-*", "eigen3", "vtk-*") for path in Path("/usr/include").glob(name)]
    if len(headers) < 3:
        raise InputError("the comparison needs the Point Cloud Library: sudo apt install libpcl-dev g++")
    vtk = headers[-1].name.removeprefix("vtk")
    libraries = [*(f"-lpcl_{part}" for part in PARTS), f"-lvtkCommonCore{vtk}", f"-lvtksys{vtk}", "-llz4"]
    source = Path(__file__).with_name("pcl_baseline.cpp")
    subprocess.run(
        ["g++", source, "-o", program, *FLAGS.split(), *(f"-I{it}" for it in headers), *libraries], check=True
    )
    return program


def _ours(recording: Path, job: str) -> float:
    lines = subprocess.check_output([*COMMAND, "detect", recording, "--only", job, "--timing"], text=True).splitlines()
    return mean(json.loads(line)["cpu_ms"] for line in lines[1:])


def _theirs(program: Path, recording: Path, job: str) -> float:
    reel = open_recording(recording)
    lens = [str(getattr(reel.camera, key)) for key in ("width", "height", "fx", "fy", "cx", "cy")]
    with tempfile.TemporaryFile("w+") as times:
        with subprocess.Popen([program, job, *lens], stdin=subprocess.PIPE, stdout=times) as baseline:
            assert baseline.stdin
            for frame in reel.frames():
                if frame.pose is None:
                    raise InputError(f"{recording}: the comparison needs its poses")
                for values in (frame.pose[:3], frame.depth * reel.camera.depth_scale):
                    baseline.stdin.write(values.astype(np.float32).tobytes())
        times.seek(0)
        return mean(float(line.split()[0]) for line in list(times)[1:])
