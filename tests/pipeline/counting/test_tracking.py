import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from depthwatch.pipeline.counting.assignment import assign
from depthwatch.pipeline.counting.tracker import Tracker
from depthwatch.pipeline.frames import Detection
from tests.scenes import box, view_of


@given(st.integers(0, 10**6), st.integers(0, 9), st.integers(0, 9))
def test_the_assignment_is_the_cheapest(seed, rows, width):
    random = np.random.default_rng(seed)
    costs = -random.random((rows, width)) * (random.random((rows, width)) < 0.5)
    starts = np.r_[0, np.cumsum(np.count_nonzero(costs, axis=1))].astype(np.int64)
    chosen = assign(starts, np.nonzero(costs)[1].copy(), costs[costs < 0], width)
    assert len(set(chosen[chosen >= 0])) == np.sum(chosen >= 0)
    assert costs[chosen >= 0, chosen[chosen >= 0]].sum() == pytest.approx(costs[linear_sum_assignment(costs)].sum())


@pytest.mark.parametrize("rate", [1, 3, 10, 30])
@given(seed=st.integers(0, 1000))
def test_people_who_pass_each_other_keep_their_tracks(rate, seed):
    random, tracker, ids = np.random.default_rng(seed), Tracker(), {1.6: set(), 1.85: set()}
    for t in np.arange(0, 8, 1 / rate):
        true = [(t - 4, 0, 1.6), (4.8 - 1.2 * t, 0.5, 1.85)]
        tracks = tracker.update(t, [Detection(*(person + random.normal(0, 0.025, 3)), 1) for person in true])
        for track in tracks:
            ids[1.6 if track.height < 1.72 else 1.85].add(track.id)
    assert sorted(map(sorted, ids.values())) == [[1], [2]]
    assert sorted(track.speed for track in tracks) == pytest.approx([1, 1.2], abs=0.3)


@pytest.mark.parametrize(("screen", "kept"), [(True, True), (False, False)])
def test_a_track_outlasts_being_hidden_but_not_being_gone(screen, kept):
    tracker, view = Tracker(), view_of(box((2, 0, 1.2), (0.1, 2, 2.4)) if screen else box((5, 0, 1.5), (0.1, 9, 3)))
    for t in np.arange(0, 7, 0.1):
        tracks = tracker.update(t, [Detection(3, 0, 1.7, 1)] * (not 1 < t < 6), [view])
    assert [track.id for track in tracks] == [1 if kept else 2]
    assert tracker.update(30, [], [view]) == []


def test_a_stray_sighting_is_no_track():
    tracker = Tracker()
    assert not any(tracker.update(step / 10, [Detection(1, 1, 1.7, 1)] * (step % 15 == 0)) for step in range(100))
