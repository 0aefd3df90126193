"""`har recognize`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import click

from har_nodes import offline
from har_nodes.cli.options import PATH, model_option, options_from, overwrite_option
from har_nodes.cli.timeline import TimelinePrinter, describe, label_rows
from har_nodes.core.frames import SECOND, Activity
from har_nodes.core.observation import Observation
from har_nodes.core.outputs import check_outputs
from har_nodes.core.progress import progress
from har_nodes.offline import ReadOptions
from har_nodes.pipeline.camera import CLASSIFIER
from har_nodes.recognition.model import Model, load_model
from har_nodes.recognition.stages import classify_clip, danger_levels
from har_nodes.recordings.datasets import follow


@click.command()
@click.argument("recordings", metavar="RECORDING...", nargs=-1, required=True)
@model_option
@click.option("--danger-file", type=PATH, help="Danger levels that override the model's.")
@click.option("--clip", is_flag=True, help="Give each recording one label: the best trained one.")
@click.option("--csv", type=PATH, help="Write every label to this file.")
@click.option("--video", type=PATH, help="Draw the recording and its labels to an .mp4 or .avi.")
@overwrite_option
@options_from(ReadOptions)
def command(
    recordings: tuple[str, ...],
    model: Path | None,
    danger_file: Path | None,
    clip: bool,
    csv: Path | None,
    video: Path | None,
    overwrite: bool,
    **options: Any,
) -> None:
    """Print a timeline of the activities in skeleton files or bags.

    Each label uses no later frame, and equals what the nodes publish when they drop none.

    \b
      har recognize shift.mcap --csv results.csv
      har recognize --clip --model cell.npz takes/*.csv
    """
    if video and (clip or len(recordings) > 1):
        raise click.UsageError("--video takes one recording, and no --clip")
    choices = ReadOptions(**options)
    inputs = [*recordings, model, danger_file, choices.robot_file, choices.params_file]
    check_outputs([csv, video], inputs, overwrite)
    for name in recordings:  # a mistyped one must not cost the table of an earlier run
        Path(name).expanduser().stat()
    given = choices.parameters(CLASSIFIER)
    trained = load_model(model or given.get("model"))
    levels = danger_file or given.get("danger_file", "")
    with label_rows(csv) as write:
        for name in recordings:
            timeline = TimelinePrinter(name, write)
            if clip:
                _label_clip(name, trained, levels, choices, timeline)
                continue
            if len(recordings) > 1:
                click.echo(name)
            observations = offline.recognize(Path(name), trained, choices, bool(video), levels)
            _label_stream(name, _filmed(observations, video) if video else observations, timeline)


def _filmed(observations: Iterable[Observation], video: Path) -> Iterator[Observation]:
    from har_nodes.drawing.video import open_video

    with open_video(video) as add:
        for each in observations:
            add(each)
            yield each


def _label_stream(
    name: str, observations: Iterable[Observation], timeline: TimelinePrinter
) -> None:
    for each in progress(observations, name, "frame"):
        assert each.activities
        timeline.add(each.time, each.activities.activities)
    if not timeline.seen:
        click.echo(f"{name}: nobody was seen", err=True)


def _label_clip(
    name: str,
    model: Model,
    danger_file: Path | str,
    choices: ReadOptions,
    timeline: TimelinePrinter,
) -> None:
    frames = list(offline.read_frames(Path(name), model.recipe.input, choices))
    own = follow(frames, None, name, "leave out --clip")
    label, confidence = classify_clip(model, own)
    activity = Activity(
        own[0].tracks[0], label, confidence, danger_levels(model, danger_file)[label], own[0].stamp
    )
    timeline.record((own[-1].stamp - frames[0].stamp) / SECOND, activity)
    click.echo(f"{name}  {describe(activity)}")
