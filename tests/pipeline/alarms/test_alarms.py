"""Every scene is rendered depth."""

from dataclasses import replace

import numpy as np
import pytest

from depthwatch.pipeline.counting.layout import Zone
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.geometry import camera_pose, turn
from depthwatch.pipeline.site_watch import Brief
from depthwatch.pipeline.watch import Watch
from depthwatch.tools.simulator import postures
from tests.scenes import CAMERA, ON_WALL, analysis_with, box, lying, posed, shoot, standing

ARMS = ((0, 10, 0, 10),) * 2
SITTING = postures.posture(turn(0, -10), ARMS, ((80, 8, 0, 2),) * 2, turn(0, 8))
KNEELING = postures.posture(np.eye(3), ARMS, ((0, 5, 0, 90),) * 2, toes=60)
CRAWLING = postures.posture(turn(0, 80), ((80, 8, 0, 0),) * 2, ((80, 5, 0, 90),) * 2, toes=60)
ON_A_CHAIR = postures.posture(np.eye(3), ARMS, ((88, 6, 0, 88),) * 2)
WALL = box((5.5, 0, 1.5), (0.1, 9, 3))


class Home:
    def __init__(self, brief=None, camera=CAMERA, pose=ON_WALL, furniture=()):
        self.watch = Watch(analysis_with("heads", "mounds", camera=camera), brief or Brief())
        self.t, self.pose, self.news, self.furniture = 0.0, pose, [], [*WALL, *furniture]

    def show(self, things, seconds, rate=4, **changes):
        """Returns the new states."""
        frames, before = (
            [shoot([*self.furniture, *things], t, self.pose)._replace(**changes) for t in range(3)],
            len(self.news),
        )
        for step in range(round(seconds * rate)):
            self.t += 1 / rate
            self.news += self.watch.update(self.t, {"a": frames[step % 3]._replace(t=self.t)})
        return [it.fields.get("reason", it.fields["state"]) for it in self.news[before:] if it.type == "fall"]

    def fail(self, seconds):
        self.t += seconds
        return [it.fields["state"] for it in self.watch.update(self.t, {"a": None}) if it.type == "fall"]

    def fall(self):
        assert self.show([], 1) + self.show(standing(3, 0), 2) == []
        assert self.show(lying(3, 0), 6) == ["suspected", "confirmed"]
        return self

    def command(self, command, name=None):
        return [it.fields["state"] for it in self.watch.alarms.command(self.t, command, name)]


@pytest.mark.parametrize("rate", [1, 30])
def test_one_fall_is_one_alarm_that_clears_when_they_stand(rate):
    home = Home()
    home.show([], 2, rate)
    assert home.show(lying(3, 0), 7, rate) == ["suspected", "confirmed"]
    assert home.show(standing(3, 0), 5, rate) == ["upright"]
    assert len({it.fields["alarm"] for it in home.news if it.type == "fall"}) == 1


def test_it_clears_when_the_place_is_empty_and_not_for_a_bag():
    assert Home().fall().show(box((3.3, 0.6, 0.12), (0.3, 0.25, 0.24)), 4) == ["empty"]


def test_it_clears_when_they_sit_on_a_chair():
    home = Home(furniture=box((3.7, 0, 0.22), (0.45, 0.45, 0.44))).fall()
    assert home.show(posed(ON_A_CHAIR, 3.7, 0, 180, on=0.44, seated=True), 5) == ["upright"]


@pytest.mark.parametrize("posture", [SITTING, KNEELING, CRAWLING], ids=["sitting", "kneeling", "crawling"])
@pytest.mark.parametrize("heading", [0, 90, 180])
def test_staying_low_never_clears_it(posture, heading):
    assert set(Home().fall().show(posed(posture, 3.1, 0.1, heading), 150, rate=1)) == {"confirmed"}


def test_crawling_out_of_view_does_not_clear_it():
    home = Home().fall()
    for y in np.arange(0, 3.2, 0.15):
        assert home.show(posed(CRAWLING, 3, y, 90), 0.5) == []
    assert home.show([], 20) == []


