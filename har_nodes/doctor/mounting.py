"""The floor that the camera sees, and whether the camera-to-robot transform agrees with it."""

import shlex
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from har_nodes.core.errors import InputError
from har_nodes.core.frames import Array, RgbdFrame
from har_nodes.core.robot import Mount, Robot
from har_nodes.core.settings import Settings, setting
from har_nodes.core.transforms import MissingTransform, from_rpy, rpy_degrees
from har_nodes.doctor.findings import Findings
from har_nodes.doctor.robot_file import RobotFileCheck
from har_nodes.vision.silhouettes import mount
from har_nodes.vision.silhouettes.floor import refit_floor
from har_nodes.vision.silhouettes.grid import Grid
from har_nodes.vision.silhouettes.settings import TrackerSettings

MAX_ANGLE = 3.0  # degrees: 16 cm at 3 m
MAX_HEIGHT = 0.1  # metres
_LEAST_READINGS = 100
_USUAL_FRAMES = ("base_footprint", "world", "map", "odom", "base_link")


@dataclass(frozen=True)
class Site(Settings):
    """What the user knows of where the camera stands."""

    robot_file: str = setting("", "The robot file whose cameras and frames are to be checked.")
    floor_frame: str = setting(
        "", "The robot's tf frame, z up. [default: the robot file's, base_footprint, world, ...]"
    )
    floor_z: float = setting(0.0, "The floor's z in that frame, in metres.", (-100, 100))


class _FloorFinder:
    """Finds the floor as the tracker does, and keeps every frame's."""

    def __init__(self) -> None:
        self.wrong_unit = ""
        self._floors: list[Array] = []
        self._survey: mount.MountSurvey | None = None

    @property
    def floor(self) -> Array | None:
        return np.median(self._floors, axis=0) if self._floors else None

    def add(self, frame: RgbdFrame, pose: Array | None) -> None:
        if self._survey is None or self._survey.grid.camera != frame.camera:
            self._survey = mount.MountSurvey(Grid(frame.camera), TrackerSettings().max_range)
        grid, last = self._survey.grid, self._floors[-1] if self._floors else None
        depth = grid.sample(frame.depth)
        if np.count_nonzero(depth) < _LEAST_READINGS:
            return
        self._survey.hurry(frame.stamp)  # anyone who comes may show which way is up
        try:
            better = self._survey.new_floor(depth, last, pose, frame.stamp)
        except InputError as error:
            self.wrong_unit = str(error)
            return
        if better is not None:
            self._floors = [better]
        elif (floor := refit_floor(grid, depth, last)) is not None:
            self._floors.append(floor)


