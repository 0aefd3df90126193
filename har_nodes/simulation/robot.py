"""The robot of a robot file, in motion: an arm with a UR5e's links, or a base that drives."""

import math
from dataclasses import dataclass

import numpy as np

from har_nodes.core.errors import InputError
from har_nodes.core.frames import Array
from har_nodes.core.robot import Robot
from har_nodes.core.shapes import Shape
from har_nodes.core.transforms import from_rpy
from har_nodes.simulation.room import Box, Capsule, Shapes

BASE = "base_link"
_DRIVES_IN = ("odom", "map")
_COLOR = (40, 150, 235)
_QUARTER = math.pi / 2

#: Each link's origin in the one before, then its joint's mean angle, swing and period in seconds.
_ARM = {
    "shoulder_link": (from_rpy((0, 0, 0.1625), (0, 0, math.pi)), 0.0, 1.3, 11.0),
    "upper_arm_link": (from_rpy((0, 0, 0), (_QUARTER, 0, 0)), -1.0, 0.35, 7.0),
    "forearm_link": (from_rpy((-0.425, 0, 0)), 1.1, 0.45, 5.0),
    "wrist_1_link": (from_rpy((-0.3922, 0, 0.1333)), -1.6, 0.4, 6.0),
    "wrist_2_link": (from_rpy((0, -0.0997, 0), (_QUARTER, 0, 0)), -_QUARTER, 0.3, 9.0),
    "wrist_3_link": (from_rpy((0, 0.0996, 0), (-_QUARTER, 0, 0)), 0.0, 1.0, 8.0),
    "tool0": (np.eye(4), 0.0, 0.0, 1.0),
}


def fixed_frame_of(robot: Robot) -> str:
    return robot.motion.fixed_frame or (robot.cameras[0].frame if robot.cameras else "world")


@dataclass(frozen=True)
class MovingRobot:
    """`base_link` drives a figure of eight if `drives`, in a fixed frame called odom or map."""

    robot: Robot
    at: tuple[float, float] = (0.0, 0.0)  # of base_link, unless that is the fixed frame
    drives: bool = True

    def __post_init__(self) -> None:
        known = (fixed_frame_of(self.robot), BASE, *_ARM)
        for each in (*self.robot.volume, *self.robot.keep_out, *self.robot.cameras):
            if each.frame not in known:
                frames = ", ".join(dict.fromkeys(known))
                raise InputError(f"the simulated robot has no frame '{each.frame}', only {frames}")

    @property
    def floor(self) -> float:
        """The floor's z in the fixed frame. An arm's base_link may be on top of a pedestal."""
        return self._underside if fixed_frame_of(self.robot) == BASE else 0.0

    def links(self, time: float) -> list[tuple[str, str, Array]]:
        """What /tf carries at `time`: each link's parent, name and pose in that parent."""
        fixed, links = fixed_frame_of(self.robot), []
        if fixed != BASE:
            links.append((fixed, BASE, self._base(time * self.drives * (fixed in _DRIVES_IN))))
        if any(each.frame in _ARM for each in (*self.robot.volume, *self.robot.cameras)):
            for parent, name in zip((BASE, *_ARM), _ARM, strict=False):
                origin, mean, swing, period = _ARM[name]
                angle = mean + swing * math.sin(2 * math.pi * time / period)
                links.append((parent, name, origin @ from_rpy((0, 0, 0), (0, 0, angle))))
        return links

    def poses(self, time: float) -> dict[str, Array]:
        """Every frame's pose in the room, whose floor is at z = 0."""
        poses = {fixed_frame_of(self.robot): from_rpy((0, 0, -self.floor))}
        for parent, name, pose in self.links(time):
            poses[name] = poses[parent] @ pose
        return poses

    def __call__(self, time: float) -> Shapes:
        """What a camera sees of it: something a little smaller inside each shape of its volume."""
        poses = self.poses(time)
        return tuple(_inside(each, poses[each.frame] @ each.pose) for each in self.robot.volume)

    @property
    def _underside(self) -> float:
        on_base = [each for each in self.robot.volume if each.frame == BASE]
        lows = (s.at[2] - np.abs(s.pose[2, :3]) @ s.size / 2 - s.radius for s in on_base)
        return float(min([0.0, *lows]))

    def _base(self, time: float) -> Array:
        phase = 2 * math.pi * time / 20
        x, y = 1.2 * math.sin(phase), 0.6 * math.sin(2 * phase)
        heading = math.atan2(math.cos(2 * phase), math.cos(phase))
        eight = from_rpy((x, y, 0), (0, 0, heading))
        return from_rpy((*self.at, -self._underside), (0, 0, -math.pi / 4)) @ eight


def _inside(shape: Shape, pose: Array) -> Box | Capsule:
    size, centre = np.array(shape.size, float), pose[:3, 3]
    if np.count_nonzero(size) > 1 and pose[2, 2] > 0.999:
        facing = math.degrees(math.atan2(pose[1, 0], pose[0, 0]))
        x, y, z = np.maximum(size + shape.radius - 0.04, 0.01)
        return Box(tuple(centre), (x, y, z), _COLOR, facing)
    half = pose[:3, size.argmax()] * (size.max() - size.min()) / 2
    radius = 0.75 * (shape.radius + size.min() / 2)
    return Capsule(tuple(centre - half), tuple(centre + half), radius, _COLOR)
