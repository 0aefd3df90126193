"""Raw skeletons to clean ones: gaps filled, smoothed, with standard limb lengths.

The arrays are tiny, so a frame costs what its NumPy calls cost, whatever they compute. That is why
sums are products with `_SUM`, and why the usual frame, with nothing to repair, takes short cuts.
"""

from collections import deque
from dataclasses import dataclass

import numpy as np

from har_nodes.core.errors import InputError
from har_nodes.core.frames import SECOND, Array, SkeletonFrame
from har_nodes.core.joints import MIRROR, Joint
from har_nodes.core.limits import MAX_RANGE
from har_nodes.core.settings import Settings, setting
from har_nodes.skeleton.body import LENGTHS, REST, TO_BONES, TO_JOINTS, completion, roll
from har_nodes.skeleton.loess import causal_filter
from har_nodes.skeleton.timeline import Ring, Roster, carry

MIN_JOINTS = 5  # fewer say nothing about a pose
SIZES = (0.3, 2.0)  # of the standard body; a skeleton outside these is not a person's
MAX_LEAP = 1.05  # of their length, that bones may move in a frame; random joints move 1.4
RELAX = 2.0  # seconds in which an unseen limb sinks most of the way to its resting pose
MAX_SAMPLES = 32  # in one LOESS fit
SWAP_LEAP = 0.15  # of their length, that bones move at least when left and right are swapped
TURNED = -0.03  # m²: the product of the lines across a body, in two frames, if they are swapped
MAX_SWAP = 1.5  # seconds after which a tracker that insists on its left and right is believed
SURE = 0.5  # of a person's best confidence, below which a joint follows the tracker slowly:
DOUBTED_LAG = 0.3  # by up to this many seconds

_SUM = np.ones(3, np.float32)
_SPREAD_SUM = np.ones((3, 3), np.float32)  # gives each of a vector's three places its sum
_TINY = np.array(1e-12, np.float32)
_LENGTHS = np.repeat(LENGTHS[:, None], 3, axis=1)
_SIZE = ((LENGTHS > 0) / LENGTHS.sum()).astype(np.float32)

# From bones to the lines from right to left across the shoulders, elbows and hips.
_LEFT = [Joint.SHOULDER_LEFT, Joint.ELBOW_LEFT, Joint.HIP_LEFT]
_ACROSS = TO_JOINTS[_LEFT] - TO_JOINTS[np.take(MIRROR, _LEFT)]
_AGREEMENT = _ACROSS.T @ _ACROSS


@dataclass(frozen=True)
class PreprocessSettings(Settings):
    smoothing: float = setting(0.3, "Seconds of the past that LOESS fits; 0 for none.", (0, 2))
    max_gap: float = setting(0.5, "Seconds for which a lost skeleton keeps its pose.", (0, 5))
    repair: bool = setting(False, "Undo brief left-right swaps, and steady doubted joints.")


