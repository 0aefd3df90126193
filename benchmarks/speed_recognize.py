"""`har recognize` on a long file, start-up, reading and writing included, beside MiniRocket.

The peer is given its windows ready made, and is charged for neither start-up nor files.
"""

import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path

from benchmarks.harness import side_by_side, table
from benchmarks.speed_recognition import peer
from har_nodes.recordings.skeleton_files import write_skeletons
from har_nodes.simulation import scripts

NEEDS_PEERS = True

FRAMES = 18_000  # ten minutes
PEER_WINDOWS = 3000


def _row(people: int, folder: Path) -> tuple[object, ...]:
    frames = list(islice(scripts.crowd(people, FRAMES / 30, seed=3).skeletons(), FRAMES))
    recording, labels = folder / "long.csv", sum(len(frame.tracks) for frame in frames)
    write_skeletons(recording, frames, confidence=False)
    command = [
        sys.executable,
        "-m",
        "har_nodes",
        "recognize",
        recording,
        "--csv",
        folder / "out.csv",
    ]
    classify, windows = peer()

    def theirs() -> None:
        for _ in range(PEER_WINDOWS):
            classify(windows[:1])

    ours = lambda: subprocess.run(command, capture_output=True, check=True)  # noqa: E731
    seconds = side_by_side({"ours": ours, "theirs": theirs}, rounds=3)
    own, other = seconds["ours"] / labels * 1e3, seconds["theirs"] / PEER_WINDOWS * 1e3
    return people, f"{labels:,}", f"{own:.3f} ms", f"{other:.3f} ms", f"{other / own:.1f}×"


def measure() -> str:
    with tempfile.TemporaryDirectory() as folder:
        rows = [_row(people, Path(folder)) for people in (1, 6)]
    return table(("people", "labels", "`har recognize`, a label", "MiniRocket", "speed-up"), rows)
