from dataclasses import replace

import numpy as np
import pytest

from depthwatch.models.choice import model_path
from depthwatch.models.loading import load_detector
from depthwatch.pipeline.calibration.survey import ThinEvidence, survey
from depthwatch.pipeline.feed import Feed
from depthwatch.pipeline.frames import Frame
from depthwatch.pipeline.geometry import camera_pose
from depthwatch.pipeline.view import world_points
from tests.scenes import CAMERA, ON_WALL, analysis_with, assert_found_at, box, lying, shoot, standing, view_of

WALLS = [*box((5, 0, 1.5), (0.1, 9, 3)), *box((2, 2, 1.5), (9, 0.1, 3)), *box((-0.6, 0, 1.5), (0.1, 9, 3))]
ROOM = [*WALLS, *box((3, -1.2, 0.73), (0.9, 1.4, 0.04)), *box((4.5, 0.8, 0.9), (0.5, 0.8, 1.8))]
ROBOT = replace(CAMERA, mount="moving")


def walk(pose, things=ROOM, start=2.0):
    return [shoot([*things, *standing(start + step / 6, 0.4 * (step % 2))], step / 2, pose) for step in range(10)]


def surveyed(frames, camera=CAMERA):
    return survey(camera, dict(enumerate(frames)), load_detector(model_path("heads")))


@pytest.mark.parametrize(
    ("height", "pitch", "roll"),
    [(0.6, 5, 0), (1.4, 15, -8), (2.5, 30, 10), (2.4, 30, 90), (2.4, 25, 180), (3.4, 90, 30)],
)
def test_the_floor_is_found_and_not_a_table_or_wall(height, pitch, roll):
    pose = camera_pose((0, 0, height), 0, pitch, roll)
    frames = walk(pose, start=2.0 if pitch < 90 else -0.3) + walk(pose, start=2.1 if pitch < 90 else -0.2)
    frames = [frame._replace(t=index / 2, pose=None) for index, frame in enumerate(frames)]
    np.testing.assert_allclose(surveyed(frames).floor.pose[2], pose[2], atol=0.02)
    analysis = analysis_with("heads")
    found = [analysis.update(frame.t, {"a": frame})["people"] for frame in frames]
    np.testing.assert_allclose(analysis.views(9.5)["a"].pose[2], pose[2], atol=0.03)
    assert sum(len(finding.detections) for finding in found) >= 5


@pytest.mark.parametrize("distance", [1.5, 3.0])
def test_a_bare_wall_is_unknown(distance):
    wall = box((distance, 0, 4), (0.1, 9, 8))
    frames = [shoot(wall, t, camera_pose((0, 0, 4), 0, 0))._replace(pose=None) for t in (0.0, 1.0)]
    analysis = analysis_with("heads", "mounds")
    assert all(finding.cannot_tell for it in frames for finding in analysis.update(it.t, {"a": it}).values())
    assert analysis.problem("a", 1.0) == "no floor"
    with pytest.raises(ThinEvidence, match="could be a wall"):
        surveyed(frames)


def view_of_depth(depth):
    feed = Feed(CAMERA)
    feed.take(Frame(0.0, depth, None))
    return feed.view(0.0)


def test_a_bent_floor_is_made_flat():
    frames = [shoot([], t, ON_WALL) for t in range(12)]
    assert not any(surveyed(frames).camera.depth_bias)
    bent = [it._replace(depth=(it.depth * (1 + 0.02 * (it.depth / 1000 - 4) ** 2)).astype(np.uint16)) for it in frames]
    corrected = surveyed(bent)
    points = world_points(corrected.still)
    before = world_points(view_of_depth(bent[0].depth))
    assert np.std(points[:, 2]) < 0.4 * np.std(before[:, 2])


