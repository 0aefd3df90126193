"""The room, what stands in it, and where the camera is. Metres; x and y on the floor, z up."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from har_nodes.core.frames import Array
from har_nodes.core.transforms import from_rpy, rpy_degrees
from har_nodes.simulation.actor import BED_HEIGHT, Spot
from har_nodes.simulation.body import Color

Point = tuple[float, float, float]


@dataclass(frozen=True)
class Viewpoint:
    """Where the camera is."""

    at: Spot = (0.0, 0.0)
    height: float = 1.5
    tilt: float = 10.0  # degrees below level
    facing: float = 0.0  # degrees anticlockwise from x
    roll: float = 0.0  # degrees about the line of sight

    @classmethod
    def of(cls, pose: Array) -> "Viewpoint":
        """From the pose (4, 4) of a camera's body, whose x is forward."""
        x, y, z = pose[:3, 3].tolist()
        roll, tilt, facing = rpy_degrees(pose)
        return cls((x, y), z, tilt, facing, roll)

    @cached_property
    def origin(self) -> Array:
        return np.array([*self.at, self.height])

    @cached_property
    def axes(self) -> Array:
        """Rows (3, 3): the optical frame's right, down and forward, in the room."""
        angles = np.radians([self.roll, self.tilt, self.facing])
        forward, left, up = from_rpy((0, 0, 0), angles)[:3, :3].T
        return np.array([-left, -up, forward])

    @property
    def optical_pose(self) -> Array:
        """The optical frame (4, 4) in the room, as tf would give it."""
        pose = np.eye(4)
        pose[:3, :3], pose[:3, 3] = self.axes.T, self.origin
        return pose

    @property
    def floor(self) -> Array:
        """(4,): the height of a point in the optical frame is `floor @ (x, y, z, 1)`."""
        return np.append(self.axes[:, 2], self.height)

    def to_camera(self, points: Array | Point) -> Array:
        """Points (..., 3) of the room, in the optical frame."""
        return (points - self.origin) @ self.axes.T


@dataclass(frozen=True)
class Box:
    center: Point
    size: Point
    color: Color
    facing: float = 0.0


@dataclass(frozen=True)
class Capsule:
    """Everything within `radius` of a line; a sphere if the ends are the same."""

    start: Point
    end: Point
    radius: float
    color: Color = (40, 150, 235)


Shapes = tuple[Box | Capsule, ...]

#: Something that moves: its shapes at a time in seconds.
Mover = Callable[[float], Shapes]


@dataclass(frozen=True)
class Room:
    """A floor, four walls and a ceiling, between two opposite corners."""

    low: Point = (-1.0, -3.5, 0.0)
    high: Point = (7.0, 3.5, 3.0)
    furniture: Shapes = ()
    movers: tuple[Mover, ...] = ()


def chair(at: Spot, facing: float = 180.0) -> Shapes:
    """The chair for an actor who sits down with their feet `at`, looking toward `facing`."""
    color = (96, 84, 74)
    legs = [
        Box((x, y, 0.19), (0.04, 0.04, 0.38), color) for x in (-0.62, -0.24) for y in (-0.2, 0.2)
    ]
    seat = Box((-0.43, 0, 0.4), (0.44, 0.46, 0.05), color)
    return _placed([*legs, seat, Box((-0.66, 0, 0.66), (0.04, 0.46, 0.5), color)], at, facing)


def bed(at: Spot, facing: float = 180.0) -> Shapes:
    """The bed for an actor who lies down from standing `at`, with their back to it."""
    mattress = Box((-0.7, 0, BED_HEIGHT / 2), (0.95, 2.05, BED_HEIGHT), (196, 176, 160))
    return _placed([mattress], at, facing)


def table(at: Spot, facing: float = 0.0) -> Shapes:
    color = (150, 156, 158)
    legs = [Box((x, y, 0.36), (0.05, 0.05, 0.72), color) for x in (-0.3, 0.3) for y in (-0.6, 0.6)]
    return _placed([*legs, Box((0, 0, 0.74), (0.7, 1.3, 0.04), color)], at, facing)


def cabinet(at: Spot, facing: float = 0.0) -> Shapes:
    """Tall and wide enough to hide someone."""
    return _placed([Box((0, 0, 1.0), (0.45, 1.0, 2.0), (158, 142, 122))], at, facing)


def moved(
    thing: Callable[[Spot], Shapes], start: Spot, end: Spot, during: tuple[float, float]
) -> Mover:
    """Slide furniture, such as `chair`, from `start` to `end` between two times."""

    def shapes(time: float) -> Shapes:
        x, y = (float(np.interp(time, during, ends)) for ends in zip(start, end, strict=True))
        return thing((x, y))

    return shapes


def robot_arm(at: Spot, reach: float = 0.6, period: float = 6.0) -> Mover:
    """An arm on a pedestal that swings to and fro, at most `reach` from (x, y, 0.7)."""
    x, y = at

    def shapes(time: float) -> Shapes:
        angle = math.pi / 2 + 0.9 * math.sin(2 * math.pi * time / period)
        dx, dy = reach * math.cos(angle), reach * math.sin(angle)
        elbow = (x + 0.3 * dx, y + 0.3 * dy, 0.7 + 0.65 * reach)
        wrist = (x + 0.8 * dx, y + 0.8 * dy, 0.7 + 0.3 * reach)
        return (
            Capsule((x, y, 0.0), (x, y, 0.58), 0.12, (110, 104, 100)),
            Capsule((x, y, 0.7), elbow, 0.065),
            Capsule(elbow, wrist, 0.05),
            Capsule(wrist, (wrist[0], wrist[1], 0.7), 0.035, (70, 66, 64)),
        )

    return shapes


def _placed(boxes: list[Box], at: Spot, facing: float) -> Shapes:
    cos, sin = math.cos(math.radians(facing)), math.sin(math.radians(facing))
    return tuple(
        replace(
            box, center=(at[0] + cos * x - sin * y, at[1] + sin * x + cos * y, z), facing=facing
        )
        for box in boxes
        for x, y, z in [box.center]
    )
