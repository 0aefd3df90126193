"""`har calibrate` on simulated cells."""

import sys
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from benchmarks.calibration_cells import collect, forgetting, random_cell
from har_nodes.calibration.cell import CameraPose, calibrate, difference
from har_nodes.calibration.fitting import Estimate
from har_nodes.calibration.robot_file import write_poses
from har_nodes.cli.main import har as commands
from har_nodes.core.errors import InputError
from har_nodes.core.files import read_yaml
from har_nodes.core.robot import Mount, read_robot
from har_nodes.core.transforms import from_rpy
from har_nodes.offline.decisions import supervise
from har_nodes.simulation.actor import Actor
from har_nodes.simulation.camera import Sensor
from har_nodes.simulation.cell import SimulatedCell

SENSOR = Sensor(160, 120, 7.5, color=False)
LEFT = ", at: [-3, -2, 1.6], rpy_degrees: [0, 27, 35]"
RIGHT = "    at: [-2.5, 2.6, 1.7]\n    rpy_degrees: [2, 30, -50]\n"
CELL = """# The packing cell.
top_speed: 1.0   # measured
stopping_time: 0.3
fixed_frame: base_link
volume:
  - {frame: base_link, at: [0, 0, -0.4], size: [0.5, 0.5, 0.8]}
  - {frame: upper_arm_link, at: [-0.21, 0, 0.14], size: [0.43, 0, 0], radius: 0.12}
  - {frame: forearm_link, at: [-0.2, 0, 0.01], size: [0.39, 0, 0], radius: 0.11}
cameras:
  - {name: left, camera: left_optical, depth_topic: /left/depth/image_raw, frame: base_link%s}
  - name: right   # by the door
    camera: right_optical
    depth_topic: /right/depth/image_raw
%s    frame: base_link
"""


def run(*arguments):
    return CliRunner().invoke(commands, list(map(str, arguments)), catch_exceptions=False).output


@pytest.fixture(scope="module")
def cell(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cell")
    for name, poses in {"true": (LEFT, RIGHT), "one": (LEFT, ""), "none": ("", "")}.items():
        (folder / f"{name}.yaml").write_text(CELL % poses)
    options = "--scene", "calibration", "--no-color", "--width", 160, "--rate", 7.5, "--seconds", 25
    run("simulate", folder / "walk.mcap", "--robot-file", folder / "true.yaml", *options)
    return folder


def assert_close(found, true):
    for one, other in zip(read_robot(found).cameras, read_robot(true).cameras, strict=True):
        metres, degrees = difference(one.pose, other.pose)
        assert metres < 0.03 and degrees < 0.5


@pytest.mark.parametrize("known", ["one", "none"])
def test_it_fills_in_the_robot_file(cell, known, tmp_path):
    out = tmp_path / "out.yaml"
    said = run("calibrate", cell / "walk.mcap", "--robot-file", cell / f"{known}.yaml", "-o", out)
    assert_close(out, cell / "true.yaml")
    assert "error: about" in said and ("the robot's motion" in said) == (known == "none")
    assert all(text in out.read_text() for text in ("# The packing", "# measured", "# by the door"))


def test_a_wrong_frame_id_is_named_and_nothing_is_written(cell, tmp_path):
    (file := tmp_path / "cell.yaml").write_text(CELL.replace("right_optical", "eye") % (LEFT, ""))
    with pytest.raises(InputError, match="its images are in the frame 'right_optical'"):
        run("calibrate", cell / "walk.mcap", "--robot-file", file, "-o", tmp_path / "out.yaml")
    assert not (tmp_path / "out.yaml").exists()


def test_a_camera_with_no_pose_stops_the_robot(cell):
    decisions = supervise(cell / "walk.mcap", cell / "one.yaml", empty_at=1.0)
    last = next(each.safety for each in decisions if each.time > 2.5)
    assert last.speed_scale == 0 and "har calibrate" in last.reason and "'right'" in last.reason


def test_someone_who_walks_up_to_the_simulated_robot_stops_it(cell, tmp_path):
    bag, file = tmp_path / "approach.mcap", cell / "true.yaml"
    run("simulate", bag, "--robot-file", file, "--no-color", "--width", 160, "--seconds", 6)
    scales = [each.safety.speed_scale for each in supervise(bag, file, empty_at=1.0)]
    assert max(scales) > 0.5 and scales[-1] == 0


@pytest.mark.cell
def test_it_calibrates_live(cell, ros, tmp_path):
    from support.bag_player import play

    out, har = tmp_path / "out.yaml", (sys.executable, "-m", "har_nodes")
    options = "--robot-file", str(cell / "none.yaml"), "-o", str(out), "--seconds", "23"
    process = ros.run(*har, "calibrate", *options)
    play(ros, cell / "walk.mcap", until=lambda: process.poll() is not None)
    assert process.wait(60) == 0, process.output
    assert_close(out, cell / "true.yaml")


def test_a_straight_walk_is_refused_with_advice():
    robot = random_cell(0)
    robot = replace(robot, volume=robot.volume[:1])
    cell = SimulatedCell(robot, "calibration")
    walker = Actor(1, (1, -1), 90, enters=1).walk((1, 1), (1, -1), (1, 1))
    cell.scene = replace(cell.scene, actors=[walker], seconds=8)
    collector = collect(cell, forgetting(robot, 1), SENSOR)
    with pytest.raises(InputError, match=r"straight line.*walk loops"):
        calibrate(collector)
    collector.footage["camera0"].mount = forgetting(robot, 0).cameras[0]
    collector.transforms = forgetting(robot, 0).transforms()
    with pytest.raises(InputError, match=r"robot hardly moved.*measure one camera"):
        calibrate(collector)


def test_a_camera_on_a_base_is_found_from_odometry():
    robot = random_cell(1, "on board")
    collector = collect(SimulatedCell(robot, "calibration", 14), forgetting(robot, 0), SENSOR)
    (found,) = calibrate(collector).cameras
    metres, degrees = difference(found.estimate.pose, robot.cameras[0].pose)
    assert metres < 0.03 and degrees < 0.5
    for index, still in enumerate(collector.footage["camera0"].stills):
        still.poses["base_link"] = from_rpy((0.2 * index, 0, 0))  # which is not how it drove
    with pytest.raises(InputError, match="figure of eight"):
        calibrate(collector)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "entry",
    [
        "- {camera: eye, frame: world}  # süd",
        "- {camera: eye, rpy_degrees: [0, 20, 0], # süd\n   frame: world, at: []}",
        "- camera: eye  # süd\n  frame: world\n  rpy_degrees:\n  - 0\n  - 20\n  - 0",
    ],
)
def test_the_robot_file_keeps_all_but_the_pose(tmp_path, entry, newline, encoding):
    source, target = tmp_path / "cell.yaml", tmp_path / "out" / "cell.yaml"
    target.parent.mkdir()
    source.write_text(f"urdf: arm.urdf\ncameras:\n{entry}\n# end", encoding, newline=newline)
    pose = Estimate.exact(from_rpy((1, 2, 3), np.radians((4, 5, 6))))
    write_poses(source, target, [CameraPose(Mount("world", camera="eye"), pose, "", 0.0)])
    camera = {"camera": "eye", "frame": "world", "at": [1, 2, 3], "rpy_degrees": [4, 5, 6]}
    assert read_yaml(target) == {"urdf": "../arm.urdf", "cameras": [camera]}
    text = target.read_bytes().decode(encoding)
    assert "# süd" in text and text.endswith("# end") and text.count("\n") == text.count(newline)
