"""A part of space that limits the robot because it is not seen to be free."""

from dataclasses import dataclass
from enum import Enum

import numpy as np

from har_nodes.core.frames import Array
from har_nodes.core.shapes import Volume
from har_nodes.safety.person import Key

_UNSEEN_LIMB = 0.3  # metres by which a dark body may lie nearer than its hole shows


class Kind(Enum):
    """Why it is not free, as the reason puts it."""

    SURFACE = "something that may be a person is"
    SHADOW = "something hides the space"
    NO_DEPTH = "the camera gets no depth from the space"
    LENS = "something in front of the lens hides the space"
    THING = "an obstacle is in the path,"


@dataclass(eq=False)
class Region:
    kind: Kind
    points: Array  # (n, 3), in the robot's fixed frame
    pixels: Array | None = None  # of the patch of the image that it comes from
    owner: Key | None = None  # the tracked person whose body or shadow it is
    separation: float = np.nan
    nearest: Array | None = None  # the point that has that separation
    in_keep_out: bool = False

    @property
    def least(self) -> int:
        """How many of its points must be near before it counts. Fewer can be depth noise."""
        return 2 if self.kind in (Kind.SURFACE, Kind.THING) else 5

    def measure(self, robot: Volume, keep_out: Volume | None) -> None:
        """Set its separation from the robot, its nearest point, and `in_keep_out`."""
        distances, rank = robot.distance(self.points), self.least - 1
        index = np.argpartition(distances, rank)[rank]
        separation = max(float(distances[index]) - _UNSEEN_LIMB * (self.kind == Kind.NO_DEPTH), 0.0)
        self.separation = separation if len(robot.radii) else np.nan
        self.nearest = self.points[index]
        self.in_keep_out = keep_out is not None and keep_out.contains(self.points).sum() > rank


def thin(values: Array, most: int) -> Array:
    """At most that many of the values, evenly spread."""
    return values[:: len(values) // most + 1]
