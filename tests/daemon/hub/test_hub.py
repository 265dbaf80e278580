import json
import re
import subprocess
import time
import tomllib
from pathlib import Path

import numpy as np
import pytest

from depthwatch.daemon.health.report import judge
from depthwatch.pipeline.geometry import pose_keys, rigid, turn
from depthwatch.tools.box_status import details
from depthwatch.tools.simulator.hall import CAMERAS, SHAPES
from tests.command import DEPTHWATCH, depthwatch, eventually, json_lines, refusal
from tests.daemon.hub.conftest import last
from tests.daemon.web.conftest import Web

RULES = re.search(r"```\n(# acl_file.*?)```", (Path(__file__).parents[3] / "docs/hub.md").read_text(), re.S)[1]


@pytest.mark.parametrize("name", ["hall-one", pytest.param("hall-file", marks=pytest.mark.slow)])
def test_two_boxes_that_replay_one_crowd_count_it_once(real, site, name):
    truth = json.loads((real / "crowd" / name / "crossings.json").read_text())
    site.mosquitto.start()
    hub = site.hub({"a": "", "b": ""}, f"[lines.aisle]\npoints = {truth['line']}")
    boxes = [site.box("a", [real / "crowd" / name]), time.sleep(2) or site.box("b", [real / "crowd" / name])]
    assert [box.process.wait(300) for box in boxes] == [0, 0]
    eventually(lambda: {last(hub, "box", "box", name).get("problem") for name in "ab"} == {"silent"})
    total = hub.events("crossing")[-1]
    assert (total["total_in"], total["total_out"]) == (truth["to_left"], truth["to_right"])


def test_a_fall_that_two_boxes_see_is_one_alarm_under_the_documented_rules(site, tmp_path):
    depthwatch("simulate", "hall", "--frames", 130, "-o", tmp_path / "hall")
    for name in ("west", "east"):  # only the seconds in which they lie there
        index = tmp_path / "hall" / name / "depth.txt"
        index.write_text("".join(index.read_text().splitlines(True)[100:]))
    (tmp_path / "users").write_text("".join(f"{name}:secret\n" for name in ("west", "east", "hub")))
    subprocess.run(["mosquitto_passwd", "-U", tmp_path / "users"], check=True)
    (tmp_path / "rules").write_text(RULES)
    (tmp_path / "password").write_text("secret")
    site.mosquitto.start(f"password_file {tmp_path}/users\nacl_file {tmp_path}/rules\nlog_type error")

    def login(name):
        return f'username = "{name}"\npassword_file = "../password"'

    hub = site.hub({"west": "", "east": ""}, f"{SHAPES}[web]\nport = 0", login("hub"))
    boxes = [
        site.box(it, [tmp_path / "hall" / it], mqtt=login(it), loop=True, more="[alarms]\nconfirm_s = 1")
        for it in ("west", "east")
    ]

    def states(daemon):
        return [event["state"] for event in daemon.events("fall")]

    eventually(lambda: all("confirmed" in states(it) for it in (*boxes, hub)))
    eventually(lambda: last(hub, "presence", "zone", "centre").get("count") is not None)
    (alarm,) = json_lines(depthwatch("alarm", hub.site, "acknowledge", "all"))
    eventually(lambda: all("acknowledged" in states(it) for it in (*boxes, hub)))

    heard = site.mosquitto.subscribe(lambda client: client.username_pw_set("hub", "secret"), "depthwatch/#")
    site.mosquitto.subscribe(lambda client: client.username_pw_set("west", "secret"), "depthwatch/west/commands")
    west = site.mosquitto.clients[-1]
    for topic in ("east/tracks", "east/commands", "hub/commands", "west/tracks", "west/plan"):
        west.publish(f"depthwatch/{topic}", "x" * (200_000 if topic == "west/tracks" else 1), qos=1)
    eventually(lambda: ("depthwatch/west/plan", "x") in heard)
    assert {topic for topic, text in heard if text.startswith("x")} == {
        "depthwatch/west/tracks",
        "depthwatch/west/plan",
    }

    web = Web(hub)
    web.port = int(re.search(r"The page is at .*:(\d+)/", hub.errors.read_text())[1])
    assert eventually(lambda: (count := web.get("health")["boxes"]["west"]["dropped"]) > 1 and count) == 2
    assert set(web.get("plan")["boxes"]) == {"west", "east"} and web.get("now")["fallen"]
    boxes[1].process.kill()
    eventually(lambda: last(hub, "presence", "zone", "centre")["count"] is None)
    eventually(lambda: "box east: silent" in judge(web.get("health"))[1])
    eventually(lambda: any("box west: OK: 1 of 1" in line for line in details(web.get("health"))))

    hub.process.kill()
    hub.process.wait()
    before = len(hub.events("box"))
    hub = site.hub({"west": "", "east": ""}, SHAPES, login("hub"))
    eventually(lambda: ("west", "seeing") in [(it["box"], it["state"]) for it in hub.events("box")[before:]])
    depthwatch("alarm", hub.site, "clear", alarm["alarm"])
    eventually(lambda: "cleared" in states(boxes[0]) and "cleared" in states(hub))
    assert states(hub) == ["suspected", "confirmed", "acknowledged", "cleared"]


@pytest.mark.slow
def test_calibrate_places_a_box_whose_frame_is_turned(site, tmp_path):
    depthwatch("simulate", "hall", "--frames", 400, "-o", tmp_path / "hall")
    site.mosquitto.start()
    hub, place = site.hub({"west": "", "east": "# a comment", "absent": ""}), rigid(turn(70), (9, -2, 0))
    keys = "\n".join(f"{key} = {value}" for key, value in pose_keys(np.linalg.inv(place) @ CAMERAS["east"]).items())
    site.box("west", [tmp_path / "hall/west"])
    site.box("east", [tmp_path / "hall/east"], more=keys)
    result = subprocess.run(
        [hub.process.args[0], "calibrate", hub.site, "--seconds", "40"], capture_output=True, text=True
    )
    print(result.stdout)
    assert (
        result.returncode == 1 and "absent: no tracks came" in result.stderr and "# a comment" in hub.site.read_text()
    )
    east = tomllib.loads(hub.site.read_text())["boxes"]["east"]
    assert east["position"] == pytest.approx([9, -2], abs=0.15) and east["yaw"] == pytest.approx(70, abs=1.5)


@pytest.mark.parametrize("cause", ["cannot connect", "refused (Not authorized)"])
def test_calibrate_blames_the_broker_and_not_the_boxes(mosquitto, tmp_path, cause):
    if "refused" in cause:
        mosquitto.start("allow_anonymous false")
    (tmp_path / "site.toml").write_text(f'name = "hub"\n[boxes.a]\n[mqtt]\nurl = "{mosquitto.url}"')
    command = [DEPTHWATCH, "calibrate", tmp_path / "site.toml", "--seconds", "2"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1 and f"{mosquitto.url}: {cause}" in result.stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[boxes.a]", "needs an [mqtt]"),
        ('[boxes.a]\n[cameras.b]\nsource = "realsense:1"', "in place of cameras"),
        ('[boxes.hub]\n[mqtt]\nurl = "mqtt://127.0.0.1"', "none of its boxes"),
        ("[boxes.a]\nposition = [1, 2, 3]", "on the floor"),
    ],
)
def test_a_wrong_hub_is_refused(tmp_path, text, cause):
    (tmp_path / "site.toml").write_text(f'name = "hub"\n{text}')
    assert cause in refusal("check", tmp_path / "site.toml")
