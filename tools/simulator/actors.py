"""A person in a scene: a padded body in a posture, with what they carry."""

from __future__ import annotations

from typing import Literal, NamedTuple

import numpy as np

from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.geometry import rigid, turn
from depthwatch.tools.simulator import body as skeleton
from depthwatch.tools.simulator.body import BELLY, CHEST, HEAD, PELVIS, THIGHS, Body
from depthwatch.tools.simulator.furniture import Random
from depthwatch.tools.simulator.library import Library, pick
from depthwatch.tools.simulator.mesh import ZONES, Mesh, blob, lathe, lumpy
from depthwatch.tools.simulator.render import Thing

State = Literal["upright", "fallen", "resting", "stooping", "on the floor"]
MIN_HEIGHT_M, ADULT_M = 0.88, 1.45


class Person(NamedTuple):
    body: Body
    darkness: Array
    worn: list[tuple[int, Mesh]]  # on which bone, and relative to its joint


class Actor(NamedTuple):
    things: list[Thing]  # the body comes first
    points: Array
    head: Array
    joints: Array
    state: State
    id: int

    @property
    def place(self) -> Array:
        return (self.head.mean(axis=0) + self.joints[HEAD]) / 2

    def shifted(self, by: Array) -> Actor:
        things = [thing._replace(pose=rigid(np.eye(3), by) @ thing.pose) for thing in self.things]
        return self._replace(things=things, points=self.points + by, head=self.head + by, joints=self.joints + by)


def random_darkness(random: Random, chance: float) -> Array:
    return np.where(random.random(ZONES) < chance, random.uniform(0.5, 1.5, ZONES), random.uniform(0, 0.25, ZONES))


def random_person(random: Random, library: Library, adult: bool = False) -> Person:
    body = pick(random, [body for body in library.bodies if not adult or body.stature >= ADULT_M])
    child = body.stature < ADULT_M
    stature = np.clip(body.stature * random.normal(1, 0.05), 0.92, 1.5) if child else random.uniform(1.5, 1.95)
    size, coat = stature / 1.7, random.choice([0.005, 0.02, 0.04]) * random.uniform(0.5, 1.4)
    padding = np.full(skeleton.BONES, coat * size)
    padding[HEAD], padding[THIGHS[0] :] = random.uniform(0, 0.022), random.uniform(0.003, 0.025) * size
    body = body.reshaped(stature / body.stature * np.array([*random.uniform(0.92, 1.15, 2), 1]), padding)

    worn = []
    if random.random() < 0.2:
        pack = random.uniform((0.14, 0.26, 0.35), (0.3, 0.38, 0.58)) * size
        worn.append((CHEST, blob((-0.12 * size - pack[0] / 2, 0, 0.05 * size), pack, 0.6)))
    if random.random() < 0.2:
        hem = random.uniform((0.19, -0.75), (0.28, -0.3)) * size
        worn.append((PELVIS, lumpy(lathe([tuple(hem), (0.19 * size, -0.05), (0.15 * size, 0.2 * size)]), random, 0.01)))
    if random.random() < 0.25:
        hood = random.uniform((0.14, 0.19, 0.14), (0.26, 0.28, 0.36)) * size
        worn.append((HEAD, blob((-0.05 * size, 0, random.uniform(-0.02, 0.12)), hood, 0.9)))
    if random.random() < 0.15:
        held = random.uniform((0.2, 0.06, 0.2), (0.45, 0.22, 0.4)) * size
        worn.append((pick(random, skeleton.FOREARMS), blob((0, 0, -0.45 * size), held, 0.4)))
    darkness = random_darkness(random, 0.08) * 0.8
    if random.random() < 0.35:
        darkness[skeleton.HAIR_ZONE] = random.uniform(0.5, 1.4)
    if random.random() < 0.04:
        darkness[[skeleton.HAIR_ZONE, skeleton.FACE_ZONE]] = random.uniform(0.9, 1.4)
    return Person(body, darkness, worn)


def act(
    person: Person, posture: Array, at: Array, heading: float, on: float = 0.0, seated: bool = False, id: int = 0
) -> Actor:
    """The pelvis goes over `at`. The body rests on a surface at height `on`, by its seat if `seated`."""
    body = person.body
    mesh, joints = body.posed(posture)
    heights, size = mesh.vertices[:, 2], body.stature / 1.7
    trunk, sole = heights[body.bones <= BELLY].min(), heights.min()
    # Limbs sink a little into the floor, rather than prop a lying trunk up in the air.
    lowest = trunk + 0.02 if seated or trunk - sole < 0.12 * size else sole
    pose = rigid(turn(heading), (at[0], at[1], on - lowest))
    things = [Thing(mesh, pose, person.darkness)]
    cloth = np.full(ZONES, person.darkness[skeleton.TOP_ZONE])
    # A skirt is stiff, so it is worn only while the thighs hang down.
    worn = [
        (bone, item) for bone, item in person.worn if bone != PELVIS or posture[[PELVIS, *THIGHS], 2, 2].min() > 0.8
    ]
    things += [Thing(item, pose @ rigid(posture[bone], joints[bone]), cloth) for bone, item in worn]

    hip, neck = -lowest / size, (joints[HEAD, 2] - lowest) / size
    state: State = "stooping"
    if not seated and hip < 0.3:
        state = "resting" if on > 0 else "fallen" if neck < 0.55 else "on the floor"
    elif not seated and max(hip, neck) < 0.42:
        state = "on the floor"
    elif neck - hip > 0.33 and heights.max() + pose[2, 3] >= MIN_HEIGHT_M and (seated or hip > 0.6):
        state = "upright"
    points, head, joints = (
        local @ pose[:3, :3].T + pose[:3, 3]
        for local in (mesh.vertices[::7], mesh.vertices[body.bones == HEAD], joints)
    )
    return Actor(things, points, head, joints, state, id)
