"""What a span of the event log adds up to. No total tells one person from another."""

import sqlite3
from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from har_nodes.core.errors import InputError
from har_nodes.incidents.events import INCIDENT, LABEL, STATE, STOP, EventLog

GRID = 0.5  # metres: the side of the squares in which stops are counted
_SLACK = 0.5  # seconds by which the clock of an event's time may drift from that of its length

# An event that crosses an end of the span counts with the part that is inside.
_INSIDE = "min(time + seconds, :end) - max(time, :start)"
_GROUPS = f"""
SELECT name, cause, zone, sum(time >= :start), sum({_INSIDE}),
    total(CASE WHEN lost > 0 THEN lost * ({_INSIDE}) / seconds END)
FROM events INDEXED BY by_group
WHERE kind = :kind AND time < :end AND (time >= :start OR time + seconds > :start)
GROUP BY name, cause, zone
"""
_PLACES = f"""
SELECT round(x / {GRID}) * {GRID} + 0.0, round(y / {GRID}) * {GRID} + 0.0, count(*), sum({_INSIDE})
FROM events INDEXED BY by_group
WHERE kind = '{STOP}' AND time >= :start AND time < :end AND x IS NOT NULL AND y IS NOT NULL
GROUP BY 1, 2 ORDER BY 3 DESC, 4 DESC
"""
_STOPPED = """
SELECT time, time + seconds, cause FROM events INDEXED BY by_group
WHERE kind = :kind AND name = 'STOP' AND time >= :start AND time < :end
"""
_EXTENT = "SELECT min(time), max(time + seconds) FROM events INDEXED BY by_group"


class Group(NamedTuple):
    """The events of one kind that share a name, a cause and a zone."""

    name: str
    cause: str
    zone: str
    began: int  # how many began in the span
    seconds: float
    lost: float


class Place(NamedTuple):
    """A square of the floor, by its centre, and the stops that began for someone in it."""

    x: float
    y: float
    stops: int
    seconds: float


class Loss(NamedTuple):
    """What one cause cost the robot."""

    cause: str
    stops: int  # in which it held the robot, first or later
    stopped: float  # seconds
    slowed: float
    lost: float  # seconds at full speed


@dataclass(frozen=True)
class Totals:
    start: float  # seconds since 1970
    end: float
    states: list[Group]
    stops: list[Group]
    labels: list[Group]
    incidents: list[Group]
    places: list[Place]
    stops_by_cause: Counter[str]

    @classmethod
    def of(cls, log: EventLog, start: float | None = None, end: float | None = None) -> "Totals":
        """An end that is not given is that of the log."""
        with log.reading() as connection:
            connection.execute("BEGIN")  # all queries see the log as it is now
            if start is None or end is None:
                first, last = connection.execute(_EXTENT).fetchone()
                if first is None:
                    raise InputError(f"{log.path}: holds no events yet")
                start = first if start is None else start
                end = last + 1e-3 if end is None else end
            span = {"start": start, "end": end}
            states, stops, labels, incidents = (
                [Group(*row) for row in connection.execute(_GROUPS, span | {"kind": kind})]
                for kind in (STATE, STOP, LABEL, INCIDENT)
            )
            places = [Place(*row) for row in connection.execute(_PLACES, span)]
            by_cause = _stops_by_cause(connection, span)
        return cls(start, end, states, stops, labels, incidents, places, by_cause)

    def seconds(self, state: str = "", cause: str | None = None) -> float:
        """The time in this state and for this cause; by default, all the time that was logged."""
        return sum(
            each.seconds
            for each in self.states
            if state in ("", each.name) and cause in (None, each.cause)
        )

    @property
    def losses(self) -> list[Loss]:
        """The greatest first."""
        causes = {each.cause for each in self.states if each.name != "RUN"}
        losses = [
            Loss(
                cause,
                self.stops_by_cause[cause],
                self.seconds("STOP", cause),
                self.seconds("SLOW", cause),
                sum(each.lost for each in self.states if each.cause == cause),
            )
            for cause in sorted(causes)
        ]
        return sorted(losses, key=lambda each: -each.lost)

    @property
    def activities(self) -> dict[str, dict[str, float]]:
        """Everyone's seconds together, by label and then by zone, the longest label first."""
        table: dict[str, dict[str, float]] = {}
        for each in self.labels:
            table.setdefault(each.name, {})[each.zone] = each.seconds
        return dict(sorted(table.items(), key=lambda row: -sum(row[1].values())))


def _stops_by_cause(connection: sqlite3.Connection, span: dict[str, float]) -> Counter[str]:
    """Count each stop that began in the span once under every cause that it had."""
    stops = sorted(connection.execute(_STOPPED, span | {"kind": STOP}))
    starts = [start for start, _, _ in stops]
    found = {(index, cause) for index, (_, _, cause) in enumerate(stops)}
    for time, _, cause in connection.execute(_STOPPED, span | {"kind": STATE}):
        index = bisect_right(starts, time) - 1
        if index >= 0 and time <= stops[index][1] + _SLACK:
            found.add((index, cause))
    return Counter(cause for _, cause in found)
