"""Hands depth frames to a running daemon, for a camera that some other program holds.

This file needs only numpy, so it may be copied beside a ROS node whose Python is too old for depthwatch.
"""

from __future__ import annotations

import json
import os
import socket
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from depthwatch.daemon.nameless import nameless_memory


class Feeder:
    """`path` is what follows `feed:` in the site file. The daemon may start, stop and restart at any time."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = os.fspath(path)

    def send(
        self,
        depth: Any,
        intrinsics: Sequence[float],
        depth_scale: float,
        pose: Any = None,
        taken_at: float | None = None,
    ) -> bool:
        """Never waits. False if the daemon is not running or is behind, and the frame was dropped.

        `depth` is a uint16 or float image, in units of `depth_scale` metres. `intrinsics` are fx, fy, cx and cy.
        `pose` is 4x4, from the optical frame to the world. `taken_at` is Unix time, and by default now.
        """
        depth = np.asarray(depth)
        if depth.ndim != 2 or not (depth.dtype.kind == "f" or depth.dtype.str[1:] == "u2"):
            raise ValueError(f"depth: expected one channel of uint16 or float, got {depth.dtype} {depth.shape}")
        if len(intrinsics) != 4 or (pose is not None and np.shape(pose) != (4, 4)):
            raise ValueError("expected four intrinsics (fx, fy, cx, cy), and a 4x4 pose or None")
        depth = np.ascontiguousarray(depth, "float32" if depth.dtype.kind == "f" else "uint16")
        header = {
            "shape": depth.shape,
            "dtype": depth.dtype.name,
            "intrinsics": [float(value) for value in intrinsics],
            "depth_scale": float(depth_scale),
            "pose": None if pose is None else np.asarray(pose, float).ravel().tolist(),
            "taken_at": time.time() if taken_at is None else float(taken_at),
        }
        with (
            os.fdopen(nameless_memory("depth"), "wb") as pixels,
            socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link,
        ):
            pixels.write(depth.data)
            pixels.flush()
            link.setblocking(False)
            try:
                link.connect(self._path)
                socket.send_fds(link, [json.dumps(header, allow_nan=False).encode()], [pixels.fileno()])
            except (FileNotFoundError, ConnectionRefusedError, BlockingIOError):
                return False
        return True
