"""`har train`."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from har_nodes.cli import summary
from har_nodes.cli.learning import Learning, learning_options
from har_nodes.cli.options import PATH, overwrite_option
from har_nodes.core.errors import InputError
from har_nodes.core.frames import UNKNOWN
from har_nodes.core.outputs import check_outputs
from har_nodes.core.takes import Take
from har_nodes.recognition.danger import FALLS, match_levels, read_danger
from har_nodes.recognition.evaluation.folds import performers
from har_nodes.recognition.evaluation.scores import Verdict, accuracy
from har_nodes.recognition.model import Model
from har_nodes.recognition.training import Training

log = logging.getLogger(__name__)

NOTABLE_LOSS = 0.05  # of a base label's examples


@click.command()
@click.option(
    "-o", "--output", metavar="MODEL", type=PATH, required=True, help="The .npz to write."
)
@click.option(
    "--danger",
    "--danger-file",
    "danger",
    type=PATH,
    help="A YAML file with lines of 'label: level'. [default: built in]",
)
@click.option("--score/--no-score", default=True, help="Also test on subjects that are left out.")
@overwrite_option
@learning_options
def command(
    output: Path, danger: Path | None, score: bool, overwrite: bool, **options: Any
) -> None:
    """Train a model on data sets: folders with recordings and a labels.csv.

    The model serves both clips and live streams. Training ends with its score on people that it
    has not seen, and with what would improve it.

    \b
    har train my_cell -o my_cell.npz
    har train my_cell --base starter -o my_cell.npz
    har train my_cell other_cell -o both.npz --label-map names.yaml --danger levels.yaml
    """
    if output.is_dir() or not output.parent.is_dir():
        raise InputError(f"{output}: expected a file name in a folder that exists")
    if output.exists() and output.suffix != ".npz":  # such as a recording, named by mistake
        raise InputError(f"{output}: will not replace a file whose name does not end in .npz")
    learning = Learning.of(**options)
    base = learning.base
    check_outputs([output], [learning.label_map, danger, learning.base_file], overwrite)
    takes = learning.takes()
    labels = {*performers(takes), *(base.labels if base else ())}
    patterns = read_danger(danger, labels) if danger else None
    training = Training(learning.recipe, takes, base)
    model = training.fit(patterns)
    model.save(output)

    subjects = summary.count(len({take.subject for take in takes}), "subject")
    click.echo(
        f"Wrote {output}: {learning.recipe.method} on {learning.recipe.input}, from {subjects}."
    )
    click.echo(f"Labels: {', '.join(model.labels)}")
    if base:
        _section("What the base's labels lost, by estimate", _losses(training.losses(model)))
    elif not match_levels(model.labels, FALLS):
        log.warning(
            "this model knows no fall, so only the rules on posture will raise one; "
            "`--base starter` keeps the starter's falls and its other labels"
        )
    verdicts = _score(training) if score else []
    _section("Most confused", summary.confused(verdicts))
    _section("Need more takes, ideally of new people", summary.needy(takes, verdicts))
    if base:  # which has seen other activities, but none that it must tell from the new ones
        _section("May also be raised by movements that look alike", _unguarded(takes, base))
    else:
        _section("Needs examples of doing none of these", summary.little_unknown(takes))
    if unrated := [label for label in model.labels if label not in model.danger]:
        click.echo(f"\nNo danger level, so caution (see --danger): {', '.join(unrated)}")


def _losses(losses: Mapping[str, float]) -> Iterator[str]:
    if losses:
        yield f"{sum(losses.values()) / len(losses):.1%} of their examples, on average"
    for label in sorted(losses, key=losses.__getitem__, reverse=True):
        if losses[label] >= NOTABLE_LOSS:
            yield f"{label}: {losses[label]:.0%} now get another label"


def _unguarded(takes: Sequence[Take], base: Model) -> Iterator[str]:
    """The new labels, unless some take shows only what they are not."""
    new = [label for label in performers(takes) if label not in base.labels]
    if new and all(set(performers([take])).intersection(new) for take in takes):
        yield ", ".join(new)
        yield f"Record takes of such movements too, with the label '{UNKNOWN}'."


def _score(training: Training) -> list[Verdict]:
    try:
        verdicts = training.score().verdicts
    except InputError as error:  # the model is written, and is of use without a score
        click.echo(f"\nNo cross-subject score: {error}.")
        return []
    click.echo(
        f"\nCross-subject accuracy: {accuracy(verdicts):.1%} of {len(verdicts)} clips, when "
        "trained on half of the subjects."
    )
    click.echo("For the score on live streams, run `har evaluate --stream`.")
    return verdicts


def _section(title: str, lines: Iterable[str]) -> None:
    if text := "".join(f"\n  {line}" for line in lines):
        click.echo(f"\n{title}:{text}")
