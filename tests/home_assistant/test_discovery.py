"""Needs HASS_PYTHON: a Python in which homeassistant, paho-mqtt and aiohasupervisor are installed."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from depthwatch.tools.bench.rig import free_port
from tests.command import depthwatch, eventually
from tests.daemon.web.conftest import Web

SHAPES = """[lines."front door {{ 1 }}"]
points = [[5, 6], [5, 2.5]]
[zones.tills]
points = [[3, 2.5], [7, 2.5], [7, 5], [3, 5]]
kind = "queue"
max_length = 1
"""


@pytest.mark.slow
@pytest.mark.skipif("HASS_PYTHON" not in os.environ, reason="HASS_PYTHON is not set")
def test_home_assistant_shows_the_site_and_a_fall(daemon, mosquitto, tmp_path):
    depthwatch("simulate", "hall", "--frames", 190, "-o", tmp_path / "hall")
    mosquitto.start()
    web = Web(daemon)
    arguments = map(str, (Path(__file__).with_name("inside.py"), tmp_path, mosquitto.port, free_port()))

    def states():
        return json.loads((tmp_path / "states.json").read_text()) if (tmp_path / "states.json").exists() else {}

    with subprocess.Popen([os.environ["HASS_PYTHON"], *arguments]) as hass:
        try:
            eventually((tmp_path / "states.json").exists)
            web.start([tmp_path / "hall/west", tmp_path / "hall/east"], more=SHAPES, mqtt=f'url = "{mosquitto.url}"')
            eventually(lambda: states().get("binary_sensor.test_fall") == "off")
            eventually(lambda: states()["binary_sensor.test_fall"] == "on")
            print(json.dumps(shown := states(), indent=1))
            assert int(shown["sensor.test_front_door_1_in"]) > 0 and int(shown["sensor.test_tills_people"]) > 0
            assert shown["sensor.test_west_health"] == "seeing" and "sensor.test_tills_predicted_wait" in shown
            (tmp_path / "press").write_text("button.test_acknowledge_falls")
            eventually(lambda: "acknowledged" in [event["state"] for event in daemon.events("fall")])
            assert web.save(zones={})[0] == 200
            eventually(lambda: not any("tills" in name for name in states()))
            assert int(states()["sensor.test_front_door_1_in"]) > 0
            daemon.process.kill()
            eventually(lambda: states()["binary_sensor.test_fall"] == "unavailable")
        finally:
            hass.kill()
