"""Rebuilds the starter model: `python -m har_nodes.starter FOLDER`.

FOLDER holds the ten public data sets that `docs/starter-model.md` lists.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from har_nodes.core.errors import InputError
from har_nodes.core.files import resource
from har_nodes.core.frames import UNKNOWN
from har_nodes.core.takes import Take
from har_nodes.recognition.danger import match_levels, read_danger
from har_nodes.recognition.methods.pooled.skeletons import Pooled, SkeletonSettings
from har_nodes.recognition.model import STARTER, Model, Recipe
from har_nodes.recognition.starter_data.rules import LabelledMovement, relabel
from har_nodes.recognition.starter_data.synthesis import grafts, held_poses, nonsense
from har_nodes.recordings.datasets import load_takes
from har_nodes.recordings.tables import open_table
from har_nodes.simulation import scripts

SOURCES = (
    *("msr_daily", "msr_action3d", "utd_mhad", "utkinect", "tst_fall"),
    *("hrc_cell", "msrc12", "uw_iom", "nw_ucla", "hdm05"),
)
LABEL_MAP = resource("config/starter_labels.yaml")
#: The data sets are labelled too differently for thresholds or a clip head to be fitted on them.
SETTINGS = SkeletonSettings(
    effort=2.0,
    balance=0.5,
    tune=False,
    clip_head=False,
    enter=0.55,
    leave=0.2,
    averaging=0.25,
    held="raise_hand phone_call",
    hold=1.5,
    alarm=0.55,
    alarm_drop=0.4,
    lasting_drop=0.6,
    trial=0.8,
)
RECIPE = Recipe("pooled", "skeletons", SETTINGS)
#: What the odds of some labels are multiplied by. Training shows drinks and phone calls far more
#: often than a workplace does, and a signal that is missed costs more than a false one.
ODDS = {"drink": 0.4, "phone_call": 0.25, "raise_hand": 3}
SIMULATED_SUBJECTS = range(100, 112)  # none that a test or the tutorial uses

_METHOD = Pooled(SETTINGS, RECIPE.kind)


def fall_times(folder: Path) -> dict[str, tuple[float, float]]:
    """The onset and impact, in seconds, of each fall, by its take's name."""
    columns = ("recording", "onset", "impact")
    with open_table(folder / "tst_fall" / "falls.csv", columns) as table:
        rows = [[cells[table.columns[name]] for name in columns] for cells in table]
    return {str(folder / "tst_fall" / name): (float(a), float(b)) for name, a, b in rows}


def load_examples(folder: Path) -> list[LabelledMovement]:
    """Every public take, under the starter's labels."""
    onsets = {name: onset for name, (onset, _) in fall_times(folder).items()}
    takes = load_takes([folder / source for source in SOURCES], label_map=LABEL_MAP)
    examples = map(LabelledMovement, takes, _METHOD.motions(takes))
    return [relabel(each, onsets) for each in examples if len(each.motion.times)]


def simulated() -> Iterator[Take]:
    """People who are seen from every side, as those of the public data sets seldom are."""
    for subject in SIMULATED_SUBJECTS:
        for scene in scripts.routine(subject, subject), scripts.crowd(1, 15, seed=subject):
            frames = [frame for frame in scene.skeletons(15) if frame.tracks]
            intervals = tuple(each for _, each in scene.labels())
            yield Take("", "simulated", "", scene.origin, frames, intervals, scene.duration)


def train(examples: Sequence[LabelledMovement]) -> Model:
    made = list(simulated())
    examples = [
        *examples,
        *grafts(examples, np.random.default_rng(0)),
        *held_poses(examples),
        *nonsense(np.random.default_rng(1)),
        *map(LabelledMovement, made, _METHOD.motions(made)),
    ]
    takes, motions = zip(*examples, strict=True)
    model = RECIPE.fit(_METHOD.prepare_motions(takes, motions), range(len(takes)))
    shift = np.log([ODDS.get(label, 1) for label in (*model.labels, UNKNOWN)], dtype=np.float32)
    biases = {name: model.arrays[name] + shift for name in ("bias2", "recurrent_read_bias")}
    arrays = {**model.arrays, **biases}
    return replace(model, arrays=arrays, danger=match_levels(model.labels, read_danger()))


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("-o", "--output", type=Path, default=STARTER, help="Default: the package's own.")
def main(folder: Path, output: Path) -> None:
    try:
        model = train(load_examples(folder))
        model.save(output)
    except InputError as error:
        raise click.ClickException(str(error)) from None
    click.echo(f"{output}: {' '.join(model.labels)}")


if __name__ == "__main__":
    main()
