"""Puts people and loose things into the part of a room that a camera sees."""

from __future__ import annotations

import math

import numpy as np

from depthwatch.pipeline.frames import MAX_RANGE_M, Array
from depthwatch.pipeline.geometry import rigid, turn
from depthwatch.tools.simulator import clutter, postures
from depthwatch.tools.simulator.actors import Actor, Person, act, random_darkness, random_person
from depthwatch.tools.simulator.furniture import Piece, Random
from depthwatch.tools.simulator.library import Library, pick
from depthwatch.tools.simulator.render import Canvas, Thing
from depthwatch.tools.simulator.room import Room

TRIES = 12
ELBOW_ROOM_M = 0.42


class Casting:
    def __init__(self, random: Random, library: Library, room: Room, canvas: Canvas) -> None:
        self.random, self.library, self.room, self.canvas = random, library, room, canvas
        self.actors: list[Actor] = []
        self.props: list[Thing] = []
        self._taken = canvas.pose[None, :3, 3] if canvas.pose[2, 3] < 2.1 else np.empty((0, 3))

    def afresh(self) -> Casting:
        """An empty casting that keeps clear of all that this one has placed."""
        other = Casting(self.random, self.library, self.room, self.canvas)
        other._taken = self._taken
        return other

    def anyone(self) -> None:
        """A random mix, with more people upright than not."""
        random = self.random
        if random.random() < 0.15:
            self.fallen()
        for chance, add in ((0.4, self.seated), (0.25, self.resting), (0.2, self.stooping), (0.4, self.loose_thing)):
            if random.random() < chance:
                add()
        over_a_crowd = self.canvas.pose[2, 3] > 1.9 and random.random() < 0.06
        for _ in range(24 if over_a_crowd else random.choice([0, 0, 0, 0, 1, 1, 1, 1, 2, 3, 7])):
            self.upright()

    def mostly_low(self) -> None:
        """Fallen people, and what may be taken for them."""
        random = self.random
        for chance, add in (
            (0.75, self.fallen),
            (0.35, self.fallen),
            (0.5, self.lying_dog),
            (0.5, self.resting),
            (0.2, self.seated),
            (0.2, self.stooping),
            (0.5, self.loose_thing),
            (0.2, self.loose_thing),
            (0.3, self.upright),
        ):
            if random.random() < chance:
                add()

    def upright(self) -> None:
        random, person = self.random, random_person(self.random, self.library, adult=self.random.random() < 0.15)
        spot = self._spot(person.body.stature - 0.25, 0.17, beside_someone=random.random() < 0.55)
        if spot is None:
            return
        heading, kind = random.uniform(0, 360), random.random()
        pose = rigid(turn(heading), (*spot[:2], 0))
        if kind < 0.05:
            self._prop(self.library.make(random, clutter.wheelchair), pose)
            self._add(act(person, postures.sitting(random), spot, heading, clutter.WHEELCHAIR_SEAT_M, seated=True))
            return
        if kind < 0.17:
            maker, offset = pick(random, [(clutter.trolley, (0.85, 0, 0)), (clutter.suitcase, (-0.2, 0.45, 0))])
            self._prop(self.library.make(random, maker), pose @ rigid(np.eye(3), offset))
        self._add(act(person, self._captured(person, "upright", 0.25, postures.standing(random)), spot, heading))

    def stooping(self) -> None:
        person, spot = random_person(self.random, self.library), self._spot(0.5, 0.35)
        if spot is not None:
            posture = self._captured(person, "stooping", 0.3, postures.stooping(self.random))
            self._add(act(person, posture, spot, self.random.uniform(0, 360)))

    def fallen(self, clearance: float = 0.0, touching: bool = False) -> None:
        """An adult. `touching` asks for a place that is no more than 15 cm from furniture."""
        random, person = self.random, random_person(self.random, self.library, adult=True)
        person = person._replace(worn=[item for item in person.worn if random.random() < 0.3])
        posture = self._captured(person, "fallen", 0.3, postures.lying(random, person.body))
        cut_off = random.random() < 0.3  # by the image's lower edge, which a level camera does to most who fall
        for _ in range(TRIES):
            spot = self._spot(random.uniform(0.05, 0.3), 0.1, crawling=True, nearest=cut_off)
            if spot is None:
                return
            actor = act(person, posture, spot, random.uniform(0, 360), on=-random.uniform(0, 0.03))
            actor = actor.shifted(
                np.array([0, 0, random.uniform(0, 0.06) * (random.random() < 0.25)])
            )  # on a mat or a coat
            fits = self.room.is_free(actor.joints, clearance + 0.03, crawling=not clearance)
            fits &= np.linalg.norm(self._taken[:, None, :2] - actor.joints[:, :2], axis=2).min(initial=9) > 0.25
            if fits and not (touching and self.room.is_free(actor.points, 0.15)):
                self._add(actor)
                return

    def seated(self) -> None:
        seats = [(pose @ (*seat, 1), _heading(pose)) for piece, pose in self.room.pieces for seat in piece.seats]
        seats = [(at, heading) for at, heading in seats if self._is_open(at[:3] + np.array([0, 0, 0.5]))]
        if seats:
            at, heading = pick(self.random, seats)
            person = random_person(self.random, self.library, adult=self.random.random() < 0.7)
            posture = postures.sitting(self.random)
            self._add(act(person, posture, at, heading + self.random.normal(0, 15), at[2], seated=True))

    def resting(self) -> None:
        """On a bed or a sofa."""
        couches = [
            (pose @ (*piece.couch[:3], 1), _heading(pose) + piece.couch[3])
            for piece, pose in self.room.pieces
            if piece.couch
        ]
        couches = [(at, heading) for at, heading in couches if self._is_open(at[:3])]
        if couches:
            (at, heading), person = pick(self.random, couches), random_person(self.random, self.library)
            heading += self.random.normal(0, 8) + 180 * self.random.integers(2)
            self._add(act(person, postures.lying(self.random, person.body), at, heading, at[2] - 0.03))

    def loose_thing(self, piece: Piece | None = None) -> None:
        random = self.random
        piece = piece or (self.library.clutter(random) if random.random() < 0.75 else self.library.furniture(random))
        spot = self._spot(piece.high[2] / 2, 0.1, nearest=random.random() < 0.06)
        if spot is not None and np.all(np.hypot(*(self._taken - spot)[:, :2].T) > np.abs(piece.high[:2]).max() + 0.2):
            self._prop(piece, rigid(turn(random.uniform(0, 360)), (*spot[:2], 0)))
            self._taken = np.vstack([self._taken, spot])

    def lying_dog(self) -> None:
        self.loose_thing(self.library.make(self.random, clutter.lying_dog))

    def decoy_dog(self) -> None:
        """A lying dog that is labelled as a fallen person, so that a test can count how often it is taken for one."""
        dog, other = clutter.lying_dog(self.random), self.afresh()
        other.loose_thing(dog)
        for thing in other.props:
            points = dog.mesh.vertices @ thing.pose[:3, :3].T + thing.pose[:3, 3]
            self._add(Actor([thing], points, points, points, "fallen", 0))

    def _captured(self, person: Person, state: str, chance: float, own: Array) -> Array:
        """Now and then a posture from motion capture that is in the same state, in place of our own."""
        for _ in range(TRIES if self.library.postures and self.random.random() < chance else 0):
            posture = pick(self.random, self.library.postures)
            if act(person, posture, np.zeros(2), 0).state == state:
                return posture
        return own

    def _spot(
        self, height: float, margin: float, beside_someone: bool = False, crawling: bool = False, nearest: bool = False
    ) -> Array | None:
        random, camera = self.random, self.canvas.pose[:2, 3]
        angles, reach = random.uniform(0, 2 * math.pi, 150), random.uniform(0.1, MAX_RANGE_M + 0.7, 150)
        reach = np.sort(reach) if nearest else reach
        if beside_someone and self.actors:
            camera, reach = self.actors[-1].place[:2], random.uniform(ELBOW_ROOM_M, 0.85, 150)
        spots = np.column_stack(
            [camera[0] + reach * np.cos(angles), camera[1] + reach * np.sin(angles), np.full(150, height)]
        )
        for spot in spots[self.canvas.frames(spots)][: 2 * TRIES]:
            if self.room.is_free(spot[None], margin, crawling) and self._is_open(spot):
                return spot
        return None

    def _is_open(self, spot: Array) -> bool:
        apart = np.all(np.hypot(*(self._taken - spot)[:, :2].T) >= ELBOW_ROOM_M)
        return bool(apart and self.canvas.frames(spot[None])[0])

    def _prop(self, piece: Piece, pose: Array) -> None:
        self.props.append(Thing(piece.mesh, pose, random_darkness(self.random, 0.1)))

    def _add(self, actor: Actor) -> None:
        self.actors.append(actor._replace(id=len(self.actors) + 1))
        self._taken = np.vstack([self._taken, actor.place, actor.joints[0]])


def _heading(pose: Array) -> float:
    return math.degrees(math.atan2(pose[1, 0], pose[0, 0]))
