"""Ready-made meshes: Sweet Home 3D furniture libraries, and animals in PLY files."""

from __future__ import annotations

import re
import zipfile
from pathlib import Path

import numpy as np

from depthwatch.tools.simulator.mesh import Mesh, mesh_of, parse_obj, simplify

CELL_M = 0.035
# People, and things shaped as people on purpose, would teach a model that people are furniture.
LEFT_OUT = re.compile(r"Characters|Vehicles|Doors and windows|male\b|mannequin", re.IGNORECASE)
Y_UP_TO_OURS = np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0]])


def read_furniture(path: Path) -> list[Mesh]:
    """The pieces of an `.sh3f` library that fit in a room, at their listed sizes."""
    meshes = []
    with zipfile.ZipFile(path) as library:
        entries: dict[str, dict[str, str]] = {}
        listing = library.read("PluginFurnitureCatalog.properties").decode("latin-1")
        for key, number, value in re.findall(r"^(\w+)#(\d+)=([^\r\n]*)", listing, re.MULTILINE):
            entries.setdefault(number, {})[key] = value
        for entry in entries.values():
            size = np.array([float(entry[key]) for key in ("depth", "width", "height")]) / 100
            if LEFT_OUT.search(f"{entry['category']} {entry['name']}") or not 0.2 < size.max() < 2.8:
                continue
            vertices, faces = parse_obj(library.read(entry["model"].lstrip("/")).decode("latin-1"))
            rotation = np.array(entry.get("modelRotation", "1 0 0 0 1 0 0 0 1").split(), float).reshape(3, 3)
            vertices = vertices @ (Y_UP_TO_OURS @ rotation).T
            vertices = ((vertices - vertices.min(axis=0)) / (np.ptp(vertices, axis=0) + 1e-9) - (0.5, 0.5, 0)) * size
            meshes.append(mesh_of(*simplify(vertices, faces, CELL_M)))
    return [mesh for mesh in meshes if len(mesh.faces) >= 8]


def read_animal(path: Path) -> Mesh:
    """The file is in metres, with z up."""
    import trimesh

    animal = trimesh.load_mesh(path)
    return mesh_of(animal.vertices, animal.faces)
