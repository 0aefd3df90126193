"""What the report says, and in which order."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from har_nodes.cli import summary
from har_nodes.cli.report import charts, plots
from har_nodes.cli.report.markup import Html, section, table, tag
from har_nodes.core.files import atomic
from har_nodes.core.frames import UNKNOWN
from har_nodes.recognition.evaluation import Evaluation
from har_nodes.recognition.evaluation.scores import accuracy

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_PROTOCOLS = {
    "loso": "Each subject was tested by a model trained on all the others.",
    "halves": "Each half of the subjects was tested by a model trained on the other half.",
}


def write_report(
    path: Path, sources: Sequence[str], runs: Sequence[tuple[Mapping[str, str], Evaluation]]
) -> None:
    """Write the page for one evaluation, or for several with the settings that tell them apart."""
    first = runs[0][1]
    title = f"{first.recipe.method} on {', '.join(sources)}"
    subjects = summary.count(len({each.subject for each in first.verdicts}), "subject")
    what = "Whole recordings" if first.timelines else "Cut clips"
    intro = f"{what} of {subjects}, as {first.recipe.input}. {_PROTOCOLS[first.protocol]}"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width"),
        tag("meta", **{"http-equiv": "Content-Security-Policy"}, content=_POLICY),
        tag("title", title),
        tag("style", Html(Path(__file__).with_name("style.css").read_text(encoding="utf-8"))),
    )
    sections = _comparison(runs) if len(runs) > 1 else _details(first)
    page = tag("html", head, tag("body", tag("h1", title), tag("p", intro), *sections), lang="en")
    with atomic(path) as draft:
        draft.write_text(f"<!doctype html>\n{page}\n", encoding="utf-8")


def _comparison(runs: Sequence[tuple[Mapping[str, str], Evaluation]]) -> Iterator[Html]:
    named = {", ".join(f"{k} {v}" for k, v in settings.items()): run for settings, run in runs}
    yield section("Comparison", tag("div", table(summary.comparison_rows(runs)), class_="wide"))
    shares = {name: accuracy(run.verdicts) for name, run in named.items()}
    overview = [section("Accuracy", charts.bars("settings", shares))]
    if runs[0][1].early:
        overview.append(section("How early", plots.early({k: v.early for k, v in named.items()})))
    yield tag("div", *overview, class_="row")
    for name, run in named.items():
        yield tag("details", tag("summary", name), *_details(run))


def _details(run: Evaluation) -> Iterator[Html]:
    scores = run.scores()
    figures = summary.headline(scores).items()
    yield tag(
        "div", *(tag("p", tag("b", value), name) for name, value in figures), class_="figures"
    )
    yield section(
        "Confusion",
        tag("p", "Rows are true labels and columns predicted ones, in percent of the row."),
        charts.confusion(**scores["confusion"]),
    )
    yield tag(
        "div",
        section("By label", table(summary.class_rows(scores))),
        section("By subject", charts.bars("subject", scores["subjects"])),
        class_="row",
    )
    early = [section("How early", plots.early({"": run.early}))] if run.early else []
    yield tag("div", *early, section("Calibration", plots.calibration(run.verdicts)), class_="row")
    if run.timelines:
        labels = [label for label in scores["confusion"]["labels"] if label != UNKNOWN]
        note = tag("p", f"Blank time is {UNKNOWN}.")
        yield section("Timelines", note, charts.timelines(run.timelines, labels))
    for title, figure in (run.recipe.build().figures(run.model) if run.model else {}).items():
        yield section(title, tag("p", "Of the first fold's model."), plots.image(figure, title))
    settings = run.recipe.settings
    rows = [(name, getattr(settings, name), spec.doc) for name, spec in settings.specs()]
    yield section("Settings", table([("name", "value", "meaning"), *rows]))
