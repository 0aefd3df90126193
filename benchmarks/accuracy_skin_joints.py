"""The skin joints against the Kinect's own, on the subjects that no setting was chosen on."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.harness import table
from benchmarks.utd_bags import bags_of, kinect_joints
from har_nodes.core.frames import Array
from har_nodes.core.joints import SKIN_JOINTS
from har_nodes.recordings.rgbd_bags import read_rgbd
from har_nodes.vision import skin_joints
from har_nodes.vision.silhouettes import SilhouetteTracker

LIGHTS: dict[str, Callable[[Array], Array | None]] = {
    "with colour": lambda color: color,
    "colour at 40% brightness": lambda color: (color * 0.4).astype(np.uint8),
    "colour with its red cut by 30%": lambda color: (color * (1, 1, 0.7)).astype(np.uint8),
    "without colour": lambda color: None,
}
BASES = {
    "skin": skin_joints.SKIN,
    "extremity": skin_joints.EXTREMITY,
    "guess": skin_joints.GUESS,
}


def compare(bags: list[Path], light: Callable[[Array], Array | None]) -> tuple[Array, Array]:
    """Errors in centimetres and confidences, both (frames, 5)."""
    errors, confidences = [], []
    for bag in bags:
        frames, tracker = list(read_rgbd(bag)), SilhouetteTracker()
        truth = kinect_joints(bag, [frame.stamp for frame in frames])
        for frame, kinect in zip(frames, truth, strict=True):
            assert frame.color is not None
            people = tracker(replace(frame, color=light(frame.color))).silhouettes
            person = max(people, key=lambda each: each.mask.sum())
            errors.append(100 * np.linalg.norm(person.joints - kinect[list(SKIN_JOINTS)], axis=1))
            confidences.append(person.joint_confidence)
    return np.array(errors), np.array(confidences)


def measure() -> str:
    bags, rows = bags_of(odd=False), []
    for name, light in LIGHTS.items():
        errors, confidences = compare(bags, light)
        parts = (errors[:, 0], errors[:, 1], errors[:, 2], errors[:, 3:])
        cells = [f"{np.nanmean(part):.1f} ({np.nanmedian(part):.1f})" for part in parts]
        shares = [f"{np.isclose(confidences[:, 1:3], each).mean():.0%}" for each in BASES.values()]
        rows.append([name, len(errors), *cells, " / ".join(shares)])
    joints = ["head", "left hand", "right hand", "feet"]
    return table(
        ["error in cm, mean (median)", "frames", *joints, f"hands from {' / '.join(BASES)}"], rows
    )
