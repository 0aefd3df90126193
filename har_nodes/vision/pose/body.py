"""Our twenty joints from BlazePose's 33 landmarks, placed where a Kinect would put them."""

import numpy as np

from har_nodes.core.frames import Array
from har_nodes.core.joints import MIRROR
from har_nodes.core.joints import Joint as J
from har_nodes.vision.pose.network import LANDMARKS

# Each joint is the mean of these landmarks, in the order of `Joint`.
_TRUNK = [(23, 24), (23, 24, 23, 24, 11, 12), (11, 12), (7, 8)]
_ARMS = [(11,), (13,), (15,), (17, 19), (12,), (14,), (16,), (18, 20)]
_LEGS = [(23,), (25,), (27,), (27, 31), (24,), (26,), (28,), (28, 32)]

#: (20, 33): `FROM_LANDMARKS @ values` turns any value per landmark into one per joint.
FROM_LANDMARKS = np.array(
    [np.bincount(each, minlength=LANDMARKS) / len(each) for each in _TRUNK + _ARMS + _LEGS]
)

#: From a landmark to the Kinect's joint: leftward, upward and forward, in trunk lengths.
#: Fitted by `benchmarks/accuracy_pose.py` on the odd subjects of UTD-MHAD.
OFFSETS = {
    J.HIP_CENTER: (0.0, 0.35, 0.0),
    J.SPINE: (0.0, 0.15, -0.11),
    J.SHOULDER_CENTER: (0.0, 0.18, -0.06),
    J.HEAD: (0.0, 0.15, -0.07),
    J.SHOULDER_LEFT: (0.01, -0.03, -0.05),
    J.HIP_LEFT: (-0.03, 0.21, 0.02),
}

_OFFSETS = np.zeros((len(J), 3))
for _joint, (_left, _up, _forward) in OFFSETS.items():
    _OFFSETS[MIRROR[_joint]] = -_left, _up, _forward
    _OFFSETS[_joint] = _left, _up, _forward


def trunk_axes(points: Array) -> Array:
    """The person's left, up and forward as rows (3, 3), each as long as the trunk."""
    up = points[J.SHOULDER_CENTER] - points[J.HIP_CENTER]
    left = points[J.SHOULDER_LEFT] - points[J.SHOULDER_RIGHT]
    left = left + points[J.HIP_LEFT] - points[J.HIP_RIGHT]
    forward = _cross(left, up)
    axes = np.array([_cross(up, forward), up, forward])
    lengths = np.sqrt((axes * axes).sum(axis=1, keepdims=True)) + 1e-9
    return axes * (lengths[1] / lengths)


def as_kinect(points: Array, axes: Array) -> Array:
    """Lifted landmarks (20, 3) moved to the joints that a Kinect would give."""
    return points + _OFFSETS @ axes


def _cross(a: Array, b: Array) -> Array:
    (ax, ay, az), (bx, by, bz) = a.tolist(), b.tolist()  # a tenth of np.cross's time
    return np.array([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx])
