"""TST's falls as silhouettes. The set has skeletons only, so their bones stand in for a surface."""

import numpy as np

from har_nodes.core.frames import Silhouette, SilhouetteFrame
from har_nodes.core.joints import PARENTS, Joint
from har_nodes.recordings.skeleton_files import read_skeletons

CAMERA_HEIGHT = 1.2  # metres, by a line through the ankles in the walks
ANKLE_HEIGHT = 0.08
FLESH, CROWN = 0.04, 0.12  # metres above a bone, and above the highest joint

_COUNTS = (0, 9, 9, 4, *(3, 4, 3, 1) * 2, *(3, 8, 5, 1) * 2)  # points on each bone, by its bulk
_BONES = np.repeat(np.arange(len(Joint)), _COUNTS)
_SHARES = np.concatenate([(np.arange(count) + 0.5) / max(count, 1) for count in _COUNTS])[:, None]


def silhouette(track, points, floor, top=100):
    """A person made of `points`, whose box begins in image row `top`."""
    points = np.asarray(points, np.float32)
    height = np.nan if floor is None else float((points @ floor[:3]).max() + floor[3])
    mask, contour = np.ones((1, 1), bool), np.array([[100, top]], np.int32)
    joints, sure = np.zeros((5, 3), np.float32), np.zeros(5, np.float32)
    box = (100, top, 1, 1)
    return Silhouette(
        track, 1.0, box, mask, contour, points.mean(axis=0), points, height, joints, sure
    )


def tst_silhouettes(path):
    """A recording's frames, 30 a second."""
    frames = [frame for frame in read_skeletons(path) if np.isfinite(frame.positions).any()]
    floor = _floor(np.array([frame.positions[0] for frame in frames]))
    up, result = floor[:3], []
    for frame in frames:
        joints = frame.positions[0]
        points = joints[_BONES] * _SHARES + joints[np.take(PARENTS, _BONES)] * (1 - _SHARES)
        points = points[np.isfinite(points).all(axis=1)]
        if len(points):
            surface = np.vstack([points + FLESH * up, points[(points @ up).argmax()] + CROWN * up])
            result.append(SilhouetteFrame(frame.stamp, "", (silhouette(1, surface, floor),), floor))
    return result


def _floor(joints):
    """The camera's tilt differs between takes. Each begins with the person standing."""
    ankles = joints[:, [Joint.ANKLE_LEFT, Joint.ANKLE_RIGHT]]
    _, y, z = np.median(ankles[np.isfinite(ankles).all(axis=(1, 2))][:10], axis=(0, 1))
    tilt = np.arcsin((CAMERA_HEIGHT - ANKLE_HEIGHT) / np.hypot(y, z)) - np.arctan2(y, z)
    return np.array([0, -np.cos(tilt), -np.sin(tilt), CAMERA_HEIGHT])
