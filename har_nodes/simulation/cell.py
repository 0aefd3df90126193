"""A robot file brought to life: its cameras and its robot in a room, with someone walking in it."""

import heapq
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np

from har_nodes.core.errors import InputError, suggest
from har_nodes.core.frames import Array, RgbdFrame
from har_nodes.core.robot import Mount, Robot
from har_nodes.simulation.actor import Actor
from har_nodes.simulation.body import Physique
from har_nodes.simulation.camera import Sensor, film
from har_nodes.simulation.robot import BASE, MovingRobot, fixed_frame_of
from har_nodes.simulation.room import Box, Room, Viewpoint, cabinet
from har_nodes.simulation.scene import Scene

SCENES = ("approach", "calibration")
_WALK = 33.0  # seconds of a calibration, unless told
_EMPTY_FOR = 3.0  # seconds before anyone comes
_HALF_ROOM = 4.5  # metres from the robot to the walls, at least
_CHEST = 1.2  # metres above the floor


class SimulatedCell:
    """In `approach` someone walks up to the robot and away; in `calibration`, all about it."""

    def __init__(self, robot: Robot, scene: str, seconds: float = 0.0, seed: int = 0) -> None:
        if scene not in SCENES:
            raise InputError(f"no scene '{scene}' for a robot file: {suggest(scene, SCENES)}")
        if not robot.cameras:
            raise InputError("the robot file lists no cameras, so there is nothing to simulate")
        if robot.urdf_topic:
            raise InputError(f"to be simulated, urdf must name a file, not {robot.urdf_topic}")
        for mount in robot.cameras:
            if mount.needs_pose:
                raise InputError(f"camera '{mount.label}' needs an `at` to be simulated")
        self.mounts = robot.cameras
        self.robot = MovingRobot(robot, _focus(robot), drives=scene == "calibration")
        self._rng = np.random.default_rng(seed)
        swept = self._swept()
        self._centre = swept[:, :2].mean(axis=0)
        self._reach = float((np.hypot(*(swept[:, :2] - self._centre).T) + swept[:, 2]).max())
        room = self._room()
        walk = self._approach() if scene == "approach" else self._wander(room, seconds or _WALK)
        actor = Actor(1, tuple(walk[0]), 0, Physique.random(seed + 1), _EMPTY_FOR, seed)
        if scene == "approach":
            actor.walk(tuple(walk[1])).wait(2).walk(tuple(walk[0]))
            seconds = seconds or actor.leaves + _EMPTY_FOR
        else:
            actor.walk(*map(tuple, walk[1:]))
        self.scene = Scene([actor], seconds or _WALK, room=room, seed=seed)

    def viewpoint(self, mount: Mount, time: float = 0.0) -> Viewpoint:
        return Viewpoint.of(self.robot.poses(time)[mount.frame] @ mount.pose)

    def frames(self, sensor: Sensor) -> Iterator[tuple[Mount, RgbdFrame]]:
        """Every camera's frames, by stamp. As real ones do, each runs at a rate of its own."""

        def own(index: int, mount: Mount) -> Iterator[tuple[Mount, RgbdFrame]]:
            seed = self.scene.seed * len(self.mounts) + index
            scene = replace(self.scene, viewpoint=partial(self.viewpoint, mount), seed=seed)
            for shot in film(scene, replace(sensor, rate=sensor.rate * (1 + 0.003 * index))):
                yield mount, replace(shot.frame, frame_id=mount.camera)

        streams = [own(index, mount) for index, mount in enumerate(self.mounts)]
        return heapq.merge(*streams, key=lambda each: each[1].stamp)

    def _swept(self) -> Array:
        """Circles (n, 3: x, y, radius) on the floor that hold the robot wherever it goes."""
        circles = [
            (*shape.center[:2], math.hypot(*shape.size[:2]) / 2)
            if isinstance(shape, Box)
            else (*end[:2], shape.radius)
            for time in np.arange(0, 20, 0.5)
            for shape in self.robot(time)
            for end in ([shape.center] if isinstance(shape, Box) else [shape.start, shape.end])
        ]
        return np.array(circles or [(*self.robot.at, 0.0)])

    def _room(self) -> Room:
        cameras = np.array([self.viewpoint(mount).origin for mount in self.mounts])
        x0, y0 = np.minimum(cameras[:, :2].min(axis=0) - 0.3, self._centre - _HALF_ROOM)
        x1, y1 = np.maximum(cameras[:, :2].max(axis=0) + 0.3, self._centre + _HALF_ROOM)
        spots = [(x0 + 0.25, y0 + 2), (x1 - 0.25, y1 - 2)]
        clear = [at for at in spots if np.hypot(*(cameras[:, :2] - at).T).min() > 1.5]
        furniture = tuple(box for at in clear for box in cabinet(at))
        ceiling = max(3.0, cameras[:, 2].max() + 0.3)
        return Room((x0, y0, 0.0), (x1, y1, ceiling), furniture, (self.robot,))

    def _seen(self, spots: Array) -> Array:
        """Whether each camera (cameras, ...) sees the chest of someone at `spots` (..., 2)."""
        chests = np.concatenate([spots, np.full_like(spots[..., :1], _CHEST)], axis=-1)
        seen = np.array([self.viewpoint(mount).to_camera(chests) for mount in self.mounts])
        x, y, z = np.moveaxis(seen, -1, 0)
        return np.asarray((np.abs(x) < 0.56 * z) & (np.abs(y) < 0.42 * z) & (z > 1) & (z < 6))

    def _approach(self) -> Array:
        """From a wall to the robot, along the line that the cameras see most of."""
        angles = np.radians(np.arange(0, 360, 10))
        ways = np.column_stack([np.cos(angles), np.sin(angles)])
        steps = np.linspace(_HALF_ROOM - 0.3, self._reach + 0.3, 12)
        lines = self._centre + ways[:, None] * steps[:, None]
        seen = self._seen(lines)
        best = (10 * seen.any(axis=0) + seen.sum(axis=0)).sum(axis=1).argmax()
        return lines[best, [0, -1]]

    def _wander(self, room: Room, seconds: float) -> Array:
        """A route through each place that two cameras share, which keeps clear of the robot."""
        rng, margin = self._rng, self._reach + 0.45
        spots = rng.uniform(np.add(room.low[:2], 0.8), np.add(room.high[:2], -0.8), (4000, 2))
        spots = spots[np.hypot(*(spots - self._centre).T) > margin + 0.1]
        seen = self._seen(spots)
        shared = [a & b for a, b in combinations(seen, 2)]
        areas = [spots[each] for each in shared if each.sum() > 40] or [spots[seen.any(axis=0)]]
        if not len(areas[0]):
            raise InputError("no camera sees a place where someone could walk")
        route, length = [rng.choice(areas[0])], 0.0
        while length < 1.3 * seconds:
            here, area = route[-1], areas[len(route) // 2 % len(areas)]
            choices = np.concatenate([rng.choice(area, 30), rng.choice(spots, 60)])
            lines = here + np.linspace(0, 1, 20)[:, None, None] * (choices - here)
            clear = np.linalg.norm(lines - self._centre, axis=2).min(axis=0) > margin
            far = np.hypot(*(choices - here).T)
            route.append(choices[(2 * clear + ((far > 1.2) & (far < 3.5))).argmax()])
            length += math.dist(here, route[-1])
        return np.array(route)


def _focus(robot: Robot) -> tuple[float, float]:
    """Where the fixed cameras look, which is where a robot with no stated place is put."""
    fixed = fixed_frame_of(robot)
    poses = [mount.pose for mount in robot.cameras if mount.frame == fixed != BASE]
    if not poses:
        return 0.0, 0.0
    ranges = [min(pose[2, 3] / max(-pose[2, 0], 0.1), 3.5) for pose in poses]
    spots = [pose[:2, 3] + far * pose[:2, 0] for pose, far in zip(poses, ranges, strict=True)]
    x, y = np.mean(spots, axis=0).tolist()
    return x, y
