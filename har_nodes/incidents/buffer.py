"""The last seconds of a cell's frames, compressed, in memory."""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from har_nodes.core.frames import Array, Camera, RgbdFrame, SilhouetteFrame, SkeletonFrame
from har_nodes.core.safety_state import SafetyFrame
from har_nodes.recordings.bag_scan import zstd

_OVERHEAD = 400  # bytes that Python spends on any entry, roughly


@dataclass(frozen=True, slots=True)
class PackedImages:
    """An `RgbdFrame` with its depth compressed without loss, and its colour as a JPEG."""

    stamp: int
    frame_id: str
    camera: Camera
    packed_depth: bytes
    jpeg: bytes

    @classmethod
    def of(cls, frame: RgbdFrame, color: bool) -> "PackedImages":
        jpeg = b""
        if color and frame.color is not None:
            jpeg = cv2.imencode(".jpg", frame.color, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
        return cls(frame.stamp, frame.frame_id, frame.camera, _pack(frame.depth), jpeg)

    def depth(self) -> Array:
        return _unpack(self.packed_depth, self.camera)


def _pack(depth: Array) -> bytes:
    """Compress each row's difference from the one above.

    Those are small, so their high bytes are nearly all zero, and are kept apart from the low ones.
    """
    steps = np.array(depth, np.uint16)
    steps[1:] -= depth[:-1]
    signed = steps.view(np.int16)
    codes = (signed << 1 ^ signed >> 15).view(np.uint16)  # 0, -1, 1, -2 become 0, 1, 2, 3
    low, high = codes.astype(np.uint8), (codes >> 8).astype(np.uint8)
    packed = zstd.compress(low.tobytes() + high.tobytes(), 1)
    # zstd cuts its result from a far larger block, and hundreds of those would fragment the heap.
    return bytes(memoryview(packed))


def _unpack(packed: bytes, camera: Camera) -> Array:
    planes = np.frombuffer(zstd.decompress(packed), np.uint8)
    low, high = planes.reshape(2, camera.height, camera.width)
    codes = high.astype(np.uint16) << 8 | low
    return np.cumsum(codes >> 1 ^ -(codes & 1), axis=0, dtype=np.uint16)


#: Bytes are a serialized `tf2_msgs/TFMessage`, which is too frequent to unpack as it comes.
Content = PackedImages | SkeletonFrame | SilhouetteFrame | SafetyFrame | bytes


class Entry(NamedTuple):
    time: float  # when it came, in seconds on a steady clock
    camera: str
    content: Content
    size: int  # bytes of memory

    @property
    def is_frame(self) -> bool:
        """Whether it holds images or skeletons, without which there is nothing to replay."""
        return isinstance(self.content, PackedImages | SkeletonFrame)


class Buffer:
    def __init__(self) -> None:
        self.entries: deque[Entry] = deque()
        self.size = 0

    def add(self, now: float, camera: str, content: Content) -> None:
        self.entries.append(Entry(now, camera, content, _OVERHEAD + _size(content)))
        self.size += self.entries[-1].size

    def trim(self, since: float, max_bytes: float) -> None:
        """Forget what came before a time, and the oldest of the rest until it fits."""
        while self.entries and (self.entries[0].time < since or self.size > max_bytes):
            self.size -= self.entries.popleft().size


def _size(content: Content) -> int:
    if isinstance(content, PackedImages):
        return len(content.packed_depth) + len(content.jpeg)
    if isinstance(content, SkeletonFrame):
        return content.positions.nbytes + content.confidence.nbytes
    if isinstance(content, SilhouetteFrame):
        return sum(each.mask.nbytes + each.points.nbytes for each in content.silhouettes)
    return len(content) if isinstance(content, bytes) else 0
