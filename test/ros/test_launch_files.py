"""The launch files under the real `ros2 launch`, on machines that have it."""

import re
import shutil
import signal
import sys
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import numpy as np
import psutil
import pytest

pytest.importorskip("launch_ros")  # not `launch`: this repository has a folder of that name
if not shutil.which("ros2"):
    pytest.skip("needs the ros2 command", allow_module_level=True)

import rclpy
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage

from har_nodes.ros.topics.base import LATCHED, new
from har_nodes.simulation.actor import Actor
from har_nodes.simulation.camera import film
from har_nodes.simulation.scene import Scene, Viewpoint
from rgbd_har.msg import SafetyState
from support.camera_process import SENSOR, SimulatedDriver
from support.cameras import DRIVERS, tree
from support.robots import MobileBase, Plc, UniversalRobot

pytestmark = pytest.mark.cell

START = 90.0  # seconds; eight processes start at once
NO_TURN = (0.0, 0.0, 0.0, 1.0)
UR5E = {
    "shoulder_link": (0, 0, 0.16),
    "upper_arm_link": (0, 0, 0.16),
    "forearm_link": (-0.42, 0, 0.16),
    "wrist_2_link": (-0.5, 0.1, 0.3),
    "tool0": (-0.5, 0.2, 0.3),
}

#: A robot's bring-up, with the arguments that Nav2's has. It goes on after it has included ours.
PARENT = """
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, LogInfo
from launch.substitutions import EnvironmentVariable, LaunchConfiguration
from launch_ros.actions import PushRosNamespace, SetRemap
from launch_ros.substitutions import FindPackageShare

NAV2 = dict(namespace="robot1", use_namespace="true", x_pose="0.0", use_sim_time="false",
            use_composition="True", use_respawn="False", autostart="true", log_level="info")

def generate_launch_description():
    ours = IncludeLaunchDescription([FindPackageShare("rgbd_har"), "/launch/{file}"])
    return LaunchDescription([
        *(DeclareLaunchArgument(name, default_value=value) for name, value in NAV2.items()),
        PushRosNamespace(LaunchConfiguration("namespace")),
        SetRemap("/diagnostics", "diagnostics"),
        ours,
        DeclareLaunchArgument("model", default_value="the parent's own"),
        LogInfo(msg=["model is ", LaunchConfiguration("model")]),
        LogInfo(msg=["threads are ", EnvironmentVariable("OMP_NUM_THREADS", default_value="free")]),
    ])
"""


@pytest.fixture
def launch(ros, tmp_path):
    """Starts `ros2 launch`, and ends it by Ctrl-C: on SIGTERM it would leave its nodes running."""
    patient = "/**/safety_supervisor: {ros__parameters: {timeout: 1.0, max_age: 2.0}}"
    (tmp_path / "parameters.yaml").write_text(patient)
    ros.env |= {"XDG_STATE_HOME": str(tmp_path), "ROS_LOG_DIR": str(tmp_path)}
    started = []

    def start(*words):
        command = ["ros2", "launch", "--noninteractive", *words]
        command += [f"params_file:={tmp_path / 'parameters.yaml'}"]
        started.append(ros.run("env", "--default-signal=INT", *command))
        return started[-1]

    yield start
    for each in started:
        # launch does not pass Ctrl-C on to a process that it is still starting.
        ros.wait(lambda run=each: run.poll() is not None or "STOP" in run.output, START)
        each.interrupt()


def parent(folder, file):
    (folder / "bringup.launch.py").write_text(PARENT.format(file=file))
    return folder / "bringup.launch.py"


class Site:
    """A RealSense on `node` that shows an empty room until `enter`, and a robot's /tf."""

    def __init__(self, node, viewpoint, person, moving, fixed=()):
        def frames(scene):
            return [shot.frame for shot in film(replace(scene, viewpoint=viewpoint), SENSOR)]

        self._walk, self._frames = frames(Scene([person])), cycle(frames(Scene([], seconds=1)))
        SimulatedDriver(node, self._film(), DRIVERS["realsense"])
        node.create_publisher(TFMessage, "/tf_static", LATCHED).publish(tree(new, fixed))
        self._node, self._links = node, tree(new, moving)
        self._tf = node.create_publisher(TFMessage, "/tf", 10)
        node.create_timer(0.02, self._publish_tf)

    def enter(self):
        """The person walks up to the robot, and stays there."""
        self._frames = iter(self._walk + self._walk[-SENSOR.rate :] * 1000)

    def _film(self):
        """A millimetre of fresh noise keeps a repeated frame from looking like a frozen camera."""
        rng = np.random.default_rng(0)
        while frame := next(self._frames, None):
            noise = rng.integers(0, 2, frame.depth.shape, np.uint16) * (frame.depth > 0)
            yield replace(frame, depth=frame.depth + noise)

    def _publish_tf(self):
        for each in self._links.transforms:
            each.header.stamp = self._node.get_clock().now().to_msg()
        self._tf.publish(self._links)


def runs_then_stops_for_the_person(ros, namespace, site, robots):
    states = ros.collect(SafetyState, f"{namespace}/safety/state")
    ros.wait(lambda: states, START)
    ros.wait(lambda: all(each.speed == 1 for each in robots), START)
    site.enter()
    ros.wait(
        lambda: (
            states[-1].state == SafetyState.STOP
            and states[-1].separation < states[-1].stop_distance
            and all(each.speed == 0 for each in robots)
        )
    )


