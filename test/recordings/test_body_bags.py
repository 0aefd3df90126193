import numpy as np
import pytest

from har_nodes.core.errors import InputError
from har_nodes.core.joints import Joint
from har_nodes.recordings.bag_topics import BagTopics
from har_nodes.recordings.bags import BagWriter, open_bag, write_bag
from har_nodes.recordings.body_bags import bodies_in
from har_nodes.recordings.skeleton_files import read_skeletons
from har_nodes.safety.person import measurements
from support.cameras import DRIVERS, PERIOD, START, bodies, transform

new = BagWriter.new
#: Each joint's x is its number in the Azure Kinect Body Tracking SDK.
JOINTS = np.array([(n, 0.5, 2.0) for n in range(32)])
OURS = [0, 1, 3, 26, 5, 6, 7, 8, 12, 13, 14, 15, 18, 19, 20, 21, 22, 23, 24, 25]


def read_bodies(path, topics=None):
    with open_bag(path) as bag:
        yield from bodies_in(bag, topics or BagTopics())


def record(path, people, lag=0, depth=True, late=0):
    """One array a frame, which comes `lag` frames after its depth and `late` ns on the clock."""
    with write_bag(path) as bag:
        tf = transform(new, "depth_camera_link", "rgb_camera_link", (0, 0.1, 0))
        bag.write("/tf_static", START, tf)
        for n, ids in enumerate(people):
            now = START + (n + lag) * PERIOD
            for topic, message in DRIVERS["azure_kinect"].capture(new, now) if depth else ():
                bag.write(topic, now + late, message)
            array = bodies(new, dict.fromkeys(ids, JOINTS), START + n * PERIOD)
            bag.write("/body_tracking_data", now + late + 1, array)
    return path


def timeline(frames):
    return [((frame.stamp - START) / PERIOD, frame.tracks) for frame in frames]


def test_32_joints_become_20_in_the_depth_images_frame(tmp_path):
    [frame] = read_bodies(record(tmp_path / "a.mcap", [(1, 7)]))
    assert (frame.tracks, frame.frame_id) == ((1, 7), "rgb_camera_link")
    np.testing.assert_allclose(frame.positions[1], [(n, 0.4, 2) for n in OURS], atol=1e-6)


def test_a_hand_does_not_count_as_measured_since_the_driver_guesses_hidden_ones(tmp_path):
    [frame] = read_bodies(record(tmp_path / "a.mcap", [(1,)]))
    hands = [Joint.HAND_LEFT, Joint.HAND_RIGHT]
    assert (np.delete(frame.confidence[0], hands) == 1).all()
    [(_, points, measured_hands, *_)] = measurements(frame)
    assert len(points) == 20 and measured_hands is None


@pytest.mark.parametrize("depth", [True, False])
def test_an_empty_array_gets_a_stamp_on_the_cameras_clock(tmp_path, depth):
    bag = record(tmp_path / "a.mcap", [(), (1,), ()], depth=depth, late=10**12)
    assert timeline(read_bodies(bag)) == [(0, ()), (1, (1,)), (2, ())]


def test_stamps_rise_although_body_tracking_lags(tmp_path):
    bag = record(tmp_path / "a.mcap", [(), (), (), (), (1,), (1,), ()], lag=2)
    assert timeline(read_bodies(bag)) == [(2, ()), (3, ()), (4, (1,)), (5, (1,)), (8, ())]


def test_markers_that_are_drawings_are_not_bodies(tmp_path):
    with write_bag(tmp_path / "a.mcap") as bag:
        bag.write("/waypoints", START, bodies(new, {0: JOINTS[:9]}))
    with pytest.raises(InputError, match="no body tracking among /waypoints"):
        next(read_bodies(tmp_path / "a.mcap"))


def test_another_tracker_needs_only_a_file(tmp_path):
    (tmp_path / "other.yaml").write_text("head: 3\nhip_center: [18, 22]\n")
    choice = BagTopics(joint_map=str(tmp_path / "other.yaml"))
    [frame] = read_bodies(record(tmp_path / "a.mcap", [(1,)]), choice)
    assert frame.positions[0, [Joint.HEAD, Joint.HIP_CENTER], 0].tolist() == [3, 20]
    assert frame.confidence.sum() == 2 and np.isnan(frame.positions[0, Joint.SPINE]).all()


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("haed: 3", "did you mean 'head'"),
        ("head: 100", "head must be a number below 100"),
        ("head: []", "head must be"),
        ("ids_per_body: 0\nhead: 1", "ids_per_body must be"),
        ("", "no joints"),
    ],
)
def test_a_bad_joint_map(tmp_path, text, error):
    (tmp_path / "map.yaml").write_text(text)
    bag = record(tmp_path / "a.mcap", [()], depth=False)
    with pytest.raises(InputError, match=f"map.yaml: .*{error}"):
        next(read_bodies(bag, BagTopics(joint_map=str(tmp_path / "map.yaml"))))


def test_too_many_people(tmp_path):
    with pytest.raises(InputError, match=r"a\.mcap: more than 64 people"):
        next(read_bodies(record(tmp_path / "a.mcap", [range(65)], depth=False)))


@pytest.mark.parametrize(
    ("name", "count", "tracks"),
    [
        ("s01_a02_t01_r01", 202, (1,)),
        ("s02_a03_t02_r01", 269, (1,)),
        ("test_pairs_s1_s2_r1_p1_s1", 1615, (1, 2)),
    ],
)
def test_real_bags_of_foxy(data, name, count, tracks):
    frames = read_bodies(data / f"originals/azure_foxy/{name}_skeleton")
    assert [tuple(sorted(frame.tracks)) for frame in frames] == [tracks] * count


def test_har_convert_takes_body_tracking(tmp_path, har):
    har("convert", record(tmp_path / "a.mcap", [(), (4,), (4,)], depth=False), tmp_path / "a.csv")
    assert [frame.tracks for frame in read_skeletons(tmp_path / "a.csv")] == [(), (4,), (4,)]
