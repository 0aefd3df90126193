"""How fast each person, hiding place and region that is not free lets the robot go, and why."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from har_nodes.core.frames import Danger
from har_nodes.core.robot import Robot
from har_nodes.core.safety_state import Cause
from har_nodes.safety.merging.matching import Matcher
from har_nodes.safety.person import Key, Person
from har_nodes.safety.regions import Kind, Region
from har_nodes.safety.separation import Protection
from har_nodes.safety.settings import SafetySettings
from har_nodes.safety.surroundings import Surroundings


class Limit(NamedTuple):
    scale: float  # the share of top speed that it allows
    cause: Cause
    words: str | Callable[[], str]  # of dozens of limits, only the tightest is put into words
    separation: float = math.inf  # of a person, or of what may be one
    protection: Protection | None = None

    @property
    def reason(self) -> str:
        return self.words if isinstance(self.words, str) else self.words()

    @property
    def rank(self) -> tuple[float, bool, bool, float]:
        """The lowest gives the reason. At one speed, rules come first and shadows last."""
        return self.scale, self.cause != Cause.RULE, self.cause == Cause.NOT_FREE, self.separation


class Limits:
    def __init__(
        self, settings: SafetySettings, robot: Robot, world: Surroundings, matcher: Matcher
    ) -> None:
        self._matcher = matcher  # only to name people
        self._settings, self._robot, self._world = settings, robot, world
        self._unset = robot.unset
        self.timeout = settings.timeout  # seconds for which a lost camera can go unnoticed

    def all(self, ages: dict[str, float]) -> Iterator[Limit]:
        """`ages` are those of each camera's latest depth image, in seconds."""
        people = self._world.people
        for person in (*people.seen.values(), *people.hidden):
            # An untracked patch has its regions, which limit the speed for as long as it shows.
            if person.tracked or person.hidden:
                yield self._of_person(person)
        for name, camera in self._world.cameras.items():
            for region in camera.regions:
                yield self._of_region(region, name, ages.get(name, 0.0))

    def protection(
        self, age: float = 0.0, hands_age: float = math.inf, caution: bool = False
    ) -> Protection | None:
        if self._unset:
            return None
        motion = self._robot.motion
        return Protection.of(motion, self._settings, age, hands_age, caution, self.timeout)

    def name(self, key: Key) -> str:
        camera, track = key
        name = f"track {track}" if track >= 0 else "something that may be a person"
        if not self._is_one_of_several(camera):
            return name
        name, merged = f"{name} of {camera.rstrip('/')}", self._matcher.by_track.get(key)
        return f"person {merged.id} ({name})" if merged and merged.id else name

    def camera_name(self, camera: str) -> str:
        return f"camera '{camera.rstrip('/')}'" if self._is_one_of_several(camera) else "the camera"

    def _is_one_of_several(self, camera: str) -> bool:
        return bool(camera) and len(self._world.cameras) > 1

    def _of_person(self, person: Person) -> Limit:
        caution = person.activity is not None and person.activity.danger > Danger.SAFE
        protection = self.protection(person.age, person.hands_age, caution)
        cause = Cause.HIDDEN_PERSON if person.hidden else Cause.PERSON
        reason = partial(self._describe_person, person, caution)
        return self._limit(protection, person, cause, reason, person.separation)

    def _describe_person(self, person: Person, caution: bool) -> str:
        name, activity = self.name(person.key), person.activity
        if person.hidden:
            return f"{name} went out of sight, and may still be {_place(person)}"
        if self._unset:
            return f"{name} is in view"
        doing = f" ({activity.label}: caution)" if activity and caution else ""
        return f"{name}{doing} is {_place(person)}"

    def _of_region(self, region: Region, camera: str, age: float) -> Limit:
        owner = self._world.people.seen.get(region.owner) if region.owner else None
        protection = self.protection(age, owner.hands_age if owner else math.inf)
        cause = Cause.NOT_FREE
        if region.kind == Kind.THING and protection:
            cause = Cause.OBSTACLE
            protection = Protection.braking(self._robot.motion, self._settings, age, self.timeout)
        # The published separation is that of people. An owner has a limit that gives theirs.
        may_be_someone_else = cause == Cause.NOT_FREE and not owner
        separation = region.separation if may_be_someone_else else math.inf
        reason = partial(self._describe_region, region, camera, owner)
        return self._limit(protection, region, cause, reason, separation)

    def _describe_region(self, region: Region, camera: str, owner: Person | None) -> str:
        what = region.kind.value
        if owner and region.kind in (Kind.SURFACE, Kind.SHADOW):
            does = "is" if region.kind == Kind.SURFACE else "hides the space"
            what = f"{self.name(owner.key)} {does}"
        assert region.nearest is not None
        x, y, z = region.nearest.tolist()
        seen_by = f", seen by {self.camera_name(camera)}" if self._is_one_of_several(camera) else ""
        return f"{what} {_place(region)}, at ({x:.1f}, {y:.1f}, {z:.1f}){seen_by}"

    def _limit(
        self,
        protection: Protection | None,
        what: Person | Region,
        cause: Cause,
        reason: Callable[[], str],
        separation: float,
    ) -> Limit:
        if protection is None:
            advice = f"; set {', '.join(self._unset)} in the robot_file"
            return Limit(0.0, cause, reason() + advice, separation)
        if what.in_keep_out and cause != Cause.OBSTACLE:
            cause = Cause.KEEP_OUT if cause == Cause.PERSON else cause
            return Limit(0.0, cause, reason, separation, protection)
        return Limit(protection.allows(what.separation), cause, reason, separation, protection)


def _place(what: Person | Region) -> str:
    return "in a keep-out zone" if what.in_keep_out else distance(what.separation)


def distance(separation: float) -> str:
    """A separation in words. A guarded zone makes it infinite for whoever is inside."""
    if separation == math.inf:
        return "in a guarded zone"
    known = not math.isnan(separation)
    return f"{separation:.1f} m from the robot" if known else "at an unknown distance"
