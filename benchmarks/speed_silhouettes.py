"""Silhouettes beside OpenCV's MOG2, an opening and connected components, on one thread."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count

import cv2
import numpy as np

from benchmarks.harness import side_by_side, table
from har_nodes.core.frames import SECOND, RgbdFrame
from har_nodes.simulation import scripts
from har_nodes.simulation.camera import Sensor, film
from har_nodes.vision.silhouettes import SilhouetteTracker, TrackerSettings

RATE, SECONDS = 30, 2


def _peer() -> Callable[[RgbdFrame], object]:
    subtractor = cv2.createBackgroundSubtractorMOG2(detectShadows=False)
    kernel = np.ones((3, 3), np.uint8)

    def step(frame: RgbdFrame) -> object:
        mask = subtractor.apply(cv2.convertScaleAbs(frame.depth, alpha=1 / 32))
        return cv2.connectedComponentsWithStats(cv2.morphologyEx(mask, cv2.MORPH_OPEN, kernel))

    return step


def _player(step: Callable[[RgbdFrame], object], frames: Sequence[RgbdFrame]) -> Callable[[], None]:
    stamps = count(0, SECOND // RATE)

    def play() -> None:
        for frame in frames:
            step(replace(frame, stamp=next(stamps)))

    return play


def measure() -> str:
    cv2.setNumThreads(1)
    rows = []
    for width, height, people in ((640, 480, 2), (640, 480, 4), (1280, 720, 2)):
        shots = film(scripts.crowd(people, SECONDS), Sensor(width, height, RATE))
        frames = [shot.frame for shot in shots]
        frames += frames[-2:0:-1]  # and back again, so that the rounds join up
        steps = {
            "peer": _peer(),
            "ours": SilhouetteTracker(joints=False),
            "whole": SilhouetteTracker(),
            "moving": SilhouetteTracker(TrackerSettings(camera_motion="moving"), joints=False),
        }
        seconds = side_by_side({name: _player(step, frames) for name, step in steps.items()}, 3)
        peer, ours, whole, moving = (f"{each / len(frames) * 1e3:.2f}" for each in seconds.values())
        ratio = f"{seconds['peer'] / seconds['ours']:.1f}×"
        rows.append([f"{width} × {height}, {people} people", peer, ours, ratio, whole, moving])
    header = ["ms a frame", "MOG2", "ours", "faster", "with skin joints", "moving camera"]
    return table(header, rows)
