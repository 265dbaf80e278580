"""An articulated body of 14 bones. At rest it faces x, with its arms and legs straight down."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import numpy as np

from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.kernel import kernel
from depthwatch.tools.simulator.mesh import Mesh, mesh_of

PELVIS, BELLY, CHEST, HEAD = range(4)
UPPER_ARMS, FOREARMS, THIGHS, SHINS, FEET = (4, 6), (5, 7), (8, 11), (9, 12), (10, 13)  # left, right
PARENTS = np.array([-1, 0, 1, 2, 2, 4, 2, 6, 0, 8, 9, 0, 11, 12])
BONES = len(PARENTS)
DOWN = np.array([0, 0, -1.0])
TOP_ZONE, LEG_ZONE, HAIR_ZONE, FACE_ZONE = range(4)
BAKED = Path(__file__).with_name("bodies.npz")


class Body(NamedTuple):
    mesh: Mesh
    normals: Array
    weights: Array  # of each bone, for each vertex
    joints: Array
    bones: Array  # the one with most weight, for each vertex

    @property
    def stature(self) -> float:
        return float(np.ptp(self.mesh.vertices[:, 2]))

    def reshaped(self, scale: Array, padding: Array) -> Body:
        """Stretched along each axis, and thickened by `padding` metres on each bone, as coats and hair do."""
        vertices = self.mesh.vertices * scale + self.normals * (self.weights @ padding)[:, None]
        return self._replace(mesh=self.mesh._replace(vertices=vertices.astype(np.float32)), joints=self.joints * scale)

    def posed(self, rotations: Array) -> tuple[Mesh, Array]:
        """The mesh and the joints, given each bone's rotation in the world."""
        joints = pose_joints(self.joints, rotations)
        vertices = _skin(self.mesh.vertices, self.weights, self.joints, joints, rotations)
        return self.mesh._replace(vertices=vertices), joints


def body_of(vertices: Array, faces: Array, weights: Array, joints: Array) -> Body:
    mesh, bones = mesh_of(vertices, faces), weights.argmax(axis=1)
    a, b, c = mesh.vertices[mesh.faces.T]
    normals = np.zeros(vertices.shape)
    np.add.at(normals, mesh.faces, np.cross(b - a, c - a)[:, None])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-9
    bone, head = bones[mesh.faces[:, 0]], mesh.vertices[bones == HEAD].mean(axis=0)
    mesh.zones[(bone == PELVIS) | (bone >= THIGHS[0])] = LEG_ZONE
    mesh.zones[bone == HEAD] = FACE_ZONE
    mesh.zones[(bone == HEAD) & ((a - head) @ [-0.7, 0, 1] > 0)] = HAIR_ZONE
    weights = np.ascontiguousarray(weights / weights.sum(axis=1, keepdims=True), np.float32)
    return Body(mesh, normals, weights, joints.astype(float), bones)


def save_bodies(bodies: list[Body], path: Path) -> None:
    arrays = {}
    for index, body in enumerate(bodies):
        arrays[f"vertices {index}"] = np.rint(body.mesh.vertices * 1000).astype(np.int16)
        arrays[f"faces {index}"] = body.mesh.faces.astype(np.uint16)
        arrays[f"weights {index}"] = np.rint(body.weights * 63).astype(np.uint8)
    np.savez_compressed(path, allow_pickle=False, joints=[body.joints for body in bodies], **arrays)


def load_bodies(path: Path = BAKED) -> list[Body]:
    with np.load(path) as file:
        return [
            body_of(file[f"vertices {index}"] / 1000, file[f"faces {index}"], file[f"weights {index}"], joints)
            for index, joints in enumerate(file["joints"])
        ]


@kernel
def pose_joints(rest: Array, rotations: Array) -> Array:
    joints = np.zeros((BONES, 3))
    for bone in range(1, BONES):
        parent = PARENTS[bone]
        for i in range(3):
            joints[bone, i] = joints[parent, i]
            for k in range(3):
                joints[bone, i] += rotations[parent, i, k] * (rest[bone, k] - rest[parent, k])
    return joints


@kernel
def _skin(vertices: Array, weights: Array, rest: Array, joints: Array, rotations: Array) -> Array:
    posed = np.zeros(vertices.shape, np.float32)
    for vertex in range(len(vertices)):
        for bone in range(BONES):
            if weights[vertex, bone] > 0:
                for i in range(3):
                    value = joints[bone, i]
                    for k in range(3):
                        value += rotations[bone, i, k] * (vertices[vertex, k] - rest[bone, k])
                    posed[vertex, i] += weights[vertex, bone] * value
    return posed
