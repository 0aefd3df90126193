"""A whole cell: a simulated camera, every node in a process of its own, and stand-in robots."""

import os
import signal
import sys
import warnings
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from unittest.mock import patch

import psutil
import rclpy
from std_msgs.msg import String
from std_srvs.srv import Trigger

from har_nodes.incidents.settings import RECORDER
from har_nodes.ros.launch.plan import SUPERVISOR, Pipeline, live
from har_nodes.ros.runtime.fastdds import avoid_shared_memory
from har_nodes.ros.topics.base import LATCHED
from rgbd_har.msg import SafetyState
from support import camera_process
from support.robots import ALL_ADAPTERS, Robots
from support.ros import Graph
from support.safety import CAMERA, write_robot

#: The robot stands behind the camera, so that nobody in view is near enough to slow it.
ROBOT = {
    "volume": [{"frame": "world", "at": [-2.0, 0, 0.7], "radius": 0.5}],
    "cameras": [{"camera": CAMERA, "frame": "world", "at": [0, 0, 1.5], "rpy_degrees": [0, 10, 0]}],
    "adapters": ALL_ADAPTERS,
}


def start_camera(ros, scene):
    path = f"PYTHONPATH={os.pathsep.join(sys.path)}"
    return ros.run("env", path, sys.executable, "-m", camera_process.__name__, scene)


@contextmanager
def prompt_graph():
    """A graph whose client, like the supervisor, is never held up by shared memory.

    For timing only: Fast DDS reads a profile once, so this must be its process's first graph.
    """
    init = rclpy.init
    with patch("rclpy.init", lambda **options: avoid_shared_memory() or init(**options)):
        graph = Graph()
    with closing(graph):
        yield graph


class Cell:
    """`settings` are the supervisor's. `faults` maps each name to a context that holds it."""

    def __init__(self, ros, folder, scene, **settings):
        pipeline = Pipeline(camera="generic", robot_file=str(write_robot(folder, **ROBOT)))
        self.ros, self.robots, self.camera = ros, Robots(ros.node), start_camera(ros, scene)
        self._fault = ros.node.create_publisher(String, camera_process.FAULT_TOPIC, LATCHED)
        self.state = SafetyState()
        ros.node.create_subscription(
            SafetyState, "safety/state", partial(setattr, self, "state"), 100
        )
        self._commands, self.nodes = {}, {}
        self.faults = {name: partial(self._break_camera, name) for name in camera_process.FAULTS}
        for spec in live(pipeline):
            name = spec.executable
            spec.parameters.update(settings if name == SUPERVISOR else {})
            self._commands[name] = [name, *pipeline.ros_arguments(), *spec.ros_arguments()]
            self.nodes[name] = ros.run(*self._commands[name])
            if name == RECORDER:  # the robot runs on without it
                continue
            self.faults[f"freeze {name}"] = partial(self._freeze, name)
            self.faults[f"kill {name}"] = partial(self._kill, name)
        self.confirm_empty()

    def confirm_empty(self):
        """As the operator does once. Those who pace about are too far off to be in the way."""
        self.ros.wait(lambda: self.ros.call(Trigger, "safety/confirm_empty").success)

    def stopped(self, fault):
        """Whether every robot stands that can: with no supervisor, only those with a watchdog."""
        dead = fault.endswith(SUPERVISOR)
        return self.robots.stopped_by_watchdogs() if dead else self.robots.stopped()

    def restart(self):
        for name in self.nodes:
            with self._kill(name):
                pass

    def respawn_hung_nodes(self):
        """As `respawn:=true` does, since Fast DDS can hang a node whose peer is killed."""
        for name, node in self.nodes.items():
            if name != SUPERVISOR and node.poll() == -signal.SIGPROF:
                warnings.warn(f"{name} hung, and is started again:\n{node.output}", stacklevel=1)
                self.nodes[name] = self.ros.run(*self._commands[name])

    @contextmanager
    def _break_camera(self, fault):
        self._fault.publish(String(data=fault))
        yield
        self._fault.publish(String())

    @contextmanager
    def _freeze(self, name):
        self.nodes[name].send_signal(signal.SIGSTOP)
        yield
        self.nodes[name].send_signal(signal.SIGCONT)

    @contextmanager
    def _kill(self, name):
        held = [Path(each.path) for each in psutil.Process(self.nodes[name].pid).open_files()]
        self.nodes[name].kill()
        yield
        self.nodes[name].wait()
        # Fast DDS leaves a killed process's shared memory, beside a lock file that it held.
        for lock in held:
            if lock.match("/dev/shm/fast*_el") and "port" not in lock.name:
                lock.with_name(lock.name.removesuffix("_el")).unlink(missing_ok=True)
                lock.unlink(missing_ok=True)
        self.nodes[name] = self.ros.run(*self._commands[name])
