import numpy as np
import pytest

from har_nodes.recordings.labels import read_labels
from har_nodes.recordings.rgbd_bags import read_rgbd
from har_nodes.recordings.skeleton_files import read_skeletons
from support.frames import assert_same_frames


@pytest.mark.parametrize("kind", ["msr_action3d", "utkinect", "utd_mhad"])
def test_originals_come_out_equal_to_the_converted_files(har, data, tmp_path, kind):
    har("import", kind, data / "originals", tmp_path / kind)
    rows = read_labels(tmp_path / kind)
    name = rows[0].recording
    assert rows == [row for row in read_labels(data / kind) if row.recording == name]
    got, wanted = (read_skeletons(folder / kind / name) for folder in (tmp_path, data))
    assert_same_frames(got, wanted, tolerance=0.00051, nanoseconds=50_000)


def test_depth_comes_out_equal_to_the_converted_bag(har, data, tmp_path):
    har("import", "utd_depth", data / "originals", tmp_path / "utd_depth")
    got, wanted = (read_rgbd(folder / "utd_depth/a01_s01_t1.mcap") for folder in (tmp_path, data))
    for one, other in zip(got, wanted, strict=True):
        assert abs(one.stamp - other.stamp) < 1000
        assert one.camera == other.camera
        np.testing.assert_array_equal(one.depth, other.depth)


def test_msr_daily_frames_hold_no_skeleton_one_or_two(har, tmp_path):
    person = "".join(f"{joint / 10} 0.5 2 1\n0.3 0.4 9000 1\n" for joint in range(20))
    text = f"3 20\n40\n{person}0\n80\n{person}{person.replace(' 2 ', ' 3 ')}"
    (tmp_path / "a13_s02_e01_skeleton.txt").write_text(text)
    har("import", "msr_daily", tmp_path, tmp_path / "set")
    (row,) = read_labels(tmp_path / "set")
    frames = list(read_skeletons(tmp_path / "set" / row.recording))
    assert (row.subject, row.label) == ("2", "walk")
    assert [frame.tracks for frame in frames] == [(1,), (), (1,)]
    np.testing.assert_allclose(frames[2].positions[0, 3], (-0.3, -0.5, 2))


def test_a_damaged_original_is_named_and_leaves_no_data_set(har, tmp_path):
    (tmp_path / "a1_s1_t1_skeleton.mat").write_text("not MATLAB")
    result = har("import", "utd_mhad", tmp_path, tmp_path / "set", fails=True)
    assert "a1_s1_t1_skeleton.mat: not as distributed" in result.stderr
    assert not (tmp_path / "set").exists()
