import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from depthwatch.daemon.hub.messages import KINDS, Packed, Tracks
from depthwatch.pipeline.alarms.rules import AlarmRules
from depthwatch.pipeline.counting.layout import Line, Zone
from depthwatch.pipeline.footprint import STANDING, Footprint
from depthwatch.pipeline.geometry import moved, rigid, turn
from depthwatch.pipeline.hub.echoes import Call, Echoes
from depthwatch.pipeline.hub.timeline import Timeline
from depthwatch.pipeline.hub.watch import HubWatch
from depthwatch.pipeline.site_watch import Brief

LINES = {f"x{x}": Line(points=[[x, 2], [x, -2]]) for x in (2, 5, 9)}
ZONES = {
    "near": Zone(points=[[0, -1], [3, -1], [3, 1], [0, 1]]),
    "far": Zone(points=[[8, -1], [11, -1], [11, 1], [8, 1]]),
}
SEEN = Footprint(-20, -20, np.full((40, 80), STANDING, np.uint8))  # x from -2 to 6


def reports(pose, people_at, seconds, run="a", clock=0.0, start=0.0):
    """Of a box that sees SEEN, with the true time of each."""
    for t in np.arange(start, seconds, 0.2).tolist():
        places = [(number, moved(np.linalg.inv(pose), np.array([x, y, 0]))) for number, (x, y) in people_at(t).items()]
        rows = [(n, round(100 * at[0]), round(100 * at[1]), 120, 0, 170, 0) for n, at in places if SEEN.at(at[None])[0]]
        yield t, Tracks(run=run, t=t + clock, time=0, tracks=rows).report()


def joined(poses, arrivals, until):
    watch, timeline, news, ids = HubWatch(poses, Brief(LINES, ZONES)), Timeline(poses, 0), [], set()
    for box in poses:
        watch.map(box, {"camera": SEEN})
    for now, box, report in [*sorted(arrivals, key=lambda it: it[0]), (until, None, None)]:
        for t, instant in timeline.instants(now):
            news += [{"t": t, "type": kind, **fields} for kind, fields in watch.update(t, instant)]
            ids |= {track.id for track in watch.tracks}
        if box:
            timeline.add(box, now, report)
    return news, ids


def abreast(t):
    return {1: (1.2 * t - 4, 0.4), 2: (1.2 * t - 4, -0.4)}


@given(st.integers(0, 999), st.floats(-5e4, 5e4), st.sampled_from([0, 0.2]), st.sampled_from([10, 12.8]))
def test_people_are_handed_over_once_whatever_the_network_and_the_clocks(seed, clock, delay, origin):
    """The second box faces the first. They overlap by 2 m, or leave a gap of 0.8 m."""
    random, poses = np.random.default_rng(seed), {"a": np.eye(4), "b": rigid(turn(180), (origin, 0, 0))}
    arrivals = [(t + 0.01, "a", report) for t, report in reports(poses["a"], abreast, 16)]
    for t, report in reports(poses["b"], abreast, 16, clock=clock):
        arrivals += [
            (t + delay + random.exponential(0.1), "b", report)
            for _ in range(random.choice([0, 1, 2], p=[0.03, 0.8, 0.17]))
        ]
    news, ids = joined(poses, arrivals, 17)
    assert sorted((it["line"], it["direction"]) for it in news if it["type"] == "crossing") == sorted(
        [(name, "in") for name in LINES] * 2
    )
    assert len(ids) == 2


def test_a_box_that_vanishes_leaves_its_area_unknown_and_never_empty():
    poses, standing = {"a": np.eye(4), "b": rigid(turn(0), (8, 0, 0))}, lambda t: {1: (1, 0), 2: (9.5, 0)}
    arrivals = [(t, "a", report) for t, report in reports(poses["a"], standing, 30)]
    first = list(reports(poses["b"], standing, 10, clock=500))
    arrivals += [(t, "b", report) for t, report in (*first, *reports(poses["b"], standing, 30, "again", -20, 20))]
    arrivals.append((25, "b", first[-1][1]))
    news, _ = joined(poses, arrivals, 30)
    counts = {
        zone: [it["count"] for it in news if it["type"] == "presence" and it.get("zone") == zone] for zone in ZONES
    }
    assert counts == {"near": [1], "far": [1, None, 1]}


@pytest.mark.parametrize("later", [0.05, 0.9, 8])
def test_replays_of_one_recording_stay_in_step(later):
    arrivals = [
        (t + delay, box, report._replace(replay=True))
        for box, delay in (("a", 0), ("b", later))
        for t, report in reports(np.eye(4), abreast, 10, clock=1e9)
    ]
    timeline = Timeline("ab", 0)
    for arrival, box, report in sorted(arrivals, key=lambda it: it[0]):
        timeline.add(box, arrival, report)
    assert timeline.streams["a"].offset == timeline.streams["b"].offset
    news, ids = joined({"a": np.eye(4), "b": np.eye(4)}, arrivals, 20)
    assert sum(it["type"] == "crossing" for it in news) == 4 and len(ids) == 2


def states(news):
    return [each.fields["state"] for each in news]


def test_one_fall_is_one_alarm_until_every_box_has_cleared_it():
    alarms, call = Echoes(AlarmRules(), "hub", Brief().shapes([]), "ab"), Call("a-1", "confirmed", 1, 1, True, False)
    assert states(alarms.hear(0, "a", [call])) == ["suspected", "confirmed"]
    assert states(alarms.command(1, "acknowledge", None)) == ["acknowledged"]
    assert states(alarms.hear(2, "b", [call._replace(name="b-1", x=1.6)])) == []
    assert sorted(alarms.owed(2)) == [("a", "acknowledge", "a-1"), ("b", "acknowledge", "b-1")]
    assert states(alarms.hear(3, "a", [call._replace(state="acknowledged")])) == []
    assert list(alarms.owed(3)) == [] and list(alarms.owed(5)) == [("b", "acknowledge", "b-1")]
    assert states(alarms.hear(6, "a", [call, call._replace(name="a-2", y=1.5)])) == [
        "confirmed",
        "suspected",
        "confirmed",
    ]
    assert states(alarms.hear(7, "a", [])) == ["cleared"] and len(alarms.open) == 1
    assert states(alarms.hear(8, "b", [])) == ["cleared"] and not alarms.open


SOUND = {
    "tracks": '{"run":"a","t":1.5,"time":9,"down":["c"],"tracks":[[1,20,30,0,0,170,0]],"origins":[[1,5,5]]}',
    "plan": f'{{"cameras":{{"c":{Packed(**SEEN._replace(cells=SEEN.cells[:3, :9]).packed()).model_dump_json()}}}}}',
}


@pytest.mark.parametrize("kind", SOUND)
@given(st.integers(0, 130), st.text('0123456789-e.,[]{}"=aN', max_size=12), st.integers(0, 3))
def test_a_damaged_message_is_used_or_refused(kind, at, junk, cut):
    try:
        message = KINDS[kind].model_validate_json(SOUND[kind][:at] + junk + SOUND[kind][at + cut :])
    except ValidationError:
        return
    watch = HubWatch({"a": np.eye(4)}, Brief(LINES, ZONES))
    if kind == "plan":
        watch.map("a", {name: it and it.footprint() for name, it in message.cameras.items()})
    assert watch.update(0.0, {"a": message.report() if kind == "tracks" else None})
