"""Live cameras, faked below the real drivers."""

import os
import shutil
import signal
import subprocess
import sysconfig
import time
import tomllib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from depthwatch.daemon.sources import usb
from depthwatch.daemon.sources.folder import Recording
from depthwatch.tools.camera_list import describe_cameras
from tests.command import DEPTHWATCH, depthwatch, eventually, refusal
from tests.scenes import CAMERA, shoot, standing

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    """The real OpenNI2 core, with the test driver as its only one."""
    folder = tmp_path_factory.mktemp("openni2")
    shutil.copy(f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}/libOpenNI2.so.0", folder / "libOpenNI2.so")
    (folder / "OpenNI2/Drivers").mkdir(parents=True)
    build = "g++ -std=c++20 -shared -fPIC -w -I/usr/include/openni2 -o OpenNI2/Drivers/libTest.so.0"
    subprocess.run([*build.split(), HERE / "openni2_driver.cpp"], cwd=folder, check=True)
    return folder


class Bench:
    def __init__(self, folder, scheme, library):
        self.folder, self.scheme, self.depth = folder, scheme, shoot(standing(3, 0.5)).depth
        self.options = ["--library", library] if scheme == "openni2" else []
        (folder / "cameras").mkdir()
        self.depth[:, ::-1].tofile(folder / "mirrored.raw")

    def set(self, serial, state):
        (self.folder / "state.new").write_text(state)
        (self.folder / "state.new").replace(self.folder / "cameras" / serial)

    def unplug(self, serial):
        (self.folder / "cameras" / serial).unlink()

    def section(self, serial, y):
        library = f'library = "{self.options[1]}"\n' if self.options else ""
        return f'[cameras.{serial}]\nsource = "{self.scheme}:{serial}"\nposition = [0, {y}, 2.4]\npitch = 28\n{library}'


@pytest.fixture(params=["openni2", "realsense"])
def bench(request, tmp_path, library, monkeypatch):
    monkeypatch.setenv("TEST_CAMERAS", str(tmp_path / "cameras"))
    if request.param == "realsense":
        monkeypatch.setenv("PYTHONPATH", str(HERE / "software_realsense"))
        monkeypatch.delenv("HOME")
    return Bench(tmp_path, request.param, library)


def test_a_camera_comes_back_from_every_failure_while_another_carries_on(bench, daemon):
    bench.set("steady", "streaming")
    bench.set("stranger", "streaming")
    daemon.start([], more=bench.section("steady", 0) + bench.section("shaky", 20))
    eventually(lambda: daemon.state("steady") == "seeing" and "shaky: not attached" in daemon.errors.read_text())
    assert eventually(lambda: daemon.state("shaky")) == "blind"
    failures = {
        "unplugged": lambda: bench.unplug("shaky"),
        "stalled": lambda: bench.set("shaky", "stalled"),
        "frozen": lambda: os.kill(daemon.children()["shaky"], signal.SIGSTOP),
    }

    def mend(failure):
        time.sleep(float(os.environ.get("OUTAGE_S", 0)))
        bench.set("shaky", "streaming")
        since = time.monotonic()
        eventually(lambda: daemon.state("shaky") == "seeing", 30)
        print(f"{bench.scheme}, {failure}: frames again after {time.monotonic() - since:.1f} s")

    mend("absent")
    for failure, fail in failures.items():
        seen = len(daemon.events("camera"))
        fail()
        eventually(lambda seen=seen: daemon.events("camera")[seen:], 30)
        assert daemon.events("camera")[seen]["problem"] == "no frames"
        mend(failure)
    assert "shaky: its worker hangs" in daemon.errors.read_text()
    counts = {
        name: [it["count"] for it in daemon.events("presence") if it["camera"] == name] for name in ("steady", "shaky")
    }
    assert counts["steady"][counts["steady"].index(1) :] == [1] and set(counts["shaky"]) == {None, 1}
    if bench.scheme == "openni2":
        assert set((bench.folder / "streams").read_text().splitlines()) == {"steady depth", "shaky depth"}


