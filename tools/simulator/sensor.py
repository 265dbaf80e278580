"""What a real depth camera makes of an ideal image: ragged edges, holes, shadows, noise, steps and smear."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np

from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.kernel import kernel
from depthwatch.tools.simulator.render import Canvas

FIELD = 512
GRAINS = (0.6, 1.3, 3.5, 14.0)  # pixels over which each field of noise is correlated
FINE, SMALL, MEDIUM, LARGE = range(4)
DOWN, ACROSS, FATTEN, WEAKNESS, NEARNESS = range(5)  # what a noise disturbs


class Sensor(NamedTuple):
    """The defaults are an Xtion's. `noise`, `waves` and `step` are metres at 1 m, and grow with the square of range."""

    noise: float = 0.0013
    waves: float = 0.0004
    step: float = 0.00292
    coarse_step: float = 0.001  # of a lossy recording
    jitter: float = 0.4  # pixels
    fatten: float = 0.3  # how often a near surface spills over its edge
    baseline: float = 0.075  # metres; its sign is the side of the shadow
    reach: float = 8.0
    grazing_holes: float = 1.0
    edge_holes: float = 0.4
    blob_holes: float = 0.15
    speckle: float = 0.25
    fill: int = 0  # pixels that are painted into holes
    smear: float = 0.0  # metres of depth across which edges blur
    smear_passes: int = 0
    seed: int = 0  # of the part of the noise that stays from frame to frame


def random_sensor(random: np.random.Generator) -> Sensor:
    """Structured light, stereo or time of flight; raw, compressed or with its holes filled in."""
    between, kind = random.uniform, random.random()
    sensor = Sensor(
        noise=between(0.0005, 0.0022),
        waves=between(0, 0.0012),
        jitter=between(0.2, 0.8),
        fatten=between(0, 0.9),
        baseline=random.choice([-1, 1]) * between(0.02, 0.08),
        reach=between(6, 11),
        grazing_holes=between(0.3, 1.6),
        edge_holes=between(0, 1.0),
        blob_holes=between(0, 0.35),
        speckle=between(0.12, 0.4),
        smear=between(0.05, 0.3),
        smear_passes=int(random.integers(2)),
        seed=int(random.integers(2**31)),
    )
    if kind < 0.15:
        waves, smear = between(0.001, 0.005), between(0.2, 1.2)
        return sensor._replace(waves=waves, step=0.0007, fill=2, smear=smear, smear_passes=int(random.integers(1, 4)))
    if kind < 0.25:
        return sensor._replace(noise=0.0007, waves=0.0001, step=0.0001, baseline=0.01, jitter=0.2, fatten=0.0)
    if kind < 0.42:
        return sensor._replace(fill=60, smear=between(0.3, 2.5), smear_passes=int(random.integers(1, 5)))
    if kind < 0.6:
        return sensor._replace(coarse_step=between(0.015, 0.04), jitter=between(0.5, 1.1), smear_passes=1)
    return sensor


