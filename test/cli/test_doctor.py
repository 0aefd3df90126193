import re
import shlex
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest
import yaml
from click.testing import CliRunner

from har_nodes.camera.frame_loss import allows_large_buffer
from har_nodes.camera.presets import load_preset
from har_nodes.cli.doctor import command
from har_nodes.core.errors import InputError
from har_nodes.core.transforms import from_rpy
from har_nodes.recordings.bags import BagWriter, write_bag
from har_nodes.recordings.rgbd_bags import add_rgbd
from har_nodes.simulation.camera import Sensor, film
from har_nodes.simulation.room import Viewpoint
from har_nodes.simulation.scene import FRAME_ID, Scene
from support.cameras import DRIVERS, PERIOD, START, Driver, Live, lens, transform


def doctor(*arguments, code=0):
    result = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


def block(output, title):
    """What is indented under a title."""
    return re.search(rf"{title}.*:\n((  .*\n)+)", output)[1]


@pytest.mark.parametrize(
    ("name", "registration"),
    [
        ("kinect_v1", "from the preset"),
        ("kinect_v2", "by the driver"),
        ("azure_kinect", "by the driver"),
        ("realsense", "by the driver"),
        ("orbbec", "from /tf_static"),
        ("openni2", "by the driver"),
        ("zed", "by the driver"),
        ("oak", "by the driver"),
    ],
)
def test_each_drivers_bag(tmp_path, name, registration):
    output = doctor(DRIVERS[name].record(tmp_path / "a.mcap", frames=10))
    assert re.search(rf"preset .*{name}", output)
    driver = DRIVERS[name]
    assert re.search(rf"depth +{driver.depth_topic}, {driver.depth_encoding}, 30.0 Hz", output)
    assert f"registration  {registration}" in output
    launched = re.search(r"rgbd.launch.py camera:=(\w+)", output)[1]
    assert load_preset(launched).color_topic == DRIVERS[name].color_topic


def test_an_unknown_driver_gets_a_preset_that_works(tmp_path):
    bag = Driver("/zed/depth/map", "/zed/left/image").record(tmp_path / "my bag.mcap")
    output = doctor(bag)
    (tmp_path / "my_camera.yaml").write_text(block(output, "Save as"))
    topics = load_preset(str(tmp_path / "my_camera.yaml")).topics
    assert (topics["depth"], topics["color_info"]) == ("/zed/depth/map", "/zed/left/camera_info")
    assert shlex.split(block(output, "play this bag")) == ["har", "run", "--replay", str(bag)]


