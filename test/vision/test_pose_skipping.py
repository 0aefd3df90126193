"""Skeletons decide the robot's speed, so skipping the network must hide no hand and no fall."""

from dataclasses import replace

import numpy as np
import pytest

from har_nodes.core.frames import Danger
from har_nodes.core.joints import Joint
from har_nodes.core.observation import Observation
from har_nodes.pipeline.camera import CameraChain
from har_nodes.pipeline.setup import Streams, Wiring
from har_nodes.recognition.model import load_model
from har_nodes.recordings.rgbd_bags import read_rgbd
from har_nodes.simulation.actor import Actor
from har_nodes.simulation.camera import Sensor, film
from har_nodes.simulation.scene import Scene
from har_nodes.vision.pose.estimator import PoseEstimator
from har_nodes.vision.pose.stillness import Snapshot
from har_nodes.vision.pose.trust import LOW
from support.pose import need_pose_model
from support.silhouettes import tracker

HANDS = [Joint.HAND_LEFT, Joint.HAND_RIGHT]
MOST = 0.06  # metres that a hand may move unnoticed; the supervisor allows 0.1 for the sensor


def arm(*angles):
    return {"left_arm": angles}


MOTIONS = {
    "waves": lambda actor: actor.wave(1.5),
    "creeps sideways": lambda actor: actor.move(arm(-3, 40, 14, 4), 2.5),
    "reaches for the camera": lambda actor: actor.move(arm(45, 11, 14, 4), 1.5),
    "falls": lambda actor: actor.fall("forward"),
}


@pytest.fixture(scope="module", params=MOTIONS)
def shots(request):
    """Each shot that shows someone, with their silhouettes. They stand, and then move."""
    actor = MOTIONS[request.param](Actor(1, (3.2, 0), enters=0.2).wait(0.5))
    track = tracker()
    tracked = ((shot, track(shot.frame)) for shot in film(Scene([actor]), Sensor(rate=10)))
    return [(shot, people) for shot, people in tracked if people.tracks]


@pytest.mark.parametrize("blind", [None, "color", "depth"])
def test_either_image_alone_shows_that_a_hand_has_moved(shots, blind):
    (first, people), *later = shots
    snapshot, then, held = Snapshot(first.frame, people.silhouettes[0]), first, 0
    for shot, people in later:
        frame = replace(shot.frame, **{blind: getattr(then.frame, blind)} if blind else {})
        if snapshot.still_holds(frame, people.silhouettes[0]):
            now, before = shot.truth.joints[0, HANDS], then.truth.joints[0, HANDS]
            if blind == "depth":  # colour cannot show a move along the line of sight
                now = now * before[:, 2:] / now[:, 2:]
            assert np.linalg.norm(now - before, axis=1).max() < MOST
            held += 1
        else:
            snapshot, then = Snapshot(shot.frame, people.silhouettes[0]), shot
    assert held >= 3


@pytest.mark.parametrize("take", ["a01_s02_t1", "a03_s04_t1", "a04_s06_t1"])
def test_real_hands_are_where_the_network_would_have_put_them(data, take):
    need_pose_model()
    track, skipping, always = tracker(), PoseEstimator(), PoseEstimator()
    last, skipped = None, 0
    for frame in read_rgbd(data / f"utd_rgbd/{take}.mcap"):
        people = track(frame)
        found = skipping(frame, people).positions
        fresh = always(replace(frame, stamp=0), people).positions  # no pose is older than that
        assert np.linalg.norm(found - fresh, axis=2)[:, HANDS].max() < 0.1
        last, skipped = found, skipped + np.array_equal(found, last)
    assert skipped


@pytest.mark.parametrize("budget", [0.0, 1e-9])
def test_a_fall_in_a_crowd_is_seen_in_time_and_no_waiting_hand_is_trusted(budget):
    need_pose_model()
    faller = Actor(1, (3.4, 0), enters=0.2).wait(1.2)
    falls = faller.leaves
    others = [Actor(n, (4.6, y), enters=0.2).wave(3.5) for n, y in ((2, -1.6), (3, 1.6))]
    scene = Scene([faller.fall("forward").wait(1), *others], falls + 1.7)
    model = load_model(None)
    wiring = Wiring(Streams(True, True), recipe=model.recipe, model=model)
    chain, dangers = CameraChain(replace(wiring, overrides={"budget": budget})), []
    trusted = {}
    for shot in film(scene, Sensor(320, 240, rate=10)):
        seen = chain(Observation(shot.frame.stamp, shot.frame))
        if any(each.danger == Danger.DANGER for each in seen.activities.activities):
            dangers.append(shot.truth.time)
        found = seen.skeletons
        for track, joints, sure in zip(
            found.tracks, found.positions, found.confidence, strict=True
        ):
            if sure[HANDS].max() > LOW + 1e-6:
                truth = shot.truth.joints[:, HANDS]
                truth = truth[np.linalg.norm(truth - joints[HANDS], axis=2).sum(axis=1).argmin()]
                if track in trusted and np.array_equal(trusted[track][0], joints):
                    assert np.linalg.norm(truth - trusted[track][1], axis=1).max() < 0.1
                else:
                    trusted[track] = joints, truth
    assert len(trusted) == 3
    assert falls < dangers[0] < falls + 1.3 and dangers[-1] == shot.truth.time
