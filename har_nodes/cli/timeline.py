"""Activities as a user sees them: each change on standard output, and every label in a file."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from har_nodes.core.frames import Activity, Danger
from har_nodes.core.safety_state import SafetyFrame
from har_nodes.recordings.tables import as_text, write_table

COLUMNS = ("recording", "time", "track", "label", "confidence", "danger")

_LEVELS = {level: level.name.lower() for level in Danger}
_COLOURS = {Danger.SAFE: "green", Danger.CAUTION: "yellow", Danger.DANGER: "red"}

WriteRow = Callable[[Iterable[object]], object]


@contextmanager
def label_rows(path: Path | None) -> Iterator[WriteRow | None]:
    """The writer of the `--csv` file, if one is wanted."""
    if path is None:
        yield None
    else:
        with write_table(path, COLUMNS) as write:
            yield write


class Timeline:
    """One recording's, or one live run's. Times are seconds from its first frame."""

    def __init__(self, recording: str, write: WriteRow | None) -> None:
        self.time = 0.0
        self.seen = False
        self._recording, self._write = as_text(recording), write
        self._labels: dict[int, str] = {}
        self._robot: tuple[object, ...] = ()

    def add(self, time: float, activities: Iterable[Activity]) -> None:
        self.time = time
        before, self._labels = self._labels, {}
        for each in activities:
            self._labels[each.track] = each.label
            self.record(time, each)
            if before.pop(each.track, None) != each.label:
                self.show(f"track {each.track}", describe(each))
                self.seen = True
        for track in before:
            self.show(f"track {track}", "gone")

    def record(self, time: float, activity: Activity) -> None:
        if self._write:
            label, sure = as_text(activity.label), f"{activity.confidence:.3f}"
            level = _LEVELS[activity.danger]
            self._write((self._recording, f"{time:.4f}", activity.track, label, sure, level))

    def add_safety(self, frame: SafetyFrame) -> None:
        """Show the robot's state when it, or a quarter of its speed, changes."""
        robot = frame.state, frame.latched, int(frame.speed_scale * 4)
        if robot != self._robot and self.seen:
            self._robot = robot
            state = f"{frame.state.name.lower()} {frame.speed_scale:.0%}"
            self.show("robot", f"{click.style(f'{state:<14}', bold=True)}  {frame.reason}")

    def show(self, who: str, what: str) -> None:
        click.echo(f"{self.time:8.2f} s  {who:<9} {what}")


def describe(activity: Activity) -> str:
    level = click.style(_LEVELS[activity.danger], fg=_COLOURS[activity.danger])
    label = "".join(each if each.isprintable() else "?" for each in activity.label)
    return f"{label:<14}  {activity.confidence:.2f}  {level}"
