"""The simulator's own gait and postures. A posture is each bone's rotation in the world, for a body that faces x."""

from __future__ import annotations

import math

import numpy as np

from depthwatch.pipeline.frames import Array
from depthwatch.pipeline.geometry import turn
from depthwatch.tools.simulator import body as skeleton
from depthwatch.tools.simulator.body import BELLY, CHEST, DOWN, HEAD, PELVIS, Body, pose_joints
from depthwatch.tools.simulator.mesh import swing

Random = np.random.Generator
Limb = tuple[float, float, float, float]  # degrees: forward, outward, twist, and the bend of the elbow or knee
Pair = tuple[Limb, Limb]


def posture(
    root: Array, arms: Pair, legs: Pair, spine: Array | None = None, head: Array | None = None, toes: float = 0.0
) -> Array:
    """`spine` is applied twice, at the belly and at the chest."""
    rotations = np.empty((skeleton.BONES, 3, 3))
    spine = np.eye(3) if spine is None else spine
    rotations[PELVIS], rotations[BELLY], rotations[CHEST] = root, root @ spine, root @ spine @ spine
    rotations[HEAD] = rotations[CHEST] if head is None else rotations[CHEST] @ head
    for index, side in enumerate((1, -1)):
        for bone, limb, bends in (
            (skeleton.UPPER_ARMS[index], arms[index], -1),
            (skeleton.THIGHS[index], legs[index], 1),
        ):
            forward, outward, twist, bend = limb
            rotations[bone] = (
                rotations[skeleton.PARENTS[bone]] @ turn(0, -forward, side * outward) @ turn(-side * twist)
            )
            rotations[bone + 1] = rotations[bone] @ turn(0, bends * bend)
        rotations[skeleton.FEET[index]] = rotations[skeleton.SHINS[index]] @ turn(0, toes)
    return rotations


def gait(phase: float, stride: float) -> tuple[Pair, Pair]:
    """Arms and legs of a walk. A cycle of two steps is 2 pi; a stride of 0 stands and 1 is brisk."""
    (left_arm, left_leg), (right_arm, right_leg) = (
        (
            (-22 * stride * math.sin(at), 9.0, 15.0, 12 + 14 * stride),
            (stride * (6 + 24 * math.sin(at)), 3.0, 0.0, 3 + stride * (8 + 48 * max(math.cos(at + 0.4), 0) ** 2)),
        )
        for at in (phase, phase + math.pi)
    )
    return (left_arm, right_arm), (left_leg, right_leg)


def walking(metres: float, stride: float) -> Array:
    """After walking so far."""
    return posture(np.eye(3), *gait(2 * math.pi * metres / (0.4 + stride), stride))


def _limbs(random: Random, low: Limb, high: Limb, alike: float = 0.0) -> Pair:
    left, right = random.uniform(low, high, (2, 4))
    return tuple(left), tuple(right + alike * (left - right))


def _busy_arms(random: Random) -> Pair:
    """Folded, on a phone, on the hips, carrying, or now and then raised."""
    if random.random() < 0.15:
        raised = _limbs(random, (20, 0, -20, 0), (170, 70, 60, 130))
        return raised if random.random() < 0.4 else (raised[0], (0, 8, 10, 15))
    return _limbs(random, (-20, 4, 0, 0), (45, 28, 80, 130), alike=random.integers(2) * 0.9)


def _glance(random: Random) -> Array:
    return turn(*random.normal((0, 8, 0), (25, 15, 6)))


def standing(random: Random) -> Array:
    arms, legs = gait(random.uniform(0, 2 * math.pi), max(random.uniform(-0.5, 1.2), 0))
    if random.random() < 0.2:
        legs = _limbs(random, (-8, 0, -20, 0), (12, 12, 5, 15))
    stoop = random.exponential(4) - 2
    spine = turn(random.normal(0, 5), stoop, random.normal(0, 2))
    return posture(np.eye(3), _busy_arms(random) if random.random() < 0.5 else arms, legs, spine, _glance(random))


def sitting(random: Random) -> Array:
    recline = random.uniform(-5, 25)
    legs = _limbs(random, (75 - recline, -3, -10, 40), (100 - recline, 20, 20, 110), alike=0.6)
    spine = turn(random.normal(0, 6), random.uniform(0, 22), random.normal(0, 3))
    return posture(turn(0, -recline), _busy_arms(random), legs, spine, _glance(random))


def on_the_floor(random: Random) -> Array:
    """Sitting there, with the legs out or the knees drawn up."""
    recline, lift = random.uniform(0, 25), random.choice([0, random.uniform(15, 45)])
    thigh, knee = 90 - recline + lift, 2 * lift
    legs = _limbs(random, (thigh - 2, 0, -10, knee), (thigh + 2, 22, 20, knee + 4))
    arms = _limbs(random, (-30, 8, 0, 0), (35, 25, 30, 60))
    return posture(turn(0, -recline), arms, legs, turn(0, random.uniform(3, 18)), _glance(random))


