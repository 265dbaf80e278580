"""Draws what the analysis saw and found: each camera's depth beside a view from above."""

from __future__ import annotations

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import MAX_RANGE_M, Array, Finding, Job
from depthwatch.pipeline.view import View, to_pixel, world_points

SIDE, CAPTION = 480, 32
PAPER, INK = (16, 20, 28), (232, 236, 242)
MARKS: dict[Job, tuple[int, int, int]] = {"people": (70, 235, 160), "fallen": (255, 96, 84)}
RAMP = np.array([(34, 44, 74), (62, 96, 150), (140, 178, 208), (250, 244, 226)])
MAX_FILM_FRAMES = 150
SUFFIXES = (".png", ".jpg", ".jpeg", ".gif")


def require_picture_path(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: expected a name that ends in {', '.join(SUFFIXES)}")
    if not path.parent.is_dir():
        raise InputError(f"{path.parent}: no such folder")


class Album:
    """A still is the instant with most fallen people, and then most people. A long film is thinned evenly."""

    def __init__(self, path: Path) -> None:
        require_picture_path(path)
        self._path, self._is_film = path, path.suffix.lower() == ".gif"
        self._pictures: list[Image.Image] = []
        self._every, self._best = 1, [-1]

    def add(self, index: int, t: float, views: Mapping[str, View], findings: Mapping[Job, Finding]) -> None:
        rank = [len(findings[job].detections) for job in reversed(MARKS) if job in findings] + [len(views)]
        if self._is_film and index % self._every == 0:
            self._pictures.append(draw_instant(index, t, views, findings).quantize(128))
            if len(self._pictures) > MAX_FILM_FRAMES:
                self._pictures, self._every = self._pictures[::2], 2 * self._every
        elif not self._is_film and rank > self._best:
            self._pictures, self._best = [draw_instant(index, t, views, findings)], rank

    def save(self) -> None:
        first, *rest = self._pictures
        first.save(self._path, save_all=self._is_film, append_images=rest, duration=150, loop=0)


def draw_instant(index: int, t: float, views: Mapping[str, View], findings: Mapping[Job, Finding]) -> Image.Image:
    picture = Image.new("RGB", (SIDE * 4 // 3 + SIDE, SIDE + CAPTION), PAPER)
    across = math.ceil(math.sqrt(len(views)))
    for place, (name, view) in enumerate(views.items()):
        width, height = SIDE * 4 // 3 // across, SIDE // across
        top = place // across * height + (across - math.ceil(len(views) / across)) * height // 2
        picture.paste(_depth_view(name, view, findings, width - 2, height - 2), (place % across * width, top))
    if views:
        picture.paste(_top_view(list(views.values()), findings), (SIDE * 4 // 3, 0))
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(16)
    pen.text((10, SIDE + 7), f"frame {index}, {t:.1f} s", INK, font)
    for place, (job, finding) in enumerate(findings.items()):
        _mark(pen, job, 300 + 190 * place, SIDE + 16, 7)
        pen.text(
            (315 + 190 * place, SIDE + 7),
            f"{job}: {'unknown' if finding.cannot_tell else len(finding.detections)}",
            INK,
            font,
        )
    return picture


def _shades(shares: Array) -> Array:
    stops = np.linspace(0, 1, len(RAMP))
    return np.stack([np.interp(shares, stops, channel) for channel in RAMP.T], axis=-1).astype(np.uint8)


def _mark(pen: ImageDraw.ImageDraw, job: Job, x: float, y: float, radius: float) -> None:
    """A ring for someone upright, a square for someone fallen."""
    shape = pen.ellipse if job == "people" else pen.rectangle
    shape((x - radius, y - radius, x + radius, y + radius), outline=MARKS[job], width=3 if radius > 9 else 2)


def _depth_view(name: str, view: View, findings: Mapping[Job, Finding], width: int, height: int) -> Image.Image:
    rows, columns = view.depth.shape
    (v, u), (fx, fy, cx, cy), (right, down, ahead, lens_height) = np.indices((rows, columns)), view.lens, view.pose[2]
    # By range alone, a body on the floor would have the floor's shade.
    clear = np.clip((lens_height + view.depth * (right * (u - cx) / fx + down * (v - cy) / fy + ahead)) / 0.25, 0, 1)
    zoom, pixels = min(width / columns, height / rows), _shades((0.4 + clear) * (1 - view.depth / (MAX_RANGE_M + 1.5)))
    pixels[view.depth == 0] = PAPER
    image = Image.fromarray(pixels).resize((round(columns * zoom), round(rows * zoom)))
    pen = ImageDraw.Draw(image)
    for job, finding in findings.items():
        for person in finding.detections:
            if name in person.cameras:
                z, size = (person.height - 0.12, 0.17) if job == "people" else (0.15, 0.35)
                u, v, depth = to_pixel(view.lens, view.pose, person.x, person.y, z)
                _mark(pen, job, u * zoom, v * zoom, size * view.lens[0] * zoom / max(depth, 0.5))
    return image


def _top_view(views: list[View], findings: Mapping[Job, Finding]) -> Image.Image:
    """North is the world's y. Lines are a metre apart, and lighter is higher."""
    lenses = np.array([view.pose[:2, 3] for view in views])
    points = np.concatenate([world_points(view) for view in views])
    points = points[points[:, 2] < 2.1]
    spread = np.vstack([points[:, :2], lenses])
    low, high = np.floor(spread.min(axis=0) - 0.2), np.ceil(spread.max(axis=0) + 0.2)
    span = (high - low).max()
    corner, scale = (low + high - span) / 2, SIDE / span

    def place(xy: Array) -> Array:
        return (xy - corner) * (scale, -scale) + (0, SIDE)

    heights = np.full((SIDE // 2, SIDE // 2), -1.0)
    columns, rows = (place(points[:, :2]) / 2).astype(int).clip(0, SIDE // 2 - 1).T
    np.maximum.at(heights, (rows, columns), points[:, 2])
    pixels = _shades(np.sqrt(np.maximum(heights - 0.04, 0) / 1.9))
    pixels[heights == -1] = PAPER
    image = Image.fromarray(pixels).resize((SIDE, SIDE), Image.Resampling.NEAREST)
    pen, step = ImageDraw.Draw(image, "RGBA"), math.ceil(span / 20)
    for metres in range(0, int(span) + 1, step):
        world = np.ceil(corner) + metres
        x, y = place(world)
        pen.line((x, 0, x, SIDE), (*INK, 28))
        pen.line((0, y, SIDE, y), (*INK, 28))
        pen.text((x + 3, SIDE - 13), f"{world[0]:.0f}", (*INK, 150))
        pen.text((3, y - 12), f"{world[1]:.0f}", (*INK, 150))
    for view, lens in zip(views, lenses, strict=True):
        pen.line((*place(lens), *place(lens + 0.4 * view.pose[:2, 2])), INK, 2)
        pen.regular_polygon((*place(lens), 6), 4, 45, INK)
    for job, finding in findings.items():
        for person in finding.detections:
            x, y = place(np.array([person.x, person.y]))
            _mark(pen, job, x, y, (0.25 if job == "people" else 0.45) * scale)
    return image
