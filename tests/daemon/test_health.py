import json
import logging
import re
import socket
import subprocess
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from depthwatch.daemon.health.journal import BURST, MESSAGE_IDS, RateLimit
from depthwatch.daemon.web.scribe import ANSWER_S
from depthwatch.pipeline.errors import InputError
from depthwatch.tools.box_status import as_text, status_of
from depthwatch.tools.journal_reading import last_words
from tests.command import DEPTHWATCH

UNITS = Path(__file__).parents[2] / "systemd"
CAMERA = {"state": "seeing", "problem": None, "trouble": None, "reconnects": 0, "rate": None, "skipped": 0}
BOX = {"cpu": 0.1, "memory_mb": 200, "temperature_c": 50, "disk_free_mb": 900, "clock_synchronised": True}
BOX |= {"broker": "connected", "outbox": 0, "outbox_limit": 1000, "storage_failing": False}


def heartbeat(host, age=0, camera=None, **box):
    cameras = {"a": CAMERA, "b": CAMERA | (camera or {})}
    health = {"site": "s", "every_s": 30, "analysing": True, "refused_site": None, "unacknowledged_alarms": 0}
    health |= {"cameras": cameras, "box": BOX | box, "versions": {}}
    fields = {"__REALTIME_TIMESTAMP": round((time.time() - age) * 1e6), "_HOSTNAME": host, "_BOOT_ID": f"{host}{age}"}
    fields |= {"MESSAGE_ID": MESSAGE_IDS["heartbeat"], "DEPTHWATCH_HEALTH": json.dumps(health)}
    return "".join(f"{key}={value}\n" for key, value in fields.items()).encode() + b"MESSAGE\n\3\0\0\0\0\0\0\0a\nb\n\n"


@pytest.mark.parametrize(
    ("entry", "code", "why"),
    [
        ({}, 0, "2 of 2 boxes are well"),
        ({"camera": {"state": "blind", "problem": "covered"}}, 1, "camera b: covered"),
        ({"temperature_c": 85}, 1, "hotter"),
        ({"broker": "connection lost"}, 1, "broker: connection lost"),
        ({"age": 100}, 2, "100 s old"),
        ({"age": -9999}, 2, "in the future"),
        ({"outbox": None}, 3, "cannot be read"),
    ],
)
def test_the_verdict_on_two_boxes(tmp_path, entry, code, why):
    (tmp_path / "export").write_bytes(
        heartbeat("one", 500, disk_free_mb=1) + heartbeat("one") + heartbeat("two", **entry)
    )
    result = subprocess.run([DEPTHWATCH, "status", tmp_path / "export"], capture_output=True, text=True)
    assert result.returncode == code and why in result.stdout


@given(st.integers(0, 700), st.binary(max_size=4))
def test_a_damaged_export_is_read_or_refused(tmp_path_factory, at, junk):
    path, whole = tmp_path_factory.mktemp("journal") / "export", heartbeat("one")
    path.write_bytes(whole[:at] + junk + whole[at + 2 :])
    try:
        boxes = list(map(status_of, last_words([path])))
    except InputError as error:
        assert str(path) in str(error)
    else:
        assert not boxes or as_text(boxes).replace("\n", "").isprintable()


def test_systemd_hears_of_readiness_after_the_warm_up_and_is_fed(daemon, hall, tmp_path, monkeypatch):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(tmp_path / "notify"))
        manager.settimeout(200)
        monkeypatch.setenv("NOTIFY_SOCKET", str(tmp_path / "notify"))
        monkeypatch.setenv("WATCHDOG_USEC", "2000000")
        daemon.start([hall / "west"], loop=True)
        while b"READY=1" not in manager.recv(4096):
            pass
        assert "Watching" in daemon.errors.read_text()
        heard = b""
        while not (b"STATUS=1 of 1 cameras see" in heard and heard.count(b"WATCHDOG=1") > 1):
            heard += manager.recv(4096)


def test_the_unit_is_confined():
    command = ["systemd-analyze", "security", "--offline=true", "--threshold=25", UNITS / "depthwatch.service"]
    assert subprocess.run(command, capture_output=True).returncode == 0


def test_no_save_outlasts_the_page_that_waits_for_it():
    assert int(re.search(r"RuntimeMaxSec=(\d+)", (UNITS / "depthwatch-save@.service").read_text())[1]) < ANSWER_S


def test_the_catalogue_explains_every_message():
    assert re.findall(r"^-- (\w+)", (UNITS / "depthwatch.catalog").read_text(), re.M) == list(MESSAGE_IDS.values())


def test_repeats_are_limited_for_each_camera():
    limit = RateLimit()
    passed = [limit.filter(logging.makeLogRecord({"msg": "Camera %s", "args": (name,)})) for name in "a" * 30 + "b"]
    assert passed == [True] * BURST + [False] * (30 - BURST) + [True]
