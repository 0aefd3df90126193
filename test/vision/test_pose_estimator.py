"""The whole stage, on real images."""

from dataclasses import replace
from itertools import islice

import cv2
import numpy as np
import pytest

from benchmarks.accuracy_pose import ALL, pair_up
from benchmarks.speed_pose import group, tracked
from har_nodes import load_model, offline
from har_nodes.core.errors import InputError
from har_nodes.core.frames import SECOND
from har_nodes.core.joints import Joint
from har_nodes.recordings.rgbd_bags import read_rgbd
from har_nodes.simulation.actor import Actor
from har_nodes.simulation.camera import Sensor, film
from har_nodes.simulation.room import Room, Viewpoint
from har_nodes.simulation.scene import Scene
from har_nodes.vision.pose.estimator import PoseEstimator
from har_nodes.vision.pose.trust import LOW
from har_nodes.vision.silhouettes import SilhouetteTracker
from support.pose import need_pose_model
from support.silhouettes import pose_of, rolled, turned


@pytest.fixture(scope="module")
def estimate(data):
    need_pose_model()
    return PoseEstimator()


@pytest.fixture(scope="module")
def frame(data):
    return next(islice(read_rgbd(data / "utd_rgbd/a03_s02_t1.mcap"), 2, None))


def skeletons(estimate, frame):
    """Everyone in the frame, who must be exactly one tracked person."""
    people = SilhouetteTracker()(frame)
    result = estimate(frame, people)
    assert result.tracks == people.tracks and len(result.tracks) == 1
    return result


def test_joints_are_the_kinects_and_left_is_left(estimate, data):
    pairs = pair_up([data / "utd_rgbd/a03_s02_t1.mcap"])  # waves with the right hand
    assert pairs.errors()[:, ALL].mean() < 0.08
    assert np.linalg.norm(pairs.ours - pairs.kinect, axis=2)[:, Joint.HIP_CENTER].max() < 0.1
    highest = pairs.ours[..., 1].min(axis=0)
    assert highest[Joint.WRIST_RIGHT] < highest[Joint.WRIST_LEFT] - 0.5


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_turned_camera_gives_the_same_skeleton_in_its_own_frame(estimate, frame, quarters):
    level, view = skeletons(estimate, frame), turned(frame, quarters)
    pose = pose_of(Viewpoint(tilt=0), quarters)  # these images show no floor
    found = estimate(view, SilhouetteTracker()(view, None, pose), pose)
    back = found.positions @ rolled(quarters)[:3, :3]
    assert back == pytest.approx(level.positions, abs=0.01)
    assert found.confidence == pytest.approx(level.confidence, abs=0.01)


def test_a_hand_behind_something_is_not_trusted(estimate, data):
    track = SilhouetteTracker()
    for frame in islice(read_rgbd(data / "utd_rgbd/a03_s02_t1.mcap"), 13):  # until they wave
        people = track(frame)
    clear = estimate(frame, people)
    hand = clear.positions[0, Joint.HAND_RIGHT]
    u, v = frame.camera.project(hand).astype(int)
    depth = frame.depth.copy()
    depth[v + 5 : v + 60, u - 40 : u + 40] = 1000 * hand[2] - 500
    hidden = estimate(replace(frame, depth=depth), people)
    assert hidden.confidence[0, Joint.HAND_RIGHT] < 0.5 < clear.confidence[0, Joint.HAND_RIGHT]


def test_a_skeleton_from_overhead_is_not_trusted(estimate):
    view, track = Viewpoint(height=3.5, tilt=70), SilhouetteTracker()
    scene = Scene([Actor(1, (1.3, 0.3), enters=0.2).wave(1.5)], 0, view, Room(high=(7, 3.5, 4)))
    frames = [shot.frame for shot in film(scene, Sensor(320, 240, rate=3))]
    sure = np.concatenate([estimate(f, track(f, None, pose_of(view))).confidence for f in frames])
    assert 0 < sure.max() <= LOW + 1e-6


