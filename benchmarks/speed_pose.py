"""Skeletons for one and for three people, beside MediaPipe's own pose pipeline.

Three people are three recordings side by side. MediaPipe's pipeline follows one person, so it gets
one instance and one ready-cut strip of the image for each, and its detector hardly runs.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice, product

import cv2
import numpy as np

from benchmarks.harness import data, side_by_side, table
from har_nodes.core.frames import SECOND, Array, RgbdFrame, SilhouetteFrame
from har_nodes.recordings.rgbd_bags import read_rgbd
from har_nodes.vision.pose.estimator import PoseEstimator
from har_nodes.vision.silhouettes import SilhouetteTracker
from support.silhouettes import remeasured

NEEDS_PEERS = True

FRAMES = 20
STRIP = 210  # pixels of a 640-pixel image that each person gets


def group(people: int, frames: int = FRAMES) -> list[RgbdFrame]:
    """Real frames, 15 a second, with up to three of UTD-MHAD's subjects waving side by side."""
    paths = [data() / f"utd_rgbd/a03_s0{subject}_t1.mcap" for subject in range(1, people + 1)]
    takes = zip(*(islice(read_rgbd(path), frames) for path in paths), strict=False)

    def joined(images: list[Array]) -> Array:
        strips = np.hstack([each[:, 320 - STRIP // 2 : 320 + STRIP // 2] for each in images])
        pad = (640 - strips.shape[1]) // 2
        return cv2.copyMakeBorder(strips, 0, 0, pad, pad, cv2.BORDER_CONSTANT)

    return [
        replace(
            each[0],
            stamp=(index + 1) * SECOND // 15,
            depth=joined([frame.depth for frame in each]),
            color=joined([frame.color for frame in each]),
        )
        for index, each in enumerate(takes)
    ]


def standing(people: int) -> list[RgbdFrame]:
    """The two frames before they begin to wave, over and over."""
    still = group(people, 2)
    return [
        replace(remeasured(still[n % 2], n), stamp=(n + 1) * SECOND // 15) for n in range(FRAMES)
    ]


def tracked(frames: list[RgbdFrame]) -> list[tuple[RgbdFrame, SilhouetteFrame]]:
    """The frames with their silhouettes, from a tracker that has seen everyone move before."""
    track = SilhouetteTracker()
    for before, frame in enumerate(reversed(frames[1:]), 1 - len(frames)):
        track(replace(remeasured(frame, 0), stamp=frames[0].stamp + before * SECOND // 15))
    return [(frame, track(frame)) for frame in frames]


def _ours(frames: list[RgbdFrame], people: int) -> Callable[[], None]:
    estimate, pairs = PoseEstimator(), tracked(frames)

    def run() -> None:
        found = sum(estimate(*pair).confidence.any(axis=1).sum() for pair in pairs)
        assert found == people * len(frames), f"only {found} skeletons"

    return run


def _peer(frames: list[RgbdFrame], people: int) -> Callable[[], None]:
    from mediapipe.python.solutions.pose import Pose

    poses = [Pose(model_complexity=1) for _ in range(people)]
    first = (640 - people * STRIP) // 2
    strips = [np.s_[:, first + n * STRIP : first + (n + 1) * STRIP] for n in range(people)]

    def run() -> None:
        for frame in frames:
            for pose, strip in zip(poses, strips, strict=True):
                found = pose.process(cv2.cvtColor(frame.color[strip], cv2.COLOR_BGR2RGB))
                assert found.pose_landmarks, "MediaPipe lost someone"

    return run


def measure() -> str:
    cv2.setNumThreads(1)
    rows = []
    for people, moving in product((1, 3), (True, False)):
        frames = group(people) if moving else standing(people)
        seconds = side_by_side({"ours": _ours(frames, people), "peer": _peer(frames, people)})
        ours, peer = (f"{each / len(frames) * 1e3:.1f}" for each in seconds.values())
        doing = "waving" if moving else "standing"
        rows.append([f"{people}, {doing}", ours, peer, f"{seconds['peer'] / seconds['ours']:.1f}×"])
    return table(["people", "ours, ms a frame", "MediaPipe", "faster"], rows)
