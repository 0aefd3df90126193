"""Turning skeletons upright, so that a model need not learn how its camera is mounted.

Up is the floor's normal where a frame has a floor. Otherwise people show it: someone who stands
or walks is vertical.
"""

import math
from dataclasses import dataclass

import numpy as np

from har_nodes.core.frames import SECOND, Array, SkeletonFrame
from har_nodes.core.joints import Joint as J
from har_nodes.skeleton.body import roll
from har_nodes.skeleton.perturb import LEGS

PERIOD = SECOND // 5  # between two looks at the people,
SETTLED_PERIOD = SECOND  # and once they have agreed on the vertical
SETTLED = 10  # for this many looks
MEMORY = 50  # looks over which their directions are averaged
#: Until someone walks, a body shows the vertical only if the camera would then be mounted within
#: these degrees. Without that limit, someone who lies straight would be taken to stand.
PITCHES, MAX_ROLL = (-30, 70), 25
DOUBTED = 0.3  # the confidence at which a joint is only the tracker's guess
#: Metres from the hips to the point between the ankles, at least. A standard leg has 0.8.
STRAIGHT_LEGS, STRIDING_LEGS = 0.72, 0.62
WALKING_SPEEDS = (0.3, 2.5)  # metres a second
WALKING_LOOKS = 3  # in a row, since the start of a fall looks like a step

_LEVEL = np.array([0.0, -1.0, 0.0])  # up, for a level camera
_J = np.eye(len(J))
_HIPS, _NECK, _KNEES, _ANKLES = (
    (_J[J[f"{name}_LEFT"]] + _J[J[f"{name}_RIGHT"]]) / 2
    for name in ("HIP", "SHOULDER", "KNEE", "ANKLE")
)
_STRIDE = _J[J.ANKLE_LEFT] - _J[J.ANKLE_RIGHT]
_PARTS = np.array(
    [_NECK - _HIPS, _HIPS - _ANKLES, _KNEES - _ANKLES, _NECK - _ANKLES, _HIPS, _STRIDE]
)


def _within(degrees: float, a: Array, b: Array) -> bool:
    return bool(a @ b > math.cos(math.radians(degrees)) * math.sqrt((a @ a) * (b @ b)))


def _unit(vector: Array) -> Array:
    return vector / math.sqrt(vector @ vector + 1e-12)


def _usual_mount(up: Array) -> bool:
    pitch = math.degrees(math.atan2(-up[2], -up[1]))
    return PITCHES[0] < pitch < PITCHES[1] and abs(up[0]) < math.sin(math.radians(MAX_ROLL))


@dataclass(frozen=True, slots=True)
class _Upright:
    """Someone who stood at the previous look."""

    up: Array
    hips: Array
    stride: Array
    walked: int  # looks in a row


class Vertical:
    """Estimates which way is up from the people that one camera sees."""

    def __init__(self) -> None:
        self._standing: Array = np.zeros(3)  # a fading sum of directions
        self._seated: Array = np.zeros(3)
        self._upright: dict[int, _Upright] = {}
        self.settled = False  # enough people have stood, and nobody stands otherwise now

    @property
    def up(self) -> Array:
        """A unit vector. People who sit, or whose legs are hidden, count until someone stands."""
        return _unit(self._standing if self._standing.any() else self._seated + 0.5 * _LEVEL)

    def observe(self, frame: SkeletonFrame, seconds: float) -> None:
        """Take a look at clean skeletons, `seconds` after the previous one."""
        before, self._upright = self._upright, {}
        self.settled = bool(self._standing @ self._standing > SETTLED**2)
        people = zip(frame.tracks, _PARTS @ frame.positions, frame.confidence.tolist(), strict=True)
        for track, (trunk, legs, shins, body, hips, stride), confidence in people:
            if not max(confidence) > 0 or math.isnan(trunk[0]):
                continue
            if min(confidence[J.KNEE_LEFT], confidence[J.KNEE_RIGHT]) <= DOUBTED:
                self._note_seated(_unit(trunk))
            elif legs @ legs > STRIDING_LEGS**2 and _within(20, trunk, legs):
                up, last = _unit(body), before.get(track)
                walked = (
                    last.walked + 1 if last and _stepped(last, up, hips, stride, seconds) else 0
                )
                self._upright[track] = _Upright(up, hips, stride, walked)
                if walked >= WALKING_LOOKS or legs @ legs > STRAIGHT_LEGS**2:
                    self._note_standing(up, walked >= WALKING_LOOKS)
                else:
                    self._note_seated(up)
            elif _within(30, trunk, shins):
                self._note_seated(_unit(trunk + shins))

    def _note_standing(self, up: Array, walking: bool) -> None:
        if _within(20, up, self._standing) if self._standing.any() else _usual_mount(up):
            self._standing += up - self._standing / MEMORY
            return
        self.settled = False
        if walking:  # the camera was moved, or is mounted on its side or upside down
            self._standing = self._standing / 4 + up

    def _note_seated(self, up: Array) -> None:
        if _usual_mount(up) and (not self._seated.any() or _within(35, up, self._seated)):
            self._seated += up - self._seated / MEMORY


