"""Which of a bag's topics hold depth, colour and body tracking, found by type and encoding."""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Protocol

from har_nodes.camera.presets import CameraTopics, best_preset, load_preset, preset_of
from har_nodes.camera.topics import (
    BODY,
    CAMERA_INFO,
    COLOR,
    COLOR_INFO,
    COMPRESSED_IMAGE,
    DEPTH,
    DEPTH_INFO,
    IMAGE,
    MARKER_ARRAY,
    NONE,
    TRANSPORTS,
    base_topic,
    info_topic,
)
from har_nodes.core.errors import InputError, suggest
from har_nodes.core.robot import Robot
from har_nodes.core.settings import setting
from har_nodes.messages.body_tracking import joint_markers
from har_nodes.skeleton.joint_maps import JointMap, load_joint_map

if TYPE_CHECKING:  # commands make their options from this file, whether or not they get a bag
    from har_nodes.recordings.bags import Bag


@dataclass(frozen=True)
class BagTopics(CameraTopics):
    """How to read a bag. A topic that is left empty is found in the bag."""

    skeleton_topic: str = setting("", "The SkeletonArray topic, in a bag that holds several.")
    joint_map: str = setting("azure_kinect", "The body tracker's joint map: a name or a file.")


class TopicSource(Protocol):
    """What finding topics needs of a bag. The doctor offers the same for a running graph."""

    @property
    def path(self) -> object: ...

    def of_type(self, *types: str) -> list[str]: ...

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, int, Any]]: ...


def camera_topics(
    robot: Robot, choice: BagTopics, recorded: Collection[str] | None = None
) -> dict[str, BagTopics]:
    """The topics of each of the robot file's cameras, by name, unless `choice` picks one camera.

    A lone camera has the name ''. `recorded` are a bag's topics, which may lack a preset's colour.
    """
    cameras = {}
    for name, mount in ({} if choice.depth_topic else robot.sourced_cameras).items():
        preset = preset_of(mount)
        color = preset.color_topic
        absent = recorded is not None and not any(topic.startswith(color) for topic in recorded)
        if absent and not mount.color_topic:
            color = NONE
        cameras[name] = replace(
            choice,
            depth_topic=preset.depth_topic,
            color_topic=choice.color_topic or color,
            depth_unit=choice.depth_unit or preset.depth_unit,
        )
    return cameras or {"": choice}


def pick(
    bag: TopicSource, role: str, chosen: str, candidates: list[str], of_type: list[str]
) -> str | None:
    """The topic that the user chose among all `of_type`, or else the only candidate."""
    if chosen == NONE:
        return None
    if chosen:
        for suffix in TRANSPORTS.get(role, ("",)):
            for name in of_type:
                if name.lstrip("/") == chosen.lstrip("/") + suffix:
                    return name
        hint = suggest(chosen, of_type) if of_type else "the bag has none of that type"
        raise InputError(f"{bag.path}: no {role} topic '{chosen}': {hint}")
    if len(candidates) > 1:
        raise InputError(
            f"{bag.path}: several {role} topics: {', '.join(candidates)}; "
            f"pick one with --{role}-topic"
        )
    return candidates[0] if candidates else None


def find_images(bag: TopicSource, choice: BagTopics, color: bool = True) -> dict[str, str]:
    """The topic of each role that the bag can fill. With no depth, none counts."""
    images = {name: _first(bag, name) for name in bag.of_type(IMAGE, COMPRESSED_IMAGE)}
    found: dict[str, str] = {}
    for role, info_role, chosen in (
        (DEPTH, DEPTH_INFO, choice.depth_topic),
        (COLOR, COLOR_INFO, choice.color_topic if color else NONE),
    ):
        # One stream in several transports is one candidate, in the best of them.
        streams: dict[str, str] = {}
        for suffix in TRANSPORTS[role]:
            for name, image in images.items():
                if name == base_topic(name) + suffix and _role(name, image) == role:
                    streams.setdefault(base_topic(name), name)
        topic = pick(bag, role, chosen, _candidates(role, streams, images), list(images))
        if topic is None:
            break
        found[role] = topic
        if info := _info_of(bag, topic, images[topic], found.get(DEPTH_INFO)):
            found[info_role] = info
    return found


def find_bodies(bag: Bag, choice: BagTopics) -> str | None:
    """The topic of a body tracker's markers. Markers that are only drawings do not count."""
    arrays = bag.of_type(MARKER_ARRAY)
    joint_map = load_joint_map(choice.joint_map)
    candidates = [name for name in arrays if _holds_bodies(bag, name, joint_map)]
    return pick(bag, BODY, choice.body_topic, candidates, arrays)


def _candidates(role: str, streams: dict[str, str], images: Collection[str]) -> list[str]:
    """The topics of `streams`, or the one that a preset names if all are that same camera's.

    A driver offers its depth both aligned and not, say, and `ros2 bag record -a` takes both.
    """
    if len(streams) > 1 and (name := best_preset(images)):
        named = load_preset(name).topics
        namespace = posixpath.commonpath([named[DEPTH], named[COLOR]]).rstrip("/") + "/"
        # A further level of names would be another camera's.
        levels = named[role].count("/")
        if named[role] in streams and all(
            each.startswith(namespace) and each.count("/") == levels for each in streams
        ):
            return [streams[named[role]]]
    return sorted(streams.values())


def _holds_bodies(bag: Bag, topic: str, joint_map: JointMap) -> bool:
    for _, _, message in bag.messages([topic]):
        if markers := joint_markers(message):
            joints = {marker.id % joint_map.ids_per_body for marker in markers}
            needed = set().union(*joint_map.sources.values())
            return joints >= needed and not any(marker.points for marker in markers)
    return "body" in topic  # nobody ever came into view


def _role(topic: str, image: Any) -> str | None:
    from har_nodes.camera.images import role_of  # OpenCV, only for a bag that has images

    return role_of(topic, image)


def _first(bag: TopicSource, topic: str) -> Any:
    return next(bag.messages([topic]))[2]


def _info_of(bag: TopicSource, topic: str, image: Any, taken: str | None) -> str | None:
    """The camera info beside an image topic, or else the only free one in that image's frame."""
    infos = bag.of_type(CAMERA_INFO)
    if info_topic(topic) in infos:
        return info_topic(topic)
    free = [name for name in infos if name != taken]
    alike = [name for name in free if _first(bag, name).header.frame_id == image.header.frame_id]
    return alike[0] if len(alike) == 1 else None
