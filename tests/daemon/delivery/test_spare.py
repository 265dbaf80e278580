import shutil

import pytest

from depthwatch.daemon.delivery.outputs import Outputs
from depthwatch.daemon.signals import Signal
from depthwatch.daemon.site import Site
from depthwatch.pipeline.frames import News
from tests.command import depthwatch, eventually, json_lines

FALL = {"alarm": "a-1", "x": 1.0, "y": 2.0, "located": True, "test": False, "repeat": 0}
DAMAGE = {
    "overwritten": lambda data: b"rubbish" * 999,
    "emptied": lambda data: b"",
    "cut short": lambda data: data[:5000],
    "its last page zeroed": lambda data: data[:-4096] + bytes(4096),
}


def outputs_in(folder):
    folder.mkdir(exist_ok=True)
    shapes = {"cameras": {"a": {"source": "a"}}, "lines": {"door": {"points": [[0, 0], [1, 0]]}}}
    places = {"state_dir": str(folder), "log": {"path": str(folder / "log")}}
    outputs = Outputs(Site.model_validate({"name": "a", **shapes, **places}), fast=False)
    outputs.advance(0)
    return outputs


def close(outputs):
    outputs.close(Signal(), finished=False, hurried=True)


@pytest.fixture
def used(tmp_path):
    """The state of a site that has counted three people in, and has an open alarm."""
    outputs = outputs_in(tmp_path)
    outputs.write(News("fall", FALL | {"state": "confirmed"}))
    outputs.pump()
    for _ in range(3):
        outputs.write(News("crossing", {"line": "door", "direction": "in"}))
    close(outputs)
    return outputs.ledger.state


@pytest.mark.parametrize("damage", DAMAGE)
def test_totals_and_alarms_outlive_a_damaged_outbox(tmp_path, used, damage):
    (tmp_path / "outbox.sqlite").write_bytes(DAMAGE[damage]((tmp_path / "outbox.sqlite").read_bytes()))
    close(outputs := outputs_in(tmp_path))
    assert outputs.ledger.totals("door") == {"in": 3, "out": 0} and outputs.ledger.alarms == used["alarms"] != {}
    close(again := outputs_in(tmp_path))
    assert again.ledger.totals("door")["in"] == 3 and again.ledger.state["box"] == used["box"]
    types = [it["type"] for it in json_lines((tmp_path / "log").read_text()) if it["type"] != "summary"]
    assert types == ["fall", *["crossing"] * 3, "loss"]


@pytest.mark.parametrize("spoil_both", [False, True])
def test_a_deleted_outbox_or_a_damaged_spare_starts_from_nothing(tmp_path, used, spoil_both):
    (tmp_path / "outbox.sqlite").unlink()
    for name in ("outbox.sqlite", "spare.json") if spoil_both else ():
        (tmp_path / name).write_bytes(b"\xff\0" * 999)
    close(outputs := outputs_in(tmp_path))
    assert outputs.ledger.totals("door")["in"] == 0 and not outputs.ledger.alarms


def test_a_cleared_alarm_leaves_the_spare_at_once(tmp_path, used):
    outputs = outputs_in(tmp_path)
    outputs.pump()
    outputs.write(News("fall", FALL | {"state": "cleared"}))
    outputs.pump()
    (crashed := tmp_path / "crashed").mkdir()
    shutil.copy(tmp_path / "spare.json", crashed)
    (crashed / "outbox.sqlite").touch()
    close(outputs)
    close(outputs := outputs_in(crashed))
    assert outputs.ledger.totals("door")["in"] == 3 and not outputs.ledger.alarms


def test_an_alarm_sounds_again_after_a_kill_that_damages_the_outbox(daemon, hall):
    daemon.start([hall / "west"], loop=True)
    eventually(lambda: daemon.state("west") == "seeing")
    (alarm,), state = json_lines(depthwatch("alarm", daemon.site, "test")), daemon.site.with_name("state")
    eventually(lambda: alarm["alarm"] in (state / "spare.json").read_text())
    daemon.process.kill()
    daemon.process.wait()
    for file in state.glob("outbox.sqlite*"):
        file.write_bytes(b"rubbish" * 999)
    daemon.start([hall / "west"], loop=True)
    eventually(lambda: any(it["alarm"] == alarm["alarm"] and it["repeat"] for it in daemon.events("fall")))
    assert [it["cause"] for it in daemon.events("loss")] == ["outbox damaged"]
