"""Charts that show labels. They are HTML, so a label is text in any script and can be searched."""

from collections.abc import Mapping, Sequence

from har_nodes.cli.report.markup import Html, table, tag
from har_nodes.recognition.evaluation.streams import GRID_RATE, Event, Timeline

MAX_TIMELINES = 200


def confusion(labels: Sequence[str], counts: Sequence[Sequence[int]]) -> Html:
    """A row for each true label, in percent of that row."""
    rows = [tag("tr", tag("th"), *(tag("th", tag("span", each)) for each in labels))]
    for truth, row in zip(labels, counts, strict=True):
        if total := sum(row):
            cells = (_cell(truth, label, n, total) for label, n in zip(labels, row, strict=True))
            rows.append(tag("tr", tag("th", truth), *cells))
    return tag("div", tag("table", *rows, class_="matrix"), class_="wide")


def _cell(truth: str, label: str, number: int, total: int) -> Html:
    if not number:
        return tag("td")
    share, hue = number / total, 215 if truth == label else 20
    ink = "white" if share > 0.6 else "black"
    return tag(
        "td",
        f"{100 * share:.0f}" if share > 0.005 else "<1",
        title=f"{truth} taken for {label}: {number} of {total}",
        style=f"background: hsl({hue} 70% {94 - 56 * share:.0f}%); color: {ink}",
    )


def bars(heading: str, shares: Mapping[str, float]) -> Html:
    rows = [
        (name, f"{share:.1%}", tag("meter", value=f"{share:.3f}")) for name, share in shares.items()
    ]
    return table([(heading, "accuracy", ""), *rows])


def timelines(takes: Sequence[Timeline], labels: Sequence[str]) -> Html:
    """For each take, the true events above the predicted ones."""
    # Steps of the golden angle keep any number of hues apart.
    colors = {x: f"hsl({137.5 * i % 360:.0f} 65% {(78, 62)[i % 2]}%)" for i, x in enumerate(labels)}
    key = (tag("span", label, style=f"background: {color}") for label, color in colors.items())
    parts = [tag("p", *key, class_="key")]
    for take in sorted(takes, key=lambda each: each.name)[:MAX_TIMELINES]:
        parts.append(tag("h3", f"{take.name}, {take.instants / GRID_RATE:.0f} s"))
        for name, events in (("truth", take.true), ("predicted", take.predicted)):
            blocks = (_block(event, take.instants, colors[event.label]) for event in events)
            parts.append(tag("div", tag("span", name), tag("div", *blocks), class_="lane"))
    if len(takes) > MAX_TIMELINES:
        parts.append(tag("p", f"These are the first {MAX_TIMELINES} of {len(takes)} recordings."))
    return tag("div", *parts)


def _block(event: Event, instants: int, color: str) -> Html:
    left, width = event.start / instants, (event.stop - event.start) / instants
    return tag(
        "span",
        event.label,
        title=f"{event.label}, {event.start / GRID_RATE:.1f} to {event.stop / GRID_RATE:.1f} s",
        style=f"left: {left:.3%}; width: {width:.3%}; background: {color}",
    )
