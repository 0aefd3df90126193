"""A simulated camera driver: `python -m support.camera_process pacing|traffic|empty [PRESET]`.

It has the topics, frames and /tf_static tree of the preset's driver or, with no preset, the generic
topics and the simulator's frame under `camera_link`. It stamps frames with the time of
day, until one of `FAULTS` is named on `FAULT_TOPIC`.
"""

import math
import os
import sys
from contextlib import suppress
from dataclasses import replace
from itertools import count, cycle, islice

import rclpy
from rclpy.executors import ExternalShutdownException
from std_msgs.msg import String

from har_nodes.camera.assembler import encode_image, encode_info
from har_nodes.camera.topics import info_topic
from har_nodes.ros.runtime.fastdds import enlarge_shared_memory
from har_nodes.ros.topics.base import LATCHED, new
from har_nodes.simulation import scripts
from har_nodes.simulation.actor import Actor
from har_nodes.simulation.camera import Sensor, film
from har_nodes.simulation.scene import FRAME_ID, Scene
from support.cameras import DRIVERS, Driver, lens_links
from support.silhouettes import remeasured

SENSOR = Sensor(width=320, height=240, rate=float(os.environ.get("CAMERA_RATE", 15)))
GENERIC = Driver(depth_frame=FRAME_ID, links=lens_links("camera_link", "camera_frame", FRAME_ID))
FAULT_TOPIC = "/camera/fault"
FAULTS = CUT, BLANK, REPEAT, LOOP = (
    "cut the camera",
    "blank the depth",
    "repeat one frame",
    "loop the bag",
)


def pacing():
    """One person walks to and fro."""
    scene = Scene([Actor(1, (3.5, -0.8), 90).walk((3.5, 0.8))])
    frames = [shot.frame for shot in film(scene, SENSOR)]
    return cycle([remeasured(frame, n) for n, frame in enumerate(frames + frames[-2:0:-1])])


def traffic():
    return (shot.frame for shot in film(scripts.traffic(math.inf, per_hour=400), SENSOR))


def empty():
    [shot] = islice(film(Scene([], seconds=1), SENSOR), 1)
    return (remeasured(shot.frame, n) for n in count())


class SimulatedDriver:
    def __init__(self, node, frames, driver):
        self._node, self._frames, self._driver, self._publishers = node, frames, driver, {}
        for topic, message in driver.static(new):
            node.create_publisher(type(message), topic, LATCHED).publish(message)
        self._fault, self._next, self._last = "", next(frames), None
        node.create_subscription(String, FAULT_TOPIC, self._break, LATCHED)
        node.create_timer(1 / SENSOR.rate, self._tick)

    def _break(self, message):
        self._fault = message.data

    def _tick(self):
        frame, stamp = self._next, self._node.get_clock().now().nanoseconds
        if self._fault == REPEAT:
            frame, stamp = self._last
        elif self._fault == LOOP:
            stamp -= 20 * 10**9
        self._last = frame, stamp
        depth = 0 * frame.depth if self._fault == BLANK else frame.depth
        if self._fault != CUT:
            driver = self._driver
            frame = replace(frame, stamp=stamp, frame_id=driver.depth_frame)
            for topic in dict.fromkeys(map(info_topic, (driver.depth_topic, driver.color_topic))):
                self._publish(topic, encode_info(frame, new))
            self._publish(driver.color_topic, encode_image(frame, frame.color, new))
            self._publish(driver.depth_topic, driver.depth_image(new, depth, stamp))
        self._next = next(self._frames)

    def _publish(self, topic, message):
        if topic not in self._publishers:
            self._publishers[topic] = self._node.create_publisher(type(message), topic, 5)
        self._publishers[topic].publish(message)


if __name__ == "__main__":
    enlarge_shared_memory()  # as the docs advise for a driver
    rclpy.init()
    node = rclpy.create_node("camera")
    scene = {"pacing": pacing, "traffic": traffic, "empty": empty}[sys.argv[1]]
    SimulatedDriver(node, scene(), DRIVERS[sys.argv[2]] if sys.argv[2:] else GENERIC)
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node)
