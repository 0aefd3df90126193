"""Which of a room's planes is the floor, however the camera is mounted.

In a bare room a wall looks just like the floor of a camera on its side, so each plane is scored by
what speaks for it. A transform is only one such cue: the floor is there to check it.
"""

import math
from functools import cached_property

import cv2
import numpy as np

from har_nodes.core.frames import Array
from har_nodes.vision.quarter_turns import Turn
from har_nodes.vision.silhouettes.bodies import Body, SampledDepth, footprint
from har_nodes.vision.silhouettes.floor import room_planes, tolerance
from har_nodes.vision.silhouettes.grid import Grid, grow
from har_nodes.vision.silhouettes.segmentation import components

# What each cue adds to a plane's score. A person outweighs a transform and a usual mount together.
PERSON, TRANSFORM, FURNITURE, USUAL_MOUNT = 3.5, 2.0, 1.5, 0.5

IMAGE_UP = np.array([0, -1, 0], np.float32)
AGREES = math.cos(math.radians(10))
STEEP = math.sin(math.radians(65))  # a plane seen more squarely than this may well be a wall ahead
MAX_ROLL = math.tan(math.radians(35))
ROOM_HEIGHT = 3.0  # metres
TOUCHES = 0.35  # metres: feet are lost in the floor's noise


