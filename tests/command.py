"""Runs the command line as a user does."""

import json
import subprocess
import sys
import time
from pathlib import Path

DEPTHWATCH = str(Path(sys.executable).with_name("depthwatch"))


def depthwatch(*arguments):
    result = subprocess.run([DEPTHWATCH, *map(str, arguments)], capture_output=True, text=True, timeout=400)
    assert result.returncode == 0, result.stderr
    return result.stdout


def refusal(*arguments):
    """The one line with which the command fails."""
    result = subprocess.run([DEPTHWATCH, *map(str, arguments)], capture_output=True, text=True, timeout=400)
    assert result.returncode == 1, result.stderr
    (line,) = result.stderr.splitlines()
    return line


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result
