"""The fast kernels against their plain versions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from depthwatch.models.loading import make_method
from depthwatch.pipeline.fallen.euclidean import euclidean_clusters
from depthwatch.pipeline.fallen.ground import TRIALS, fit_plane
from depthwatch.pipeline.fallen.layers import align, cut_layers, hlsn
from depthwatch.pipeline.fallen.normals import normals_of
from depthwatch.pipeline.geometry import camera_pose
from depthwatch.pipeline.grid import Scratch, grid_over
from depthwatch.pipeline.patches import NUMBERS
from depthwatch.pipeline.people import heads
from depthwatch.pipeline.voxels import voxelise
from tests.pipeline import plain
from tests.scenes import ON_WALL, box, lying, standing, view_of

seeds = st.integers(0, 2**32)
POSES = [ON_WALL, camera_pose((5, -2, 1.9), 140, 20, 35), camera_pose((3, 0, 3.4), 10, 89)]


def crowd(pose):
    return view_of([*standing(3, 0), *standing(3.1, 0.55), *lying(2.4, -1), *box((4, -0.5, 0.5), (0.5, 1, 1))], pose)


def test_views_merge_into_the_voxels_of_all_their_points():
    views = [crowd(pose) for pose in POSES]
    grid = grid_over(views, 0.06, 0.06, 0.12, 2.1)
    voxels = voxelise(views, grid, False, Scratch())
    expected = plain.voxels_of(np.vstack([plain.points_of(view) for view in views]), grid)
    agreeing = 0
    for place, centre, count, top in zip(plain.places_of(voxels, grid), *voxels[3:6], strict=True):
        points = expected.get(tuple(place), np.zeros((1, 3)))
        agreeing += np.allclose(
            [*centre, count, top], [*points.mean(0), 4 * len(points), points[:, 2].max()], atol=1e-4
        )
    # A point on the face of a voxel may fall on either side in float32.
    assert len(expected) > 1000
    assert agreeing >= 0.995 * max(len(expected), len(voxels.keys))


@pytest.mark.parametrize("pose", POSES)
def test_boxes_and_their_descriptors(pose):
    views = [crowd(pose)]
    grid = grid_over(views, 0.66 / 11, 2.1 / 35, 0.12, 2.1)
    voxels = voxelise(views, grid, True, Scratch())
    expected = plain.boxes(plain.places_of(voxels, grid), voxels.tops, voxels.counts, grid.cell, 0.8, 6)
    assert len(expected) >= 2
    np.testing.assert_allclose(make_method("f4", {}, "").describe(views).features, expected, rtol=1e-4)
    np.testing.assert_allclose(make_method("f1", {}, "").describe(views).features, expected[:, :3], rtol=1e-4)


@pytest.mark.parametrize("distance", [0.03, 0.045, 0.06, 0.1])
def test_euclidean_clusters(distance):
    views = [crowd(ON_WALL)]
    grid = grid_over(views, 0.03, 0.03, 0.08, 0.6)
    voxels = voxelise(views, grid, False, Scratch())
    chosen = np.flatnonzero(np.random.default_rng(0).random(len(voxels.keys)) < 0.6)
    members, starts = euclidean_clusters(voxels, grid, chosen, distance, np.zeros(len(voxels.words), np.int64))
    found = {frozenset(np.searchsorted(chosen, cluster)) for cluster in np.split(members, starts[1:-1])}
    assert found == plain.clusters(plain.places_of(voxels, grid)[chosen] * 0.03, distance)
    assert len(found) > 2


@given(seeds)
def test_alignment_and_layers(seed):
    random = np.random.default_rng(seed)
    shape = random.uniform(-1, 1, (400, 3)) * (random.uniform(0.4, 1), 0.2, 0.1)
    points = (shape @ camera_pose((0, 0, 0), random.uniform(0, 360), 90)[:3, :3].T + (3, 2, 0.2)).astype(np.float32)
    normals = random.normal(size=(400, 3)).astype(np.float32)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    centre, axis = points[:, :2].mean(axis=0), plain.main_axis(points)
    along, normals_along = (points[:, :2] - centre) @ axis, normals[:, :2] @ axis

    np.testing.assert_allclose(align(points, normals), centre, atol=1e-4)
    side = np.sign(along @ points[:, 0])
    np.testing.assert_allclose([points[:, 0], normals[:, 0]], [side * along, side * normals_along], atol=1e-3)
    expected = plain.hlsn(points, normals, 0.2252, 0.025)
    order = points[:, 0].argsort()
    layers = cut_layers(points[order, 0], 0.2252, 0.025)
    np.testing.assert_allclose(hlsn(points[order], normals[order], layers), expected, atol=1e-5)


def test_normals_face_out_of_their_surfaces():
    views = [view_of(box((2.5, 0, 0.3), (0.6, 1.5, 0.6)), camera_pose((0, 0, 1.2), 0, 25))]
    voxels = voxelise(views, grid_over(views, 0.03, 0.03, -0.1, 0.7), False, Scratch())
    x, y, z = voxels.centres.T
    for surface, expected in ((x < 2, (0, 0, 1)), ((abs(y) < 0.6) & (abs(z - 0.3) < 0.2) & (x < 2.3), (-1, 0, 0))):
        normals = normals_of(views, voxels, np.flatnonzero(surface))
        np.testing.assert_allclose(np.median(normals, axis=0), expected, atol=0.06)


@given(seeds)
def test_the_floor_plane_ignores_points_whose_normals_disagree(seed):
    random = np.random.default_rng(seed)
    plane, points = random.uniform(-0.02, 0.02, 3), random.uniform(-2, 2, (200, 3))
    points[:, 2] = points[:, :2] @ plane[:2] + plane[2]
    normals = np.tile([0.0, 0, 1], (200, 1))
    points[:60, 2], normals[:60] = 0.09, (1, 0, 0)
    found = fit_plane(points.astype(np.float32), normals.astype(np.float32), TRIALS, 0.1, 0.94)
    np.testing.assert_allclose(found, plane, atol=1e-3)


@given(seeds)
def test_exposed_tops(seed):
    occupied = np.pad(np.random.default_rng(seed).random((12, 14, 40)) < 0.02, ((3, 3), (3, 3), (0, 0)))
    tops = heads.exposed_tops((occupied @ (1 << np.arange(40))).ravel(), np.arange(18 * 20), 20, (1 << 40) - 1)
    assert {(*divmod(top & 0xFFFFFFFF, 20), top >> 32) for top in tops} == plain.exposed_tops(occupied)


@pytest.mark.parametrize("pose", POSES)
def test_patches(pose):
    view = crowd(pose)
    candidates = make_method("head-patch", {}, "").describe([view])
    assert len(candidates.places) >= 2
    for place, row in zip(candidates.places, candidates.features, strict=True):
        patch = row[NUMBERS:].reshape(2, 2, 4, 16, 12).transpose(2, 3, 0, 4, 1).reshape(4, 32, 24)
        beyond = plain.range_beyond_plane(view, place[:3].astype(float), heads.PATCH) / heads.THICKNESS_M
        assert np.mean(np.abs(patch[0] - np.nan_to_num(127 * beyond / (np.abs(beyond) + 1))) <= 1) > 0.995
        assert np.mean((patch[2] < 0) == np.isnan(beyond)) > 0.995