@pytest.mark.parametrize(
    ("driver", "problem"),
    [
        (Driver(color_offset=10**10), "stamps never match"),
        (replace(DRIVERS["orbbec"], links=()), "not registered"),
        (Driver(depth_lens=lens(focal=0.0)), "bad camera matrix"),
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning:har_nodes.core.frames")
def test_problems_fail(tmp_path, driver, problem):
    output = doctor(driver.record(tmp_path / "a.mcap", frames=45), code=1)
    assert re.search(f"problem: .*{problem}", output)


def test_lost_frames_and_delay(tmp_path):
    with write_bag(tmp_path / "a.mcap") as bag:
        for stamp in (START + n * PERIOD for n in range(41) if n % 4 != 1):
            for topic, message in Driver().capture(bag.new, stamp):
                bag.write(topic, stamp + 300_000_000, message)
    output = doctor(tmp_path / "a.mcap")
    assert "about 25% of its frames are missing" in output and "300 ms old" in output
    assert output.count("config/fastdds.xml") == 2


def test_a_bag_with_no_depth(tmp_path):
    with write_bag(tmp_path / "a.mcap") as bag:
        bag.write("/tf_static", START, transform(bag.new, "a", "b"))
    assert "problem: no depth images" in doctor(tmp_path / "a.mcap", code=1)


@cache
def empty_room():
    scene = Scene([], seconds=1, viewpoint=Viewpoint(height=2.0, tilt=25))
    return [shot.frame for shot in film(scene, Sensor(160, 120, 15))]


def room(path, more=(), frame_id=FRAME_ID, scale=1):
    """A camera 2 m up that looks down by 25 degrees."""
    with write_bag(path) as bag:
        for topic, message in more:
            bag.write(topic, empty_room()[0].stamp, message)
        for frame in empty_room():
            add_rgbd(bag, replace(frame, frame_id=frame_id, depth=frame.depth * scale))
    return path


def test_the_mounting_that_it_suggests_passes_its_check_and_wrong_ones_fail(tmp_path):
    bag, robot = room(tmp_path / "a.mcap"), tmp_path / "robot.yaml"
    [mount] = yaml.safe_load(block(doctor(bag), "For the robot file"))["cameras"]
    assert mount["at"] == pytest.approx([0, 0, 2], abs=0.03)
    assert mount["rpy_degrees"] == pytest.approx([0, 25, 0], abs=0.5)

    def check(*options, code=0, **changes):
        robot.write_text(yaml.safe_dump({"cameras": [mount | changes]}))
        return doctor(bag, "--robot-file", robot, *options, code=code)

    assert "No problems found." in check()
    assert "No problems found." in check(at=[3, 1, 2], rpy_degrees=[0, 25, 90])
    assert re.search(r"tilted (9\.\d|10\.\d)° against", check(rpy_degrees=[0, 15, 0], code=1))
    assert "against the floor" in check(rpy_degrees=[8, 25, 0], code=1)
    assert re.search(r"tilted (49|50)\.\d° against", check(rpy_degrees=[0, -25, 0], code=1))
    assert re.search(r"--floor-z -0\.[78]", check(at=[0, 0, 1.2], code=1))
    check("--floor-z", -0.8, at=[0, 0, 1.2])
    assert "problem: no transform from" in check(camera="other", code=1)


def test_a_robots_volume_is_checked_as_the_supervisor_checks_it(tmp_path):
    bag, robot = room(tmp_path / "a.mcap"), tmp_path / "robot.yaml"
    mount = {"camera": FRAME_ID, "frame": "world", "at": [0, 0, 2], "rpy_degrees": [0, 25, 0]}

    def check(code, **shape):
        shape = {"frame": "world", "at": [3, 0, 1], **shape}
        robot.write_text(yaml.safe_dump({"cameras": [mount], "volume": [shape]}))
        return doctor(bag, "--robot-file", robot, code=code)

    assert "No problems found." in check(0, radius=0.45)
    assert re.search(r"problem: .* volume covers \d+% of what it sees", check(1, radius=4.5))
    assert "volume is not checked: no transform from 'tool0'" in check(0, radius=1, frame="tool0")


MOUNT = {"camera": FRAME_ID, "frame": "world", "at": [0, 0, 2], "rpy_degrees": [0, 25, 0]}
HUGE_ROBOT = """<robot name="huge"><link name="world"><collision>
<origin xyz="3 0 1"/><geometry><sphere radius="4.5"/></geometry></collision></link></robot>"""


def robot_file(folder, **content):
    (folder / "robot.yaml").write_text(yaml.safe_dump({"cameras": [MOUNT], **content}))
    return folder / "robot.yaml"


def test_a_volume_from_the_robots_description_is_checked_too(tmp_path):
    pytest.importorskip("yourdfpy")
    robot = robot_file(tmp_path, urdf="/robot_description")
    urdf = ("/robot_description", BagWriter.new("std_msgs/msg/String", data=HUGE_ROBOT))
    output = doctor(room(tmp_path / "a.mcap", [urdf]), "--robot-file", robot, code=1)
    assert re.search(r"problem: .* volume covers \d+% of what it sees", output)
    output = doctor(room(tmp_path / "b.mcap"), "--robot-file", robot)
    assert "volume is not checked: no robot description on /robot_description" in output


def test_a_presets_colour_need_not_have_been_recorded(tmp_path):
    with write_bag(tmp_path / "a.mcap") as bag:
        for frame in empty_room():
            add_rgbd(bag, replace(frame, color=None))
    robot = robot_file(tmp_path, cameras=[MOUNT | {"preset": "generic"}])
    assert "none: depth alone" in doctor(tmp_path / "a.mcap", "--robot-file", robot)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"adapters": {"twistmux": True}}, "unknown adapter 'twistmux': did you mean 'twist_mux'"),
        ({"adapters": {"plc": {"colour": 1}}}, "plc: unknown key 'colour'"),
        ({"adapters": {"nav2": True}}, "nav2 needs twist_mux too"),
        ({"zones": [{"name": "bench", "frame": "world", "radios": 1}]}, "unknown key 'radios'"),
    ],
)
def test_what_would_keep_the_supervisor_from_starting_is_refused(tmp_path, content, cause):
    if "adapters" in content:
        pytest.importorskip("rclpy")
    with pytest.raises(InputError, match=cause):
        doctor(room(tmp_path / "a.mcap"), "--robot-file", robot_file(tmp_path, **content))


def test_a_transform_that_forgets_the_optical_frames_turn(tmp_path):
    link = transform(BagWriter.new, "base_footprint", FRAME_ID, (0, 0, 2))
    output = doctor(room(tmp_path / "a.mcap", [("/tf_static", link)]), code=1)
    assert f"the transform from '{FRAME_ID}' to 'base_footprint' is wrong: it is tilted" in output


