"""Draws the site from above: its walls and furniture, and where each camera would see someone."""

from __future__ import annotations

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFilter, ImageFont

from depthwatch.pipeline.calibration.bias import stretched
from depthwatch.pipeline.calibration.whole_site import Calibrated
from depthwatch.pipeline.footprint import STANDING, footprint_of
from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.geometry import moved
from depthwatch.pipeline.view import View, world_points

SIDE, CAPTION = 900, 34
PAPER, INK = (250, 250, 247), (40, 44, 52)
COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#b8860b", "#56b4e9", "#6a3d9a", "#666666"
LEGEND = "Tinted: where a camera sees a standing adult's head.   Dots: people seen.   Dark: walls and furniture."


def draw_plan(cameras: Mapping[str, Calibrated]) -> Image.Image:
    views = {name: _in_world(camera) for name, camera in cameras.items()}
    points = np.concatenate([world_points(view)[::3] for view in views.values()])
    extent = np.vstack(
        [np.quantile(points[:, :2], [0.001, 0.999], axis=0), [view.pose[:2, 3] for view in views.values()]]
    )
    low, high = np.floor(extent.min(axis=0) - 0.7), np.ceil(extent.max(axis=0) + 0.7)
    scale = SIDE / max(high - low)
    width, height = np.round((high - low) * scale).astype(int).tolist()

    def place(xy: Array) -> Array:
        return (xy[..., :2] - low) * (scale, -scale) + (0, height)

    image, font = Image.new("RGB", (SIDE, height + CAPTION), PAPER), ImageFont.load_default(15)
    pen = ImageDraw.Draw(image, "RGBA")
    colours = {name: ImageColor.getrgb(COLOURS[index % len(COLOURS)])[:3] for index, name in enumerate(cameras)}
    for name, view in views.items():
        area = _coverage(view, low, scale, width, height)
        image.paste(colours[name], (0, 0), area.point(lambda value: value // 7))
        image.paste(colours[name], (0, 0), area.filter(ImageFilter.FIND_EDGES))
    for axis in range(2):
        for metres in range(int(low[axis]) + 1, int(high[axis]), math.ceil(max(high - low) / 25)):
            x, y = place(np.array([metres, metres], float))
            pen.line((x, 0, x, height) if axis == 0 else (0, y, width, y), (*INK, 24))
            pen.text((x + 3, height - 18) if axis == 0 else (4, y - 18), f"{metres} m", (*INK, 150), font)
    pen.point(place(points[(points[:, 2] > 0.25) & (points[:, 2] < 2.0)]).ravel().tolist(), (*INK, 110))
    for name, camera in cameras.items():
        to_world, pose = camera.placement.pose @ np.linalg.inv(camera.survey.floor.pose), camera.placement.pose
        for x, y in place(moved(to_world, camera.survey.heads[:, 1:])):
            pen.ellipse((x - 1.5, y - 1.5, x + 1.5, y + 1.5), (*colours[name], 170))
        lens, label = place(pose[:2, 3]), Path(name).name
        pen.line((*lens, *place(pose[:2, 3] + 0.5 * pose[:2, 2])), colours[name], 4)
        pen.regular_polygon((*lens, 9), 4, 45, colours[name])
        at = min(lens[0] + 12, SIDE - 4 - pen.textlength(label, font)), lens[1] + 6
        pen.text(at, label, INK, font, stroke_width=3, stroke_fill=PAPER)
    pen.text((8, height + 8), LEGEND, INK, font)
    return image


def _in_world(camera: Calibrated) -> View:
    still = camera.survey.still
    depth = stretched(still.depth.reshape(-1, 1), camera.placement.stretch).reshape(still.depth.shape)
    return still._replace(depth=depth, pose=camera.placement.pose[:3].astype(np.float32))


def _coverage(view: View, low: Array, scale: float, width: int, height: int) -> Image.Image:
    rows, columns = np.indices((height, width)).reshape(2, -1)
    seen = footprint_of(view).at(low + np.column_stack([columns, height - rows]) / scale) & STANDING
    return Image.fromarray(255 * seen.reshape(height, width)).filter(ImageFilter.MedianFilter(9))
