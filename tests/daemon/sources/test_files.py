import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from depthwatch.daemon.sources.folder import Recording
from depthwatch.daemon.sources.options import SourceOptions
from depthwatch.daemon.sources.realsense import CLOCK_WRAP_S, unwrapped
from depthwatch.daemon.sources.ros_images import read_rvl
from depthwatch.daemon.tap import open_file
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import Frame
from depthwatch.pipeline.geometry import camera_pose, to_quaternion
from tests.command import depthwatch, eventually, refusal
from tests.daemon.sources.writers import rvl, write_bag, write_oni, write_realsense
from tests.scenes import CAMERA, shoot


def opened(path, **options):
    return open_file(SourceOptions(source=str(path), **options))


@pytest.fixture(scope="module")
def drive():
    return [shoot([], 5 + step / 10, camera_pose((step / 10, 0, 1.2), 3 * step, 25)) for step in range(4)]


@pytest.fixture(scope="module")
def files(hall, tmp_path_factory):
    """One recording in each format."""
    folder, frames = tmp_path_factory.mktemp("formats"), list(Recording(hall / "west").frames())
    return {
        "oni": write_oni(folder / "entrée ouest.oni", CAMERA, frames),
        "realsense": write_realsense(folder / "west.db3", CAMERA, frames),
        **{name: write_bag(folder / name, CAMERA, frames) for name in ("mcap", "db3", "ros1.bag")},
    }


@pytest.mark.parametrize("name", ["kinect.oni", "d435.bag"])
def test_real_files_give_the_published_values(real, tmp_path, name):
    facts = json.loads((real.parent / "formats/SOURCE.json").read_text())[name]["facts"]
    depthwatch("record", real.parent / "formats" / name, "-o", tmp_path)
    recording = Recording(tmp_path)
    frames, camera = list(recording.frames()), recording.camera
    first = frames[0].depth[:, :: -1 if facts.get("mirrored") else 1]
    found = vars(camera) | {
        "depth_frames": len(frames),
        "fps": round(1 / recording.span.period),
        "metres_per_unit": camera.depth_scale,
        "first_timestamp_us": round(frames[0].t * 1e6),
        "last_timestamp_us": round(frames[-1].t * 1e6),
        "first_frame_sum": first.sum(),
        "first_frame_nonzero": np.count_nonzero(first),
        "first_frame_row_240_column_320": first[240, 320],
        "first_frame_left_half_sum": first[:, :320].sum(),
        "second_frame_sum": frames[1].depth.sum(),
    }
    unseen = {"horizontal_fov_rad", "vertical_fov_rad", "mirrored", "serial", "first_frame_number"}
    assert {key: found[key] for key in facts.keys() - unseen} == {key: facts[key] for key in facts.keys() - unseen}


@pytest.mark.parametrize("name", ["kinect.oni", "d435.bag"])
def test_a_real_file_that_is_cut_short(real, tmp_path, name):
    (tmp_path / name).write_bytes((real.parent / "formats" / name).read_bytes()[:900_000])
    with pytest.raises(InputError, match="damaged"):
        list(opened(tmp_path / name).frames())


def test_every_format_gives_the_folders_detections(files, hall, tmp_path):
    unposed = shutil.copytree(hall / "west", tmp_path / "west", ignore=shutil.ignore_patterns("poses.txt"))
    with_poses, without = depthwatch("detect", hall / "west"), depthwatch("detect", unposed)
    assert with_poses.count("score") > 50 and without.count("score") > 50
    assert depthwatch("detect", files["mcap"]) == with_poses
    assert depthwatch("detect", files["oni"]) == depthwatch("detect", files["realsense"]) == without


@pytest.mark.parametrize("name", ["oni", "realsense", "mcap"])
def test_the_daemon_loops_a_file(files, daemon, name):
    daemon.start([files[name]], "--fast", loop=True)
    eventually(lambda: any(event["t"] > 4 and event["count"] for event in daemon.events("presence")))
    assert "blind" not in [event["state"] for event in daemon.events("camera")]


@pytest.mark.parametrize("container", ["mcap", "db3", "ros1.bag"])
@pytest.mark.parametrize("packing", ["", "; compressedDepth png", "; compressedDepth rvl"])
@pytest.mark.parametrize("kind", ["16UC1", "32FC1"])
def test_a_bag_gives_depth_and_poses(drive, tmp_path, container, kind, packing):
    write_bag(tmp_path / container, CAMERA, drive[:2], kind + packing)
    bag = opened(tmp_path / container)
    assert bag.camera == replace(CAMERA, mount="moving")
    for read, written in zip(bag.frames(), drive[:2], strict=True):
        np.testing.assert_allclose(read.depth, written.depth, rtol=0.001 * bool(packing and kind == "32FC1"))
        np.testing.assert_allclose(read.pose, written.pose, atol=1e-9)
        assert read.t == written.t


def test_an_origin_at_the_axle_is_put_on_the_floor(drive, tmp_path):
    frame = next(opened(write_bag(tmp_path / "mcap", CAMERA, drive, axle=0.2)).frames())
    np.testing.assert_allclose(frame.pose, drive[0].pose, atol=0.015)


