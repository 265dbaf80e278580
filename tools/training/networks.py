"""The two stages of a net: a gate that glances at every candidate, and a judge that studies those it lets through."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np
import torch
from torch import nn

from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.patches import CHANNELS, NUMBERS, QUARTERS, Picture

SCALE = 1 / 64  # from the features' integers
OFFSET_UNIT_M = 0.25
# Channels and stride of each 3x3 convolution. Multiples of 16 suit onnxruntime's blocked layout.
CONVOLUTIONS = ((32, 1), (48, 2), (48, 1), (64, 2))
LIGHT_CONVOLUTIONS = ((32, 2), (32, 1), (48, 2))  # for every picture after the first


def spans(pictures: Sequence[Picture]) -> list[tuple[int, int]]:
    """Where each picture starts and ends in a row of features."""
    return list(pairwise(accumulate((picture.size for picture in pictures), initial=NUMBERS)))


def half_shape(picture: Picture) -> tuple[int, int, int]:
    return QUARTERS * CHANNELS, picture.rows // 2, picture.columns // 2


def mirrored(features: torch.Tensor, pictures: Sequence[Picture]) -> torch.Tensor:
    parts = [features[:, :NUMBERS]]
    for picture, (start, end) in zip(pictures, spans(pictures), strict=True):
        quarters = features[:, start:end].reshape(len(features), 2, 2, -1, picture.columns // 2)
        parts.append(quarters.flip(2, 4).flatten(1))
    return torch.cat(parts, dim=1)


def shifted(features: Array, pictures: Sequence[Picture], right: float, down: int) -> None:
    """Move each picture, in place, by some metres to the right and some rows down. Its edges repeat."""
    for picture, (start, end) in zip(pictures, spans(pictures), strict=True):
        image = features[:, start:end].reshape(len(features), *half_shape(picture))
        for axis, step in ((3, round(right / (2 * picture.spacing))), (2, down)):
            lines = np.moveaxis(image, axis, 0)[:: 1 if step > 0 else -1]
            if step:
                lines[abs(step) :] = lines[: -abs(step)].copy()


class Gate(nn.Module):
    """Sees the numbers and the first quarter of each picture."""

    def __init__(self, pictures: Sequence[Picture]) -> None:
        super().__init__()
        self.pictures = pictures
        self.spans = [(0, NUMBERS)] + [(start, start + (end - start) // QUARTERS) for start, end in spans(pictures)]
        self.dense = _dense(sum(end - start for start, end in self.spans), 64, 32, 1)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return self.dense(torch.cat([features[:, start:end] for start, end in self.spans], dim=1) * SCALE)


class Judge(nn.Module):
    """Answers with a logit and three offsets."""

    def __init__(self, pictures: Sequence[Picture]) -> None:
        super().__init__()
        self.pictures, self.branches, width = pictures, nn.ModuleList(), NUMBERS
        for index, picture in enumerate(pictures):
            (channels, rows, columns), layers = half_shape(picture), []
            for wider, stride in LIGHT_CONVOLUTIONS if index else CONVOLUTIONS:
                layers += [nn.Conv2d(channels, wider, 3, stride, 1, bias=False), nn.BatchNorm2d(wider), nn.ReLU(True)]
                channels, rows, columns = wider, -(-rows // stride), -(-columns // stride)
            self.branches.append(nn.Sequential(*layers).to(memory_format=torch.channels_last))
            width += channels * rows * columns
        self.dense = _dense(width, 96, 48, 4)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        parts = [features[:, :NUMBERS] * SCALE]
        for picture, (start, end), branch in zip(self.pictures, spans(self.pictures), self.branches, strict=True):
            image = features[:, start:end].reshape(-1, *half_shape(picture))
            parts.append(branch(image.contiguous(memory_format=torch.channels_last) * SCALE).flatten(1))
        return self.dense(torch.cat(parts, dim=1))


def _dense(*widths: int) -> nn.Sequential:
    layers = []
    for inputs, outputs in pairwise(widths[:-1]):
        layers += [nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs), nn.ReLU(True)]
    return nn.Sequential(*layers, nn.Linear(*widths[-2:]))
