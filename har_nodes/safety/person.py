"""One person as the supervisor knows them: measured points, and little else."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import median
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from har_nodes.core.errors import InputError
from har_nodes.core.frames import Activity, Array, Danger, SilhouetteFrame, SkeletonFrame
from har_nodes.core.joints import Joint
from har_nodes.core.limits import MAX_RANGE

if TYPE_CHECKING:  # it needs OpenCV, which a pipeline of skeletons does without
    from har_nodes.safety.hiding import HidingPlace

Key = tuple[str, int]  # a camera, and its track id

_TRAIL = 1.0  # seconds over which a person's heading is taken
_HAND_MEMORY = 0.5  # seconds for which hands that drop out still count where they were
_STANDS_WITHIN = 0.15  # metres by which the centre of someone who stands still may wander
_WALKS = 0.3  # metres that someone who walks covers in that time, at least
_SAME_HEIGHT = 0.12  # metres
_WHOLE_AFTER, _WHOLE_SIZE = 0.39, 0.6  # seconds, and metres from corner to corner
_SOURCES_AGREE = 0.6  # metres from each source's centre to that of all their points
_RISES = 0.4  # metres by which someone who was in danger must rise to have got up
_UP_IF_SAFE, _UP = 0.7, 1.2  # heights in metres that do as well, with a safe label and with any
_MOVED_ON = 1.0  # metres from where they lay, at which they have got up too
_STANDS = 1.1  # metres of height from which a new track is not someone who has just fallen
_HANDS = [Joint.HAND_LEFT, Joint.HAND_RIGHT]
_SKIN_HANDS = slice(1, 3)  # among a silhouette's joints


def centre_of(points: Array) -> Array:
    """The mean of points (n, 3), in a third of the time that `mean` takes down the columns."""
    return np.full(len(points), 1 / len(points)) @ points


class Detection(NamedTuple):
    """What one source measured of one track, in one frame."""

    track: int
    points: Array  # (n, 3)
    hands: Array | None  # (2, 3), if both were measured and not guessed
    confidence: float = 1.0  # that this is a person
    top: float = math.nan  # metres from the floor to their highest point, if that is in view
    guessed: bool = False  # the points stand in for missing readings


@dataclass(eq=False)
class Person:
    """One track of one camera. Places are in `frame_id`, which stays put on the floor."""

    key: Key
    since: float  # when first seen
    frame_id: str
    up: Array  # (3,)
    parts: dict[str, Detection] = field(default_factory=dict)  # by the kind of source
    points: Array = field(default_factory=lambda: np.empty((0, 3)))
    seen: float = 0.0  # when last measured
    age: float = 0.0  # of that measurement when it came, in seconds
    trail: deque[tuple[float, Array]] = field(default_factory=deque)  # recent times and centres
    earlier_heading: Array | None = None  # of the track that this one has just carried on
    start: Array | None = None  # their centre when first seen
    hands: tuple[float, Array] | None = None  # when both were last measured, and where
    confidence: float = 0.0  # that this is a person, and not a thing
    credible: bool = False  # it is more than a flicker in the depth, so it must be conserved
    guessed: bool = True  # it has only ever shown as missing readings
    whole: bool = False  # they have been seen for long enough, and large enough, to be a person
    heights: deque[float] = field(default_factory=lambda: deque(maxlen=45))  # while they walked
    top: float = math.nan  # metres above the floor, now
    separation: float = math.nan
    in_keep_out: bool = False

    activity: Activity | None = None  # the latest label
    danger: Activity | None = None  # the label for which they stop the robot now
    carried_over: bool = False  # that label was given to an earlier track of theirs
    lay_at: tuple[Array, float] | None = None  # their place and height in danger, until they get up

    others: set[Key] = field(default_factory=set)  # tracks that are known to be someone else
    claim: Person | None = None  # the hidden person whom this new track seems to be
    hidden: bool = False
    hiding_place: HidingPlace | None = None

    @property
    def tracked(self) -> bool:
        """Whether the tracker reports them. If not, they are a patch of the depth image."""
        return self.key[1] >= 0

    @property
    def centre(self) -> Array:
        return self.trail[-1][1]

    @property
    def height(self) -> float:
        """From their lowest measured point to their highest."""
        return float(np.ptp(self.points @ self.up))

    @property
    def stature(self) -> float:
        """How tall they were while they walked; NaN if that was not seen."""
        return median(self.heights) if len(self.heights) >= 3 else math.nan

    @property
    def travel(self) -> float:
        """Metres from where they were first seen."""
        return 0.0 if self.start is None else self.distance_to(self.start)

    @property
    def walked(self) -> float:
        """Metres from where they were a second before they were last seen."""
        return self.distance_to(self.trail[0][1])

    @property
    def walks(self) -> bool:
        return self.walked > _WALKS

    @property
    def heading(self) -> Array:
        """The direction (3,) of their last second's walk along the floor; zero if they stood."""
        step = self.centre - self.trail[0][1]
        step = step - (step @ self.up) * self.up
        length = float(np.linalg.norm(step))
        if length >= _STANDS_WITHIN:
            return step / length
        if self.earlier_heading is not None and self.seen - self.since < _TRAIL / 2:
            return self.earlier_heading  # the last scrap that shows of someone has not moved yet
        return np.zeros(3)

    @property
    def hands_age(self) -> float:
        """Seconds from when both hands were last measured to the latest frame."""
        return self.seen - self.hands[0] if self.hands and not self.hidden else math.inf

    def distance_to(self, point: Array) -> float:
        """Along the floor, since a head and a whole body have their centres at other heights."""
        (x, y, z), (up_x, up_y, up_z) = (self.centre - point).tolist(), self.up.tolist()
        return math.sqrt(max(x * x + y * y + z * z - (x * up_x + y * up_y + z * up_z) ** 2, 0))

    def is_as_tall_as(self, earlier: Person) -> bool:
        """Whether this track has the height at which an earlier one walked, if that is known."""
        return not abs(self.top - earlier.stature) > _SAME_HEIGHT

    def is_taller_than(self, earlier: Person) -> bool:
        """Whether it is someone else for certain. A lower track may be the same person, bent."""
        return self.stature > earlier.stature + _SAME_HEIGHT

    def gap(self, other: Person) -> float:
        return self.distance_to(other.centre) if other.frame_id == self.frame_id else math.inf

    def measure(self, kind: str, measurement: Detection, now: float) -> None:
        """Take one source's measurement, in `frame_id`."""
        self.parts[kind], self.seen = measurement, now
        self.guessed &= measurement.guessed
        parts = self.parts.values()
        self.points = np.concatenate([each.points for each in parts])
        self.confidence = max(each.confidence for each in parts)
        self.trail.append((now, centre_of(self.points)))
        while self.trail[0][0] < now - _TRAIL:
            self.trail.popleft()
        self.start = self.centre if self.start is None else self.start
        if not math.isnan(measurement.top):
            self.top = measurement.top
            if self.walks:
                self.heights.append(self.top)
        if not self.whole and now - self.since >= _WHOLE_AFTER:
            self.whole = bool(np.linalg.norm(np.ptp(self.points, axis=0)) > _WHOLE_SIZE)

        # If a skeleton is not where its silhouette is, its hands say nothing about that person.
        centres = (centre_of(each.points) for each in parts)
        agree = len(parts) == 1 or all(self.distance_to(each) < _SOURCES_AGREE for each in centres)
        if measurement.hands is not None and agree:
            self.hands = now, measurement.hands
        elif self.hands and agree and now - self.hands[0] < _HAND_MEMORY:
            self.points = np.concatenate([self.points, self.hands[1]])
        else:
            self.hands = None

    def label(self, activity: Activity) -> None:
        """Take their latest label. Only getting up ends a danger that a new track id has hidden."""
        self.activity = activity
        if activity.danger == Danger.DANGER:
            self.danger, self.carried_over = activity, False
            self.lay_at = self.centre, self.height
        elif self.lay_at:
            place, lowest = self.lay_at[0], min(self.lay_at[1], self.height)
            tall = _UP_IF_SAFE if activity.danger == Danger.SAFE else _UP
            got_up = self.height > min(lowest + _RISES, tall) or self.distance_to(place) > _MOVED_ON
            self.lay_at = None if got_up else (place, lowest)
            if not (self.lay_at and self.carried_over):
                self.danger = None

    def suspect(self, activity: Activity) -> None:
        """Take the danger label of an earlier track of theirs, unless they are seen to stand."""
        if self.height < _STANDS:
            self.label(activity)
            self.carried_over = True

    def continue_from(self, earlier: Person) -> None:
        """This track is the person that an earlier one was."""
        self.others |= earlier.others - {self.key}
        self.heights = self.heights if len(self.heights) > len(earlier.heights) else earlier.heights
        self.credible |= earlier.credible
        if self.seen - earlier.seen < _TRAIL / 2 and earlier.since < self.since:
            self.earlier_heading = earlier.heading
        self.lay_at = self.lay_at or earlier.lay_at
        if earlier.danger and not self.danger:
            self.danger, self.carried_over = earlier.danger, True


