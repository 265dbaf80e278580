from dataclasses import replace

import numpy as np
import pytest

from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import Camera
from depthwatch.pipeline.geometry import camera_pose
from tests.scenes import CAMERA, ON_WALL, analysis_with, assert_found_at, box, lying, shoot, standing

MOUNTINGS = {
    "wall": ON_WALL,
    "on its side": camera_pose((0, 0, 2.2), 0, 22, 90),
    "upside down": camera_pose((0, 0, 2.4), 0, 28, 180),
    "overhead": camera_pose((3.1, 0.2, 3.4), 30, 90),
    "robot": camera_pose((-0.5, 0, 1.0), 0, 3),
}
CAMERAS = [
    Camera(160, 120, 142, 142, 79.5, 59.5),
    Camera(640, 480, 570, 570, 319.5, 239.5),
    Camera(1280, 720, 640, 640, 639.5, 359.5),
]
MODELS = {"heads": "people", "carvalho": "people", "mounds": "fallen", "volkhardt": "fallen"}


def found_by(model, pose=ON_WALL, camera=CAMERA):
    analysis = analysis_with(model, camera=camera)
    analysis.update(0.0, {"a": shoot([], 0.0, pose, camera)})
    someone = standing(3, 0) if MODELS[model] == "people" else lying(3, 0)
    return analysis.update(1.0, {"a": shoot(someone, 1.0, pose, camera)})[MODELS[model]]


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("mounting", MOUNTINGS)
def test_any_mounting(model, mounting):
    assert_found_at(found_by(model, MOUNTINGS[mounting]), [(3, 0)], 0.4)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("camera", CAMERAS)
def test_any_resolution(model, camera):
    assert_found_at(found_by(model, camera=camera), [(3, 0)], 0.4)


@pytest.mark.parametrize("mount", ["fixed", "moving"])
def test_the_first_frame_is_enough(mount):
    analysis = analysis_with("heads", "mounds", camera=replace(CAMERA, mount=mount))
    findings = analysis.update(0.0, {"a": shoot([*standing(3.5, 1), *standing(3.5, 0.45), *lying(2.8, -0.7, 30)])})
    assert_found_at(findings["people"], [(3.5, 1), (3.5, 0.45)])
    assert_found_at(findings["fallen"], [(2.8, -0.7)], 0.6)


def test_someone_who_stood_there_at_start_up_is_found_in_every_frame():
    analysis = analysis_with("heads")
    for t in np.arange(0, 4, 0.1):
        assert_found_at(analysis.update(t, {"a": shoot(standing(3, 0), t)})["people"], [(3, 0)])


def test_someone_who_lay_there_at_start_up_stays_found():
    analysis = analysis_with("mounds")
    for t in range(5):
        assert_found_at(analysis.update(t, {"a": shoot(lying(3, 0), t)})["fallen"], [(3, 0)], 0.6)


@pytest.mark.parametrize(("model", "error"), [("heads", 0.15), ("carvalho", 0.03)])
def test_two_cameras_report_a_person_once(model, error):
    analysis, poses = analysis_with(model, cameras="ab"), {"a": ON_WALL, "b": camera_pose((6, 0, 2.4), 180, 28)}
    for t, people in enumerate(([], [*standing(3, 0.5), *standing(3, -0.5)])):
        frames = {name: shoot(people, t, pose) for name, pose in poses.items()}
        frames["b"] = frames["b"]._replace(pose=camera_pose((6, error, 2.4), 180, 28))
        finding = analysis.update(t, frames)["people"]
    assert_found_at(finding, [(3, 0.5), (3, -0.5)])
    assert finding.count("a") == finding.count("b") == 2


def test_an_empty_room_is_nobody_and_a_blind_camera_is_unknown():
    analysis = analysis_with("heads", "mounds")

    def can_tell(t, frames):
        findings = analysis.update(t, frames).values()
        assert not any(finding.detections for finding in findings)
        return {not finding.cannot_tell for finding in findings}

    assert can_tell(0, {}) == {False}
    assert can_tell(1, {"a": shoot([], 1)}) == {True}
    assert can_tell(2, {"a": shoot(box((0.2, 0, 2.3), (0.1, 1, 1)), 2)}) == {False}
    assert can_tell(3, {"a": shoot([], 3)}) == {True}
    assert can_tell(9, {}) == {False}


def test_a_frame_of_the_wrong_size_is_refused():
    with pytest.raises(InputError, match="its camera gives"):
        analysis_with("heads").update(0, {"a": shoot()._replace(depth=np.zeros((10, 10), np.uint16))})
