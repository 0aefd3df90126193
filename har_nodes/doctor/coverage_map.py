"""The cell from above: cameras, what each sees, blind spots, distances and unseen approaches."""

from collections.abc import Collection, Mapping
from itertools import cycle
from pathlib import Path

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from har_nodes.core.errors import InputError
from har_nodes.core.files import atomic
from har_nodes.core.shapes import Volume
from har_nodes.drawing.sketch import AMBER, BLUE, RED
from har_nodes.drawing.volumes import outlines
from har_nodes.safety.coverage import CELL, Coverage
from har_nodes.safety.view import View

_FILLS = {
    "seen by one camera": "#e3f4e6",
    "seen by two or more": "#b4e0bd",
    "seen only if upright": "#d5d8dd",
    "blind": "#8b919b",
    "furniture or wall": "#3b4048",
    "the robot": BLUE,
}
_CAMERA_COLORS = (
    "#7b3fb5", "#0b7285", "#a0522d", "#c2255c", "#5c7c0a", "#364fc7", "#862e9c", "#000",
)  # fmt: skip


def draw_map(
    path: Path,
    coverage: Coverage,
    views: Mapping[str, View],
    zones: Mapping[str, Volume],
    guarded: Collection[str],
) -> None:
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"{path}: a map is written as .png, .svg or .pdf")
    x, y, cameras = coverage.x, coverage.y, coverage.seen_low.sum(axis=0)
    # These go in the order of `_FILLS`, after its first, and each is painted over the last.
    layers = [cameras > 1, coverage.blind(), coverage.blind(upright=True), coverage.solid]
    kinds = np.zeros(cameras.shape, int)
    for kind, layer in enumerate([*layers, coverage.distance == 0], 1):
        kinds[layer] = kind

    figure = Figure((10, 7))
    axes = figure.subplots()
    edges = x[0] - CELL / 2, x[-1] + CELL / 2, y[0] - CELL / 2, y[-1] + CELL / 2
    colors = np.array([to_rgb(color) for color in _FILLS.values()])
    axes.imshow(colors[kinds], origin="lower", extent=edges, interpolation="nearest")
    legend: list[Patch | Line2D] = [Patch(color=c, label=name) for name, c in _FILLS.items()]
    protection = coverage.protection
    for name, metres, color in (
        ("stop", protection.stop_distance, RED),
        ("slow", protection.at_top_speed, AMBER),
    ):
        axes.contour(x, y, coverage.distance, [metres], colors=color, linewidths=2)
        legend.append(Line2D([], [], color=color, lw=2, label=f"{name} distance, {metres:.1f} m"))

    for (name, view), seen, color in zip(
        views.items(), coverage.seen_low, _CAMERA_COLORS, strict=False
    ):
        if seen.any() and not seen.all():
            axes.contour(x, y, seen, [0.5], colors=color, linewidths=0.8)
        place, ahead = view.pose[:2, 3], view.pose[:2, 2]
        axes.plot(*place, "o", color=color)
        axes.arrow(*place, *(0.6 * ahead), color=color, width=0.03)
        legend.append(Line2D([], [], color=color, marker="o", label=name.replace("$", r"\$")))
    for (name, zone), color in zip(zones.items(), cycle(reversed(_CAMERA_COLORS))):
        for outline in outlines(zone):
            axes.fill(*outline[:, 0, :2].T, fill=False, color=color, linestyle="--", lw=1.5)
        label = f"zone {name}, guarded" if name in guarded else f"zone {name}"
        legend.append(Line2D([], [], color=color, linestyle="--", label=label))
    if ends := [each.end for each in coverage.approaches()]:
        label = "end of an unseen approach"
        legend += axes.plot(*np.transpose(ends), "X", color=RED, ms=12, mec="white", label=label)
    axes.set(xlabel="x, m", ylabel="y, m", aspect="equal", title=coverage.summary()[0])
    axes.use_sticky_edges = False
    axes.margins(0.03)
    axes.legend(handles=legend, loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False)
    with atomic(path) as draft:
        figure.savefig(draft, dpi=110, bbox_inches="tight")
