"""Every camera's pose, each by the best means that the footage offers."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from har_nodes.calibration import on_board
from har_nodes.calibration.fitting import Estimate
from har_nodes.calibration.footage import (
    Footage,
    FootageCollector,
    SeenBody,
    measure_level,
    slice_centres,
)
from har_nodes.calibration.robot_motion import place_by_robot
from har_nodes.calibration.walk import MIN_WIDTH, Placed, SlicedTrack, Walk, overlaps, place
from har_nodes.core.errors import InputError
from har_nodes.core.frames import SECOND, Array
from har_nodes.core.robot import OPTICAL, Mount
from har_nodes.core.transforms import MissingTransform, invert

MAX_METRES, MAX_DEGREES = 0.10, 2.0  # of an answer's error, at two standard deviations
MAX_MISS = 0.09  # metres, in the median: paths that merely resemble each other miss by more
_WALK = "walk loops and zigzags, both ways round, all over the floor that the cameras share"


@dataclass(frozen=True, eq=False)
class CameraPose:
    mount: Mount
    estimate: Estimate  # of the camera's body (x forward, z up) in the mount's frame
    source: str  # what it was found from, in words
    miss: float  # the median metres by which the measurements miss the answer


@dataclass
class Calibration:
    cameras: list[CameraPose] = field(default_factory=list)  # those that had no pose
    notes: list[str] = field(default_factory=list)


def calibrate(collector: FootageCollector, floor_z: float = 0.0) -> Calibration:
    """Raises `InputError`, saying what to do, unless every camera without a pose gets a good one.

    `floor_z` is the floor's z in the fixed frame. Only a camera on a driving base needs it.
    """
    solver = _Solver(collector)
    solver.place_on_board(floor_z)
    solver.place_fixed()
    return solver.result


class _Solver:
    """Its dictionaries go by each camera's label."""

    def __init__(self, collector: FootageCollector) -> None:
        self.collector, self.result = collector, Calibration()
        cameras = {each.mount.label: each for each in collector.footage.values()}
        for name, footage in cameras.items():
            if not footage.stills:
                raise InputError(f"camera '{name}': {footage.problem}")
        self.levels = {name: measure_level(each) for name, each in cameras.items()}
        stated = {name: self._stated(each) for name, each in cameras.items()}
        self.stated = {name: pose for name, pose in stated.items() if pose is not None}
        self.riding = {name: each for name, each in cameras.items() if on_board.rides(each)}
        self.fixed = {name: each for name, each in cameras.items() if name not in self.riding}
        self.walks = {name: _walk(each, self.levels[name]) for name, each in self.fixed.items()}
        self.shared = overlaps(self.walks)

    def place_on_board(self, floor_z: float) -> None:
        for name, footage in self.riding.items():
            if name not in self.stated:
                estimate, miss = on_board.place_on_board(footage, self.levels[name], floor_z)
                self._accept(footage, estimate, "the base's odometry", miss, on_board.ADVICE)

    def place_fixed(self) -> None:
        """From the first known camera that a walk joins each to, or else from the robot."""
        left = dict(self.fixed)
        for reference in sorted(self.fixed, key=lambda name: name not in self.stated):
            if reference not in left:
                continue
            group = place(self.walks, self.shared, reference)
            if reference in self.stated:
                pose = self._frame_pose(self.fixed[reference]) @ self.stated[reference]
                origin = Estimate.exact(pose @ invert(self.levels[reference]))
                self.result.notes += self._tilt_note(reference, origin.pose)
                source, robot_miss = f"the walk, starting from '{reference}'", 0.0
            else:
                origin, robot_miss = self._by_robot(group)
                source = "the robot's motion" + " and the walk" * (len(group) > 1)
            for name, placed in group.items():
                footage = left.pop(name)
                into_frame = Estimate.exact(invert(self._frame_pose(footage)))
                estimate = into_frame.then(origin.then(placed.estimate))
                if name not in self.stated:
                    advice = _WALK if not robot_miss else f"move the robot more widely, and {_WALK}"
                    self._accept(footage, estimate, source, max(placed.miss, robot_miss), advice)
                self.result.notes += self._notes(name, reference, placed, estimate.pose)

    def _accept(
        self, footage: Footage, floor: Estimate, source: str, miss: float, advice: str
    ) -> None:
        """Take the pose of the frame on the floor beneath a camera, if it is sure enough."""
        mount = footage.mount
        body = self.levels[mount.label] @ self._named_frame(footage) @ invert(OPTICAL)
        estimate = floor.then(Estimate.exact(body))
        if miss > MAX_MISS:
            raise InputError(
                f"camera '{mount.label}' and the others still differ by {100 * miss:.0f} cm on "
                "where the walker is; have one person walk alone, and check the depth's scale"
            )
        if not (estimate.metres <= MAX_METRES and estimate.degrees <= MAX_DEGREES):
            raise InputError(
                f"camera '{mount.label}' is found only to within {100 * estimate.metres:.0f} cm "
                f"and {estimate.degrees:.1f}°; record for longer, and {advice}"
            )
        self.result.cameras.append(CameraPose(mount, estimate, source, miss))

    def _by_robot(self, group: dict[str, Placed]) -> tuple[Estimate, float]:
        cameras = [(self.fixed[n], p.estimate.pose @ self.levels[n]) for n, p in group.items()]
        try:
            return place_by_robot(cameras, self.collector.robot.volume)
        except InputError as error:
            name = next(iter(group))
            if known := [each for each in self.fixed if each in self.stated]:
                raise InputError(self._why_apart(group, known[0])) from None
            raise InputError(
                f"no camera has a pose, and the robot does not show where '{name}' is: {error}; "
                "or else measure one camera's `at` and `rpy_degrees`"
            ) from None

    def _why_apart(self, group: dict[str, Placed], known: str) -> str:
        name = next(iter(group))
        for (a, b), overlap in self.shared.items():
            if (a in group) != (b in group) and overlap.width < MIN_WIDTH:
                return (
                    f"the path that '{a}' and '{b}' both saw is a straight line or a single spot, "
                    f"which cannot fix a pose; {_WALK}"
                )
        for each in (name, known):
            if not self.walks[each].tracks:
                why = self.fixed[each].problem or "start with the cell empty, then walk in"
                return f"camera '{each}' saw nobody walk; {why}"
        return (
            f"camera '{name}' never saw the same person at the same time as one with a pose; "
            f"{_WALK}, and check that their hosts' clocks agree"
        )

    def _named_frame(self, footage: Footage) -> Array:
        """The pose of the frame that the robot file names, in that of the images."""
        try:
            stamp = footage.stills[-1].image.stamp
            return self.collector.transforms.lookup(footage.frame_id, footage.mount.camera, stamp)
        except MissingTransform:
            raise InputError(
                f"camera '{footage.mount.label}': its images are in the frame "
                f"'{footage.frame_id}', so write that as its `camera`"
            ) from None

    def _stated(self, footage: Footage) -> Array | None:
        """The pose of its images' frame in the mount's, if the robot file or /tf gives one."""
        mount, named = footage.mount, self._named_frame(footage)
        if mount.at:
            return mount.pose @ OPTICAL @ invert(named)
        with suppress(MissingTransform):
            if mount.needs_pose:
                stamp = footage.stills[-1].image.stamp
                return self.collector.transforms.lookup(mount.frame, footage.frame_id, stamp)
        return None

    def _frame_pose(self, footage: Footage) -> Array:
        """Where the frame that a camera is fixed to stands, in the fixed frame."""
        frame = footage.mount.frame
        for still in footage.stills:
            if frame in still.poses:
                return still.poses[frame]
        fixed = self.collector.fixed_frame(footage.mount)
        raise InputError(
            f"camera '{footage.mount.label}': no transform from '{frame}' to '{fixed}'"
        )

    def _tilt_note(self, name: str, floor: Array) -> Iterator[str]:
        if (tilt := np.degrees(np.arccos(min(floor[2, 2], 1.0)))) > 1:
            yield (
                f"the pose given for '{name}' is tilted {tilt:.1f}° against the floor, "
                "and the cameras placed from it share that error; `har doctor` gives its true tilt"
            )

    def _notes(self, name: str, reference: str, placed: Placed, floor: Array) -> Iterator[str]:
        if abs(placed.clock) > 0.04:
            yield f"the stamps of '{name}' are {placed.clock:+.2f} s from those of '{reference}'"
        if name in self.stated and name != reference:
            metres, degrees = difference(self.stated[name], floor @ self.levels[name])
            yield (
                f"'{name}' keeps the pose that it had; by the walk and '{reference}', "
                f"that is {100 * metres:.1f} cm and {degrees:.1f}° off"
            )


def difference(one: Array, other: Array) -> tuple[float, float]:
    """The metres and degrees between two poses."""
    between = invert(one) @ other
    cosine = np.clip((np.trace(between[:3, :3]) - 1) / 2, -1, 1)
    return float(np.linalg.norm(between[:3, 3])), float(np.degrees(np.arccos(cosine)))


def _walk(footage: Footage, level: Array) -> Walk:
    tracks = [
        SlicedTrack(
            np.array([each.stamp for each in sightings]) / SECOND,
            np.array([slice_centres(each, level) for each in sightings]),
        )
        for sightings in footage.tracks.values()
        if len(sightings) > 3 and _is_walker(sightings, level)
    ]
    return Walk(float(level[2, 3]), tracks)


def _is_walker(sightings: list[SeenBody], level: Array) -> bool:
    """Whether a track reaches the floor or goes far. An arm can pass for a person otherwise."""
    lowest = [(each.points @ level[2, :3]).min() + level[2, 3] for each in sightings]
    places = np.array([each.points.mean(axis=0) for each in sightings])
    return bool(np.quantile(lowest, 0.1) < 0.4 or np.linalg.norm(np.ptp(places, axis=0)) > 2.5)
