"""Where frames are relative to one another: what tf2 does, with no ROS."""

from bisect import bisect_left
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from har_nodes.core.errors import InputError
from har_nodes.core.frames import SECOND, Array

HISTORY = 3 * SECOND  # more than the second by which localisers date their transforms ahead
TOLERANCE = SECOND // 4  # how far from its nearest sample a moving frame still counts as known
_MAX_SAMPLES = 4096


class MissingTransform(InputError):
    """Two frames are not connected, or not at that time."""


def move(pose: Array, points: Array) -> Array:
    """Points (..., 3) carried by a pose (4, 4)."""
    return points @ pose[:3, :3].T + pose[:3, 3]


def invert(pose: Array) -> Array:
    inverse = np.eye(4)
    inverse[:3, :3] = pose[:3, :3].T
    inverse[:3, 3] = -pose[:3, 3] @ pose[:3, :3]
    return inverse


def from_rpy(position: ArrayLike, angles: ArrayLike = (0, 0, 0)) -> Array:
    """A pose (4, 4) from metres, and roll, pitch and yaw in radians about the fixed axes."""
    (cr, cp, cy), (sr, sp, sy) = np.cos(angles), np.sin(angles)
    pose = np.eye(4)
    pose[:3, :3] = [
        [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr],
        [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr],
        [-sp, cp * sr, cp * cr],
    ]
    pose[:3, 3] = position
    return pose


def _from_sample(sample: Array) -> Array:
    """A pose from a position and a quaternion (7,)."""
    x, y, z, w = (sample[3:] / np.linalg.norm(sample[3:])).tolist()
    return np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w), sample[0]],
            [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w), sample[1]],
            [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y), sample[2]],
            [0, 0, 0, 1],
        ]
    )


@dataclass
class _Link:
    """A frame's pose in its parent: fixed, or its recent samples."""

    parent: str
    fixed: Array | None = None
    stamps: list[int] = field(default_factory=list)
    samples: list[Array] = field(default_factory=list)

    def add(self, stamp: int, sample: Array) -> None:
        if self.stamps and stamp < self.stamps[-1] - TOLERANCE:  # a bag has looped
            self.stamps, self.samples = [], []
        place = bisect_left(self.stamps, stamp)
        self.stamps.insert(place, stamp)
        self.samples.insert(place, sample)
        old = max(bisect_left(self.stamps, stamp - HISTORY), len(self.stamps) - _MAX_SAMPLES)
        del self.stamps[:old], self.samples[:old]

    def at(self, stamp: int, name: str) -> Array:
        if self.fixed is not None:
            return self.fixed
        place = bisect_left(self.stamps, stamp)
        first, second = max(place - 1, 0), min(place, len(self.stamps) - 1)
        before, after = self.stamps[first], self.stamps[second]
        if min(abs(stamp - before), abs(after - stamp)) > TOLERANCE:
            raise MissingTransform(f"the transform from '{self.parent}' to '{name}' is out of date")
        start, end = self.samples[first], self.samples[second].copy()
        if start[3:] @ end[3:] < 0:  # q and -q are the same turn
            end[3:] *= -1
        share = (stamp - before) / (after - before) if after > before else 0.0
        return _from_sample(start + share * (end - start))


class Transforms:
    """A tree of frames, with a few seconds of history for those that move."""

    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}

    def fix(self, parent: str, child: str, pose: Array) -> None:
        """Set the pose (4, 4) of `child` in `parent` for all time."""
        self._links[child] = _Link(parent, pose)

    def add(self, message: Any, static: bool = False) -> None:
        """Take a `geometry_msgs/TransformStamped`, from rclpy or from a bag."""
        parent, child = message.header.frame_id.lstrip("/"), message.child_frame_id.lstrip("/")
        shift, turn = message.transform.translation, message.transform.rotation
        sample = np.array([shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, turn.w])
        if not np.isfinite(sample).all() or abs(np.linalg.norm(sample[3:]) - 1) > 0.1:
            self._links.pop(child, None)  # its last good pose is no longer to be trusted
            raise InputError(f"the transform from '{parent}' to '{child}' is not a valid pose")
        if static:
            self.fix(parent, child, _from_sample(sample))
            return
        link = self._links.get(child)
        if link is None or link.parent != parent or link.fixed is not None:
            link = self._links[child] = _Link(parent)
        link.add(message.header.stamp.sec * SECOND + message.header.stamp.nanosec, sample)

    def lookup(self, target: str, source: str, stamp: int) -> Array:
        """The pose (4, 4) that carries points from `source` to `target` at `stamp`."""
        up, down = self._lineage(source.lstrip("/")), self._lineage(target.lstrip("/"))
        if up[-1] != down[-1]:
            raise MissingTransform(f"no transform from '{source}' to '{target}'")
        return invert(self._chain(down, up, stamp)) @ self._chain(up, down, stamp)

    def root(self, frame: str) -> str:
        """The top of the tree that `frame` is in: by convention world, map or odom."""
        return self._lineage(frame.lstrip("/"))[-1]

    def _lineage(self, frame: str) -> list[str]:
        names = [frame]
        while (link := self._links.get(names[-1])) is not None:
            if link.parent in names:
                raise MissingTransform(f"the transforms above '{frame}' form a loop")
            names.append(link.parent)
        return names

    def _chain(self, lineage: list[str], other: list[str], stamp: int) -> Array:
        """The pose of a lineage's first frame in the nearest frame that it shares with `other`."""
        pose = np.eye(4)
        for name in lineage:
            if name in other:
                break
            pose = self._links[name].at(stamp, name) @ pose
        return pose
