"""Who is in danger, and the latch that outlasts it."""

import math
from collections.abc import Iterator

from har_nodes.core.frames import SECOND, Activity, Danger
from har_nodes.safety.limits import Limits, distance
from har_nodes.safety.person import Key
from har_nodes.safety.settings import SafetySettings
from har_nodes.safety.surroundings import Surroundings

_DANGERS = {"fall": "fell", "down": "is down on the floor"}


class Dangers:
    def __init__(self, settings: SafetySettings, world: Surroundings, limits: Limits) -> None:
        self.labelled = 0  # the stamp of the latest labels
        self._since: tuple[float, int] | None = None  # when danger began: `now`, and the stamp
        self._latch_after, self._world, self._name = settings.latch_after, world, limits.name

    def current(self) -> Iterator[str]:
        """Everyone in danger, in view or not: trackers lose people who lie on the floor."""
        everyone = [*self._world.people.seen.values(), *self._world.people.hidden]
        told = {person.key for person in everyone if person.danger}
        for person in everyone:
            if person.danger:
                yield self._describe(person.key, person.danger, person.separation)
        for key, activity in self._labels():
            if key not in told:
                yield self._describe(key, activity, math.nan)

    def have_lasted(self, present: bool, now: float) -> bool:
        """Danger lasts by the stamps, and also by the clock, in case its labels stop coming."""
        self._since = (self._since or (now, self.labelled)) if present else None
        if not self._since:
            return False
        began, stamp = self._since
        return max(now - began, (self.labelled - stamp) / SECOND) >= self._latch_after

    def start_over(self) -> None:
        self._since = None

    def objections(self) -> Iterator[str]:
        """Why an operator cannot say that the danger is over."""
        seen = self._world.people.seen
        for key, activity in self._labels():
            separation = seen[key].separation if key in seen else math.nan
            yield f"still seen: {self._describe(key, activity, separation)}"
        for person in seen.values():
            if person.lay_at:
                name = self._name(person.key)
                yield f"{name} is where someone was in danger, and has not been seen to get up"

    def _labels(self) -> Iterator[tuple[Key, Activity]]:
        for name, camera in self._world.cameras.items():
            for track, activity in camera.labels.current.items():
                if activity.danger == Danger.DANGER:
                    yield (name, track), activity

    def _describe(self, key: Key, activity: Activity, separation: float) -> str:
        doing = _DANGERS.get(activity.label, f"is in danger ({activity.label})")
        where = "" if math.isnan(separation) else f", {distance(separation)}"
        return f"{self._name(key)} {doing}{where}"
