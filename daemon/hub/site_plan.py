"""A hub's plan for the page: each box's footprints as one, in the site's frame."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from depthwatch.daemon.children import Message
from depthwatch.daemon.site import BoxSection
from depthwatch.pipeline.footprint import CELL_M, SOLID, Footprint
from depthwatch.pipeline.geometry import moved
from depthwatch.pipeline.hub.reach import Reach
from depthwatch.pipeline.hub.watch import HubWatch

MAX_CELLS = 1_000_000


class SitePlan:
    def __init__(self, watch: HubWatch, boxes: Mapping[str, BoxSection]) -> None:
        self._watch, self._boxes, self._made = watch, boxes, dict[str, tuple[object, dict[str, Any]]]()

    def told(self, _: Message) -> dict[str, Any]:
        for name, cameras in self._watch.reaches.items():
            blind = {reach: camera in self._watch.down.get(name, ()) for camera, reach in cameras.items() if reach}
            if self._made.get(name, (None,))[0] != blind:
                box = self._boxes[name]
                pose = {"position": (box.position or [0.0, 0.0])[:2], "yaw": box.yaw}
                self._made[name] = blind, {"pose": pose, "moves": False, **_merged(blind)}
        return {"cameras": {}, "boxes": {name: told for name, (_, told) in self._made.items()}}


def _merged(blind: Mapping[Reach, bool]) -> dict[str, Any]:
    """Of a blind camera's footprint, only the walls are left."""
    parts = [moved(it.pose, np.pad(it.footprint.centres(0xFF), ((0, 0), (0, 1))))[:, :2] for it in blind]
    if not len(places := np.concatenate([np.empty((0, 2)), *parts])):
        return {"footprint": None}
    (west, south), (east, north) = (
        np.floor(side / CELL_M).astype(int).tolist() for side in (places.min(0), places.max(0))
    )
    if (north - south + 1) * (east - west + 1) > MAX_CELLS:
        return {"footprint": None, "centre": places.mean(axis=0).tolist()}
    whole = Footprint(west, south, np.ones((north - south + 1, east - west + 1), np.uint8))
    spots = np.pad(whole.centres(1), ((0, 0), (0, 1)))
    bits = np.bitwise_or.reduce(
        [reach.bits(spots) & (SOLID if is_blind else 0xFF) for reach, is_blind in blind.items()]
    )
    return {
        "footprint": whole._replace(cells=bits.reshape(whole.cells.shape)).packed(),
        "centre": places.mean(axis=0).tolist(),
    }
