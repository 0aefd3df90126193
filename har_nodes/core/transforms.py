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
_IDENTITY = np.eye(4)
_MAX_SAMPLES = 4096
_SMOOTH = SECOND // 8  # between samples that are closer than this, interpolation is trusted


class MissingTransform(InputError):
    """Two frames are not connected, or not at that time."""


def move(pose: Array, points: Array) -> Array:
    """Points (..., 3) carried by a pose (4, 4)."""
    return points @ pose[:3, :3].T + pose[:3, 3]


def invert(pose: Array) -> Array:
    inverse = _IDENTITY.copy()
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


def rpy_degrees(pose: Array) -> tuple[float, float, float]:
    """The roll, pitch and yaw of a pose (4, 4), also of one that points straight up or down."""
    yaw = np.arctan2(pose[1, 0], pose[0, 0])
    tilt = from_rpy((0, 0, 0), (0, 0, -yaw)) @ pose
    roll, pitch = np.arctan2(-tilt[1, 2], tilt[1, 1]), np.arctan2(-tilt[2, 0], tilt[0, 0])
    return float(np.degrees(roll)), float(np.degrees(pitch)), float(np.degrees(yaw))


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

    def _around(self, stamp: int) -> tuple[int, int]:
        place = bisect_left(self.stamps, stamp)
        return max(place - 1, 0), min(place, len(self.stamps) - 1)

    def age(self, stamp: int) -> int:
        """Nanoseconds to the nearest sample; 0 if the pose is fixed, or lies between close ones."""
        if self.fixed is not None:
            return 0
        before, after = (self.stamps[each] for each in self._around(stamp))
        if 0 < after - before <= _SMOOTH:
            return 0
        return min(abs(stamp - before), abs(after - stamp))

    def at(self, stamp: int, name: str) -> Array:
        if self.fixed is not None:
            return self.fixed
        first, second = self._around(stamp)
        before, after = self.stamps[first], self.stamps[second]
        if self.age(stamp) > TOLERANCE:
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
        self._mounts: dict[str, _Link] = {}  # by camera
        self._hung: dict[str, _Link] = {}  # the same, by the top of each camera's own tree

    def fix(self, parent: str, child: str, pose: Array) -> None:
        """Set the pose (4, 4) of `child` in `parent` for all time."""
        self._links[child] = _Link(parent, pose)
        self._hang_mounts()

    def mount(self, parent: str, camera: str, pose: Array) -> None:
        """As `fix`, for an optical frame to which its driver may give a parent of its own.

        The driver's whole tree is then hung from `parent` so that `camera` has this pose.
        """
        self._mounts[camera.lstrip("/")] = _Link(parent.lstrip("/"), pose)
        self._hang_mounts()

    def _hang_mounts(self) -> None:
        self._hung = {}
        for camera, mount in self._mounts.items():
            top, pose = self._fixed_top(camera)
            if top != self._fixed_top(mount.parent)[0]:  # or else /tf_static places it already
                self._hung.setdefault(top, _Link(mount.parent, mount.at(0, camera) @ invert(pose)))

    def _fixed_top(self, frame: str) -> tuple[str, Array]:
        """The highest frame that `frame` is rigidly fixed to, and its pose in that one."""
        pose, visited = np.eye(4), {frame}
        while (link := self._links.get(frame)) and link.fixed is not None:
            if link.parent in visited:
                break
            frame, pose = link.parent, link.fixed @ pose
            visited.add(frame)
        return frame, pose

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

    def age(self, target: str, source: str, stamp: int) -> float:
        """Seconds for which `lookup` has had to assume that nothing between the frames moved."""
        names = set(self._lineage(source.lstrip("/"))) ^ set(self._lineage(target.lstrip("/")))
        links = filter(None, map(self._link, names))
        return max((link.age(stamp) for link in links), default=0) / SECOND

    def root(self, frame: str) -> str:
        """The top of the tree that `frame` is in: by convention world, map or odom."""
        return self._lineage(frame.lstrip("/"))[-1]

    def _link(self, frame: str) -> _Link | None:
        return self._hung.get(frame) or self._links.get(frame)

    def _lineage(self, frame: str) -> list[str]:
        names = [frame]
        while (link := self._link(names[-1])) is not None:
            if link.parent in names:
                raise MissingTransform(f"the transforms above '{frame}' form a loop")
            names.append(link.parent)
        return names

    def _chain(self, lineage: list[str], other: list[str], stamp: int) -> Array:
        """The pose of a lineage's first frame in the nearest frame that it shares with `other`."""
        pose = _IDENTITY
        for name in lineage:
            if name in other:
                break
            pose = (self._hung.get(name) or self._links[name]).at(stamp, name) @ pose
        return pose
