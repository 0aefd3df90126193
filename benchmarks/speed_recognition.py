"""From a raw skeleton frame to labels, beside MiniRocket and ridge on a 24-step window.

The peer is spared aeon's checks on each call: its compiled transform is followed by one product.
"""

import numpy as np
from aeon.transformations.collection.convolution_based import MiniRocket

from benchmarks import minirocket
from benchmarks.harness import side_by_side, table
from har_nodes.recognition.model import load_model
from har_nodes.recognition.stages import Recognizer
from har_nodes.simulation import scripts

NEEDS_PEERS = True

WINDOW = 24
FRAMES = 300


def _row(people: int, rate: int) -> list[str]:
    model = load_model()
    alone = list(scripts.routine().skeletons(15))[: 12 * WINDOW]
    parts = [alone[start : start + WINDOW] for start in range(0, len(alone), WINDOW)]
    windows = np.array([minirocket.series(part, WINDOW) for part in parts])
    rocket = MiniRocket(random_state=0).fit(windows)
    ridge = np.ones((rocket.transform(windows).shape[1], len(model.labels)), np.float32)
    frames = list(scripts.crowd(people, FRAMES / rate).skeletons(rate, dropout=0))[:FRAMES]

    def ours() -> None:
        recognize = Recognizer(model)
        for frame in frames:
            recognize(frame)

    def theirs() -> None:
        for _ in frames:
            (rocket._transform(windows[:people]) @ ridge).argmax(axis=1)

    seconds = side_by_side({"ours": ours, "theirs": theirs})
    cells = [f"{1000 * each / len(frames):.3f} ms" for each in seconds.values()]
    return [f"{people} at {rate} Hz", *cells, f"{seconds['theirs'] / seconds['ours']:.1f}×"]


def measure() -> str:
    rows = [_row(people, rate) for people in (1, 6) for rate in (15, 30)]
    return table(["people, per frame", "`pooled`", "MiniRocket", "speed-up"], rows)
