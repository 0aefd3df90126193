"""Feeds a buffer of transforms from /tf and /tf_static."""

import re
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import String

from har_nodes.core.errors import InputError
from har_nodes.core.robot import Robot
from har_nodes.core.transforms import Transforms
from har_nodes.ros.runtime.node import HarNode
from har_nodes.ros.topics.base import LATCHED

TF_TOPIC = "/tf"
_OWN_FRAMES = re.compile(r"_har\d+$")  # of the people that we publish; they would pile up here


def follow_transforms(node: HarNode, robot: Robot) -> Transforms:
    """A buffer that knows the robot file's cameras and stays up to date while `node` spins.

    Hearing /tf costs CPU time, so it is heard only if the robot file names a frame. If its `urdf`
    is a topic, `robot` is kept up to date too.
    """
    transforms = robot.transforms()
    listen_description(node, robot)
    shapes = robot.volume or robot.urdf_topic or robot.keep_out or robot.zones
    if shapes or robot.cameras or robot.motion.fixed_frame:
        node.listen_with(
            TF_TOPIC,
            lambda heard: _take(node, transforms, *heard),
            lambda _: listen_transforms(node, transforms),
            optional=True,
        )
    return transforms


def listen_description(node: Node, robot: Robot) -> None:
    """Give `robot` each URDF that comes, if its file names a topic for that."""
    if topic := robot.urdf_topic:
        node.create_subscription(String, topic, lambda urdf: robot.describe(urdf.data), LATCHED)


def listen_transforms(node: Node, transforms: Transforms, moving: bool = True) -> None:
    """Add what comes on /tf_static and, if `moving`, on /tf."""
    from tf2_msgs.msg import TFMessage

    take = partial(_take, node, transforms)
    latched = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    node.create_subscription(TFMessage, "/tf_static", partial(take, True), latched)
    if moving:
        node.create_subscription(TFMessage, TF_TOPIC, partial(take, False), 100)


def _take(node: Node, transforms: Transforms, static: bool, message: Any) -> None:
    for transform in message.transforms:
        if _OWN_FRAMES.search(transform.child_frame_id):
            continue
        try:
            transforms.add(transform, static)
        except InputError as error:
            node.get_logger().warning(str(error), throttle_duration_sec=5.0)
