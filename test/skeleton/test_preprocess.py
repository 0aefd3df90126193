import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from har_nodes.core.errors import InputError
from har_nodes.core.frames import SECOND, SkeletonFrame
from har_nodes.core.joints import MIRROR, Joint
from har_nodes.skeleton import perturb
from har_nodes.skeleton.body import LENGTHS, REST, TO_BONES, TO_JOINTS
from har_nodes.skeleton.channels import ChannelFeaturizer, Channels
from har_nodes.skeleton.preprocess import Preprocessor

STANDING = TO_JOINTS @ REST + np.float32([0.3, 0.1, 3])
NOBODY = np.full_like(STANDING, np.nan)


def frames(poses, rate=30):
    return [SkeletonFrame.of(round(i * SECOND / rate), (1,), x) for i, x in enumerate(poses)]


def clean(poses, rate=30):
    return np.array([frame.positions[0] for frame in map(Preprocessor(), frames(poses, rate))])


def reaching(seconds):
    """Someone who walks sideways and swings a forearm."""
    bones = REST.copy()
    forearm = [Joint.WRIST_LEFT, Joint.HAND_LEFT]
    bones[forearm] = bones[forearm] @ perturb.rotation(0, -60 * seconds)
    return TO_JOINTS @ bones + np.float32([seconds / 2, 0, 3])


@given(st.floats(0.5, 1.5))
def test_anyone_gets_the_standard_limbs_and_keeps_their_angles_and_hip(size):
    pose = reaching(1)
    np.testing.assert_allclose(clean([(pose - pose[0]) * size + pose[0]])[0], pose, atol=2e-3)
    assert (LENGTHS[list(MIRROR)] == LENGTHS).all()


@given(st.lists(st.integers(16, 200), min_size=3, max_size=30))
def test_smoothing_follows_a_parabola_exactly_at_any_stamps(steps):
    stage = Preprocessor()
    for time in np.cumsum(steps).tolist():
        pose = STANDING + np.float32([0, (time / 2000) ** 2, 0])
        found = stage(SkeletonFrame.of(time * 10**6, (1,), pose)).positions[0]
        np.testing.assert_allclose(found, pose, atol=3e-3)


def test_smoothing_lessens_noise():
    poses = STANDING + np.random.default_rng(0).normal(0, 0.01, (200, 20, 3))
    assert clean(poses, 60)[:, 0].std(axis=0).mean() < 0.8 * poses[:, 0].std(axis=0).mean()


def test_joints_that_openni_lacks_are_inferred():
    pose = reaching(1.5)
    found = Preprocessor()(frames([perturb.hide(pose, perturb.NOT_IN_OPENNI)])[0])
    assert np.linalg.norm(found.positions[0] - pose, axis=1).max() < 0.13
    assert np.flatnonzero(found.confidence[0] == 0).tolist() == sorted(perturb.NOT_IN_OPENNI)


@given(st.sets(st.sampled_from(Joint), max_size=15), st.sampled_from([np.nan, np.inf, 0, 1e9]))
def test_lost_joints_follow_the_body(lost, mark):
    poses = np.array([STANDING + np.float32([i / 30, 0, 0]) for i in range(8)])
    damaged = poses.copy()
    damaged[4:, list(lost)[: 9 if mark == 1e9 else None]] = mark
    found = clean(damaged)[-1]
    assert np.linalg.norm(found - poses[-1], axis=1).max() < 0.25
    np.testing.assert_allclose(np.linalg.norm(TO_BONES @ found, axis=1)[1:], LENGTHS[1:], atol=1e-3)


def test_a_lost_skeleton_is_held_briefly_and_found_again_with_no_trace_of_the_old_pose():
    found = clean([STANDING] * 5 + [NOBODY] * 20 + [reaching(2)])
    np.testing.assert_allclose(found[15], STANDING, atol=2e-3)
    assert np.isnan(found[24]).all()
    np.testing.assert_allclose(found[25], reaching(2), atol=2e-3)


@pytest.mark.parametrize("spread", [0, 0.01, 0.4, 3])
def test_nonsense_is_no_skeleton(spread):
    poses = 2 + spread * np.random.default_rng(0).random((40, 20, 3))
    assert np.isnan(clean(poses)[-1]).all()


def test_millimetres_are_named():
    with pytest.raises(InputError, match="not millimetres"):
        clean([STANDING * 1000])


def test_repeated_stamps_are_harmless():
    stage = Preprocessor()
    for frame in frames([STANDING] * 12):
        for _ in range(4):
            np.testing.assert_allclose(stage(frame).positions[0], STANDING, atol=2e-3)


def test_someone_is_described_alike_alone_and_in_a_changing_crowd():
    def describer():
        preprocess, featurize = Preprocessor(), ChannelFeaturizer(Channels(), "")
        return lambda frame: featurize(preprocess(frame)).values[frame.tracks.index(1)]

    alone, among = describer(), describer()
    for i, frame in enumerate(frames(reaching(i / 30) for i in range(40))):
        tracks = [(1, 2), (3, 1), (1,), (2, 3, 1)][i // 3 % 4]
        poses = [{1: frame.positions[0], 2: STANDING, 3: NOBODY}[track] for track in tracks]
        crowd = SkeletonFrame.of(frame.stamp, tracks, poses)
        np.testing.assert_allclose(among(crowd), alone(frame), atol=1e-4)


@given(st.floats(-180, 180))
def test_channels_do_not_depend_on_where_the_camera_stands(degrees):
    poses = np.array([reaching(i / 15) for i in range(10)])
    moved = perturb.turn(poses, degrees) + np.float32([1, 0, 2])
    describe = Channels().of_sequence
    np.testing.assert_allclose(describe(moved, 15), describe(poses, 15), atol=1e-4)


def test_training_sees_the_channels_that_the_live_stage_gives():
    poses = np.array([reaching(i / 30) for i in range(20)])
    live = [frame.values[0] for frame in map(ChannelFeaturizer(Channels(), ""), frames(poses))]
    np.testing.assert_allclose(live[::2], Channels().of_sequence(poses[::2], 15), atol=1e-4)
