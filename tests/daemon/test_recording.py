import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from depthwatch.daemon.instants import instants
from depthwatch.daemon.sources.folder import Recording
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import Frame
from tests.command import refusal

IMAGE = "depth/000002.png"


def change_camera(folder, **changes):
    camera = json.loads((folder / "camera.json").read_text()) | changes
    (folder / "camera.json").write_text(json.dumps({key: value for key, value in camera.items() if value is not None}))


FAULTS = {
    "missing": (lambda f: (f / IMAGE).unlink(), IMAGE, "No such file"),
    "cut": (lambda f: (f / IMAGE).write_bytes((f / IMAGE).read_bytes()[:3000]), IMAGE, "cut short"),
    "empty": (lambda f: (f / IMAGE).write_bytes(b""), IMAGE, "cut short"),
    "8-bit": (lambda f: Image.new("L", (320, 240)).save(f / IMAGE), IMAGE, "8-bit"),
    "size": (lambda f: Image.new("I;16", (64, 48)).save(f / IMAGE), IMAGE, "64x48, but camera.json says 320x240"),
    "no camera": (lambda f: (f / "camera.json").unlink(), "camera.json", "No such file"),
    "no intrinsics": (lambda f: change_camera(f, fx=None), "camera.json", "fx: is missing"),
    "focal in mm": (lambda f: change_camera(f, fx=3.6), "camera.json", "fx: expected pixels"),
    "units per metre": (lambda f: change_camera(f, depth_scale=1000), "camera.json", "depth_scale"),
    "backwards": (lambda f: (f / "depth.txt").write_text(f"2 {IMAGE}\n1 {IMAGE}"), "depth.txt, line 2", "backwards"),
    "no frames": (lambda f: (f / "depth.txt").write_text("# nothing"), "depth.txt", "no frames"),
    "pose in mm": (lambda f: (f / "poses.txt").write_text("0 0 0 2400 0 0 0 1"), "poses.txt, line 1", "metres"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_broken_recording_gets_one_line_with_the_file_and_the_cause(hall, tmp_path, fault):
    (damage, file, cause), folder = FAULTS[fault], shutil.copytree(hall / "west", tmp_path / "west")
    damage(folder)
    line = refusal("detect", folder, "--only", "people")
    assert f"{folder}/{file}" in line and cause in line


def test_files_as_people_save_them(hall, tmp_path):
    folder = shutil.copytree(hall / "west", tmp_path / "entrée ouest")
    (folder / "depth").rename(folder / "my depth")
    for name in ("camera.json", "depth.txt", "poses.txt"):
        text = (folder / name).read_text().replace("depth/", "my depth\\").replace("\n", " \r\n\r\n")
        (folder / name).write_bytes(("\ufeff" + "# première\r\n" * name.endswith("txt") + text).encode())
    for saved, clean in zip(Recording(folder).frames(), Recording(hall / "west").frames(), strict=True):
        assert all(map(np.array_equal, saved, clean))


@given(
    name=st.sampled_from(["camera.json", "depth.txt", "poses.txt"]), at=st.integers(0, 90), junk=st.binary(max_size=6)
)
def test_damaged_text_is_read_or_refused(hall, tmp_path_factory, name, at, junk):
    folder = shutil.copytree(hall / "west", tmp_path_factory.mktemp("damaged") / "west")
    text = (folder / name).read_bytes()
    (folder / name).write_bytes(text[:at] + junk + text[at + 2 :])
    try:
        assert all(frame.depth.shape == (240, 320) for frame in Recording(folder).frames())
    except InputError as error:
        assert str(folder) in str(error)


@given(st.lists(st.lists(st.floats(0, 9), unique=True, max_size=20), min_size=1, max_size=4))
def test_every_frame_is_in_one_instant_and_in_order(cameras):
    streams = {str(i): iter([Frame(t, None, None) for t in sorted(times)]) for i, times in enumerate(cameras)}
    found = [frames for _, frames in instants(streams, 0.1)]
    for i, times in enumerate(cameras):
        assert [frames[str(i)].t for frames in found if str(i) in frames] == sorted(times)
    assert all(np.ptp([frame.t for frame in frames.values()]) <= 0.1 + 1e-9 for frames in found)
