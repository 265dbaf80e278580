"""The analysis process, as its supervisor sees it: loading, warming up, at work, or failed."""

from __future__ import annotations

import contextlib
import os
import select
import time
from collections.abc import Mapping
from pathlib import Path

from depthwatch.daemon.children import Child, Message
from depthwatch.daemon.plans import SourcePlan
from depthwatch.daemon.signals import Signal
from depthwatch.daemon.site import Site
from depthwatch.pipeline import frames
from depthwatch.pipeline.errors import InputError

# How long it may take to import its libraries, to compile, and to say anything.
IMPORT_S, WARM_UP_S, SILENCE_S = 120.0, 900.0, 8.0


class AnalysisPost:
    def __init__(self, site: Site, plans: Mapping[str, SourcePlan]) -> None:
        self.child = Child("depthwatch.daemon.hub.joiner" if site.boxes else "depthwatch.daemon.analyser")
        self.warm = self.started = False
        self.born_at = time.monotonic()
        self.hung_at = self.born_at + IMPORT_S
        window = min((plan.window for plan in plans.values()), default=0)
        origin = min((plan.origin for plan in plans.values() if not plan.live), default=None)
        origin = None if any(plan.live for plan in plans.values()) else origin
        self.child.send("setup", site=site.model_dump_json(), window=window, origin=origin)

    @classmethod
    def loaded(cls, site: Site, plans: Mapping[str, SourcePlan], stop: Signal) -> AnalysisPost:
        """It returns once the models and their settings are accepted, which only that process can judge."""
        post, kind = cls(site, plans), "alive"
        while kind == "alive" and not stop.requested:
            ready = select.select([stop.fileno(), post.child.fileno()], [], [], IMPORT_S)[0]
            if stop.requested:
                break
            message = post.hear() if ready else {"kind": "gone"}
            if (kind := message["kind"]) in ("refused", "gone"):
                post.child.reap()
                raise InputError(message.get("why", "the analysis dies or hangs as it loads its models"))
        return post

    def hear(self) -> Message:
        message = self.child.receive()
        self.warm |= message["kind"] == "ready"
        self.expect_news()
        return message

    def expect_news(self) -> None:
        silence = SILENCE_S if self.started or not self.warm else float("inf")
        self.hung_at = min(time.monotonic() + silence, float("inf") if self.warm else self.born_at + WARM_UP_S)


def forget_kernels() -> None:
    """A power cut can leave numba's cache cut short, and then it never loads again."""
    folder = Path(os.environ.get("NUMBA_CACHE_DIR") or Path(frames.__file__).parent)
    for file in folder.rglob("*.nb[ic]"):
        with contextlib.suppress(OSError):
            file.unlink()
