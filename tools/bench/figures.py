"""What a benchmark reports, and how it reads a process's costs."""

from __future__ import annotations

import re
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

COMMAND = [str(Path(sys.executable).with_name("depthwatch"))]


class Options(NamedTuple):
    seconds: float
    cameras: int
    recordings: list[Path]


class Figure(NamedTuple):
    what: str
    value: float
    unit: str
    target: str = ""

    def __str__(self) -> str:
        number = f"{self.value:.0f}" if abs(self.value) >= 100 else f"{self.value:.3g}"
        return f"  {self.what:<60}{number:>8} {self.unit:<16}{self.target}".rstrip()


def least_cpu_ms(work: Callable[[], object], repeats: int) -> float:
    """The mean of the best of five rounds."""
    rounds = []
    for _ in range(5):
        start = time.process_time()
        for _ in range(repeats):
            work()
        rounds.append(time.process_time() - start)
    return 1000 * min(rounds) / repeats


def family(process: int) -> dict[int, str]:
    """It and its children, with their command lines."""
    numbers = [process, *map(int, Path(f"/proc/{process}/task/{process}/children").read_text().split())]
    return {number: Path(f"/proc/{number}/cmdline").read_text() for number in numbers}


def cpu_seconds(processes: Iterable[int]) -> float:
    threads = (thread for number in processes for thread in Path(f"/proc/{number}/task").iterdir())
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


def megabytes(processes: Iterable[int]) -> float:
    """The proportional set size."""
    texts = (Path(f"/proc/{number}/smaps_rollup").read_text() for number in processes)
    return sum(int(size) for text in texts for size in re.findall(r"^Pss: +(\d+)", text, re.MULTILINE)) * 1024 / 1e6
