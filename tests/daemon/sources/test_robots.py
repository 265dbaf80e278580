import json
import math
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from depthwatch.daemon.feeder import Feeder
from depthwatch.daemon.sources.feed import FedCamera
from depthwatch.daemon.sources.kinds import CameraTrouble
from depthwatch.daemon.sources.odometry import Odometry, Reading
from depthwatch.daemon.sources.options import SourceOptions
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.geometry import camera_pose, rigid, turn
from tests.command import eventually
from tests.scenes import lying, shoot

LENS, MOUNTING = (285, 285, 159.5, 119.5), camera_pose((0.1, 0, 1.3), 0, 25)
EXAMPLES = Path(__file__).parents[3] / "docs/examples"


@pytest.mark.parametrize("skew", [0, 3600, -2])
def test_odometry_is_matched_by_time(skew):
    """At 1 m/s, and turning through the half turn. Messages take 80 ms, which only a shared clock can show."""
    odometry = Odometry()
    for t in np.arange(10, 12.01, 0.05):
        reading = Reading(time=1e9 + t + skew, x=t, y=0, yaw=math.remainder(t - 11.5 + math.pi, math.tau))
        odometry.add(reading, 1e9 + t + 0.08, t + 0.08)
    for t in (11.52, 12.15):
        then = t - 0.08 * bool(skew)
        expected = rigid(turn(math.degrees(then - 11.5) + 180), (then, 0, 0))
        np.testing.assert_allclose(odometry.robot_at(t), expected, atol=0.005)
    assert odometry.robot_at(13) is None


def test_a_fall_is_in_the_robots_frame_until_there_is_odometry(daemon, mosquitto, tmp_path):
    mosquitto.start()
    mosquitto.subscribe()
    site = (
        '[cameras.head]\nsource = "feed:head"\nposition = [0.1, 0, 1.3]\npitch = 22\n[robot]\nodometry_topic = "odom"'
    )
    daemon.start([], more=site, mqtt=f'url = "{mosquitto.url}"')
    depth, feeder = shoot(lying(2.5, 0), pose=MOUNTING).depth, Feeder(tmp_path / "head")

    def fall_near(x, y, odometry=None):
        if odometry:
            mosquitto.clients[0].publish("odom", json.dumps({"time": time.time(), **odometry}))
        feeder.send(depth / 1000, LENS, 1.0)
        return [it for it in daemon.events("fall") if math.dist((it["x"], it["y"]), (x, y)) < 0.5]

    assert eventually(lambda: fall_near(2.5, 0))[0]["located"] is False
    assert eventually(lambda: fall_near(10, 22.5, {"x": 10, "y": 20, "yaw": math.pi / 2}))[0]["located"] is True


def test_the_examples_run(daemon, hall, tmp_path):
    daemon.start([], more='[cameras.head]\nsource = "feed:head"')
    eventually(lambda: daemon.state("head"))
    subprocess.run([sys.executable, EXAMPLES / "feed.py", hall / "west", tmp_path / "head"], check=True)
    eventually(lambda: any(event["count"] for event in daemon.events("presence")))
    assert "people:" in subprocess.check_output([sys.executable, EXAMPLES / "analyse.py", hall / "west"], text=True)


@pytest.fixture(scope="module")
def fed(tmp_path_factory):
    path = tmp_path_factory.mktemp("feed") / "head"
    options, feeder = SourceOptions(source=f"feed:{path}"), Feeder(path)
    assert not feeder.send(np.ones((240, 320), np.uint16), LENS, 0.001)
    with pytest.raises(CameraTrouble, match="nothing is feeding"):
        FedCamera(options)
    assert feeder.send(np.ones((240, 320), np.uint16), LENS, 0.001)
    camera = FedCamera(options)
    assert camera.read(0) and path.stat().st_mode & 0o777 == 0o660
    return camera, feeder, path


def test_a_feed_gives_the_newest_frame_and_never_blocks_its_sender(fed):
    camera, feeder, _ = fed
    taken = [value for value in range(1, 2000) if feeder.send(np.full((240, 320), value, ">u2"), LENS, 0.001, MOUNTING)]
    frame = camera.read(0)
    assert len(taken) < 1999 and frame.depth[0, 0] == taken[-1] and np.array_equal(frame.pose, MOUNTING)


@given(st.binary(max_size=30), st.sampled_from([2 * MOUNTING, MOUNTING.T, rigid(np.eye(3), (0, 0, 1300))]))
def test_a_bad_frame_is_dropped(fed, junk, pose):
    camera, feeder, path = fed
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link:
        link.sendto(junk, str(path))
    assert camera.read(0) is None
    assert feeder.send(np.ones((240, 320), np.uint16), LENS, 0.001, pose) and camera.read(0) is None


def test_a_feed_replaces_no_file(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(InputError, match="another file"):
        FedCamera(SourceOptions(source=f"feed:{tmp_path}/notes"))
    assert (tmp_path / "notes").read_text() == "mine"