def on_tf_static(driver, *more):
    return [*driver.static(BagWriter.new), *(("/tf_static", each) for each in more)]


@pytest.mark.parametrize("name", ["realsense", "kinect_v2", "azure_kinect", "openni2", "zed"])
def test_both_mountings_that_it_prints_fit_the_drivers_own_frames(tmp_path, name):
    driver, robot = DRIVERS[name], tmp_path / "robot.yaml"
    bag = room(tmp_path / "a.mcap", on_tf_static(driver), driver.depth_frame)
    output = doctor(bag)
    robot.write_text(block(output, "For the robot file"))
    assert "No problems found." in doctor(bag, "--robot-file", robot)

    words = dict(re.findall(r"--(\S+) (\S+)", block(output, "Or publish it")))
    assert words["child-frame-id"] == driver.links[0][0].lstrip("/")
    at, angles = ([float(words[key]) for key in keys] for keys in ("xyz", ("roll", "pitch", "yaw")))
    vector = cv2.Rodrigues(from_rpy(at, angles)[:3, :3])[0].ravel()
    half = np.linalg.norm(vector) / 2
    turn = (*vector / (2 * half) * np.sin(half), np.cos(half))
    link = transform(BagWriter.new, words["frame-id"], words["child-frame-id"], at, turn)
    output = doctor(room(tmp_path / "b.mcap", on_tf_static(driver, link), driver.depth_frame))
    assert re.search(r"0\.[0-2]° and 0\.0[01] m from the floor that is seen", output)


def test_azures_driver_is_started_so_that_it_leaves_the_robots_description_alone():
    for name in ("azure_kinect", "azure_kinect_images"):
        assert "overwrite_robot_description:=false" in load_preset(name).start.split()


def test_depth_in_quarter_millimetres(tmp_path):
    bag = room(tmp_path / "a.mcap", scale=4)
    assert "set depth_unit to 0.00025" in doctor(bag, code=1)
    output = doctor(bag, "--depth-unit", 0.00025)
    assert re.search(r"camera (2\.0|1\.9)\d m up", output) and "depth_unit:=0.00025" in output


def test_each_camera_of_a_robot_file(tmp_path):
    side = Driver("/side/depth/image", "", depth_frame="side", depth_lens=lens(focal=1e-3))
    bag = Driver().record(tmp_path / "a.mcap", more=side.capture(BagWriter.new, START))
    cameras = [
        {"name": "front", "camera": Driver().depth_frame, "frame": "world", "preset": "generic"},
        {"name": "side", "camera": "side", "frame": "world", "depth_topic": side.depth_topic},
    ]
    (tmp_path / "cell.yaml").write_text(yaml.safe_dump({"cameras": cameras}))
    front, side = doctor(bag, "--robot-file", tmp_path / "cell.yaml", code=1).split("Camera side")
    assert "bad camera matrix" in side and "bad camera" not in front and "camera:=" not in front


def test_a_real_bag_of_foxy(data):
    output = doctor(data / "originals/azure_foxy/s01_a02_t01_r01_skeleton")
    assert re.search(r"body +/body_tracking_data, 1\d\.\d Hz", output) and "Fast DDS" not in output


def live(ros, *options):
    process = ros.run("har", "doctor", "--seconds", 0.5, *options)
    ros.wait(lambda: process.poll() is not None)
    assert "Traceback" not in process.output
    return process.output


def test_a_running_driver(ros):
    Live(ros, replace(DRIVERS["kinect_v2"], best_effort=True))
    output = live(ros)
    assert re.search(r"image_depth_rect, 16UC1, [\d.]+ Hz, delay \d+ ms, best effort", output)
    assert "camera:=kinect_v2" in output
    assert ("sysctl -w net.core.rmem_max" in output) != allows_large_buffer()


def test_a_running_robots_description_is_heard(ros, tmp_path):
    from std_msgs.msg import String

    from har_nodes.ros.topics.base import LATCHED

    ros.node.create_publisher(String, "/robot_description", LATCHED).publish(String(data="<robot"))
    Live(ros, DRIVERS["kinect_v2"])
    output = live(ros, "--robot-file", robot_file(tmp_path, urdf="/robot_description"))
    assert "volume is not checked: /robot_description: " in output


def test_a_realsense_that_was_started_without_alignment(ros):
    topics = {"depth_topic": "/camera/camera/depth/image_rect_raw"}
    Live(ros, replace(DRIVERS["orbbec"], **topics, color_topic=DRIVERS["realsense"].color_topic))
    output = live(ros)
    assert "depth_topic: /camera/camera/depth/image_rect_raw" in block(output, "Save as")
    assert "align_depth.enable:=true" in block(output, "For camera:=realsense")
