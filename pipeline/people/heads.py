"""The default for upright people: whatever has free space above it may be a head, and is judged by its patch."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.grid import Grid, grid_over, list_voxels
from depthwatch.pipeline.kernel import bit_range, count_bits, highest_bit, kernel
from depthwatch.pipeline.patches import Picture, face_away, fill_patches
from depthwatch.pipeline.settings import HeadSettings
from depthwatch.pipeline.view import View
from depthwatch.pipeline.voting import Voting

CELL_M, LAYER_M, BOTTOM_M, TOP_M = 0.05, 0.04, 0.46, 2.6
ROW_STEP = 2
REACH = 2  # cells around a top that must be free above it
HEADROOM = 3  # layers
SUPPORT_LAYERS, MIN_SUPPORT = 8, 6
SPACING = 4  # cells between candidates of about one height
MAX_CANDIDATES = 128
THICKNESS_M = 0.35
CLEAR_SHARE = 0.85
PATCH = Picture(rows=32, columns=24, spacing=0.045, centre_row=8)
OFFSETS = PATCH.offsets()


class Heads(Voting):
    job = "people"
    pictures = (PATCH,)
    apart, apart_between_views = 0.38, 0.45
    follows_motion = True
    settings: HeadSettings

    def propose(self, view: View) -> tuple[Array, Callable[[Array], Array]]:
        def features_of(places: Array) -> Array:
            features = np.empty((len(places), self.feature_width), np.int8)
            fill_patches(view, places, OFFSETS, THICKNESS_M, False, features)
            return features

        grid, settings = grid_over([view], CELL_M, LAYER_M, BOTTOM_M, TOP_M), self.settings
        words = self.scratch.array("words", 3 * grid.rows * grid.columns, np.int64)
        keys = self.scratch.array("keys", view.depth.size + 1, np.int32)
        return find_heads(view, grid, settings.min_head_height, settings.max_head_height, keys, words), features_of


@kernel
def find_heads(view: View, grid: Grid, lowest: float, highest: float, keys: Array, words: Array) -> Array:
    """The foreground's tops come first. They include heads that a wall or a door frame hides among all points.

    Between surveys, only tops that are plainly new or near someone who was found are taken. `words` is all zeros,
    before and after: few cells are occupied, so they are listed, and no step goes through the whole grid.
    """
    everything, foreground, taken = words.reshape(3, -1)
    cells = _fill(list_voxels(view, grid, ROW_STEP, keys), everything, foreground)
    band = bit_range(int((lowest - grid.bottom) / grid.layer), int((highest - grid.bottom) / grid.layer))
    places, found = np.empty((MAX_CANDIDATES, 5), np.float32), 0
    if view.has_background:
        tops = exposed_tops(foreground, cells, grid.columns, band)
        tops = tops if view.surveyed else _standing_clear(tops, foreground, everything, grid.columns)
        found = _pick(tops, foreground, everything, grid, taken, places, found)
    if view.surveyed or len(view.found):
        tops = exposed_tops(
            everything, cells if view.surveyed else _near_people(cells, grid, view.found), grid.columns, band
        )
        found = _pick(tops, everything, everything, grid, taken, places, found)
    for cell in cells:
        everything[cell] = foreground[cell] = taken[cell] = 0
    face_away(view, places[:found])
    return places[:found]


@kernel
def _fill(voxels: Array, everything: Array, foreground: Array) -> Array:
    """Returns the occupied cells, in the room of the voxels."""
    count = np.uint64(0)
    for voxel in voxels:
        cell, bit = np.uint32(voxel >> 7), 1 << np.int64(voxel >> 1 & 63)
        voxels[count] = cell
        count += np.uint64(everything[cell] == 0)
        everything[cell] |= bit
        foreground[cell] |= bit * (voxel & 1)
    return voxels[:count]


@kernel
def _standing_clear(tops: Array, foreground: Array, everything: Array, columns: int) -> Array:
    """A surface that seldom answers leaves specks of foreground among the background. A newcomer has none around."""
    clear = np.zeros(len(tops), np.bool_)
    for i in range(len(tops)):
        cell, layer, own, every = tops[i] & 0xFFFFFFFF, tops[i] >> 32, 0, 0
        around = bit_range(layer - SUPPORT_LAYERS, layer + HEADROOM)
        for row in range(cell - REACH * columns, cell + REACH * columns + 1, columns):
            for near in range(row - REACH, row + REACH + 1):
                own, every = own + count_bits(foreground[near] & around), every + count_bits(everything[near] & around)
        clear[i] = own >= CLEAR_SHARE * every
    return tops[clear]


@kernel
def _near_people(cells: Array, grid: Grid, people: Array) -> Array:
    near = np.zeros((grid.rows, grid.columns), np.bool_)
    for k in range(len(people)):
        x, y, radius = (
            (people[k, 0] - grid.west) / grid.cell,
            (people[k, 1] - grid.south) / grid.cell,
            people[k, 2] / grid.cell,
        )
        for row in range(max(math.ceil(y - radius), 0), min(math.ceil(y + radius), grid.rows)):
            half = math.sqrt(max(radius**2 - (row - y) ** 2, 0))
            near[row, max(math.ceil(x - half), 0) : max(math.ceil(x + half), 0)] = True
    return cells[near.ravel()[cells]]


@kernel
def exposed_tops(words: Array, cells: Array, columns: int, band: int) -> Array:
    """`layer << 32 | cell` of each voxel in the band that has nothing just above or around that, highest first."""
    tops = []
    for cell in cells:
        word = words[cell]
        if word & band:
            around = 0
            for row in range(cell - REACH * columns, cell + REACH * columns + 1, columns):
                for step in range(-REACH, REACH + 1):
                    around |= words[np.uint64(row + step)]
            for rise in range(1, HEADROOM + 1):
                word &= ~(around >> rise)
            word &= band
            while word:
                layer = highest_bit(word)
                word ^= 1 << layer
                tops.append(layer << 32 | cell)
    return np.sort(np.array(tops, np.int64))[::-1].copy()


@kernel
def _pick(tops: Array, words: Array, everything: Array, grid: Grid, taken: Array, places: Array, found: int) -> int:
    for top in tops:
        layer, cell = top >> 32, top & 0xFFFFFFFF
        if taken[cell] >> layer & 1 or found == len(places):
            continue
        under, crown = bit_range(layer - SUPPORT_LAYERS, layer), bit_range(layer - 2, layer)
        support = cells = east = north = 0
        for row in range(-REACH, REACH + 1):
            for column in range(-REACH, REACH + 1):
                word = words[cell + row * grid.columns + column]
                support += count_bits(word & under)
                if word & crown:
                    cells, east, north = cells + 1, east + column, north + row
        if support < MIN_SUPPORT:
            continue
        places[found, 0] = grid.west + (cell % grid.columns + east / cells + 0.5) * grid.cell
        places[found, 1] = grid.south + (cell // grid.columns + north / cells + 0.5) * grid.cell
        places[found, 2] = grid.bottom + (layer + 0.5) * grid.layer
        found += 1
        for row in range(-SPACING, SPACING + 1):
            for column in range(-SPACING, SPACING + 1):
                near = cell + row * grid.columns + column
                taken[near] |= bit_range(layer - 3, layer + 2) if everything[near] else 0
    return found
