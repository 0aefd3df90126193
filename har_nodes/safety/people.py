"""Where people are, and where those who are no longer seen were last."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from har_nodes.core.errors import InputError
from har_nodes.core.frames import Array, Camera, RgbdFrame, SilhouetteFrame, SkeletonFrame
from har_nodes.core.joints import Joint
from har_nodes.core.limits import MAX_PEOPLE, MAX_RANGE
from har_nodes.core.robot import Robot, Volume
from har_nodes.core.transforms import MissingTransform, Transforms, invert, move
from har_nodes.safety.sources import Source
from har_nodes.safety.view import in_view, shows_free

SAME_PLACE = 0.4  # metres between centres; two people cannot stand closer
REAPPEARS_WITHIN = 1.0  # metres from a lost person at which a new track is taken to be them
_TRAIL = 1.0  # seconds over which a person's heading is taken
_STRIDE = 0.6  # metres: someone who vanishes this short of the view's edge has walked out of it
_MOVED = 0.15  # metres; less is noise


@dataclass(eq=False)
class Person:
    """One track of one source. Places are in `frame_id`, which stays put on the floor."""

    source: Source
    track: int
    since: float  # when first seen
    frame_id: str = ""
    points: Array = field(default_factory=lambda: np.empty((0, 3)))
    trail: deque[tuple[float, Array]] = field(default_factory=deque)  # recent times and centres
    stamp: int = 0
    age: float = 0.0
    hands: bool = False  # both are measured
    caution: bool = False
    lost: bool = False
    separation: float = math.nan
    trespasses: bool = False  # in a keep-out zone

    @property
    def key(self) -> tuple[str, int]:
        return self.source.camera, self.track

    def gap(self, other: "Person") -> float:
        if other.frame_id != self.frame_id:
            return math.inf
        return math.dist(self.trail[-1][1], other.trail[-1][1])


def _measured(frame: SkeletonFrame | SilhouetteFrame) -> Iterator[tuple[int, Array, bool]]:
    """Each person's track, points (n, 3), and whether both hands are among those."""
    if isinstance(frame, SkeletonFrame):
        hands = [Joint.HAND_LEFT, Joint.HAND_RIGHT]
        present = ~np.isnan(frame.positions).any(axis=2)
        sure = (present[:, hands] & (frame.confidence[:, hands] >= 0.5)).all(axis=1)
        for index, track in enumerate(frame.tracks):
            yield track, frame.positions[index, present[index]], bool(sure[index])
        return
    for each in frame.silhouettes:
        present = ~np.isnan(each.joints).any(axis=1) & (each.joint_confidence > 0)
        # Only a hand that was found by its skin: a mere extremity may be an elbow.
        both = (present & (each.joint_confidence >= 0.75))[1:3].all()
        yield each.track, np.concatenate([each.points, each.joints[present]]), bool(both)


