"""`har recognize`, `har run`, `har demo` and `har convert`, as a user types them."""

import importlib.util
import re
from itertools import islice

import pytest

from har_nodes import read_skeletons, write_skeletons
from har_nodes.simulation import scripts
from support.frames import assert_same_frames, read_rows

needs_ros = pytest.mark.skipif(not importlib.util.find_spec("rclpy"), reason="needs ROS")


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    path = tmp_path_factory.mktemp("scene") / "demo.csv"
    write_skeletons(path, scripts.demo().skeletons())
    return path


@pytest.fixture(scope="module")
def rows(har, scene):
    har("recognize", scene, "--csv", scene.with_name("labels_out.csv"))
    return read_rows(scene.with_name("labels_out.csv"))


def test_recognize_writes_a_row_for_each_frame_and_person(scene, rows):
    assert list(rows[0]) == ["recording", "time", "track", "label", "confidence", "danger"]
    assert (rows[0]["recording"], float(rows[0]["time"])) == (str(scene), 0)
    assert len(rows) == sum(len(frame.tracks) for frame in read_skeletons(scene))
    assert {(row["label"], row["danger"]) for row in rows} >= {("fall", "danger"), ("walk", "safe")}


def test_no_label_rests_on_a_later_frame(har, scene, rows, tmp_path):
    write_skeletons(tmp_path / "start.csv", islice(read_skeletons(scene), 300))
    har("recognize", tmp_path / "start.csv", "--csv", tmp_path / "out.csv")
    early = [row | {"recording": str(scene)} for row in read_rows(tmp_path / "out.csv")]
    assert len(early) >= 300
    assert early == rows[: len(early)]


def test_a_clip_gets_one_row(har, scene, tmp_path):
    paths = [tmp_path / f"{label}.csv" for label in ("wave", "walk")]
    for path in paths:
        write_skeletons(path, scripts.take(path.stem).skeletons())
    har("recognize", "--clip", *paths, "--csv", tmp_path / "out.csv")
    assert [row["label"] for row in read_rows(tmp_path / "out.csv")] == ["wave", "walk"]


def test_a_bad_recording_gives_one_line_and_spoils_no_output(har, scene, tmp_path):
    (tmp_path / "out.csv").write_text("earlier results")
    result = har("recognize", scene, tmp_path / "no.csv", "--csv", tmp_path / "out.csv", fails=True)
    assert result.stderr == f"har: {tmp_path / 'no.csv'}: No such file or directory\n"
    assert (tmp_path / "out.csv").read_text() == "earlier results"
    assert "overwritten" in har("recognize", scene, "--csv", scene, fails=True).stderr


def test_convert_there_and_back(har, scene, tmp_path):
    har("convert", scene, tmp_path / "bag")
    har("convert", tmp_path / "bag", tmp_path / "back.csv.gz")
    assert (tmp_path / "bag/metadata.yaml").is_file()
    assert_same_frames(read_skeletons(tmp_path / "back.csv.gz"), read_skeletons(scene))


@needs_ros
def test_the_nodes_in_one_process_give_the_rows_of_recognize(har, scene, rows, tmp_path):
    result = har("run", "--replay", scene, "--rate", 0, "--csv", tmp_path / "out.csv")
    assert read_rows(tmp_path / "out.csv") == rows
    assert "fall" in result.stdout


def test_a_replay_keeps_out_of_the_robots_domain(ros, scene):
    process = ros.run("har", "run", "--replay", scene, "--loop")
    ros.wait(lambda: "track 1" in process.output)
    assert ros.node.get_node_names() == ["client"]
    assert process.interrupt() == 0


@pytest.mark.cell
def test_a_live_run_writes_its_file_on_ctrl_c_and_takes_its_supervisor_along(ros, scene, tmp_path):
    import psutil

    process = ros.run("har", "run", "--csv", tmp_path / "out.csv")
    ros.start("replay", recording=scene, loop=True)
    ros.wait(lambda: "track 1" in process.output and ros.node.count_publishers("safety/state"))
    supervisor, recorder = psutil.Process(process.pid).children()
    assert process.interrupt() == 0
    assert not supervisor.is_running() and not recorder.is_running()
    assert read_rows(tmp_path / "out.csv")[0]["recording"] == "live"


@needs_ros
@pytest.mark.cell
def test_the_demo_shows_both_people_and_the_robot(har):
    shown = har("demo").stdout
    said = lambda who: " ".join(re.findall(rf"s  {who} +(\w+)", shown))  # noqa: E731
    assert re.search(r"walk.* sit", said("track 1"))
    assert re.search(r"wave.* fall", said("track 2"))
    assert "fall" not in said("track 1")
    assert re.search(r"run.* slow.* stop$", said("robot"))
