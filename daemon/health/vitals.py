"""What the kernel says of the box, and of the daemon's processes."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import time
from pathlib import Path
from typing import Any

TIMESYNC = Path("/run/systemd/timesync")


class Vitals:
    def __init__(self, state_dir: Path) -> None:
        self._state_dir, self._before = state_dir, (time.monotonic(), _cpu_seconds())

    def read(self) -> dict[str, Any]:
        """`cpu` is in cores, since the last call. A figure that this box does not give is None."""
        (then, used), self._before = self._before, (time.monotonic(), _cpu_seconds())
        degrees = [
            int(text) / 1000
            for zone in Path("/sys/class/thermal").glob("thermal_zone*")
            if (text := _text(zone / "temp"))
        ]
        kilobytes = (
            re.search(r"^Pss: +(\d+)", _text(process / "smaps_rollup"), re.MULTILINE) for process in _processes()
        )
        return {
            "cpu": round(max(self._before[1] - used, 0) / max(self._before[0] - then, 1), 3),
            "memory_mb": round(sum(int(found[1]) for found in kilobytes if found) / 1000),
            "temperature_c": max(degrees, default=None),
            "disk_free_mb": shutil.disk_usage(self._state_dir).free // 10**6,
            "clock_synchronised": (TIMESYNC / "synchronized").exists() if TIMESYNC.exists() else None,
        }


def _processes() -> list[Path]:
    children = _text(Path(f"/proc/self/task/{os.getpid()}/children")).split()
    return [Path("/proc", number) for number in ("self", *children)]


def _cpu_seconds() -> float:
    """A process's own time, and that of the children it has buried."""
    ticks = (
        int(field) for process in _processes() for field in _text(process / "stat").rpartition(")")[2].split()[11:15]
    )
    return sum(ticks) / os.sysconf("SC_CLK_TCK")


def _text(path: Path) -> str:
    with contextlib.suppress(OSError):
        return path.read_text(encoding="ascii", errors="replace")
    return ""
