"""A room: its walls, what stands in it, and where there is still space."""

from __future__ import annotations

import numpy as np

from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.geometry import rigid, turn
from depthwatch.pipeline.kernel import kernel
from depthwatch.tools.simulator import furniture
from depthwatch.tools.simulator.actors import random_darkness
from depthwatch.tools.simulator.furniture import Piece, Random
from depthwatch.tools.simulator.library import Library
from depthwatch.tools.simulator.mesh import ZONES, Mesh, blob, merge
from depthwatch.tools.simulator.render import Thing

WALL_M = 0.14
DOOR_HEIGHT_M = 2.02


class Room:
    """It spans from the origin to `size`."""

    def __init__(self, size: Array, floor_darkness: float = 0.0) -> None:
        self.size = size
        self.things: list[Thing] = []
        self.pieces: list[tuple[Piece, Array]] = []
        self._footprints = np.empty((0, 8))
        self.build(blob((*size[:2] / 2, -0.05), (*size[:2] + 12, 0.1)), darkness=floor_darkness)

    def build(self, mesh: Mesh, pose: Array | None = None, darkness: float = 0.05) -> None:
        """Add part of the building, which takes no floor space."""
        self.things.append(Thing(mesh, np.eye(4) if pose is None else pose, np.full(ZONES, darkness)))

    def put(self, piece: Piece, pose: Array, darkness: Array) -> None:
        self.things.append(Thing(piece.mesh, pose, darkness))
        self.pieces.append((piece, pose))
        centre = pose[:3, :3] @ ((piece.low + piece.high) / 2) + pose[:3, 3]
        footprint = (*centre[:2], *pose[:2, 0], *(piece.high - piece.low)[:2] / 2, piece.high[2], piece.open_below)
        self._footprints = np.vstack([self._footprints, footprint])

    def is_free(self, points: Array, margin: float, crawling: bool = False, above: float = 0.0) -> bool:
        """Whether all points are inside, and `margin` clear of what is taller than `above`."""
        return _is_free(
            np.ascontiguousarray(points[:, :2], float), self.size, self._footprints, margin, crawling, above
        )

    def wall_frames(self) -> list[tuple[Array, float]]:
        """Each wall's pose, with x into the room and y along it from its middle, and its length."""
        length, width, _ = self.size
        middles = (0, width / 2, 0), (length / 2, 0, 0), (length, width / 2, 0), (length / 2, width, 0)
        return [(rigid(turn(90 * i), middle), (width, length)[i % 2]) for i, middle in enumerate(middles)]


@kernel
def _is_free(points: Array, size: Array, footprints: Array, margin: float, crawling: bool, above: float) -> bool:
    for x, y in points:
        if min(x, y, size[0] - x, size[1] - y) < margin:
            return False
        for centre_x, centre_y, cos, sin, half_depth, half_width, top, open_below in footprints:
            along, across = cos * (x - centre_x) + sin * (y - centre_y), cos * (y - centre_y) - sin * (x - centre_x)
            inside = abs(along) < half_depth + margin and abs(across) < half_width + margin
            if inside and top > above and not (crawling and open_below):
                return False
    return True


def random_room(random: Random, library: Library) -> Room:
    """A corridor, a hall or, most often, a furnished room."""
    kind = random.random()
    low, high = ((6, 1.05), (12, 2.4)) if kind < 0.1 else ((7, 6), (12, 11)) if kind < 0.28 else ((3.2, 2.8), (7, 5.5))
    floor_darkness = random.uniform(0.3, 1.1) if random.random() < 0.25 else 0.05
    room = Room(np.array([*random.uniform(low, high), random.uniform(2.1, 3.4)]), floor_darkness)
    for pose, length in room.wall_frames():
        _wall(random, room, pose, length)
    density = random.uniform(0.0, 0.25) if kind < 0.1 else random.uniform(0.15, 1.15)
    untidy = random.choice([0.1, 0.2, 0.45])
    for _ in range(min(int(density * room.size[0] * room.size[1]), 45)):
        make = library.clutter if random.random() < untidy else library.furniture
        _furnish(random, library, room, make(random))
    for _ in range(random.integers(3) if random.random() < 0.3 else 0):
        lamp = (*random.uniform(0, room.size[:2]), random.uniform(1.6, 2.2))
        room.build(blob(lamp, random.uniform(0.15, 0.5, 3), 0.9))
    return room


