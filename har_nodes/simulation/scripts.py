"""Ready-made scenes. The camera stands over the origin and looks along x."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np

from har_nodes.simulation.actor import Actor, Spot
from har_nodes.simulation.body import Physique
from har_nodes.simulation.motions import FALLS
from har_nodes.simulation.room import Room, Shapes, bed, cabinet, chair, robot_arm, table
from har_nodes.simulation.scene import Scene

ACTIVITIES = (
    *("stand", "sit", "walk", "sit_down", "stand_up", "pick_up"),
    *("lie_down", "fall", "wave", "phone_call", "drink"),
)

#: In the demo, the robot stays within `DEMO_REACH` of this point, pedestal apart.
DEMO_ROBOT = (2.2, -0.9, 0.7)
DEMO_REACH = 0.45

_BY_THE_WALLS = (*cabinet((6.75, 2.6)), *table((6.55, -2.5)))


def demo(seed: int = 0) -> Scene:
    """Track 1 walks toward the robot and sits. Track 2 waves, then falls."""
    seat, facing = (4.6, -0.2), 178.0
    walker = Actor(1, (6.5, 0.7), 230, Physique(height=1.78), seed=seed).wait(2)
    walker.walk((5.7, -1.2), (4.8, -1.0), seat, speed=0.85).turn(facing).sit_down().until(20)
    looks = Physique(1.68, 0.95, skin=(72, 104, 155), shirt=(84, 132, 56), trousers=(58, 54, 52))
    waver = Actor(2, (5.2, 2.1), 195, looks, seed=seed).until(8).wave(4.5).until(14.5)
    waver.fall("left").until(20)
    robot = robot_arm(DEMO_ROBOT[:2], DEMO_REACH)
    room = Room(furniture=_BY_THE_WALLS + chair(seat, facing), movers=(robot,))
    return Scene([walker, waver], room=room, seed=seed)


def take(label: str, subject: int = 1, seed: int = 0) -> Scene:
    """One subject does one of `ACTIVITIES`, with what must come before and after it."""
    rng = np.random.default_rng([seed, subject, ACTIVITIES.index(label)])
    at, facing = (rng.uniform(3.2, 3.8), rng.uniform(-0.4, 0.4)), rng.uniform(155, 205)
    actor = Actor(1, at, facing, Physique.random(subject), seed=int(rng.integers(2**31)))
    furniture = _perform(actor.wait(rng.uniform(1.5, 2.5)), label, rng)
    actor.wait(1.5)
    return Scene(
        [actor], room=Room(furniture=_BY_THE_WALLS + furniture), seed=int(rng.integers(2**31))
    )


def routine(subject: int = 1, seed: int = 0) -> Scene:
    """One subject goes through every activity, in an order that the seed picks."""
    rng = np.random.default_rng([seed, subject])
    middle, seat, bedside = (3.4, 0.0), (3.9, -1.3), (4.9, 1.1)
    actor = Actor(1, middle, 180, Physique.random(subject), seed=seed).wait(2)
    places = {"sit": seat, "lie_down": bedside}
    for label in rng.permutation(
        ["sit", "pick_up", "lie_down", "fall", "wave", "phone_call", "drink"]
    ):
        spot = places.get(label, (middle[0] + rng.uniform(-0.2, 0.2), rng.uniform(-0.2, 0.4)))
        if math.dist(actor.at, spot) > 0.7:
            actor.walk(spot).turn(180).wait(1)
        _perform(actor, label, rng)
        actor.stand(rng.uniform(1.5, 2.5))
    room = Room(furniture=_BY_THE_WALLS + chair(seat) + bed(bedside))
    return Scene([actor], room=room, seed=int(rng.integers(2**31)))


def crowd(people: int = 4, seconds: float = 30.0, seed: int = 0) -> Scene:
    """People pace across the view, each in a lane of their own, so they cross in the image."""
    rng = np.random.default_rng(seed)
    actors = []
    for track, x in enumerate(np.linspace(3.0, min(2.3 + 0.7 * people, 6.1), people), 1):
        side = rng.choice([-1, 1])
        start = (x, -side * rng.uniform(0.05, 0.42) * x)
        actor = Actor(track, start, 90 * side, Physique.random(1000 * seed + track), seed=seed)
        while actor.leaves < seconds:
            actor.walk((x, side * rng.uniform(0.32, 0.45) * x), speed=rng.uniform(0.7, 1.2))
            actor.wait(rng.uniform(0.1, 1.0))
            side = -side
        actors.append(actor)
    return Scene(actors, seconds, room=Room(furniture=_BY_THE_WALLS), seed=seed)


def traffic(seconds: float = 60.0, per_hour: float = 1250.0, seed: int = 0) -> Scene:
    """People keep passing through, and some stop for something harmless. `seconds` may be inf."""
    return Scene(
        _Passers(3600 / per_hour, seed), seconds, room=Room(furniture=_BY_THE_WALLS), seed=seed
    )


@dataclass(frozen=True)
class _Passers:
    """An endless cast, made as it is needed."""

    gap: float  # seconds from one arrival to the next
    seed: int

    def __iter__(self) -> Iterator[Actor]:
        rng = np.random.default_rng(self.seed)
        for track in count(1):
            x, side = rng.uniform(3.0, 5.0), rng.choice([-1, 1])
            door: Spot = (x, side * 3.2)
            enters = self.gap * (track - 1 + rng.random())
            actor = Actor(track, door, -90 * side, Physique.random(track), enters, self.seed)
            if rng.random() < 0.5:
                actor.walk((x, rng.uniform(-1, 1))).wait(1)
                _perform(
                    actor, rng.choice(["stand", "pick_up", "wave", "phone_call", "drink"]), rng
                )
            yield actor.walk((x, -door[1]), speed=rng.uniform(0.9, 1.3))


def _perform(actor: Actor, label: str, rng: np.random.Generator) -> Shapes:
    """Add an activity to a standing actor's script, and give the furniture that it needs."""
    at, facing, seconds = actor.at, actor.facing, rng.uniform(3, 5)
    if label in ("sit", "sit_down", "stand_up"):
        actor.sit(seconds)
        if label == "stand_up":
            actor.stand_up()
        return chair(at, facing)
    if label == "lie_down":
        actor.lie_down().wait(seconds)
        return bed(at, facing)
    if label == "fall":
        actor.fall(rng.choice(list(FALLS))).wait(seconds)
    elif label == "walk":
        actor.walk((at[0] + 0.3, 1.3), (at[0] + 0.8, -1.3), at)
    elif label == "pick_up":
        actor.pick_up()
    else:
        getattr(actor, label)(seconds)
    return ()