@pytest.mark.parametrize("sway", [-5, 2, 5])
def test_a_robots_pitch_is_corrected_from_the_floor(sway):
    true, analysis = camera_pose((0, 0, 1.3), 10, 22 + sway), analysis_with("mounds", camera=ROBOT)
    frame = shoot([*ROOM, *lying(2.6, 0.5)], 0.0, true)._replace(pose=camera_pose((0, 0, 1.3), 10, 22))
    assert_found_at(analysis.update(0.0, {"a": frame})["fallen"], [(2.6, 0.5)], 0.5)
    np.testing.assert_allclose(analysis.views(0.0)["a"].pose, true[:3], atol=0.01)


def test_a_robot_that_sees_a_low_bed_and_no_floor_keeps_its_pitch():
    pose = camera_pose((0, 0, 1.3), 0, 25)
    view = view_of([*box((2, 0, 0.1), (3, 6, 0.2)), *box((3.5, 0, 1), (0.1, 6, 2))], pose, ROBOT)
    np.testing.assert_allclose(view.pose, pose[:3], atol=1e-6)


def test_a_robots_mounting_is_the_usual_one():
    frames = [shoot(ROOM, t, camera_pose((t / 9, 0, 1.1), 4 * t, 20 + t % 3 - 1)) for t in range(9)]
    np.testing.assert_allclose(surveyed(frames, ROBOT).floor.pose[2], camera_pose((0, 0, 1.1), 0, 20)[2], atol=0.015)


def watch(analysis, seconds, since, things, true, told=ON_WALL):
    for t in range(since, since + seconds):
        findings = analysis.update(t, {"a": shoot(things, t, true)._replace(pose=told)})
    return findings, analysis.problem("a", t)


@pytest.mark.parametrize("knock", [(5, 28, 0), (0, 32, 0), (0, 28, 5), (-40, 28, 0)])
def test_a_knocked_camera_stops_counting_and_still_finds_falls(knock):
    analysis, turned = analysis_with("heads", "mounds"), camera_pose((0, 0, 2.4), *knock)
    assert watch(analysis, 7, 0, ROOM, ON_WALL)[1] is None
    assert watch(analysis, 5, 7, ROOM, turned)[1] == "moved"
    findings, _ = watch(analysis, 2, 12, [*ROOM, *lying(*(3.2, 0.3) if knock[0] >= 0 else (2.0, -2.4))], turned)
    assert findings["people"].cannot_tell and len(findings["fallen"].detections) == 1
    assert watch(analysis, 5, 14, ROOM, ON_WALL)[1] is None


def test_a_camera_that_was_tilted_while_the_box_was_off_is_noticed():
    assert watch(analysis_with("heads"), 4, 0, ROOM, camera_pose((0, 0, 2.4), 0, 36))[1] == "moved"


def test_crowds_and_furniture_that_come_and_go_are_no_knock():
    crowd = [part for x in (2, 2.8, 3.6) for y in (-0.6, 0, 0.6, 1.2) for part in standing(x, y)]
    analysis = analysis_with("heads")
    scenes = [*ROOM, *crowd], ROOM, [*WALLS, *crowd], WALLS, [*ROOM, *box((2, 0, 1), (0.1, 1.2, 2))]
    assert [watch(analysis, 6, 6 * index, things, ON_WALL)[1] for index, things in enumerate(scenes)] == [None] * 5


def test_a_camera_behind_a_box_is_covered():
    findings, problem = watch(analysis_with("heads"), 1, 0, box((0.7, 0, 2), (0.1, 3, 3)), ON_WALL)
    assert findings["people"].cannot_tell and problem == "covered"


def test_cameras_without_poses_are_never_merged():
    frame = shoot([*ROOM, *standing(3, 0)])
    analysis = analysis_with("heads", cameras="ab")
    finding = analysis.update(0.0, {"a": frame, "b": frame._replace(pose=None)})["people"]
    assert finding.unknown == ("b",) and len(finding.detections) == 1 and analysis.problem("b", 0.0) == "not located"
