"""Turns the stream of decisions and people into events, each with how long it lasted."""

import math
from collections.abc import Callable
from dataclasses import replace

from har_nodes.core.frames import Danger
from har_nodes.core.people import MergedPerson, PeopleFrame
from har_nodes.core.safety_state import Cause, SafetyFrame, State, without_figures
from har_nodes.incidents.events import FAULT, LABEL, RESET, STATE, STOP, LogEvent

_GAP = 2.0  # seconds without news, after which it is not known what went on meanwhile
_PLACE_WITHIN = 0.5  # seconds by which the news of a person may trail the stop for them
#: The causes of a stop that lie where a person is.
_PLACED = ("PERSON", "HIDDEN_PERSON", "KEEP_OUT", "DANGER", "LATCHED", "RULE")


class Journal:
    """`now` is seconds on a steady clock, and `wall(now)` gives seconds since 1970."""

    def __init__(self, wall: Callable[[float], float]) -> None:
        #: The events that are new or have lasted longer, in order. Whoever stores them clears it.
        self.changed: dict[LogEvent, None] = {}
        self._wall = wall
        self._decided: tuple[float, SafetyFrame] | None = None
        self._has_started = False  # waiting for the first frames is no fault
        self._state: LogEvent | None = None
        self._stop: LogEvent | None = None
        self._people = PeopleFrame(0, "", ())
        self._labels: dict[int, LogEvent] = {}  # by person
        self._people_heard = -math.inf

    def note(self, now: float, kind: str, name: str, detail: str = "", cause: str = "") -> LogEvent:
        event = LogEvent(self._wall(now), kind, name, detail, cause)
        self.changed[event] = None
        return event

    def decision(self, now: float, frame: SafetyFrame) -> None:
        is_fault = frame.cause == Cause.FAULT
        self._has_started |= not is_fault
        then, before = self._decided or (now, None)
        frame = replace(frame, cause=_cause(frame, before))
        self._decided = now, frame
        if before and now - then <= _GAP:
            for event in filter(None, (self._state, self._stop)):
                self._extend(event, now - then, 1 - before.speed_scale)
        else:
            self._state = self._stop = None
        if before and before.latched and not frame.latched:
            self.note(now, RESET, "latch cleared", before.reason)
        if frame.state != State.STOP:
            self._stop = None
        elif before and before.state != State.STOP:
            self._stop = self.note(now, STOP, frame.state.name, frame.reason, frame.cause.name)
            self._place_stop()
        if not (before and self._state) or _gist(frame) != _gist(before):
            self._state = self.note(now, STATE, frame.state.name, frame.reason, frame.cause.name)
            if is_fault and self._has_started:
                self.note(now, FAULT, "safety_supervisor", frame.reason)

    def people(self, now: float, frame: PeopleFrame) -> None:
        elapsed, self._people_heard, self._people = now - self._people_heard, now, frame
        before = self._labels if elapsed <= _GAP else {}
        for each in before.values():
            self._extend(each, elapsed)
        self._labels = {}
        for person in frame.people:
            if not person.cameras:
                continue  # what someone does out of sight is not known
            last, zone = before.get(person.id), _zone(person)
            if last and (last.name, last.zone) == (person.label, zone):
                event = last
            else:
                event = self.note(now, LABEL, person.label, person.danger.name.lower())
                event.person, event.zone = person.id, zone
            self._labels[person.id] = event
        self._place_stop()

    def _extend(self, event: LogEvent, seconds: float, lost_share: float = 0.0) -> None:
        event.seconds += seconds
        event.lost += seconds * lost_share
        self.changed[event] = None

    def _place_stop(self) -> None:
        """A stop for a person begins where that person is: the one in danger, else the nearest."""
        stop = self._stop
        if stop and stop.cause in _PLACED and stop.seconds <= _PLACE_WITHIN and self._people.people:
            people, frame_id = self._people.people, self._people.frame_id
            person = min(people, key=lambda each: (each.danger != Danger.DANGER, _separation(each)))
            x, y, z = (round(float(each), 2) for each in person.position)
            # Where nothing places the camera, the fixed frame is its own, whose y points down.
            stop.x, stop.y = (z, -x) if "optical" in frame_id else (x, y)
            stop.zone = _zone(person)


def _cause(frame: SafetyFrame, before: SafetyFrame | None) -> Cause:
    """The cause toward which this decision's lost time counts."""
    if frame.cause == Cause.RESUMING and before and before.cause != Cause.NONE:
        return before.cause  # the wait to resume is that cause's cost too
    if frame.cause == Cause.LATCHED and frame.reason.startswith("rule '"):
        return Cause.RULE  # a rule latches at once, so no decision has RULE as its cause
    return frame.cause


def _gist(frame: SafetyFrame) -> tuple[object, ...]:
    """What must differ for a decision to be a new event."""
    reason = without_figures(frame.reason) if frame.state == State.STOP else ""
    return frame.state, frame.cause, reason


def _zone(person: MergedPerson) -> str:
    """Someone in two zones is counted once, under both names, so that totals add up."""
    return " + ".join(sorted(person.zones))


def _separation(person: MergedPerson) -> float:
    return math.inf if math.isnan(person.separation) else person.separation