def test_a_clear_view_is_trusted(estimate, frame):
    assert np.median(skeletons(estimate, frame).confidence) > 0.8


@pytest.mark.parametrize("color", ["none", "black", "noise", "elsewhere"])
def test_without_a_picture_of_the_person_there_is_no_skeleton(estimate, frame, color):
    picture = {
        "none": None,
        "black": np.zeros_like(frame.color),
        "noise": np.random.default_rng(0).integers(0, 40, frame.color.shape, np.uint8),
        "elsewhere": np.roll(frame.color, 90, axis=1),
    }[color]
    result = skeletons(estimate, replace(frame, color=picture))
    assert np.isnan(result.positions).all() and not result.confidence.any()


@pytest.mark.parametrize(("right", "down"), [(-320, 0), (315, 0), (0, 220), (0, -220)])
def test_someone_half_out_of_view_is_not_trusted(estimate, frame, right, down):
    track = SilhouetteTracker()
    for step in range(11):  # they leave the view bit by bit
        shift = np.float32([[1, 0, right * step // 10], [0, 1, down * step // 10]])
        depth, color = (
            cv2.warpAffine(each, shift, (640, 480)) for each in (frame.depth, frame.color)
        )
        cut = replace(frame, stamp=frame.stamp + step * SECOND // 10, depth=depth, color=color)
        people = track(cut)
    result = estimate(cut, people)
    assert len(result.tracks) == 1 and result.confidence.max() <= LOW + 1e-6


def test_the_walker_is_trusted_from_the_front_but_not_from_behind_or_too_near(estimate, data):
    moments = list(offline.recognize(data / "scenes/lab_walker.mcap", load_model()))

    def walker(index):
        people, found = moments[index].silhouettes, moments[index].skeletons
        row = np.argmax([each.height for each in people.silhouettes])
        heights = found.positions[row] @ people.floor[:3] + people.floor[3]
        return found.confidence[row], heights

    for index in range(22, 27):
        confidence, heights = walker(index)
        assert np.median(confidence) > 0.5
        assert 1.5 < heights[Joint.HEAD] < 1.9 and abs(heights[Joint.ANKLE_LEFT]) < 0.35
    for index in (2, *range(6, 13), 31, 32):
        assert walker(index)[0].max() <= LOW + 1e-6


def test_both_people_in_a_room_that_is_never_empty_get_skeletons(estimate, data):
    for frame in offline.read_frames(data / "scenes/two_people_still.mcap", "skeletons"):
        seated, standing = sorted(frame.positions, key=lambda joints: joints[Joint.HEAD, 0])
        for joints, knees_ahead in ((seated, True), (standing, False)):
            assert 0.5 < joints[Joint.HIP_LEFT, 1] - joints[Joint.HEAD, 1] < 0.9
            assert (joints[Joint.HIP_LEFT, 2] - joints[Joint.KNEE_LEFT, 2] > 0.2) == knees_ahead


def test_people_take_turns_when_time_is_short(estimate):
    hurried, fresh = PoseEstimator(budget=1e-9), []
    for frame, people in tracked(group(3, frames=16))[9:15]:  # while all three wave
        result = hurried(frame, people)
        (row,) = np.flatnonzero(result.confidence.max(axis=1) > LOW + 1e-6)
        fresh.append(result.tracks[row])
    assert len(set(fresh[:3])) == 3 and fresh[:3] == fresh[3:] and hurried.waiting == 2
    gaps = np.linalg.norm(result.positions - estimate(frame, people).positions, axis=2)
    assert np.median(gaps, axis=1).max() < 0.05


def test_silhouettes_of_another_image_are_refused(estimate, frame):
    small = replace(frame, depth=frame.depth[:100, :100], color=frame.color[:100, :100])
    with pytest.raises(InputError, match="not inside the 100 x 100 image"):
        estimate(small, SilhouetteTracker()(frame))
