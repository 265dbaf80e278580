"""Cameras are placed from exact heads with noise, so that layouts can be many. Rendered depth is in test_calibrate."""

import numpy as np
import pytest

from depthwatch.pipeline.calibration.bias import stretched
from depthwatch.pipeline.calibration.floor import Floor, pose_over
from depthwatch.pipeline.calibration.survey import Survey
from depthwatch.pipeline.calibration.whole_site import place_cameras
from depthwatch.pipeline.geometry import camera_pose, moved, rigid, turn
from depthwatch.pipeline.sight import OUTSIDE, sight_of
from depthwatch.pipeline.view import blank_view
from tests.scenes import CAMERA

# Along a hall, from alternate sides. Neighbours share about a metre of it.
CHAIN = {str(i): camera_pose((3.0 * i, -3.5 * (-1) ** i, 2.5), 90 * (-1) ** i + i, 25) for i in range(5)}


def walkers(seed, length=14):
    random, t = np.random.default_rng(seed), np.arange(400)
    paths = []
    for height in random.uniform(1.5, 1.9, 6):
        along, across = random.uniform((0.006, 0.02), (0.012, 0.06))
        x, y = (
            length * abs((along * t + random.random() * 2) % 2 - 1) - 1,
            1.2 * np.sin(across * t + 9 * random.random()),
        )
        paths.append(np.column_stack([t, x, y, np.full(len(t), height)]))
    return np.stack(paths, axis=1).reshape(-1, 4)


def survey_of(pose, people, stretch=0.0):
    random, still = np.random.default_rng(len(people)), blank_view(CAMERA)
    still.pose[:] = pose[:3]
    seen = people[(sight_of(still, people[:, 1:].copy(), 0.1) != OUTSIDE) & (random.random(len(people)) < 0.85)]
    noise = np.random.default_rng(len(seen)).normal(0, 0.025, (len(seen), 3))
    optical = stretched(moved(np.linalg.inv(pose), seen[:, 1:] + noise), -stretch)
    normal = pose[2, :3] - (0, 0, pose[2, 3] * stretch)
    still.pose[:] = (own := pose_over(normal / np.linalg.norm(normal), pose[2, 3] / np.linalg.norm(normal)))[:3]
    return Survey(CAMERA, Floor(own, optical, "ahead"), still, True, np.column_stack([seen[:, 0], moved(own, optical)]))


@pytest.mark.parametrize("seed", range(3))
def test_a_chain_of_small_overlaps(seed):
    people = walkers(seed)
    placed = place_cameras({name: survey_of(pose, people) for name, pose in CHAIN.items()}, {"0": CHAIN["0"]})
    for name, result in placed.items():
        assert result.problem is None and not any(result.depth_bias)
        np.testing.assert_allclose(result.placement.pose, CHAIN[name], atol=0.12)


@pytest.mark.parametrize("seed", range(4))
def test_cameras_that_saw_different_people_are_not_placed(seed):
    surveys = {"a": survey_of(CHAIN["0"], walkers(seed, 4)), "b": survey_of(CHAIN["0"], walkers(seed + 9, 4))}
    assert "too few people" in place_cameras(surveys, {})["b"].problem


def test_a_camera_that_reads_short_is_corrected():
    people, facing = walkers(1, 3), camera_pose((0.5, 3.2, 2.5), -90, 25)
    surveys = {"a": survey_of(CHAIN["0"], people), "b": survey_of(facing, people, 0.02)}
    a, b = (result.placement for result in place_cameras(surveys, {}).values())
    assert b.stretch == pytest.approx(0.02, abs=0.006) and a.stretch == 0
    assert b.residual < 0.05


def test_the_world_stays_put_when_a_knocked_camera_is_calibrated_again():
    people, earlier = walkers(0), {name: CHAIN[name] for name in "01"}
    now = earlier | {"0": rigid(turn(-12) @ CHAIN["0"][:3, :3], CHAIN["0"][:3, 3])}
    for name, result in place_cameras({name: survey_of(now[name], people) for name in now}, earlier).items():
        np.testing.assert_allclose(result.placement.pose, now[name], atol=0.06)
