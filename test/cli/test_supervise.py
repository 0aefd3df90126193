"""`har supervise`, and the nodes that must decide the same."""

import importlib.util
import math
from dataclasses import replace
from itertools import islice

import cv2
import pytest
import yaml

from har_nodes import InputError, State, supervise, write_skeletons
from har_nodes.core.robot import ADAPTER_NAMES
from har_nodes.messages.frames import encode_time
from har_nodes.recordings.bags import write_bag
from har_nodes.recordings.rgbd_bags import add_rgbd, read_rgbd, write_rgbd
from har_nodes.simulation import scripts
from har_nodes.simulation.actor import Actor
from har_nodes.simulation.camera import Sensor, film
from har_nodes.simulation.room import Room, Viewpoint, robot_arm
from har_nodes.simulation.scene import FRAME_ID, Scene
from support.frames import read_rows

needs_ros = pytest.mark.skipif(not importlib.util.find_spec("rclpy"), reason="needs ROS")
MOTION = {"top_speed": 1.0, "stopping_time": 0.3, "fixed_frame": "world"}
LAB_CAMERA = {"camera": "camera_depth_optical_frame", "frame": "world", "at": [0, 0, 2.36]}
LAB_CAMERA["rpy_degrees"] = [-13.5, 26.7, 0]


def robot_file(folder, volume, camera):
    (folder / "robot.yaml").write_text(
        yaml.safe_dump({**MOTION, "volume": [volume], "cameras": [camera]})
    )
    return folder / "robot.yaml"


def states(rows, start, end):
    return {row["state"] for row in rows if start <= float(row["time"]) <= end}


@pytest.fixture(scope="module")
def lab(har, data, tmp_path_factory):
    """The arguments for the real queue of people beside an arm, and the table that they give."""
    folder = tmp_path_factory.mktemp("lab")
    robot = robot_file(folder, {"frame": "world", "at": [2.5, -1, 0.7], "radius": 0.3}, LAB_CAMERA)
    arguments = [
        data / "scenes/lab_queue.mcap",
        "--robot-file",
        robot,
        "--empty-at",
        1.8,
        "--no-pose",
    ]
    har("supervise", *arguments, "--csv", folder / "first.csv")
    return arguments, folder / "first.csv"


def test_real_noise_causes_no_stop_real_people_do_and_the_table_repeats(har, lab, tmp_path):
    arguments, first = lab
    rows = read_rows(first)
    assert list(rows[0]) == ["time", "state", "speed_scale", "separation", "latched", "reason"]
    assert len(rows) == 108
    assert states(rows, 0, 1.7) == states(rows, 5.4, 15) == {"STOP"}
    assert states(rows, 3.9, 4.9) == {"RUN"}
    har("supervise", *arguments, "--csv", tmp_path / "again.csv")
    assert (tmp_path / "again.csv").read_bytes() == first.read_bytes()


@needs_ros
def test_the_real_nodes_decide_the_same(har, lab, tmp_path):
    arguments, first = lab
    har("run", "--replay", *arguments, "--rate", 0, "--decisions", tmp_path / "nodes.csv")
    assert read_rows(tmp_path / "nodes.csv") == read_rows(first)


def test_real_noise_stops_no_base_and_seated_people_are_not_free_space(data, tmp_path):
    robot = robot_file(
        tmp_path, {"frame": "world", "at": [-0.35, 0, 0.3], "size": [0.8, 0.6, 0.6]}, LAB_CAMERA
    )
    queue = supervise(data / "scenes/lab_queue.mcap", robot, camera_motion="moving", pose=False)
    assert {each.safety.state for each in list(islice(queue, 25))[16:]} == {State.RUN}
    robot = robot_file(tmp_path, {"frame": "world", "at": [3, -1, 0.7], "radius": 0.3}, LAB_CAMERA)
    for options in ({}, {"empty_at": 0}, {"camera_motion": "moving"}):
        seated = supervise(data / "scenes/lab_walker.mcap", robot, pose=False, **options)
        assert {each.safety.state for each in islice(seated, 25)} == {State.STOP}


@pytest.fixture(scope="module")
def rail(tmp_path_factory):
    """An arm that /tf carries up to someone who stands still, with a gap in the frames."""
    folder = tmp_path_factory.mktemp("rail")

    def place(time):
        return 3.0, min(-3.2 + 1.0 * max(time - 5, 0), 0.0)

    room = Room(movers=[lambda time: robot_arm(place(time), 0.4)(time)])
    person = Actor(1, (4.0, 1.2), enters=1.5).until(8)
    with write_bag(folder / "rail.mcap") as bag:
        for shot in film(
            Scene([person], 8, Viewpoint(height=2.2, tilt=25), room), Sensor(160, 120, 10, False)
        ):
            stamp, (x, y) = shot.frame.stamp, place(shot.truth.time)
            pose = bag.new(
                "geometry_msgs/msg/Transform",
                translation=bag.new("geometry_msgs/msg/Vector3", x=x, y=y, z=0.0),
                rotation=bag.new("geometry_msgs/msg/Quaternion", x=0.0, y=0.0, z=0.0, w=1.0),
            )
            header = bag.new(
                "std_msgs/msg/Header", stamp=encode_time(stamp, bag.new), frame_id="world"
            )
            link = bag.new(
                "geometry_msgs/msg/TransformStamped",
                header=header,
                child_frame_id="arm",
                transform=pose,
            )
            bag.write("/tf", stamp, bag.new("tf2_msgs/msg/TFMessage", transforms=[link]))
            if not 2.55 < shot.truth.time < 2.95:
                add_rgbd(bag, shot.frame)
    camera = {"camera": FRAME_ID, "frame": "world", "at": [0, 0, 2.2], "rpy_degrees": [0, 25, 0]}
    shape = {"frame": "arm", "at": [0, 0, 0.3], "size": [0, 0, 0.8], "radius": 0.45}
    return (
        folder / "rail.mcap",
        "--robot-file",
        robot_file(folder, shape, camera),
        "--empty-at",
        0.5,
    )


