"""MSR Daily Activity 3D (Wang, Liu, Wu and Yuan, 2012)."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from har_nodes.recordings.importers.clips import (
    ImportedRecording,
    find,
    kinect_frames,
    parsing,
    whole_clip,
)

LABELS = (
    "drink", "eat", "read_book", "call_cellphone", "write", "use_laptop", "vacuum", "cheer_up",
    "sit_still", "toss_paper", "play_game", "lie_down", "walk", "play_guitar", "stand_up",
    "sit_down",
)  # fmt: skip
RATE = 30


def read(folder: Path) -> Iterator[ImportedRecording]:
    pattern = r"a(\d+)_s(\d+)_e(\d+)_skeleton\.txt"
    for path, numbers in find(folder, pattern, "a01_s01_e01_skeleton.txt"):
        with parsing(path):
            values = np.array(path.read_text().split(), float)
            frames, at = [], 2  # the file begins with the counts of frames and of joints
            for _ in range(int(values[0])):
                # Each joint has a row in metres and one in pixels. A second skeleton may follow.
                rows = int(values[at])
                first = values[at + 1 : at + 161].reshape(20, 8) if rows else np.zeros((20, 3))
                frames.append(first[:, :3])
                at += 1 + 4 * rows
            times = np.arange(len(frames)) / RATE
            clip = whole_clip(numbers, LABELS, kinect_frames(times, np.stack(frames)))
        yield clip
