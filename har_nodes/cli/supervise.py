"""`har supervise`."""

import io
import os
import signal
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

import har_nodes.ros  # noqa: F401  It limits NumPy's threads, so it comes before NumPy.
from har_nodes.cli.options import PATH, model_option, options_from, overwrite_option
from har_nodes.cli.people_table import people_rows
from har_nodes.cli.timeline import TimelinePrinter
from har_nodes.core.outputs import check_outputs
from har_nodes.core.progress import progress
from har_nodes.incidents.replay import incident_of, supervise
from har_nodes.offline import ReadOptions
from har_nodes.recordings.decision_files import decision_rows

NAME = "{name}"  # in an output's path, where the recording's name goes
_OUTPUTS = ("csv", "people", "video", "incidents")


@click.command()
@click.argument("recordings", metavar="RECORDING...", type=PATH, nargs=-1, required=True)
@model_option
@click.option("--danger-file", type=PATH, help="Danger levels that override the model's.")
@click.option(
    "--empty-at",
    metavar="SECONDS",
    type=click.FloatRange(0),
    help="Confirm at this time that the cell is empty, as an operator would.",
)
@click.option("--empty-cell", type=PATH, help="Start from this saved empty_cell.npz.")
@click.option("--incidents", type=PATH, help="Write an event log and incidents to this folder.")
@click.option("--csv", type=PATH, help="Write every decision to this file.")
@click.option("--people", type=PATH, help="Write where everyone is, merged from all cameras.")
@click.option(
    "--video", type=PATH, help="Draw the robot, its zones and the decision to an .mp4 or .avi."
)
@click.option("--jobs", type=click.IntRange(1), help="Recordings at once. [default: the cores]")
@overwrite_option
@options_from(ReadOptions)
def command(
    recordings: tuple[Path, ...], jobs: int | None, overwrite: bool, **options: Any
) -> None:
    """Print what the robot would have been told, for skeleton files or bags.

    It needs no ROS, goes by the recording's own clock and /tf, and always gives the same result.
    With a fixed depth camera, the robot stays stopped until the time given by --empty-at.
    An incident brings its own robot file, model and empty cell.

    Several recordings run side by side. Put {name} in each output's path for the recording's name.

    \b
      har supervise shift.mcap --robot-file arm.yaml --empty-at 2 --csv decisions.csv
      har supervise aisle.mcap --robot-file base.yaml --camera-motion moving --video aisle.mp4
      har supervise week/*.mcap --robot-file arm.yaml --empty-at 2 --csv {name}.csv
    """
    patterns = {name: path for name in _OUTPUTS if (path := options.pop(name))}
    for name, path in patterns.items():
        if len(recordings) > 1 and NAME not in str(path):
            raise click.UsageError(f"--{name}: with several recordings, put {NAME} in the path")
    runs = [_Run(each, options, **_named(patterns, each)) for each in recordings]
    files = ("model", "danger_file", "robot_file", "params_file", "empty_cell")
    outputs = [path for run in runs for path in (run.csv, run.people, run.video)]
    check_outputs(outputs, [*recordings, *(options[name] for name in files)], overwrite)
    if len(runs) == 1:
        runs[0].play(show_progress=True)
    else:
        _side_by_side(runs, jobs or len(os.sched_getaffinity(0)))


@dataclass(frozen=True)
class _Run:
    """One recording, and where its results go."""

    recording: Path
    options: dict[str, Any]
    csv: Path | None = None
    people: Path | None = None
    video: Path | None = None
    incidents: Path | None = None

    def play(self, show_progress: bool) -> None:
        name, wanted = str(self.recording), {"draw": bool(self.video), "people": bool(self.people)}
        observations = supervise(self.recording, self.incidents, **wanted, **self.options)
        timeline = TimelinePrinter(name, None)
        alerts: tuple[str, ...] = ()
        with ExitStack() as outputs:
            write = outputs.enter_context(decision_rows(self.csv))
            write_people = outputs.enter_context(people_rows(self.people))
            if self.video:
                from har_nodes.drawing.video import open_video

                film = outputs.enter_context(open_video(self.video))
            for each in progress(observations, name, "frame") if show_progress else observations:
                assert each.safety
                if each.activities:
                    timeline.add(each.time, each.activities.activities, each.camera)
                timeline.add_safety(each.time, each.safety)
                write(each.time, each.safety)
                write_people(each)
                for alert in each.safety.alerts:
                    if alert not in alerts:
                        timeline.show("alert", alert)
                alerts = each.safety.alerts
                if self.video:
                    film(each)

    def timeline(self) -> str:
        with redirect_stdout(io.StringIO()) as printed:
            self.play(show_progress=False)
        return printed.getvalue()


def _named(patterns: dict[str, Path], recording: Path) -> dict[str, Path]:
    """An incident goes by its folder, since all of their recordings have one name."""
    incident = incident_of(recording)
    name = incident.folder.resolve().name if incident else recording.name.removesuffix(".gz")
    stem = Path(name).stem
    return {key: Path(str(path).replace(NAME, stem)) for key, path in patterns.items()}


def _side_by_side(runs: Sequence[_Run], jobs: int) -> None:
    """Each run gets a process, since it is mostly Python. The timelines come out in order."""
    for run in runs:  # a mistyped name should not wait for its turn
        run.recording.expanduser().stat()
    # With the signal's default action, Ctrl-C ends the workers at once and without a word.
    pool = ProcessPoolExecutor(
        min(jobs, len(runs)), initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_DFL)
    )
    with pool:
        timelines = progress(pool.map(_Run.timeline, runs), "supervise", "recording", len(runs))
        for run, timeline in zip(runs, timelines, strict=True):
            click.echo(f"{run.recording}\n{timeline}", nl=False)