def test_helpers_and_screens_and_failures_do_not_clear_it():
    home = Home().fall()
    for x in (1.9, 2.1, 2.3):
        assert home.show([*lying(3, 0), *standing(x, 0), *standing(x, 0.5), *standing(x, -0.5)], 4) == []
    assert home.show([*lying(3, 0), *box((1.8, 0, 1), (0.1, 2.5, 2))], 10) == []
    assert home.show([*posed(SITTING, 3, 0, 90), *standing(2.5, 0)], 10) == []
    assert home.fail(20) == [] and home.fail(3600) == ["confirmed"]
    assert home.show([], 4) == ["empty"]


def test_it_repeats_until_acknowledged_and_again_after_ten_minutes():
    home = Home().fall()
    assert home.show(lying(3, 0), 125, rate=1) == ["confirmed"] * 2
    assert home.command("acknowledge") == ["acknowledged"] and home.command("acknowledge") == []
    assert home.show(lying(3, 0), 598, rate=0.5) == []
    assert home.show(lying(3, 0), 4) == ["confirmed"]
    assert home.command("clear") == ["cleared"] and home.show(lying(3, 0), 30) == []
    with pytest.raises(InputError, match="no open alarm"):
        home.command("clear", "alarm-1")
    assert home.show([], 3) + home.show(lying(3, 0), 6) == ["suspected", "confirmed"]


@pytest.mark.parametrize("heading", [0, 90, 180])
def test_someone_who_falls_and_stays_sitting_raises_one(heading):
    home = Home()
    home.show([], 1), home.show(standing(3, 0), 2)
    assert home.show(posed(SITTING, 3, 0, heading), 10) == ["suspected", "confirmed"]


def test_someone_who_kneels_or_leaves_a_box_raises_none():
    for things in (posed(KNEELING, 3, 0, 90), [*box((3, 0, 0.35), (0.4, 0.3, 0.7)), *standing(3.4, 0.5)]):
        home = Home()
        home.show([], 1), home.show(standing(3, 0), 2)
        assert "confirmed" not in home.show(things, 30)


@pytest.mark.parametrize("kind", ["rest", "ignore"])
def test_lying_is_normal_in_a_marked_place(kind):
    home = Home(Brief(zones={"mat": Zone(points=[[2, -1], [4, -1], [4, 1], [2, 1]], kind=kind)}))
    assert home.show([], 1) + home.show(standing(3, 0), 2) + home.show(lying(3, 0), 10) == []
    home.show(standing(3, 0), 2)
    assert len(home.watch.tracks) == (kind == "rest")


@pytest.mark.parametrize(("things", "expected"), [(lying(3, 0), ["confirmed"]), ([], ["confirmed", "empty"])])
def test_an_alarm_from_before_a_restart(things, expected):
    home = Home()
    home.watch.alarms.restore(
        0, "old", {"x": 3, "y": 0, "state": "confirmed", "located": True, "test": False, "repeat": 0}, 5
    )
    assert home.show(things, 20) == expected


def robot():
    home = Home(camera=replace(CAMERA, mount="moving"), pose=camera_pose((0.8, 0, 1.3), 0, 22))
    assert home.show(lying(3, 0), 1.25) == ["suspected"]
    return home


def look(home, yaws, things):
    news = []
    for yaw in yaws:
        home.pose = camera_pose((0.8, 0, 1.3), yaw, 22)
        news += home.show(things, 0.25)
    return news


def test_a_robot_joins_its_passes_and_clears_only_an_empty_place():
    home = robot()
    assert look(home, [50, *[100] * 200, 50], lying(3, 0)) == []
    assert look(home, [0] * 5, lying(3, 0)) == ["confirmed"]
    assert look(home, [50, *[100] * 40, 50], []) == []
    assert look(home, [0] * 12, posed(SITTING, 3.3, 0.2, 90)) == []
    assert look(home, [0] * 12, []) == ["empty"]
    cells = np.concatenate([it.fields["cells"] for it in home.news if it.type == "inspected"])
    assert [0.75, 2.25] in cells.tolist() and cells[:, 0].min() > -1.5 and np.hypot(*(cells - (0.8, 0)).T).max() <= 3


@pytest.mark.parametrize("gap", [{"located": False}, {"pose": camera_pose((9, 9, 1.3), 0, 22)}])
def test_a_robot_that_lost_its_pose_clears_only_by_command(gap):
    home = robot()
    assert home.show(lying(3, 0), 2) == ["confirmed"]
    assert home.show([], 0.25, **gap) + home.show([], 20) == []
    assert home.command("clear") == ["cleared"]
