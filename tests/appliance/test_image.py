"""Flashing, power cuts, updates and the network, on an emulated box."""

import json
import os
import random
import shutil
import subprocess
import time
import tomllib
from pathlib import Path

import pytest

from depthwatch.tools.bench.rig import free_port
from tests.appliance.emulated_box import ARCH, BUILT, SEES, SITE, WIFI, Box
from tests.appliance.test_systemd import SAVE
from tests.command import DEPTHWATCH, depthwatch, eventually, json_lines

pytestmark = pytest.mark.root
amd64_only = pytest.mark.skipif(ARCH != "amd64", reason="too slow on an emulated ARM")


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    folder = tmp_path_factory.mktemp("box")
    depthwatch("simulate", "hall", "--frames", 40, "-o", folder / "hall")
    box, since = Box(folder, folder / "hall/west"), time.monotonic()
    box.power_on()
    try:
        box.wait_until(SEES)
        print(f"watching {time.monotonic() - since:.0f} s after the first power-on")
        yield box
    finally:
        box.cut_power()


def test_it_boots_and_watches_with_nothing_shared(box):
    box.wait_until("grep -q crossing /var/log/depthwatch/events.jsonl && depthwatch status | grep -q frames/s")
    print(box.run("depthwatch status; df -h /var; systemctl --failed").stdout)
    assert box.run("systemctl is-system-running").stdout == "running\n"
    assert '"state":"seeing"' in box.run("journalctl -u depthwatch -o cat --output-fields=DEPTHWATCH_HEALTH").stdout
    drivers = "import pyrealsense2 as rs; rs.context(); "
    drivers += "import depthwatch.daemon.sources.openni as o; o.load_library(None)"
    assert box.run(f"/opt/depthwatch/bin/python -c '{drivers}'").returncode == 0
    assert "Read-only" in box.run("touch /usr/x").stderr
    assert int(box.run("df -BG --output=size /var | tail -1").stdout.strip("G \n")) >= 4
    assert box.run("cat /sys/class/watchdog/watchdog0/state").stdout == "active\n"
    assert box.run("cat /sys/fs/cgroup/system.slice/depthwatch.service/memory.max").stdout == f"{1500 << 20}\n"
    assert box.run("diff -r /usr/lib/depthwatch/kernels /run/depthwatch/kernels").returncode == 0  # none was compiled
    assert not (BUILT / "root/etc/machine-id").read_text() and not list((BUILT / "root").rglob("ssh_host_*"))
    assert all(line.split(":")[1][0] in "*!" for line in box.run("cat /etc/shadow").stdout.splitlines())


def environment(box):
    return box.run("cat /proc/$(systemctl show --value -p MainPID depthwatch)/environ").stdout.split("\0")


def test_the_installers_steps_work_on_the_read_only_root(box):
    assert "TZ=Asia/Kathmandu" in environment(box)
    box.run("systemctl stop depthwatch")
    assert "No depth camera" in box.run("depthwatch cameras 2>&1").stdout
    calibrated = box.run("depthwatch calibrate /setup/site.toml")
    assert calibrated.returncode == 0, calibrated.stderr
    height = tomllib.loads(box.run("cat /setup/site.toml").stdout)["cameras"]["west"]["position"][2]
    assert height == pytest.approx(2.6, abs=0.05) and box.run("test -s /setup/site.plan.png").returncode == 0
    assert box.run("depthwatch check /setup/site.toml && systemctl start depthwatch").returncode == 0
    box.wait_until("depthwatch status | grep -q '1 of 1 cameras see'")


@amd64_only
def test_a_newer_processor_gets_its_own_kernels(box):
    assert "NUMBA_CPU_NAME=x86-64-v2" in environment(box)
    box.cut_power()
    box.power_on("-cpu Haswell-noTSX")
    box.wait_until(SEES)
    assert "NUMBA_CPU_NAME=x86-64-v3" in environment(box)
    assert box.run("diff -r /usr/lib/depthwatch/kernels /run/depthwatch/kernels").returncode == 0


