"""Which of a bag's topics hold depth, colour and camera info, found by type and encoding."""

from dataclasses import dataclass
from typing import Any

from har_nodes.core.errors import InputError, suggest
from har_nodes.core.settings import Settings, setting
from har_nodes.recordings.bags import Bag
from har_nodes.recordings.rgbd_messages import (
    CAMERA_INFO,
    COLOR,
    COLOR_INFO,
    COMPRESSED_IMAGE,
    DEPTH,
    DEPTH_INFO,
    IMAGE,
)
from har_nodes.vision.images import role_of
from har_nodes.vision.presets import NONE, base_topic, info_topic


@dataclass(frozen=True)
class BagTopics(Settings):
    """A user's choice of topics. One that is left empty is found in the bag."""

    depth_topic: str = setting("", "The depth images, in a bag that holds several.")
    color_topic: str = setting("", "The colour images, in a bag that holds several; or 'none'.")
    body_topic: str = setting("", "The body tracking, in a bag that holds several; or 'none'.")
    joint_map: str = setting("azure_kinect", "The body tracker's joint map: a name or a file.")


def pick(bag: Bag, role: str, chosen: str, candidates: list[str], of_type: list[str]) -> str | None:
    """The topic that the user chose among all `of_type`, or else the only candidate."""
    if chosen == NONE:
        return None
    if chosen:
        for name in sorted(of_type):
            if chosen.lstrip("/") in (name.lstrip("/"), base_topic(name).lstrip("/")):
                return name
        hint = suggest(chosen, of_type) if of_type else "the bag has none of that type"
        raise InputError(f"{bag.path}: no {role} topic '{chosen}': {hint}")
    if len(candidates) > 1:
        raise InputError(
            f"{bag.path}: several {role} topics: {', '.join(candidates)}; "
            f"pick one with --{role}-topic"
        )
    return candidates[0] if candidates else None


def find_images(bag: Bag, choice: BagTopics) -> dict[str, str]:
    """The topic of each role that the bag can fill. With no depth, none counts."""
    images = {name: _first(bag, name) for name in bag.of_type(IMAGE, COMPRESSED_IMAGE)}
    found = {}
    for role, info_role, chosen in (
        (DEPTH, DEPTH_INFO, choice.depth_topic),
        (COLOR, COLOR_INFO, choice.color_topic),
    ):
        # One stream in two transports is one candidate; the raw name sorts first.
        streams: dict[str, str] = {}
        for name, image in images.items():
            if role_of(name, image) == role:
                streams.setdefault(base_topic(name), name)
        topic = pick(bag, role, chosen, list(streams.values()), list(images))
        if topic is None:
            break
        found[role] = topic
        if info := _info_of(bag, topic, images[topic]):
            found[info_role] = info
    return found


def _first(bag: Bag, topic: str) -> Any:
    return next(bag.messages([topic]))[2]


def _info_of(bag: Bag, topic: str, image: Any) -> str | None:
    """The camera info beside an image topic, or else the only one in that image's frame."""
    infos = bag.of_type(CAMERA_INFO)
    if info_topic(topic) in infos:
        return info_topic(topic)
    alike = [name for name in infos if _first(bag, name).header.frame_id == image.header.frame_id]
    return alike[0] if len(alike) == 1 else None
