"""Everything that scenes are made from. It needs nothing but the plain install, and grows with asset folders."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from depthwatch.daemon.extras import require
from depthwatch.pipeline.errors import InputError
from depthwatch.pipeline.frames import Array
from depthwatch.tools.simulator import catalogue, clutter, furniture, mocap, tailor
from depthwatch.tools.simulator.body import Body, load_bodies, save_bodies
from depthwatch.tools.simulator.furniture import Piece, Random, piece
from depthwatch.tools.simulator.mesh import Mesh, mesh_of

Item = TypeVar("Item")
TAILORED_BODIES = 150
VARIANTS = 1200
HOLD_OUT_EVERY = 5
PATTERNS = ("*.bvh.gz", "*.mhclo", "*.sh3f", "*.ply")


def pick(random: Random, items: Sequence[Item]) -> Item:
    return items[int(random.integers(len(items)))]


class Library:
    """With `held_out`, it has only the bodies, clips and furniture that it lacks without."""

    def __init__(self, folders: Sequence[Path] = (), held_out: bool = False) -> None:
        self.held_out = held_out
        clips, garments, libraries, animals = _find_assets(folders)
        self.bodies = self._share(_tailored(garments) if garments else load_bodies())
        self.postures: list[Array] = [posture for clip in self._share(clips) for posture in mocap.read_postures(clip)]
        self.ready_made = [piece([mesh]) for path in libraries for mesh in self._share(_furniture(path))]
        if animals:
            require("train", "PLY files")
        self.animals = [piece([catalogue.read_animal(path)]) for path in animals]
        self._made: dict[tuple[Callable[[Random], Piece], int], Piece] = {}

    def furniture(self, random: Random) -> Piece:
        if self.ready_made and random.random() < 0.4:
            return furniture.stretched(random, pick(random, self.ready_made))
        return self._any(random, furniture.MAKERS)

    def clutter(self, random: Random) -> Piece:
        if self.animals and random.random() < 0.04:
            return pick(random, self.animals)
        if self.ready_made and random.random() < 0.2:
            return clutter.oddment(random, pick(random, self.ready_made))
        return self._any(random, clutter.MAKERS)

    def make(self, random: Random, maker: Callable[[Random], Piece]) -> Piece:
        """Each variant is built once."""
        variant = int(random.integers(VARIANTS))
        if (maker, variant) not in self._made:
            self._made[maker, variant] = maker(np.random.default_rng([self.held_out, variant]))
        return self._made[maker, variant]

    def _any(self, random: Random, makers: dict[Callable[[Random], Piece], int]) -> Piece:
        return self.make(random, pick(random, [maker for maker, weight in makers.items() for _ in range(weight)]))

    def _share(self, items: list[Item]) -> list[Item]:
        return [item for index, item in enumerate(items) if (index % HOLD_OUT_EVERY == 2) == self.held_out]


def _find_assets(folders: Sequence[Path]) -> list[list[Path]]:
    for folder in folders:
        if not any(any(folder.rglob(pattern)) for pattern in PATTERNS):
            raise InputError(f"{folder}: no assets there; expected files like {', '.join(PATTERNS)}")
    return [[path for folder in folders for path in sorted(folder.rglob(pattern))] for pattern in PATTERNS]


def _cached(sources: list[Path], write: Callable[[Path], None]) -> Path:
    """Fitting clothes and reading furniture take minutes, so the result is kept until a source or our code changes."""
    digest = hashlib.sha256()
    for source in sources:
        digest.update(source.read_bytes())
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "depthwatch"
    path = folder / f"{digest.hexdigest()[:24]}.npz"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(f".{os.getpid()}.npz")
        write(unfinished)
        unfinished.replace(path)
    return path


def _tailored(garments: list[Path]) -> list[Body]:
    def write(path: Path) -> None:
        require("nets", "clothes")
        save_bodies(tailor.make_bodies(TAILORED_BODIES, 1, garments), path)

    return load_bodies(_cached([*garments, Path(tailor.__file__)], write))


def _furniture(library: Path) -> list[Mesh]:
    def write(path: Path) -> None:
        np.savez(path, *(array for mesh in catalogue.read_furniture(library) for array in mesh[:2]))

    with np.load(_cached([library, Path(catalogue.__file__)], write)) as file:
        return [mesh_of(file[f"arr_{index}"], file[f"arr_{index + 1}"]) for index in range(0, len(file.files), 2)]
