"""Free space for a camera on a mobile base, which has no empty cell to compare with.

A surface in the base's path is a thing, unless the tracker says that it may be a person, or its
readings leave that in doubt.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from har_nodes.core.frames import Array
from har_nodes.core.transforms import invert, move
from har_nodes.safety.doubts import Doubts
from har_nodes.safety.masks import patches
from har_nodes.safety.regions import Kind, Region, thin
from har_nodes.safety.view import TOO_NEAR, View, tolerance

_OBSTACLE_RANGE = 4.0  # metres within which things are looked for
_STEP = 0.06  # metres above the floor from which something is an obstacle
_CLEARANCE = 0.05  # metres beside and above the robot's volume that belong to its path
_MOST_OBSTACLES = 200  # points in the path that are kept, the nearest first
_OWN_FEET = 0.4  # metres from a person within which a point in the path is theirs
_MOVED = 0.05  # metres that the base must drive to show its direction


class PathAhead:
    """Give it each of one moving camera's views."""

    def __init__(self) -> None:
        self._remembered: Array = np.empty((0, 3))  # obstacles that have dropped beneath the view
        self._doubts = Doubts()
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
        regions = self._doubts(view, floor_depth, raised)
        for region in regions:
            for other in others:
                region.points = region.points[~other.probe(region.points)[1]]
        return [*regions, *self._obstacles(view, raised[::2, ::2], people)]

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
