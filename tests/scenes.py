"""Small simulated scenes in which it is known who is where."""

from functools import cache

import numpy as np

from depthwatch.models.choice import model_path
from depthwatch.models.loading import load_detector
from depthwatch.pipeline.analysis import Analysis
from depthwatch.pipeline.fallen.normals import normals_of
from depthwatch.pipeline.feed import Feed
from depthwatch.pipeline.frames import Camera, Frame
from depthwatch.pipeline.geometry import camera_pose, rigid
from depthwatch.pipeline.grid import Scratch, grid_over
from depthwatch.pipeline.voxels import voxelise
from depthwatch.tools.simulator import postures
from depthwatch.tools.simulator.actors import Person, act, random_person
from depthwatch.tools.simulator.body import BONES
from depthwatch.tools.simulator.library import Library
from depthwatch.tools.simulator.mesh import blob
from depthwatch.tools.simulator.render import Canvas, Thing
from depthwatch.tools.simulator.sensor import Sensor, sense

CAMERA = Camera(320, 240, 285.0, 285.0, 159.5, 119.5)
ON_WALL = camera_pose((0, 0, 2.4), 0, 28)


def box(centre, size):
    return [Thing(blob((0, 0, 0), size), rigid(np.eye(3), centre), np.zeros(4))]


@cache
def _adult():
    person = random_person(np.random.default_rng(1), Library(), adult=True)
    body = person.body.reshaped(np.full(3, 1.72 / person.body.stature), np.zeros(BONES))
    return Person(body, np.zeros(4), [])


def posed(posture, x, y, heading, **more):
    return act(_adult(), posture, np.array([x, y]), heading, **more).things


def standing(x, y, heading=180):
    return act(_adult(), postures.walking(0, 0), np.array([x, y]), heading).things


def lying(x, y, heading=80):
    return act(_adult(), postures.lying(np.random.default_rng(0), _adult().body), np.array([x, y]), heading).things


def shoot(things=(), t=0.0, pose=ON_WALL, camera=CAMERA):
    canvas = Canvas(camera, pose)
    for thing in [*box((0, 0, -0.05), (40, 40, 0.1)), *things]:
        canvas.draw(thing)
    return Frame(t, sense(canvas, Sensor(blob_holes=0.05), np.random.default_rng(round(t * 100))), pose)


def view_of(things, pose=ON_WALL, camera=CAMERA):
    feed = Feed(camera)
    feed.take(shoot(things, 0.0, pose, camera))
    return feed.view(0.0)


def low_cloud(things):
    """The centres and normals of the voxels above the floor, sorted by x."""
    views = [view_of(things)]
    voxels = voxelise(views, grid_over(views, 0.03, 0.03, 0.08, 0.6), False, Scratch())
    order = voxels.centres[:, 0].argsort()
    normals = normals_of(views, voxels, order)
    return voxels.centres[order][normals.any(axis=1)], normals[normals.any(axis=1)]


def analysis_with(*models, cameras=("a",), camera=CAMERA):
    detectors = [load_detector(model_path(name)) for name in models]
    return Analysis.of({detector.method.job: detector for detector in detectors}, dict.fromkeys(cameras, camera))


def assert_found_at(finding, places, within=0.3):
    found = sorted((person.x, person.y) for person in finding.detections)
    assert len(found) == len(places), found
    for place in places:
        assert min(np.hypot(*np.subtract(place, other)) for other in found) < within, found
