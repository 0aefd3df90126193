"""Named zones and rules."""

from dataclasses import replace

import numpy as np
import pytest

from har_nodes.core.errors import InputError
from har_nodes.core.files import resource
from har_nodes.core.joints import Joint
from har_nodes.core.robot import read_robot
from har_nodes.core.safety_state import Cause, State
from har_nodes.core.shapes import Shape, Volume
from har_nodes.core.transforms import from_rpy
from har_nodes.pipeline.cell import CellChain
from har_nodes.safety.rules.rulebook import Rulebook
from har_nodes.safety.settings import SafetySettings
from har_nodes.simulation.actor import Actor
from support.merged import ARM, TwoCameras, at
from support.trials import Trial, arm

BIN = {"name": "bin", "frame": "world", "at": [5, 0, 0.9], "size": [0.4, 0.4, 0.3]}
AISLE = {"name": "aisle", "frame": "world", "at": [5, 0, 1], "size": [2, 2, 2]}
FENCED = {"name": "walkway", "frame": "world", "at": [1.6, 0, 1], "size": [2, 4, 2.4]}
FENCED |= {"guarded": True}
EXAMPLES = {each["name"]: each for each in read_robot(resource("config/robots/rules.yaml")).rules}


def with_hand(joints, place):
    joints[Joint.HAND_RIGHT] = place
    return joints


def test_a_hand_in_the_bin_stops_the_robot_but_a_body_beside_it_does_not():
    cell, beside = TwoCameras([BIN], [EXAMPLES["hands in the bin"]]), {1: at(4.55)}
    assert cell.show(beside, beside).state == State.RUN
    state = cell.show(beside, {1: with_hand(at(4.55), (5, 0, 0.9))}, 0.1)
    assert (state.state, state.cause) == (State.STOP, Cause.RULE)
    assert state.reason == "rule 'hands in the bin': person 1 has a hand in zone 'bin'"
    assert cell.people[0].zones == ("bin",)
    assert cell.show(beside, beside, 1.5).state == State.RUN
    assert "may have a hand" in cell.show({1: with_hand(at(4.65), np.nan)}).reason


def test_the_time_in_a_zone_counts_on_through_a_hand_over():
    rule = {"name": "linger", "zone": "aisle", "seconds": 2, "then": "slow", "speed": 0.3}
    cell = TwoCameras([AISLE], [rule])
    assert cell.show({1: at(5)}, {}, 1.2).state == State.RUN
    cell.show({1: at(5)}, {4: at(5)}, 0.3)
    assert cell.show({}, {4: at(5)}, 0.8).speed_scale == 0.3


def test_a_rule_never_lifts_a_limit():
    cell = TwoCameras(rules=[{"name": "anyone", "then": "slow", "speed": 0.9}])
    assert cell.show({1: at(1)}).state == State.STOP


def test_someone_who_vanishes_in_a_zone_is_still_in_it():
    cell = TwoCameras([AISLE], [{"name": "closed", "zone": "aisle", "seconds": 2}])
    cell.show({1: at(5)}, seconds=1.5)
    assert "person 1 went out of sight in zone 'aisle'" in cell.show(seconds=0.7).reason


def test_a_latching_rule_needs_a_reset_once_the_zone_is_clear():
    cell = TwoCameras([AISLE], [{"name": "closed", "zone": "aisle", "then": "latch"}])
    assert cell.show({1: at(5)}).latched
    assert "rule 'closed'" in cell.reset()[1] and cell.state.latched
    assert cell.show({1: at(6.5)}).state == State.STOP
    assert cell.reset()[0]
    assert cell.show({1: at(6.5)}).state == State.RUN


def test_a_switched_zone_takes_effect_and_is_not_lost_in_a_restart():
    cell = TwoCameras([AISLE | {"enabled": False}], [{"name": "closed", "zone": "aisle"}])
    assert cell.show({1: at(5)}).state == State.RUN
    cell.zones.enabled["aisle"] = True
    assert cell.show({1: at(5)}, seconds=0.1).state == State.STOP
    assert cell.supervisor.unresolved == "zone 'aisle' was switched on"


def signal(cell, first, second="stand", seconds=1.5):
    return cell.show({1: (at(5), first), 2: (at(5, 1.5), second)}, seconds=seconds)


def test_only_a_second_deliberate_signal_of_the_same_person_ends_a_halt():
    cell = TwoCameras(rules=[EXAMPLES["halt"]])
    signal(cell, "raise_hand", seconds=0.3)
    assert signal(cell, "stand").state == State.RUN
    assert signal(cell, "raise_hand", seconds=4).state == State.STOP
    signal(cell, "unknown", seconds=0.3)  # a flicker of the label is no pause
    assert signal(cell, "raise_hand").state == State.STOP
    assert "same person" in signal(cell, "stand").reason
    assert "halt" in cell.supervisor.unresolved
    signal(cell, "raise_hand", seconds=0.7)
    assert signal(cell, "stand").state == State.STOP
    assert signal(cell, "raise_hand", seconds=4).state == State.RUN
    signal(cell, "stand")
    assert signal(cell, "raise_hand").state == State.STOP


def test_someone_elses_signal_does_not_end_a_halt_but_a_reset_does():
    cell = TwoCameras(rules=[EXAMPLES["halt"] | {"until": "wave"}])
    for labels in (["raise_hand"], ["stand"], ["stand", "wave"]):
        assert signal(cell, *labels).state == State.STOP
    assert "ended: rule 'halt'" in cell.reset()[1]
    assert signal(cell, "stand").state == State.RUN


