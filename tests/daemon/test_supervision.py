import os
import shutil
import signal
from pathlib import Path

import pytest

from tests.command import depthwatch, eventually, json_lines, refusal


def is_alive(number):
    try:
        return Path(f"/proc/{number}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.fixture
def running(daemon, hall):
    daemon.start([hall / "west", hall / "east"], loop=True)
    eventually(lambda: {event["camera"] for event in daemon.events("presence") if event["count"]} == {"west", "east"})
    return daemon


def test_a_dead_worker_is_unknown_until_it_is_replaced(running):
    before, seen = running.children(), len(running.events("presence"))
    os.kill(before["west"], signal.SIGKILL)

    def counts(camera):
        return [event["count"] for event in running.events("presence")[seen:] if event["camera"] == camera]

    eventually(lambda: None in counts("west") and counts("west")[-1])
    assert running.children()["west"] != before["west"]
    assert running.children()["east"] == before["east"]


@pytest.mark.parametrize(("how", "status"), [(signal.SIGTERM, 0), (signal.SIGINT, 0), (signal.SIGKILL, -9)])
def test_a_stop_leaves_no_process_and_no_memory(running, how, status):
    children = running.children().values()
    assert len(children) == 3
    for number in children:
        shared = [line for line in Path(f"/proc/{number}/maps").read_text().splitlines() if " rw-s " in line]
        assert shared and all("/memfd:" in line for line in shared)  # which ends with its last process
    os.kill(running.children()["west"], signal.SIGSTOP)  # as if hung in a driver
    running.process.send_signal(how)
    assert running.process.wait(8) == status
    eventually(lambda: not any(map(is_alive, children)), 8)


def test_workers_load_neither_numba_nor_onnxruntime(running):
    loaded = {name: Path(f"/proc/{number}/maps").read_text() for name, number in running.children().items()}
    assert "llvmlite" in loaded[""] and "onnxruntime" in loaded[""]
    assert "llvmlite" not in loaded["west"] and "onnxruntime" not in loaded["west"]


def test_a_second_daemon_for_the_site_is_refused(running):
    assert "another depthwatch" in refusal("run", running.site)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP])
def test_a_dead_or_frozen_analysis_is_replaced_and_its_alarms_are_kept(running, how):
    (alarm,) = json_lines(depthwatch("alarm", running.site, "test"))
    seen = len(eventually(lambda: running.events("fall") and running.events("camera")))
    os.kill(running.children()[""], how)
    eventually(lambda: len(running.events("camera")) > seen and running.state("west") == "seeing")
    assert running.events("camera")[seen]["state"] == "blind"
    assert [it["alarm"] for it in json_lines(depthwatch("alarm", running.site))] == [alarm["alarm"]]
    assert [event["t"] for event in running.events()] == sorted(event["t"] for event in running.events())


def test_a_reload_applies_a_good_site_file_and_survives_a_bad_one(running):
    text, before = running.site.read_text(), running.children()
    for mistake, cause in (
        ("[lines.a]\npoints = [[0, 0]]", "lines.a.points"),
        ("[people.settings]\nnone = 1", "none: unknown"),
    ):
        running.site.write_text(text + mistake)
        running.process.send_signal(signal.SIGHUP)
        eventually(lambda cause=cause: cause in running.errors.read_text())
        assert running.children() == before
    for _ in range(2):
        count = len(running.events("crossing"))
        running.site.write_text(text + "[lines.middle]\npoints = [[6, 6], [6, 2.5]]")
        running.process.send_signal(signal.SIGHUP)
        eventually(lambda: running.children().get("west") not in (None, before["west"]))
        eventually(lambda count=count: len(running.events("crossing")) > count + 1)
        before.update(running.children())
    totals = [event["total_in"] + event["total_out"] for event in running.events("crossing")]
    assert totals == list(range(1, len(totals) + 1))


def test_a_replay_gives_the_same_events_every_time(daemon, hall):
    for _ in range(2):
        daemon.start([hall / "west", hall / "east"], "--fast")
        assert daemon.process.wait(200) == 0
    events = [event | {"id": 0, "time": 0} for event in daemon.events()]
    assert events and events[: len(events) // 2] == events[len(events) // 2 :]


def test_a_broken_frame_stops_the_run_with_its_name(daemon, hall, tmp_path):
    folder = shutil.copytree(hall / "west", tmp_path / "west")
    (folder / "depth/000009.png").write_bytes(b"")
    daemon.start([folder], "--fast")
    assert daemon.process.wait(200) == 1
    assert "000009.png: cut short" in daemon.errors.read_text().splitlines()[-1]
    assert daemon.events()
