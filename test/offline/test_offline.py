"""Any recording to frames and labels, with no ROS."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from har_nodes import offline
from har_nodes.core.errors import InputError
from har_nodes.core.files import cache_dir
from har_nodes.core.frames import Danger
from har_nodes.messages.frames import encode_skeletons
from har_nodes.offline import cache
from har_nodes.pipeline.camera import POSE
from har_nodes.recognition.model import load_model
from har_nodes.recordings.bags import write_bag
from har_nodes.recordings.rgbd_bags import add_rgbd, write_rgbd
from har_nodes.recordings.skeleton_files import write_skeletons
from har_nodes.ros.launch.plan import Pipeline, live
from support.frames import assert_same_frames
from support.pose import SMALL, falling, need_pose_model
from support.safety import write_robot


@pytest.fixture(scope="module")
def shots():
    return falling()


@pytest.fixture
def depth_bag(shots, tmp_path):
    write_rgbd(tmp_path / "depth.mcap", (shot.frame for shot in shots))
    return tmp_path / "depth.mcap"


@pytest.fixture
def entries(tmp_path, monkeypatch):
    """Lists the entries of an empty cache."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return lambda: sorted(cache_dir().glob("frames/*"))


def labels(path):
    moments = offline.recognize(path, load_model(None))
    return [each for moment in moments for each in moment.activities.activities]


def summary(path):
    return [
        (frame.stamp, each.track, each.box, each.height, each.mask.tobytes(), each.points.tobytes())
        for frame in offline.read_frames(path, "silhouettes")
        for each in frame.silhouettes
    ]


def test_depth_alone_gives_unknown_people_and_their_falls(depth_bag):
    assert offline.default_input(depth_bag) == "silhouettes"
    found = labels(depth_bag)
    assert list(dict.fromkeys(each.label for each in found)) == ["unknown", "fall"]
    assert found[-1].danger == Danger.DANGER
    with pytest.raises(InputError, match="has only depth"):
        next(offline.read_frames(depth_bag, "skeletons"))


def test_a_fall_in_the_dark_is_raised(tmp_path):
    need_pose_model()
    dark = falling(replace(SMALL, color=True, brightness=0))
    write_rgbd(tmp_path / "dark.mcap", (shot.frame for shot in dark))
    assert offline.default_input(tmp_path / "dark.mcap") == "skeletons"
    found = labels(tmp_path / "dark.mcap")
    assert list(dict.fromkeys(each.label for each in found)) == ["unknown", "fall"]


def test_recorded_skeletons_take_their_silhouettes_ids(shots, tmp_path):
    with write_bag(tmp_path / "both.mcap") as bag:
        for shot in shots:
            truth = shot.truth.skeletons
            renamed = replace(truth, tracks=(77,) * len(truth.tracks))
            bag.write("/skeletons", truth.stamp, encode_skeletons(renamed, bag.new))
            add_rgbd(bag, shot.frame)
    moments = list(offline.recognize(tmp_path / "both.mcap", load_model(None), images=True))
    assert [each.rgbd.stamp for each in moments] == [shot.frame.stamp for shot in shots]
    for moment in moments[8:-2]:
        (person,) = moment.activities.activities
        assert moment.skeletons.tracks == moment.silhouettes.tracks == (person.track,)


def test_skeleton_files_have_no_silhouettes(shots, tmp_path):
    write_skeletons(tmp_path / "take.csv", (shot.truth.skeletons for shot in shots))
    with pytest.raises(InputError, match="no depth images"):
        list(offline.read_frames(tmp_path / "take.csv", "silhouettes"))


def test_refused_frames_are_skipped_with_one_warning_also_from_the_cache(shots, tmp_path, caplog):
    frames = [shot.frame for shot in shots]
    frames[6:9] = [replace(each, depth=np.zeros_like(each.depth)) for each in frames[6:9]]
    write_rgbd(tmp_path / "blind.mcap", frames)
    for _ in range(2):
        caplog.clear()
        assert (
            len(list(offline.read_frames(tmp_path / "blind.mcap", "silhouettes")))
            == len(frames) - 3
        )
        (warning,) = caplog.messages
        assert "blind.mcap: at 0.60 s" in warning and "skipped 3 frames" in warning


def test_a_recording_of_refused_frames_is_an_error(shots, tmp_path):
    frames = [shot.truth.skeletons for shot in shots if shot.truth.actors]
    write_skeletons(
        tmp_path / "mm.mcap", [replace(f, positions=f.positions * 1000) for f in frames]
    )
    with pytest.raises(InputError, match=r"mm\.mcap.*millimetres"):
        labels(tmp_path / "mm.mcap")


def test_the_cache_gives_the_same_frames_without_extracting(depth_bag, entries, monkeypatch):
    first = summary(depth_bag)
    monkeypatch.setattr("har_nodes.offline.labels.CameraChain", None)
    assert first and summary(depth_bag) == first and len(entries()) == 1


def test_a_changed_bag_is_extracted_again(depth_bag, shots, entries):
    whole = summary(depth_bag)
    write_rgbd(depth_bag, (shot.frame for shot in shots[:10]))
    assert len(summary(depth_bag)) < len(whole)


def test_new_weights_outdate_the_cache_but_compiled_code_does_not(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_PACKAGES", [tmp_path / "vision"])
    (tmp_path / "vision/__pycache__").mkdir(parents=True)

    def hash_with(name, content):
        (tmp_path / "vision" / name).write_text(content)
        return cache._code.__wrapped__()

    old, new = hash_with("person_network.npz", "old"), hash_with("person_network.npz", "new")
    assert old != new == hash_with("__pycache__/grid.pyc", "compiled")


@pytest.mark.parametrize("place", [0.0, 0.7, 0.999])
def test_a_damaged_entry_costs_only_time(depth_bag, entries, place):
    first = summary(depth_bag)
    content = bytearray(entries()[0].read_bytes())
    start = int(place * len(content))
    content[start : start + 200] = bytes(200)
    entries()[0].write_bytes(content)
    assert summary(depth_bag) == first


def test_an_unfinished_extraction_is_not_kept(depth_bag, entries):
    assert len(list(islice(offline.read_frames(depth_bag, "silhouettes"), 20))) == 20
    assert not entries()


def test_it_works_with_nowhere_to_keep_a_cache(depth_bag, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(depth_bag))  # a file
    assert summary(depth_bag)


def test_the_cache_forgets_its_oldest_entry_when_full(depth_bag, entries, monkeypatch):
    summary(depth_bag)
    (old,) = entries()
    monkeypatch.setattr(cache, "MAX_BYTES", 1.5 * old.stat().st_size)
    summary(depth_bag.rename(depth_bag.with_name("other.mcap")))
    assert len(entries()) == 1 and not old.exists()


def test_extracted_skeletons_give_the_labels_of_their_bag(har, data, tmp_path):
    need_pose_model()
    bag, file = data / "utd_rgbd/a03_s02_t1.mcap", tmp_path / "wave.csv"
    assert not har("convert", bag, file).stderr
    assert_same_frames(*(offline.read_frames(each, "skeletons") for each in (file, bag)))
    names = [each.label for each in labels(bag)]
    assert "wave" in names and names == [each.label for each in labels(file)]


@pytest.mark.parametrize(
    ("source", "color"),
    [
        ({"depth_topic": "/camera/depth/image_raw"}, False),
        ({"depth_topic": "/camera/depth/image_raw", "preset": "generic"}, True),
        ({"preset": "generic", "color_topic": "none"}, False),
    ],
)
def test_a_lone_camera_has_colour_in_a_bag_only_if_it_has_it_live(shots, tmp_path, source, color):
    frame = shots[0].frame
    pixels = np.zeros((*frame.depth.shape, 3), np.uint8)
    write_rgbd(tmp_path / "cell.mcap", [replace(frame, color=pixels)])
    robot = str(write_robot(tmp_path, cameras=[{"camera": "eye", "frame": "world"} | source]))
    with offline.Recording(tmp_path / "cell.mcap", offline.ReadOptions(robot_file=robot)) as bag:
        assert bag.cameras[""].streams.color == color
    assert (POSE in [node.executable for node in live(Pipeline(robot_file=robot))]) == color
