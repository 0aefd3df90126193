"""Gathers what the report shows. `page.html` lays it out, and escapes every text."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from har_nodes.cli import summary
from har_nodes.cli.evaluation_report import plots
from har_nodes.cli.templates import templates_in
from har_nodes.core.files import atomic
from har_nodes.core.frames import UNKNOWN
from har_nodes.recognition.evaluation import Evaluation
from har_nodes.recognition.evaluation.scores import accuracy
from har_nodes.recognition.evaluation.streams import GRID_RATE

MAX_TIMELINES = 200


def write_report(
    path: Path, sources: Sequence[str], runs: Sequence[tuple[Mapping[str, str], Evaluation]]
) -> None:
    """Write the page for one evaluation, or for several with the settings that tell them apart."""
    named = {", ".join(f"{k} {v}" for k, v in settings.items()): run for settings, run in runs}
    templates = templates_in(Path(__file__).parent)
    templates.filters["format"] = format
    templates.globals.update(summary=summary, plots=plots, zip=zip, UNKNOWN=UNKNOWN)
    templates.globals.update(GRID_RATE=GRID_RATE, MAX_TIMELINES=MAX_TIMELINES)
    page = templates.get_template("page.html").render(
        sources=sources,
        first=runs[0][1],
        runs=named,
        comparison=summary.comparison_rows(runs) if len(runs) > 1 else None,
        accuracies={name: accuracy(run.verdicts) for name, run in named.items()},
        early={name: run.early for name, run in named.items()},
    )
    with atomic(path) as draft:
        draft.write_text(page, encoding="utf-8")
