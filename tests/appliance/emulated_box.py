"""The image from `make image`, under qemu with no outside network. IMAGE names the folder that holds it."""

import os
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from depthwatch.tools.bench.rig import free_port
from tests.command import eventually

BUILT = Path(os.environ.get("IMAGE", Path(__file__).parents[2] / "build/image")).absolute()
ARCH = "arm64" if (BUILT / "boot/config.txt").exists() else "amd64"
MACHINES = {
    "amd64": "qemu-system-x86_64 -machine q35 -cpu Nehalem -bios /usr/share/ovmf/OVMF.fd",
    "arm64": "qemu-system-aarch64 -machine virt -cpu cortex-a72 -smp 2 -bios /usr/lib/u-boot/qemu_arm64/u-boot.bin",
}
WIFI = 'network={\n ssid="ward 3"\n psk="a long secret"\n}\n'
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
        self.port = free_port()
        subprocess.run(["cp", "--sparse=always", BUILT / "depthwatch.img", self.disk], check=True)
        os.truncate(self.disk, 8 << 30)
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / "key"], check=True)
        (folder / "authorized_keys").write_bytes((folder / "key.pub").read_bytes().replace(b"\n", b"\r\n"))
        (folder / "site.toml").write_text(SITE)
        (folder / "wpa_supplicant.conf").write_text(WIFI, encoding="utf-8-sig", newline="\r\n")
        (folder / "timezone.txt").write_text("Asia/Kathmandu\n", encoding="utf-8-sig", newline="\r\n")
        names = "site.toml", "authorized_keys", "wpa_supplicant.conf", "timezone.txt"
        files = *(folder / name for name in names), recording
        subprocess.run(["mcopy", "-o", "-s", "-i", f"{self.disk}@@1M", *files, "::"], check=True)
        options = f"-F none -i {folder}/key -p {self.port} -o BatchMode=yes -o ConnectTimeout=20 -o LogLevel=error"
        options += " -o ServerAliveInterval=10"  # a reboot leaves a connection hanging
        self.ssh = [
            "ssh",
            *options.split(),
            "-o",
            f"UserKnownHostsFile={folder}/hosts",
            "-o",
            "StrictHostKeyChecking=accept-new",
        ]

    def power_on(self, options=""):
        machine = f"{MACHINES[ARCH]} {options} -accel tcg -m 2G -display none -device i6300esb"
        network = f"user,model=virtio-net-pci,restrict=on,hostfwd=tcp:127.0.0.1:{self.port}-:22"
        parts = ["-drive", f"file={self.disk},format=raw,if=virtio", "-nic", network]
        self.machine = subprocess.Popen([*machine.split(), *parts, "-serial", f"file:{self.folder}/console"])

    def cut_power(self):
        self.machine.kill()
        self.machine.wait()

    def run(self, command, **more):
        return subprocess.run(
            [*self.ssh, "root@127.0.0.1", command], capture_output=True, text=True, timeout=1200, **more
        )

    def wait_until(self, command, seconds=600, **more):
        eventually(lambda: time.sleep(2) or self.run(command, **more).returncode == 0, seconds)

    @contextmanager
    def reaching(self, port, there):
        """While it lasts, this machine's `port` is on the guest's loopback."""
        with subprocess.Popen([*self.ssh, "-N", "-R", f"{there}:127.0.0.1:{port}", "root@127.0.0.1"]) as tunnel:
            try:
                yield
            finally:
                tunnel.kill()

    def install(self, bundle):
        with bundle.open("rb") as file:
            assert self.run("cat > /var/tmp/update.raucb", stdin=file).returncode == 0
        return self.run("rauc install /var/tmp/update.raucb")


SEES = "systemctl show -p StatusText depthwatch | grep -q '1 of 1 cameras see'"
