"""Loose things: luggage, mobility aids, and what lies on floors and might be taken for a person."""

from __future__ import annotations

from collections.abc import Callable
from itertools import product

import numpy as np

from depthwatch.pipeline.geometry import turn
from depthwatch.tools.simulator.furniture import Piece, Random, cushion, piece, splayed_base
from depthwatch.tools.simulator.mesh import blob, lathe, lumpy, rod

WHEELCHAIR_SEAT_M = 0.5


def suitcase(random: Random) -> Piece:
    size = random.uniform((0.18, 0.32, 0.45), (0.35, 0.52, 0.8))
    parts = [blob((0, 0, size[2] / 2 + 0.04), size, random.uniform(0.1, 0.4))]
    parts += [rod((size[0] / 2, y, size[2]), (size[0] / 2, y, 1.0), 0.01) for y in (-0.08, 0.08)]
    return piece([*parts, rod((size[0] / 2, -0.08, 1.0), (size[0] / 2, 0.08, 1.0), 0.015)])


def trolley(random: Random) -> Piece:
    """With a pile of bags, or empty like a walking frame."""
    length, width = random.uniform((0.4, 0.5), (0.95, 0.62))
    parts = [
        rod((x, y, 0), (x, y, 0.95 if x < 0 else 0.6), 0.018)
        for x, y in product((-length / 2, length / 2), (-width / 2, width / 2))
    ]
    parts.append(rod((-length / 2, -width / 2, 0.95), (-length / 2, width / 2, 0.95), 0.02))
    level = 0.22
    for _ in range(random.integers(5)):
        size = random.uniform((0.35, 0.4, 0.18), (length + 0.05, 0.75, 0.32))
        parts.append(blob((0, 0, level + size[2] / 2), size, random.uniform(0.1, 0.6), turn(random.normal(0, 10))))
        level += size[2]
    return piece(parts)


def wheelchair(random: Random) -> Piece:
    seat, back = WHEELCHAIR_SEAT_M, random.uniform(0.8, 1.05)
    parts = [
        blob((0.05, 0, seat - 0.03), (0.45, 0.45, 0.06)),
        blob((-0.2, 0, (seat + back) / 2), (0.05, 0.45, back - seat)),
    ]
    for y in (-0.3, 0.3):
        parts += [
            rod((-0.1, y - 0.015, 0.3), (-0.1, y + 0.015, 0.3), 0.3, 14),
            blob((0, y * 0.9, 0.72), (0.35, 0.05, 0.04)),
        ]
        parts.append(rod((0.25, y * 0.7, seat), (0.42, y * 0.6, 0.06), 0.02))
    return piece(parts)._replace(seats=((0.0, 0.0, seat),))


def bag(random: Random) -> Piece:
    """From a rucksack to a holdall, a pouffe or a bean bag."""
    size = random.uniform((0.25, 0.2, 0.15), (1.0, 0.7, 0.55))
    return piece([lumpy(blob((0, 0, size[2] * 0.45), size, random.uniform(0.2, 1)), random, random.uniform(0, 0.03))])


def boxes(random: Random) -> Piece:
    sizes = random.uniform((0.2, 0.15, 0.1), (0.8, 0.5, 0.55), (random.integers(1, 5), 3))
    return piece([blob((*random.normal(0, 0.25, 2), s[2] / 2), s, 0, turn(random.uniform(0, 90))) for s in sizes])


def heap(random: Random) -> Piece:
    """Clothes, bedding or cushions."""
    if random.random() < 0.35:
        return piece(
            [
                cushion(random, (*random.normal(0, 0.25, 2), random.uniform(0.06, 0.2)))
                for _ in range(random.integers(1, 5))
            ]
        )
    spread, parts = random.uniform((0.05, 0.05), (0.3, 0.18)), []
    for _ in range(random.integers(1, 6)):
        size = random.uniform((0.3, 0.25, 0.08), (1.0, 0.8, 0.5))
        layer = blob((*random.normal(0, spread), 0.02), size, random.uniform(0.6, 1), turn(random.uniform(0, 180)))
        parts.append(lumpy(layer, random, 0.035, 0.3))
    return piece(parts)


def roll(random: Random) -> Piece:
    """A rolled carpet, a bolster or a mattress."""
    length, radius = random.uniform((0.7, 0.06), (2.0, 0.18))
    if random.random() < 0.4:
        return piece([blob((0, 0, radius * 0.7), (length, random.uniform(0.5, 1.2), radius * 1.4), 0.2)])
    return piece([rod((-length / 2, 0, radius), (length / 2, 0, radius), radius, 12)])


