"""A set of cells with its measurements, and how much it looks like a person."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import cv2
import numpy as np

from har_nodes.core.frames import Array
from har_nodes.vision.silhouettes.floor import level
from har_nodes.vision.silhouettes.grid import Grid

TOP, LEFT, RIGHT = (-1, 0), (0, -1), (0, 1)  # sides, as steps down and right


class Likeness(IntEnum):
    NONE = 0
    SIZE = 1  # as large as someone standing or lying
    UPRIGHT = 2  # and narrow at the top, as a head or a raised arm is
    SHOULDERS = 3  # a head on shoulders


class SampledDepth:
    """One sampled depth image, with the floor that it is measured from."""

    def __init__(self, grid: Grid, depth: Array, floor: Array | None) -> None:
        self.grid, self.depth, self.floor = grid, depth, floor
        self.level = level(floor)

    def body(self, cells: Array) -> "Body":
        points = self.grid.points(self.depth, cells)
        areas = np.square(points[2] / np.float32(self.grid.focal))
        return Body(self, cells, self.level[:, :3] @ points + self.level[:, 3:], areas)


@dataclass(eq=False)
class Body:
    """What may be a person, or a part of one. All in metres."""

    view: SampledDepth
    cells: Array  # (n,)
    points: Array  # (3, n) across, ahead and above the floor
    areas: Array  # (n,) that each cell shows to the camera
    joined_to: "Body | None" = None

    def __post_init__(self) -> None:
        self.area = float(self.areas.sum())
        across, ahead, _ = (self.points @ self.areas).tolist()
        self.place = complex(across, ahead) / self.area  # on the floor
        self.top: float = self.points.item(2, self.points[2].argmax())  # faster than `max`

    def __add__(self, other: "Body") -> "Body":
        pairs = (self.cells, other.cells), (self.points, other.points), (self.areas, other.areas)
        cells, points, areas = (np.concatenate(pair, axis=-1) for pair in pairs)
        return Body(self.view, cells, points, areas, self.main)

    @property
    def main(self) -> "Body":
        """The one connected surface to which the other parts were joined."""
        return self.joined_to or self

    def away_from(self, places: Sequence[complex]) -> bool:
        """Whether this is too far from all of these places to be the person at one of them."""
        return all(abs(self.place - place) > 0.6 for place in places)

    def part(self, chosen: Array | slice) -> "Body":
        return Body(self.view, self.cells[chosen], self.points[:, chosen], self.areas[chosen])

    @cached_property
    def box(self) -> tuple[int, int, int, int]:
        """Left, top, right and bottom in cells; the last two lie just outside."""
        left, top, width, height = cv2.boundingRect(self.view.grid.places.take(self.cells, axis=0))
        return left, top, left + width, top + height

    @cached_property
    def height(self) -> float:
        """From the floor to the top; with no floor, from the lowest point."""
        return self.span if self.view.floor is None else self.top

    @cached_property
    def span(self) -> float:
        """From the lowest point to the top."""
        return self.top - float(self.points[2].min())

    @cached_property
    def footprint(self) -> tuple[float, float, complex]:
        """Length, width and lengthwise direction, seen from above."""
        return footprint(self.points)

    @property
    def at_edge(self) -> bool:
        """Whether it may go on past the side or the bottom of the image."""
        left, _, right, bottom = self.box
        rows, columns = self.view.grid.shape
        margin = columns // 20  # depth cameras leave a strip at the edge empty
        return left <= margin or right >= columns - margin or bottom >= rows - margin

    @cached_property
    def too_large(self) -> bool:
        length, width, _ = self.footprint
        if self.height > 2.7 or length > 2.6 or width > 1.2 or self.area > 1.8:
            return True
        # No row of heads is as broad and solid at the top as a cabinet or a door.
        tall = self.height > 1.4 and self.box[1] > 0
        return tall and bool(self.areas[self.points[2] > self.top - 0.2].sum() > 0.2 * 0.65)

    @cached_property
    def likeness(self) -> Likeness:
        floored = self.view.floor is not None
        if floored and (self._is_child() or self._is_head_from_above()):
            return Likeness.SIZE
        if self.area < 0.12 or self.too_large:
            return Likeness.NONE
        length, width, _ = self.footprint
        if floored and self.box[1] == 0 and self.height < 1.25 and abs(self.place) < 3:
            return Likeness.SIZE if length < 0.8 else Likeness.NONE  # legs, to a low camera
        if floored and self.height < 0.6:
            return Likeness.SIZE if 1.0 < length < 2.4 and width < 0.8 else Likeness.NONE
        if self.height < (1.1 if floored else 0.7):
            return Likeness.NONE
        if self.box[1] > 0 and self.area > 0.18 and length < 1.3 and self.has_shoulders():
            return Likeness.SHOULDERS
        if self.height < 1.25 or length > 0.8 or (self.area < 0.2 and len(self.cells) < 500):
            return Likeness.NONE
        crown = footprint(self.points[:, self.points[2] > self.top - 0.15])[0]
        if crown < 0.27 and self.box[1] > 0:
            return Likeness.UPRIGHT
        return Likeness.SIZE if crown < 0.65 else Likeness.NONE

    def surroundings(self, down: int, right: int) -> tuple[int, int, int]:
        """How many cells just past one side are nearer, at the same depth, and farther."""
        grid, depth = self.view.grid, self.view.depth
        rows, columns = grid.rows.take(self.cells), grid.columns.take(self.cells)
        order = np.argsort(-(rows * down + columns * right), kind="stable")
        edge = order[np.unique((columns if down else rows)[order], return_index=True)[1]]
        past = np.ravel_multi_index(
            (rows[edge] + 3 * down, columns[edge] + 3 * right), grid.shape, mode="clip"
        )
        own, other = depth.take(self.cells[edge]), depth.take(past)
        gap = ((other - own) / depth_step(own))[(other > 0) & (other != own)]
        farther = int((gap > 1).sum()) + int((other == 0).sum()) // 2  # a hole may be either
        return int((gap < -1).sum()), int((np.abs(gap) <= 1).sum()), farther

    def clear_of(self, *sides: tuple[int, int], hidden: bool = False) -> bool:
        """Whether it ends on those sides, rather than going on. If `hidden`, it may pass behind
        something nearer."""
        return all(
            farther >= 3 * same + (0 if hidden else nearer)
            for nearer, same, farther in (self.surroundings(*side) for side in sides)
        )

    @cached_property
    def aside(self) -> Array:
        """How far each point (n,) is to the right of the trunk's axis."""
        across = self.points[0]
        upper = across[self.points[2] > self.top - 0.8]
        return across - np.partition(upper, len(upper) // 2)[len(upper) // 2]

    def _is_child(self) -> bool:
        """Whether it is small and slim, stands on the floor, and is narrower at the top."""
        if not (0.8 < self.top < 1.25 and self.span > 0.7 * self.top and 0.06 < self.area < 0.3):
            return False
        length, width, _ = self.footprint
        crown = footprint(self.points[:, self.points[2] > 0.88 * self.top])[0]
        return length < 0.45 * self.top and width < 0.25 and 0.06 < crown < min(0.2, 0.75 * length)

    def _is_head_from_above(self) -> bool:
        """Whether it is nearly under the camera, as tall as an adult and no broader than one."""
        camera_height = self.view.level[2, 3]
        if not (1.3 < self.top < 2.1 and abs(self.place) < 0.7 * (camera_height - 1)):
            return False
        length, width, _ = self.footprint
        return 0.05 < self.area < 0.5 and 0.25 < length < 0.8 and 0.12 < width < 0.5

    def has_shoulders(self) -> bool:
        """Measured around the trunk's axis, so that one raised arm does no harm."""
        up, distance = self.points[2], np.abs(self.aside)
        crown = up[distance < 0.1].max()
        level = (up > crown - 0.18) & (up < crown + 0.05)
        head = level & (distance < 0.15)
        chest = (up < crown - 0.32) & (up > crown - 0.6) & (distance < 0.45)
        chest &= np.abs(self.points[1] - self.points[1, head].mean()) < 0.3
        if min(head.sum(), chest.sum()) < 6 or self.height - self.top + crown > 2.2:
            return False
        head_width, chest_width = self.areas[head].sum() / 0.18, self.areas[chest].sum() / 0.28
        beside = self.areas[level & (distance < 0.3)].sum() / 0.18 - head_width
        right = self.areas[chest & (self.aside > self.aside[head].mean())].sum() / 0.28
        return bool(
            0.09 < head_width < 0.24
            and beside < 0.6 * head_width
            and max(1.7 * head_width, 0.28) < chest_width < 0.7
            and footprint(self.points[:, head])[0] < 0.4
            and 0.25 < right / chest_width < 0.75
            and footprint(self.points[:, chest])[0] < 1.6 * chest_width  # solid, as clutter is not
        )


def offset(place: complex, expected: complex) -> float:
    """Metres between places. Sideways counts less: a half-hidden body is off centre that way."""
    gap = (place - expected) * place.conjugate() / (abs(place) + 0.01)
    return abs(complex(gap.real, 0.6 * gap.imag))


def depth_step(depth: Array) -> Array:
    """The largest difference in metres between neighbouring cells of one surface."""
    return 0.06 + 0.025 * depth


def footprint(points: Array) -> tuple[float, float, complex]:
    """The sides of the even rectangle that has the points' spread, and its long direction."""
    flat = points[:2] - points[:2].sum(axis=1, keepdims=True) / points.shape[1]
    (xx, xy), (_, yy) = (flat @ flat.T / points.shape[1]).tolist()
    skew = complex(xx - yy, 2 * xy)
    length, width = (max(6 * (xx + yy + sign * abs(skew)), 0) ** 0.5 for sign in (1, -1))
    return length, width, (skew / abs(skew)) ** 0.5 if skew else 1
