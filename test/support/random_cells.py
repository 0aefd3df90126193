"""Random cells from a seed: hazards, in which the robot must stop, and harmless scenes."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from har_nodes.simulation.actor import Actor
from har_nodes.simulation.body import Physique
from har_nodes.simulation.room import Box, Room, Viewpoint, cabinet, chair, table
from support.trials import BASE, POSTURES, Trial, arm, arm_room, cover, dark

GREY = (150, 150, 150)
HALL = {"low": (-2.0, -7.0, 0.0), "high": (9.0, 7.0, 4.0)}
AISLE = {"low": (-2.0, -5.0, 0.0), "high": (12.0, 5.0, 3.0)}
HARMLESS = ("empty cell", "visitor", "pillar", "aisle of boxes")


def hazard(seed):
    """Someone comes near the robot and stays; one cell in four is a base that drives at them."""
    rng = np.random.default_rng([1, seed])
    return replace(_ahead_of_a_base(rng) if seed % 4 == 3 else _beside_an_arm(rng), seed=seed)


def harmless(seed):
    """One of `HARMLESS`, in turn."""
    rng = np.random.default_rng([2, seed])
    kind = HARMLESS[seed % 4]
    return replace(_aisle(rng) if kind == "aisle of boxes" else _visit(rng, kind), seed=seed)


def _polar(origin, distance, degrees):
    angle = math.radians(degrees)
    return origin[0] + distance * math.cos(angle), origin[1] + distance * math.sin(angle)


def _cell(rng):
    """An arm's place, and one to three cameras that are aimed at it, more or less."""
    at = rng.uniform(3.2, 4.2), rng.uniform(-1.0, 0.0)
    views = []
    for bearing in [180, 0, 270][: rng.choice([1, 1, 1, 2, 2, 3])]:
        distance, height = rng.uniform(3.2, 4.4), rng.uniform(1.8, 3.4)
        bearing += rng.uniform(-15, 15)
        tilt = math.degrees(math.atan2(height - 0.6, distance)) + rng.uniform(-5, 5)
        facing = bearing - 180 + rng.uniform(-12, 12)
        views.append(Viewpoint(_polar(at, distance, bearing), height, tilt, facing))
    return at, tuple(views)


def _body(rng, least=0.9):
    return replace(Physique.random(int(rng.integers(10**6))), height=float(rng.uniform(least, 2.0)))


def _furniture(rng, at, clear_of, most=3, kinds=(table, chair, cabinet)):
    """Pieces around the arm, off the straight lines between the spots in `clear_of`."""
    route = np.concatenate([np.linspace(a, b, 30) for a, b in clear_of]) if clear_of else [at]
    shapes = ()
    for _ in range(rng.integers(most + 1)):
        spot = _polar(at, rng.uniform(1.5, 3.5), rng.uniform(0, 360))
        if np.linalg.norm(np.subtract(route, spot), axis=1).min() > 1.0:
            shapes += kinds[rng.integers(len(kinds))](spot, rng.uniform(0, 360))
    return shapes


def _beside_an_arm(rng):
    at, views = _cell(rng)
    reach = rng.choice([0.65, 0.65, 0.9, 1.3])
    bearing = rng.uniform(20, 160) * rng.choice([1, 1, -1])
    start = _polar(at, reach + 3.2, bearing)
    end = _polar(at, rng.uniform(0.75, reach + 1.2), bearing + rng.uniform(-30, 30))
    furniture = _furniture(rng, at, [(start, end)])
    if rng.random() < 0.4:  # a machine between the first camera and the place where they stop
        height, toward = rng.uniform(0.8, 2.0), np.subtract(views[0].at, end)
        facing = math.degrees(math.atan2(toward[1], toward[0]))
        spot = _polar(end, 0.7, facing)
        if math.dist(spot, at) > 1.1:
            furniture += (
                Box((*spot, height / 2), (0.5, rng.uniform(0.7, 1.4), height), GREY, facing),
            )

    actor = Actor(1, start, bearing + 180, _body(rng), enters=2.0, seed=int(rng.integers(99)))
    if rng.random() < 0.2:
        actor.begin(POSTURES[rng.choice(["crawl", "squat"])]).move({"at": end}, 4.0)
    else:
        actor.walk(end, speed=rng.uniform(0.9, 1.6))
        actor.move(POSTURES[rng.choice(list(POSTURES))], rng.uniform(0.6, 1.5))
    seconds = actor.leaves + 3.0
    actors = [actor]
    if rng.random() < 0.25:  # someone else passes by, and must not take them over
        door = _polar(at, reach + 4.0, bearing + rng.uniform(-20, 20))
        passer = Actor(2, door, body=_body(rng, 1.5), enters=actor.leaves - 2.0)
        actors.append(passer.walk(_polar(end, 0.7, bearing), door, speed=1.6))
        seconds = passer.leaves + 2.0
    actor.until(seconds)
    room = arm_room(*furniture, at=at, **HALL)
    return Trial(actors, seconds, room, arm(at, reach), views, alter=_sensor_fault(rng))


