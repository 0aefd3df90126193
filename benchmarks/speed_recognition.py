"""From a raw skeleton frame to labels, beside MiniRocket and ridge on a 24-step window."""

from collections.abc import Callable

import numpy as np

from benchmarks import minirocket
from benchmarks.harness import side_by_side, table
from har_nodes.core.frames import Array
from har_nodes.pipeline.recognizer import Recognizer
from har_nodes.recognition.model import load_model
from har_nodes.recognition.stages import ModelStages
from har_nodes.simulation import scripts

NEEDS_PEERS = True

WINDOW = 24
FRAMES = 1000  # enough for the time that a chain takes to start not to count


def peer(bare: bool = True) -> tuple[Callable[[Array], Array], Array]:
    """A function that labels windows (n, 60, WINDOW), and some to call it on.

    If `bare`, it skips aeon's checks: the compiled transform is followed by one product.
    """
    frames = list(scripts.routine().skeletons(15))
    parts = [frames[start : start + WINDOW] for start in range(0, 44 * WINDOW, WINDOW // 2)]
    windows = np.array([minirocket.series(part, WINDOW) for part in parts[:44]])
    fitted = minirocket.fit(windows, np.arange(len(windows)) % len(scripts.ACTIVITIES))
    rocket, ridge = fitted.pipeline_[0], fitted.pipeline_[-1].coef_.T.astype(np.float32)

    def classify(some: Array) -> Array:
        return (rocket._transform(some) @ ridge).argmax(axis=1)

    return classify if bare else fitted.predict, windows


def measure() -> str:
    model, (bare, windows), (predict, _) = load_model(), peer(), peer(bare=False)

    def row(people: int, rate: int) -> list[str]:
        frames = list(scripts.crowd(people, FRAMES / rate).skeletons(rate, dropout=0))
        whole, ours, *theirs = side_by_side(
            {
                "whole": lambda: list(map(Recognizer(model), frames)),
                "ours": lambda: list(map(ModelStages(model), frames)),
                "bare": lambda: [bare(windows[:people]) for _ in frames],
                "predict": lambda: [predict(windows[:people]) for _ in frames],
            }
        ).values()
        cells = [f"{1000 * each / len(frames):.3f} ms" for each in (whole, ours, *theirs)]
        ratios = [f"{theirs[0] / each:.1f}×" for each in (whole, ours)]
        return [f"{people} at {rate} Hz", *cells, ", ".join(ratios)]

    header = ["people, per frame", "`Recognizer`", "its model alone", "MiniRocket, bare"]
    header += ["aeon's `predict`", "speed-up of each over bare"]
    return table(header, [row(people, rate) for people in (1, 6) for rate in (15, 30)])
