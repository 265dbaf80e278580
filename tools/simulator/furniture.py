"""Furniture of random shape and size. A piece stands on z = 0 and faces x."""

from __future__ import annotations

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np

from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.geometry import turn
from depthwatch.tools.simulator.mesh import Mesh, blob, lathe, lumpy, merge, rod, sheet

Random = np.random.Generator


class Piece(NamedTuple):
    mesh: Mesh
    low: Array  # corners of its bounds
    high: Array
    seats: tuple[tuple[float, float, float], ...] = ()
    couch: tuple[float, float, float, float] | None = None  # where and at what heading someone lies on it
    top: float | None = None  # the height of a surface on which things stand
    open_below: bool = False


def piece(parts: list[Mesh]) -> Piece:
    mesh = merge(parts)
    return Piece(mesh, mesh.vertices.min(axis=0), mesh.vertices.max(axis=0))


def stretched(random: Random, ready_made: Piece) -> Piece:
    """In other proportions. Things may stand on it if it is as deep and as high as a table."""
    result = piece([ready_made.mesh.moved(rotation=np.diag(random.uniform(0.8, 1.2, 3)))])
    depth, width, top = result.high - result.low
    return result._replace(top=float(top)) if min(depth, width) > 0.35 and 0.3 < top < 1.15 else result


def _legs(depth: float, width: float, height: float, radius: float) -> list[Mesh]:
    corners = product((-depth / 2, depth / 2), (-width / 2, width / 2))
    return [rod((x, y, 0), (x, y, height), radius, 4) for x, y in corners]


def cushion(random: Random, centre: tuple[float, ...], size: float = 1.0) -> Mesh:
    shape = size * random.uniform((0.3, 0.35, 0.1), (0.5, 0.7, 0.22))
    rotation = turn(random.uniform(0, 360), random.choice([0, 0, 60]) + random.normal(0, 10))
    return lumpy(blob(centre, shape, random.uniform(0.5, 0.9), rotation), random, 0.015)


def sofa(random: Random) -> Piece:
    places, soft = int(random.choice([1, 1, 2, 2, 3, 3])), random.uniform(0.1, 0.7)
    depth, each, seat, back = random.uniform((0.7, 0.5, 0.3, 0.6), (1.05, 0.75, 0.5, 1.1))
    width, feet, arm = places * each, random.choice([0.01, 0.05, 0.15]), random.uniform(0.08, 0.3)
    parts = _legs(depth - 0.1, width, feet, 0.03)
    parts.append(
        blob((0, 0, (seat - 0.1 + feet) / 2), (depth, width + arm, seat - 0.06 - feet), soft * random.random())
    )
    parts.append(blob((0.1 - depth / 2, 0, (back + feet) / 2), (0.22, width + arm, back - feet), soft / 2))
    seats = tuple((0.0, (i - (places - 1) / 2) * each, seat) for i in range(places))
    for _, y, _ in seats:
        parts.append(blob((0.08, y, seat - 0.08), (depth - 0.1, each * 1.05, 0.18), soft))
        parts.append(blob((0.26 - depth / 2, y, (back + seat) / 2), (0.2, each, back - seat + 0.1), soft, turn(0, -12)))
        if random.random() < 0.35:
            parts.append(cushion(random, (random.uniform(-0.15, 0.1), y + random.normal(0, 0.15), seat + 0.12)))
    arm_top = seat + random.uniform(0.08, 0.28)
    for side in (-1, 1) if random.random() < 0.8 else ():
        parts.append(blob((0, side * (width + arm) / 2, (arm_top + feet) / 2), (depth, arm, arm_top - feet), soft))
    couch = (0.12, 0.0, seat, 90.0) if width > 1.4 else None
    return piece([lumpy(part, random, 0.008) for part in parts])._replace(seats=seats, couch=couch)


