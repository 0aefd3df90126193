"""What the `pooled` method measures on one skeleton: where limbs are, how far apart, how fast.

Trackers disagree on the spine, the hip centre, hands and feet. So the body is rebuilt from the
directions of twelve segments that they all agree on, and described from the way it faces.
"""

from collections import deque
from collections.abc import Collection

import numpy as np

from har_nodes.core.frames import SECOND, Array, DescriptorFrame, SkeletonFrame
from har_nodes.core.joints import Joint as J
from har_nodes.skeleton.perturb import turn
from har_nodes.skeleton.timeline import MAX_ABSENCE

#: Seconds over which velocity is measured, at least.
STRIDE = 0.06
#: Velocities are multiplied by this many seconds, which gives them the scale of positions.
LEAD = 0.3

_J = np.eye(len(J), dtype=np.float32)
_HIPS = (_J[J.HIP_LEFT] + _J[J.HIP_RIGHT]) / 2
_NECK = (_J[J.SHOULDER_LEFT] + _J[J.SHOULDER_RIGHT]) / 2
_ACROSS = _J[J.SHOULDER_LEFT] - _J[J.SHOULDER_RIGHT]
_LIMBS = (
    (J.SHOULDER_LEFT, J.ELBOW_LEFT, J.HAND_LEFT),
    (J.SHOULDER_RIGHT, J.ELBOW_RIGHT, J.HAND_RIGHT),
    (J.HIP_LEFT, J.KNEE_LEFT, J.ANKLE_LEFT),
    (J.HIP_RIGHT, J.KNEE_RIGHT, J.ANKLE_RIGHT),
)
_SEGMENTS = np.array(
    [_NECK - _HIPS, _J[J.HEAD] - _NECK, _ACROSS, _J[J.HIP_LEFT] - _J[J.HIP_RIGHT]]
    + [_J[limb[i + 1]] - _J[limb[i]] for limb in _LIMBS for i in (0, 1)]
)
_MOVERS = np.array([_HIPS, _NECK, _ACROSS / 2]) * np.float32(LEAD)
_SUM = np.ones(3, np.float32)
_SPREAD_SUM = np.ones((3, 3), np.float32)  # gives each of a vector's three places its sum
_TINY, _SMALL = np.array(1e-9, np.float32), np.array(1e-6, np.float32)

# Every vector below is a weighted sum of the segments' directions and the movers' velocities.
_BASIS = np.eye(len(_SEGMENTS) + len(_MOVERS), dtype=np.float32)
_trunk, _head, _shoulders, _pelvis, *_limbs, _hip_velocity, _neck_velocity, _spin = _BASIS

_POINTS = {J.HIP_CENTER: 0 * _trunk, J.SHOULDER_CENTER: 0.45 * _trunk}
_POINTS[J.HEAD] = 0.45 * _trunk + 0.25 * _head
for _index, (_root, _middle, _end) in enumerate(_LIMBS):
    _side, _arm = (1, -1)[_index % 2], _index < 2
    _POINTS[_root] = 0.45 * _trunk + 0.17 * _side * _shoulders if _arm else 0.08 * _side * _pelvis
    _POINTS[_middle] = _POINTS[_root] + (0.27 if _arm else 0.43) * _limbs[2 * _index]
    _POINTS[_end] = _POINTS[_middle] + (0.31 if _arm else 0.38) * _limbs[2 * _index + 1]

# Pairs of joints, from the first to the second. `*` is left, then right; `~` is the other side.
_OFFSETS = (
    "shoulder_*:hand_* shoulder_*:elbow_* hip_center:shoulder_center hip_center:ankle_* "
    "hip_center:knee_* hand_right:hand_left shoulder_center:head elbow_*:hand_* head:hand_*"
)
_DISTANCES = (
    "hand_left:hand_right head:hand_* shoulder_*:hand_* shoulder_~:hand_* hip_center:hand_* "
    "elbow_left:elbow_right head:elbow_* hip_center:elbow_* knee_*:hand_* ankle_*:hand_* "
    "ankle_left:ankle_right knee_left:knee_right hip_center:ankle_* head:ankle_* head:knee_* "
    "elbow_~:hand_*"
)
_FOLLOWED = (
    *(J.HAND_LEFT, J.HAND_RIGHT, J.ELBOW_LEFT, J.ELBOW_RIGHT, J.HEAD, J.KNEE_LEFT, J.KNEE_RIGHT),
    *(J.ANKLE_LEFT, J.ANKLE_RIGHT, J.SHOULDER_LEFT, J.SHOULDER_RIGHT),
)
_STANDS_FOR = {J.FOOT_LEFT: J.ANKLE_LEFT, J.FOOT_RIGHT: J.ANKLE_RIGHT}

# From the level part of the line to the person's left, to the axes left, down and forward.
_TO_AXES: Array = np.zeros((3, 3, 3), np.float32)
_TO_AXES[0, 0, 0] = _TO_AXES[2, 2, 0] = _TO_AXES[2, 0, 2] = 1
_TO_AXES[0, 2, 2] = -1
_TO_AXES = _TO_AXES.reshape(3, 9)
_DOWN = np.diag(np.array([0, 1, 0], np.float32)).reshape(1, 9)
_LEVEL = _SPREAD_SUM * np.array([[1], [0], [1]], np.float32)
_UP = -np.outer(_NECK, np.array([0, 1, 0], np.float32)).reshape(-1, 1)


