"""The one description of what to draw. Markers, the overlay, video and the pages all render it.

A sketch is in metres in the camera's optical frame, and colours are `#rrggbb`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import isfinite

import numpy as np

from har_nodes.core.frames import Array, Danger
from har_nodes.core.limits import MAX_RANGE
from har_nodes.core.observation import Observation
from har_nodes.core.safety_state import State
from har_nodes.drawing.volumes import footprint, wireframe
from har_nodes.skeleton.body import BONES

GREEN, AMBER, RED = "#2ecc71", "#ffb020", "#f0453a"
BLUE, VIOLET, GREY = "#4aa3ff", "#c39bff", "#c8d0da"
DANGER_COLORS = {Danger.SAFE: GREEN, Danger.CAUTION: AMBER, Danger.DANGER: RED}
STATE_COLORS = {State.RUN: GREEN, State.SLOW: AMBER, State.STOP: RED}

_HEADROOM = 0.075  # radians from the highest point of a person to their label


@dataclass(frozen=True, eq=False)
class Mark:
    """Lines, dots or text of one colour."""

    layer: str  # what it shows, such as skeletons or robot; the namespace of its marker
    color: str
    points: Array  # (n, 2, 3) for lines, (n, 3) for dots, (1, 3) for text; never NaN
    size: float  # metres: a line's width, a dot's diameter or the text's height
    text: str = ""
    track: int | None = None
    outline: Array | None = None  # (n, 2) pixels that an image shows in place of the dots

    @property
    def kind(self) -> str:
        return "text" if self.text else "lines" if self.points.ndim == 3 else "dots"


@dataclass(frozen=True)
class Sketch:
    marks: tuple[Mark, ...]  # later ones lie on top
    status: str = ""  # the supervisor's decision
    status_color: str = GREY


def describe(observation: Observation) -> Sketch:
    marks = tuple(mark for mark in (*_cell(observation), *_people(observation)) if len(mark.points))
    if (safety := observation.safety) is None:
        return Sketch(marks)
    status = ": ".join(filter(None, (safety.headline, safety.reason)))
    return Sketch(marks, status, STATE_COLORS[safety.state])


def _people(observation: Observation) -> Iterator[Mark]:
    doing = (
        {each.track: each for each in observation.activities.activities}
        if observation.activities
        else {}
    )
    colors = {track: DANGER_COLORS[each.danger] for track, each in doing.items()}
    bodies: dict[int, Array] = {}  # the points that each label stands over
    for each in observation.silhouettes.silhouettes if observation.silhouettes else ():
        color = colors.get(each.track, GREY)
        bodies[each.track] = points = _drawable(each.points)
        yield Mark("silhouettes", color, points, 0.025, track=each.track, outline=each.contour)
    if skeletons := observation.skeletons:
        for track, joints in zip(skeletons.tracks, skeletons.positions, strict=True):
            color, seen = colors.get(track, GREY), _drawable(joints)
            yield Mark("skeletons", color, _drawable(joints[BONES]), 0.02, track=track)
            yield Mark("skeletons", color, seen, 0.05, track=track)
            if len(seen):
                bodies[track] = seen
    for track, points in bodies.items():
        if len(points):
            over = points.mean(axis=0, keepdims=True)
            over[0, 1] = ((points[:, 1] / points[:, 2].clip(0.1)).min() - _HEADROOM) * over[0, 2]
            text = f"{track} {doing[track].label}" if track in doing else str(track)
            yield Mark("labels", colors.get(track, GREY), over, 0.16, text, track)


def _cell(observation: Observation) -> Iterator[Mark]:
    if (cell := observation.placement) is None:
        return
    if (safety := observation.safety) and len(cell.robot.radii):
        for distance, color in ((safety.slow_distance, AMBER), (safety.stop_distance, RED)):
            if isfinite(distance):
                yield Mark("distances", color, footprint(cell.robot, distance, cell.floor), 0.02)
    for name, zone in cell.zones.items():
        edges = wireframe(zone)
        yield Mark("zones", VIOLET, edges, 0.008)
        yield Mark("zones", VIOLET, _most_central(edges.mean(axis=1)), 0.12, name)
    yield Mark("keep_out", RED, wireframe(cell.keep_out), 0.008)
    yield Mark("robot", BLUE, wireframe(cell.robot), 0.005)


def _most_central(points: Array) -> Array:
    """The point (1, 3) that is nearest the middle of the camera's view."""
    off_axis = np.arctan2(np.hypot(points[:, 0], points[:, 1]), points[:, 2])
    return points[[off_axis.argmin()]]


def _drawable(points: Array) -> Array:
    """Those points, or segments, that are neither missing nor absurdly far."""
    return points[(np.abs(points) < MAX_RANGE).all(axis=tuple(range(1, points.ndim)))]
