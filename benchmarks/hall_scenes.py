"""Simulated halls that a base drives through, with people, boxes, racks and furniture."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from har_nodes.simulation import motions
from har_nodes.simulation.actor import Actor, Spot
from har_nodes.simulation.body import Physique
from har_nodes.simulation.camera import Sensor, Shot, film
from har_nodes.simulation.room import Box, Capsule, Room, Shapes, Viewpoint, cabinet, chair
from har_nodes.simulation.room import table as desk
from har_nodes.simulation.scene import Scene

SPEED, RATE = 0.8, 5  # of the base in metres a second, and of its camera in hertz
WIDTHS = (160, 320, 640)
CARDBOARD = (90, 130, 170)
HALL = Room((-2, -5, 0), (14, 5, 3))

POSTURES: dict[str, motions.Pose] = {
    "standing": {},
    "stooping": motions.STOOPED,
    "squatting": motions.SQUATTING,
    "kneeling": motions.KNEELING,
    "crawling": motions.CRAWLING,
    "sitting": motions.SEATED_ON_FLOOR | motions.trunk(5),
    "supine": motions.SUPINE,
    "prone": motions.PRONE,
}
Random = np.random.Generator


def posed(posture: str, at: Spot, facing: float, body: Physique, lift: float = 0.0) -> Actor:
    """Someone who holds one of `POSTURES` from the start."""
    return Actor(1, at, facing, body).begin(POSTURES[posture] | {"lift": lift}).until(20)


def box(at: Spot, size: Iterable[float], facing: float = 0.0, lift: float = 0.0) -> Box:
    length, width, height = size
    return Box((*at, lift + height / 2), (length, width, height), CARDBOARD, facing)


def _person(random: Random, place: str) -> tuple[list[Actor], Room]:
    body = Physique(height=random.uniform(0.9, 1.95), girth=random.uniform(0.88, 1.2))
    at = (5.0, random.uniform(-0.8, 0.8))
    size = random.uniform(0.4, 1.0, 3)
    lift = size[2] if place == "on a box" else 0.0
    actor = posed(str(random.choice(list(POSTURES))), at, random.uniform(0, 360), body, lift)
    joints = actor.joints(np.zeros(1))[0]
    low, high = (joints - body.flesh[:, None]).min(axis=0), (joints.T + body.flesh).max(axis=1)
    x, y, _ = (low + high) / 2
    if place == "against a wall":
        walls = (high[0], 5, 3) if random.random() < 0.5 else (14, max(high[1], 0.5), 3)
        return [actor], replace(HALL, high=walls)
    nearby = {
        "beside a box": (box((x, high[1] + size[1] / 2), size),),
        "on a box": (box((x, y), (*(high - low)[:2], lift)),),
        "half behind a box": (box((low[0] - size[0] / 2, y), (*size[:2], high[2] / 2)),),
    }
    return [actor], replace(HALL, furniture=nearby.get(place, ()))


def boxes(random: Random, at: Spot) -> Shapes:
    size = np.exp(random.uniform(math.log(0.15), math.log(1.5), 3))
    at = (at[0], at[1] + math.copysign(size[:2].max() / 2, at[1]))
    lower = box(at, size, random.choice([0, random.uniform(0, 90)]))
    upper = box(at, size * random.uniform(0.5, 1, 3), random.uniform(0, 90), size[2])
    return (lower, upper) if random.random() < 0.3 else (lower,)


def rack(random: Random, at: Spot) -> Shapes:
    x, y = at[0], at[1] + math.copysign(0.3, at[1])
    shapes = [box((x + a, y + b), (0.06, 0.06, 2.2)) for a in (-0.7, 0.7) for b in (-0.3, 0.3)]
    for lift in np.arange(0.1, 2.1, random.uniform(0.5, 0.8)):
        shapes.append(box((x, y), (1.4, 0.6, 0.04), lift=lift))
        for along in (-0.45, 0, 0.45):
            if random.random() < 0.6:
                shapes.append(box((x + along, y), random.uniform(0.2, 0.42, 3), lift=lift + 0.04))
    return tuple(shapes)


def furniture(random: Random, at: Spot) -> Shapes:
    x, y = at[0], at[1] + math.copysign(0.6, at[1])
    if random.random() < 0.3:
        return (Capsule((x, y, -1), (x, y, 4), random.uniform(0.05, 0.3)),)
    return (cabinet, chair, desk)[random.integers(3)]((x, y), random.uniform(0, 360))


def _aisle(random: Random, thing: Callable[[Random, Spot], Shapes]) -> tuple[list[Actor], Room]:
    spots = [(x, side * random.uniform(0.5, 1.0)) for x in (2.5, 4.1, 5.7) for side in (-1, 1)]
    shapes = tuple(shape for spot in spots for shape in thing(random, spot))
    side, end = random.uniform(1.5, 4), random.uniform(6, 10)
    return [], Room((-2, -side, 0), (end, side, 3), shapes)


PLACES = ("in the open", "against a wall", "beside a box", "on a box", "half behind a box")
THINGS = {"boxes": boxes, "racks": rack, "furniture and pillars": furniture}


def drive(actors: list[Actor], room: Room, height: float = 1.0, tilt: float = 10.0) -> Scene:
    """The base drives 4.4 m along x."""
    return Scene(actors, 5.6, lambda time: Viewpoint((SPEED * time, 0), height, tilt), room)


def shots(kind: str, seed: int) -> Iterator[Shot]:
    """A drive toward someone in one of `PLACES`, or down an aisle of one of `THINGS`."""
    random = np.random.default_rng([seed, [*PLACES, *THINGS].index(kind)])
    actors, room = _aisle(random, THINGS[kind]) if kind in THINGS else _person(random, kind)
    height = random.uniform(0.3, 1.3)
    scene = replace(drive(actors, room, height, random.uniform(0, 15) * height), seed=seed)
    width = WIDTHS[seed % len(WIDTHS)]
    return film(scene, Sensor(width, width * 3 // 4, RATE, color=False))
