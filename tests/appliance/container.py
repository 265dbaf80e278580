"""A Debian that boots a real systemd, with no network, and has depthwatch from the installer."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.command import eventually

CHECKOUT = Path(__file__).parents[2]
ROOT = Path(os.environ.get("CONTAINER_ROOT", CHECKOUT / "build/container"))
PACKAGES = "systemd,systemd-sysv,systemd-journal-remote,udev,dbus,ca-certificates,procps"
BOOT = (
    "mount -t cgroup2 none /sys/fs/cgroup && mount -t tmpfs none /run && exec systemd-nspawn --boot --quiet"
    " --directory $0 --register=no --keep-unit --private-network --link-journal=no --console=passive"
)


def install():
    """The Debian is built once, and installed into again each time."""
    if not ROOT.exists():
        ROOT.parent.mkdir(exist_ok=True)
        subprocess.run(["mmdebstrap", "--variant=apt", f"--include={PACKAGES}", "bookworm", ROOT], check=True)
    shutil.copy("/etc/ssl/certs/ca-certificates.crt", ROOT / "root/trusted.pem")
    script = f"mount --bind -o ro {CHECKOUT} $0/mnt && mount -t proc none $0/proc"
    script += " && chroot $0 /mnt/firmware_config/install.sh"
    settings = {"PATH": "/usr/sbin:/usr/bin", "PIP_CERT": "/root/trusted.pem", "HOME": "/root"}
    subprocess.run(["unshare", "--mount", "sh", "-c", script, ROOT], env=settings, check=True)


@contextmanager
def booted():
    """Yields a function that runs a command inside."""
    hierarchy = next(
        it for it in map(Path, ("/sys/fs/cgroup/unified", "/sys/fs/cgroup")) if (it / "cgroup.procs").exists()
    )
    group = hierarchy / f"depthwatch-test-{os.getpid()}"
    group.mkdir()
    join = f"echo $$ > {group}/cgroup.procs && exec unshare -m -C -p -f --kill-child --mount-proc sh -c '{BOOT}' {ROOT}"
    machine = subprocess.Popen(["sh", "-c", join])

    def inside(command, check=True):
        init = next(group.glob("*/init.scope/cgroup.procs")).read_text().split()[0]
        enter = ["nsenter", "--all", "--root", "--wd", f"--target={init}", "env", "-i", "PATH=/usr/local/bin:/usr/bin"]
        result = subprocess.run([*enter, "sh", "-c", command], capture_output=True, text=True)
        assert not (check and result.returncode), result.stdout + result.stderr
        return result

    try:
        eventually(lambda: any(file.read_text() for file in group.glob("*/init.scope/cgroup.procs")), 30)
        eventually(lambda: inside("systemctl is-system-running", False).stdout.strip() in ("running", "degraded"), 60)
        yield inside
    finally:
        machine.kill()
        machine.wait()
        eventually(lambda: "populated 0" in (group / "cgroup.events").read_text(), 20)
        for folder in sorted((path for path in (group, *group.rglob("*")) if path.is_dir()), reverse=True):
            folder.rmdir()