class Preprocessor:
    """A stage: `SkeletonFrame` in and out, using no later frame.

    Each person comes out with all twenty joints, or with none (NaN) if there is no usable
    skeleton. The hip centre stays where it was seen. Joints that were made up have confidence 0.
    """

    def __init__(self, settings: PreprocessSettings | None = None) -> None:
        self.settings = settings or PreprocessSettings()
        self._roster = Roster()
        self._ring = Ring(MAX_SAMPLES, 3 * len(Joint))
        self._steps: deque[int] = deque(maxlen=MAX_SAMPLES - 1)  # milliseconds, newest first
        self._bones: Array = np.zeros((0, len(Joint), 3), np.float32)  # the latest usable
        self._raw: Array = self._bones.copy()  # the latest, usable or not
        self._unseen: Array = np.zeros(0)  # seconds since each row's last usable skeleton
        self._all_seen = False
        self._swapped: dict[int, float] = {}  # for how many seconds, by track

    def __call__(self, frame: SkeletonFrame) -> SkeletonFrame:
        people = len(frame.tracks)
        seen = seen_joints(frame.positions)
        self._follow(frame)
        if not people:
            return frame

        bones = TO_BONES @ frame.positions if seen is None else self._complete(frame, seen)
        sizes, leaps = self._measure(bones)
        swapped, self._swapped = self._swapped, {}
        suspect = self.settings.repair and max(leaps) > SWAP_LEAP
        if suspect and self._undo_swaps(frame.tracks, bones, swapped):
            sizes, leaps = self._measure(bones)
        self._raw[:people] = bones
        usable = [
            SIZES[0] < size < SIZES[1] and leap < MAX_LEAP * size
            for size, leap in zip(sizes, leaps, strict=True)
        ]
        if self.settings.repair and _least(frame.confidence) < SURE:
            self._steady_doubted(frame.confidence, bones)
        steady = self._all_seen and all(usable) and people == len(self._bones)
        if steady:
            self._bones = bones
        else:
            self._bridge_gaps(bones, np.flatnonzero(usable))

        self._ring.push(self._bones.reshape(len(self._bones), -1))
        weights = causal_filter(tuple(self._steps), self.settings.smoothing)
        smooth = (weights @ self._ring.last(len(weights))[:people]).reshape(-1, 3)
        scale = _LENGTHS / np.sqrt((smooth * smooth).dot(_SPREAD_SUM) + _TINY).reshape(bones.shape)
        scale[:, Joint.HIP_CENTER] = 1
        positions = TO_JOINTS @ (smooth.reshape(bones.shape) * scale)

        confidence = frame.confidence if seen is None else np.where(seen, frame.confidence, 0)
        if not steady:
            positions[self._unseen[:people] > self.settings.max_gap] = np.nan
            confidence = np.where(np.array(usable)[:, None], confidence, 0)
        return SkeletonFrame(
            frame.stamp, frame.frame_id, frame.tracks, positions, confidence, frame.floor
        )

    def _follow(self, frame: SkeletonFrame) -> None:
        former = self._roster.update(frame.stamp, frame.tracks)
        if former is not None:
            self._ring.rearrange(former, np.zeros((len(frame.tracks), 1), np.float32))
            self._bones = carry(self._bones, former, REST @ roll(frame.floor))
            self._raw = carry(self._raw, former, 0)
            self._unseen = carry(self._unseen, former, np.inf)
            self._all_seen = False
        if self._roster.restarted or not frame.tracks:
            self._steps.clear()
        else:
            self._steps.appendleft(round(self._roster.step * 1000 / SECOND))
            # Steps past the span weigh nothing, but their jitter would defeat the cache.
            while self._steps and sum(self._steps) > 1000 * self.settings.smoothing:
                self._steps.pop()

    def _undo_swaps(self, tracks: tuple[int, ...], bones: Array, before: dict[int, float]) -> bool:
        """Nobody turns about between two frames, so then the tracker has swapped their sides.

        Returns whether that happened to anyone.
        """
        found = False
        for row, across in enumerate(_AGREEMENT @ bones):
            agreement = np.vdot(across, self._bones[row])
            if agreement < TURNED and self._unseen[row] <= self.settings.max_gap:
                found = True
                seconds = before.get(tracks[row], 0) + self._roster.step / SECOND
                if seconds < MAX_SWAP:
                    bones[row] = bones[row, MIRROR, :]
                    self._swapped[tracks[row]] = seconds
                else:  # the past was wrong, and must not be blended with the present
                    self._unseen[row], self._raw[row], self._all_seen = np.inf, bones[row], False
        return found

    def _steady_doubted(self, confidence: Array, bones: Array) -> None:
        """A joint that the tracker only guesses jumps about, which would pass for a gesture."""
        doubt = 1 - confidence / (SURE * confidence.max(axis=1, keepdims=True) + 1e-6)
        doubt *= (confidence > 0) & (self._unseen[: len(bones), None] == 0)
        doubt[:, Joint.HIP_CENTER] = 0
        if doubt.max() > 0:
            lag = DOUBTED_LAG * np.fmax(doubt, 0)
            kept = lag / (lag + self._roster.step / SECOND + 1e-6)
            bones += (self._bones[: len(bones)] - bones) * kept[..., None]

    def _measure(self, bones: Array) -> tuple[list[float], list[float]]:
        """Everyone's size, and how far their bones just moved, as shares of a standard body."""
        both = np.concatenate([bones, bones - self._raw[: len(bones)]]).reshape(-1, 3)
        sums = np.sqrt((both * both).dot(_SUM)).reshape(-1, len(Joint)).dot(_SIZE).tolist()
        return sums[: len(bones)], sums[len(bones) :]

    def _complete(self, frame: SkeletonFrame, seen: Array) -> Array:
        """Bones (people, 20, 3) with the gaps filled; zero for someone with too few joints."""
        last = self._bones[: len(seen)]
        last = last + (REST @ roll(frame.floor) - last) * min(self._roster.step / SECOND / RELAX, 1)
        known = np.concatenate([np.where(seen[..., None], frame.positions, 0), last], axis=1)
        bones = np.zeros_like(last)
        for row, joints in enumerate(map(bytes, seen)):
            if joints.count(1) >= MIN_JOINTS:
                bones[row] = completion(joints) @ known[row]
        return bones

    def _bridge_gaps(self, bones: Array, usable: Array) -> None:
        """Take the `usable` rows of `bones`, while everyone else keeps their last pose."""
        found = usable[self._unseen[usable] > self.settings.max_gap]
        self._ring.last(MAX_SAMPLES)[found] = bones[found].reshape(-1, 1, 3 * len(Joint))
        self._bones[usable] = bones[usable]
        self._unseen += self._roster.step / SECOND
        self._unseen[usable] = 0
        self._all_seen = len(usable) == len(self._bones)


def seen_joints(positions: Array) -> Array | None:
    """Which joints (people, 20) were measured, or None if all were.

    Trackers mark a lost joint with NaN or put it at the camera's own centre.
    """
    ranges = np.abs(positions).reshape(-1, 3).dot(_SUM)
    if not ranges.size or (ranges.item(ranges.argmax()) < MAX_RANGE and _least(ranges) > 0):
        return None
    ranges = ranges.reshape(positions.shape[:2])
    seen = (ranges > 0) & (ranges < MAX_RANGE)
    far = np.isfinite(ranges) & (ranges >= MAX_RANGE)
    if np.count_nonzero(far) > np.count_nonzero(seen):
        raise InputError(
            f"joints are about {np.median(np.abs(positions[far]).max(axis=1)):.0f} m "
            "from the camera: positions must be in metres, not millimetres"
        )
    return seen


def _least(values: Array) -> float:
    """As `values.min()`, in a fifth of the time for a small array."""
    return values.item(values.argmin())
