import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from depthwatch.pipeline.geometry import angles_of, camera_pose, from_quaternion, to_quaternion, turn
from depthwatch.pipeline.view import to_pixel, to_world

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


@given(angles, st.sampled_from([-90, 90]) | st.floats(-90, 90), angles)
def test_a_site_files_angles_round_trip(yaw, pitch, roll):
    pose = camera_pose((0, 0, 0), yaw, pitch, roll)
    np.testing.assert_allclose(camera_pose((0, 0, 0), *angles_of(pose)), pose, atol=1e-9)
