"""`har convert`."""

from pathlib import Path
from typing import Any

import click

from har_nodes import offline
from har_nodes.cli.options import PATH, options_from, overwrite_option
from har_nodes.core.outputs import check_outputs
from har_nodes.core.progress import progress
from har_nodes.offline import ReadOptions
from har_nodes.recognition.method import SKELETONS
from har_nodes.recordings.skeleton_files import write_skeletons


@click.command()
@click.argument("source", type=PATH)
@click.argument("target", type=PATH)
@overwrite_option
@options_from(ReadOptions)
def command(source: Path, target: Path, overwrite: bool, **options: Any) -> None:
    """Write the skeletons of SOURCE, which is any recording, to TARGET.

    TARGET's suffix gives its format: .csv, .csv.gz, .mcap, .db3, or none for a rosbag2 folder.
    Skeletons are extracted from a camera's bag.

    \b
      har convert take.csv take.mcap
      har convert camera_bag skeletons.csv
    """
    choices = ReadOptions(**options)
    check_outputs([target], [source, choices.robot_file, choices.params_file], overwrite)
    frames = offline.read_frames(source, SKELETONS, choices)
    write_skeletons(target, progress(frames, str(source), "frame"))