def vessel(random: Random) -> Piece:
    """A bin, vase, basket or table lamp."""
    height, radius = random.uniform((0.2, 0.08), (0.75, 0.25))
    return piece([lathe([(radius * random.uniform(0.3, 1), z) for z in np.linspace(0, height, random.integers(2, 6))])])


def contraption(random: Random) -> Piece:
    """A vacuum cleaner, toy, pram or the foot of a machine."""
    parts = splayed_base(random, *random.uniform((0.2, 0.08, 0.02), (0.8, 0.4, 0.1))) if random.random() < 0.5 else []
    for centre in random.uniform((-0.35, -0.2, 0.08), (0.35, 0.2, 0.45), (random.integers(2, 6), 3)):
        parts.append(blob(centre, random.uniform(0.08, 0.5, 3), random.random(), turn(*random.normal(0, 25, 3))))
        parts.append(rod(centre, random.uniform((-0.5, -0.4, 0), (0.5, 0.4, 0.8)), random.uniform(0.01, 0.05)))
    return piece(parts)


def machine(random: Random) -> Piece:
    """A hoist, exercise machine or robot: columns on thick legs that sprawl as limbs do."""
    hub, radius = random.uniform((0.12, 0.035), (0.35, 0.09))
    parts = [
        *splayed_base(random, random.uniform(0.35, 0.8), hub, radius),
        blob((0, 0, hub), random.uniform(0.15, 0.4, 3), 0.8),
    ]
    for x, y in random.normal(0, 0.15, (random.integers(4), 2)):
        top = (*random.normal((x, y), 0.12), random.uniform(0.5, 1.3))
        parts.append(rod((x, y, hub + random.uniform(0, 0.15)), top, random.uniform(0.03, 0.12), random.choice([4, 8])))
    return piece([lumpy(part, random, 0.015) for part in parts])


def oddment(random: Random, ready_made: Piece) -> Piece:
    """Any shape at all, toppled or not, at the size of a bag or a body."""
    mesh = ready_made.mesh.moved(rotation=turn(0, *90 * random.integers(4, size=2) * (random.random() < 0.6)))
    low, extent = mesh.vertices.min(axis=0), np.ptp(mesh.vertices, axis=0) + 0.01
    size = random.uniform((0.3, 0.25, 0.15), (1.4, 0.7, 0.65))
    return piece([mesh.moved(-low - extent * (0.5, 0.5, 0)).moved(rotation=np.diag(size / extent))])


def dog(random: Random, lying: bool | None = None) -> Piece:
    """From a beagle to a mastiff: standing, lying on its chest, or flat on its side."""
    size, girth = random.uniform((0.55, 0.85), (1.15, 1.2))
    lying = random.random() < 0.75 if lying is None else lying
    flat = lying and random.random() < 0.5
    spine, curl = (0.12 if flat else 0.14) if lying else 0.5, random.normal(0, 0.1)
    head = np.array([0.5, 0.1 + curl, 0.08] if flat else [0.45, curl, spine + random.uniform(-0.04, 0.28)])
    parts = [blob((0.12, 0, spine), (0.5, 0.28 * girth, 0.3 * girth), 0.9)]
    parts.append(blob((-0.2, curl / 2, spine), (0.48, 0.26 * girth, 0.25 * girth), 0.9))
    parts += [rod((0.28, 0, spine + 0.03), head, 0.075), blob(head, (0.2, 0.16, 0.16), 1)]
    parts += [
        rod(head, head + np.array([0.2, curl, -0.03]), 0.04),
        rod((-0.4, curl, spine), (-0.7, 3 * curl, spine / 2), 0.025),
    ]
    for x, y in product((0.25, -0.3), (-0.09, 0.09)):
        paw = (
            (x + y + random.normal(0, 0.08), 0.48, 0.04) if flat else (x + 0.32, 1.7 * y, 0.03) if lying else (x, y, 0)
        )
        parts.append(rod((x, y, spine - 0.03), paw, 0.035))
    return piece([lumpy(part._replace(vertices=part.vertices * size), random, 0.008) for part in parts])


def lying_dog(random: Random) -> Piece:
    return dog(random, lying=True)


MAKERS: dict[Callable[[Random], Piece], int] = {
    suitcase: 1, trolley: 1, wheelchair: 1, bag: 3, boxes: 2, heap: 4, roll: 1, vessel: 2, contraption: 2,
    machine: 2, dog: 2,
}  # fmt: skip
