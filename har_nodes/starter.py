"""Rebuilds the starter model: `python -m har_nodes.starter FOLDER`.

FOLDER holds the five public data sets that `docs/starter-model.md` lists.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from har_nodes.core.errors import InputError
from har_nodes.core.files import resource
from har_nodes.core.frames import SECOND, Array
from har_nodes.core.joints import Joint as J
from har_nodes.core.takes import Interval, Take
from har_nodes.recognition.model import STARTER, Model, Recipe
from har_nodes.recognition.training import Training
from har_nodes.recordings.datasets import load_takes
from har_nodes.recordings.tables import open_table
from har_nodes.skeleton.preprocess import Preprocessor
from har_nodes.skeleton.timeline import resample

SOURCES = ("msr_daily", "msr_action3d", "utd_mhad", "utkinect", "tst_fall")
LABEL_MAP = resource("config/starter_labels.yaml")
#: It has seen real `unknown`, so its labels may be bolder, and much that only looks like a fall.
RECIPE = Recipe.of("pooled", effort=1.5, enter=0.6, alarm=0.85)

STILL = 0.08  # metres that head, hips and hands may move within half a second
SHORTEST = 0.8  # seconds; a shorter still stretch is not taught at all


def load_sources(folder: Path, sources: Sequence[str] = SOURCES) -> list[Take]:
    """The public takes under the starter's labels, as their makers cut them."""
    return load_takes([folder / source for source in sources], label_map=LABEL_MAP)


def fall_times(folder: Path) -> dict[str, tuple[float, float]]:
    """The onset and impact, in seconds, of each fall, by its take's name."""
    columns = ("recording", "onset", "impact")
    with open_table(folder / "tst_fall" / "falls.csv", columns) as table:
        rows = [[cells[table.columns[name]] for name in columns] for cells in table]
    return {str(folder / "tst_fall" / name): (float(a), float(b)) for name, a, b in rows}


def relabel(takes: Sequence[Take], folder: Path) -> list[Take]:
    """Takes with `stand` and `sit`, falls from their onset, and no false `unknown`."""
    falls, relabelled = fall_times(folder), []
    for take in takes:
        intervals, ignored = list(take.intervals), list(take.ignored)
        if take.source == "utkinect":  # people walk, stand and sit between its intervals
            ignored.append(Interval("", 0, take.duration))
        upright_until = take.duration
        if take.name in falls:
            upright_until = falls[take.name][0]
            intervals.append(Interval("fall", upright_until, take.duration))
            ignored.append(Interval("", 0, upright_until))
        taken = [each for each in intervals if not each.whole]
        for still in still_stretches(take):
            if not any(each.start < still.end and still.start < each.end for each in taken):
                (intervals if still.end - still.start >= SHORTEST else ignored).append(still)
        relabelled.append(replace(take, intervals=tuple(intervals), ignored=tuple(ignored)))
    return relabelled


def still_stretches(take: Take) -> list[Interval]:
    """Where the person stands or sits, upright, with the hands away from the head."""
    clean = Preprocessor()
    joints = np.concatenate([clean(frame).positions for frame in take.frames])
    times = np.array([frame.stamp - take.origin for frame in take.frames]) / SECOND
    watched = joints[:, [J.HEAD, J.HIP_CENTER, J.WRIST_LEFT, J.WRIST_RIGHT]]
    moves = [watched - resample(times, watched, times + lag) for lag in (-0.5, -0.25, 0.15)]
    still = np.linalg.norm(moves, axis=-1).max(axis=(0, 2)) < STILL

    def below(lower: Sequence[J], upper: Sequence[J]) -> Array:
        return joints[:, lower, 1] - joints[:, upper, 1]

    still &= below([J.HIP_CENTER], [J.SHOULDER_CENTER])[:, 0] > 0.3
    still &= below([J.HAND_LEFT, J.HAND_RIGHT], [J.SHOULDER_CENTER]).min(axis=1) > 0.25
    thighs = below([J.KNEE_LEFT, J.KNEE_RIGHT], [J.HIP_LEFT, J.HIP_RIGHT]).mean(axis=1)
    stretches = []
    for label, posture in (("stand", thighs > 0.39), ("sit", thighs < 0.28)):
        edges = np.flatnonzero(np.diff(still & posture, prepend=False, append=False))
        stretches += [Interval(label, times[a], times[b - 1]) for a, b in edges.reshape(-1, 2)]
    return stretches


def train(takes: Sequence[Take], folder: Path, recipe: Recipe = RECIPE) -> Model:
    return Training(recipe, relabel(takes, folder)).fit()


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("-o", "--output", type=Path, default=STARTER, help="Default: the package's own.")
def main(folder: Path, output: Path) -> None:
    try:
        model = train(load_sources(folder), folder)
        model.save(output)
    except InputError as error:
        raise click.ClickException(str(error)) from None
    click.echo(f"{output}: {' '.join(model.labels)}")


if __name__ == "__main__":
    main()
