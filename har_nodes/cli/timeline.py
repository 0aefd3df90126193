"""Results as a user sees them: each change on standard output, and every frame in a table."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import click

from har_nodes.core.frames import Activity, Danger
from har_nodes.core.names import printable
from har_nodes.core.safety_state import Cause, SafetyFrame
from har_nodes.recordings.tables import RowWriter, as_text, write_table

LABEL_COLUMNS = ("recording", "time", "track", "label", "confidence", "danger")
_LEVELS = {level: level.name.lower() for level in Danger}
_COLOURS = {Danger.SAFE: "green", Danger.CAUTION: "yellow", Danger.DANGER: "red"}


@contextmanager
def label_rows(path: Path | None) -> Iterator[RowWriter | None]:
    """The writer of a table of labels, if one is wanted."""
    with write_table(path, LABEL_COLUMNS) if path else nullcontext() as write:
        yield write


class TimelinePrinter:
    """Shows what changes in one recording or live run. Times are seconds from its first frame."""

    def __init__(self, recording: str, write: RowWriter | None) -> None:
        self.time = 0.0
        self.seen = False
        self._recording, self._write = as_text(recording), write
        self._labels: dict[str, dict[int, str]] = {}  # by camera and track
        self._robot: tuple[object, ...] = ()

    def add(self, time: float, activities: Iterable[Activity], camera: str = "") -> None:
        self.time = time
        before = self._labels.get(camera, {})
        labels = self._labels[camera] = {}
        for each in activities:
            labels[each.track] = each.label
            self.record(time, each, camera)
            if before.pop(each.track, None) != each.label:
                self.show(f"{camera or 'track'} {each.track}", describe(each))
                self.seen = True
        for track in before:
            self.show(f"{camera or 'track'} {track}", "gone")

    def record(self, time: float, activity: Activity, camera: str = "") -> None:
        if self._write:
            source = f"{self._recording}:{camera}" if camera else self._recording
            label, sure = as_text(activity.label), f"{activity.confidence:.3f}"
            level = _LEVELS[activity.danger]
            self._write((source, f"{time:.4f}", activity.track, label, sure, level))

    def add_safety(self, time: float, frame: SafetyFrame) -> None:
        """Show the robot's state when it, the cause of a stop or a quarter of its speed changes."""
        self.time = time
        # A fault's reason may hold a count or a time, whose change is no news.
        fault = frame.cause == Cause.FAULT and re.sub(r"\d", "", frame.reason)
        stopped_by = (frame.cause, fault) if frame.speed_scale == 0 else None
        robot = frame.state, stopped_by, int(frame.speed_scale * 4)
        if robot != self._robot:
            self._robot = robot
            state = f"{frame.state.name.lower()} {frame.speed_scale:.0%}"
            self.show("robot", f"{click.style(f'{state:<14}', bold=True)}  {frame.reason}")

    def show(self, who: str, what: str) -> None:
        click.echo(f"{self.time:8.2f} s  {who:<9} {what}")


def describe(activity: Activity) -> str:
    level = click.style(_LEVELS[activity.danger], fg=_COLOURS[activity.danger])
    return f"{printable(activity.label):<14}  {activity.confidence:.2f}  {level}"