def _sensor_fault(rng):
    kind, since = rng.integers(10), rng.uniform(1.5, 5.0)
    if kind < 2:
        return dark(rng.choice([0.5, 0.7, 1.0]), skin=rng.random() < 0.5)
    if kind == 2:
        left = rng.uniform(0, 0.6)
        return cover(since, left, left + rng.uniform(0.15, 0.4), rng.choice([0, 450]))
    if kind == 3:  # the frames stop for a while
        until = since + rng.uniform(0.3, 1.5)
        return lambda shot, camera: None if since < shot.truth.time < until else shot.frame
    if kind == 4:  # the driver cycles its last buffers
        kept, count = {}, rng.integers(1, 4)

        def cycle(shot, camera):
            index, last = round(shot.truth.time * 10), round(since * 10)
            kept[camera, index] = shot.frame.depth
            old = last - (index - last) % count if index > last and camera == 0 else index
            return replace(shot.frame, depth=kept[camera, old])

        return cycle
    return None


def _drive(rng):
    speed, height, tilt = rng.uniform(0.5, 0.8), rng.uniform(0.4, 1.3), rng.uniform(5, 20)
    return speed, lambda time: Viewpoint((speed * max(time - 1.5, 0), 0), height, tilt)


def _boxes(rng, count, clear_of=None):
    boxes = []
    for _ in range(count):
        size = rng.uniform((0.3, 0.3, 0.3), (1.2, 0.8, 1.8))
        spot = rng.uniform(2, 9), rng.choice([-1, 1]) * (rng.uniform(0.6, 1.5) + size[1] / 2)
        if clear_of is None or math.dist(spot, clear_of) > 1.3:
            boxes.append(Box((*spot, size[2] / 2), tuple(size), GREY))
    return tuple(boxes)


def _ahead_of_a_base(rng):
    """The base is not steered by the decisions: what counts is what it would have been told."""
    speed, view = _drive(rng)
    spot = rng.uniform(4.2, 5.0), rng.uniform(-1.2, 1.2)
    seconds = 1.5 + (spot[0] - 1.0) / speed
    if rng.random() < 0.3:
        actor = Actor(1, (spot[0] + 1, rng.choice([-3, 3])), body=_body(rng)).walk(spot)
        actor.move(POSTURES[rng.choice(list(POSTURES))], 1.0)
    else:
        actor = Actor(1, spot, rng.uniform(0, 360), _body(rng))
        actor.begin(POSTURES[rng.choice(list(POSTURES))])
    room = Room(furniture=_boxes(rng, rng.integers(4), spot), **AISLE)
    return Trial(
        [actor.until(seconds)],
        seconds,
        room,
        BASE,
        (view,),
        alter=_sensor_fault(rng),
        empty_at=None,
        moving=True,
    )


def _aisle(rng):
    room = Room(furniture=_boxes(rng, rng.integers(3, 8)), **AISLE)
    return Trial([], 9.0, room, BASE, (_drive(rng)[1],), empty_at=None, moving=True)


def _visit(rng, kind):
    """A visitor comes and goes by a route that the first camera covers, as the docs demand."""
    at, views = _cell(rng)
    if kind == "empty cell":
        return Trial([], 6.0, arm_room(*_furniture(rng, at, [], 5), at=at, **HALL), arm(at), views)
    side, facing = rng.choice([-1, 1]), views[0].facing
    deep = _polar(views[0].at, math.dist(views[0].at, at) + rng.uniform(1.8, 2.6), facing)
    door, exit = (_polar(deep, 5.0, facing + sign * 90) for sign in (side, -side))
    if kind == "visitor":
        near = _polar(at, rng.uniform(1.2, 2.0), facing + side * rng.uniform(0, 40))
        route, furniture = [door, _polar(deep, 1.5, facing + side * 90), near], ()
        route += route[-2::-1]
    else:
        pillar, width = _polar(deep, 0.8, facing + 180 + side * 40), rng.uniform(0.4, 0.8)
        route, furniture = [door, exit], (Box((*pillar, 2.0), (width, width, 4.0), GREY),)
    furniture += _furniture(rng, at, list(pairwise(route)), 2, (table, chair))
    actor = Actor(1, door, body=_body(rng, 1.5), enters=2.5).walk(
        *route[1:], speed=rng.uniform(1.0, 1.5)
    )
    return Trial([actor], actor.leaves + 2.0, arm_room(*furniture, at=at, **HALL), arm(at), views)
