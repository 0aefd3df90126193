"""Watches the velocity commands that go into twist_mux, to tell whether they keep a speed limit.

Nav2's limit does not bind turns on the spot, recoveries or docking, and no joystick knows of it.
"""

import math
import time
from collections.abc import Callable
from typing import Any

from rclpy.node import Node

from har_nodes.core.shapes import Shape
from har_nodes.ros.adapters.base import MONITOR_QOS, interface

TWIST, TWIST_STAMPED = "geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped"

_COMMAND_LIFETIME = 0.5  # seconds for which an input's last command counts


def footprint_radius(volume: tuple[Shape, ...]) -> float:
    """Metres from the axis of a turn to the farthest point, or inf if the shapes cannot tell."""
    if len({shape.frame for shape in volume}) != 1:
        return math.inf
    return max(
        math.hypot(*shape.at[:2])
        + math.hypot(*(shape.size if any(shape.rpy_degrees[:2]) else shape.size[:2])) / 2
        + shape.radius
        for shape in volume
    )


class MuxInputs:
    """`on_command` is called after each command. `stop_topic` is the supervisor's own input."""

    def __init__(
        self, node: Node, stop_topic: str, radius: float, on_command: Callable[[], None]
    ) -> None:
        self.problem = ""
        self._node, self._stop_topic = node, stop_topic
        self._radius, self._on_command = radius, on_command
        self._found = False
        self._watched: dict[str, tuple[str, object]] = {}  # each topic's type and subscription
        self._commands: dict[str, tuple[float, float]] = {}  # each topic's last time and speed

    @property
    def speed(self) -> float:
        """Of the robot's fastest point under the fastest input, in m/s; inf if it is not known."""
        since = time.monotonic() - _COMMAND_LIFETIME
        speeds = [speed for heard, speed in self._commands.values() if heard > since]
        return max(speeds, default=0.0) if self._found else math.inf

    def discover(self) -> None:
        """Follow every velocity topic of the node that subscribes to the supervisor's input."""
        node, self._found = self._node, False
        inputs: dict[str, str] = {}
        for each in node.get_subscriptions_info_by_topic(self._stop_topic):
            name = each.node_name, each.node_namespace
            if name not in node.get_node_names_and_namespaces():
                continue  # its subscription was discovered before its name
            # A recorder subscribes too, but it publishes no velocity.
            if _velocity_topics(node.get_publisher_names_and_types_by_node(*name)):
                inputs |= _velocity_topics(node.get_subscriber_names_and_types_by_node(*name))
                self._found = True
        inputs.pop(self._stop_topic, None)
        for topic, kind in inputs.items():
            self._watch(topic, kind)
        self.problem = "; ".join(
            f"{each.node_name} publishes {each.topic_type} on {topic}, but twist_mux takes {kind}: "
            f"set its use_stamped to {str(kind == TWIST).lower()}"
            for topic, kind in inputs.items()
            for each in node.get_publishers_info_by_topic(topic)
            if each.topic_type != kind
        )

    def _watch(self, topic: str, kind: str) -> None:
        watched, subscription = self._watched.get(topic, ("", None))
        if watched != kind:
            if subscription:
                self._node.destroy_subscription(subscription)
            subscription = self._node.create_subscription(
                interface(kind), topic, lambda message: self._receive(topic, message), MONITOR_QOS
            )
            self._watched[topic] = kind, subscription

    def _receive(self, topic: str, message: Any) -> None:
        twist = getattr(message, "twist", message)
        sweep = abs(twist.angular.z) * self._radius if twist.angular.z else 0.0
        speed = math.hypot(twist.linear.x, twist.linear.y) + sweep
        self._commands[topic] = time.monotonic(), math.inf if math.isnan(speed) else speed
        self._on_command()


def _velocity_topics(topics: list[tuple[str, list[str]]]) -> dict[str, str]:
    return {
        topic: kind for topic, kinds in topics for kind in kinds if kind in (TWIST, TWIST_STAMPED)
    }