def _stepped(last: _Upright, up: Array, hips: Array, stride: Array, seconds: float) -> bool:
    """Whether a straight body moved at right angles to itself, with its feet passing each other."""
    travel = hips - last.hips
    distance = math.sqrt(travel @ travel)
    return (
        WALKING_SPEEDS[0] * seconds < distance < WALKING_SPEEDS[1] * seconds
        and abs(travel @ up) < 0.4 * distance
        and math.dist(stride, last.stride) > 0.2 * distance
        and _within(10, up, last.up)
    )


class Leveller:
    """A stage: clean skeletons in, and out as a level camera would see them, y pointing down.

    Heights are from an arbitrary level. A better estimate of the vertical turns the scene about a
    person, so that it does not seem to lift or drop them.
    """

    def __init__(self) -> None:
        self._vertical = Vertical()
        self._up: Array = _LEVEL
        self._rotation: Array = np.eye(3, dtype=np.float32)
        self._offset: Array = np.zeros((1, len(J), 3), np.float32)  # whole, it adds fastest
        self._looked: int | None = None
        self._frame_id = ""

    def __call__(self, frame: SkeletonFrame) -> SkeletonFrame:
        if not frame.tracks:
            return frame
        if frame.frame_id != self._frame_id:
            self._vertical, self._frame_id, self._looked = Vertical(), frame.frame_id, None
        period = SETTLED_PERIOD if self._vertical.settled else PERIOD
        if self._looked is None or not 0 <= frame.stamp - self._looked < 0.95 * period:
            self._look(frame)
        positions = frame.positions @ self._rotation + self._offset
        if 0 in frame.confidence[:, J.KNEE_LEFT].tolist():
            _hang_hidden_legs(frame, positions)
        return SkeletonFrame(frame.stamp, frame.frame_id, frame.tracks, positions, frame.confidence)

    def _look(self, frame: SkeletonFrame) -> None:
        seconds = 0 if self._looked is None else (frame.stamp - self._looked) / SECOND
        pivots = [x for x in frame.positions[:, J.SHOULDER_CENTER] if not math.isnan(x[0])]
        if not pivots:
            return
        self._looked = frame.stamp
        if frame.floor is None:
            self._vertical.observe(frame, seconds)
        up = self._vertical.up if frame.floor is None else _unit(frame.floor[:3])
        if not _within(0.5, up, self._up):
            rotation = levelling_rotation(up)
            self._offset = self._offset + pivots[0] @ (self._rotation - rotation)
            self._up, self._rotation = up, rotation


def levelling_rotation(up: Array) -> Array:
    """The matrix that turns row vectors so that the unit vector `up` becomes (0, -1, 0)."""
    x, y, z = up
    # The image axis that points most to the right keeps its heading, however the camera is rolled.
    axis = roll(up)[0]
    right = _unit(axis - (axis @ up) * up)
    a, b, c = right
    return np.array([[a, -x, c * y - b * z], [b, -y, a * z - c * x], [c, -z, b * x - a * y]], "f4")


def _hang_hidden_legs(frame: SkeletonFrame, levelled: Array) -> None:
    """Preprocessing hangs unseen legs down the image. Hang them toward the floor instead."""
    upright = frame.positions @ roll(frame.floor).T
    for joints, confidence, result in zip(upright, frame.confidence, levelled, strict=True):
        thigh = joints[J.KNEE_LEFT] - joints[J.HIP_LEFT]
        if not confidence[J.KNEE_LEFT] + confidence[J.KNEE_RIGHT] and _within(15, thigh, -_LEVEL):
            result[LEGS, :] = result[J.HIP_CENTER] + joints[LEGS, :] - joints[J.HIP_CENTER]
