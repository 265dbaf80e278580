"""Depth as a 16-bit PNG."""

from __future__ import annotations

from pathlib import Path
from typing import IO

import numpy as np
from PIL import PngImagePlugin

from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import MAX_SIDE, Array


def read_png(file: Path | IO[bytes], where: object) -> Array:
    try:
        with PngImagePlugin.PngImageFile(file) as image:
            if image.mode not in ("I;16", "I"):
                raise InputError(f"{where}: an 8-bit or colour image; depth must be a 16-bit greyscale PNG")
            if max(image.size) > MAX_SIDE:
                raise InputError(f"{where}: {image.width}x{image.height}, and a side may have {MAX_SIDE} pixels")
            return np.array(image, np.uint16)
    except (OSError, SyntaxError, ValueError) as error:
        cause = getattr(error, "strerror", None) or f"cut short, damaged or not a PNG ({error})"
        raise InputError(f"{where}: {cause}") from None
