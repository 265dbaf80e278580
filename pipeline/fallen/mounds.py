"""The default for fallen people: any low mound may be a body, and is judged by its patch and its plan.

Nothing is segmented, so a body that touches furniture or falls into pieces is a candidate like any other.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.grid import Grid, grid_over, list_voxels
from depthwatch.pipeline.kernel import bit_range, count_bits, highest_bit, kernel, lowest_bit
from depthwatch.pipeline.patches import CHANNELS, NUMBERS, Picture, face_away, fill_patches, interleave, squash
from depthwatch.pipeline.view import View
from depthwatch.pipeline.voting import Voting

CELL_M, LAYER_M, BOTTOM_M, TOP_M = 0.075, 0.03, -0.15, 1.35
FLOOR, LOW, HIGH, KNEE = 7, 9, 22, 30  # layers that start at 6, 12, 51 and 75 cm
HEADROOM = 6  # layers
REACH = 3  # cells over which a mound's mass is summed
MIN_MASS = 7
SPACING = 7  # cells
MAX_CANDIDATES = 40
THICKNESS_M = 0.7
PATCH = Picture(rows=32, columns=40, spacing=0.05, centre_row=17.5)
PLAN = Picture(rows=32, columns=32, spacing=CELL_M, centre_row=15.5)
PATCH_OFFSETS, PLAN_OFFSETS = PATCH.offsets(), PLAN.offsets()


class Mounds(Voting):
    job = "fallen"
    pictures = (PATCH, PLAN)
    apart, apart_between_views = 0.8, 1.0
    follows_motion = False

    def propose(self, view: View) -> tuple[Array, Callable[[Array], Array]]:
        def features_of(places: Array) -> Array:
            features = np.empty((len(places), self.feature_width), np.int8)
            fill_patches(view, places, PATCH_OFFSETS, THICKNESS_M, True, features)
            fill_plans(grid, words, places, PLAN_OFFSETS, NUMBERS + PATCH.size, features)
            return features

        grid = grid_over([view], CELL_M, LAYER_M, BOTTOM_M, TOP_M)
        words = self.scratch.zeros("words", grid.rows * grid.columns, np.int64)
        return find_mounds(view, grid, self.scratch.array("keys", view.depth.size + 1, np.int32), words), features_of


@kernel
def low_tops(words: Array, columns: int) -> Array:
    """For each cell, the layer of a low surface that has free space over it and over the next cells, or 0."""
    layers = np.zeros(len(words), np.uint8)
    for cell in range(len(words)):
        word = words[cell] & bit_range(LOW, HIGH)
        if word:
            top = highest_bit(word)
            around = words[cell] | words[cell - 1] | words[cell + 1] | words[cell - columns] | words[cell + columns]
            if not around & bit_range(max(top + 4, HIGH - 2), max(top + HEADROOM, HIGH + 1)):
                layers[cell] = top
    return layers


@kernel
def find_mounds(view: View, grid: Grid, keys: Array, words: Array) -> Array:
    """The places with most low surface around them. It fills the `words`."""
    for voxel in list_voxels(view, grid, 1, keys):
        words[np.uint32(voxel >> 7)] |= 1 << np.int64(voxel >> 1 & 63)
    layers = low_tops(words, grid.columns)
    cells = np.flatnonzero(layers)
    masses = np.zeros(len(words), np.int16)
    for cell in cells:
        # Seats and mattresses are the higher of the low surfaces, and must not draw a candidate off a body.
        weight = 2 if layers[cell] < HIGH - 4 else 1
        for row in range(cell - REACH * grid.columns, cell + REACH * grid.columns + 1, grid.columns):
            for step in range(-REACH, REACH + 1):
                masses[np.uint64(row + step)] += weight
    places, found = np.empty((MAX_CANDIDATES, 5), np.float32), 0
    for ranked in np.sort(masses[cells].astype(np.int64) << 32 | cells)[::-1]:
        cell = ranked & 0xFFFFFFFF
        if masses[cell] < MIN_MASS or found == MAX_CANDIDATES:
            continue
        places[found, 0] = grid.west + (cell % grid.columns + 0.5) * grid.cell
        places[found, 1] = grid.south + (cell // grid.columns + 0.5) * grid.cell
        places[found, 2] = grid.bottom + (layers[cell] + 0.5) * grid.layer
        found += 1
        for row in range(-SPACING, SPACING + 1):
            for column in range(-SPACING, SPACING + 1):
                if row * row + column * column <= SPACING * SPACING:
                    masses[cell + row * grid.columns + column] = 0
    face_away(view, places[:found])
    return places[:found]


@kernel
def fill_plans(grid: Grid, words: Array, places: Array, offsets: Array, start: int, features: Array) -> None:
    """The view from above, with the camera at the bottom: the top and the bottom of what is below the knee,
    how much of that is filled, and whether there is floor (negative) or something tall (positive)."""
    plan = np.zeros((len(words), CHANNELS), np.int8)
    for cell in range(len(words)):
        if words[cell]:
            low, tall = words[cell] & bit_range(FLOOR, KNEE), words[cell] >> (KNEE + 1)
            if low:
                plan[cell, 0] = 1.4 * squash(grid.bottom + (highest_bit(low) + 1) * grid.layer, 0.35)
                plan[cell, 1] = 1.4 * squash(grid.bottom + lowest_bit(low) * grid.layer, 0.35)
                plan[cell, 2] = 1.2 * squash(count_bits(low), 5)
            plan[cell, 3] = 64 + 3 * count_bits(tall) if tall else -100 if words[cell] & bit_range(0, FLOOR - 1) else 0
    packed, rights, beyonds, samples = plan.ravel().view(np.int32), offsets[0], offsets[1], offsets.shape[1]
    cells, channels = np.empty(samples, np.int32), np.empty((CHANNELS, samples), np.int8)
    last_column, last_row = np.float32(grid.columns - 1), np.float32(grid.rows - 1)
    for i in range(len(places)):
        x, y = np.float32((places[i, 0] - grid.west) / grid.cell), np.float32((places[i, 1] - grid.south) / grid.cell)
        east, north = np.float32(places[i, 3] / grid.cell), np.float32(places[i, 4] / grid.cell)
        for k in range(samples):
            column = min(max(x + rights[k] * north + beyonds[k] * east, np.float32(0)), last_column)
            row = min(max(y - rights[k] * east + beyonds[k] * north, np.float32(0)), last_row)
            cells[k] = np.int32(row) * np.int32(grid.columns) + np.int32(column)
        for k in range(samples):
            cells[k] = packed[np.uint32(cells[k])]
        for channel in range(CHANNELS):
            for k in range(samples):
                channels[channel, k] = cells[k] >> 8 * channel
        interleave(channels, features[i, start:])
