"""A whole cell: a simulated camera, every node in a process of its own, and stand-in robots."""

import signal
from contextlib import contextmanager
from functools import partial
from itertools import cycle
from pathlib import Path

import psutil

from har_nodes.recordings.messages import encode_time
from har_nodes.recordings.rgbd_messages import encode_image, encode_info
from har_nodes.ros.channels import new
from har_nodes.ros.pipeline import SUPERVISOR, Pipeline, live
from har_nodes.simulation.actor import Actor
from har_nodes.simulation.camera import Sensor, film
from har_nodes.simulation.scene import Scene
from rgbd_har.msg import SafetyState
from support.robots import ALL_ADAPTERS, Robots
from support.safety import CAMERA, write_robot

SENSOR = Sensor(width=320, height=240, rate=15)
#: The robot stands behind the camera, so that nobody in view is near enough to slow it.
ROBOT = {
    "volume": [{"frame": "world", "at": [-2.0, 0, 0.7], "radius": 0.5}],
    "cameras": [{"camera": CAMERA, "frame": "world", "at": [0, 0, 1.5], "rpy_degrees": [0, 10, 0]}],
    "adapters": ALL_ADAPTERS,
}


def pacing():
    """Endless frames of one person who walks to and fro."""
    scene = Scene([Actor(1, (3.5, -0.8), 90).walk((3.5, 0.8))])
    frames = [shot.frame for shot in film(scene, SENSOR)]
    return cycle(frames + frames[-2:0:-1])


class Camera:
    """Publishes `frames` with the time of day, unless a `fault` is set."""

    FAULTS = ("cut the camera", "blank the depth", "repeat one frame", "loop the bag")

    def __init__(self, ros, frames):
        self.fault, self.ticks = None, 0
        self._node, self._frames, self._publishers = ros.node, frames, {}
        self._next, self._last = next(frames), None
        self.timer = ros.node.create_timer(1 / SENSOR.rate, self._tick)

    def _tick(self):
        frame, stamp = self._next, self._node.get_clock().now().nanoseconds
        if self.fault == "repeat one frame":
            frame, stamp = self._last
        elif self.fault == "loop the bag":
            stamp -= 20 * 10**9
        self._last = frame, stamp
        depth = 0 * frame.depth if self.fault == "blank the depth" else frame.depth
        if self.fault != "cut the camera":
            self._publish("/camera/depth/camera_info", encode_info(frame, new), stamp)
            self._publish("/camera/color/camera_info", encode_info(frame, new), stamp)
            self._publish("/camera/color/image_raw", encode_image(frame, frame.color, new), stamp)
            self._publish("/camera/depth/image_raw", encode_image(frame, depth, new), stamp)
        self.ticks += 1
        self._next = next(self._frames)

    def _publish(self, topic, message, stamp):
        if topic not in self._publishers:
            self._publishers[topic] = self._node.create_publisher(type(message), topic, 5)
        message.header.stamp = encode_time(stamp, new)
        self._publishers[topic].publish(message)


class Cell:
    """`settings` are the supervisor's. `faults` maps each name to a context that holds it."""

    def __init__(self, ros, folder, frames, **settings):
        pipeline = Pipeline(camera="generic", robot_file=str(write_robot(folder, **ROBOT)))
        self.ros, self.robots, self.camera = ros, Robots(ros.node), Camera(ros, frames)
        self.state = SafetyState()
        ros.node.create_subscription(
            SafetyState, "safety/state", partial(setattr, self, "state"), 100
        )
        self._commands, self.nodes = {}, {}
        self.faults = {name: partial(self._break_camera, name) for name in Camera.FAULTS}
        for spec in live(pipeline):
            name = spec.executable
            spec.parameters.update(settings if name == SUPERVISOR else {})
            self._commands[name] = [name, *pipeline.ros_arguments(), *spec.ros_arguments()]
            self.nodes[name] = ros.run(*self._commands[name])
            self.faults[f"freeze {name}"] = partial(self._freeze, name)
            self.faults[f"kill {name}"] = partial(self._kill, name)

    def stopped(self, fault):
        """Whether every robot stands that can: with no supervisor, only those with a watchdog."""
        dead = fault.endswith(SUPERVISOR)
        return self.robots.stopped_by_watchdogs() if dead else self.robots.stopped()

    @contextmanager
    def _break_camera(self, fault):
        self.camera.fault = fault
        yield
        self.camera.fault = None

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
