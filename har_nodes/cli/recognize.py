"""`har recognize`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import click

from har_nodes import offline
from har_nodes.cli.options import PATH, model_option, options_from
from har_nodes.cli.timeline import Timeline, describe, label_rows
from har_nodes.core.errors import InputError
from har_nodes.core.frames import SECOND, Activity
from har_nodes.core.progress import progress
from har_nodes.recognition.model import Model, load_model
from har_nodes.recognition.stages import classify_clip, danger_levels
from har_nodes.recordings.bag_topics import BagTopics
from har_nodes.recordings.datasets import follow


@click.command()
@click.argument("recordings", metavar="RECORDING...", nargs=-1, required=True)
@model_option
@click.option("--danger-file", type=PATH, help="Danger levels that override the model's.")
@click.option("--clip", is_flag=True, help="Give each recording one label: the best trained one.")
@click.option("--csv", type=PATH, help="Write every label to this file.")
@click.option("--video", type=PATH, help="Draw the recording and its labels to an .mp4 or .avi.")
@options_from(BagTopics)
def command(
    recordings: tuple[str, ...],
    model: Path | None,
    danger_file: Path | None,
    clip: bool,
    csv: Path | None,
    video: Path | None,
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
    for output in filter(None, (csv, video)):
        if output.resolve() in {Path(each).resolve() for each in recordings}:
            raise InputError(f"{output}: is a recording, and would be overwritten")
    trained, topics = load_model(model), BagTopics(**options)
    with label_rows(csv) as write:
        for name in recordings:
            timeline = Timeline(name, write)
            if clip:
                _label_clip(name, trained, danger_file, topics, timeline)
                continue
            if len(recordings) > 1:
                click.echo(name)
            moments = offline.recognize(Path(name), trained, topics, bool(video), danger_file)
            _label_stream(name, _filmed(moments, video) if video else moments, timeline)


def _filmed(moments: Iterable[offline.Moment], video: Path) -> Iterator[offline.Moment]:
    from har_nodes.drawing.sketch import Sight
    from har_nodes.drawing.video import open_video

    with open_video(video) as add:
        for each in moments:
            add(Sight(each.stamp, each.rgbd, each.silhouettes, each.skeletons, each.activities))
            yield each


def _label_stream(name: str, moments: Iterable[offline.Moment], timeline: Timeline) -> None:
    for moment in progress(moments, name, "frame"):
        assert moment.activities
        timeline.add(moment.time, moment.activities.activities)
    if not timeline.seen:
        click.echo(f"{name}: nobody was seen", err=True)


def _label_clip(
    name: str, model: Model, danger_file: Path | None, topics: BagTopics, timeline: Timeline
) -> None:
    frames = list(offline.read_frames(Path(name), model.recipe.input, topics))
    own = follow(frames, None, name, "leave out --clip")
    label, confidence = classify_clip(model, own)
    activity = Activity(
        own[0].tracks[0], label, confidence, danger_levels(model, danger_file)[label], own[0].stamp
    )
    timeline.record((own[-1].stamp - frames[0].stamp) / SECOND, activity)
    click.echo(f"{name}  {describe(activity)}")
