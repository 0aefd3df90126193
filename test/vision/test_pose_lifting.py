"""Lifting alone, with a simulated person's true joints in place of the network's landmarks."""

from dataclasses import replace
from functools import cache

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from har_nodes.core.joints import Joint
from har_nodes.simulation.actor import Actor
from har_nodes.simulation.camera import film
from har_nodes.simulation.scene import Scene
from har_nodes.vision.pose.framing import crop_for
from har_nodes.vision.pose.lifting import lift
from har_nodes.vision.silhouettes import SilhouetteTracker
from support.pose import SMALL


@cache
def standing():
    track = SilhouetteTracker(joints=False)
    for shot in film(Scene([Actor(1, at=(3.2, 0), enters=0.3).wait(0.6)]), SMALL):
        people = track(shot.frame)
        if people.silhouettes:
            last = shot.frame, people, shot.truth.joints[0]
    return last


def lifted(pixels=0.0, guess=0.0, depth=None):
    frame, people, joints = standing()
    pixels, guess = frame.camera.project(joints) + pixels, joints[:, 2] - joints[0, 2] + guess
    depth = frame.depth if depth is None else depth
    return lift(pixels, guess, people.silhouettes[0], depth, frame.camera), joints


def test_depth_corrects_the_networks_guess():
    wrong = np.zeros(len(Joint))
    wrong[[Joint.KNEE_LEFT, Joint.ANKLE_LEFT, Joint.FOOT_LEFT]] = 0.15
    result, joints = lifted(guess=wrong)
    assert np.linalg.norm(result.points - joints, axis=1).max() < 0.08


@given(st.integers(0, 1000), st.floats(0, 15))
def test_no_joint_lands_on_the_wall_however_wrong_the_landmarks(seed, spread):
    result, joints = lifted(pixels=np.random.default_rng(seed).normal(0, spread, (len(Joint), 2)))
    assert np.abs(result.points[:, 2] - joints[:, 2]).max() < 0.35


def test_a_joint_in_a_hole_or_behind_a_hand_hangs_on_its_neighbours():
    frame, _, joints = standing()
    u, v = frame.camera.project(joints[Joint.KNEE_LEFT]).astype(int)
    for millimetres in (0, 1000 * joints[Joint.KNEE_LEFT, 2] - 500):
        depth = frame.depth.copy()
        depth[v - 10 : v + 11, u - 10 : u + 11] = millimetres
        result, _ = lifted(depth=depth)
        assert np.linalg.norm(result.points[Joint.KNEE_LEFT] - joints[Joint.KNEE_LEFT]) < 0.06
        assert result.measured[Joint.KNEE_LEFT] < 0.05 < result.measured[Joint.HEAD]


def test_landmarks_off_the_silhouette_give_nothing():
    assert lifted(pixels=500.0)[0] is None


def test_the_crop_reaches_the_floor_when_the_legs_are_hidden():
    frame, people, joints = standing()
    whole = people.silhouettes[0]
    hip_row = frame.camera.project(joints[0])[1]
    torso = replace(
        whole,
        contour=whole.contour[whole.contour[:, 1] < hip_row],
        points=whole.points[whole.points[:, 1] < joints[0, 1]],
    )
    one, other = (crop_for(each, people.floor, frame.camera) for each in (whole, torso))
    assert abs(other.side / one.side - 1) < 0.1
    assert np.linalg.norm(other.center - one.center) < 0.05 * one.side