def stooping(random: Random) -> Array:
    """Bent over, crouching, kneeling or on all fours: low, and not fallen."""
    kind = random.integers(4)
    lean, thigh, knee = (
        random.uniform((25, 0, 0), (75, 35, 45)),
        random.uniform((10, 70, 120), (50, 100, 150)),
        random.uniform((0, 0, 0), (30, 60, 1)),
        random.uniform((65, -5, 0), (85, 25, 1)),
    )[kind]
    knee = knee if kind < 2 else 90 + thigh
    legs = _limbs(random, (lean + thigh - 6, 0, -10, knee - 6), (lean + thigh + 6, 18, 10, knee + 6))
    arms = _limbs(random, (lean - 10, 4, 0, 0), (lean + 45, 20, 40, 25 if kind == 3 else 80))
    spine = turn(random.normal(0, 5), random.uniform(2, 16))
    return posture(turn(0, lean), arms, legs, spine, _glance(random), toes=60 if kind >= 2 else -10)


def lying(random: Random, body: Body) -> Array:
    """On the back, front or side; stretched, sprawled or curled; flat or propped up. The head points along x."""
    roll = random.choice([0, 180, 90, -90], p=[0.3, 0.34, 0.18, 0.18])
    on_side, on_back = abs(roll) == 90, roll == 180
    root = turn(0, 90) @ turn(roll + random.normal(0, 22 if on_side else 11))
    if on_side:
        curl = random.random()
        legs = _limbs(random, (70 * curl - 10, -5, -10, 80 * curl), (70 * curl + 35, 10, 10, 80 * curl + 50))
        arms = _limbs(random, (0, 0, -20, 0), (150, 25, 70, 130))
        spine = turn(random.normal(0, 7), random.uniform(0, 22 * curl + 3))
    else:
        sprawl = random.random()
        legs = _limbs(random, (0, 0, -85, 0), (10, 6 + 35 * sprawl, -40, 5 + 80 * sprawl**2))
        arms = _limbs(random, (-10, 5, -100, 0), (20, 30 + 140 * random.random(), 100, 130))
        spine = turn(random.normal(0, 6), 0, random.normal(0, 7))
    rotations = posture(root, arms, legs, spine, turn(*random.normal(0, (40, 12, 10))), random.uniform(25, 75))

    rise = random.uniform(0.2, 0.75) if random.random() < 0.35 else random.uniform(-0.03, 0.1)
    for bone, slope in ((BELLY, 0.6 * rise), (CHEST, rise), (HEAD, rise + random.uniform(-0.2, 0.4))):
        rotations[bone] = _tilt(rotations[bone], -DOWN, slope) @ rotations[bone]
    _settle_limbs(rotations, random, body, on_back, on_side)
    return rotations


def _settle_limbs(rotations: Array, random: Random, body: Body, on_back: bool, on_side: bool) -> None:
    """Let each limb drop to the floor, but for a raised knee, foot or forearm."""
    roots = pose_joints(body.joints, rotations)[:, 2]
    rest_height, size = roots[list(skeleton.THIGHS)].min() - 0.03, body.stature / 1.7
    knees_up, feet_up = on_back and random.random() < 0.4, not on_back and not on_side and random.random() < 0.3
    legs_in_air = random.random() < 0.3  # as just after a fall, or on a chair
    for bone in (*skeleton.UPPER_ARMS, *skeleton.THIGHS):
        leg, height = bone in skeleton.THIGHS, roots[bone]
        length = size * (0.42 if leg else 0.28)
        for part in (bone, bone + 1):
            slope = (rest_height + random.exponential(0.025) - height) / length
            raised = (knees_up if part == bone else feet_up) if leg else part != bone and random.random() < 0.25
            if raised and random.random() < 0.75:
                slope = random.uniform(0.25, 0.9)
            if leg and knees_up and part != bone:
                rotations[part] = rotations[bone]
                slope = random.uniform(-0.3, 0.5) if legs_in_air else slope
            slope = min(max(slope, -0.95), 0.95)
            rotations[part] = _tilt(rotations[part], DOWN, slope) @ rotations[part]
            height += slope * length
        if leg:
            rotations[bone + 2] = rotations[bone + 1] @ turn(0, random.uniform(15, 45) if on_back else 65)


def _tilt(rotation: Array, axis: Array, slope: float) -> Array:
    """The turn that gives a bone's `axis` the vertical part `slope`, and keeps its bearing."""
    direction = rotation @ axis
    slope = min(max(slope, -0.98), 0.98)
    bearing, level = math.atan2(direction[1], direction[0]), math.sqrt(1 - slope**2)
    return swing(direction, np.array([level * math.cos(bearing), level * math.sin(bearing), slope]))


def blend(start: Array, end: Array, share: float) -> Array:
    """A posture between two others."""
    left, _, right = np.linalg.svd(start + share * (end - start))
    left[:, :, 2] *= np.linalg.det(left @ right)[:, None]
    return left @ right
