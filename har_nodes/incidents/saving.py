"""Writes an incident's folder: all that `har supervise` needs to come to the same stop."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from har_nodes.camera.assembler import encode_info
from har_nodes.camera.topics import COMPRESSED_IMAGE
from har_nodes.core.files import atomic
from har_nodes.core.frames import SECOND, RgbdFrame, SilhouetteFrame, SkeletonFrame
from har_nodes.core.safety_state import SafetyFrame
from har_nodes.incidents import store
from har_nodes.incidents.buffer import Entry, PackedImages
from har_nodes.incidents.cell_files import topic
from har_nodes.incidents.rooms import save_room
from har_nodes.messages.frames import encode_header, encode_skeletons
from har_nodes.recordings.bag_types import known_types
from har_nodes.recordings.bags import BagWriter, write_bag
from har_nodes.recordings.decision_files import decision_rows
from har_nodes.recordings.robot_bags import TRANSFORMS
from har_nodes.safety.empty_cell import EmptyView
from har_nodes.safety.memory import save_empty_cell

_DEPTH_HEADER = bytes(12)  # of compressedDepth; it matters only to depth that is in floats


@dataclass(frozen=True)
class Trigger:
    """The moment for which an incident is saved, and the cell as it was then."""

    now: float  # on the steady clock
    time: float  # in seconds since 1970
    kind: str
    reason: str
    files: Mapping[str, bytes]  # by name
    empty_views: Mapping[str, EmptyView]


@dataclass(frozen=True)
class Clip:
    trigger: Trigger
    entries: Sequence[Entry]
    static_transforms: Sequence[Any]  # each a `geometry_msgs/TransformStamped`
    end: float  # on the steady clock

    @property
    def frames(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.is_frame]

    @property
    def size(self) -> int:
        """About how many bytes it takes on the disk."""
        return sum(e.size for e in self.entries) + sum(map(len, self.trigger.files.values()))


def save(clip: Clip, folder: Path) -> None:
    """The folder appears whole, or not at all. The clip must have a frame."""
    trigger, start = clip.trigger, clip.frames[0].time
    description = {
        "format_version": store.FORMAT_VERSION,
        "trigger": trigger.kind,
        "reason": trigger.reason,
        "time": trigger.time,
        "local_time": datetime.fromtimestamp(trigger.time).astimezone().isoformat(" ", "seconds"),
        "at": round(trigger.now - start, 4),
        "seconds": round(clip.end - start, 4),
    }
    if model := trigger.files.get(store.MODEL):
        description["model_sha256"] = hashlib.sha256(model).hexdigest()
    with atomic(folder) as draft:
        draft.mkdir()
        _write_recording(clip, draft / store.RECORDING)
        with decision_rows(draft / store.DECISIONS) as write:
            for time, _, content, _ in clip.entries:
                if isinstance(content, SafetyFrame) and time >= start:
                    write(time - start, content)
        for name, data in trigger.files.items():
            (draft / name).write_bytes(data)
        if trigger.empty_views:
            save_empty_cell(draft / store.EMPTY_CELL, trigger.empty_views)
        _write_rooms(clip, draft)
        (draft / store.DESCRIPTION).write_text(json.dumps(description, indent=2) + "\n")


def _write_recording(clip: Clip, path: Path) -> None:
    first = clip.frames[0]
    assert not isinstance(first.content, bytes)
    # Messages are filed by when they came, since stamps that jump about may be the very fault.
    origin = first.content.stamp - round(first.time * SECOND)

    def received(entry: Entry) -> int:
        return max(origin + round(entry.time * SECOND), 0)

    with write_bag(path) as bag:
        if clip.static_transforms:
            message = bag.new(TRANSFORMS, transforms=list(clip.static_transforms))
            bag.write("/tf_static", received(clip.entries[0]), message, latched=True)
        for entry in clip.entries:
            content, time = entry.content, received(entry)
            if isinstance(content, PackedImages):
                _write_images(bag, entry.camera, time, content)
            elif isinstance(content, SkeletonFrame):
                message = encode_skeletons(content, bag.new)
                bag.write(topic(entry.camera, "skeletons/raw"), time, message)
            elif isinstance(content, bytes):
                bag.write("/tf", time, known_types().deserialize_cdr(content, TRANSFORMS))


def _write_images(bag: BagWriter, camera: str, time: int, images: PackedImages) -> None:
    frame = RgbdFrame(images.stamp, images.frame_id, images.camera, images.depth())
    header, info = encode_header(frame, bag.new), encode_info(frame, bag.new)
    png = _DEPTH_HEADER + cv2.imencode(".png", frame.depth)[1].tobytes()
    for stream, transport, kind, data in (
        ("color", "compressed", "bgr8; jpeg compressed bgr8", images.jpeg),
        ("depth", "compressedDepth", "16UC1; compressedDepth png", png),
    ):
        if data:
            pixels = np.frombuffer(data, np.uint8)
            image = bag.new(COMPRESSED_IMAGE, header=header, format=kind, data=pixels)
            bag.write(topic(camera, f"{stream}/camera_info"), time, info)
            bag.write(topic(camera, f"{stream}/image/{transport}"), time, image)


def _write_rooms(clip: Clip, folder: Path) -> None:
    """From each fixed camera's first image whose people are known."""
    images = {
        (entry.camera, entry.content.stamp): entry.content
        for entry in clip.entries
        if isinstance(entry.content, PackedImages)
    }
    waiting = {name.rstrip("/"): view for name, view in clip.trigger.empty_views.items()}
    for _, camera, people, _ in clip.entries:
        if not isinstance(people, SilhouetteFrame) or camera not in waiting:
            continue
        if image := images.get((camera, people.stamp)):
            path, empty_cell = folder / store.room_file(camera), waiting.pop(camera).depth
            save_room(path, image.camera, image.depth(), people, empty_cell)
