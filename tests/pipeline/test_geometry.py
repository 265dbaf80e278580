import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from depthwatch.pipeline.floor import find_floor_pose
from depthwatch.pipeline.geometry import camera_pose, from_quaternion, to_quaternion, turn
from depthwatch.pipeline.view import to_pixel, to_world
from tests.scenes import box, standing, view_of

angles = st.floats(-180, 180)


@given(angles, angles, angles)
def test_quaternions_round_trip(yaw, pitch, roll):
    rotation = turn(yaw, pitch, roll)
    np.testing.assert_allclose(from_quaternion(to_quaternion(rotation)), rotation, atol=1e-9)


def test_a_quaternion_is_x_y_z_w():
    np.testing.assert_allclose(from_quaternion(np.array([0, 0, 1, 1.0])) @ (1, 0, 0), (0, 1, 0), atol=1e-12)


@given(angles, angles, angles, st.integers(0, 319), st.integers(0, 239), st.floats(0.3, 5.5))
def test_pixels_round_trip(yaw, pitch, roll, u, v, z):
    lens, pose = np.float32([280, 290, 150, 125]), np.float32(camera_pose((4, -3, 2), yaw, pitch, roll)[:3])
    np.testing.assert_allclose(to_pixel(lens, pose, *to_world(lens, pose, u, v, z)), (u, v, z), atol=0.01)


@pytest.mark.parametrize(("height", "pitch", "roll"), [(0.6, 5, 0), (1.4, 15, -8), (2.5, 35, 10), (3.2, 90, 0)])
def test_the_floor_is_found_and_not_a_table_or_wall(height, pitch, roll):
    pose = camera_pose((0, 0, height), 0, pitch, roll)
    things = [*box((5, 0, 1.5), (0.1, 9, 3)), *box((3, -0.8, 0.73), (0.9, 1.4, 0.04)), *standing(3.5, 0.6)]
    found = find_floor_pose(view_of(things, pose), may_be_overhead=True)
    np.testing.assert_allclose(found[2], pose[2], atol=0.04)


def test_a_wall_is_not_a_floor():
    assert find_floor_pose(view_of(box((1.5, 0, 1.5), (0.1, 9, 3)), camera_pose((0, 0, 1.4), 0, 0)), True) is None
