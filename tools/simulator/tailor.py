"""Makes bodies with anny, and dresses them in MakeHuman clothes. Run it as a module to bake `bodies.npz` again."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from depthwatch.pipeline.frames import Array
from depthwatch.tools.simulator import body as skeleton
from depthwatch.tools.simulator.body import Body, body_of
from depthwatch.tools.simulator.mesh import parse_obj, simplify, swing

SKIN_VERTICES = 13380  # the rest of the base mesh is scaffolding for clothes
CELL_M = 0.036
# Where each of our bones starts in anny's CMU rig. A bone that is not named follows its parent.
STARTS = "Hips LowerBack Spine Neck LeftArm LeftForeArm RightArm RightForeArm"
STARTS += " LeftUpLeg LeftLeg LeftFoot RightUpLeg RightLeg RightFoot"
ANNY_TO_OURS = np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]])
MAKEHUMAN_TO_OURS = np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0]]) / 10


class Garment(NamedTuple):
    """Each vertex is a blend of three of the base mesh's, plus an offset. The skin's `hidden` vertices are covered."""

    anchors: Array
    blend: Array
    offsets: Array
    faces: Array
    hidden: list[int]


def read_garment(path: Path) -> Garment:
    fitting, _, covered = path.read_text(encoding="utf-8").partition("delete_verts")
    lines = [line.split() for line in re.findall(r"^[ \t]*\d.*", fitting, re.MULTILINE)]
    rows = np.array([line if len(line) == 9 else [*line * 3, 1, 0, 0, 0, 0, 0] for line in lines], float)
    spans = re.findall(r"(\d+)(?: - (\d+))?", covered)
    hidden = [vertex for first, last in spans for vertex in range(int(first), int(last or first) + 1)]
    faces = parse_obj(path.with_suffix(".obj").read_text(encoding="utf-8"))[1]
    return Garment(rows[:, :3].astype(int), rows[:, 3:6], rows[:, 6:] @ MAKEHUMAN_TO_OURS.T, faces, hidden)


def make_bodies(count: int, seed: int, garment_files: list[Path]) -> list[Body]:
    """Every sixth is a child. A body wears at most one file with `suit` in its name, one `shoes`, and one other."""
    import anny
    import torch

    model = anny.Anny(rig="cmu_mb", topology="anny-full", skinning_method="lbs")
    starts = [model.bone_labels.index(name) for name in STARTS.split()]
    hands = [model.bone_labels.index(name) for name in ("LeftHand", "RightHand")]
    ours: list[int] = []
    for bone, parent in enumerate(model.bone_parents):
        ours.append(starts.index(bone) if bone in starts else ours[parent])
    shares = np.eye(skeleton.BONES)[np.array(ours)[model.vertex_bone_indices.numpy()]]
    weights = np.einsum("vk,vkb->vb", model.vertex_bone_weights.numpy(), shares)
    skin = model.faces.numpy()[(model.faces.numpy() < SKIN_VERTICES).all(axis=1)]

    racks: dict[str, list[Garment]] = {"suit": [], "shoes": [], "": []}
    for path in garment_files:
        racks[next(kind for kind in racks if kind in path.stem)].append(read_garment(path))
    random, bodies = np.random.default_rng(seed), []
    for index in range(count):
        shape = {"muscle": random.random(), "height": random.uniform(0.2, 0.55), "proportions": random.random()}
        age = random.uniform(0.2, 0.45) if index % 6 == 5 else random.uniform(0.65, 1)
        with torch.no_grad():
            rest = model(phenotype_kwargs=shape | {"age": age, "gender": float(index % 2), "weight": random.random()})
        vertices, joints = (rest[key][0].numpy() @ ANNY_TO_OURS.T for key in ("rest_vertices", "rest_bone_heads"))
        outfit = [rack[random.integers(len(rack))] for rack in racks.values() if rack and random.random() < 0.9]
        bodies.append(_straightened(_dressed(vertices, skin, weights, joints[starts], outfit), joints[hands]))
    return bodies


def _dressed(vertices: Array, skin: Array, weights: Array, joints: Array, outfit: list[Garment]) -> Body:
    size = np.ptp(vertices[:SKIN_VERTICES, 2]) / 1.7
    values = [np.column_stack([vertices, weights])]
    faces = [skin[~np.isin(skin, [vertex for garment in outfit for vertex in garment.hidden]).all(axis=1)]]
    for garment in outfit:
        faces.append(garment.faces + sum(map(len, values)))
        values.append(np.einsum("vk,vkc->vc", garment.blend, values[0][garment.anchors]))
        values[-1][:, :3] += garment.offsets * size
    joined = np.concatenate(values)
    means, triangles = simplify(joined[:, :3], np.concatenate(faces), CELL_M * size, joined)
    return body_of(means[:, :3], triangles, means[:, 3:].clip(0), joints)


def _straightened(body: Body, hands: Array) -> Body:
    rotations = np.tile(np.eye(3), (skeleton.BONES, 1, 1))
    ends = dict(zip(skeleton.FOREARMS, hands, strict=True))
    for bone in (*skeleton.UPPER_ARMS, *skeleton.FOREARMS, *skeleton.THIGHS, *skeleton.SHINS):
        direction = ends.get(bone, body.joints[bone + 1]) - body.joints[bone]
        rotations[bone] = swing(direction / np.linalg.norm(direction), skeleton.DOWN)
    mesh, joints = body.posed(rotations)
    return body_of(mesh.vertices, mesh.faces, body.weights, joints)


if __name__ == "__main__":
    skeleton.save_bodies(make_bodies(6, seed=0, garment_files=[]), skeleton.BAKED)
