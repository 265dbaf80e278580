"""The installed service under a booted systemd. It prints how long each recovery took."""

import json
import os
import shutil
import time

import pytest

from tests.appliance.container import ROOT, booted, install
from tests.command import eventually

pytestmark = pytest.mark.root
SITE = """name = "test"
state_dir = "/var/lib/depthwatch"
heartbeat_s = 2
[cameras.west]
source = "/srv/hall/west"
loop = true
[log]
path = "/var/log/depthwatch/events.jsonl"
"""
ABSENT = "".join(f'[cameras.{it}]\nsource = "{it}:7"\nposition = [0, 9, 2]\n' for it in ("realsense", "openni2"))
NO_BROKER = '[mqtt]\nurl = "mqtt://127.0.0.1"\n'
SAVE = """
import json, urllib.request as web
edit = json.load(web.urlopen(url := "http://127.0.0.1:8080/api/layout"))
edit["lines"] = {"door": {"points": [[5, 6], [5, 1]]}}
web.urlopen(web.Request(url, json.dumps(edit).encode(), method="PUT"))
"""


class Service:
    def __init__(self, inside):
        self.run = inside

    def write(self, site):
        (ROOT / "etc/depthwatch/site.toml").write_text(site)

    def show(self, name):
        return self.run(f"systemctl show --value -p {name} depthwatch").stdout.strip()

    def status(self, *journals):
        result = self.run(f"depthwatch status {' '.join(journals)}", check=False)
        return result.returncode, result.stdout

    def reaches(self, code, *words):
        eventually(lambda: (status := self.status())[0] == code and all(word in status[1] for word in words), 90)

    def process(self, pattern):
        return self.run(f"pgrep -u depthwatch -f {pattern}", check=False).stdout.strip()


@pytest.fixture(scope="module")
def machine(hall):
    install()
    for folder in ("srv/hall", "var/log/journal", "var/lib/depthwatch"):
        shutil.rmtree(ROOT / folder, ignore_errors=True)
    shutil.copytree(hall, ROOT / "srv/hall")
    (ROOT / "srv/hall").chmod(0o755)
    (ROOT / "var/log/journal").mkdir()
    with booted() as inside:
        service = Service(inside)
        assert service.status()[0] == 3
        service.write(SITE)
        inside("systemctl start depthwatch")  # which compiles
        yield service
        print(inside("journalctl -u depthwatch -p warning --no-pager").stdout)


@pytest.fixture
def service(machine):
    machine.write(SITE)
    machine.run("systemctl stop depthwatch")
    since = time.monotonic()
    machine.run("systemctl start depthwatch")
    print(f"ready after {time.monotonic() - since:.1f} s")
    machine.reaches(0, "frames/s")
    return machine


def test_a_healthy_service_is_confined_and_says_so_from_any_journal(service):
    assert service.show("StatusText") == "1 of 1 cameras see"
    assert "NoNewPrivs:\t1" in service.run(f"cat /proc/{service.show('MainPID')}/status").stdout
    assert "at a steady interval" in service.run("journalctl -x -u depthwatch").stdout
    (box,) = json.loads(service.status("--json")[1])["boxes"]
    assert box["health"]["cameras"]["west"]["rate"] > 0 and box["health"]["box"]["memory_mb"] > 50
    print(service.status()[1])
    service.run("journalctl -o export > /tmp/export; journalctl -o json > /tmp/json; mkdir -p /tmp/remote")
    service.run("/lib/systemd/systemd-journal-remote -o /tmp/remote/box.journal /tmp/export")
    for journal in ("/tmp/export", "/tmp/json", "/tmp/remote", "/tmp/remote/box.journal"):
        assert "(test)" in service.status(journal)[1]
    service.run("systemctl stop depthwatch")
    service.reaches(2, "stopped")


@pytest.mark.parametrize("child", ["daemon.analyser", "daemon.worker"])
def test_a_frozen_child_is_replaced_without_a_restart(service, child):
    main, frozen, since = service.show("MainPID"), service.process(child), time.monotonic()
    service.run(f"kill -STOP {frozen}")
    eventually(lambda: service.process(child) not in ("", frozen))
    service.reaches(0)
    print(f"a frozen {child} was replaced, and all was well, after {time.monotonic() - since:.1f} s")
    assert service.show("MainPID") == main


def test_a_frozen_daemon_is_stale_and_then_restarted(service):
    main, since = service.show("MainPID"), time.monotonic()
    service.run(f"kill -STOP {main}")
    service.reaches(2, "last heartbeat")
    service.reaches(0)
    print(f"a frozen daemon was restarted, and all was well, after {time.monotonic() - since:.1f} s")
    assert service.show("MainPID") != main and "Watchdog timeout" in service.run("journalctl -u depthwatch").stdout


def test_reloads_and_missing_parts_cause_no_restart(service):
    main = service.show("MainPID")
    service.write(SITE + "nonsense = 1")
    service.run("systemctl reload depthwatch")
    service.reaches(1, "site file was refused", "1 of 1 cameras see")
    service.write(SITE + ABSENT + NO_BROKER)
    service.run("systemctl reload depthwatch")
    service.reaches(
        1, "1 of 3 cameras see", "realsense: not attached", "openni2: not attached", "broker: cannot connect"
    )
    service.write(f'name = "test"\nstate_dir = "/var/lib/depthwatch"\nheartbeat_s = 2\n{ABSENT}{NO_BROKER}')
    service.run("systemctl reload depthwatch")
    service.reaches(2, "0 of 2 cameras see", "not attached")
    time.sleep(35)  # longer than the watchdog waits
    assert (service.show("MainPID"), service.show("ActiveState")) == (main, "active")


def test_a_reload_may_take_longer_than_the_watchdog_waits(service):
    main, site = service.show("MainPID"), ROOT / "etc/depthwatch/site.toml"
    site.unlink()
    os.mkfifo(site)  # which is read as slowly as it is written
    try:
        with site.open("r+b", buffering=0) as file:
            service.run("systemctl reload --no-block depthwatch")
            time.sleep(35)
            assert service.show("ActiveState") == "reloading"
            file.write(SITE.encode())
    finally:
        site.unlink()
    service.reaches(0)
    eventually(lambda: service.show("WatchdogUSec") == "30s", 10)
    assert service.show("MainPID") == main


def test_the_page_saves_a_site_file_that_the_service_may_not_write(service):
    service.write(f"{SITE}[web]  # a comment\n")
    service.run("systemctl reload depthwatch")
    (ROOT / "srv/save.py").write_text(SAVE)
    eventually(lambda: not service.run("/opt/depthwatch/bin/python /srv/save.py", check=False).returncode, 60)
    eventually(lambda: '"line": "door"' in (ROOT / "var/log/depthwatch/events.jsonl").read_text())
    assert "# a comment" in (site := ROOT / "etc/depthwatch/site.toml").read_text() and site.stat().st_uid == 0


def test_a_service_that_cannot_start_says_why(service):
    service.write("name = 1")
    service.run("systemctl restart depthwatch", check=False)
    service.reaches(2, "failed", "site.toml: name")