class People:
    """Everyone that any source sees, and everyone who vanished and may still be there."""

    def __init__(self, robot: Robot, transforms: Transforms) -> None:
        self.lost: list[Person] = []
        self._robot, self._transforms = robot, transforms
        self._seen: dict[Source, dict[int, Person]] = {}
        self._unplaced: dict[Source, list[int]] = {}
        self._cameras: dict[str, Camera] = {}

    @property
    def seen(self) -> list[Person]:
        return [person for tracks in self._seen.values() for person in tracks.values()]

    @property
    def unplaced(self) -> list[tuple[str, int]]:
        """The cameras and tracks of those who came without one measured point."""
        return [(at.camera, track) for at, tracks in self._unplaced.items() for track in tracks]

    def observe(self, source: Source, frame: SkeletonFrame | SilhouetteFrame, now: float) -> None:
        """Take a source's frame. If that raises InputError, nothing has changed."""
        robot, transforms = self._robot, self._transforms
        fixed = robot.motion.fixed_frame or transforms.root(frame.frame_id)
        pose = transforms.lookup(fixed, frame.frame_id, frame.stamp)
        volume = robot.place(transforms, fixed, frame.stamp)
        zones = (
            Volume.of(robot.keep_out, transforms, fixed, frame.stamp) if robot.keep_out else None
        )
        measured = list(_measured(frame))
        if len({track for track, _, _ in measured}) < len(measured):
            raise InputError("two people have the same track id")
        for track, points, _ in measured:
            if not (np.abs(points) <= MAX_RANGE).all():
                raise InputError(f"track {track} has a NaN, or a point past {MAX_RANGE:g} m")

        before, seen = self._seen.get(source, {}), {}
        for track, points, hands in measured:
            if len(points):
                person = seen[track] = before.pop(track, None) or Person(source, track, now)
                person.stamp, person.age, person.hands = frame.stamp, source.age, hands
                _place(person, fixed, move(pose, points), now)
        self._seen[source] = seen
        self._unplaced[source] = [track for track, _, _ in measured if track not in seen]
        for person in before.values():
            if not self._has_left(person, volume, invert(pose)):
                person.lost, person.hands = True, False
                self.lost.append(person)

        for person in [*seen.values(), *(each for each in self.lost if each.source is source)]:
            points = self._in_frame(person, fixed, frame.stamp)
            person.separation = float(volume.distance(points).min()) if robot.volume else math.nan
            person.trespasses = zones is not None and bool(zones.distance(points).min() == 0)
        if self.lost:
            self._hand_over(now)

    def look(self, camera: str, depth: RgbdFrame) -> None:
        """Forget the lost people whose place this depth image shows to be free."""
        self._cameras[camera] = depth.camera
        self.lost = [
            person
            for person in self.lost
            if depth.stamp <= person.stamp
            or not shows_free(depth, self._in_frame(person, depth.frame_id, depth.stamp))
        ]

    def _in_frame(self, person: Person, frame_id: str, stamp: int) -> Array:
        """A person's points in another frame; NaN if that cannot be known."""
        if person.frame_id == frame_id:
            return person.points
        try:
            return move(self._transforms.lookup(frame_id, person.frame_id, stamp), person.points)
        except MissingTransform:
            return np.full((1, 3), np.nan)

    def _has_left(self, person: Person, volume: Volume, to_camera: Array) -> bool:
        """Whether someone who vanished was walking out of the view, and away from the robot."""
        start, end = person.trail[0][1], person.trail[-1][1]
        earlier, later = volume.distance(np.array([start, end])).tolist()
        walked = math.dist(start, end)
        if walked < _MOVED or not later > earlier:
            return False
        ahead = end + (end - start) * _STRIDE / walked
        return not in_view(self._cameras.get(person.source.camera), move(to_camera, ahead))

    def _hand_over(self, now: float) -> None:
        """Forget the lost people whom a track has taken over."""
        for heir in self.seen:
            taken = [lost for lost in self.lost if _same(lost, heir)]
            if not taken and heir.since == now:  # a new track is at most one of them
                near = [lost for lost in self.lost if lost.gap(heir) < REAPPEARS_WITHIN]
                taken = sorted(near, key=heir.gap)[:1]
            self.lost = [lost for lost in self.lost if lost not in taken]
        if len(self.lost) > MAX_PEOPLE:  # the nearest are what limit the robot
            self.lost = sorted(self.lost, key=lambda person: person.separation)[:MAX_PEOPLE]


def _same(lost: Person, seen: Person) -> bool:
    return lost.key == seen.key or lost.gap(seen) < SAME_PLACE


def _place(person: Person, frame_id: str, points: Array, now: float) -> None:
    if person.frame_id != frame_id:
        person.trail.clear()
    person.frame_id, person.points = frame_id, points
    person.trail.append((now, points.mean(axis=0)))
    while person.trail[0][0] < now - _TRAIL:
        person.trail.popleft()
