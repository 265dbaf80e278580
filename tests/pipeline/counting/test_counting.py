from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from depthwatch.pipeline.counting.counter import SiteCounter
from depthwatch.pipeline.counting.layout import Line, Zone
from depthwatch.pipeline.counting.shapes import Shapes
from depthwatch.pipeline.counting.tracker import Tracker
from depthwatch.pipeline.frames import Camera, Detection
from depthwatch.pipeline.geometry import camera_pose
from depthwatch.pipeline.view import blank_view

SQUARE = [[0, 0], [4, 0], [4, 2], [0, 2]]


def overhead(x):
    view = blank_view(Camera(64, 64, 16, 16, 32, 32))
    view.pose[:], view.depth[:] = camera_pose((x, 0, 5), 0, 90)[:3], 5
    return view


VIEWS = {"near": overhead(1), "far": overhead(30)}


def run(people_at, seconds, lines=None, zones=None, down=lambda t: []):
    tracker, counter, news = Tracker(), SiteCounter(lines or {}, zones or {}, 1.4, {}), []
    for t in np.arange(0, seconds, 0.1).tolist():
        views = {name: view for name, view in VIEWS.items() if name not in down(t)}
        tracks = tracker.update(t, [Detection(*person, 1) for person in people_at(t)], views.values())
        news += [{"t": t, "type": kind, **fields} for kind, fields in counter.update(t, tracks, views, down(t))]
    return news, counter


def of(kind, news, *keys):
    return [tuple(each[key] for key in keys) for each in news if each["type"] == kind]


def walker(*corners, height=1.7):
    """At 1 m/s."""
    marks = np.r_[0, np.cumsum(np.linalg.norm(np.diff(corners, axis=0), axis=1))]
    return lambda t: [(*(np.interp(t, marks, axis) for axis in np.transpose(corners)), height)]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ([(1, -1), (1, 1)], ["in"]),
        ([(1, 1), (1, -1), (1, 1)], ["out", "in"]),
        ([(1, -1), *[(1, 0.1), (1, -0.1)] * 5, (1, 1)], ["in"]),
        ([(1, -0.2), (1, 0.1), (1, -1)], []),
        ([(3, -1), (3, 1), (3, -1)], []),
        ([(1, -1), (1, 1), (3, 1), (3, -1), (1, -1), (1, 1)], ["in", "in"]),
    ],
)
def test_a_line_is_a_segment_with_a_margin(path, expected):
    news, _ = run(walker(*path), 14, {"door": Line(points=[[0, 0], [2, 0]])})
    assert of("crossing", news, "direction") == [(way,) for way in expected]


def test_a_polyline_counts_once_through_its_corner_and_knows_a_child():
    news, _ = run(walker((1, -1), (1, 3), height=1.2), 5, {"v": Line(points=[[0, 0], [1, 1], [2, 0]])})
    assert of("crossing", news, "direction", "person") == [("in", "child")]


@given(st.lists(st.tuples(st.integers(-2, 6), st.integers(-2, 4)), min_size=1, max_size=12))
def test_a_walk_that_ends_where_it_began_leaves_a_ring_as_often_as_it_enters(path):
    moves = [(*a, *b) for a, b in zip(path, [*path[1:], path[0]], strict=True)]
    assert sum(net for _, _, net in Shapes([[*SQUARE, SQUARE[0]]], False).crossed(moves)) == 0


@given(st.floats(-1, 5), st.floats(-1, 3))
def test_how_far_inside_a_zone(x, y):
    ((_, _, depth),) = Shapes([SQUARE], True).around([(x, y)], 9)
    outside = np.hypot(max(-x, x - 4, 0), max(-y, y - 2, 0))
    assert depth == pytest.approx(-outside or min(x, 4 - x, y, 2 - y), abs=1e-6)


def test_a_zone_gives_occupancy_and_dwell():
    news, counter = run(walker((-2, 1), (6, 1)), 10, zones={"shop": Zone(points=SQUARE)})
    assert of("presence", news, "count") == [(0,), (1,), (0,)]
    assert of("visit", news, "dwell") == [(pytest.approx(4, abs=0.2),)]
    watched = counter.take_watched()
    assert watched["occupied"]["shop"] == pytest.approx(4, abs=0.2)
    assert watched["heat"].total() == pytest.approx(9.7, abs=0.2)


def test_only_a_camera_that_covers_a_shape_makes_it_unknown():
    def down(t):
        return ["far"] if 2 <= t < 4 else ["near"] if 6 <= t < 8 else []

    lines = {"door": Line(points=[[0, 0], [2, 0]]), "unwatched": Line(points=[[15, 0], [16, 0]])}
    news, counter = run(lambda t: [(1, 1, 1.7)], 10, lines, {"shop": Zone(points=SQUARE)}, down)
    assert of("presence", news, "count") == [(1,), (None,), (1,)]
    assert [state for line, state in of("line", news, "line", "state") if line == "door"] == [
        "counting",
        "unknown",
        "counting",
    ]
    assert counter.take_watched()["lines"] == pytest.approx(Counter(door=7.9, unwatched=0))


def test_a_queue_whose_members_are_hidden_in_turn():
    """One joins every 5 s and waits 40 s. After 100 s nobody joins."""

    def people_at(t):
        places = ((number, (t - 5 * number) / 10) for number in range(20))
        return [
            (x, 0.5 + n % 2, 1.6 + n % 3 / 10) for n, x in places if -1 < x < 5 and not (n % 4 == 0 and 1.8 < x < 2.1)
        ]

    news, _ = run(people_at, 150, zones={"tills": Zone(points=SQUARE, kind="queue", max_length=5)})
    steady = [each for each in news if each["type"] == "queue" and each["t"] < 95][-1]
    assert steady["length"] == pytest.approx(8, abs=1) and steady["throughput"] == pytest.approx(12, abs=0.5)
    assert steady["wait"] == pytest.approx(40, rel=0.05) and steady["predicted_wait"] == pytest.approx(40, rel=0.15)
    assert of("limit", news, "state") == [("above",), ("below",)]
    assert of("queue", news, "length", "predicted_wait")[-1] == (0, 0)
    assert all(dwell == pytest.approx(40, abs=6) for (dwell,) in of("visit", news, "dwell"))