@pytest.mark.parametrize("bench", ["openni2"], indirect=True)
def test_a_camera_that_hangs_as_it_opens_is_tried_again(bench, daemon):
    bench.set("stuck", "hung")
    daemon.start([], more=bench.section("stuck", 0))
    eventually((bench.folder / "streams").exists)
    time.sleep(0.1)
    bench.set("stuck", "streaming")
    eventually(lambda: daemon.state("stuck") == "seeing")
    assert "stuck: its worker hangs" in daemon.errors.read_text()


def test_a_camera_is_listed_and_recorded_in_unmirrored_millimetres(bench, tmp_path):
    bench.set("SN7", "streaming")
    (listed,) = tomllib.loads(depthwatch("cameras", *bench.options))["cameras"].values()
    assert listed["source"] == f"{bench.scheme}:SN7"
    depthwatch("record", listed["source"], "-o", tmp_path / "out", "--seconds", 0.5, *bench.options)
    recording = Recording(tmp_path / "out")
    assert recording.camera == CAMERA and len(recording.times) > 1
    assert all(np.array_equal(frame.depth, bench.depth) for frame in recording.frames())


@pytest.mark.parametrize("bench", ["openni2"], indirect=True)
def test_another_camera_is_never_recorded_instead(bench, tmp_path):
    bench.set("SN7", "streaming")
    assert "not attached" in refusal("record", "openni2:SN8", "-o", tmp_path / "out", *bench.options)
    assert not (tmp_path / "out").exists() and not (tmp_path / "streams").exists()


@pytest.mark.parametrize("bench", ["openni2"], indirect=True)
def test_a_killed_recording_opens(bench, tmp_path):
    bench.set("SN7", "streaming")
    with subprocess.Popen([DEPTHWATCH, "record", "openni2:SN7", "-o", tmp_path / "out", *bench.options]) as recorder:
        eventually((tmp_path / "out/depth/000008.png").exists)
        recorder.kill()
    assert len(list(Recording(tmp_path / "out").frames())) > 1


def test_a_recording_that_runs_out_of_room_opens(tmp_path):
    """No file may grow past 2 kB, so the index is cut in mid-line."""
    Image.new("I;16", (32, 32)).save(tmp_path / "a.png")
    (tmp_path / "depth.txt").write_text("".join(f"{t} a.png\n" for t in range(300)))
    command = ["prlimit", "--fsize=2000", DEPTHWATCH, "record", tmp_path, "-o", tmp_path / "out"]
    result = subprocess.run(
        [*command, *["--intrinsics", "32", "32", "16", "16", "--depth-scale", "0.001"]], capture_output=True, text=True
    )
    frames = len(list(Recording(tmp_path / "out").frames()))
    assert result.returncode == 1 and f"too large; {tmp_path}/out has the {frames} frames" in result.stderr


def test_ports_permissions_and_a_full_bus_are_explained(tmp_path, monkeypatch):
    plugs = {"1-1.1": "1d27", "1-1.2": "2bc5", "1-2": "8086", "1-3": "046d"}
    for address, (port, vendor) in enumerate(plugs.items(), 2):
        (tmp_path / port).mkdir()
        product = "Intel(R) RealSense(TM) Depth Camera 435" if vendor == "8086" else "Device"
        for name, value in {
            "idVendor": vendor,
            "busnum": 1,
            "devnum": address,
            "speed": 480,
            "product": product,
        }.items():
            (tmp_path / port / name).write_text(f"{value}\n")
    (tmp_path / "1-2:1.0").mkdir()
    (tmp_path / "001").mkdir()
    (tmp_path / "001/003").touch()
    monkeypatch.setattr(usb, "DEVICES", tmp_path)
    monkeypatch.setattr(usb, "NODES", tmp_path)
    text = describe_cameras(None)
    sources = [camera["source"] for camera in tomllib.loads(text)["cameras"].values()]
    assert sources == ["openni2:usb-1-1.1", "openni2:usb-1-1.2", "realsense:usb-1-2"]
    assert all(part in text for part in ("60-depthwatch.rules", "Orbbec", "came up as USB 2", "Bus 1 is overloaded"))
    assert usb.port_of_uri("1d27/0601@1/2") == "usb-1-1.1"
    assert usb.port_of_path("/sys/devices/pci0/usb2/2-1/2-1.3/2-1.3:1.0/video4linux/video0") == "usb-2-1.3"
    assert usb.port_of_path("2-1.3-7") == "usb-2-1.3"