def bed(random: Random) -> Piece:
    length, width, top = random.uniform((1.85, 0.75, 0.26), (2.15, 1.8, 0.68))
    gap = random.choice([0.01, max(top - 0.3, 0.02)])
    parts = _legs(length - 0.1, width - 0.1, gap + 0.02, 0.03)
    parts.append(blob((0, 0, (top + gap) / 2), (length, width, top - gap), random.uniform(0, 0.3)))
    for end, most in ((-1, 0.7), (1, 0.25)):
        if random.random() < 0.5:
            board = top + random.uniform(0, most)
            parts.append(blob((end * length / 2, 0, board / 2), (0.05, width, board)))
    for _ in range(random.integers(4)):
        parts.append(cushion(random, (0.3 - length / 2, random.uniform(-0.3, 0.3) * width, top + 0.07)))
    if random.random() < 0.7:
        size = random.uniform((0.5, 0.6 * width, 0.08), (1.7, 1.15 * width, 0.35))
        duvet = blob((random.uniform(0, 0.3), 0, top), size, random.uniform(0.3, 0.8))
        parts.append(lumpy(duvet, random, random.uniform(0.01, 0.05)))
    return piece(parts)._replace(seats=((length / 2 - 0.2, 0, top),), couch=(0, 0, top, 180), open_below=gap > 0.28)


def table(random: Random) -> Piece:
    depth, width = random.uniform((0.45, 0.5), (1.0, 2.0))
    top = random.uniform(0.3, 0.5) if random.random() < 0.3 else random.uniform(0.68, 0.95)
    if random.random() < 0.2:
        profile = [(0.25, 0), (0.04, 0.05), (0.04, top - 0.04), (depth / 1.6, top - 0.04), (depth / 1.6, top)]
        return piece([lathe(profile, 14)])._replace(top=top)
    parts = [blob((0, 0, top - 0.02), (depth, width, 0.04)), *_legs(depth - 0.08, width - 0.08, top, 0.03)]
    if random.random() < 0.3:
        parts.append(blob((0, width / 2 - 0.2, top / 2), (depth, 0.4, top)))
    for y in np.arange(0.3 - width / 2, width / 2 - 0.2, 0.7) if top > 0.6 and random.random() < 0.4 else ():
        screen = random.uniform((0.04, 0.35, 0.28), (0.35, 0.6, 0.42))
        parts += [
            blob((-0.1, y, top + 0.3), screen, 0.2, turn(random.normal(0, 20))),
            rod((-0.1, y, top), (-0.1, y, top + 0.2), 0.04),
        ]
    return piece(parts)._replace(top=top, open_below=top > 0.4)


def low_table(random: Random) -> Piece:
    """A coffee table, bench or footstool: solid, padded, or a frame whose glass the camera does not see."""
    depth, width, top, thickness = random.uniform((0.3, 0.35, 0.18, 0.03), (0.9, 1.5, 0.52, 0.16))
    parts = _legs(depth - 0.08, width - 0.08, top - 0.02, random.uniform(0.015, 0.05))
    if random.random() < 0.25:
        bar, across = random.uniform(0.04, 0.12), np.linspace(-width / 2, width / 2, random.integers(2, 5))
        parts += [blob((0, y, top - 0.03), (depth, bar, 0.06)) for y in across]
        parts += [blob((x, 0, top - 0.03), (bar, width, 0.06)) for x in (-depth / 2, depth / 2)]
    else:
        parts.append(blob((0, 0, top - thickness / 2), (depth, width, thickness), random.choice([0, 0.3, 0.7])))
    if random.random() < 0.35:
        parts.append(blob((0, 0, top / 3), (depth - 0.1, width - 0.1, random.uniform(0.02, top / 2))))
    return piece(parts)._replace(top=top)


