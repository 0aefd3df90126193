"""Who keeps the id when a person and a thing part."""

import numpy as np
import pytest

from benchmarks.hall_scenes import box
from har_nodes.simulation.actor import Actor
from har_nodes.simulation.body import Physique
from har_nodes.simulation.camera import MOVER
from har_nodes.simulation.room import Room
from har_nodes.simulation.scene import Scene
from support.silhouettes import overlap, shots, tracker


@pytest.mark.parametrize(
    ("size", "away"),
    [((0.6, 0.9, 1.1), (4, 1.9)), ((0.7, 0.8, 1.8), (5.8, 1.5)), ((0.5, 0.6, 0.9), (2.8, 1))],
)
def test_the_id_goes_with_someone_who_parks_a_cart(size, away):
    actor = Actor(1, (4, 1.6), -90, Physique(), enters=2.5).wait(0.4).walk((4, 0.2)).wait(0.6)
    parked = actor.leaves
    actor.walk(away).wait(0.6)

    def cart(time):
        y = actor.joints(np.array([min(time, parked)]))[0, 0, 1]
        return (box((4, y - 0.12 - size[1] / 2), size),) if time > 2.9 else ()

    track = tracker()
    for shot in shots(Scene([actor], room=Room(movers=(cart,)))):
        found = track(shot.frame).silhouettes
    (person,) = (each for each in found if overlap(each, shot.ids == 1) > 0.5)
    (thing,) = (each for each in found if overlap(each, shot.ids == MOVER) > 0.5)
    assert person.track == 1
    assert person.confidence > 0.5 > thing.confidence
