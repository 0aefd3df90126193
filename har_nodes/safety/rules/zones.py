"""Named zones in their places: which are switched on, who is in them, and what a fence guards."""

import math
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from har_nodes.core.errors import InputError
from har_nodes.core.frames import Array
from har_nodes.core.shapes import Volume
from har_nodes.core.transforms import Transforms
from har_nodes.safety.person import Person
from har_nodes.safety.regions import Region
from har_nodes.safety.rules.rulebook import ZoneShape


def check_guarded(name: str, zone: Volume, robot: Volume) -> None:
    if zone.overlaps(robot):
        raise InputError(f"the robot reaches into zone '{name}', so it cannot be guarded")


class Zones:
    def __init__(self, shapes: Mapping[str, tuple[ZoneShape, ...]], transforms: Transforms) -> None:
        self.enabled = {name: each[0].enabled for name, each in shapes.items()}
        self.placed: dict[str, Volume] = {}  # those that are switched on, in the fixed frame
        self._shapes, self._transforms = shapes, transforms

    @property
    def switched_on(self) -> dict[str, tuple[ZoneShape, ...]]:
        return {name: shapes for name, shapes in self._shapes.items() if self.enabled[name]}

    def stricter_than_the_file(self) -> Iterator[str]:
        """The switches that a restart would undo at the cost of caution."""
        for name, on in self.enabled.items():
            shape = self._shapes[name][0]
            if on != shape.enabled and on != shape.guarded:
                yield f"zone '{name}' was switched {'on' if on else 'off'}"

    def place(self, frame_id: str, stamp: int) -> None:
        """Raises `MissingTransform`."""
        self.placed = {
            name: Volume.of(shapes, self._transforms, frame_id, stamp)
            for name, shapes in self.switched_on.items()
        }

    def holding(self, points: Array) -> tuple[str, ...]:
        """The zones in which any of these points (n, 3) are."""
        return tuple(name for name, zone in self.placed.items() if zone.contains(points).any())

    @property
    def guarded(self) -> dict[str, Volume]:
        return {name: zone for name, zone in self.placed.items() if self._shapes[name][0].guarded}

    def guard(self, robot: Volume, people: Iterable[Person], regions: Iterable[Region]) -> None:
        """Measure their separation again, without what is behind a fence.

        Whatever sticks out of the guarded zones still counts, such as an arm over the fence.
        """
        zones = self.guarded
        for name, zone in zones.items():
            check_guarded(name, zone, robot)

        def nearest(points: Array) -> tuple[float, Array]:
            behind = np.any([zone.contains(points) for zone in zones.values()], axis=0)
            distances = np.where(behind, math.inf, robot.distance(points))
            return float(distances.min()), points[distances.argmin()]

        for person in people:
            points = person.hiding_place.outline() if person.hiding_place else person.points
            if len(points):
                person.separation = nearest(points)[0]
        for region in regions:
            separation, point = nearest(region.points)
            if separation > region.separation:
                region.separation, region.nearest = separation, point