def counter(random: Random) -> Piece:
    """A worktop or sideboard, crowded with things as large as heads."""
    depth, width, top = random.uniform((0.4, 0.6, 0.6), (0.7, 2.4, 1.1))
    parts = [blob((0, 0, top / 2), (depth, width, top))]
    for _ in range(random.integers(2, 9)):
        size = random.uniform((0.1, 0.1, 0.12), (0.32, 0.4, 0.5))
        x, y = random.uniform(-0.4, 0.4, 2) * (depth, width)
        if random.random() < 0.5:
            parts.append(blob((x, y, top + size[2] / 2), size, random.random(), turn(random.uniform(0, 90))))
        else:
            heights = np.linspace(0, 1.4 * size[2], random.integers(3, 8))
            parts.append(lathe([(size[1] / 2 * random.uniform(0.15, 1), z) for z in heights]).moved((x, y, top)))
    if random.random() < 0.25:
        parts.append(coat(random).moved((depth / 2, random.uniform(-0.5, 0.5) * width, top + 0.1)))
    return piece(parts)


def splayed_base(random: Random, reach: float, hub: float, radius: float) -> list[Mesh]:
    angles = np.linspace(0, 2 * np.pi, random.integers(3, 6), endpoint=False) + random.random()
    feet = [(reach * np.cos(angle), reach * np.sin(angle), 0.06) for angle in angles]
    return [rod((0, 0, hub), foot, radius) for foot in feet] + [blob(foot, (0.08, 0.08, 0.12), 1) for foot in feet]


def chair(random: Random) -> Piece:
    size, seat, back = random.uniform((0.38, 0.4, 0.72), (0.55, 0.52, 1.25))
    soft, panel = random.uniform(0, 0.7), random.uniform(0.12, back - seat)
    parts = [blob((0, 0, seat - 0.03), (size, size, 0.04 + 0.08 * soft), soft)]
    parts.append(blob((-size / 2, 0, back - panel / 2), (0.03 + 0.09 * soft, size, panel), soft, turn(0, -8)))
    if random.random() < 0.45:
        parts += [*splayed_base(random, 0.32, 0.12, 0.025), rod((0, 0, 0.1), (0, 0, seat), 0.03)]
        parts.append(rod((-size / 2, 0, seat), (-size / 2, 0, back - panel), 0.03))
        if random.random() < 0.25:
            parts.append(blob((-size / 2 - 0.04, 0, back + 0.08), (0.08, 0.27, 0.17), 0.6))
    else:
        parts += _legs(size - 0.04, size - 0.04, seat, 0.02)
        parts += [rod((-size / 2, y, seat), (-size / 2, y, back), 0.018) for y in (0.02 - size / 2, size / 2 - 0.02)]
    if random.random() < 0.4:
        parts += [blob((0, side * size / 1.8, seat + 0.2), (size * 0.8, 0.06, 0.04)) for side in (-1, 1)]
    if random.random() < 0.15:
        parts.append(cushion(random, (-0.05, 0, seat + random.uniform(0.1, 0.35))))
    if random.random() < 0.2:
        parts.append(lumpy(blob((-size / 2, 0, back - 0.28), (0.2, size + 0.12, 0.65), 0.6), random, 0.025))
    return piece(parts)._replace(seats=((0.0, 0.0, seat),))


def cabinet(random: Random) -> Piece:
    depth, width, top = random.uniform((0.3, 0.35, 0.35), (0.7, 1.8, random.choice([1.1, 2.2])))
    parts = [blob((0, 0, top / 2), (depth, width, top), random.choice([0, 0, 0.1]))]
    if top < 1 and random.random() < 0.3:
        parts.append(blob((-0.1, 0, top + 0.9), (0.35, width, 0.7)))
    return piece(parts)._replace(top=top)


def shelves(random: Random) -> Piece:
    depth, width, top = random.uniform((0.25, 0.5, 0.7), (0.5, 1.8, 2.2))
    parts = [blob((0, side * width / 2, top / 2), (depth, 0.03, top)) for side in (-1, 1)]
    for z in np.linspace(0.06, top, int(top / 0.35) + 1):
        parts.append(blob((0, 0, z), (depth, width, 0.03)))
        for _ in range(random.integers(4)):
            size = random.uniform((0.1, 0.08, 0.1), (depth, 0.45, 0.3))
            parts.append(blob((0, random.uniform(-0.4, 0.4) * width, z + size[2] / 2), size, random.choice([0, 0, 1])))
    return piece(parts)