@pytest.mark.parametrize(
    ("written", "asks", "answer"),
    [
        ({"names": ["a", "b"]}, "--topic with one of /a/depth/image_raw, /b/depth", {"topic": "b/depth/image_raw"}),
        ({"info": False}, "--intrinsics", {"intrinsics": [285, 285, 159.5, 119.5]}),
        ({"encoding": "mono16"}, "--depth-scale", {"depth_scale": 0.001}),
    ],
)
def test_a_bag_that_leaves_something_open_says_what_to_pass(drive, tmp_path, written, asks, answer):
    bag = write_bag(tmp_path / "mcap", CAMERA, drive, **written)
    assert asks in refusal("record", bag, "-o", tmp_path / "out")
    assert opened(bag, **answer).camera == replace(CAMERA, mount="moving")


def test_a_tum_folder(drive, tmp_path):
    poses = ""
    for frame in drive:
        Image.fromarray(5 * np.minimum(frame.depth, 13_000)).save(tmp_path / f"{frame.t}.png")
        poses += 2 * (" ".join(map(str, [frame.t, *frame.pose[:3, 3], *to_quaternion(frame.pose[:3, :3])])) + "\n")
    (tmp_path / "groundtruth.txt").write_text(f"# timestamp tx ty tz qx qy qz qw\n{poses}")
    (tmp_path / "depth.txt").write_text("# depth maps\n" + "".join(f"{it.t} {it.t}.png\n" for it in drive))
    assert "--intrinsics FX FY CX CY and --depth-scale" in refusal("record", tmp_path, "-o", tmp_path / "out")
    depthwatch(
        "record", tmp_path, "-o", tmp_path / "out", "--intrinsics", 285, 285, 159.5, 119.5, "--depth-scale", 2e-4
    )
    for read, written in zip(Recording(tmp_path / "out").frames(), drive, strict=True):
        np.testing.assert_array_equal(read.depth, np.minimum(written.depth, 13_000))
        np.testing.assert_allclose(read.pose, written.pose, atol=1e-5)


def test_the_tum_benchmarks_own_folders_need_no_options(tmp_path):
    Image.new("I;16", (640, 480)).save(tmp_path / "a.png")
    (tmp_path / "depth.txt").write_text("# depth maps\n# file: 'rgbd_dataset_freiburg3_cabinet.bag'\n1.5 a.png")
    assert (opened(tmp_path).camera.fx, opened(tmp_path).camera.depth_scale) == (535.4, 0.0002)


@pytest.mark.parametrize("name", ["oni", "realsense", "mcap", "db3", "ros1.bag"])
@pytest.mark.parametrize("damage", ["empty", "header", "half", "text", "renamed"])
def test_a_broken_file_gets_a_clear_error(files, tmp_path, name, damage):
    whole, path = files[name].read_bytes(), tmp_path / f"broken{files[name].suffix}"
    path = path.with_suffix(".bag" if name == "oni" else ".oni") if damage == "renamed" else path
    path.write_bytes(
        {"empty": b"", "header": whole[:60], "half": whole[: len(whole) // 2], "text": b"hi"}.get(damage, whole)
    )
    cause = {"empty": "empty", "text": "not a recording", "renamed": "rename it"}.get(damage, "damaged")
    with pytest.raises(InputError, match=f"{path}.*{cause}"):
        list(opened(path).frames())


@given(container=st.sampled_from(["mcap", "db3", "ros1.bag"]), data=st.data())
def test_a_damaged_bag_is_read_or_refused(tmp_path_factory, container, data):
    small = replace(CAMERA, width=16, height=16, fx=16, fy=16, cx=8, cy=8)
    frames = [Frame(t, np.full((16, 16), 900, np.uint16), camera_pose((t, 0, 1), 0, 9)) for t in (1, 2)]
    path = write_bag(tmp_path_factory.mktemp("bag") / container, small, frames, "16UC1; compressedDepth rvl")
    content = bytearray(path.read_bytes())
    for at in data.draw(st.lists(st.sampled_from(np.flatnonzero(content).tolist()), min_size=1, max_size=3)):
        content[at] = data.draw(st.integers(0, 255))
    path.write_bytes(content)
    try:
        assert all(frame.depth.shape == (16, 16) for frame in opened(path).frames())
    except InputError as error:
        assert str(path) in str(error)


def test_rvl_as_the_format_defines_it():
    """One zero and two readings: 5, which is 10 in zigzag and so two nibbles, and then one less."""
    assert read_rvl(np.array([3, 1, 0x12A11000], "<u4").tobytes(), "").tolist() == [[0, 5, 4]]


@given(
    arrays(np.uint16, (5, 7), elements=st.sampled_from([0, 1, 900, 65535])), st.integers(0, 40), st.binary(max_size=4)
)
def test_rvl_round_trips_and_survives_damage(depth, at, junk):
    packed = rvl(depth)
    np.testing.assert_array_equal(read_rvl(packed, "here"), depth)
    try:
        assert read_rvl(packed[:at] + junk + packed[at + 2 :], "here").ndim == 2
    except InputError as error:
        assert "here" in str(error)


def test_a_realsense_clock_that_wraps_keeps_rising():
    frames = unwrapped(iter([Frame(t, None, None) for t in (CLOCK_WRAP_S - 0.02, 0.01, 0.04)]))
    np.testing.assert_allclose(np.diff([frame.t for frame in frames]), 0.03, atol=1e-5)