def test_the_arm_cell_reaches_full_speed_and_stops_for_a_person(ros, launch):
    # As in the example's robot file: the arm's base is 0.8 m up, and 1.5 m from the camera.
    person = Actor(1, (5.5, 1.0)).walk((2.3, 0.3)).stand(1)
    links = [("base_link", name, at, NO_TURN) for name, at in UR5E.items()]
    site = Site(ros.node, Viewpoint(height=2.4, tilt=25), person, links)
    arm, plc = UniversalRobot(ros.node, program="stopped"), Plc(ros.node)
    states = ros.collect(SafetyState, "safety/state")
    launch("rgbd_har", "arm_cell.launch.py", "camera:=realsense")
    # The operator confirms that the cell is empty, and starts the program once the PLC allows it.
    ros.wait(lambda: states and "confirm_empty" in states[-1].reason, START)
    ros.wait(lambda: ros.call(Trigger, "safety/confirm_empty").success, START)
    ros.wait(lambda: plc.speed == 1, START)
    arm.program = "playing"
    runs_then_stops_for_the_person(ros, "/har", site, [arm, plc])


def mobile_site(node):
    person = Actor(1, (5.5, 0.5)).walk((1.8, 0.0)).stand(1)
    odometry = [("odom", "base_link", (2, 1, 0), NO_TURN)]
    mount = [("base_link", "camera_link", (0.4, 0, 1.0), NO_TURN)]
    return Site(node, Viewpoint(height=1.0, tilt=0), person, odometry, mount)


def test_the_mobile_base_reaches_full_speed_and_stops_for_a_person(ros, launch):
    site, base = mobile_site(ros.node), MobileBase(ros.node)
    launch("rgbd_har", "mobile_base.launch.py", "camera:=realsense")
    runs_then_stops_for_the_person(ros, "/har", site, [base])


@pytest.fixture
def robot1(ros):
    """A node with the namespace and remappings that Nav2 gives a robot."""
    words = ["--ros-args"]
    for name in ("tf", "tf_static", "speed_limit"):
        words += ["-r", f"/{name}:={name}"]
    node = rclpy.create_node("base", namespace="/robot1", context=ros.context, cli_args=words)
    ros.executor.add_node(node)
    yield node
    ros.executor.remove_node(node)
    node.destroy_node()


@pytest.mark.parametrize("composed", ["false", "true"])
def test_so_does_a_base_in_its_parents_namespace(ros, launch, robot1, tmp_path, composed):
    site, base = mobile_site(robot1), MobileBase(robot1)
    file = parent(tmp_path, "mobile_base.launch.py")
    bringup = launch(file, "camera:=realsense", f"composed:={composed}")
    runs_then_stops_for_the_person(ros, "/robot1", site, [base])
    assert ros.node.count_publishers("/robot1/speed_limit") == 1
    assert ros.node.count_publishers("/robot1/diagnostics") > 1
    assert ros.node.count_publishers("/diagnostics") == 0
    assert "unknown argument" not in bringup.output


def test_a_slip_ends_our_own_launch_but_only_warns_in_a_parent(ros, launch, tmp_path):
    ours = launch("rgbd_har", "skeletons.launch.py", "mode:=fast")
    assert ours.wait(START) == 1
    assert "did you mean 'model'" in ours.output
    theirs = launch(parent(tmp_path, "skeletons.launch.py"), "mode:=fast")
    ros.wait(lambda: "process started" in theirs.output, START)
    assert "did you mean 'model'" in theirs.output


def test_our_defaults_and_thread_limits_do_not_reach_the_parent(ros, launch, tmp_path):
    ros.env.pop("OMP_NUM_THREADS", None)
    bringup = launch(parent(tmp_path, "skeletons.launch.py"))
    ros.wait(lambda: "threads are" in bringup.output, START)
    assert "model is the parent's own" in bringup.output
    assert "threads are free" in bringup.output


def test_respawn_restarts_a_node_but_a_dead_supervisor_fails_the_launch(ros, launch):
    started = launch("rgbd_har", "skeletons.launch.py", "respawn:=true")

    def pids(node):
        return re.findall(rf"\[{node}-\d+\]: process started with pid \[(\d+)", started.output)

    ros.wait(lambda: pids("safety_supervisor"), START)
    psutil.Process(int(pids("dsd_featurizer")[0])).send_signal(signal.SIGPROF)
    ros.wait(lambda: len(pids("dsd_featurizer")) == 2)
    psutil.Process(int(pids("safety_supervisor")[0])).kill()
    assert started.wait(START) == 1
    assert not psutil.pid_exists(int(pids("dsd_featurizer")[1]))


def test_the_launch_testing_suite_passes(ros, tmp_path):
    pytest.importorskip("launch_testing")
    ros.env["ROS_LOG_DIR"] = str(tmp_path)
    suite = Path(__file__).with_name("replay_launch_suite.py")
    run = ros.run(sys.executable, "-m", "launch_testing.launch_test", suite)
    assert run.wait(START) == 0, run.output
