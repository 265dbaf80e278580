"""What the analysis shows to the page. None of it is worked out unless someone asks."""

from __future__ import annotations

import base64
from typing import Any

import numpy as np

from depthwatch.daemon.children import Message
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.footprint import footprint_of
from depthwatch.pipeline.frames import MAX_RANGE_M
from depthwatch.pipeline.geometry import pose_keys
from depthwatch.pipeline.view import View
from depthwatch.pipeline.watch import Watch

PREVIEW_WIDTH = 320
FOOTPRINTS_AT_ONCE = 4  # so that a frame never waits for all of them


class Glances:
    def __init__(self, watch: Watch) -> None:
        self._watch, self._cameras = watch, dict[str, dict[str, Any]]()

    def people(self, _: Message) -> dict[str, Any]:
        robots = {name: _placed(view) for name, view in self._views().items() if view.moves}
        found, tracks = self._watch.findings.get("people"), self._watch.told_tracks()
        return {"people": tracks if tracks or (found and not found.unknown) else None, "robots": robots}

    def plan(self, _: Message | None = None) -> dict[str, Any]:
        """A blind camera keeps the footprint that it last had."""
        views, analysis = self._views(), self._watch.analysis
        oldest = [name for name in self._cameras if name in views][:FOOTPRINTS_AT_ONCE]
        for name in [*(name for name in views if name not in self._cameras), *oldest]:
            view = views[name] if views[name].moves else analysis.backgrounds([name])[0]
            self._cameras.pop(name, None)
            self._cameras[name] = {"pose": _placed(view), "moves": view.moves, "footprint": footprint_of(view).packed()}
        return {"cameras": self._cameras, "boxes": {}}

    def preview(self, order: Message) -> dict[str, Any]:
        if (depth := self._watch.analysis.depth(order["name"], self._watch.t)) is None:
            raise InputError("that camera gives no frames")
        depth = depth[:: (step := -(-depth.shape[1] // PREVIEW_WIDTH)), ::step]
        levels = np.minimum(np.ceil(depth * (254 / MAX_RANGE_M)), 255).astype(np.uint8)
        return {
            "width": depth.shape[1],
            "height": depth.shape[0],
            "levels": base64.b64encode(levels.tobytes()).decode(),
        }

    def _views(self) -> dict[str, View]:
        """Those that are in the site's frame."""
        return {name: view for views in self._watch.analysis.searched.values() for name, view in views.items()}


def _placed(view: View) -> dict[str, Any]:
    return pose_keys(view.pose.astype(float))
