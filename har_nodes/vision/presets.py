"""What is known about each camera driver, from `config/cameras`, and how drivers name topics."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from har_nodes.core.errors import InputError, suggest
from har_nodes.core.files import read_yaml, resource
from har_nodes.core.frames import Array
from har_nodes.core.settings import Settings, setting
from har_nodes.core.transforms import from_rpy

NONE = "none"  # as a topic: do without it


@dataclass(frozen=True)
class Preset(Settings):
    """A file in `config/cameras`. The defaults are the topics of the bags that we write."""

    start: str = setting("", "The command that starts the driver as this preset expects it.")
    depth_topic: str = setting("/camera/depth/image_raw", "Depth images.")
    color_topic: str = setting("/camera/color/image_raw", "Colour images.")
    body_topic: str = setting("", "The driver's body tracking, if it has any.")
    color_from_depth: tuple = setting(
        (), "The depth camera in the colour camera's frame, if /tf_static lacks it: x, y, z in "
        "metres, then roll, pitch and yaw in degrees.",
    )  # fmt: skip

    def __post_init__(self) -> None:
        super().__post_init__()
        pose = self.color_from_depth
        if len(pose) not in (0, 6) or not all(
            type(each) in (int, float) and abs(each) <= 360 for each in pose
        ):
            raise InputError("color_from_depth must be six numbers: x, y, z, roll, pitch, yaw")

    @property
    def extrinsics(self) -> Array | None:
        pose = self.color_from_depth
        return from_rpy(pose[:3], np.radians(pose[3:])) if pose else None


def shipped(folder: str) -> list[str]:
    """The names of the files in `config/<folder>`."""
    return sorted(file.stem for file in resource(f"config/{folder}").glob("*.yaml"))


def find_config(folder: str, name: str, what: str) -> Path:
    """The file for a name in `config/<folder>`, or for the path of a user's own."""
    if name.endswith((".yaml", ".yml")):
        return Path(name).expanduser()
    if name not in shipped(folder):
        raise InputError(f"no {what} '{name}': {suggest(name, shipped(folder))}")
    return resource(f"config/{folder}/{name}.yaml")


def load_preset(name: str) -> Preset:
    if not name:
        return Preset()
    path = find_config("cameras", name, "camera preset")
    return Preset.parse(read_yaml(path), path)


def base_topic(topic: str) -> str:
    """An image topic without its `image_transport` suffix."""
    return re.sub(r"/compressed(Depth)?$", "", topic)


def info_topic(topic: str) -> str:
    """Where a driver puts an image topic's camera info."""
    return re.sub(r"[^/]*$", "camera_info", base_topic(topic), count=1)


def is_rectified(topic: str) -> bool:
    return "_rect" in base_topic(topic).rpartition("/")[2]


def preset_for(depth: str) -> Preset:
    """The preset with this depth topic, for a bag whose driver nobody has named."""
    presets = (load_preset(name) for name in shipped("cameras"))
    return next((each for each in presets if each.depth_topic == base_topic(depth)), Preset())