def test_a_signal_never_clears_a_danger_latch():
    cell = TwoCameras(rules=[EXAMPLES["halt"]])
    for labels in (["raise_hand"], ["stand", "fall"], ["stand"], ["raise_hand"], ["stand"]):
        state = signal(cell, *labels)
    assert not cell.supervisor.overview.rules.halts
    assert state.latched and state.state == State.STOP


def test_someone_motionless_raises_an_alert_but_someone_who_works_does_not():
    cell, random = (
        TwoCameras(rules=[EXAMPLES["motionless"] | {"seconds": 5}]),
        np.random.default_rng(0),
    )
    for step in range(60):
        still = at(5) + random.normal(0, 0.015, (20, 3))
        worker = with_hand(at(5, 2), (5.3, 2 + 0.2 * np.sin(step / 4), 1))
        state = cell.show({1: still, 2: worker}, seconds=0.1)
        assert step > 48 or not state.alerts
    assert state.alerts == ("rule 'motionless': person 1 is motionless in the cell",)
    assert state.state == State.RUN


def test_a_guarded_zone_excuses_only_what_is_in_it():
    cell = TwoCameras([FENCED])
    assert cell.show({1: at(1)}).state == State.RUN
    assert cell.show({1: with_hand(at(1), (0.5, 0, 1.5))}, seconds=0.1).state == State.STOP
    assert cell.show({1: at(1)}).state == State.RUN
    cell.zones.enabled["walkway"] = False
    assert cell.show({1: at(1)}, seconds=0.1).state == State.STOP


def test_danger_and_keep_out_hold_in_a_guarded_zone():
    assert TwoCameras([FENCED]).show({1: (at(1), "fall")}).cause == Cause.DANGER
    robot = replace(ARM, keep_out=(Shape("world", (1, 0, 1), radius=0.3),))
    assert TwoCameras([FENCED], robot=robot).show({1: at(1)}).cause == Cause.KEEP_OUT


def test_a_zone_that_cannot_be_right_is_a_fault():
    assert "robot reaches into" in TwoCameras([FENCED | {"at": [1, 0, 1]}]).show().reason
    assert "no transform" in TwoCameras([BIN | {"frame": "table"}]).show().reason


def test_any_part_of_a_long_or_turned_shape_in_a_guarded_zone_is_found():
    random = np.random.default_rng(0)
    corners = np.stack(np.meshgrid(*[np.linspace(-0.5, 0.5, 13)] * 3), axis=-1).reshape(-1, 3)
    outcomes = set()
    for _ in range(200):
        poses = [from_rpy(random.uniform(-1, 1, 3), random.uniform(-3, 3, 3)) for _ in "ab"]
        sizes, radius = random.uniform(0.1, 1, (2, 3)) * (3, 1, 0.5), random.choice([0, 0.15])
        link = Volume(poses[0][None], sizes[:1], np.array([radius]))
        zone = Volume(poses[1][None], sizes[1:], np.zeros(1))
        gap = zone.distance((corners * sizes[0]) @ poses[0][:3, :3].T + poses[0][:3, 3]).min()
        if gap <= radius or gap > radius + 0.25:
            assert zone.overlaps(link) == link.overlaps(zone) == (gap <= radius)
            outcomes.add(gap <= radius)
    assert outcomes == {True, False}


def test_a_rail_that_reaches_into_a_guarded_zone_is_a_fault():
    rail = replace(ARM, volume=(Shape("world", (-0.5, 0, 1), size=(3, 0.2, 0.2)),))
    assert "robot reaches into" in TwoCameras([FENCED], robot=rail).show({1: at(1)}).reason


def test_a_depth_camera_lets_the_arm_run_beside_a_guarded_walkway():
    walkway = FENCED | {"at": [4.5, 2.05, 1.2], "size": [6, 4, 3]}
    passer = Actor(1, (3.0, 0.9), 0, enters=1.0).walk((5.0, 0.9))
    speeds = [
        Trial([passer], passer.leaves, robot=replace(arm(), zones=zones)).run().last.speed_scale
        for zones in ([], [walkway])
    ]
    assert speeds == [0, 1]


@pytest.mark.parametrize(
    ("zones", "rules", "message"),
    [
        ([BIN], [{"name": "a", "zone": "binn"}], "no zone 'binn': did you mean 'bin'"),
        ([], [{"name": "a", "activity": "waev"}], "no label 'waev': did you mean 'wave'"),
        ([], [{"name": "a", "until": "wave", "then": "latch"}], "never clears a latch"),
        ([], [{"name": "a", "then": "slow"}], "needs a speed"),
        ([], [{"name": "a", "hands": True}], "hands needs a zone"),
        ([], [{"name": "a"}, {"name": "a"}], "two rules"),
        ([], [{"name": "a", "second": 2}], "did you mean 'seconds'"),
        ([BIN, BIN | {"guarded": True}], [], "differ in guarded"),
        ({"bin": BIN}, [], "must be a list"),
    ],
)
def test_a_mistake_is_refused_at_start_up(zones, rules, message):
    robot = replace(ARM, zones=zones, rules=rules)
    with pytest.raises(InputError, match=message):
        CellChain(SafetySettings(), robot, robot.transforms())


def test_the_shipped_example_is_valid():
    rulebook = Rulebook.of(read_robot(resource("config/robots/rules.yaml")))
    rulebook.check_labels(["raise_hand"])
    assert list(rulebook.zones) == ["bin", "loading", "walkway"]
