"""Our skeletons against the Kinect's own on UTD-MHAD, and whether models carry over to them.

Run it as `python -m benchmarks.accuracy_pose` to print the joint offsets that fit best.
"""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import data, table
from benchmarks.utd_bags import bags_of, kinect_joints
from har_nodes import offline
from har_nodes.core.frames import Array
from har_nodes.core.joints import MIRROR
from har_nodes.core.joints import Joint as J
from har_nodes.recognition.method import SKELETONS
from har_nodes.recognition.model import Recipe, load_model
from har_nodes.recognition.stages import classify_clip
from har_nodes.recognition.training import Training
from har_nodes.recordings.datasets import load_takes
from har_nodes.vision.pose import body

SCORED = {
    "head": [J.HEAD],
    "shoulders": [J.SHOULDER_LEFT, J.SHOULDER_RIGHT],
    "elbows": [J.ELBOW_LEFT, J.ELBOW_RIGHT],
    "wrists": [J.WRIST_LEFT, J.WRIST_RIGHT],
    "knees": [J.KNEE_LEFT, J.KNEE_RIGHT],
    "ankles": [J.ANKLE_LEFT, J.ANKLE_RIGHT],
}
ALL = [joint for joints in SCORED.values() for joint in joints]


@dataclass(frozen=True)
class Pairs:
    ours: Array  # (frames, 20, 3); NaN where we found nobody
    kinect: Array
    confidence: Array  # (frames, 20)

    def errors(self) -> Array:
        """Metres (frames, 20), with both skeletons taken from the middle of their hips."""
        gaps = self.ours - self.kinect
        hips = gaps[:, [J.HIP_LEFT, J.HIP_RIGHT]].mean(axis=1, keepdims=True)
        return np.linalg.norm(gaps - hips, axis=2)


def pair_up(bags: list[Path]) -> Pairs:
    rows = []
    for bag in bags:
        frames = list(offline.read_frames(bag, SKELETONS))
        truth = kinect_joints(bag, [frame.stamp for frame in frames])
        for frame, kinect in zip(frames, truth, strict=True):
            best = frame.confidence.sum(axis=1).argmax() if frame.tracks else None
            if best is None:
                rows.append((kinect * np.nan, kinect, np.zeros(len(J))))
            else:
                rows.append((frame.positions[best], kinect, frame.confidence[best]))
    return Pairs(*map(np.array, zip(*rows, strict=True)))


def _joint_table() -> str:
    rows = []
    for name, odd in (("even (held out)", False), ("odd (offsets fitted)", True)):
        errors = pair_up(bags_of(odd)).errors()
        found = np.isfinite(errors[:, ALL]).mean()
        means = [np.nanmean(errors[:, joints]) for joints in (ALL, *SCORED.values())]
        rows.append([name, len(errors), f"{found:.1%}", *(f"{100 * each:.1f}" for each in means)])
    return table(["subjects", "frames", "found", "mean error, cm", *SCORED], rows)


def _confidence_table() -> str:
    pairs = pair_up(bags_of(odd=False))
    errors, sure = pairs.errors()[:, ALL], pairs.confidence[:, ALL]
    rows = []
    for low, high in ((0, 0.3), (0.3, 0.7), (0.7, 1)):
        within = (low < sure) & (sure <= high)
        error = 100 * np.nanmean(errors[within])
        rows.append([f"{low} to {high}", f"{within.mean():.1%}", f"{error:.1f}"])
    return table(["confidence", "share of the held-out joints", "mean error, cm"], rows)


def _transfer_table() -> str:
    ours = load_takes([data() / "utd_rgbd"], partial(offline.read_frames, input=SKELETONS))
    labels = {take.intervals[0].label for take in ours}
    kinect = [t for t in load_takes([data() / "utd_mhad"]) if t.intervals[0].label in labels]
    right = 0
    for odd in (True, False):
        taught = [take for take in kinect if int(take.subject) % 2 == odd]
        model = Training(Recipe.of("pooled", SKELETONS), taught).fit()
        right += sum(
            classify_clip(model, take.frames)[0] == take.intervals[0].label
            for take in ours
            if int(take.subject) % 2 != odd
        )
    starter = load_model(None)
    waving = [Path(take.name) for take in ours if take.intervals[0].label == "wave"]
    streams = [list(offline.recognize(bag, starter)) for bag in waving]
    waves = sum(
        any(each.label == "wave" for moment in stream for each in moment.activities.activities)
        for stream in streams
    )
    rows = [
        [
            "actions 1 to 5 of the other four subjects",
            "the clip's label",
            f"{right} of {len(ours)}",
        ],
        ["the starter", "`wave` is raised", f"{waves} of {len(waving)}"],
    ]
    return table(["model, trained on Kinect skeletons", "test on our skeletons", "bags"], rows)


def measure() -> str:
    return "\n\n".join([_joint_table(), _confidence_table(), _transfer_table()])


def print_offsets() -> None:
    """`body.OFFSETS` again, from the odd subjects: the median gap in the trunk's own axes."""
    known = dict(body.OFFSETS)
    pairs = pair_up(bags_of(odd=True))
    gaps = []
    for ours, kinect in zip(pairs.ours, pairs.kinect, strict=True):
        if np.isfinite(ours).all():
            # The offsets lengthen or shorten the trunk by which they are scaled.
            stretch = 1 + known[J.SHOULDER_CENTER][1] - known[J.HIP_CENTER][1]
            gaps.append((kinect - ours) @ np.linalg.inv(body.trunk_axes(ours) / stretch))
    gap = np.median(gaps, axis=0)
    gap = (gap + gap[list(MIRROR)] * (-1, 1, 1)) / 2
    for joint, offset in known.items():
        print(f"J.{joint.name}: {tuple((offset + gap[joint]).round(2).tolist())},")


if __name__ == "__main__":
    print_offsets()
