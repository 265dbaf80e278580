import numpy as np
import pytest

from depthwatch.models.loading import make_method
from tests.scenes import analysis_with, assert_found_at, box, lying, shoot, standing


def play(analysis, things, start, seconds):
    """A frame a second. Returns the last findings."""
    frames = [shoot(things, t) for t in range(7)]
    for t in range(start, start + seconds):
        findings = analysis.update(t, {"a": frames[t % 7]._replace(t=t)})
    return findings


def foreground_share(analysis, t):
    view = analysis.views(t)["a"]
    return np.mean(view.foreground & (view.depth < 4.2))  # the far floor flickers


@pytest.mark.parametrize("model", ["heads", "carvalho"])
def test_someone_who_stands_for_twenty_minutes_does_not_fade(model):
    analysis = analysis_with(model)
    play(analysis, [], 0, 3)
    play(analysis, standing(3, 0), 3, 2)
    at_first = foreground_share(analysis, 4)
    assert_found_at(play(analysis, standing(3, 0), 5, 1200)["people"], [(3, 0)])
    assert foreground_share(analysis, 1204) > 0.9 * at_first > 0.01


def test_someone_who_lies_for_twenty_minutes_does_not_fade():
    analysis = analysis_with("mounds")
    play(analysis, [], 0, 3)
    assert_found_at(play(analysis, lying(3, 0), 3, 1200)["fallen"], [(3, 0)], 0.6)


def test_moved_furniture_is_absorbed():
    analysis = analysis_with("heads")
    play(analysis, box((3, 1, 0.4), (0.6, 1, 0.8)), 0, 5)
    moved = box((3, -0.7, 0.4), (0.6, 1, 0.8))
    play(analysis, moved, 5, 5)
    assert foreground_share(analysis, 9) > 0.02
    play(analysis, moved, 10, 180)
    assert foreground_share(analysis, 189) < 0.01


def test_a_wall_that_seldom_answers_is_no_candidate():
    analysis, random = analysis_with("carvalho"), np.random.default_rng(0)
    for t in range(2):
        frame = shoot(box((4.5, 0, 0.9), (0.1, 2, 1.8)), t)
        frame.depth[np.kron(random.random((120, 160)) < 0.4, np.ones((2, 2), bool))] = 0
        analysis.update(t, {"a": frame})
    view = analysis.views(1)["a"]
    assert view.foreground[(view.depth > 4.2) & (view.depth < 5)].mean() > 0.3
    assert not len(make_method("f1", {}, "").describe([view]).places)


def test_someone_found_at_start_up_is_not_judged_by_a_background_that_holds_them():
    analysis = analysis_with("heads")
    scores = [analysis.update(t, {"a": shoot(standing(4.5, 0))})["people"].detections[0].score for t in range(3)]
    assert scores[0] == scores[1] == scores[2]


def test_no_empty_scene_is_needed():
    analysis = analysis_with("carvalho")
    play(analysis, standing(3, 0), 0, 2)
    assert_found_at(play(analysis, standing(3, 1), 2, 35)["people"], [(3, 1)])
    assert_found_at(play(analysis, standing(3, 0), 37, 1)["people"], [(3, 0)])
