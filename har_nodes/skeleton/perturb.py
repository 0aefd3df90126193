"""The same motion at another site: other cameras, trackers and people.

Training learns from these changes, and the benchmarks score against them. Joints are (..., 20, 3).
"""

from collections.abc import Sequence

import numpy as np

from har_nodes.core.frames import Array
from har_nodes.core.joints import MIRROR
from har_nodes.core.joints import Joint as J

#: What OpenNI's 15 joints leave out.
NOT_IN_OPENNI = (J.HIP_CENTER, J.WRIST_LEFT, J.WRIST_RIGHT, J.ANKLE_LEFT, J.ANKLE_RIGHT)
LEGS = (J.KNEE_LEFT, J.ANKLE_LEFT, J.FOOT_LEFT, J.KNEE_RIGHT, J.ANKLE_RIGHT, J.FOOT_RIGHT)


def rotation(axis: int, degrees: float) -> Array:
    """A matrix that turns row vectors about the x (0), y (1) or z (2) axis."""
    a, b = (axis + 1) % 3, (axis + 2) % 3
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    matrix = np.eye(3, dtype=np.float32)
    matrix[[a, a, b, b], [a, b, a, b]] = cos, sin, -sin, cos
    return matrix


def turn(joints: Array, degrees: float) -> Array:
    """As seen by a camera that is turned about the vertical."""
    return joints @ rotation(1, degrees)


def tilt(joints: Array, degrees: float) -> Array:
    """As seen by a camera that looks down by `degrees` more."""
    return joints @ rotation(0, degrees)


def mirror(joints: Array) -> Array:
    """As done with the other hand."""
    return joints[..., MIRROR, :] * np.array([-1, 1, 1], np.float32)


def hide(joints: Array, hidden: Sequence[J]) -> Array:
    """As given by a tracker that lacks some joints."""
    joints = joints.copy()
    joints[..., hidden, :] = np.nan
    return joints
