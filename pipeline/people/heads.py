"""The default for upright people: whatever has free space above it may be a head, and is judged by its patch."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.grid import Grid, grid_over, occupy
from depthwatch.pipeline.kernel import bit_range, count_bits, highest_bit, kernel
from depthwatch.pipeline.method import Candidates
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
    settings: HeadSettings

    def describe(self, views: Sequence[View]) -> Candidates:
        (view,), grid = views, grid_over(views, CELL_M, LAYER_M, BOTTOM_M, TOP_M)
        words = self.scratch.zeros("words", 3 * grid.rows * grid.columns, np.int64).reshape(3, -1)
        keys = self.scratch.array("keys", view.depth.size, np.int32)
        places = find_heads(view, grid, self.settings.min_head_height, self.settings.max_head_height, keys, words)
        features = np.empty((len(places), self.feature_width), np.int8)
        signed = self.scratch.array("signed", view.depth.size + 1, np.float32)
        fill_patches(view, places, OFFSETS, THICKNESS_M, False, signed, features)
        return Candidates(places, features, np.arange(len(places)))


@kernel
def find_heads(view: View, grid: Grid, lowest: float, highest: float, keys: Array, words: Array) -> Array:
    """The foreground's tops come first. They include heads that a wall or a door frame hides among all points.

    Between surveys, only tops that are plainly new or near someone who was found are taken.
    """
    everything, foreground, taken = words[0], words[1], words[2]
    occupy(view, grid, False, ROW_STEP, keys, everything)
    band = bit_range(int((lowest - grid.bottom) / grid.layer), int((highest - grid.bottom) / grid.layer))
    places, found = np.empty((MAX_CANDIDATES, 5), np.float32), 0
    if view.has_background:
        _keep_foreground(view, keys, foreground)
        tops = exposed_tops(foreground, grid.columns, band)
        tops = tops if view.surveyed else _standing_clear(tops, foreground, everything, grid.columns)
        found = _pick(tops, foreground, grid, taken, places, found)
    tops = exposed_tops(everything, grid.columns, band)
    found = _pick(
        tops if view.surveyed else _near_people(tops, grid, view.found), everything, grid, taken, places, found
    )
    face_away(view, places[:found])
    return places[:found]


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
def _near_people(tops: Array, grid: Grid, people: Array) -> Array:
    near = np.zeros(len(tops), np.bool_)
    for i in range(len(tops)):
        row, column = divmod(tops[i] & 0xFFFFFFFF, grid.columns)
        x, y = grid.west + column * grid.cell, grid.south + row * grid.cell
        for k in range(len(people)):
            near[i] |= (people[k, 0] - x) ** 2 + (people[k, 1] - y) ** 2 < people[k, 2] ** 2
    return tops[near]


@kernel
def _keep_foreground(view: View, keys: Array, words: Array) -> None:
    rows, columns = view.depth.shape
    for v in range(0, rows, ROW_STEP):
        foreground, row = view.foreground[v], keys[v * columns : (v + 1) * columns]
        for u in range(columns):
            row[u] *= foreground[u]
        for u in range(columns):
            if row[u]:
                words[np.uint32(row[u] >> 6)] |= 1 << np.int64(row[u] & 63)


@kernel
def exposed_tops(words: Array, columns: int, band: int) -> Array:
    """`layer << 32 | cell` of each voxel in the band that has nothing just above or around that, highest first."""
    tops = []
    for cell in range(len(words)):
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
def _pick(tops: Array, words: Array, grid: Grid, taken: Array, places: Array, found: int) -> int:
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
                taken[cell + row * grid.columns + column] |= bit_range(layer - 3, layer + 2)
    return found
