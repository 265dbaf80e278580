"""Times ESF and FPFH beside the Point Cloud Library, on simulated clouds. With --save, its values become the tests'."""

import subprocess
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np

from depthwatch.pipeline.fallen.fpfh import mean_fpfh
from depthwatch.pipeline.fallen.layers import cut_layers
from depthwatch.pipeline.geometry import camera_pose
from depthwatch.pipeline.people.esf import esf
from depthwatch.pipeline.view import world_points
from tests.scenes import box, low_cloud, lying, standing, view_of

HERE, RADIUS = Path(__file__).parent, 0.1
FLAGS = """-std=c++17 -O3 -march=native -w -DNDEBUG -DPCL_NO_PRECOMPILE -DEIGEN_MAX_ALIGN_BYTES=16
-DEIGEN_MAX_STATIC_ALIGN_BYTES=16"""


def upright_cloud(things, above=0.15):
    points = world_points(view_of(things, camera_pose((0, 0, 2.3), 0, 22)))
    return points[points[:, 2] > above]


def build(folder):
    includes = [f"-I{path}" for path in Path("/usr/include").glob("*") if path.name.startswith(("pcl-", "eigen3"))]
    libraries = ["-lpcl_common", "-lpcl_features", "-lpcl_search", "-lpcl_kdtree", "-llz4"]
    subprocess.run(
        ["g++", HERE / "descriptors.cpp", "-o", folder / "pcl", *FLAGS.split(), *includes, *libraries], check=True
    )
    return folder / "pcl"


def ask(program, name, points, normals):
    rows = "\n".join(" ".join(f"{value:.9g}" for value in row) for row in np.hstack([points, normals]))
    seconds, *values = map(float, subprocess.check_output([program, name, str(RADIUS)], input=rows, text=True).split())
    return seconds, np.array(values, np.float32)


def show(name, points, ours, theirs, their_seconds):
    gap = (np.abs(ours() - theirs).sum(axis=-1) / theirs.sum(axis=-1)).max()
    seconds = min(timeit.repeat(ours, timer=time.process_time, number=1, repeat=7))
    times = f"ours {1000 * seconds:.2f} ms, PCL {1000 * their_seconds:.2f} ms, ratio {their_seconds / seconds:.1f}"
    print(f"{name}, {len(points)} points: {times}, difference {gap:.4f}")


def main(program):
    reference, crate = {}, box((3, 0, 0.2), (0.5, 1.2, 0.4))
    uprights = {
        "near": upright_cloud(standing(2.5, 0)),
        "far": upright_cloud(standing(5, 0.5, 70)),
        "shoulders": upright_cloud(standing(3, 0), 1.25),
        "crate": upright_cloud(crate),
    }
    for name, points in uprights.items():
        seconds, theirs = ask(program, "esf", points, points)
        show(f"ESF {name}", points, partial(esf, points), theirs, seconds)
        time.sleep(1)  # PCL seeds its draws with the clock
        print(f"  PCL differs from itself by {np.abs(ask(program, 'esf', points, points)[1] - theirs).sum():.4f}")
        reference |= {f"esf {name} points": points, f"esf {name}": theirs}
    for name, things in {"near": lying(2.5, 0), "far": lying(4.8, 0, 20), "crate": crate}.items():
        points, normals = low_cloud(things)
        (seconds, every), layers = ask(program, "fpfh", points, normals), cut_layers(points[:, 0], 0.2252, 0.025)
        theirs = np.array([every.reshape(-1, 33)[start:end].mean(axis=0) for start, end in layers])
        show(f"FPFH {name}", points, partial(mean_fpfh, points, normals, layers, RADIUS), theirs, seconds)
        reference |= {f"fpfh {name} points": points, f"fpfh {name} normals": normals, f"fpfh {name}": theirs}
    if "--save" in sys.argv:
        np.savez_compressed(HERE / "reference.npz", **reference)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(build(Path(scratch)))
