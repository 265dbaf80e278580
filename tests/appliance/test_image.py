"""The image from `make image`, under qemu with no outside network. IMAGE names the folder that holds it."""

import json
import os
import random
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest

from tests.command import depthwatch, eventually, json_lines

pytestmark = pytest.mark.root
BUILT = Path(os.environ.get("IMAGE", Path(__file__).parents[2] / "build/image")).absolute()
SITE = """name = "test"
state_dir = "/var/lib/depthwatch"
heartbeat_s = 2
[cameras.west]
source = "west"
loop = true
[lines.door]
points = [[5, 6], [5, 1]]
[log]
path = "/var/log/depthwatch/events.jsonl"
[mqtt]
url = "mqtt://127.0.0.1"
"""


class Box:
    def __init__(self, folder, recording):
        self.folder, self.disk, self.machine = folder, folder / "disk.img", None
        with socket.create_server(("127.0.0.1", 0)) as spare:
            self.port = spare.getsockname()[1]
        subprocess.run(["cp", "--sparse=always", BUILT / "depthwatch.img", self.disk], check=True)
        os.truncate(self.disk, 8 << 30)
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / "key"], check=True)
        (folder / "authorized_keys").write_bytes((folder / "key.pub").read_bytes().replace(b"\n", b"\r\n"))
        (folder / "site.toml").write_text(SITE)
        files = folder / "site.toml", folder / "authorized_keys", recording
        subprocess.run(["mcopy", "-o", "-s", "-i", f"{self.disk}@@1M", *files, "::"], check=True)
        options = f"-F none -i {folder}/key -p {self.port} -o BatchMode=yes -o ConnectTimeout=2 -o LogLevel=error"
        options += " -o ServerAliveInterval=10"  # a reboot leaves a connection hanging
        self.ssh = [
            "ssh",
            *options.split(),
            "-o",
            f"UserKnownHostsFile={folder}/hosts",
            "-o",
            "StrictHostKeyChecking=accept-new",
        ]

    def power_on(self):
        machine = "qemu-system-x86_64 -machine q35,accel=tcg -cpu Nehalem -m 2G -display none -device i6300esb"
        network = f"user,model=virtio,restrict=on,hostfwd=tcp:127.0.0.1:{self.port}-:22"
        parts = [
            "-bios",
            "/usr/share/ovmf/OVMF.fd",
            "-drive",
            f"file={self.disk},format=raw,if=virtio",
            "-nic",
            network,
        ]
        self.machine = subprocess.Popen([*machine.split(), *parts, "-serial", f"file:{self.folder}/console"])

    def cut_power(self):
        self.machine.kill()
        self.machine.wait()

    def run(self, command, **more):
        return subprocess.run(
            [*self.ssh, "root@127.0.0.1", command], capture_output=True, text=True, timeout=200, **more
        )

    def wait_until(self, command, seconds=240):
        eventually(lambda: time.sleep(0.5) or self.run(command).returncode == 0, seconds)

    def install(self, bundle):
        with bundle.open("rb") as file:
            assert self.run("cat > /var/tmp/update.raucb", stdin=file).returncode == 0
        return self.run("rauc install /var/tmp/update.raucb")


SEES = "depthwatch status | grep -q '1 of 1 cameras see'"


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
    assert "Read-only" in box.run("touch /usr/x").stderr
    assert int(box.run("df -BG --output=size /var | tail -1").stdout.strip("G \n")) >= 4
    assert box.run("cat /sys/class/watchdog/watchdog0/state").stdout == "active\n"
    assert box.run("cat /sys/fs/cgroup/system.slice/depthwatch.service/memory.max").stdout == f"{1500 << 20}\n"
    assert box.run("diff -r /usr/lib/depthwatch/kernels /run/depthwatch/kernels").returncode == 0  # none was compiled
    assert not (BUILT / "root/etc/machine-id").read_text() and not list((BUILT / "root").rglob("ssh_host_*"))
    assert all(line.split(":")[1][0] in "*!" for line in box.run("cat /etc/shadow").stdout.splitlines())


def test_power_cuts_lose_no_delivered_count_and_no_alarm(box, mosquitto):
    mosquitto.start("allow_anonymous true\nlog_type error")
    messages, chance = mosquitto.subscribe(topic="depthwatch/test/events/#"), random.Random(0)
    (alarm,), identity = (
        json_lines(box.run("depthwatch alarm /setup/site.toml test").stdout),
        box.run("cat /etc/machine-id").stdout,
    )
    for cut in range(int(os.environ.get("POWER_CUTS", 20))):
        if cut % 2:
            time.sleep(chance.uniform(1, 12))  # while it starts
        else:
            box.wait_until(SEES)
            with subprocess.Popen(
                [*box.ssh, "-N", "-R", f"1883:127.0.0.1:{mosquitto.port}", "root@127.0.0.1"]
            ) as tunnel:
                count = len(messages)
                eventually(lambda count=count: len(messages) > count)
                time.sleep(chance.uniform(0, 3))
                box.cut_power()
                tunnel.kill()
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
    totals = [event["total_in"] + event["total_out"] for event in logged if event["type"] == "crossing"]
    assert totals == list(range(1, len(totals) + 1))
    assert alarm["alarm"] in box.run("depthwatch alarm /setup/site.toml").stdout
    assert box.run("cat /etc/machine-id").stdout == identity
    print(f"{len(delivered)} events were delivered, and {len(totals)} crossings counted")


def test_a_good_update_stays(box):
    assert box.install(BUILT / "depthwatch.raucb").returncode == 0
    box.run("systemctl reboot")
    box.wait_until("grep -q rauc.slot=B /proc/cmdline && /usr/lib/depthwatch/is-proven", 400)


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
    subprocess.run([*squash, "-wildcards", "-e", "var/*", *left_out], check=True)
    sign = ["rauc", "--cert", keys / "cert.pem", "--key", keys / "key.pem"]
    subprocess.run([*sign, "bundle", "--mksquashfs-args=-noD", content, path], check=True)
    return path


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
    box.wait_until(f"grep -q {good} /proc/cmdline && {SEES}", 600)
    assert "rolled back" in box.run("journalctl -u depthwatch-trial").stdout
