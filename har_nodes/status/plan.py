"""The cell from above, as marks whose x and y are metres along the floor."""

from collections.abc import Collection, Iterator
from math import isfinite
from pathlib import Path

import numpy as np

from har_nodes.core.frames import Array
from har_nodes.core.people import PeopleFrame
from har_nodes.core.robot import Robot
from har_nodes.core.safety_state import SafetyFrame
from har_nodes.core.shapes import Volume
from har_nodes.core.transforms import Transforms
from har_nodes.drawing.sketch import AMBER, BLUE, DANGER_COLORS, GREY, RED, VIOLET, Mark
from har_nodes.drawing.volumes import FLOOR, footprint, outlines
from har_nodes.safety.memory import load_empty_cell
from har_nodes.safety.rules.rulebook import Rulebook
from har_nodes.status.blind_spots import blind_spots

#: With no transforms, the fixed frame is a camera's optical one, whose y points down.
_FROM_OPTICAL = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


class FloorPlan:
    def __init__(self, robot: Robot, transforms: Transforms) -> None:
        self.robot, self._transforms = robot, transforms
        self._zones = Rulebook.of(robot).zones
        # The path and time of an empty cell's file, and the blind spots that were found from it.
        self._blind: tuple[object, Mark | None] = None, None

    def blind_spots(self, empty_cell: Path, stamp: int) -> list[Mark]:
        """From the supervisor's saved empty cell, if there is one. Raises `InputError`."""
        if not empty_cell.is_file():
            return []
        if (version := (empty_cell, empty_cell.stat().st_mtime_ns)) != self._blind[0]:
            views = load_empty_cell(empty_cell).values()
            self._blind = version, blind_spots(views, self.robot, self._transforms, stamp)
        return [self._blind[1]] if self._blind[1] else []

    def fixtures(self, decision: SafetyFrame, zones_off: Collection[str] = ()) -> Iterator[Mark]:
        """The robot and its distances, the zones and the cameras. Raises `MissingTransform`."""
        where, upright = (decision.frame_id, decision.stamp), _upright(decision.frame_id)
        robot = Volume.of(self.robot.volume, self._transforms, *where).moved(upright)
        if len(robot.radii):
            for distance, color in ((decision.slow_distance, AMBER), (decision.stop_distance, RED)):
                if isfinite(distance):
                    yield Mark("distances", color, footprint(robot, distance, FLOOR), 0.03)
            yield from _captioned("robot", BLUE, robot, "robot")
        for shape in self.robot.keep_out:
            volume = Volume.of((shape,), self._transforms, *where).moved(upright)
            yield from _captioned("keep_out", RED, volume, "keep out")
        for name, shapes in self._zones.items():
            volume = Volume.of(shapes, self._transforms, *where).moved(upright)
            color, text = (GREY, f"{name} (off)") if name in zones_off else (VIOLET, name)
            yield from _captioned("zones", color, volume, text)
        for mount in self.robot.cameras:
            pose = upright @ self._transforms.lookup(where[0], mount.camera, where[1])
            at, rays = pose[:3, 3], np.array([[-0.25, 0, 0.5], [0.25, 0, 0.5]]) @ pose[:3, :3].T
            yield Mark("cameras", GREY, np.array([[at, at + ray] for ray in rays]), 0.03)
            yield _caption(GREY, at, f"camera {mount.name}".strip(), above=0.45)


def people_marks(frame: PeopleFrame) -> Iterator[Mark]:
    for person in frame.people:
        at = _upright(frame.frame_id)[:3, :3] @ person.position
        if np.isfinite(at).all():
            color = DANGER_COLORS[person.danger]
            doing = person.label.replace("_", " ") if person.cameras else "out of sight"
            yield Mark("people", color, at[None], 0.4, track=person.id)
            yield _caption(color, at, f"{person.id} {doing}".strip())


def _upright(frame_id: str) -> Array:
    return _FROM_OPTICAL if "optical" in frame_id else np.eye(4)


def _captioned(layer: str, color: str, volume: Volume, text: str) -> Iterator[Mark]:
    yield from (Mark(layer, color, each, 0.03) for each in outlines(volume))
    low, high = volume.extent(np.eye(3))
    yield _caption(color, np.array([(low[0] + high[0]) / 2, high[1], 0.0]), text, above=0.1)


def _caption(color: str, at: Array, text: str, above: float = 0.3) -> Mark:
    return Mark("labels", color, at[None] + [0, above, 0], 0.2, text)
