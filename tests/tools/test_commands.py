import shutil

import numpy as np
import pytest
from PIL import Image

from tests.command import depthwatch, json_lines, refusal


def test_the_demo_shows_a_crowd_and_one_confirmed_fall():
    events = json_lines(depthwatch("demo", "--fast", "--seconds", 16))
    assert max(event.get("count") or 0 for event in events) >= 6
    falls = [event for event in events if event["type"] == "fall"]
    assert [(fall["state"], fall["alarm"]) for fall in falls] == [
        (s, falls[0]["alarm"]) for s in ("suspected", "confirmed")
    ]
    assert 8 < falls[0]["t"] < 10


def test_detect_prints_a_line_for_each_instant(hall):
    lines = json_lines(depthwatch("detect", hall / "west", hall / "east", "--timing"))
    assert [(line["frame"], line["t"]) for line in lines] == [(index, index / 10) for index in range(20)]
    assert all(line["fallen"] == [] and len(line["people"]) >= 4 and line["cpu_ms"] > 0 for line in lines)
    assert list(lines[0]["people"][0]) == ["x", "y", "height", "score"]


def test_detect_uses_no_later_frame(hall, tmp_path):
    folder = shutil.copytree(hall / "west", tmp_path / "west")
    (folder / "depth.txt").write_text("".join((folder / "depth.txt").read_text().splitlines(True)[:8]))
    assert depthwatch("detect", hall / "west").startswith(depthwatch("detect", folder))


def test_a_covered_camera_is_null(hall, tmp_path):
    folder = shutil.copytree(hall / "west", tmp_path / "west")
    Image.new("I;16", (320, 240)).save(folder / "depth/000003.png")
    assert json_lines(depthwatch("detect", folder))[3] == {
        "frame": 3,
        "t": 0.3,
        "people": None,
        "fallen": None,
        "tracks": None,
    }


def test_without_poses_the_floor_is_found(hall, tmp_path):
    folder = shutil.copytree(hall / "west", tmp_path / "west")
    (folder / "poses.txt").unlink()
    given, found = (json_lines(depthwatch("detect", source))[5]["people"] for source in (hall / "west", folder))
    assert np.median([p["height"] for p in found]) == pytest.approx(np.median([p["height"] for p in given]), abs=0.08)
    assert "depthwatch calibrate" in refusal("detect", folder, hall / "east")


@pytest.mark.parametrize(("name", "frames"), [("still.png", 1), ("still.jpg", 1), ("film.gif", 20)])
def test_pictures_mark_the_people(hall, tmp_path, name, frames):
    depthwatch("detect", hall / "west", "--picture", tmp_path / name)
    with Image.open(tmp_path / name) as picture:
        assert getattr(picture, "n_frames", 1) == frames
        red, green, blue = np.array(picture.convert("RGB"), int)[:480].T
    marked = (green > red + 70) & (green > blue + 20)
    assert marked[:640].sum() > 100 and marked[640:].sum() > 100


def test_a_model_for_the_job_that_is_left_out_is_refused(hall):
    assert "--only leaves out" in refusal("detect", hall / "west", "--only", "people", "--model", "volkhardt")


@pytest.mark.parametrize("scene", ["rooms", "queue"])
def test_a_seed_gives_the_same_recording(tmp_path, scene):
    files = []
    for index, seed in enumerate((3, 3, 4)):
        depthwatch("simulate", scene, "--frames", 2, "--seed", seed, "-o", tmp_path / str(index))
        files.append([path.read_bytes() for path in sorted((tmp_path / str(index)).rglob("*.*"))])
    assert files[0] == files[1] != files[2]
    assert "not empty" in refusal("simulate", "-o", tmp_path)


def test_with_nowhere_to_keep_the_kernels_it_says_so(hall, tmp_path, monkeypatch):
    """Even root cannot make a folder inside a file."""
    (tmp_path / "file").touch()
    monkeypatch.setenv("NUMBA_CACHE_LOCATOR_CLASSES", "UserProvidedCacheLocator")
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "file/kernels"))
    assert "NUMBA_CACHE_DIR" in refusal("detect", hall / "west")
