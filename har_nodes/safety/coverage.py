"""Which floor around the robot the cameras see, and by which ways someone could get near unseen."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from har_nodes.core.frames import Array
from har_nodes.core.shapes import Volume
from har_nodes.safety.masks import without_thin_parts
from har_nodes.safety.separation import Protection
from har_nodes.safety.view import View

CELL = 0.1  # metres
CRAWLING, STANDING = 0.3, 1.2  # metres above the floor, of a trunk
_BORDER = 0.8  # metres of the map beyond the slow distance
_MAX_SIDE = 20.0  # metres
_BODY = 3  # cells across the narrowest blind strip that someone can follow
_BODY_HEIGHTS = np.arange(0.1, 1.9, 0.2)  # metres, of the points whose distance is measured
_SAME_WAY = 0.3  # metres by which a way in must end farther off to be listed beside another
_DIRECTIONS = ("+x", "+x +y", "+y", "-x +y", "-x", "-x -y", "-y", "+x -y")


@dataclass(frozen=True)
class Approach:
    """A blind spot that leads from outside the slow distance to inside the stop distance."""

    end: tuple[float, float]  # its point nearest the robot
    separation: float  # of that point
    direction: str  # of that point from the robot, by the fixed frame's axes
    upright: bool  # whether it can be walked, or only crawled


@dataclass(frozen=True, eq=False)
class Coverage:
    """Maps (rows, columns) of the floor, whose rows run along y, in an upright fixed frame."""

    x: Array
    y: Array
    distance: Array  # from a person there to the robot's volume
    seen_low: Array  # (cameras, rows, columns): someone crawling there would show
    seen_high: Array  # the same for someone standing
    solid: Array  # furniture and walls
    protection: Protection

    @classmethod
    def of(cls, views: Sequence[View], protection: Protection) -> "Coverage":
        """The robot and the floor are those of the first view."""
        first = views[0]
        assert first.floor is not None
        robot: Volume = first.robot.moved(first.pose)
        level = float(first.pose[2, 3] - first.floor[3])
        low, high = robot.extent(np.eye(3)[:2])
        margin = min(protection.at_top_speed + _BORDER, _MAX_SIDE / 2)
        high = np.minimum(high, low + _MAX_SIDE)
        x, y = (np.arange(a - margin, b + margin, CELL) for a, b in zip(low, high, strict=True))
        grid = np.stack([*np.meshgrid(x, y), np.full((len(y), len(x)), level)], axis=-1)
        layers = [(grid + np.array([0, 0, up])).reshape(-1, 3) for up in (CRAWLING, STANDING)]
        # Each of these is (cameras, 3, points): in view, seen to be free, and inside furniture.
        below, above = (np.array([view.probe(layer) for view in views]) for layer in layers)
        shape = len(views), len(y), len(x)
        body = [robot.distance(grid + np.array([0, 0, up])) for up in _BODY_HEIGHTS]
        distance = np.min(body, axis=0)
        solid = below[:, 2].any(axis=0).reshape(shape[1:])
        low_seen, seen = below[:, 1].reshape(shape), (below[:, 1] | above[:, 1]).reshape(shape)
        solid = solid & ~low_seen.any(axis=0)
        return cls(x, y, distance, low_seen, seen, np.asarray(solid), protection)

    def blind(self, upright: bool = False) -> Array:
        """Where there is room for someone to crawl, or to stand, with no camera seeing them."""
        seen = (self.seen_high if upright else self.seen_low).any(axis=0)
        unseen = ~seen & ~self.solid & (self.distance > 0)
        return without_thin_parts(unseen, _BODY)

    def approaches(self) -> list[Approach]:
        """The nearest first. A way that can be walked is not listed again as one to crawl."""
        centre = np.argwhere(self.distance == self.distance.min()).mean(axis=0)
        found: list[Approach] = []
        for upright in (True, False):
            count, labels = cv2.connectedComponents(self.blind(upright).view(np.uint8), None, 4)
            for label in range(1, count):
                distances = np.where(labels == label, self.distance, np.nan)
                nearest = float(np.nanmin(distances))
                from_afar = np.nanmax(distances) > self.protection.at_top_speed
                if not (from_afar and nearest < self.protection.stop_distance):
                    continue
                row, column = np.unravel_index(np.nanargmin(distances), distances.shape)
                eighths = np.arctan2(row - centre[0], column - centre[1]) * 4 / np.pi
                direction = _DIRECTIONS[round(eighths) % 8]
                if not any(
                    a.direction == direction and a.separation < nearest + _SAME_WAY for a in found
                ):
                    end = float(self.x[column]), float(self.y[row])
                    found.append(Approach(end, nearest, direction, upright))
        return sorted(found, key=lambda each: each.separation)

    def summary(self) -> list[str]:
        """The blind spots in words."""
        near = (self.distance > 0) & (self.distance < self.protection.stop_distance)
        blind = np.count_nonzero(self.blind() & near)
        share = f"{blind / max(np.count_nonzero(near), 1):.0%} ({blind * CELL**2:.1f} m²)"
        lines = [f"{share} of the floor within the stop distance is not seen"]
        for each in self.approaches():
            lines.append(
                f"someone could {'walk' if each.upright else 'crawl'} unseen to within "
                f"{each.separation:.1f} m, on the robot's {each.direction} side, at "
                f"({each.end[0]:.1f}, {each.end[1]:.1f})"
            )
        return lines
