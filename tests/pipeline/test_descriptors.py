"""ESF and FPFH against the Point Cloud Library's values, and the other descriptors against known shapes."""

from pathlib import Path

import numpy as np
import pytest

from depthwatch.models.loading import make_method
from depthwatch.pipeline.fallen.fpfh import mean_fpfh
from depthwatch.pipeline.fallen.layers import cut_layers, gsf
from depthwatch.pipeline.fallen.pairs import close_pairs
from depthwatch.pipeline.fallen.sure import interest_points, sure
from depthwatch.pipeline.geometry import turn
from depthwatch.pipeline.people.esf import esf
from depthwatch.pipeline.view import world_points
from tests.scenes import low_cloud, lying, standing, view_of

PCL = np.load(Path(__file__).parents[1] / "pcl/reference.npz")


@pytest.mark.parametrize("name", ["near", "far", "shoulders", "crate"])
def test_esf_agrees_with_pcl(name):
    ours = esf(PCL[f"esf {name} points"])
    assert np.abs(ours - PCL[f"esf {name}"]).sum() < 0.09  # of a total of 1; both draw their triangles at random
    assert np.abs(ours - PCL[f"esf {'near' if name == 'crate' else 'crate'}"]).sum() > 0.3


@pytest.mark.parametrize("points", [np.ones((1, 3)), np.ones((50, 3)), np.eye(3)[:2]])
def test_esf_of_a_cloud_without_triangles_is_zero(points):
    assert not esf(points.astype(np.float32)).any()


@pytest.mark.parametrize("name", ["near", "far", "crate"])
def test_fpfh_agrees_with_pcl(name):
    points, normals = PCL[f"fpfh {name} points"], PCL[f"fpfh {name} normals"]
    ours = mean_fpfh(points, normals, cut_layers(points[:, 0], 0.2252, 0.025), 0.1)
    np.testing.assert_allclose(ours, PCL[f"fpfh {name}"], atol=0.1)  # of a total of 100 for each angle


@pytest.mark.parametrize("radius", [0.05, 0.3, 2.0])
def test_close_pairs(radius):
    points = np.random.default_rng(0).random((300, 3), np.float32)
    points = points[points[:, 0].argsort()]
    expected = np.argwhere(np.triu(np.linalg.norm(points[:, None] - points, axis=2) < radius, 1))
    np.testing.assert_array_equal(close_pairs(points, radius)[0], expected)


def test_f7_is_made_of_the_others():
    view = view_of([*standing(3, 0), *standing(3.2, 1.2)])
    f1, f2, f3, f4, f5, f6, f7 = (make_method(f"f{i}", {}, "").describe([view]).features[:2] for i in range(1, 8))
    assert [f.shape for f in (f1, f2, f3, f5, f6)] == [(2, 3), (2, 121), (2, 121), (2, 11 * 11 * 35), (2, 640)]
    np.testing.assert_array_equal(f4, np.hstack([f1, f2, f3]))
    np.testing.assert_array_equal(f7, np.hstack([f4, f5, f6]))
    np.testing.assert_array_equal(f5.reshape(2, 121, 35).sum(axis=2), f3)
    points = world_points(view)
    one = esf(points[(points[:, 1] < 0.5) & (points[:, 2] > 0.12)])
    assert np.abs(f6 - one).sum(axis=1).min() < 0.12  # the box leaves out an arm


@pytest.mark.parametrize(("size", "shape"), [((1, 1, 1), (1, 0, 0)), ((1, 1, 0), (0, 1, 0)), ((1, 0, 0), (0, 0, 1))])
def test_gsf_of_a_ball_a_plane_and_a_line(size, shape):
    points = (np.random.default_rng(0).normal(size=(40_000, 3)) * size).astype(np.float32)
    ((count, *rest),) = gsf(points, np.array([(0, 30_000)]))
    axes = sum(size)
    from_median = {1: 0.798, 2: 1.253, 3: 1.596}[axes]  # the mean of a chi distribution
    assert count == 30_000
    np.testing.assert_allclose(rest, [*shape, axes**0.5, 1 + 2 / axes, from_median, size[2], 0.75], atol=0.08)


def moved(points, normals, rotation, shift):
    points = (points @ rotation.T + shift).astype(np.float32)
    order = points[:, 0].argsort()
    return points[order], (normals @ rotation.T).astype(np.float32)[order]


def test_sure_is_repeatable_under_rigid_motion():
    random, repeated, differences = np.random.default_rng(0), [], []
    for place in ((2.5, 0, 80), (3, 0.5, 10), (4, 0, 200)):
        cloud = low_cloud(lying(*place))
        before, described = interest_points(*cloud, 0.1), sure(*cloud, 0.1)
        assert len(before) >= 3
        for _ in range(10):
            rotation, shift = turn(*random.uniform(0, 360, 3)), random.uniform(-3, 3, 3)
            other = moved(*cloud, rotation, shift)
            gaps = np.linalg.norm((before @ rotation.T + shift)[:, None] - interest_points(*other, 0.1), axis=2)
            repeated += list(gaps.min(axis=1) < 0.03)
            differences += list(np.abs(described - sure(*other, 0.1)[gaps.argmin(axis=1)]).sum(axis=1))
    print(f"repeated {np.mean(repeated):.3f} of {len(repeated)}, median difference {np.median(differences):.3f}")
    assert np.mean(repeated) >= 0.9
    assert np.median(differences) < 0.3  # of a total of 6


def test_sure_finds_the_corners_of_a_cube_and_nothing_on_a_plane():
    u, v = np.mgrid[0.01:0.6:0.025, 0.01:0.6:0.025].reshape(2, -1)
    face = np.column_stack([u, v, 0 * u])
    points = np.vstack([np.roll(face, axis, axis=1) for axis in range(3)])
    normals = np.repeat([np.roll((0, 0, -1), axis) for axis in range(3)], len(face), axis=0)
    found = interest_points(*moved(points, normals, np.eye(3), 0), 0.1)
    assert np.linalg.norm(found, axis=1).min() < 0.08
    assert np.sort(found, axis=1)[:, 1].max() < 0.08  # the rest are on its edges
    assert not len(interest_points(*moved(face, normals[: len(face)], np.eye(3), 0), 0.1))
