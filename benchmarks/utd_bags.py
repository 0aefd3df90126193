"""UTD-MHAD's RGB-D bags, and the Kinect's own skeletons of the same takes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.harness import data
from har_nodes.core.frames import Array
from har_nodes.recordings.labels import read_labels
from har_nodes.recordings.skeleton_files import read_skeletons


def bags_of(odd: bool) -> list[Path]:
    """Those of the odd subjects, on whom settings are chosen, or of the even ones."""
    folder = data() / "utd_rgbd"
    return [folder / row.recording for row in read_labels(folder) if int(row.subject) % 2 == odd]


def kinect_joints(bag: Path, stamps: Sequence[int]) -> list[Array]:
    """The Kinect's joints (20, 3) that are nearest in time to each of the bag's frames."""
    truth = list(read_skeletons(bag.parents[1] / "utd_mhad" / f"{bag.stem}.csv.gz"))
    times = np.array([frame.stamp - truth[0].stamp for frame in truth]) + stamps[0]
    return [truth[np.abs(times - stamp).argmin()].positions[0] for stamp in stamps]
