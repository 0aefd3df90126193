"""Which rules hold now, and for whom. Any one camera's word is enough to set a rule off."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from har_nodes.core.frames import UNKNOWN
from har_nodes.core.names import clean_name
from har_nodes.core.safety_state import Cause
from har_nodes.safety.limits import Limit
from har_nodes.safety.merging.identity import Identity
from har_nodes.safety.merging.matching import PERSON_SIZED
from har_nodes.safety.person import Key, Person
from har_nodes.safety.rules.rulebook import Rule
from har_nodes.safety.rules.stillness import Stillness
from har_nodes.safety.rules.zones import Zones
from har_nodes.safety.settings import SafetySettings

_LAPSE = 0.5  # seconds for which a condition may drop out without its time starting again
_SIGNAL = 1.0  # seconds of the pause before the signal to go on, and of that signal


@dataclass(slots=True)
class _Episode:
    """A time during which one person meets one rule's conditions."""

    began: float
    last: float
    text: str = ""  # what happened, once it has lasted long enough
    answered: bool = False  # it was the signal to go on, so it does not halt the robot again


@dataclass(slots=True)
class _Halt:
    """A stop that waits for the same person's signal."""

    text: str
    since: float
    quiet_since: float | None = None  # when the first signal ended
    signal_since: float | None = None


class Enforcement:
    def __init__(
        self,
        rules: Sequence[Rule],
        zones: Zones,
        settings: SafetySettings,
        name: Callable[[Key], str],
    ) -> None:
        self._rules, self._zones, self._settings, self._name = rules, zones, settings, name
        self._episodes: dict[tuple[Rule, Identity | Key], _Episode] = {}
        self._halts: dict[tuple[Rule, Identity | Key], _Halt] = {}
        self._stillness: WeakKeyDictionary[Person, Stillness] = WeakKeyDictionary()

    def observe(self, people: Iterable[Person], merged: Mapping[Key, Identity], now: float) -> None:
        """Take one camera's `people`, seen or hidden, after any of its frames."""
        for person in people:
            who = merged.get(person.key, person.key)
            for rule in self._rules:
                if not self._meets(rule, person):
                    continue
                episode = self._episodes.setdefault((rule, who), _Episode(now, now))
                episode.last = now
                if now - episode.began >= rule.seconds and not episode.answered:
                    episode.text = self._describe(rule, person, who)
                    if rule.until:
                        self._halts.setdefault((rule, who), _Halt(episode.text, now))
        self._episodes = {k: e for k, e in self._episodes.items() if now - e.last <= _LAPSE}
        self._end_answered_halts(now)

    def holding(self, then: str) -> Iterator[str]:
        """What sets off each rule with this consequence."""
        return (e.text for (rule, _), e in self._episodes.items() if e.text and rule.then == then)

    @property
    def halts(self) -> list[str]:
        return [each.text for each in self._halts.values()]

    def limits(self) -> Iterator[Limit]:
        for (rule, _), halt in self._halts.items():
            advice = f"waiting for {rule.until} from the same person, or for safety/reset"
            yield Limit(0.0, Cause.RULE, f"{halt.text}; {advice}")
        for (rule, _), episode in self._episodes.items():
            if episode.text and rule.then != "alert":
                yield Limit(rule.speed, Cause.RULE, episode.text)

    def release(self) -> list[str]:
        """An operator ends every halt. Gives what they were."""
        halts, self._halts = self.halts, {}
        return halts

    def _meets(self, rule: Rule, person: Person) -> bool:
        if rule.activity and (person.hidden or _label(person) != rule.activity):
            return False
        if rule.motionless and not self._is_still(person):
            return False
        if not rule.zone:
            return person.tracked and not person.hidden
        zone = self._zones.placed.get(rule.zone)
        if zone is None:
            return False
        if not rule.hands:
            return bool(zone.contains(person.points).any())
        if person.hands and person.hands_age < self._settings.timeout:
            return bool(zone.contains(person.hands[1], self._settings.sensor_error).any())
        # A hand inside a bin cannot be seen, so whatever is seen at its rim may end in one.
        return bool(zone.contains(person.points, self._settings.hand_reach).any())

    def _is_still(self, person: Person) -> bool:
        if person.hidden or not person.tracked or person.confidence < PERSON_SIZED:
            return False
        if person not in self._stillness:
            self._stillness[person] = Stillness(person)
        return self._stillness[person](person)

    def _end_answered_halts(self, now: float) -> None:
        for (rule, who), halt in list(self._halts.items()):
            if self._is_answered(rule, who, halt, now):
                del self._halts[rule, who]
                if (signal := self._episodes.get((rule, who))) and rule.until == rule.activity:
                    signal.answered, signal.text = True, ""

    def _is_answered(self, rule: Rule, who: Identity | Key, halt: _Halt, now: float) -> bool:
        """Whether they have paused, and then held the signal, with no camera saying otherwise."""
        if not isinstance(who, Identity) or who.unbroken_since > halt.since:
            return False  # after a while out of sight, this could be someone else
        labels = {_label(each.track) for each in who.sightings.values()}
        if halt.quiet_since is None or now - halt.quiet_since < _SIGNAL:
            paused = labels and not labels & {rule.activity, rule.until}
            halt.quiet_since = (halt.quiet_since or now) if paused else None
            return False
        signals = labels - {"", UNKNOWN} == {rule.until}
        halt.signal_since = (halt.signal_since or now) if signals else None
        return now - (halt.signal_since or now) >= max(_SIGNAL, rule.seconds)

    def _describe(self, rule: Rule, person: Person, who: Identity | Key) -> str:
        known = isinstance(who, Identity) and who.id
        words = [f"person {known}" if known else self._name(person.key)]
        if rule.activity:
            words.append(f"({rule.activity})")
        if person.hidden:
            words.append("went out of sight")
        elif rule.hands:
            words.append("has a hand" if person.hands else "may have a hand")
        else:
            words.append("is motionless" if rule.motionless else "is")
        words.append(f"in zone '{rule.zone}'" if rule.zone else "in the cell")
        return f"rule '{rule.name}': {' '.join(words)}"


def _label(person: Person) -> str:
    return clean_name(person.activity.label) if person.activity else ""
