"""`har supervise`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from har_nodes.cli.options import PATH, model_option, options_from, overwrite_option
from har_nodes.cli.people_table import people_rows
from har_nodes.cli.timeline import TimelinePrinter
from har_nodes.core.outputs import check_outputs
from har_nodes.core.progress import progress
from har_nodes.incidents.replay import supervise
from har_nodes.offline import ReadOptions
from har_nodes.recordings.decision_files import decision_rows


@click.command()
@click.argument("recording", type=PATH)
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
@overwrite_option
@options_from(ReadOptions)
def command(
    recording: Path,
    model: Path | None,
    danger_file: Path | None,
    empty_at: float | None,
    csv: Path | None,
    people: Path | None,
    video: Path | None,
    overwrite: bool,
    **options: Any,
) -> None:
    """Print what the robot would have been told, for a skeleton file or a bag.

    It needs no ROS, goes by the recording's own clock and /tf, and always gives the same result.
    With a fixed depth camera, the robot stays stopped until the time given by --empty-at.
    An incident brings its own robot file, model and empty cell.

    \b
      har supervise shift.mcap --robot-file arm.yaml --empty-at 2 --csv decisions.csv
      har supervise aisle.mcap --robot-file base.yaml --camera-motion moving --video aisle.mp4
    """
    inputs = [recording, model, danger_file, options["robot_file"], options["params_file"]]
    check_outputs([csv, people, video], inputs, overwrite)
    options |= {"model": model, "danger_file": danger_file, "empty_at": empty_at}
    observations = supervise(recording, draw=bool(video), people=bool(people), **options)
    timeline = TimelinePrinter(str(recording), None)
    alerts: tuple[str, ...] = ()
    with ExitStack() as outputs:
        write = outputs.enter_context(decision_rows(csv))
        write_people = outputs.enter_context(people_rows(people))
        if video:
            from har_nodes.drawing.video import open_video

            film = outputs.enter_context(open_video(video))
        for each in progress(observations, str(recording), "frame"):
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
            if video:
                film(each)