def stand(random: Random) -> Piece:
    """A lamp, fan, sign, plant, coat stand or machine: tall things with something like a head."""
    top, kind = random.uniform(0.8, 1.95), random.integers(6)
    parts = [rod((0, 0, 0), (0, 0, top - 0.1), random.uniform(0.012, 0.04))]
    if kind == 5 or random.random() < 0.3:
        parts += splayed_base(random, *random.uniform((0.25, 0.1, 0.02), (0.7, 0.5, 0.09 if kind == 5 else 0.03)))
    else:
        parts.append(lathe([(0.15, 0), (0.18, random.uniform(0.2, 0.45) if kind == 2 else 0.03)]))
    if kind == 0:
        parts.append(
            lathe([(random.uniform(0.1, 0.25), top - random.uniform(0.15, 0.4)), (random.uniform(0.06, 0.2), top)])
        )
    elif kind == 1:
        parts.append(
            blob((0, 0, top - 0.15), random.uniform((0.03, 0.2, 0.2), (0.3, 0.55, 0.6)), random.choice([0, 1]))
        )
    elif kind == 2:
        for centre in random.normal((0, 0, 0.72 * top), (0.17, 0.17, 0.16 * top), (random.integers(8, 26), 3)):
            parts.append(
                blob(centre, random.uniform((0.1, 0.08, 0.02), (0.45, 0.25, 0.15)), 1, turn(*random.uniform(0, 360, 3)))
            )
    elif kind == 3:
        parts += [
            coat(random).moved((*random.normal(0, 0.1, 2), max(top, 1.3) - 0.05)) for _ in range(random.integers(1, 4))
        ]
    else:
        for centre in random.uniform((-0.15, -0.15, 0.25), (0.15, 0.15, top), (random.integers(2, 7), 3)):
            parts.append(
                blob(centre, random.uniform(0.12, 0.55, 3), random.random() ** 2, turn(*random.normal(0, 15, 3)))
            )
    return piece(parts)


def coat(random: Random) -> Mesh:
    """It hangs from the origin."""
    size = random.uniform((0.12, 0.3, 0.6), (0.28, 0.55, 1.15))
    return lumpy(blob((0, 0, -size[2] / 2), size, random.uniform(0.5, 0.9), turn(random.normal(0, 40))), random, 0.025)


def curtain(random: Random) -> Piece:
    width, top, fold = random.uniform((0.3, 1.7, 0.02), (1.6, 2.5, 0.08))
    y, z = np.meshgrid(np.linspace(-width / 2, width / 2, 24), np.linspace(random.choice([0.03, 0.8]), top, 4))
    return piece([lumpy(sheet(np.dstack([fold * np.sin(y * random.uniform(18, 40)), y, z])), random, 0.015, 0.8)])


def stairs(random: Random) -> Piece:
    width, steps = random.uniform(0.8, 1.3), random.integers(2, 9)
    return piece([blob((-0.27 * i, 0, 0.09 * (i + 1)), (0.27, width, 0.18 * (i + 1))) for i in range(steps)])


def barrier(length: float) -> Piece:
    """A queue's post, with a belt that runs along y."""
    post = lathe([(0.17, 0), (0.17, 0.03), (0.03, 0.04), (0.03, 0.92), (0.045, 0.92), (0.045, 1.0)])
    return piece([post, blob((0, length / 2, 0.94), (0.004, length, 0.05))])


MAKERS: dict[Callable[[Random], Piece], int] = {
    sofa: 5, bed: 3, table: 5, low_table: 2, counter: 2, chair: 6, cabinet: 3, shelves: 2, stand: 5, curtain: 1,
    stairs: 1, lambda random: barrier(random.uniform(0.8, 2)): 1,
}  # fmt: skip
