"""Reads and checks the `zones` and `rules` of a robot file."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from har_nodes.core.errors import InputError, suggest
from har_nodes.core.names import clean_name
from har_nodes.core.robot import Robot
from har_nodes.core.settings import Settings, setting
from har_nodes.core.shapes import Shape
from har_nodes.safety.separation import MIN_SCALE

MAX_ENTRIES = 64  # of zones, and of rules


@dataclass(frozen=True)
class ZoneShape(Shape):
    """Shapes with the same name make one zone."""

    name: str = setting("", "Its name in rules, in the people topic and in its service.")
    guarded: bool = setting(False, "A fence keeps whoever is in it from reaching the robot.")
    enabled: bool = setting(True, "Whether it is switched on when the supervisor starts.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9])*", self.name):
            raise InputError(f"name '{self.name}' must be letters, digits and _, such as bin_1")


@dataclass(frozen=True)
class Rule(Settings):
    name: str = setting("", "Its name in reasons and alerts.")
    zone: str = setting("", "Where it applies; if not set, everywhere.")
    activity: str = setting("", "The label that it applies to; if not set, any.")
    hands: bool = setting(False, "Only hands in the zone count.")
    motionless: bool = setting(False, "Only someone who does not move counts.")
    seconds: float = setting(0.0, "For how long all that must hold.", (0, 86400))
    then: str = setting("stop", "What follows.", choices=("stop", "latch", "slow", "alert"))
    speed: float = setting(0.0, "For slow, the share of top speed.", (0, 1))
    until: str = setting("", "For stop: it lasts until the same person gives this label.")

    def __post_init__(self) -> None:
        super().__post_init__()
        for key in ("activity", "until"):
            object.__setattr__(self, key, clean_name(getattr(self, key)))
        if problem := next(self._problems(), ""):
            raise InputError(problem)

    def _problems(self) -> Iterator[str]:
        if not self.name.strip():
            yield "name is missing"
        if self.hands and not self.zone:
            yield "hands needs a zone"
        if self.motionless and self.seconds < 2:
            yield "motionless needs seconds, 2 or more"
        if self.then == "slow" and not MIN_SCALE <= self.speed < 1:
            yield f"then: slow needs a speed from {MIN_SCALE} to below 1, as a share of top speed"
        if self.speed and self.then != "slow":
            yield "speed needs then: slow"
        if self.until and self.then != "stop":
            yield "until needs then: stop, since a signal never clears a latch"


@dataclass(frozen=True)
class Rulebook:
    zones: dict[str, tuple[ZoneShape, ...]]
    rules: tuple[Rule, ...]
    where: str  # the file, for messages

    @classmethod
    def of(cls, robot: Robot, where: str = "") -> "Rulebook":
        where = where or "the robot file"
        zones: dict[str, tuple[ZoneShape, ...]] = {}
        for shape in ZoneShape.parse_each(robot.zones, f"{where}: zones", MAX_ENTRIES):
            first, *_ = zones[shape.name] = (*zones.get(shape.name, ()), shape)
            if (shape.guarded, shape.enabled) != (first.guarded, first.enabled):
                raise InputError(
                    f"{where}: the shapes of zone '{shape.name}' differ in guarded or enabled"
                )
        rules = Rule.parse_each(robot.rules, f"{where}: rules", MAX_ENTRIES)
        for index, rule in enumerate(rules):
            if rule.name in [each.name for each in rules[:index]]:
                raise InputError(f"{where}: two rules have the name '{rule.name}'")
            if rule.zone and rule.zone not in zones:
                advice = suggest(rule.zone, zones) if zones else "the file has no zones"
                raise InputError(f"{where}: rule '{rule.name}': no zone '{rule.zone}': {advice}")
        return cls(zones, rules, where)

    @property
    def names_labels(self) -> bool:
        return any(rule.activity or rule.until for rule in self.rules)

    def check_labels(self, labels: Collection[str]) -> None:
        """Refuse a rule that waits for a label that will never come."""
        known = sorted(map(clean_name, labels))
        for rule in self.rules:
            for label in filter(None, (rule.activity, rule.until)):
                if label not in known:
                    raise InputError(
                        f"{self.where}: rule '{rule.name}': this model and these cameras give no "
                        f"label '{label}': {suggest(label, known)}. A model of skeletons needs "
                        "a camera with a color_topic or a body_topic for its own labels"
                    )
