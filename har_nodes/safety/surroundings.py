"""The supervisor's picture of the cell: all people and all free space, in the fixed frame."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from har_nodes.core.errors import InputError
from har_nodes.core.frames import (
    ActivityFrame,
    Array,
    Danger,
    DepthSample,
    SilhouetteFrame,
    SkeletonFrame,
)
from har_nodes.core.robot import Robot
from har_nodes.core.shapes import Volume
from har_nodes.core.transforms import Transforms, invert, move
from har_nodes.safety.people import PATCHES, People
from har_nodes.safety.person import Detection, Key, Person, measurements
from har_nodes.safety.rules.rulebook import Rule
from har_nodes.safety.rules.sight import unseen_zones
from har_nodes.safety.separation import Protection
from har_nodes.safety.settings import SafetySettings
from har_nodes.safety.sources import ACTIVITIES, SILHOUETTES, Source
from har_nodes.safety.view import View
from har_nodes.safety.watch import CameraWatch


class Surroundings:
    """Each `observe` method takes a frame, or raises InputError and changes nothing."""

    def __init__(
        self,
        settings: SafetySettings,
        robot: Robot,
        transforms: Transforms,
        cameras: Mapping[str, CameraWatch],
    ) -> None:
        self._protection = Protection.of_anyone(robot.motion, settings)
        self.people = People(settings, math.nan if robot.unset else self._protection.stop_distance)
        self.cameras = cameras
        self._hand_reach = settings.hand_reach
        self.fixed_frame = robot.motion.fixed_frame
        self._robot, self._transforms, self._timeout = robot, transforms, settings.timeout

    def observe_people(
        self, source: Source, frame: SkeletonFrame | SilhouetteFrame, now: float
    ) -> None:
        camera = self.cameras[source.camera]
        pose, volume, zones = self._place(camera, frame.frame_id, frame.stamp)
        found = measurements(frame)
        if isinstance(frame, SilhouetteFrame):
            camera.floor, found = frame.floor, camera.without_furniture(found)
        found = [
            each._replace(
                points=move(pose, each.points),
                hands=None if each.hands is None else move(pose, each.hands),
            )
            for each in found
            if len(each.points) or each.track not in camera.furniture
        ]
        self._take(camera, source.kind, found, pose, now)
        own = [each for each in self.people.seen.values() if each.key[0] == camera.name]
        for person in own:
            if source.kind in person.parts:
                person.age = source.age
                self._measure(person, person.points, volume, zones)
        for person in self.people.hidden:
            if person.hiding_place is None and person.frame_id == self.fixed_frame:
                self._measure(person, person.points, volume, zones)
        since, placed = camera.unplaced.get(source.kind, {}), {each.key[1] for each in own}
        camera.unplaced[source.kind] = {
            each.track: since.get(each.track, now) for each in found if each.track not in placed
        }

    def observe_depth(self, source: Source, sample: DepthSample, now: float) -> None:
        camera, robot = self.cameras[source.camera], self._robot
        pose, volume, zones = self._place(camera, sample.frame_id, sample.stamp)
        upright = robot.is_upright(self._transforms, sample.frame_id)
        view = camera.look(sample, pose, upright, volume.moved(invert(pose)), now)
        camera.check_setup(upright, self.fixed_frame, now)
        views = self._views(now)
        tracked = [p for p in self.people.seen.values() if p.key[0] == camera.name and p.tracked]
        camera.measure_space(tracked, [each for each in views if each is not view])
        self._take(camera, PATCHES, camera.untracked(), pose, now)
        self.people.look(camera.name, view, views, now)

        camera.regions = [each for each in camera.regions if len(each.points) >= each.least]
        for region in camera.regions:
            region.measure(volume, zones)
        for person in self.people.seen.values():
            if person.key[0] == camera.name and PATCHES in person.parts:
                person.age = source.age
                self._measure(person, person.points, volume, zones)
        for person in self.people.hidden:
            if person.hiding_place:
                self._measure(person, person.hiding_place.outline(), volume, zones)

    def observe_labels(self, source: Source, frame: ActivityFrame, now: float) -> None:
        people, camera = self.people, self.cameras[source.camera]
        everyone = [*people.seen.values(), *people.hidden]
        own = [each for each in everyone if each.key[0] == camera.name]
        placed = {each.key[1] for each in own}
        told = []
        for activity in frame.activities:
            key = camera.name, activity.track
            if activity.track in placed or not (
                activity.track in camera.furniture or key in people.released
            ):
                told.append(activity)
            # This is the fall of a track that has ended, and another track has taken over.
            elif (successor := people.released.get(key)) and activity.danger == Danger.DANGER:
                successor.suspect(activity)
        camera.labels.observe(replace(frame, activities=tuple(told)), placed, now)
        for person in own:
            label = camera.labels.current.get(person.key[1])
            # Labels trail the tracks, so word of a fall can come just after its person vanished.
            if label and (not person.hidden or label.danger == Danger.DANGER):
                person.label(label)

    def blind_spots(
        self, now: float, rules: Sequence[Rule], zones: Mapping[str, Volume]
    ) -> list[str]:
        """What the fixed cameras do not see around the robot, and of rules' zones, in words."""
        views = [
            replace(view, empty=view.depth) for view in self._views(now) if view.floor is not None
        ]
        fixed = [each for each in self.cameras.values() if each.free_space]
        if self._robot.unset or not (
            views and fixed and self._robot.is_upright(self._transforms, fixed[0].frame_id)
        ):
            return []
        from har_nodes.safety.coverage import Coverage  # it needs OpenCV

        missed = unseen_zones(rules, zones, views, self._hand_reach)
        return [*Coverage.of(views, self._protection).summary(), *missed]

    def unplaced(self, now: float) -> Iterator[Key]:
        """Tracks that have no position, though the other sources have had time to give one."""
        for name, camera in self.cameras.items():
            overdue = now - self._timeout
            for kind, tracks in (*camera.unplaced.items(), (ACTIVITIES, camera.labels.unplaced)):
                # Nothing is waited for if no other source can place the track.
                alone = kind == SILHOUETTES or (kind != ACTIVITIES and not camera.has_depth)
                for track, since in tracks.items():
                    if (alone or since < overdue) and (name, track) not in self.people.seen:
                        yield name, track

    def _place(
        self, camera: CameraWatch, frame_id: str, stamp: int
    ) -> tuple[Array, Volume, Volume | None]:
        """The camera's pose, the robot and its keep-out zones, all in the fixed frame."""
        if camera.placed and camera.placed[0] == (frame_id, stamp):  # one image has several frames
            return camera.placed[1]
        for other in self.cameras.values():
            if other is not camera and other.frame_id == frame_id:
                raise InputError(
                    f"its frame id '{frame_id}' is also that of {other.name or 'another camera'}; "
                    "give each driver its own"
                )
        robot, transforms = self._robot, self._transforms
        fixed = robot.fixed_frame(transforms, frame_id)
        pose = transforms.lookup(fixed, frame_id, stamp)
        # Placing the robot in the camera's frame pads it if either of the two has a stale pose.
        volume = robot.place(transforms, frame_id, stamp).moved(pose)
        zones = Volume.of(robot.keep_out, transforms, fixed, stamp) if robot.keep_out else None
        camera.frame_id, self.fixed_frame = frame_id, fixed
        camera.placed = (frame_id, stamp), (pose, volume, zones)
        return pose, volume, zones

    def _take(
        self, camera: CameraWatch, kind: str, found: list[Detection], pose: Array, now: float
    ) -> None:
        """Pass one source's detections to `people`, and keep those whose tracks have ended."""

        def make(key: Key) -> Person:
            up = -pose[:3, 1]  # with nothing better to go by, the camera is taken to be level
            if camera.floor is not None:
                up = pose[:3, :3] @ camera.floor[:3]
            elif self._robot.is_upright(self._transforms, camera.frame_id):
                up = np.array([0.0, 0.0, 1.0])
            return Person(key, now, self.fixed_frame, up)

        people, to_camera = self.people, invert(camera.view.pose if camera.view else pose)
        for person in people.break_tracks(camera.name, found, now):
            people.vanish(person, camera.view, to_camera)
        for person in people.observe(camera.name, kind, found, make, now, self._views(now)):
            people.vanish(person, camera.view, to_camera)

    def _views(self, now: float) -> list[View]:
        """Those that are fresh enough to say that a place is free."""
        views = (camera.view for camera in self.cameras.values() if not camera.setup_problem)
        return [view for view in views if view and now - view.time < self._timeout]

    def _measure(self, person: Person, points: Array, volume: Volume, zones: Volume | None) -> None:
        person.separation = float(volume.distance(points).min()) if self._robot.volume else math.nan
        person.in_keep_out = zones is not None and bool(zones.contains(points).any())
