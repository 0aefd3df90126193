"""The cell as a whole: merged people, whether the cameras agree, and the zones and rules.

The limits that each camera's own people set never pass through here, so merging cannot lift them.
Only a guarded zone does.
"""

import math
from collections.abc import Iterator

import numpy as np

from har_nodes.core.frames import ActivityFrame, Array, DepthSample, SilhouetteFrame, SkeletonFrame
from har_nodes.core.people import MergedPerson, PeopleFrame
from har_nodes.core.robot import Robot
from har_nodes.core.transforms import Transforms, move
from har_nodes.safety.limits import Limits
from har_nodes.safety.merging.agreement import Agreement
from har_nodes.safety.merging.fusion import fuse_joints, fuse_labels
from har_nodes.safety.merging.identity import Identity
from har_nodes.safety.merging.matching import Matcher
from har_nodes.safety.person import Person
from har_nodes.safety.rules.enforcement import Enforcement
from har_nodes.safety.rules.rulebook import Rulebook
from har_nodes.safety.rules.zones import Zones
from har_nodes.safety.settings import SafetySettings
from har_nodes.safety.sources import ACTIVITIES, DEPTH, SILHOUETTES, Source
from har_nodes.safety.surroundings import Surroundings
from har_nodes.safety.view import View

Frame = ActivityFrame | DepthSample | SkeletonFrame | SilhouetteFrame

_FLICKER = 0.25  # seconds for which someone whom no camera sees is still reported as seen


class Overview:
    def __init__(
        self,
        settings: SafetySettings,
        robot: Robot,
        transforms: Transforms,
        world: Surroundings,
        limits: Limits,
        matcher: Matcher,
    ) -> None:
        self.rulebook = Rulebook.of(robot, settings.robot_file)
        self.zones = Zones(self.rulebook.zones, transforms)
        self.rules = Enforcement(self.rulebook.rules, self.zones, settings, limits.name)
        self.agreement = Agreement()
        self._matcher = matcher
        self._robot, self._transforms, self._world = robot, transforms, world
        self._camera_name = limits.camera_name
        self._timeout = settings.timeout
        # Each of these has a camera's name as its key.
        self._skeletons: dict[str, tuple[SkeletonFrame, Array]] = {}  # and the camera's pose
        self._depth_taken: dict[str, float] = {}
        self._fixed_frames: dict[str, str] = {}

    def observe(self, source: Source, frame: Frame, now: float) -> None:
        """Take a frame that the `world` has just taken. Raises InputError."""
        world, name = self._world, source.camera
        own = [each for each in world.people.seen.values() if each.key[0] == name]
        if isinstance(frame, DepthSample):
            self._depth_taken[name] = now - source.age
        elif source.kind != ACTIVITIES:
            self._fixed_frames[name] = world.fixed_frame
            pose = self._transforms.lookup(world.fixed_frame, frame.frame_id, frame.stamp)
            if isinstance(frame, SkeletonFrame):
                self._skeletons[name] = frame, pose
            if source.kind == SILHOUETTES or not world.cameras[name].has_depth:
                self._merge(name, [each for each in own if each.tracked], pose, now - source.age)

        if self.rulebook.zones and source.kind != ACTIVITIES:
            self.zones.place(world.fixed_frame, frame.stamp)
            if self.zones.guarded and self._robot.volume:
                robot = self._robot.place(self._transforms, frame.frame_id, frame.stamp)
                pose = self._transforms.lookup(world.fixed_frame, frame.frame_id, frame.stamp)
                regions = world.cameras[name].regions if source.kind == DEPTH else []
                self.zones.guard(robot.moved(pose), own + world.people.hidden, regions)
        if self.rulebook.rules:
            hidden = [each for each in world.people.hidden if each.key[0] == name]
            people = [each for each in own if each.credible] + hidden
            self.rules.observe(people, self._matcher.by_track, now)

    @property
    def fault(self) -> str:
        """Why the cameras' people cannot be merged at all."""
        frames = sorted(set(self._fixed_frames.values()))
        if len(frames) < 2:
            return ""
        return (
            f"no transform joins the cameras' frames '{frames[0]}' and '{frames[1]}'; "
            "give each camera's pose in the robot file"
        )

    @property
    def disagreement(self) -> str:
        for (sees, other), (x, y, z) in self.agreement.conflicts.items():
            return (
                f"{self._camera_name(sees)} and {self._camera_name(other)} disagree about where "
                f"someone is, near ({x:.1f}, {y:.1f}, {z:.1f}); "
                "check their poses, or run har calibrate"
            )
        return ""

    def people(self, now: float, stamp: int) -> PeopleFrame:
        found = sorted(self._reported(now), key=lambda each: each[0].id)
        people = tuple(self._describe(identity, tracks, now) for identity, tracks in found)
        return PeopleFrame(stamp, self._world.fixed_frame, people)

    def _merge(self, camera: str, tracks: list[Person], pose: Array, time: float) -> None:
        if self.fault:
            return
        world = self._world
        self._matcher.observe(camera, tracks, pose[:3, 3], time, world.people.hidden)
        others = {name: self._depth(name, time) for name in world.cameras if name != camera}
        self.agreement.check(camera, self._matcher, others, time)

    def _depth(self, camera: str, time: float) -> tuple[float, View] | None:
        """A camera's view and its time, if that is near `time`."""
        view, taken = self._world.cameras[camera].view, self._depth_taken.get(camera, -math.inf)
        return (taken, view) if view and abs(time - taken) < _FLICKER else None

    def _reported(self, now: float) -> Iterator[tuple[Identity, list[Person]]]:
        """Those who have an id, with the tracks that show them, or else the hidden one."""
        for each in self._matcher.everyone:
            if each.id and each.last:
                tracks = [track for track in each.tracks if now - track.seen < self._timeout]
                hidden = each.last in self._world.people.hidden
                if tracks or hidden or now - each.last.seen < _FLICKER:
                    yield each, tracks or [each.last]

    def _describe(self, identity: Identity, tracks: list[Person], now: float) -> MergedPerson:
        seen = [each for each in tracks if now - each.seen < max(self._timeout, _FLICKER)]
        activities = [activity for each in tracks if (activity := each.danger or each.activity)]
        separations = [each.separation for each in tracks]
        points = np.concatenate([each.points for each in tracks]) if self.zones.placed else None
        joints, joint_confidence = fuse_joints(list(self._joints(seen)))
        label, confidence, danger = fuse_labels(activities)
        return MergedPerson(
            identity.id,
            self._matcher.position(identity),
            self._matcher.velocity(identity) * bool(seen),
            joints,
            joint_confidence,
            label,
            confidence,
            danger,
            math.nan if any(map(math.isnan, separations)) else min(separations),
            () if points is None else self.zones.holding(points),
            tuple(sorted({each.key[0].strip("/") or "camera" for each in seen})),
        )

    def _joints(self, tracks: list[Person]) -> Iterator[tuple[Array, Array]]:
        for camera, track in (each.key for each in tracks):
            if camera not in self._skeletons:
                continue
            frame, pose = self._skeletons[camera]
            if track in frame.tracks:
                row = frame.tracks.index(track)
                joints = frame.positions[row]
                present = np.abs(joints).sum(axis=1) > 0  # missing ones are NaN, or at the lens
                placed = np.where(present[:, None], move(pose, joints), np.nan)
                yield placed, np.where(present, frame.confidence[row], 0)
