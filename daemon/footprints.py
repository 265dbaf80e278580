"""A footprint as JSON, for the page and for a hub."""

from __future__ import annotations

import base64
from typing import Any

import numpy as np

from depthwatch.pipeline.footprint import CELL_M, LYING, SOLID, STANDING, Footprint

LAYERS = {"standing": STANDING, "lying": LYING, "solid": SOLID}


def packed(footprint: Footprint) -> dict[str, Any]:
    """Each layer is a bit for each cell, row by row from the south, in base64."""
    rows, columns = footprint.cells.shape
    layers = {
        name: base64.b64encode(np.packbits(footprint.cells & bit).tobytes()).decode() for name, bit in LAYERS.items()
    }
    return {"cell": CELL_M, "west": footprint.west, "south": footprint.south, "columns": columns, "rows": rows} | layers
