import os
import shutil
import signal
from pathlib import Path

import pytest

from tests.command import eventually, refusal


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
    assert running.process.wait(3) == status
    eventually(lambda: not any(map(is_alive, children)), 3)


def test_workers_load_neither_numba_nor_onnxruntime(running):
    loaded = {name: Path(f"/proc/{number}/maps").read_text() for name, number in running.children().items()}
    assert "llvmlite" in loaded[""] and "onnxruntime" in loaded[""]
    assert "llvmlite" not in loaded["west"] and "onnxruntime" not in loaded["west"]


def test_a_second_daemon_for_the_site_is_refused(running):
    assert "another depthwatch" in refusal("run", running.site)


def test_a_dead_analysis_ends_the_daemon_with_a_failure(running):
    os.kill(running.children()[""], signal.SIGKILL)
    assert running.process.wait(10) == 1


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
