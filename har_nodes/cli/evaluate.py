"""`har evaluate`."""

import json
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import click

from har_nodes.cli import summary
from har_nodes.cli.learning import Learning, learning_options
from har_nodes.cli.options import PATH, overwrite_option
from har_nodes.core.errors import InputError, suggest
from har_nodes.core.outputs import check_outputs
from har_nodes.core.progress import progress
from har_nodes.recognition.evaluation import PROTOCOLS, Evaluation, evaluate
from har_nodes.recognition.evaluation.folds import Fold, fixed_split
from har_nodes.recognition.model import Recipe

EARLY = (0.1, 0.25, 0.4, 0.55, 0.7, 0.85, 1.0)  # shares of a clip


@click.command()
@click.option("--stream", is_flag=True, help="Score whole recordings as if live, not cut clips.")
@click.option(
    "--protocol",
    type=click.Choice(PROTOCOLS),
    help="Leave one subject out at a time, or every other one. [default: loso]",
)
@click.option(
    "--test",
    metavar="PATTERN",
    multiple=True,
    help="A fixed split: test the recordings with such names, and train on the rest.",
)
@click.option("--test-subjects", metavar="A,B", help="A fixed split that tests these subjects.")
@click.option("--early", is_flag=True, help="Also score the first 10% to 85% of each clip.")
@click.option(
    "--compare",
    metavar="NAME[=A,B]",
    multiple=True,
    help="Score each choice of a setting, or the values given. Repeat it for a grid.",
)
@click.option("--json", "as_json", is_flag=True, help="Print every figure as JSON.")
@click.option("--report", metavar="DIR", type=PATH, help="Write a page with plots, DIR/index.html.")
@click.option("--jobs", type=click.IntRange(1), help="Folds at once. [default: cores, up to 4]")
@overwrite_option
@learning_options
def command(
    stream: bool,
    protocol: str | None,
    test: Sequence[str],
    test_subjects: str | None,
    early: bool,
    compare: Sequence[str],
    as_json: bool,
    report: Path | None,
    jobs: int | None,
    overwrite: bool,
    **options: Any,
) -> None:
    """Score a method on people that it was not trained on.

    \b
    har evaluate my_cell --report report
    har evaluate my_cell --stream --protocol halves --json
    har evaluate nw_ucla --test '*_v03*'
    har evaluate my_cell --method dsd --compare descriptor --compare classifier
    har evaluate my_cell --compare joints
    """
    if early and stream:
        raise click.UsageError("--early is for clips; --stream reports the onset delay instead")
    if protocol and (test or test_subjects):
        raise click.UsageError("--test and --test-subjects take the place of --protocol")
    learning = Learning.of(**options)
    check_outputs([report and report / "index.html"], [learning.label_map], overwrite)
    variants = _variants(learning.recipe, compare)
    recipes = [learning.variant(variant) for variant in variants]
    takes = learning.takes()
    folds: str | Fold = protocol or "loso"
    if test or test_subjects:
        subjects = [each.strip() for each in test_subjects.split(",")] if test_subjects else []
        folds = fixed_split(takes, test, subjects)
    if report:
        report.mkdir(parents=True, exist_ok=True)
    shares = EARLY if early or (report and not stream and not compare) else ()
    pending = progress(recipes, "Comparing", "run") if compare else recipes
    results = [
        evaluate(recipe, takes, folds, stream, shares, jobs, learning.base) for recipe in pending
    ]
    runs = list(zip(variants, results, strict=True))

    if as_json:
        scores = [{"settings": variant, **result.scores()} for variant, result in runs]
        click.echo(json.dumps({"runs": scores} if compare else results[0].scores(), indent=2))
    else:
        click.echo(summary.columns(summary.comparison_rows(runs)) if compare else _text(results[0]))
    if report:
        from har_nodes.cli.evaluation_report import write_report

        write_report(report / "index.html", sorted({take.source for take in takes}), runs)
        click.echo(f"Wrote {report / 'index.html'}", err=True)


def _variants(recipe: Recipe, compare: Sequence[str]) -> list[dict[str, str]]:
    """Every combination of the compared settings' values; one empty one if there are none."""
    specs, values = dict(recipe.settings.specs()), {}
    for each in compare:
        name, _, listed = each.partition("=")
        name = name.replace("-", "_")
        if name not in specs:
            raise InputError(f"--compare: {recipe.method} has no '{name}': {suggest(name, specs)}")
        values[name] = listed.split(",") if listed else list(specs[name].choices or ())
        if not values[name]:
            raise InputError(f"--compare {name}: give its values, as {name}=A,B")
    return [dict(zip(values, chosen, strict=True)) for chosen in product(*values.values())]


def _text(result: Evaluation) -> str:
    scores = result.scores()
    figures = list((summary.headline(scores) | summary.early(scores)).items())
    subjects = summary.count(len(scores["subjects"]), "subject")
    parts = [
        f"{result.recipe.method} on {result.recipe.input}, {result.protocol}, {subjects}",
        summary.columns(figures),
        summary.columns(summary.class_rows(scores)),
        "\n".join(summary.confused(result.verdicts)),
    ]
    return "\n\n".join(filter(None, parts))