def measurements(frame: SkeletonFrame | SilhouetteFrame) -> list[Detection]:
    """Everyone in a frame, in the camera's frame. Raises InputError if they cannot be people."""
    found = list(_joints(frame) if isinstance(frame, SkeletonFrame) else _surfaces(frame))
    if len({each.track for each in found}) < len(found):
        raise InputError("two people have the same track id")
    for track, points, *_ in found:
        if not (np.abs(points) <= MAX_RANGE).all():
            raise InputError(f"track {track} has a NaN, or a point past {MAX_RANGE:g} m")
        if len(points) and (points[:, -1] < 0).all():
            raise InputError(f"track {track} is behind the camera; z must point forward")
    return found


def _joints(frame: SkeletonFrame) -> Iterator[Detection]:
    for track, joints, sure in zip(frame.tracks, frame.positions, frame.confidence, strict=True):
        given = ~np.isnan(joints).any(axis=1)
        present = given & joints.any(axis=1)  # trackers put the joints that they lack at the lens
        if not present.any() and given.any():
            raise InputError(f"track {track} has all its joints at zero; use NaN for missing ones")
        both = (present & (sure >= 0.5))[_HANDS].all()
        confidence = 1.0 if sure.max() >= 0.5 else 0.5
        yield Detection(track, joints[present], joints[_HANDS] if both else None, confidence)


def _surfaces(frame: SilhouetteFrame) -> Iterator[Detection]:
    for each in frame.silhouettes:
        present = ~np.isnan(each.joints).any(axis=1) & (each.joint_confidence > 0)
        # Only a hand that was found by its skin: a mere extremity may be an elbow.
        both = (present & (each.joint_confidence >= 0.75))[_SKIN_HANDS].all()
        points = np.concatenate([each.points, each.joints[present]])
        hands = each.joints[_SKIN_HANDS] if both else None
        top = each.height if each.box[1] else math.nan  # unless the image's top edge cuts them off
        yield Detection(each.track, points, hands, each.confidence, top)