def test_it_joins_the_wifi_that_the_installer_named(box):
    """The kernel simulates two radios, and the second becomes the access point."""
    assert box.run("modprobe mac80211_hwsim radios=2").returncode == 0
    box.wait_until("systemctl is-active depthwatch-wifi@wlan1")
    access_point = WIFI.replace("}", "mode=2\nfrequency=2412\nkey_mgmt=WPA-PSK\n}")
    box.run(
        "systemctl stop depthwatch-wifi@wlan1; cat > /run/ap; wpa_supplicant -B -i wlan1 -c /run/ap", input=access_point
    )
    box.wait_until(
        "networkctl status wlan0 | grep -q 'access point: ward 3' && networkctl | grep -q 'wlan0.*degraded'", 120
    )
    box.run("rmmod mac80211_hwsim")


@amd64_only
def test_the_page_saves_on_the_setup_partition(box):
    """The camera is idle, since an emulated processor cannot both watch and save in time."""
    idle = SITE.replace('"west"\nloop = true', '"feed:/run/depthwatch/idle"').replace("heartbeat_s = 2", "")
    main = box.run("systemctl show -p MainPID depthwatch").stdout
    box.run("cat > /setup/site.toml; systemctl reload depthwatch", input=f"{idle}[web]\n")
    # The connection's time may run out before the answer, but what is saved must be applied.
    save = "/opt/depthwatch/bin/python -; journalctl -u depthwatch | grep -q 'The page has saved'"
    box.wait_until(save, input=SAVE.replace('"door"', '"new": edit["lines"]["door"], "door"'))
    assert "[lines.new]" in box.run("cat /setup/site.toml").stdout
    assert box.run("systemctl show -p MainPID depthwatch").stdout == main
    box.run("cat > /setup/site.toml; sync; systemctl restart depthwatch", input=SITE)
    box.wait_until(SEES)


def test_its_journal_is_uploaded_over_tls_and_gives_the_status(box, tmp_path):
    assert box.run("systemctl is-active systemd-journal-upload").stdout == "inactive\n"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    for name in ("server", "box"):
        subprocess.run([*request.split(), "-keyout", f"{name}.key", "-out", f"{name}.pem"], cwd=tmp_path, check=True)
        box.run(f"mkdir -p /setup/upload; cat > /setup/upload/{name}.pem", input=(tmp_path / f"{name}.pem").read_text())
    box.run("cat > /setup/upload/box.key", input=(tmp_path / "box.key").read_text())
    settings = (Path(__file__).parents[2] / "firmware_config/journal-upload.conf").read_text()
    box.run(
        "cat > /setup/journal-upload.conf",
        input=settings.replace("#URL=https://logs.example.org", "URL=https://127.0.0.1"),
    )
    port, journals = free_port(), tmp_path / "remote"
    journals.mkdir()
    server = f"/lib/systemd/systemd-journal-remote --listen-https=127.0.0.1:{port} --key=server.key --cert=server.pem"

    def status():
        return subprocess.run([DEPTHWATCH, "status", journals], capture_output=True, text=True).stdout

    with subprocess.Popen([*server.split(), "-o", journals], cwd=tmp_path) as remote:
        try:
            with box.reaching(port, 19532):
                box.run("cp /setup/upload/box.pem /setup/upload/ca.pem; systemctl restart systemd-journal-upload")
                box.wait_until("journalctl -u systemd-journal-upload | grep -qi 'certificate'", 120)
                assert not list(journals.iterdir())  # the box did not trust that server
                box.run("cp /setup/upload/server.pem /setup/upload/ca.pem; systemctl restart systemd-journal-upload")
                eventually(lambda: "1 of 1 cameras see" in status())
                print(status())
        finally:
            remote.kill()
            box.run("rm /setup/journal-upload.conf; systemctl stop systemd-journal-upload")


