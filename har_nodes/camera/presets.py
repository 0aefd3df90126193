"""What is known about each camera driver, from `config/cameras`."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from har_nodes.camera.topics import (
    BODY,
    COLOR,
    COLOR_INFO,
    DEPTH,
    DEPTH_INFO,
    NONE,
    base_topic,
    info_topic,
)
from har_nodes.core.errors import InputError
from har_nodes.core.files import read_yaml
from har_nodes.core.frames import Array
from har_nodes.core.named_files import find_config, shipped
from har_nodes.core.robot import Mount
from har_nodes.core.settings import Settings, setting
from har_nodes.core.transforms import from_rpy

GENERIC = "generic"  # the topics of the bags that we write


def depth_unit_setting() -> float:
    """The `depth_unit` field, which is also a launch argument."""
    return setting(
        0.0,
        "Metres per stored unit of depth, such as 0.00025. "
        "0 is the standard: millimetres in integers, metres in floats.",
        (0, 1),
    )


@dataclass(frozen=True)
class CameraTopics(Settings):
    """What a camera gives, live or in a bag. What is left empty is the preset's, or is found."""

    depth_topic: str = setting(
        "", "The depth images, or 'none'. Empty is the preset's, or a bag's only ones."
    )
    color_topic: str = setting("", "The colour images, or 'none'. Empty is as for depth_topic.")
    body_topic: str = setting("", "The body tracking, or 'none'. Empty is as for depth_topic.")
    depth_unit: float = depth_unit_setting()


@dataclass(frozen=True)
class DriverTopics(CameraTopics):
    """A bag shows which camera info goes with its images, but a driver may have to be told."""

    depth_info_topic: str = setting("", "Depth's camera info, if it is not beside the images.")
    color_info_topic: str = setting("", "Colour's camera info, if it is not beside the images.")


@dataclass(frozen=True)
class Preset(DriverTopics):
    """A file in `config/cameras`."""

    start: str = setting("", "The command that starts the driver as this preset expects it.")
    joint_map: str = setting("azure_kinect", "The body tracker's joint map: a name or a file.")
    color_from_depth: tuple = setting(
        (), "The depth camera in the colour camera's frame: x, y, z, roll, pitch, yaw."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        pose = self.color_from_depth
        if len(pose) not in (0, 6) or not all(
            type(each) in (int, float) and abs(each) <= limit
            for each, limit in zip(pose, (1, 1, 1, 360, 360, 360), strict=False)
        ):
            raise InputError("color_from_depth must be x, y, z (m) and roll, pitch, yaw (degrees)")

    @property
    def extrinsics(self) -> Array | None:
        pose = self.color_from_depth
        return from_rpy(pose[:3], np.radians(pose[3:])) if pose else None

    @property
    def topics(self) -> dict[str, str]:
        """The topic of each role that is in use. Colour is of no use without depth."""
        topics = {} if self.body_topic in ("", NONE) else {BODY: self.body_topic}
        for role, info_role, images, info in (
            (DEPTH, DEPTH_INFO, self.depth_topic, self.depth_info_topic),
            (COLOR, COLOR_INFO, self.color_topic, self.color_info_topic),
        ):
            if images in ("", NONE):
                break
            topics |= {role: images, info_role: info or info_topic(images)}
        return topics


def load_preset(name: str) -> Preset:
    path = find_config("cameras", name or GENERIC, "camera preset")
    return Preset.parse(read_yaml(path), path)


def preset_of(mount: Mount, fallback: str = "") -> Preset:
    """What a robot file's camera gives: its preset, or else `fallback`, with its own topics.

    With neither preset, one that names its depth has only the topics that it names.
    """
    name = mount.preset or fallback
    preset = Preset() if mount.depth_topic and not name else load_preset(name)
    return replace(
        preset,
        depth_topic=mount.depth_topic or preset.depth_topic,
        color_topic=mount.color_topic or preset.color_topic or NONE,
    )


@cache
def _shipped_topics() -> dict[str, dict[str, str]]:
    """Read once, since a bridge whose camera is silent asks twice a second."""
    return {name: load_preset(name).topics for name in shipped("cameras")}


def best_preset(topics: Collection[str]) -> str | None:
    """The preset whose depth topic is among these, and which fits the others best."""
    there = {base_topic(topic) for topic in topics}
    scores = {}
    for name, wanted in _shipped_topics().items():
        if wanted[DEPTH] in there:
            found = sum(topic in there for topic in wanted.values())
            # Where the topics alone cannot tell two drivers apart, claim neither.
            scores[name] = (found, found == len(wanted), name == GENERIC)
    return max(scores, key=scores.__getitem__, default=None)
