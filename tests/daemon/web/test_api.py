import json
import math
import os
import signal

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.command import depthwatch, eventually

LINE = "[lines.middle]\npoints = [[6, 5.2], [6, 2.5]]\n"
ZONE = {"points": [[4.5, 2.5], [7.5, 2.5], [7.5, 5.2], [4.5, 5.2]]}


def test_a_saved_layout_applies_in_place_and_totals_follow_a_new_name(web, hall, mosquitto):
    mosquitto.start()
    messages = mosquitto.subscribe()
    web.start([hall / "west"], more=LINE, mqtt=f'url = "{mosquitto.url}"')
    children, line = web.daemon.children(), web.get("layout")["lines"]["middle"]
    eventually(lambda: len(web.daemon.events("crossing")) >= 2)
    status, saved = web.save(lines={"gate": line}, zones={"<script>": ZONE}, renamed={"lines": {"gate": "middle"}})
    assert status == 200 and list(saved["lines"]) == ["gate"]
    eventually(lambda: sum(event["line"] == "gate" for event in web.daemon.events("crossing")) >= 2)
    totals = [event["total_in"] + event["total_out"] for event in web.daemon.events("crossing")]
    assert totals == list(range(1, len(totals) + 1)) and web.daemon.children() == children
    assert [event["state"] for event in web.daemon.events("line")].count("counting") == 1
    assert (
        sum(it["lines"]["gate"][way] for it in web.get("today")["intervals"] for way in ("in", "out"))
        >= len(totals) - 2
    )
    eventually(lambda: web.get("now")["zones"]["<script>"]["count"])
    eventually(lambda: ("depthwatch/test/state/lines/middle", "") in messages)
    assert web.get("heat")["seconds"]

    layout = web.get("layout")
    web.daemon.site.write_text(text := web.daemon.site.read_text() + "\n# a colleague's note\n")
    status, answer = web.ask("/api/layout", "PUT", layout | {"lines": {}})
    assert status == 409 and "someone else" in answer["error"]
    status, answer = web.save(zones={"a/b": ZONE})
    assert status == 422 and "zones.a/b" in answer["error"] and web.daemon.site.read_text() == text


def test_metrics_tell_unknown_from_nobody_and_a_frozen_page_is_replaced(web, hall):
    web.start([hall / "west"], more=f"{LINE}[zones.'\"<script>\\']\npoints = {ZONE['points']}")

    def figure(name, **labels):
        families = text_string_to_metric_families(web.ask("/metrics")[1].decode())
        return next(it.value for family in families for it in family.samples if (it.name, it.labels) == (name, labels))

    eventually(lambda: figure("depthwatch_zone_people", zone='"<script>\\') > 0)
    eventually(lambda: figure("depthwatch_crossings_total", line="middle", direction="in") > 0)
    os.kill(web.daemon.children()["west"], signal.SIGSTOP)
    eventually(lambda: math.isnan(figure("depthwatch_zone_people", zone='"<script>\\')))
    assert math.isnan(figure("depthwatch_fallen"))
    eventually(lambda: web.get("now")["people"] is None)
    before = web.daemon.children()
    os.kill(before["page"], signal.SIGSTOP)
    assert web.get("now")["live"]  # the request waits for its successor
    assert web.daemon.children()["page"] != before["page"] and web.daemon.children()[""] == before[""]


@pytest.mark.slow
def test_calibrating_finds_the_poses_while_the_daemon_watches(web, tmp_path):
    depthwatch("simulate", "hall", "--frames", 200, "-o", tmp_path / "hall")
    web.start([tmp_path / "hall/west", tmp_path / "hall/east"])
    assert web.ask("/api/calibration", "POST", {"seconds": 19})[0] == 202
    assert web.ask("/api/calibration", "POST")[0] == 409
    done = eventually(lambda: web.get("now")["calibration"].get("results"), 400)
    print(json.dumps(done))
    assert done["west"]["pose"]["position"] == pytest.approx([2.4, 0.2, 2.6], abs=0.06)
    assert done["east"]["pose"]["position"] == pytest.approx([9.6, 0.2, 2.6], abs=0.06)
    assert [event["state"] for event in web.daemon.events("camera")].count("seeing") == 2
    assert web.save(poses={name: it["pose"] for name, it in done.items()})[0] == 200
