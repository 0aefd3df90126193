import math
import weakref
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from har_nodes.core.joints import PARENTS, Joint
from har_nodes.recognition.model import load_model
from har_nodes.recognition.stages import ModelStages
from har_nodes.simulation import scripts
from har_nodes.simulation.actor import BED_HEIGHT, Actor
from har_nodes.simulation.body import Physique
from har_nodes.simulation.scene import Scene

STEPS = st.sampled_from(
    [
        *[(name,) for name in ("sit_down", "stand_up", "pick_up", "lie_down", "wave", "drink")],
        *[("fall", side) for side in ("forward", "backward", "left", "right")],
        *[("phone_call", 3), ("wait", 0), ("wait", 1), ("turn", 20), ("turn", -170)],
        *[("walk", (3, 0)), ("walk", (4, 1), (2, -1))],
    ]
)


def last_joints(actor):
    return actor.joints(np.array([actor.leaves]))[0]


@given(st.lists(STEPS, max_size=6), st.integers(0, 1000))
def test_any_script_moves_like_a_body(steps, subject):
    actor = Actor(1, body=Physique.random(subject)).wait(0.5)
    for name, *arguments in steps:
        getattr(actor, name)(*arguments)
    joints = actor.joints(np.arange(0, actor.leaves, 1 / 30))

    assert joints[..., 2].min() > 0.02  # nothing sinks into the floor
    assert np.linalg.norm(np.diff(joints, axis=0), axis=2).max() * 30 < 10  # m/s: no jumps
    bones = np.linalg.norm(joints - joints[:, PARENTS], axis=2)
    assert np.ptp(bones, axis=0).max() < 0.04
    assert (actor.intervals[0].start, actor.intervals[-1].end) == (0, actor.leaves)
    assert all(a.end == b.start and a.label != b.label for a, b in pairwise(actor.intervals))


def test_left_is_the_persons_own_left_in_the_optical_frame():
    joints = next(Scene([Actor(1, facing=180).wait(1)]).skeletons(dropout=0)).positions[0]
    assert joints[Joint.HAND_LEFT, 0] > joints[Joint.HAND_RIGHT, 0] + 0.3
    assert joints[Joint.HEAD, 1] < joints[Joint.FOOT_LEFT, 1] - 1.2


@pytest.mark.parametrize("left_handed", [False, True])
def test_handedness_picks_the_arm_but_not_the_side_of_a_fall(left_handed):
    actor = Actor(1, (0, 0), 0, Physique(left_handed=left_handed)).wave(3)
    heights = actor.joints(np.array([1.5]))[0, :, 2]
    raised = Joint.HAND_LEFT if left_handed else Joint.HAND_RIGHT
    assert heights.argmax() == raised
    _, y, z = last_joints(actor.fall("left"))[Joint.HEAD]
    assert y > 1
    assert z < 0.4


def test_lying_down_ends_along_the_bed_and_getting_up_returns():
    actor = Actor(1, (4, 0), 180).lie_down()
    x, y, z = last_joints(actor).T
    assert 4.22 < x.min() < x.max() < 5.18
    assert np.abs(y).max() < 1.02
    assert BED_HEIGHT < z.min() < z.max() < BED_HEIGHT + 0.35
    assert actor.stand_up().at == pytest.approx((4, 0))


def test_a_seed_fixes_the_frames():
    def positions(seed):
        return np.stack([frame.positions for frame in scripts.crowd(3, 2, seed).skeletons()])

    assert np.array_equal(positions(1), positions(1), equal_nan=True)
    assert not np.allclose(positions(1), positions(2), equal_nan=True)


def test_noise_and_dropouts_are_as_asked():
    scene = scripts.crowd(2, 10)
    truth = np.stack([moment.joints for moment in scene.moments()])
    frames = list(scene.skeletons(noise=0.01, dropout=0.1))
    errors = np.stack([frame.positions for frame in frames]) - truth
    missing = np.isnan(errors).any(axis=3)
    assert missing.mean() == pytest.approx(0.1, abs=0.01)
    assert np.array_equal(np.stack([frame.confidence for frame in frames]) == 0, missing)
    assert 0.008 < np.nanstd(errors[..., 0]) < 0.02


def test_every_take_holds_its_activity_and_the_routine_holds_them_all():
    for label in scripts.ACTIVITIES:
        assert label in {each.label for _, each in scripts.take(label).labels()}
    assert {each.label for _, each in scripts.routine().labels()} == set(scripts.ACTIVITIES)


def test_endless_traffic_lets_go_of_those_who_left():
    seen = weakref.WeakSet()
    tracks = set()
    for moment in islice(scripts.traffic(math.inf).moments(), 9000):
        seen.update(moment.actors)
        tracks.update(actor.track for actor in moment.actors)
    assert len(tracks) == pytest.approx(1250 * 300 / 3600, abs=2)
    assert len(seen) < 15


def test_the_starter_model_follows_the_demo():
    """The README promises this. It is no measure of accuracy."""
    recognize = ModelStages(load_model(None))
    said = {1: [], 2: []}
    for frame in scripts.demo().skeletons():
        for each in recognize(frame).activities:
            said[each.track].append(each.label)
    assert "walk" in said[1]
    assert "fall" not in said[1]
    assert "wave" in said[2]
    assert (said[1][-1], said[2][-1]) == ("sit", "fall")


def test_the_example_in_the_docs_runs(capsys):
    page = (Path(__file__).parents[2] / "docs/simulator.md").read_text()
    exec(page.split("```python")[1].split("```")[0], {})
    assert "\n2 fall " in capsys.readouterr().out
