import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from depthwatch.pipeline.fusion import confidences, fuse
from depthwatch.pipeline.geometry import camera_pose


@given(st.integers(0, 2**32), st.integers(1, 7))
def test_each_person_is_reported_once_when_each_camera_is_15_cm_off(seed, cameras):
    random = np.random.default_rng(seed)
    people = np.array([(0.8 * x, 0.8 * y, 1.7, 0.9) for x in range(5) for y in range(4)])
    seen = random.random((cameras, len(people))) < 0.6
    angles = random.uniform(0, 7, cameras)
    errors = 0.15 * np.column_stack([np.cos(angles), np.sin(angles), np.zeros((cameras, 2))])
    owners, who = np.nonzero(seen)
    fused = fuse(people[who] + errors[owners], owners, np.ones(len(who)), np.full(len(who), 0.45))
    assert sorted(np.linalg.norm(fused[:, None, :2] - people[:, :2], axis=2).argmin(axis=1)) == sorted(set(who))


def test_one_camera_s_two_people_stay_two():
    sightings = np.array([(0, 0, 1.7, 0.9), (0.35, 0, 1.7, 0.9), (0.15, 0, 1.7, 0.9)])
    assert len(fuse(sightings, np.array([0, 0, 1]), np.ones(3), np.full(3, 0.45))) == 2


def test_a_near_and_central_view_counts_for_more():
    sightings, poses = np.array([(2, 0, 1.7), (5, 0, 1.7), (1.7, 1, 1.7)]), [camera_pose((0, 0, 1.7), 0, 0)[:3]] * 3
    near, far, aside = confidences(sightings, np.array(poses))
    assert near > aside > far
