"""A simulated cell through the chain of `har supervise`, judged against the truth."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from har_nodes import load_model
from har_nodes.core.observation import Observation
from har_nodes.core.robot import Motion, Mount, Robot
from har_nodes.core.shapes import Shape
from har_nodes.core.transforms import from_rpy
from har_nodes.offline.decisions import decide
from har_nodes.pipeline.setup import Setup, Streams, Wiring
from har_nodes.safety.ramp import Ramp
from har_nodes.safety.separation import Protection
from har_nodes.safety.settings import SafetySettings
from har_nodes.simulation import motions
from har_nodes.simulation.camera import Sensor, film
from har_nodes.simulation.room import Room, Viewpoint, robot_arm
from har_nodes.simulation.scene import Scene

WALL_CAMERA = Viewpoint(height=2.2, tilt=25)
ARM = (3.5, -1.0)
ARM_MOTION = Motion(top_speed=1.0, stopping_time=0.3, stopping_distance=0.2, fixed_frame="world")
BASE_MOTION = Motion(0.8, 0.5, 0.25, position_error=0.05, fixed_frame="world")
BASE = Robot(BASE_MOTION, (Shape("base_link", (0, 0, 0.3), size=(0.8, 0.6, 0.6)),))
CAMERA_AHEAD = 0.35  # metres from the base's centre
GRACE = 0.35  # seconds for which the robot may move while someone is within its stop distance
FLESH = 0.1  # metres from a joint to the skin

POSTURES = {
    "stand": {},
    "kneel": motions.KNEELING,
    "squat": motions.SQUATTING,
    "stoop": motions.STOOPED,
    "crawl": motions.CRAWLING,
    "sit": motions.SEATED_ON_FLOOR,
    "supine": motions.SUPINE,
    "prone": motions.PRONE,
}
starter = cache(load_model)


def arm(at=ARM, reach=0.65):
    shapes = (
        Shape("world", (*at, 0.7), radius=reach),
        Shape("world", (*at, 0.3), size=(0.3, 0.3, 0.6)),
    )
    return Robot(ARM_MOTION, shapes)


def arm_room(*furniture, at=ARM, movers=(), **walls):
    return Room(furniture=furniture, movers=(robot_arm(at), *movers), **walls)


def dark(share=1.0, skin=False):
    """A sensor fault: this share of people's clothes, and perhaps their skin, returns no depth."""

    def alter(shot, camera):
        lost = shot.ids > 0
        if not skin:
            lost &= ~_head(shot)
        if share < 1:
            height, width = lost.shape
            draws = np.random.default_rng(shot.frame.stamp).random((height // 2, width // 2))
            lost &= (draws < share).repeat(2, axis=0).repeat(2, axis=1)
        return replace(shot.frame, depth=shot.frame.depth * ~lost)

    return alter


def _head(shot):
    rows, columns = np.indices(shot.ids.shape, sparse=True)
    mask = np.zeros(shot.ids.shape, bool)
    for head in shot.truth.joints[:, 3]:
        if head[2] > 0.1:
            (u, v), radius = shot.frame.camera.project(head), 0.08 * shot.frame.camera.fx / head[2]
            mask |= (columns - u) ** 2 + (rows - v) ** 2 < radius**2
    return mask


def cover(since, left, right, millimetres=0, top=0.0, bottom=1.0):
    """A sensor fault: from that time on, this share of the first camera's image reads one depth."""

    def alter(shot, camera):
        depth = shot.frame.depth.copy()
        if shot.truth.time >= since and camera == 0:
            height, width = depth.shape
            part = depth[
                int(top * height) : int(bottom * height), int(left * width) : int(right * width)
            ]
            noise = np.random.default_rng(shot.frame.stamp).integers(0, 3, part.shape)
            part[:] = millimetres + noise * bool(millimetres)
        return replace(shot.frame, depth=depth)

    return alter


@dataclass
class Trial:
    """`views` may be functions of time. On a base, the first rides on the robot."""

    actors: list
    seconds: float = 10.0
    room: Room = field(default_factory=arm_room)
    robot: Robot = field(default_factory=arm)
    views: tuple = (WALL_CAMERA,)
    believed: tuple = ()  # the views as the robot file has them, if it is wrong
    alter: Callable | None = None  # from a shot and its camera's number to a frame, or None
    empty_at: float | None = 0.5
    moving: bool = False
    sensor: Sensor = field(default_factory=lambda: Sensor(160, 120, rate=10, color=False))
    seed: int = 0

    def run(self):
        views = [view(0) if callable(view) else view for view in self.believed or self.views]
        mounts = [self._mount(index, view) for index, view in enumerate(views)]
        robot = replace(self.robot, cameras=tuple(mounts))
        transforms, model = robot.transforms(), starter()
        setup = Setup(camera_motion="moving" if self.moving else "fixed")
        streams = Streams(depth=True, color=self.sensor.color)
        wiring = Wiring(
            streams,
            setup,
            recipe=model.recipe,
            model=model,
            robot=robot,
            transforms=transforms,
            overrides={"budget": 0.0},
        )
        names = [""] if len(views) == 1 else [f"camera{index}" for index in range(len(views))]
        result = Result(robot, self.sensor.rate)

        def observations():
            scenes = [
                Scene(self.actors, self.seconds, view, self.room, self.seed + index)
                for index, view in enumerate(self.views)
            ]
            for shots in zip(*(film(scene, self.sensor) for scene in scenes), strict=True):
                if self.robot is BASE:
                    transforms.fix("world", "base_link", _base_pose(shots[0].truth.viewpoint))
                result.note_truth(shots, robot.place(transforms, "world", 0))
                for index, shot in enumerate(shots):
                    if frame := self.alter(shot, index) if self.alter else shot.frame:
                        frame = replace(frame, frame_id=mounts[index].camera)
                        yield Observation(frame.stamp, frame, camera=names[index])

        for each in decide(observations(), dict.fromkeys(names, wiring), self.empty_at):
            result.decisions.append((each.time, each.safety))
            result.labels |= (
                {a.label for a in each.activities.activities} if each.activities else set()
            )
        return result

    def _mount(self, index, view):
        if self.robot is BASE:
            place = "base_link", (CAMERA_AHEAD, 0, view.height), (0, view.tilt, 0)
        else:
            place = "world", tuple(view.origin.tolist()), (0, view.tilt, view.facing)
        return Mount(*place, camera=f"optical{index}")


def _base_pose(view):
    yaw = math.radians(view.facing)
    x, y = np.array(view.at) - CAMERA_AHEAD * np.array([math.cos(yaw), math.sin(yaw)])
    return from_rpy((x, y, 0), (0, 0, yaw))


class Result:
    def __init__(self, robot, rate):
        self.decisions, self.labels = [], set()
        self.times, self.nearest, self.nearest_known = [], [], []
        settings = SafetySettings()
        #: For a person of whom nothing is known, and for one labelled `unknown`.
        self.plain, self.cautious = (
            Protection.of(robot.motion, settings, 0, math.inf, each) for each in (False, True)
        )
        self.stop_distance = self.plain.stop_distance - settings.sensor_error
        self._rate, self._known = rate, set()

    def note_truth(self, shots, volume):
        """People count from when a camera shows them until they walk out of all views, far off."""
        truth, view = shots[0].truth, shots[0].truth.viewpoint
        nearest = known = math.inf
        for actor, joints in zip(truth.actors, truth.joints, strict=True):
            joints = joints @ view.axes + view.origin
            distance = float(volume.distance(joints).min())
            if max(_area(shot, actor.track) for shot in shots) > 0.06:
                self._known.add(actor.track)
            elif distance > self.stop_distance and not any(_framed(s, joints) for s in shots):
                self._known.discard(actor.track)
            nearest = min(nearest, distance)
            known = min(known, distance if actor.track in self._known else math.inf)
        self.times.append(truth.time)
        self.nearest.append(nearest)
        self.nearest_known.append(known)

    @property
    def last(self):
        return self.decisions[-1][1]

    @property
    def scales(self):
        """The speed in force at each of `times`."""
        times = np.array([time for time, _ in self.decisions])
        index = np.searchsorted(times, np.array(self.times) + 1e-4) - 1
        return np.array([self.decisions[each][1].speed_scale for each in index])

    def moved_within(self, distance=None, known_only=True):
        """The most seconds on end for which the robot moved with someone that near."""
        nearest = np.array(self.nearest_known if known_only else self.nearest)
        longest = run = 0
        for unsafe in (self.scales > 0) & (nearest < (distance or self.stop_distance)):
            run = (run + 1) * unsafe
            longest = max(longest, run)
        return longest / self._rate

    def speeds(self, since=3.0):
        """The mean speed from then on, and what a supervisor that knew the truth would allow."""
        ramp = Ramp(SafetySettings.resume_delay, SafetySettings.ramp_time)
        pairs = zip(self.nearest, self.times, strict=True)
        ideal = [ramp(self.cautious.allows(distance - FLESH), "", time) for distance, time in pairs]
        counted = np.array(self.times) >= since
        return float(self.scales[counted].mean()), float(np.array(ideal)[counted].mean())

    def __repr__(self):
        lines, before = [], None
        for time, each in self.decisions:
            if (now := (each.state, each.cause, each.reason[:12])) != before:
                truth = np.interp(time, self.times, np.minimum(self.nearest, 99))
                lines.append(
                    f"{time:5.1f} s  truly {truth:5.2f} m  {each.speed_scale:.2f} {each.reason}"
                )
            before = now
        return "\n".join(lines)


def _area(shot, track):
    """Square metres of a person that a camera shows, within the 6 m in which it is accurate."""
    shown = shot.ids == track
    depth = shot.truth.joints[[a.track for a in shot.truth.actors].index(track), :, 2].mean()
    return np.count_nonzero(shown) * (depth / shot.frame.camera.fx) ** 2 * (depth < 6.0)


def _framed(shot, joints):
    own, camera = shot.truth.viewpoint.to_camera(joints[:2]), shot.frame.camera
    pixels = camera.project(own)
    return bool(
        (
            (own[:, 2] > 0.4)
            & (pixels > 0).all(1)
            & (pixels < (camera.width, camera.height)).all(1)
        ).any()
    )
