"""Things may fade into the background, and whatever may be a person may not."""

import pytest

from har_nodes.simulation.actor import Actor
from har_nodes.simulation.body import Physique
from har_nodes.simulation.motions import CRAWLING, SQUATTING
from har_nodes.simulation.room import Box, Room, Viewpoint, chair
from har_nodes.simulation.scene import Scene
from support.silhouettes import follow

VIEW = Viewpoint(height=2.2, tilt=25)


def stay(actors=(), thing=()):
    """The silhouettes of whatever comes at 2.2 s, then and twice `absorb_after` later."""
    room = Room(movers=(lambda time: thing if time > 2.2 else (),))
    found = follow(Scene(list(actors), 14, VIEW, room), rate=2, absorb_after=5)
    return found[5].silhouettes, found[-1].silhouettes


@pytest.mark.parametrize(
    ("height", "posture", "facing"),
    [
        (0.9, {}, -140),
        (0.9, SQUATTING, 180),
        (1.75, SQUATTING, -90),
        (1.75, CRAWLING, 180),
        (1.1, CRAWLING, -90),
    ],
)
def test_a_child_or_someone_crouched_or_crawling_never_fades(height, posture, facing):
    actor = Actor(1, (3.2, 0.3), facing, Physique(height=height), enters=2.2)
    actor.begin(posture)
    (before,), (after,) = stay([actor.until(14)])
    assert after.track == before.track
    assert after.mask.sum() > 0.85 * before.mask.sum()


def test_a_standing_child_is_known_for_a_person():
    _, (child,) = stay([Actor(1, (3, 0), body=Physique(height=0.9), enters=2.2).until(14)])
    assert child.confidence >= 0.4


CART = (Box((3.2, 0.3, 0.55), (0.7, 0.9, 1.1), (90, 90, 90), 30),)


@pytest.mark.parametrize("thing", [CART, chair((3.2, 0.3), 200)], ids=["cart", "chair"])
def test_a_parked_cart_or_a_chair_fades(thing):
    before, after = stay(thing=thing)
    assert before and not after