def _wall(random: Random, room: Room, pose: Array, length: float) -> None:
    def slab(start: float, end: float, bottom: float = 0.0, top: float = 4.5, out: float = 0.0) -> Mesh:
        return blob(
            ((out - WALL_M) / 2, (start + end) / 2, (bottom + top) / 2), (WALL_M + out, end - start, top - bottom)
        )

    end = length / 2 + WALL_M
    parts, start = [], -end
    while start < end - 1.3 and random.random() < 0.55:
        left = random.uniform(start + 0.15, end - 1.1)
        right = left + random.uniform(0.7, 1.1)
        parts += [slab(start, left), slab(left, right, DOOR_HEIGHT_M)]
        parts += [slab(side - 0.04, side + 0.04, 0, DOOR_HEIGHT_M, 0.025) for side in (left, right)]
        if random.random() < 0.6:
            door = blob((0, (right - left) / 2, 1), (0.04, right - left, 2))
            parts.append(door.moved((-0.08, left, 0), turn(random.choice([0, random.uniform(-130, 100)]))))
        start = right
    parts.append(slab(start, end))
    if random.random() < 0.7:
        parts.append(blob((-random.uniform(1, 4), 0, 2), (0.1, length + 4, 4)))
    room.build(merge(parts), pose)

    # Pillars, radiators, pictures, screens, shelves and coats.
    for _ in range(random.poisson(length / 3)):
        y, z, kind = random.uniform(-length / 2, length / 2), random.uniform(0.4, 2.0), random.random()
        size = random.uniform((0.02, 0.15, 0.05), (0.12 if kind < 0.7 else 0.4, 1.1, 0.8))
        mesh = blob((size[0] / 2, y, z), size)
        if kind < 0.15:
            mesh = slab(y, y + size[1] / 2, out=3 * size[0])
        elif kind < 0.27:
            mesh = furniture.coat(random).moved((0.1, y, random.uniform(1.4, 1.9)))
        room.build(mesh, pose, random_darkness(random, 0.25)[0])


def _furnish(random: Random, library: Library, room: Room, piece: Piece) -> None:
    corners = np.array(
        [
            (x, y, 0, 1)
            for x in np.linspace(piece.low[0], piece.high[0], 3)
            for y in np.linspace(piece.low[1], piece.high[1], 3)
        ]
    )
    for _ in range(6):
        if random.random() < 0.55:
            wall, length = room.wall_frames()[random.integers(4)]
            pose = wall @ rigid(np.eye(3), (0.03 - piece.low[0], random.uniform(-length / 2, length / 2), 0))
        else:
            heading = random.choice([90.0 * int(random.integers(4)), random.uniform(0, 360)])
            pose = rigid(turn(heading), (*random.uniform(0, room.size[:2]), 0))
        if room.is_free(corners @ pose.T, -0.05):
            break
    else:
        return
    room.put(piece, pose, random_darkness(random, 0.1))
    top = piece.top or (piece.couch[2] if piece.couch else None)
    for _ in range(random.poisson(1.5 if piece.top else 0.7) if top else 0):
        item = library.clutter(random) if random.random() < 0.55 else library.furniture(random)
        spot = random.uniform(piece.low, piece.high)
        shrink = min(1, random.uniform(0.25, 0.75) / (item.high - item.low).max())
        on_top = pose @ rigid(turn(random.uniform(0, 360)) * shrink, (0.7 * spot[0], 0.8 * spot[1], top or 0))
        room.things.append(Thing(item.mesh, on_top, random_darkness(random, 0.15)))
