"""Simulated people who end up on the floor or only near it, and things that lie there."""

from dataclasses import replace

import numpy as np

from har_nodes.simulation import motions
from har_nodes.simulation.actor import Actor
from har_nodes.simulation.body import Physique
from har_nodes.simulation.camera import Sensor, film
from har_nodes.simulation.motions import CROUCHED, PRONE, SQUATTING, SUPINE
from har_nodes.simulation.room import Box, Room, Viewpoint, bed
from har_nodes.simulation.scene import Scene
from har_nodes.vision.silhouettes import SilhouetteTracker

VIEW = Viewpoint(height=2.2, tilt=25)
SPOT = (3.5, 0.2)
GREY = (150, 150, 150)

TOPPLED = motions.ON_SIDE | {"topple": (0, 86)}

#: Each script's keyframes, and the label that it should end with; None is neither of the two.
SCRIPTS = {
    **{f"fall {way}": (keys, "fall") for way, keys in motions.FALLS.items()},
    "fall from a chair": (
        (*motions.SIT_DOWN, (1.5, {}), (0.4, {"topple": (0, 25)}), (0.5, TOPPLED)),
        "fall",
    ),
    "slump in 4 s": (((2, SQUATTING), (2, SUPINE)), "down"),
    "slump in 8 s": (((4, SQUATTING), (4, TOPPLED)), "down"),
    "found on the back": (((0, SUPINE),), "down"),
    "found face down": (((0, PRONE),), "down"),
    "found on the side": (((0, TOPPLED),), "down"),
    "sit down fast": (((0.3, CROUCHED), (0.25, motions.SEATED)), None),
    "squat": (((0.7, SQUATTING),), None),
    "kneel": (((0.6, CROUCHED), (0.6, motions.KNEELING)), None),
    "tie shoes": (((0.6, CROUCHED), (0.6, SQUATTING | motions.trunk(75))), None),
    "all fours": (((0.8, SQUATTING), (0.8, motions.CRAWLING)), None),
    "sit on the floor": (((1.2, SQUATTING), (1.0, motions.SEATED_ON_FLOOR)), None),
    "lie on a bed": ((), None),
}

#: The length, width and height of each part of a thing, and how far along and up its middle is.
THINGS = {
    "box": [(0.8, 0.6, 0.3, 0, 0.15)],
    "long box": [(1.6, 0.45, 0.3, 0, 0.15)],
    "pallet": [(1.2, 0.8, 0.15, 0, 0.075)],
    "loaded pallet": [(1.2, 0.8, 0.15, 0, 0.075), (0.5, 0.5, 0.25, 0.3, 0.275)],
    "cart": [(1.1, 0.6, 0.1, 0, 0.2), (0.04, 0.6, 0.7, 0.53, 0.6)],
}


def acted(name, seed=1, facing=180, height=None, view=VIEW, walks=False):
    """The scene of a script. It begins with an empty room, and ends 4 s after the last motion."""
    body = (
        Physique.random(seed) if height is None else replace(Physique.random(seed), height=height)
    )
    start = (SPOT[0], SPOT[1] + 1.2) if walks else SPOT
    actor, room = Actor(1, start, facing, body, enters=0.5, seed=seed), Room()
    keys = SCRIPTS[name][0]
    if name.startswith("found"):
        actor.begin(keys[0][1])
    else:
        if walks:
            actor.walk(SPOT).turn(facing)
        _perform(actor.wait(1.5), keys, name)
    if name == "lie on a bed":
        actor.lie_down()
        room = Room(furniture=bed(SPOT, facing))
    return Scene([actor.wait(4)], viewpoint=view, room=room, seed=seed)


def _perform(actor, keys, label):
    for seconds, pose in keys:
        actor.move(pose, seconds, label)


def delivered(name, facing=0, view=VIEW):
    """The scene of a thing that appears in an empty room."""
    along = np.cos(np.radians(facing)), np.sin(np.radians(facing))
    parts = tuple(
        Box((SPOT[0] + shift * along[0], SPOT[1] + shift * along[1], up), tuple(size), GREY, facing)
        for *size, shift, up in THINGS[name]
    )
    return Scene([], 4.5, view, Room(movers=(lambda time: parts if time > 0.5 else (),)))


def behind_a_bench(keys, height, seed=1, facing=-90):
    """The scene of someone who plays these keyframes behind a bench of this height."""
    actor = Actor(seed, (4.2, 0.9), facing, enters=0.5).wait(1.5)
    _perform(actor, keys, "")
    bench = Box((3.5, 0.7, height / 2), (0.6, 3.6, height), GREY)
    return Scene([actor.wait(2)], viewpoint=VIEW, room=Room(furniture=(bench,)))


def tracked(scene, rate=10):
    """The silhouettes that the tracker finds in a scene's depth images."""
    track = SilhouetteTracker(joints=False)
    return [track(shot.frame) for shot in film(scene, Sensor(320, 240, rate, color=False))]
