"""With skeletons alone, someone who vanishes is still there until they return or a reset."""

from dataclasses import replace

import numpy as np
import pytest

from har_nodes.core.safety_state import State
from har_nodes.core.shapes import Shape
from har_nodes.core.transforms import from_rpy
from har_nodes.safety.person import Detection, Person
from support.safety import CAMERA, FAR, ROBOT, WALL, Bench, body

PLACE = 1.7  # full speed while the hands are measured, and a stop once they are not


@pytest.fixture
def lost():
    bench = Bench()
    assert bench.see({1: body(PLACE)}).state == State.RUN
    assert bench.see({}, seconds=30).state == State.STOP
    assert bench.state.reason == "track 1 went out of sight, and may still be 1.7 m from the robot"
    return bench


def test_a_reset_frees_the_place(lost):
    assert lost.reset() == (True, "forgot track 1")
    assert lost.see({}).state == State.RUN


def test_a_new_track_nearby_takes_over(lost):
    assert lost.see({2: body(FAR)}).state == State.STOP
    assert lost.see({2: body(FAR), 3: body(2.3)}).state == State.RUN


def test_someone_who_passes_by_does_not(lost):
    lost.walk([(2.3, x) for x in np.linspace(-2, 0, 20)], track=2)
    assert lost.see({2: body(2.3)}).state == State.STOP
    lost.walk([(z, 0) for z in np.linspace(2.3, PLACE, 10)], track=2)
    lost.walk([(z, 0) for z in np.linspace(PLACE, FAR, 10)], track=2)
    assert lost.see({2: body(FAR)}).state == State.STOP


@pytest.mark.parametrize(
    ("start", "end", "remembered"),
    [
        ((1.6, 0.0), (2.0, 1.0), False),  # out of the view, outside the stop distance
        ((1.3, 0.0), (1.7, 0.9), True),  # out of the view, within it
        ((1.0, 0.0), (2.0, 0.0), True),  # in the middle of the view
    ],
)
def test_only_those_who_walk_out_of_view_far_enough_off_are_forgotten(start, end, remembered):
    bench = Bench()
    bench.walk(np.linspace(start, end, 20))
    assert (bench.see({}).state != State.RUN) == remembered


def test_the_place_stays_put_while_the_robot_drives():
    bench = Bench(replace(ROBOT, volume=(Shape(**WALL | {"frame": "base"}),)))
    bench.transforms.fix("base", CAMERA, np.eye(4))
    bench.transforms.fix("odom", "base", np.eye(4))
    bench.see({1: body(FAR)})
    assert bench.see({}).state == State.RUN
    bench.transforms.fix("odom", "base", from_rpy((0, 0, 2.5)))
    state = bench.see({}, seconds=0)
    assert (state.state, state.separation) == (State.STOP, pytest.approx(1.0))


def test_memory_is_bounded_and_keeps_the_nearest():
    bench = Bench()
    bench.see({0: body(PLACE)})
    for track in range(1, 200):
        bench.see({track: body(5 + track // 10 * 1.5, x=track % 10 * 1.5)}, seconds=0)
    assert len(bench.supervisor.people.hidden) == 64
    assert bench.state.separation == pytest.approx(PLACE)


def test_the_last_scrap_that_shows_of_a_walker_keeps_their_heading():
    up = np.array([0.0, 0.0, 1.0])
    walker, scrap = Person(("", 1), 0.0, "world", up), Person(("", -1), 1.0, "world", up)
    for time in np.arange(0, 1, 0.1):
        walker.measure("silhouettes", Detection(1, np.array([[time, 0, 1]]), None), time)
    scrap.measure("patches", Detection(-1, np.array([[1.0, 0, 1.6]]), None), 1.0)
    assert not scrap.heading.any()
    scrap.continue_from(walker)
    assert scrap.heading.tolist() == [1, 0, 0]
