"""A calibration, as the supervisor follows it: walking, working, and then done or failed."""

from __future__ import annotations

import time
from typing import Any

from depthwatch.daemon.children import Child, Message, close_descriptors
from depthwatch.daemon.site import Site
from depthwatch.pipeline.errors import InputError


class CalibrationJob:
    def __init__(self) -> None:
        self.child: Child | None = None
        self._now: dict[str, Any] = {"state": "idle", "run": 0}
        self._walk_ends_at = 0.0

    def told(self) -> dict[str, Any]:
        left = {"seconds_left": max(round(self._walk_ends_at - time.monotonic()), 0)}
        return self._now | (left if self._now["state"] == "walking" else {})

    def start(self, analyser: Child, seconds: float) -> None:
        if self._now["state"] in ("walking", "working"):
            raise InputError("a calibration is running already")
        self._now, self._walk_ends_at = {"state": "walking", "run": self._now["run"] + 1}, time.monotonic() + seconds
        analyser.send("walk", seconds=seconds)

    def walked(self, site: Site, message: Message) -> None:
        typed = {name: None if it.pose is None else it.pose.tolist() for name, it in site.cameras.items()}
        self.child, self._now["state"] = Child("depthwatch.daemon.calibrating.calibrator", "calibrator"), "working"
        self.child.send("calibrate", message["descriptors"], index=message["index"], typed=typed)
        close_descriptors(message)

    def hear(self) -> None:
        message = self.child.receive() if self.child else {}
        if message.get("kind") == "calibrated":
            self._now |= {"state": "done", "results": message["results"]}
        self.give_up(message.get("why", "its process died, perhaps for lack of memory"))

    def give_up(self, why: str) -> None:
        """Nothing happens to one that is over."""
        if self.child:
            self.child.reap()
        self.child = None
        if self._now["state"] in ("walking", "working"):
            self._now |= {"state": "failed", "problem": why}