def _pairs(text: str, joints: Collection[J]) -> list[Array]:
    vectors = []
    for pair in text.upper().split():
        sides = [("LEFT", "RIGHT"), ("RIGHT", "LEFT")] if "*" in pair else [("", "")]
        for own, other in sides:
            a, b = (J[name] for name in pair.replace("*", own).replace("~", other).split(":"))
            if a in joints and b in joints:
                vectors.append(_POINTS[b] - _POINTS[a])
    return vectors


class Channels:
    """Skeletons to values in metres, the most telling first; the last is the shoulders' height.

    Only the relations among `joints` are kept, beside the trunk's heading and velocity.
    """

    def __init__(self, joints: Collection[J] = tuple(J)) -> None:
        joints = {J.HIP_CENTER, *(_STANDS_FOR.get(joint, joint) for joint in joints)}
        offsets = [_hip_velocity, *_pairs(_OFFSETS, joints)]
        offsets += [_neck_velocity, _spin, 0.17 * (_shoulders - _pelvis)]
        offsets += [0.1 * (_shoulders + _pelvis)]  # the line to the left, which gives the heading
        distances = [*_pairs(_DISTANCES, joints), _hip_velocity, _neck_velocity]
        self._offsets = len(offsets)
        self._vectors = np.array(offsets + distances)
        followed = [joint for joint in _FOLLOWED if joint in joints]
        wrists = [hand for hand in (J.HAND_LEFT, J.HAND_RIGHT) if hand in joints]
        self._steady = np.array(
            [_J[x] - _J[J.HIP_CENTER] for x in followed] + [_J[x] - _J[x - 1] for x in wrists]
        )
        self.width = 3 * len(offsets) + len(distances) + 1

    def __call__(self, positions: Array, velocities: Array) -> Array:
        """(n, width) from joints (n, 20, 3) in metres and their velocities in metres a second."""
        # For one person each NumPy call costs more than its arithmetic, and `dot` costs least.
        count, segments = len(positions), _SEGMENTS @ positions
        flat = segments.reshape(-1, 3)
        flat /= np.sqrt((flat * flat).dot(_SPREAD_SUM) + _TINY)
        vectors = self._vectors @ np.concatenate([segments, _MOVERS @ velocities], axis=1)
        left, rest = vectors[:, self._offsets - 1], vectors[:, self._offsets :]
        axes = (left / np.sqrt((left * left).dot(_LEVEL) + _SMALL)).dot(_TO_AXES) + _DOWN
        offsets = vectors[:, : self._offsets] @ axes.reshape(-1, 3, 3)
        return np.concatenate(
            [
                offsets.reshape(count, 3 * self._offsets),
                np.sqrt((rest * rest) @ _SUM),
                positions.reshape(count, len(_UP)).dot(_UP),
            ],
            axis=1,
        )

    def of_sequence(self, positions: Array, rate: float) -> Array:
        """The channels of one person's joints (n, 20, 3), sampled `rate` times a second."""
        return self(positions, np.diff(positions, axis=0, prepend=positions[:1]) * rate)

    def of_clip(self, positions: Array, rate: float) -> Array:
        """A second view (n, values) of a whole clip: its joints, all turned by its mean heading.

        The heading of single frames is unsteady for someone who is seen from the side.
        """
        x, _, z = (_SEGMENTS[2] + _SEGMENTS[3]) @ positions.mean(axis=0)
        turned = turn(positions, float(np.degrees(np.arctan2(z, x))))
        hips, neck = turned[:, J.HIP_CENTER], turned[:, J.SHOULDER_CENTER]
        velocity = np.diff(hips, axis=0, prepend=hips[:1]) * (rate * LEAD)
        offsets = (self._steady @ turned).reshape(len(turned), -1)
        return np.hstack([velocity, offsets, (neck - neck.mean(axis=0)) / 2])


class ChannelFeaturizer:
    """A stage from clean skeletons to their channels."""

    def __init__(self, channels: Channels, kind: str) -> None:
        self._channels, self._kind = channels, kind
        self._past: deque[SkeletonFrame] = deque(maxlen=32)  # newest first

    def __call__(self, frame: SkeletonFrame) -> DescriptorFrame:
        if self._past and not 0 <= frame.stamp - self._past[0].stamp <= MAX_ABSENCE:
            self._past.clear()
        values = self._channels(frame.positions, self._velocities(frame))
        self._past.appendleft(frame)
        return DescriptorFrame(frame.stamp, frame.frame_id, frame.tracks, self._kind, values)

    def _velocities(self, frame: SkeletonFrame) -> Array:
        """Against the newest frame that is a stride old and has that person; else zero."""
        velocities = np.zeros(frame.positions.shape, np.float32)
        waiting = set(frame.tracks)
        for past in self._past:
            seconds = (frame.stamp - past.stamp) / SECOND
            if seconds < STRIDE:
                continue
            if not waiting or seconds > MAX_ABSENCE / SECOND:
                break
            if past.tracks == frame.tracks and len(waiting) == len(frame.tracks):
                return (frame.positions - past.positions) / seconds
            for track in waiting.intersection(past.tracks):
                row, before = frame.tracks.index(track), past.tracks.index(track)
                velocities[row] = (frame.positions[row] - past.positions[before]) / seconds
                waiting.remove(track)
        return velocities