def test_it_follows_tf_and_decides_through_a_gap(har, rail, tmp_path):
    result = har("supervise", *rail, "--csv", tmp_path / "out.csv", "--video", tmp_path / "out.avi")
    rows = read_rows(tmp_path / "out.csv")
    assert states(rows, 2.8, 2.95) == states(rows, 7.5, 8) == {"STOP"}
    assert states(rows, 5.2, 5.6) == {"RUN"}
    assert "silent" in result.stdout and "track 1" in result.stdout
    video = cv2.VideoCapture(str(tmp_path / "out.avi"))
    assert math.isclose(
        video.get(cv2.CAP_PROP_FRAME_COUNT) / video.get(cv2.CAP_PROP_FPS), 8, abs_tol=0.2
    )


@needs_ros
def test_a_replay_decides_the_same_at_any_rate(har, rail, tmp_path):
    har("supervise", *rail, "--csv", tmp_path / "offline.csv")
    for rate in (0, 5):
        har("run", "--replay", *rail, "--rate", rate, "--decisions", tmp_path / "nodes.csv")
        assert read_rows(tmp_path / "nodes.csv") == read_rows(tmp_path / "offline.csv")


def test_other_commands_cut_the_robot_out_too(har, rail, tmp_path):
    def tracks(*options):
        har("recognize", rail[0], "--csv", tmp_path / "out.csv", *options)
        return len({row["track"] for row in read_rows(tmp_path / "out.csv")})

    assert tracks(*rail[1:3]) == 1 < tracks()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("/**: {ros__parameters: {human_sped: 2.0}}", "did you mean 'human_speed'"),
        ("/**: {ros_parameters: {timeout: 0.5}}", "ros__parameters"),
        ("timeout: 0.5", "ros__parameters"),
        ("/har/safety_supervsor: {ros__parameters: {timeout: 0.5}}", "did you mean"),
        ("safety_supervisor: {ros__parameters: {timeout: 0.5}}", "lacks its namespace"),
    ],
)
def test_a_slip_in_the_parameter_file_is_refused(tmp_path, text, message):
    write_skeletons(tmp_path / "a.csv", islice(scripts.take("walk").skeletons(), 5))
    (tmp_path / "p.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        next(supervise(tmp_path / "a.csv", params_file=tmp_path / "p.yaml"))


def test_the_parameter_file_sets_the_supervisor(har, tmp_path):
    write_skeletons(tmp_path / "fall.csv", scripts.take("fall").skeletons())
    (tmp_path / "p.yaml").write_text("/har/safety_supervisor: {ros__parameters: {latch_after: 50}}")
    assert "latched" in har("supervise", tmp_path / "fall.csv").stdout
    assert (
        "latched"
        not in har("supervise", tmp_path / "fall.csv", "--params-file", tmp_path / "p.yaml").stdout
    )


@pytest.mark.parametrize(
    "command", [["supervise"], pytest.param(["run", "--rate=0", "--replay"], marks=needs_ros)]
)
def test_a_recording_of_which_no_frame_can_be_used_is_an_error(har, rail, tmp_path, command):
    frames = list(islice(read_rgbd(rail[0]), 3))
    blank = [replace(each, depth=each.depth * 0) for each in frames]
    write_rgbd(tmp_path / "blank.mcap", blank)
    assert "all zero" in har(*command, tmp_path / "blank.mcap", fails=True).stderr.splitlines()[-1]


@pytest.mark.parametrize("command", [["supervise"], ["recognize"], ["run", "--replay"]])
def test_no_table_replaces_the_recording(har, rail, command):
    before = rail[0].stat().st_size
    har(*command, rail[0], "--csv", rail[0], fails=True)
    assert rail[0].stat().st_size == before


def test_several_recordings_give_what_each_gives_alone(har, tmp_path):
    recordings = [tmp_path / f"{label}.csv.gz" for label in ("fall", "wave", "walk")]
    for path in recordings:
        write_skeletons(path, scripts.take(path.name.partition(".")[0]).skeletons(10))
    together = har("supervise", *recordings, "--csv", tmp_path / "{name}_together.csv").stdout
    alone = [har("supervise", each, "--csv", tmp_path / "{name}.csv").stdout for each in recordings]
    assert together == "".join(map("{}\n{}".format, recordings, alone))
    assert read_rows(tmp_path / "fall_together.csv") == read_rows(tmp_path / "fall.csv")

    shared = har("supervise", *recordings, "--csv", tmp_path / "all.csv", fails=True)
    assert "put {name} in the path" in shared.stderr
    recordings[1].write_text("not a table")
    broken = har("supervise", *recordings, fails=True)
    assert "wave.csv.gz" in broken.stderr


def test_a_misspelt_adapter_is_named_with_no_ros(tmp_path):
    (tmp_path / "robot.yaml").write_text("adapters: {twistmux: true}")
    write_skeletons(tmp_path / "a.csv", scripts.crowd(1, 0.2).skeletons())
    with pytest.raises(InputError, match="unknown adapter 'twistmux': did you mean 'twist_mux'"):
        list(supervise(tmp_path / "a.csv", tmp_path / "robot.yaml"))


@needs_ros
def test_the_robot_file_knows_every_adapter():
    from har_nodes.ros.adapters import ADAPTERS

    assert tuple(ADAPTERS) == ADAPTER_NAMES
