"""What the tests of pose, falls and the offline path share."""

import pytest

from har_nodes.simulation.actor import Actor
from har_nodes.simulation.camera import Sensor, film
from har_nodes.simulation.scene import Scene
from har_nodes.vision.pose.weights import default_path

SMALL = Sensor(width=320, height=240, rate=10, color=False)


def need_pose_model():
    pytest.importorskip("ai_edge_litert")
    if not default_path().exists():
        pytest.skip("no pose model: run `har fetch-pose`")


def falling(sensor=SMALL):
    """Simulated shots of someone who comes into an empty room, falls and stays down."""
    actor = Actor(1, at=(3.8, 0), enters=0.3).wait(1).fall("left").wait(1)
    return list(film(Scene([actor]), sensor))
