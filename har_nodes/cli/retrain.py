"""`har retrain`."""

from pathlib import Path

import click
from tabulate import tabulate

from har_nodes.cli.incidents import MARKS, folder_argument, open_store
from har_nodes.cli.options import PATH, overwrite_option
from har_nodes.core.errors import InputError
from har_nodes.core.outputs import check_outputs
from har_nodes.incidents.correction import Comparison, Outcome, correct
from har_nodes.incidents.store import MODEL, Incident
from har_nodes.recognition.model import STARTER, load_model


@click.command()
@folder_argument
@click.option(
    "-o", "--output", metavar="MODEL", type=PATH, required=True, help="The .npz to write."
)
@click.option(
    "--base",
    metavar="starter|MODEL",
    help="The model to correct. [default: the one that ran at the latest incident]",
)
@overwrite_option
def command(folder: Path | None, output: Path, base: str | None, overwrite: bool) -> None:
    """Correct a model from the marked incidents, and replay each of them before and after.

    FOLDER is the recorder's; by default, that of the cell in /har. No model is written if it
    misses an incident that is marked true, or if it corrects none.

    \b
      har incidents --false latest
      har retrain -o corrected.npz
    """
    if output.suffix != ".npz" or not output.parent.is_dir():
        raise InputError(f"{output}: expected a name that ends in .npz, in a folder that exists")
    store = open_store(folder)
    incidents = store.incidents()
    marked = [each for each in reversed(incidents) if each.mark is not None]
    if not marked:
        raise InputError(f"{store.folder}: no incident is marked; see `har incidents --help`")
    base_file = (
        _running(incidents) if base is None else STARTER if base == "starter" else Path(base)
    )
    check_outputs([output], [base_file, *(each.folder / MODEL for each in incidents)], overwrite)

    model, results = correct(load_model(base_file), marked)
    click.echo(tabulate(map(_row, results), ("incident", "mark", "before", "after", "")))
    if missed := [each.incident.name for each in results if each.is_missed]:
        raise InputError(
            f"refused: the new model misses {', '.join(missed)}, marked true; "
            "label the danger there with `har label`, so that it is taught too"
        )
    if any(each.is_false_alarm for each in results):
        click.echo(
            "\nAn alarm that remains may come from the rules on posture, which no model can "
            "overrule: see docs/falls.md."
        )
    if not any(each.is_better for each in results):
        raise InputError("refused: the new model corrects none of the marked incidents")
    model.save(output)
    click.echo(f"\nWrote {output}. Launch with model:={output.resolve()}")
    if not any(each.incident.mark for each in results):
        click.echo("No incident is marked true, so it was tried on no real danger: stage one.")


def _running(incidents: list[Incident]) -> Path:
    for each in incidents:
        if (each.folder / MODEL).exists():
            return each.folder / MODEL
    raise InputError("no incident holds its model; name the one to correct with --base")


def _row(result: Comparison) -> tuple[str, ...]:
    verdict = "corrected" if result.is_better else "kept"
    if result.is_missed or result.is_false_alarm:
        verdict = "MISSED" if result.is_missed else "still a false alarm"
    incident = result.incident
    return incident.name, MARKS[incident.mark], _told(result.before), _told(result.after), verdict


def _told(outcome: Outcome) -> str:
    if outcome.latched is not None:
        return f"latches at {outcome.latched:.1f} s"
    if outcome.alarms:
        return f"stops briefly at {min(times[0] for times in outcome.alarms.values()):.1f} s"
    return "no alarm"
