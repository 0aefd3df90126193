"""The stage from an RGB-D frame and its silhouettes to skeletons."""

import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from har_nodes.core.errors import InputError
from har_nodes.core.frames import (
    SECOND,
    Array,
    RgbdFrame,
    Silhouette,
    SilhouetteFrame,
    SkeletonFrame,
)
from har_nodes.core.joints import Joint
from har_nodes.vision.hands import in_plain_view
from har_nodes.vision.pose import trust
from har_nodes.vision.pose.body import FROM_LANDMARKS, as_kinect, trunk_axes
from har_nodes.vision.pose.framing import crop_for, without
from har_nodes.vision.pose.lifting import lift
from har_nodes.vision.pose.network import LandmarkNetwork
from har_nodes.vision.pose.stillness import Snapshot
from har_nodes.vision.quarter_turns import Turn

DARK = 12  # of 255: a person with no brighter pixel is not worth the network's time
MIN_PRESENCE = 0.5
MIN_AGREEMENT = 0.2
MAX_AGE = SECOND // 2  # for which a skeleton stands in while its person is still, or waits

_HANDS = np.array([Joint.HAND_LEFT, Joint.HAND_RIGHT])
_NO_POSE = np.full((len(Joint), 3), np.nan), np.zeros(len(Joint))


@dataclass(frozen=True, slots=True, eq=False)
class _Pose:
    stamp: int
    person: Silhouette  # at that time
    joints: Array
    confidence: Array
    snapshot: Snapshot | None  # of what the network saw

    def still_holds(self, frame: RgbdFrame, person: Silhouette) -> bool:
        recent = frame.stamp - self.stamp <= MAX_AGE
        return bool(recent and self.snapshot and self.snapshot.still_holds(frame, person))


class PoseEstimator:
    """Gives a row for every silhouette, under its track id; all NaN if there is no usable pose.

    Whoever has not moved keeps their last pose. With a `budget`, in seconds of CPU time a frame,
    the others take turns once it is spent. Whoever waits keeps their last pose too, but moved
    with their silhouette and at low confidence.
    """

    def __init__(self, weights: Path | str = "", budget: float = 0.0) -> None:
        self._network = LandmarkNetwork(weights)
        self.budget = budget
        self._poses: dict[int, _Pose] = {}
        #: How many people had to wait in the latest frame.
        self.waiting = 0

    def __call__(
        self, frame: RgbdFrame, silhouettes: SilhouetteFrame, pose: Array | None = None
    ) -> SkeletonFrame:
        """`pose` (4, 4) is the camera's in a frame whose z is up. It stands in for the floor."""
        people = silhouettes.silhouettes
        for person in people:
            _check(person, frame)
        tracks = tuple(person.track for person in people)
        # The order of `_poses` is the order of turns, and newcomers go first.
        kept = {t: p for t, p in self._poses.items() if t in tracks and p.stamp < frame.stamp}
        current = {t for t, p in kept.items() if p.still_holds(frame, people[tracks.index(t)])}
        queue = [t for t in tracks if t not in kept] + [t for t in kept if t not in current]
        self._poses = kept
        current.update(self._take_turns(queue, frame, silhouettes, pose))
        self.waiting = len(tracks) - len(current)

        positions = np.full((len(people), len(Joint), 3), np.nan, np.float32)
        confidence = np.zeros((len(people), len(Joint)), np.float32)
        for row, person in enumerate(people):
            last = self._poses.get(person.track)
            if last and person.track in current:
                positions[row], confidence[row] = last.joints, last.confidence
            elif last and frame.stamp - last.stamp <= MAX_AGE:
                moved = person.points.mean(axis=0) - last.person.points.mean(axis=0)
                positions[row], confidence[row] = last.joints + moved, last.confidence * trust.LOW
        return SkeletonFrame(frame.stamp, frame.frame_id, tracks, positions, confidence)

    def _take_turns(
        self, queue: list[int], frame: RgbdFrame, people: SilhouetteFrame, pose: Array | None
    ) -> list[int]:
        """Estimate the poses of the first in the queue, at least one; gives those served."""
        if not queue:
            return []
        began = time.thread_time()
        vertical = pose[2] if people.floor is None and pose is not None else people.floor
        turn = Turn() if vertical is None else Turn.upright(vertical)
        upright, everyone = _turned(frame, people, turn)
        for served, track in enumerate(queue, 1):
            row = people.tracks.index(track)
            person = people.silhouettes[row]
            joints, sure = self._estimate(upright, everyone.silhouettes[row], everyone) or _NO_POSE
            seen = None if frame.color is None else Snapshot(frame, person)
            self._poses.pop(track, None)
            self._poses[track] = _Pose(
                frame.stamp, person, joints @ turn.matrix[:3, :3], sure, seen
            )
            if 0 < self.budget < (time.thread_time() - began) * (served + 1) / served:
                break
        return queue[:served]

    def _estimate(
        self, frame: RgbdFrame, person: Silhouette, everyone: SilhouetteFrame
    ) -> tuple[Array, Array] | None:
        """One person's joints (20, 3) and their confidence (20,), if both sensors agree on them."""
        left, top, width, height = person.box
        if frame.color is None:
            return None
        if frame.color[top : top + height : 8, left : left + width : 8].max() < DARK:
            return None
        crop = crop_for(person, everyone.floor, frame.camera)
        others = [each for each in everyone.silhouettes if each is not person]
        found = self._network(without(frame.color, others, crop), crop)
        if found.presence < MIN_PRESENCE:
            return None
        pixels, guess = FROM_LANDMARKS @ found.pixels, FROM_LANDMARKS @ found.depths
        lifted = lift(pixels, guess, person, frame.depth, frame.camera)
        if lifted is None:
            return None
        inside = trust.in_view(pixels, frame.camera)
        visible = FROM_LANDMARKS @ found.visible * inside
        axes = trunk_axes(lifted.points)
        agreement = trust.agreement(lifted, axes, visible, person)
        if agreement < MIN_AGREEMENT or trust.folded(inside, person, everyone.floor, frame.camera):
            return None
        view = trust.view_quality(lifted.points, axes, inside, person, frame.camera)
        view = trust.LOW if trust.from_above(person, everyone.floor) else view
        confidence = trust.joint_confidence(lifted, visible) * found.presence * agreement * view
        guessed = _HANDS[~in_plain_view(lifted.points[_HANDS], frame)]
        confidence[guessed] = np.minimum(confidence[guessed], trust.LOW)
        joints = np.where(inside[:, None], as_kinect(lifted.points, axes), np.nan)
        return joints, confidence * inside


def _turned(
    frame: RgbdFrame, people: SilhouetteFrame, turn: Turn
) -> tuple[RgbdFrame, SilhouetteFrame]:
    if not turn.quarters:
        return frame, people
    color = None if frame.color is None else turn.image(frame.color)
    return replace(turn.frame(frame), color=color), replace(
        people,
        silhouettes=tuple(turn.silhouette(each, frame.camera) for each in people.silhouettes),
        floor=None if people.floor is None else turn.matrix @ people.floor,
    )


def _check(person: Silhouette, frame: RgbdFrame) -> None:
    left, top, width, height = person.box
    rows, columns = frame.depth.shape
    if not (0 <= left < left + width <= columns and 0 <= top < top + height <= rows):
        raise InputError(
            f"track {person.track}'s box {person.box} is not inside the {columns} x {rows} image"
        )
    if not (len(person.points) and np.isfinite(person.points).all() and person.centroid[2] > 0):
        raise InputError(f"track {person.track} has no points in front of the camera")
