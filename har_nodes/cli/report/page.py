"""Writes a span's totals as one page that runs no script, and as a table."""

import logging
import math
import time
from pathlib import Path

from har_nodes.cli.templates import templates_in
from har_nodes.core.errors import InputError
from har_nodes.core.files import atomic
from har_nodes.core.frames import Array
from har_nodes.core.robot import read_robot
from har_nodes.core.shapes import Volume
from har_nodes.drawing.volumes import outlines
from har_nodes.incidents.totals import GRID, Totals
from har_nodes.recordings.tables import as_text, replace_table

log = logging.getLogger(__name__)

COLUMNS = ("table", "name", "zone", "x", "y", "count", "seconds", "lost_seconds")
CAUSES = {
    "PERSON": "someone was near",
    "HIDDEN_PERSON": "someone went out of sight nearby",
    "NOT_FREE": "space by the robot was not seen to be free",
    "OBSTACLE": "something was in the robot's path",
    "KEEP_OUT": "someone was in a keep-out zone",
    "DANGER": "someone fell or was down",
    "LATCHED": "waiting for a reset",
    "FAULT": "a fault, or starting up",
    "NOT_CONFIRMED": "waiting for the empty cell to be confirmed",
    "RESUMING": "getting back to speed",
    "SHUT_DOWN": "shutting down",
    "RULE": "a rule of the robot file",
}


def clock(seconds: float) -> str:
    return time.strftime("%a %Y-%m-%d %H:%M", time.localtime(seconds))


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60:,} h {minutes % 60:02} min"
    return f"{minutes} min {rest:02} s" if minutes else f"{rest} s"


def write_page(path: Path, totals: Totals, robot_file: Path) -> None:
    templates = templates_in(Path(__file__).parent)
    templates.filters.update(clock=clock, duration=duration)
    footprints = _footprints(robot_file)
    page = templates.get_template("page.html").render(
        totals=totals,
        zones=sorted({each.zone for each in totals.labels}, key=lambda zone: (not zone, zone)),
        footprints=footprints,
        bounds=_bounds(totals, footprints),
        time_zone=time.strftime("%Z", time.localtime(totals.end)),
        CAUSES=CAUSES,
        GRID=GRID,
    )
    with atomic(path) as draft:
        draft.write_text(page, encoding="utf-8")


def write_csv(path: Path, totals: Totals) -> None:
    with replace_table(path, COLUMNS) as write:

        def row(table: str, **cells: str | float) -> None:
            values = ({"table": table} | cells).get
            write(_cell(values(column, "")) for column in COLUMNS)

        for state in ("RUN", "SLOW", "STOP"):
            row("state", name=state, seconds=totals.seconds(state))
        row(
            "state", name="not logged", seconds=max(totals.end - totals.start - totals.seconds(), 0)
        )
        for cause, stops, stopped, slowed, lost in totals.losses:
            row("cause", name=cause, count=stops, seconds=stopped + slowed, lost_seconds=lost)
        for label, zones in totals.activities.items():
            for zone, seconds in zones.items():
                row("activity", name=label, zone=zone, seconds=seconds)
        for x, y, stops, seconds in totals.places:
            row("place", x=x, y=y, count=stops, seconds=seconds)
        for each in totals.incidents:
            row("incident", name=each.name, count=each.began)


def _cell(value: str | float) -> str | float:
    return as_text(value) if isinstance(value, str) else round(value, 1)


def _footprints(robot_file: Path) -> list[Array]:
    """The parts of the robot that stay put in the fixed frame, as the corners (n, 2) of each."""
    try:
        robot = read_robot(robot_file if robot_file.exists() else "")
    except InputError as error:  # the figures need no robot file
        log.warning("the plan does not show the robot: %s", error)
        return []
    fixed = robot.motion.fixed_frame or "world"
    shapes = tuple(each for each in robot.volume if each.frame == fixed)
    return [each[:, 0, :2] for each in outlines(Volume.of(shapes, robot.transforms(), fixed, 0))]


def _bounds(totals: Totals, footprints: list[Array]) -> tuple[int, ...]:
    """The plan's left, bottom, right and top, in whole metres."""
    xs = [each.x for each in totals.places] + [x for each in footprints for x in each[:, 0]]
    ys = [each.y for each in totals.places] + [y for each in footprints for y in each[:, 1]]
    lows = (math.floor(min(each, default=0) - GRID) for each in (xs, ys))
    highs = (math.ceil(max(each, default=0) + GRID) for each in (xs, ys))
    return (*lows, *highs)
