"""SURE (Fiolka et al. 2012): interest points where the normals are most varied, and the shape around each."""

from __future__ import annotations

import math

import numpy as np

from depthwatch.pipeline.fallen.pairs import BINS, angle_bins, close_pairs, neighbour_sums
from depthwatch.pipeline.frames import Array

SURE_WIDTH = 2 * 3 * BINS
DIRECTIONS = 96
MIN_COSINE = math.cos(math.radians(40))  # a normal counts for the directions within this angle
MIN_ENTROPY = 0.6  # as a share of the greatest possible; a plane has 0.5
MIN_CORNERNESS = 0.05
MIN_NEIGHBOURS = 8
SHIFTS = 3


def _spread_directions() -> Array:
    heights, turns = np.linspace(-1, 1, 2 * DIRECTIONS + 1)[1::2], np.arange(DIRECTIONS) * math.pi * (3 - math.sqrt(5))
    radii = np.sqrt(1 - heights**2)
    return np.array([radii * np.cos(turns), radii * np.sin(turns), heights], np.float32)


SPHERE = _spread_directions()


def interest_points(points: Array, normals: Array, radius: float) -> Array:
    """The local peaks of surface entropy that are corners and not ridges. The points are sorted by x."""
    pairs, squares = close_pairs(points, radius)
    votes = np.maximum(normals @ SPHERE - np.float32(MIN_COSINE), 0)
    votes /= votes.sum(axis=1, keepdims=True)
    shares = votes + neighbour_sums(votes, pairs, np.ones_like(squares))
    shares /= shares.sum(axis=1, keepdims=True)
    entropy = -np.sum(shares * np.log(shares + np.float32(1e-9)), axis=1) / math.log(DIRECTIONS)

    is_peak = (entropy >= MIN_ENTROPY) & (np.bincount(pairs.ravel(), minlength=len(points)) >= MIN_NEIGHBOURS)
    is_peak[np.where(entropy[pairs[:, 0]] < entropy[pairs[:, 1]], *pairs.T)] = False
    found = []
    for centre in points[is_peak]:
        near = _within(points, centre, radius)
        around, weights = points[near], (entropy[near] - entropy[near].min()) ** 2 + 1e-9
        spread = np.linalg.eigvalsh(np.cov(around.T, aweights=entropy[near]))
        if spread[0] >= MIN_CORNERNESS * spread[2]:
            for _ in range(SHIFTS):
                pull = weights * np.exp(-8 * np.sum((around - centre) ** 2, axis=1) / radius**2)
                centre = pull @ around / pull.sum()
            found.append(centre)
    return np.array(found, np.float32).reshape(-1, 3)


def sure(points: Array, normals: Array, radius: float) -> Array:
    """For each interest point, the three angles between its mean normal and its neighbours', near and farther off."""
    centres = interest_points(points, normals, radius)
    rows = np.zeros((len(centres), 2, 3 * BINS), np.float32)
    for row, centre in zip(rows, centres, strict=True):
        near = _within(points, centre, 1.5 * radius)
        places, facing = np.vstack([centre, points[near]]), np.vstack([normals[near].sum(axis=0), normals[near]])
        facing[0] /= np.linalg.norm(facing[0]) + 1e-9
        pairs = np.column_stack([np.zeros(len(near)), np.arange(len(near)) + 1]).astype(np.uint32)
        bins, outer = angle_bins(places, facing, pairs), np.linalg.norm(places[1:] - centre, axis=1) > radius
        for shell, inside in enumerate((~outer, outer)):
            row[shell] = np.bincount(bins[:, inside].ravel(), minlength=3 * BINS) / max(inside.sum(), 1)
    return rows.reshape(-1, SURE_WIDTH)


def _within(points: Array, centre: Array, radius: float) -> Array:
    start, end = np.searchsorted(points[:, 0], (centre[0] - radius, centre[0] + radius))
    return start + np.flatnonzero(np.sum((points[start:end] - centre) ** 2, axis=1) <= radius**2)
