"""Free space for a camera on a mobile base, which has no empty cell to compare with.

A surface in the base's path is a thing, unless the tracker says that it may be a person. Missing
readings where the floor must be are doubtful, and so are scattered ones: dark clothes look just so.
"""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from har_nodes.core.frames import Array
from har_nodes.core.transforms import invert, move
from har_nodes.safety.masks import close, grow, patches, without_thin_parts
from har_nodes.safety.regions import Kind, Region, thin
from har_nodes.safety.view import TOO_NEAR, View, tolerance

_RANGE = 5.0  # metres within which the floor must give readings
_OBSTACLE_RANGE = 4.0  # metres within which things are looked for
_STEP = 0.06  # metres above the floor from which something is an obstacle
_CLEARANCE = 0.05  # metres beside and above the robot's volume that belong to its path
_HOLE, _LEGS = 0.03, 0.01  # m² of missing readings that could be a person, and their legs
_SPECKLED = 0.04  # m² of a surface with scattered readings that could be one
_LONGEST = 2.3  # metres; a longer surface of that kind is a mesh fence
_WIDEST = 1.5  # metres; a wider hole is no person standing there, but something nearer the lens
_MOSTLY_LOST = 38  # per cent of the readings around a pixel that lack, if it is part of a hole
_SPECKLED_LOST = 0.33  # share of the readings that a surface with scattered ones lacks, at least
_SMALLEST = 40  # pixels of a hole, or of such a surface
_MOST_OBSTACLES = 200  # points in the path that are kept, the nearest first
_OWN_FEET = 0.4  # metres from a person within which a point in the path is theirs
_MOVED = 0.05  # metres that the base must drive to show its direction


