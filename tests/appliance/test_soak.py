"""Eight cameras in real time for SOAK_S seconds, with faults all along. It mounts a small disk, so it needs root."""

import itertools
import json
import os
import random
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from depthwatch.tools.simulator.hall import CAMERAS
from tests.command import DEPTHWATCH, depthwatch, eventually, json_lines

SECONDS = float(os.environ.get("SOAK_S", 3600))


class Box:
    def __init__(self, folder, daemon, mosquitto):
        self.folder, self.daemon, self.mosquitto, self.disk = folder, daemon, mosquitto, folder / "disk"
        self.chance, self.broker = (
            random.Random(0),
            f"allow_anonymous true\npersistence true\npersistence_location {folder}/",
        )
        self.broker += "\nmax_queued_messages 0\nlog_type error"
        site = 'name = "test"\nstate_dir = "disk"\nsummary_s = 60\n[log]\npath = "disk/log"\n'
        site += f'[mqtt]\nurl = "{mosquitto.url}"\n'
        for hall in range(4):
            for name, yaw in (("west", 42), ("east", 138)):
                x, y, z = CAMERAS[name][:3, 3] + (0, 30 * hall, 0)
                site += f'[cameras.{name}{hall}]\nsource = "hall/{name}"\nloop = true\nposition = [{x}, {y}, {z}]\n'
                site += f"yaw = {yaw}\npitch = 28\n"
            site += f"[lines.door{hall}]\npoints = [[6, {30 * hall + 6}], [6, {30 * hall + 2.5}]]\n"
        daemon.site.write_text(site)
        daemon.log = self.disk / "log"
        (folder / "clock").write_bytes(bytes(8))
        source = Path(__file__).with_name("stepped_clock.c")
        subprocess.run(["gcc", "-shared", "-fPIC", "-o", folder / "clock.so", source], check=True)

    def start(self):
        files = {"CLOCK_OFFSET": "clock", "LD_PRELOAD": "clock.so", "NUMBA_CACHE_DIR": "kernels"}
        more = {key: str(self.folder / name) for key, name in files.items()}
        with self.daemon.errors.open("a") as errors:
            self.daemon.process = subprocess.Popen(
                [DEPTHWATCH, "run", self.daemon.site], stderr=errors, env=os.environ | more
            )

    def recover(self):
        """Until every line counts again."""
        start = self.daemon.log.stat().st_size if self.daemon.log.exists() else 0

        def lines():
            assert self.daemon.process.poll() is None
            time.sleep(0.5)
            with self.daemon.log.open("a+b") as log:
                log.seek(start)
                return set(re.findall(rb'"crossing", "line": "(\w+)"', log.read()))

        eventually(lambda: len(lines()) == 4, 600)

    def signal_child(self, how, name=None):
        os.kill(
            self.daemon.children()[self.chance.choice(sorted(self.daemon.children())[1:]) if name is None else name],
            how,
        )
        time.sleep(12 if how == signal.SIGSTOP else 1)

    def lose_broker(self):
        self.mosquitto.stop()
        time.sleep(20)
        self.mosquitto.start(self.broker)

    def fill_disk(self):
        """By reserving blocks, which adds next to nothing to the bytes written."""
        with (self.disk / "filler").open("wb") as filler, pytest.raises(OSError, match="No space"):
            for block in itertools.count():
                os.posix_fallocate(filler.fileno(), block << 12, 1 << 12)
        time.sleep(20)
        (self.disk / "filler").unlink()

    def step_clock(self, days):
        with (self.folder / "clock").open("r+b") as file:
            file.write((days * 86_400).to_bytes(8, sys.byteorder, signed=True))
        time.sleep(5)

    def cut_kernels(self):
        for file in (self.folder / "kernels").rglob("*.nb[ic]"):
            file.write_bytes(file.read_bytes()[:40])
        self.signal_child(signal.SIGKILL, "")

    def kill_daemon(self):
        self.daemon.process.kill()
        self.daemon.process.wait()
        self.start()

    def spoil_state(self):
        time.sleep(6)
        self.daemon.process.terminate()
        self.daemon.process.wait()
        for name in ("outbox.sqlite", "heat.json"):
            (self.disk / name).write_bytes(b"rubbish" * 999)
        self.start()

    def usage(self):
        """The megabytes and descriptors of the supervisor and of all processes, and the bytes sent to the disk."""
        folders = [Path(f"/proc/{number}") for number in (self.daemon.process.pid, *self.daemon.children().values())]
        memory = [int(re.search(r"Pss_Anon: +(\d+)", (it / "smaps_rollup").read_text())[1]) / 1000 for it in folders]
        descriptors = [len(list((it / "fd").iterdir())) for it in folders]
        device = self.disk.stat().st_dev
        written = 512 * int(Path(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}/stat").read_text().split()[6])
        return memory[0], sum(memory), descriptors[0], sum(descriptors), written, time.monotonic()


@pytest.mark.root
def test_nothing_grows_and_nothing_is_lost(tmp_path, daemon, mosquitto):
    depthwatch("simulate", "hall", "--frames", 250, "-o", tmp_path / "hall")
    box, end = Box(tmp_path, daemon, mosquitto), time.monotonic() + SECONDS
    box.disk.mkdir()
    subprocess.run(["mke2fs", "-q", "-t", "ext4", "-b", "4096", "-m", "0", tmp_path / "ext4", "64M"], check=True)
    subprocess.run(["mount", "-o", "loop,noatime", tmp_path / "ext4", box.disk], check=True)
    try:
        mosquitto.start(box.broker)
        messages = mosquitto.subscribe(topic="depthwatch/test/events/#", lasting=True)
        for fault in (box.start, box.spoil_state, box.kill_daemon, box.cut_kernels):
            fault()
            box.recover()
        faults = [box.lose_broker, box.fill_disk]
        faults += [lambda how=how, name=name: box.signal_child(how, name) for how in (9, 19) for name in (None, "")]
        faults += [lambda days=days: box.step_clock(days) for days in (365, -365, 0)]
        samples = []
        while time.monotonic() < end:
            faults[len(samples) % len(faults)]()
            box.recover()
            time.sleep(8)
            samples.append(box.usage())
            print(*np.round(samples[-1], 1), flush=True)
        box.step_clock(0)
        daemon.process.terminate()
        assert daemon.process.wait(10) == 0
        logged = json_lines(daemon.log.read_text())
    finally:
        subprocess.run(["umount", "--lazy", box.disk], check=True)

    eventually(lambda: len({text for _, text in messages}) >= len(logged), 30)
    assert sorted(json.loads(text)["id"] for text in {text for _, text in messages}) == sorted(
        it["id"] for it in logged
    )
    assert len({event["time"][:4] for event in logged}) >= 3  # the steps reached the daemon
    assert [it["cause"] for it in logged if it["type"] == "loss"] == ["outbox damaged"]
    totals = [it["total_in"] + it["total_out"] for it in logged if it.get("line") == "door0" and "total_in" in it]
    assert totals == list(range(1, len(totals) + 1))
    first, last = (
        np.median(part, axis=0) for part in (samples[len(faults) : 2 * len(faults)], samples[-len(faults) :])
    )
    per_day = (samples[-1][4] - samples[0][4]) / (samples[-1][5] - samples[0][5]) * 86_400
    print(
        f"{len(samples) + 3} faults, {len(logged)} events, {per_day / 1e6:.0f} MB a day; from {first[:4]} to {last[:4]}"
    )
    assert np.all(last[:2] <= 1.05 * first[:2] + 2) and np.all(last[2:4] <= first[2:4])
