"""Plots with axes, as images inside the page."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from io import BytesIO
from typing import Any

from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import PercentFormatter

from har_nodes.cli.report.markup import Html, tag
from har_nodes.recognition.evaluation.scores import Verdict, accuracy, reliability

DPI = 150


def image(figure: Figure, description: str) -> Html:
    for text in figure.findobj(Text):
        text.set_text(text.get_text().replace("$", r"\$"))  # a label is never a formula
    buffer = BytesIO()
    figure.savefig(buffer, format="png", dpi=DPI, bbox_inches="tight")
    png = buffer.getvalue()
    width = int.from_bytes(png[16:20], "big") * 100 // DPI  # shown at 100 pixels an inch
    source = f"data:image/png;base64,{b64encode(png).decode()}"
    return tag("img", src=source, alt=description, width=width)


def early(runs: Mapping[str, Mapping[float, Sequence[Verdict]]]) -> Html:
    """Accuracy against the share of each clip that was seen, a line for each named run."""
    axes = _axes("share of the clip seen", "accuracy")
    for name, verdicts in runs.items():
        axes.plot(list(verdicts), [accuracy(each) for each in verdicts.values()], "o-", label=name)
    if len(runs) > 1:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return image(axes.figure, "Accuracy against the share of frames seen")


def calibration(verdicts: Sequence[Verdict]) -> Html:
    share, confidence, right = reliability(verdicts)
    axes = _axes("confidence", "accuracy")
    axes.plot((0, 1), (0, 1), ":", color="grey")
    axes.scatter(confidence, right, s=10 + 400 * share, clip_on=False, zorder=3)
    return image(axes.figure, "Accuracy against confidence")


def _axes(x: str, y: str) -> Any:
    axes = Figure(figsize=(4.8, 3.2)).add_subplot(xlim=(0, 1.02), ylim=(0, 1.02))
    for axis, label in ((axes.xaxis, x), (axes.yaxis, y)):
        axis.set_label_text(label)
        axis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return axes