class RoomLayout:
    """One sampled image, as the planes that bound the room and the objects between them."""

    def __init__(self, grid: Grid, depth: Array, up: Array | None = None) -> None:
        """`up` (3,) is the vertical as a transform states it."""
        self.view, self.up = SampledDepth(grid, depth, None), up
        found = room_planes(grid, depth)
        self.planes = [plane for plane, _ in found]
        self._shares = [share for _, share in found]
        scores = [self._score(index) for index in range(len(found))]
        #: The best score, and the plane that has it; None if nothing speaks for any.
        self.score = max(scores, default=0.0)
        self.floor = self.planes[scores.index(self.score)] if self.score else None

    @cached_property
    def objects(self) -> list[Array]:
        """The cells of the largest connected surfaces that are no part of a plane."""
        return _largest([part.cells for part in self._parts])

    @cached_property
    def _parts(self) -> list[Body]:
        grid, depth = self.view.grid, self.view.depth.ravel()
        clear, margin = depth > 0, 2 * tolerance(depth)
        for plane in self.planes:
            clear &= (plane[:3] @ grid.rays) * depth + plane[3] > margin
        return components(self.view, clear.reshape(grid.shape))

    def _blobs(self) -> list[Array]:
        """Like `objects`, but joined where they touch in the image. From above, a step in depth
        parts a head from its shoulders."""
        if not self._parts:
            return []
        cells = np.concatenate([part.cells for part in self._parts])
        labels = cv2.connectedComponents(grow(self.view.grid.mask(cells)).view(np.uint8))[1]
        owners = labels.take(cells)
        return _largest([cells[owners == label] for label in np.unique(owners)])

    def levelled(self, cells: Array, plane: Array, scale: float = 1.0) -> Body:
        """An object as it stands on `plane` and faces the camera, with all lengths scaled."""
        points = self.view.grid.points(self.view.depth, cells)
        up, middle = plane[:3], points[:, len(cells) // 2]
        ahead = middle - (middle @ up) * up + 1e-6
        ahead /= np.linalg.norm(ahead)
        (a, b, c), (x, y, z) = ahead.tolist(), up.tolist()
        axes = np.array([(b * z - c * y, c * x - a * z, a * y - b * x), ahead, up], np.float32)
        areas = np.square(points[2] * (scale / self.view.grid.focal))
        points = axes @ points
        points[2] += plane[3]
        return Body(self.view, cells, points * scale, areas)

    def _score(self, index: int) -> float:
        plane, up = self.planes[index], self.up
        steep = abs(plane[2]) > STEEP
        bodies = [self.levelled(each, plane) for each in (self._blobs() if steep else self.objects)]
        bodies = [body for body in bodies if self._clear_of_others(body, plane)]
        return (
            PERSON * any(_stands(body, steep) for body in bodies)
            + TRANSFORM * (up is not None and bool(plane[:3] @ up > AGREES))
            + FURNITURE * (not steep and self._is_furnished(bodies))
            + USUAL_MOUNT * self._usual(index)
        )

    def _clear_of_others(self, body: Body, plane: Array) -> bool:
        """What touches another plane as well may rest on that one."""
        points = self.view.grid.points(self.view.depth, body.cells)
        others = (other for other in self.planes if other is not plane)
        return all((other[:3] @ points).min() + other[3] > 0.2 for other in others)

    def _is_furnished(self, bodies: list[Body]) -> bool:
        """Furniture along a wall spreads one way only. On a floor it spreads both ways, farther
        than a room is high."""
        furniture = [body.cells for body in bodies if _is_furniture(body)]
        if len(furniture) < 2 or sum(map(len, furniture)) < 0.1 * self.view.depth.size:
            return False
        points = self.view.grid.points(self.view.depth, np.concatenate(furniture))
        return bool(np.sqrt(12 * np.linalg.eigvalsh(np.cov(points))[1]) > ROOM_HEIGHT)

    def _usual(self, index: int) -> int:
        """1 if the camera would be upright and not steep; 2 if it would be as a transform has it,
        but for a mistake in the pitch."""
        plane, normal, up = self.planes[index], self.planes[index][:3], self.up
        if up is not None and normal @ (up * (1, 1, -1)) > AGREES:
            return 2
        if up is not None and _is_upright(Turn.upright(up).matrix @ plane):
            return 2
        if not _is_upright(plane):
            return 0
        if up is not None and abs(normal @ up) < 0.17:
            return 0  # a wall, to a camera that is known to be turned
        # To a turned camera, a far wall passes for the floor of an upright one that is very high.
        high = plane[3] > (4.5 if -plane[2] > math.sin(math.radians(15)) else 3)
        return not high or not any(
            other[3] < plane[3] and share > self._shares[index] and abs(other[2]) < STEEP
            for other, share in zip(self.planes, self._shares, strict=True)
        )


def _largest(objects: list[Array]) -> list[Array]:
    return sorted((cells for cells in objects if len(cells) > 40), key=len, reverse=True)[:16]


def _is_upright(plane: Array) -> bool:
    return bool(abs(plane[0]) < MAX_ROLL * -plane[1] and abs(plane[2]) < STEEP)


def _stands(body: Body, steep: bool) -> bool:
    """Whether `body` has the shape of someone who stands on its plane."""
    if not 0.85 < body.top < 2.4 or not 0.05 < body.area < 1.2:
        return False
    left, top, right, bottom = body.box
    rows, columns = body.view.grid.shape
    if min(left, top, columns - right, rows - bottom) < 2:
        return False  # a corner of anything, cut off by the image's edge, can taper like a head
    touches = body.top - body.span < TOUCHES
    if touches and body.top > 1.3 and body.has_shoulders():
        return True
    length, width, _ = body.footprint
    crown = footprint(body.points[:, body.points[2] > 0.91 * body.top])[0]
    if (
        length > 0.45 * body.top
        or not 0.05 < width < 0.5
        or not 0.08 < crown < min(0.3, 0.8 * length)
    ):
        return False
    # From above, the shoulders hide the rest.
    return touches or (steep and body.top > 1.4 and body.span > 0.3 and length < 0.65)


def _is_furniture(body: Body) -> bool:
    """Whether it rests on its plane, is higher than a cupboard is deep, and is no flat wall."""
    if body.top - body.span > TOUCHES or not 0.7 < body.top < 2.4:
        return False
    return bool(np.linalg.eigvalsh(np.cov(body.points))[0] > 0.08**2)
