"""The robot in a bag: its transforms and its description."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from typing import TYPE_CHECKING

from har_nodes.core.errors import InputError
from har_nodes.core.frames import Array
from har_nodes.core.robot import Robot
from har_nodes.core.transforms import Transforms
from har_nodes.messages.frames import encode_time

if TYPE_CHECKING:  # `rosbags` is slow to import, and a skeleton file does not need it
    from har_nodes.recordings.bags import Bag, BagWriter

log = logging.getLogger(__name__)

TRANSFORMS = "tf2_msgs/msg/TFMessage"


def transform_topics(bag: Bag, static: bool) -> list[str]:
    """The bag's /tf_static or its /tf, also where they are in a robot's namespace."""
    return [name for name in bag.of_type(TRANSFORMS) if name.endswith("tf_static") == static]


def static_transforms(bag: Bag, known: Transforms | None = None) -> Transforms:
    """The bag's /tf_static, added to those already `known`."""
    transforms = known or Transforms()
    for _, _, message in bag.messages(transform_topics(bag, static=True)):
        for each in message.transforms:
            try:
                transforms.add(each, static=True)
            except InputError as error:
                log.warning("%s: %s", bag.path, error)
    return transforms


def describe_robot(bag: Bag, robot: Robot) -> None:
    """Give `robot` the recorded URDF, if its file names a topic for that."""
    if (topic := "/" + robot.urdf_topic.lstrip("/")) in bag.of_type("std_msgs/msg/String"):
        _, _, urdf = next(bag.messages([topic]))
        robot.describe(urdf.data)


def add_transforms(bag: BagWriter, stamp: int, links: Iterable[tuple[str, str, Array]]) -> None:
    """Write one message on /tf. A link is a parent, a child and the child's pose (4, 4)."""
    from scipy.spatial.transform import Rotation

    def geometry(kind: str, values: Array) -> object:
        fields = dict(zip("xyzw", values.tolist(), strict=False))
        return bag.new(f"geometry_msgs/msg/{kind}", **fields)

    time = encode_time(stamp, bag.new)
    transforms = [
        bag.new(
            "geometry_msgs/msg/TransformStamped",
            header=bag.new("std_msgs/msg/Header", stamp=time, frame_id=parent),
            child_frame_id=child,
            transform=bag.new(
                "geometry_msgs/msg/Transform",
                translation=geometry("Vector3", pose[:3, 3]),
                rotation=geometry("Quaternion", Rotation.from_matrix(pose[:3, :3]).as_quat()),
            ),
        )
        for parent, child, pose in links
    ]
    if transforms:
        bag.write("/tf", stamp, bag.new(TRANSFORMS, transforms=transforms))
