"""A camera's depth as a small picture, for aiming it."""

from __future__ import annotations

import base64
import io

from PIL import Image

NO_READING, TOO_FAR = (0, 0, 0), (70, 70, 74)
NEAR_TO_FAR = Image.frombytes("RGB", (4, 1), bytes([255, 255, 235, 250, 200, 80, 50, 170, 150, 30, 70, 160]))
SHADES = NEAR_TO_FAR.resize((254, 1), Image.Resampling.BILINEAR).tobytes()


def as_png(width: int, height: int, levels: str) -> bytes:
    """`levels` has a byte for each pixel: 0 for no reading, 255 for out of range, and depths between."""
    image, file = Image.frombytes("P", (width, height), base64.b64decode(levels)), io.BytesIO()
    image.putpalette([*NO_READING, *SHADES, *TOO_FAR])
    image.save(file, "PNG", compress_level=1)
    return file.getvalue()