@cache
def _fields(columns: int) -> Array:
    """They repeat, so that a row of the image can start anywhere in them."""
    white = np.fft.rfft2(np.random.default_rng(0).normal(size=(len(GRAINS), FIELD, FIELD)))
    frequency = np.fft.fftfreq(FIELD)[:, None] ** 2 + np.fft.rfftfreq(FIELD) ** 2
    fields = np.fft.irfft2(white * np.exp(-2 * np.pi**2 * np.square(GRAINS)[:, None, None] * frequency))
    return np.tile(fields / fields.std(axis=(1, 2), keepdims=True), 2 + columns // FIELD).astype(np.float32)


def sense(canvas: Canvas, sensor: Sensor, random: np.random.Generator) -> Array:
    """A frame in millimetres."""
    # What each noise disturbs, its grain, its strength, and how much of it lasts from frame to frame.
    terms = np.array(
        [
            (DOWN, SMALL, sensor.jitter, 0.7),
            (ACROSS, SMALL, sensor.jitter, 0.7),
            (FATTEN, SMALL, 1, 0.7),
            (WEAKNESS, SMALL, sensor.speckle, 0.85),
            (WEAKNESS, MEDIUM, 0.5 * sensor.blob_holes, 0.95),
            (WEAKNESS, LARGE, sensor.blob_holes, 0.99),
            (NEARNESS, FINE, 0.6 * sensor.noise, 0.3),
            (NEARNESS, SMALL, 0.8 * sensor.noise, 0.5),
            (NEARNESS, MEDIUM, sensor.waves, 0.7),
            (NEARNESS, LARGE, sensor.waves, 0.95),
        ]
    )
    shifts = np.array([r.integers(FIELD, size=(len(terms), 2)) for r in (np.random.default_rng(sensor.seed), random)])
    ideal = canvas.nearness, canvas.facing, canvas.surface, np.concatenate(canvas.darkness), canvas.lens[0]
    depth = _measure(*ideal, sensor, terms, _fields(canvas.camera.width), shifts)
    _fill(depth, sensor.fill)
    for _ in range(sensor.smear_passes):
        depth = _smear(depth, sensor.smear)
    return (np.rint(np.minimum(depth, 20) / sensor.coarse_step) * (sensor.coarse_step * 1000) + 0.5).astype(np.uint16)


@kernel
def _mix_noise(terms: Array, fields: Array, shifts: Array, v: int, sums: Array) -> None:
    """One row of each kind of noise."""
    sums[:] = 0
    for index, (kind, grain, strength, lasting) in enumerate(terms):
        for part, share in enumerate((lasting, (1 - lasting * lasting) ** 0.5)):
            down, across = shifts[part, index, 0], np.uint64(shifts[part, index, 1])
            field, row, weight = fields[int(grain), (v + down) % FIELD], sums[int(kind)], np.float32(strength * share)
            for u in range(np.uint64(len(row))):
                row[u] += weight * field[across + u]


@kernel
def _measure(
    nearness: Array,
    facing: Array,
    surface: Array,
    darkness: Array,
    focal: float,
    sensor: Sensor,
    terms: Array,
    fields: Array,
    shifts: Array,
) -> Array:
    rows, columns = nearness.shape
    depth, noise = np.zeros((rows, columns), np.float32), np.empty((5, columns), np.float32)
    for v in range(rows):
        _mix_noise(terms, fields, shifts, v, noise)
        lit_up_to = -np.inf
        for along in range(columns):
            u = along if sensor.baseline > 0 else columns - 1 - along
            y = min(max(int(v + 0.5 + noise[DOWN, u]), 1), rows - 2)
            x = min(max(int(u + 0.5 + noise[ACROSS, u]), 1), columns - 2)
            near = nearness[y, x]
            around = nearness[y - 1, x], nearness[y + 1, x], nearness[y, x - 1], nearness[y, x + 1]
            edge = abs(around[0] + around[1] - 2 * near) + abs(around[2] + around[3] - 2 * near) > 0.05 * near
            if edge and noise[FATTEN, u] < 3 * sensor.fatten - 1.5:
                near = max(near, max(around))

            # The projector sits beside the lens, so a near surface shades what follows it along the row.
            projected = along + focal * abs(sensor.baseline) * near
            shaded, lit_up_to = projected < lit_up_to - 0.5, max(lit_up_to, projected)
            z = 1 / near
            weakness = darkness[surface[y, x]] + (z / sensor.reach) ** 4 + edge * sensor.edge_holes
            weakness += sensor.grazing_holes * (1 - facing[y, x]) ** 6 * (0.6 + 0.15 * z)
            if shaded or weakness + noise[WEAKNESS, u] > 1 or z < 0.45:
                continue
            near += noise[NEARNESS, u]
            depth[v, u] = 1 / (max(np.rint(near / sensor.step), 1) * sensor.step)
    return depth


@kernel
def _fill(depth: Array, passes: int) -> None:
    rows, columns = depth.shape
    holes = np.flatnonzero(depth == 0) if passes else np.empty(0, np.int64)
    for _ in range(passes):
        values = np.zeros(len(holes), np.float32)
        for i in range(len(holes)):
            v, u, known = holes[i] // columns, holes[i] % columns, 0
            for y in range(max(v - 1, 0), min(v + 2, rows)):
                for x in range(max(u - 1, 0), min(u + 2, columns)):
                    values[i] += depth[y, x]
                    known += depth[y, x] > 0
            values[i] /= max(known, 1)
        for i in range(len(holes)):
            depth[holes[i] // columns, holes[i] % columns] = values[i]
        holes = holes[values == 0]


@kernel
def _smear(depth: Array, across: float) -> Array:
    smeared, limit = depth.copy(), np.float32(across)
    for v in range(1, depth.shape[0] - 1):
        for u in range(depth.shape[1] - 2):
            centre, total, count = depth[v, u + 1], np.float32(0), np.float32(0)
            for dv in range(3):
                for du in range(3):
                    z = depth[v - 1 + dv, u + du]
                    joins = np.float32((z > 0) & (abs(z - centre) < limit))
                    total, count = total + z * joins, count + joins
            smeared[v, u + 1] = total / count if centre > 0 else centre
    return smeared
