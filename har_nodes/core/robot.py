"""The robot file: the robot's volume and motion, and where fixed cameras are.

The supervisor, the tracker and the visualizer read the same file, so the volume that is cut out
of the depth image is the one that people are kept away from.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from har_nodes.core.errors import InputError, suggest
from har_nodes.core.files import read_yaml
from har_nodes.core.frames import Array
from har_nodes.core.limits import MAX_CAMERAS
from har_nodes.core.settings import Settings, setting
from har_nodes.core.shapes import Posed, Shape, Volume
from har_nodes.core.transforms import MissingTransform, Transforms, from_rpy
from har_nodes.core.urdf import is_urdf_topic, read_urdf, urdf_shapes

MAX_SHAPES = 256
#: Those of `ros/adapters`, named here too so that a slip shows wherever the file is read.
ADAPTER_NAMES = ("twist_mux", "nav2", "ros2_control", "universal_robots", "plc", "modbus")
_PASSED_ON = ("adapters", "zones", "rules")
_UPRIGHT_FRAMES = ("world", "map", "odom")  # by REP 105, their z points up

#: An optical frame (x right, y down, z forward) in the camera's body (x forward, y left, z up).
OPTICAL = from_rpy((0, 0, 0), (-np.pi / 2, 0, -np.pi / 2))


@dataclass(frozen=True)
class Mount(Posed):
    """One of the cell's cameras. With no turn it looks along x, level."""

    at: tuple[float, ...] = setting((), "Its place in that frame, in metres, if that is known.")
    camera: str = setting("", "The frame id of the camera's images.")
    name: str = setting("", "Its namespace, and its name in messages; if not set, its frame id.")
    preset: str = setting("", "Its driver's preset, such as realsense, or a preset's file.")
    depth_topic: str = setting("", "Its depth images, in place of the preset's.")
    color_topic: str = setting("", "Its colour images, in place of the preset's.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.camera:
            raise InputError("camera is missing: the frame id of its images")
        if self.name and not re.fullmatch(r"[A-Za-z]\w*", self.name, re.ASCII):
            raise InputError(f"name '{self.name}' must be letters, digits and _, such as left")

    @property
    def label(self) -> str:
        return self.name or self.camera

    @property
    def has_source(self) -> bool:
        """Whether it says where its images come from."""
        return bool(self.preset or self.depth_topic)

    @property
    def needs_pose(self) -> bool:
        """Whether /tf or `har calibrate` must place it. With no topics, no `at` is the origin."""
        return not self.at and (self.has_source or bool(self.color_topic))


@dataclass(frozen=True)
class Motion(Settings):
    """The numbers in a robot file. Zero means that one has not been set."""

    top_speed: float = setting(0.0, "Of the robot's fastest point, in m/s.", (0, 20))
    stopping_time: float = setting(
        0.0, "Seconds from a stop command to rest, at top speed and full load.", (0, 20)
    )
    stopping_distance: float = setting(
        0.0, "Metres covered in that time; if not set, top_speed × stopping_time.", (0, 50)
    )
    position_error: float = setting(0.02, "Of the robot's own volume, in metres.", (0, 2))
    fixed_frame: str = setting("", "A tf frame that stays put; if not set, the root of the tree.")


@dataclass
class Robot:
    """What a robot file says. `Robot()` is a robot of which nothing is known."""

    motion: Motion = field(default_factory=Motion)
    volume: tuple[Shape, ...] = ()
    keep_out: tuple[Shape, ...] = ()
    cameras: tuple[Mount, ...] = ()
    adapters: Mapping[str, Any] = field(default_factory=dict)  # the supervisor checks the settings
    zones: Any = None  # these two as the file has them; the supervisor checks them too
    rules: Any = None
    urdf_topic: str = ""  # whose messages go to `describe`
    awaited: str = ""  # why that topic has given no volume yet

    def __post_init__(self) -> None:
        self._listed = self.volume  # the file's own shapes, to which each description is added

    def describe(self, urdf: str) -> None:
        """Take the text of `urdf_topic`. While it cannot be used, nothing can be placed."""
        self.volume, self.awaited = self._listed, f"{self.urdf_topic} could not be read"
        try:
            self.volume += urdf_shapes(urdf, self.urdf_topic)
            self.awaited = ""
        except InputError as error:
            self.awaited = str(error)

    @property
    def unset(self) -> list[str]:
        """The keys that have no default and were not given."""
        motion = self.motion
        given = {
            "volume": self.volume or self.urdf_topic,
            "top_speed": motion.top_speed,
            "stopping_time": motion.stopping_time,
        }
        return [key for key, value in given.items() if not value]

    def transforms(self) -> Transforms:
        """A new buffer that already knows the fixed cameras."""
        transforms = Transforms()
        for mount in self.cameras:
            if not mount.needs_pose:
                transforms.mount(mount.frame, mount.camera, mount.pose @ OPTICAL)
        return transforms

    def place(self, transforms: Transforms, frame_id: str, stamp: int) -> Volume:
        """The robot's volume in `frame_id` at `stamp`. Raises `MissingTransform`.

        If its pose is stale, the volume is padded by as far as the robot can have moved since.
        """
        self._check_known(transforms, frame_id)
        volume = Volume.of(self.volume, transforms, frame_id, stamp)
        frames = {shape.frame for shape in self.volume}
        age = max((transforms.age(frame_id, frame, stamp) for frame in frames), default=0.0)
        return replace(volume, radii=volume.radii + self.motion.top_speed * age) if age else volume

    def fixed_frame(self, transforms: Transforms, camera: str) -> str:
        """The frame that stays put, in which people and free space are remembered."""
        self._check_known(transforms, camera)
        return self.motion.fixed_frame or transforms.root(camera)

    def is_upright(self, transforms: Transforms, camera: str) -> bool:
        """Whether the fixed frame's z points up. A driver's own root frame is tilted with it."""
        fixed = self.fixed_frame(transforms, camera)
        named = fixed in _UPRIGHT_FRAMES or fixed == self.motion.fixed_frame or self.cameras
        return bool(named) and fixed != camera and "optical" not in fixed

    def camera_pose(self, transforms: Transforms, camera: str, stamp: int) -> Array | None:
        """The camera's pose (4, 4) in the fixed frame; None unless that frame's z points up."""
        if not self.is_upright(transforms, camera):
            return None
        return transforms.lookup(self.fixed_frame(transforms, camera), camera, stamp)

    def _check_known(self, transforms: Transforms, camera: str) -> None:
        """Raise `MissingTransform` while the robot's volume or this camera's pose is lacking."""
        if self.awaited:
            raise MissingTransform(self.awaited)
        for mount in (each for each in self.cameras if each.needs_pose):
            root = transforms.root(mount.camera)
            if transforms.root(camera) == root != transforms.root(mount.frame):
                raise MissingTransform(
                    f"camera '{mount.label}' has no pose in '{mount.frame}': run `har calibrate`, "
                    "or give its `at` in the robot file, or publish it on /tf"
                )

    @property
    def sourced_cameras(self) -> dict[str, Mount]:
        """The cameras that say where their images come from, by name. A lone one has no name."""
        mounts = [each for each in self.cameras if each.has_source]
        if len(mounts) == 1:
            return {"": mounts[0]}
        return {each.name or re.sub(r"\W", "_", each.camera): each for each in mounts}


@dataclass(frozen=True, eq=False)
class Placement:
    """The robot, its zones and the floor at one instant, in a camera's frame."""

    robot: Volume
    keep_out: Volume
    zones: Mapping[str, Volume]  # the named ones that are switched on
    floor: Array  # (4,): a point's height is floor @ (x, y, z, 1)

    @classmethod
    def of(
        cls,
        robot: Robot,
        transforms: Transforms,
        frame_id: str,
        stamp: int,
        floor: Array | None = None,
        zones: Mapping[str, tuple[Shape, ...]] | None = None,
    ) -> "Placement":
        """With no measured `floor`, it is z = 0 in the fixed frame. Raises `MissingTransform`."""
        if floor is None:
            floor = transforms.lookup(robot.fixed_frame(transforms, frame_id), frame_id, stamp)[2]
        where = transforms, frame_id, stamp
        named = {name: Volume.of(shapes, *where) for name, shapes in (zones or {}).items()}
        return cls(robot.place(*where), Volume.of(robot.keep_out, *where), named, floor)


P = TypeVar("P", bound=Posed)


def _check_cameras(cameras: tuple[Mount, ...], path: str | Path) -> None:
    if sum(each.has_source for each in cameras) > MAX_CAMERAS:
        raise InputError(f"{path}: a cell has at most {MAX_CAMERAS} cameras")
    for key, what in (("camera", "frame id"), ("name", "name"), ("depth_topic", "depth_topic")):
        values = [getattr(each, key) for each in cameras if getattr(each, key)]
        if twice := next((value for value in values if values.count(value) > 1), None):
            raise InputError(f"{path}: two cameras have the {what} '{twice}'; each needs its own")


def read_robot(path: str | Path) -> Robot:
    """The robot in a YAML file; an empty path gives `Robot()`."""
    if not path:
        return Robot()
    content = read_yaml(Path(path).expanduser())
    known = [*dict(Motion.specs()), "urdf", "volume", "keep_out", "cameras", *_PASSED_ON]
    for key in content:
        if key not in known:
            raise InputError(f"{path}: unknown key '{key}': {suggest(str(key), known)}")

    def entries(key: str, kind: type[P]) -> tuple[P, ...]:
        return kind.parse_each(content.pop(key, None), f"{path}: {key}", MAX_SHAPES)

    volume, keep_out = entries("volume", Shape), entries("keep_out", Shape)
    cameras = entries("cameras", Mount)
    _check_cameras(cameras, path)
    adapters = content.pop("adapters", None) or {}
    if not isinstance(adapters, dict):
        raise InputError(f"{path}: adapters must be lines of the form 'name: {{settings}}'")
    for name in adapters:
        if name not in ADAPTER_NAMES:
            raise InputError(
                f"{path}: unknown adapter '{name}': {suggest(str(name), ADAPTER_NAMES)}"
            )
    zones, rules, urdf = (content.pop(key, None) for key in ("zones", "rules", "urdf"))
    robot = Robot(Motion.parse(content, path), volume, keep_out, cameras, adapters, zones, rules)
    if not isinstance(urdf, str | None):
        raise InputError(f"{path}: urdf must be a file, or a topic such as /robot_description")
    if urdf and is_urdf_topic(urdf):
        return replace(robot, urdf_topic=urdf, awaited=f"no robot description on {urdf} yet")
    if urdf:
        return replace(robot, volume=volume + read_urdf(urdf, Path(path).expanduser().parent))
    return robot
