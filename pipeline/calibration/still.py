"""The scene without its passers-by, from many frames."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from depthwatch.pipeline.frames import Array

FAR_SHARE, MIN_SEEN_SHARE = 0.85, 0.2


def still_scene(depths: Sequence[Array]) -> Array:
    """Each pixel is the mean of its readings of the farthest surface that it sees often. In metres."""
    stack = np.sort(np.array(depths, np.float32), axis=0)
    seen = np.count_nonzero(stack, axis=0)
    rank = len(stack) - seen + (FAR_SHARE * (seen - 1)).round().astype(int)
    far = np.take_along_axis(stack, rank.clip(0, len(stack) - 1)[None], axis=0)[0]
    same = (stack > 0) & (np.abs(stack - far) < 0.08 + 0.01 * far**2)
    mean = np.sum(stack * same, axis=0) / np.maximum(same.sum(axis=0), 1)
    return np.where(seen >= MIN_SEEN_SHARE * len(stack), mean, 0).astype(np.float32)
