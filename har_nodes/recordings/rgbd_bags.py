"""Bags of depth and colour images: reading any driver's, and writing our own."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import cv2

from har_nodes.camera.assembler import Assembler, encode_image, encode_info
from har_nodes.camera.presets import GENERIC, Preset, best_preset, load_preset
from har_nodes.camera.topics import (
    COLOR,
    COLOR_INFO,
    COMPRESSED_IMAGE,
    DEPTH,
    DEPTH_INFO,
    NONE,
    base_topic,
    info_topic,
)
from har_nodes.core.errors import InputError
from har_nodes.core.frames import Array, RgbdFrame
from har_nodes.messages.frames import encode_header
from har_nodes.recordings.bag_topics import BagTopics, find_images
from har_nodes.recordings.bags import Bag, BagWriter, open_bag, write_bag
from har_nodes.recordings.robot_bags import static_transforms

log = logging.getLogger(__name__)

#: By role: the topics that the bridge takes when no preset is named.
_OWN_TOPICS = Preset(
    depth_topic="/camera/depth/image_raw", color_topic="/camera/color/image_raw"
).topics
_VIDEO_TYPES = (
    "theora_image_transport/msg/Packet",
    "ffmpeg_image_transport_msgs/msg/FFMPEGPacket",
    "foxglove_msgs/msg/CompressedVideo",
)
_PATIENCE = 0.5  # seconds that depth waits for its colour: nobody is waiting for a bag


def read_rgbd(path: Path, topics: BagTopics | None = None) -> Iterator[RgbdFrame]:
    """The frames of the bag at `path`; see `rgbd_in`."""
    with open_bag(path) as bag:
        yield from rgbd_in(bag, topics)


def rgbd_in(bag: Bag, topics: BagTopics | None = None) -> Iterator[RgbdFrame]:
    """An open bag's frames, paired and registered. Bad ones are skipped, with a warning."""
    path, topics = bag.path, topics or BagTopics()
    found = find_images(bag, topics)
    if DEPTH not in found:
        raise InputError(f"{path}: no depth images among {', '.join(bag.topics) or 'no topics'}")
    if DEPTH_INFO not in found:
        raise InputError(f"{path}: no camera info: expected {info_topic(found[DEPTH])}")
    if COLOR not in found and topics.color_topic != NONE and (videos := bag.of_type(*_VIDEO_TYPES)):
        log.warning(
            "%s: %s is video, which is not read, so depth is used alone; record images instead",
            path,
            videos[0],
        )
    extrinsics = load_preset(best_preset(found.values()) or GENERIC).extrinsics
    assembler = Assembler(
        found, static_transforms(bag), extrinsics, _PATIENCE, depth_unit=topics.depth_unit
    )
    count, warned = 0, 0
    for frames in _feed(bag, assembler):
        count += len(frames)
        if count:  # a bag that gives nothing at all ends in one error instead
            for fault in list(assembler.faults.values())[warned:]:
                log.warning("%s: %s", path, fault)
            warned = len(assembler.faults)
        yield from frames
    if not count:
        raise InputError(f"{path}: {assembler.problems[DEPTH]}")


def _feed(bag: Bag, assembler: Assembler) -> Iterator[list[RgbdFrame]]:
    """The frames that each message completes."""
    topics = assembler.topics
    # A recording may begin with an image, or hold its camera info only once and late.
    for role in topics.keys() & {DEPTH_INFO, COLOR_INFO}:
        _, received, info = next(bag.messages([topics[role]]))
        assembler.add(role, info, received)
    for topic, received, message in bag.messages(set(topics.values())):
        for role in (role for role in topics if topics[role] == topic):
            assembler.add(role, message, received)
        yield list(assembler.frames())
    yield list(assembler.frames(flush=True))


def add_rgbd(bag: BagWriter, frame: RgbdFrame, topics: Mapping[str, str] = _OWN_TOPICS) -> None:
    """Write one frame as raw depth and JPEG colour. `topics` go by role, as a preset's do."""
    info = encode_info(frame, bag.new)
    bag.write(topics[DEPTH_INFO], frame.stamp, info)
    if frame.color is not None and COLOR in topics:
        if topics[COLOR_INFO] != topics[DEPTH_INFO]:
            bag.write(topics[COLOR_INFO], frame.stamp, info)
        jpeg = cv2.imencode(".jpg", frame.color, [cv2.IMWRITE_JPEG_QUALITY, 92])[1]
        topic = f"{base_topic(topics[COLOR])}/compressed"
        add_compressed(bag, topic, frame, "bgr8; jpeg compressed bgr8", jpeg)
    bag.write(topics[DEPTH], frame.stamp, encode_image(frame, frame.depth, bag.new))


def add_compressed(bag: BagWriter, topic: str, frame: RgbdFrame, kind: str, data: Array) -> None:
    """Write what `cv2.imencode` gave, with the header of `frame`. `kind` is its `format`."""
    header = encode_header(frame, bag.new)
    image = bag.new(COMPRESSED_IMAGE, header=header, format=kind, data=data.ravel())
    bag.write(topic, frame.stamp, image)


def write_rgbd(path: Path, frames: Iterable[RgbdFrame]) -> None:
    with write_bag(path) as bag:
        for frame in frames:
            add_rgbd(bag, frame)