class Mounting:
    """Follows one camera's frames. Whoever gives them also keeps `transforms` up to date."""

    def __init__(self, site: Site, robot: Robot) -> None:
        self.site, self.robot = site, robot
        self.transforms = robot.transforms()
        named = [robot.motion.fixed_frame, *(each.frame for each in robot.cameras)]
        usual = [*filter(None, named), *_USUAL_FRAMES, *(shape.frame for shape in robot.volume[:1])]
        self._frames = [site.floor_frame] if site.floor_frame else usual
        self._camera = self._frame = ""
        self._stamp = 0
        self._file_check = RobotFileCheck(robot, self.transforms)
        # The transform shows a turned camera's floor, but a wrong one would hide it.
        self._guided, self._unguided = _FloorFinder(), _FloorFinder()
        self._stated: list[Array] = []  # the floor by the transforms, as a plane like those seen

    def add(self, frame: RgbdFrame) -> None:
        self._camera, self._stamp = frame.frame_id, frame.stamp
        self._file_check.add(frame)
        self._unguided.add(frame, None)
        for name in [self._frame] if self._frame else self._frames:
            try:
                in_frame = self.transforms.lookup(name, frame.frame_id, frame.stamp)
            except MissingTransform:
                continue
            pose = from_rpy((0, 0, -self.site.floor_z)) @ in_frame
            self._guided.add(frame, pose)
            self._stated.append(pose[2])
            self._frame = name
            break

    def describe(self, report: Findings) -> None:
        if wrong_unit := (self._guided if self._stated else self._unguided).wrong_unit:
            report.problems.append(wrong_unit)
            return
        stated = np.median(self._stated, axis=0) if self._stated else None
        found = [each.floor for each in (self._unguided, self._guided) if each.floor is not None]
        agreeing = [each for each in found if stated is not None and _agree(each, stated)]
        seen = next(iter(agreeing + found), None)
        report.facts.append(("floor", "not found" if seen is None else _in_words(seen)))
        if seen is None:
            lacking = "falls go unseen" if stated is None else "the transform cannot be checked"
            report.warnings.append(f"no floor in view, so {lacking}; tilt the camera down")
        self._file_check.describe(seen if agreeing else None, report)
        if stated is not None:
            self._compare(seen, stated, report)
            return
        missing = (
            f"no transform from '{self._camera}' to {' or '.join(dict.fromkeys(self._frames))}"
        )
        if self.site.robot_file or self.site.floor_frame:
            report.problems.append(missing)
        report.facts.append(("transform", "none to a robot; only the safety supervisor needs one"))
        if seen is not None:
            entry = self._entry(seen, self.site.floor_frame or "world")
            report.next_steps.append(_robot_file_step(entry))
            with suppress(MissingTransform):
                report.next_steps.append(self._publisher_step(entry))

    def _compare(self, seen: Array | None, stated: Array, report: Findings) -> None:
        report.facts.append(("transform", f"by '{self._frame}', {_in_words(stated)}"))
        if seen is None:
            return
        angle, height = _difference(seen, stated)
        agreement = f"{angle:.1f}° and {height:.2f} m from the floor that is seen"
        report.facts.append(("", f"{agreement}; a floor cannot show x, y or yaw"))
        wrong = f"the transform from '{self._camera}' to '{self._frame}' is wrong"
        in_file = any(each.camera.lstrip("/") == self._camera for each in self.robot.cameras)
        if angle > MAX_ANGLE:
            hint = "; was a frame with z forward taken to have x forward?"
            hint = hint if angle > 45 and not in_file else ""
            report.problems.append(f"{wrong}: it is tilted {angle:.1f}° against the floor{hint}")
        if height > MAX_HEIGHT:
            report.problems.append(
                f"{wrong} by {height:.2f} m in height, unless the floor is at "
                f"--floor-z {stated[3] - seen[3] + self.site.floor_z:.2f} in that frame"
            )
        if in_file and not _agree(seen, stated):
            report.next_steps.append(_robot_file_step(self._entry(seen, self._frame)))

    def _entry(self, floor: Array, frame: str) -> Mount:
        """The robot file's entry for a camera above the origin of `frame`, looking along x."""
        at = (0.0, 0.0, float(floor[3]) + self.site.floor_z)
        return Mount(frame, at, (*_angles(floor), 0.0), camera=self._camera or "camera")

    def _publisher_step(self, entry: Mount) -> tuple[str, str]:
        """The same pose for the root of the driver's frames, since a frame has only one parent."""
        root = self.transforms.root(self._camera)
        pose = Robot(cameras=(entry,)).transforms().lookup(entry.frame, entry.camera, 0)
        pose = pose @ self.transforms.lookup(self._camera, root, self._stamp)
        values = np.round([*pose[:3, 3], *np.radians(rpy_degrees(pose))], 3) + 0.0
        numbers = zip(("x", "y", "z", "roll", "pitch", "yaw"), values, strict=True)
        return (
            "Or publish it, once you have added your x, y and yaw (radians) to these",
            "ros2 run tf2_ros static_transform_publisher "
            f"--frame-id {shlex.quote(entry.frame)} --child-frame-id {shlex.quote(root)} \\\n  "
            + " ".join(f"--{name} {value:g}" for name, value in numbers),
        )


def _robot_file_step(entry: Mount) -> tuple[str, str]:
    roll, pitch, _ = entry.rpy_degrees
    return (
        "For the robot file, once you have put in x, y and yaw",
        f"cameras:\n  - camera: {entry.camera}\n    frame: {entry.frame}\n"
        f"    at: [0, 0, {entry.at[2]:.2f}]\n    rpy_degrees: [{roll:.1f}, {pitch:.1f}, 0]",
    )


def _difference(seen: Array, stated: Array) -> tuple[float, float]:
    """The degrees and the metres of camera height by which two floors differ."""
    cosine = seen[:3] @ stated[:3] / np.linalg.norm(seen[:3]) / np.linalg.norm(stated[:3])
    return np.degrees(np.arccos(np.clip(cosine, -1, 1))), abs(seen[3] - stated[3])


def _agree(seen: Array, stated: Array) -> bool:
    angle, height = _difference(seen, stated)
    return angle <= MAX_ANGLE and height <= MAX_HEIGHT


def _angles(floor: Array) -> tuple[float, float]:
    """The camera's roll and pitch (down) in degrees."""
    x, y, z = floor[:3]
    angles = np.degrees([np.arctan2(-x, -y), np.arctan2(-z, np.hypot(x, y))])
    roll, pitch = (angles.astype(float).round(1) + 0.0).tolist()  # never "-0.0"
    return roll, pitch


def _in_words(floor: Array) -> str:
    roll, pitch = _angles(floor)
    tilt = f"{abs(pitch):.1f}° {'down' if pitch >= 0 else 'up'}"
    return f"camera {floor[3]:.2f} m up, tilted {tilt}, rolled {roll:.1f}°"