class PathAhead:
    """Give it each of one moving camera's views."""

    def __init__(self) -> None:
        self._remembered: Array = np.empty((0, 3))  # obstacles that have dropped beneath the view
        self._missing: Array | None = None  # in the image before
        self._places: list[Array] = []  # of the robot, where it last moved from and where it is

    def forget(self) -> None:
        self._remembered = np.empty((0, 3))

    def __call__(self, view: View, people: Sequence[Array], others: Sequence[View]) -> list[Region]:
        """`people` are the points of those tracked, who have their own protective distance."""
        if view.floor is None or not len(view.robot.radii):
            return []
        floor_depth = view.floor_depth()
        height = view.heights(floor_depth)
        raised = (view.depth < _OBSTACLE_RANGE) & (height > _STEP + tolerance(view.depth) / 2)
        raised &= view.depth > 0
        regions = [*self._doubtful(view, floor_depth), *_speckled(view, raised)]
        for region in regions:
            for other in others:
                region.points = region.points[~other.probe(region.points)[1]]
        return [*regions, *self._obstacles(view, raised[::2, ::2], people)]

    def _doubtful(self, view: View, floor_depth: Array) -> Iterator[Region]:
        """Whatever is right before the lens, and the holes where the floor must give readings."""
        width = view.camera.width
        if view.lens_is_blocked():
            near = np.flatnonzero((view.depth > 0) & (view.depth < TOO_NEAR))
            yield Region(Kind.LENS, move(view.pose, view.points(thin(near, 100))))
        # Dark clothes may return some readings, so what counts is the share that is missing.
        lost = cv2.blur((view.depth == 0).view(np.uint8) * 100, (5, 5)) > _MOSTLY_LOST
        missing = lost & (floor_depth < _RANGE) & (floor_depth > TOO_NEAR)
        before, self._missing = self._missing, missing
        if before is not None and before.shape == missing.shape:
            missing = missing & grow(before, 1)
        else:
            missing = missing.copy()
        border = width // 25  # depth cameras leave a strip at the edge empty
        missing[:, :border] = missing[:, -border:] = missing[:border] = missing[-border:] = False
        for pixels in patches(missing, _SMALLEST):
            pixels = pixels[~view.on_robot(pixels)]
            if not len(pixels):
                continue
            # Whatever it is stands on the floor at its lowest pixel, or goes on past the image.
            foot = pixels[floor_depth.take(pixels).argmin()]
            depth = float(floor_depth.take(foot))
            # A hole that runs up to the last of the floor may be the legs of someone taller.
            goes_on = floor_depth.take(pixels).max() > 0.8 * _RANGE
            if view.area(len(pixels), depth) < (_LEGS if goes_on else _HOLE):
                continue
            cut_off = depth < 1.05 * floor_depth[border:-border, foot % width].min()
            if cut_off or np.ptp(pixels % width) * depth / view.camera.fx > _WIDEST:
                depth = TOO_NEAR
            points = move(view.pose, view.points(thin(pixels, 100), depth))
            yield Region(Kind.NO_DEPTH, points, pixels)

    def _obstacles(self, view: View, raised: Array, people: Sequence[Array]) -> Iterator[Region]:
        """`raised` has every other pixel, and is true where something stands on the floor."""
        pixels = np.concatenate([[], *patches(raised.copy(), 4)]).astype(int)
        rows, columns = np.divmod(pixels, raised.shape[1])
        seen = view.points(2 * (rows * view.camera.width + columns))
        _, inside, distance = view.locate(self._remembered)
        unseen = move(invert(view.pose), self._remembered[~inside | (distance < TOO_NEAR)])
        points = np.concatenate([seen, unseen])

        axes = self._axes(view)
        low, high = view.robot.extent(axes)
        ahead, aside, up = axes @ points.T
        within = (aside > low[1] - _CLEARANCE) & (aside < high[1] + _CLEARANCE)
        chosen = np.flatnonzero(within & (up < high[2] + _CLEARANCE) & (ahead > high[0]))
        chosen = chosen[np.argsort(ahead[chosen])[:_MOST_OBSTACLES]]
        chosen = chosen[~view.robot.contains(points[chosen], _CLEARANCE)]
        found = move(view.pose, points[chosen])
        for person in people:  # they move on, so their feet must not be remembered as a thing
            gaps = np.linalg.norm(found[:, None] - thin(person, 30), axis=2)
            found = found[gaps.min(axis=1) > _OWN_FEET]
        self._remembered = found
        yield Region(Kind.THING, found)

    def _axes(self, view: View) -> Array:
        """Rows (3, 3): the direction of travel, left and up, in the camera's frame.

        Until the base has moved, it is taken to be about to drive where the camera looks.
        """
        assert view.floor is not None
        up, place = view.floor[:3], move(view.pose, view.robot.poses[0, :3, 3])
        if not self._places or np.linalg.norm(place - self._places[-1]) > _MOVED:
            self._places = [*self._places[-1:], place]
        ahead = np.array([0.0, -0.01, 1.0])  # a little up, for a camera that looks straight down
        if len(self._places) == 2:
            ahead = (self._places[1] - self._places[0]) @ view.pose[:3, :3]
        ahead = ahead - (ahead @ up) * up
        ahead /= np.linalg.norm(ahead) + 1e-9
        return np.array([ahead, np.cross(up, ahead), up])


def _speckled(view: View, raised: Array) -> Iterator[Region]:
    """Surfaces that give only scattered readings, which the tracker cannot join into a body."""
    scraps = raised & ~grow(without_thin_parts(view.depth > 0, 5), 1)
    for pixels in patches(without_thin_parts(close(scraps, 7), 5), _SMALLEST):
        measured = pixels[scraps.take(pixels)]
        measured = measured[~view.on_robot(measured)]
        # Surfaces that are seen from the side lose some readings too, but not a third of them.
        if len(measured) < 10 or np.mean(view.depth.take(pixels) == 0) < _SPECKLED_LOST:
            continue
        points = view.points(thin(measured, 100))
        large = view.area(len(pixels), float(np.median(points[:, 2]))) > _SPECKLED
        if large and np.ptp(points[:, :2], axis=0).max() < _LONGEST:
            yield Region(Kind.SURFACE, move(view.pose, points), pixels)