@amd64_only
def test_power_cuts_lose_no_delivered_count_and_no_alarm(box, mosquitto):
    mosquitto.start("allow_anonymous true\nlog_type error")
    messages, chance = mosquitto.subscribe(topic="depthwatch/test/events/#"), random.Random(0)
    (alarm,), identity = (
        json_lines(box.run("depthwatch alarm /setup/site.toml test").stdout),
        box.run("cat /etc/machine-id").stdout,
    )
    for cut in range(int(os.environ.get("POWER_CUTS", 20))):
        if cut % 2:
            time.sleep(chance.uniform(1, 60))  # while it starts
        else:
            box.wait_until(SEES)
            with box.reaching(mosquitto.port, 1883):
                count = len(messages)
                eventually(lambda count=count: len(messages) > count)
                time.sleep(chance.uniform(0, 3))
                box.cut_power()
        box.cut_power()
        box.power_on()
    box.wait_until(SEES)
    logged = [
        json.loads(line)
        for line in box.run("cat /var/log/depthwatch/events.jsonl").stdout.splitlines()
        if line.startswith("{") and line.endswith("}")
    ]
    ids, delivered = [event["id"] for event in logged], {json.loads(text)["id"] for _, text in messages}
    assert delivered <= set(ids) and len(ids) == len(set(ids))
    totals = [
        event["total_in"] + event["total_out"] for event in logged if "total_in" in event and event["line"] == "door"
    ]
    assert totals == list(range(1, len(totals) + 1))
    assert alarm["alarm"] in box.run("depthwatch alarm /setup/site.toml").stdout
    assert box.run("cat /etc/machine-id").stdout == identity
    print(f"{len(delivered)} events were delivered, and {len(totals)} crossings counted")


@amd64_only
def test_a_good_update_stays(box):
    assert box.install(BUILT / "depthwatch.raucb").returncode == 0
    box.run("systemctl reboot")
    box.wait_until("grep -q rauc.slot=B /proc/cmdline && /usr/lib/depthwatch/is-proven", 900)


def bundle_of(root, keys, path, *left_out):
    content = shutil.copytree(BUILT / "bundle", path.with_suffix(""), ignore=shutil.ignore_patterns("root.img"))
    squash = [
        "mksquashfs",
        root,
        content / "root.img",
        "-quiet",
        "-no-progress",
        "-comp",
        "lzo",
        "-Xalgorithm",
        "lzo1x_1",
    ]
    subprocess.run([*squash, "-wildcards", "-e", "var/!(tmp)", *left_out], check=True)
    sign = ["rauc", "--cert", keys / "cert.pem", "--key", keys / "key.pem"]
    subprocess.run([*sign, "bundle", "--mksquashfs-args=-noD", content, path], check=True)
    return path


@amd64_only
def test_a_foreign_update_is_refused_and_a_bad_one_rolls_back(box):
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=other -keyout key.pem -out cert.pem"
    subprocess.run(request.split(), cwd=box.folder, check=True, capture_output=True)
    refused = box.install(bundle_of(box.folder / "hall", box.folder, box.folder / "foreign.raucb"))
    assert refused.returncode and "signature" in (refused.stdout + refused.stderr).lower()

    slot = "grep -o 'rauc.slot=.' /proc/cmdline"
    good = box.run(slot).stdout.strip()
    bad = bundle_of(BUILT / "root", BUILT / "keys", box.folder / "bad.raucb", "opt/depthwatch/lib/*/*/llvmlite")
    assert box.install(bad).returncode == 0
    box.run("systemctl reboot")
    box.wait_until(f"! grep -q {good} /proc/cmdline")
    box.wait_until(f"grep -q {good} /proc/cmdline && {SEES}", 1200)
    assert "rolled back" in box.run("journalctl -u depthwatch-trial").stdout
