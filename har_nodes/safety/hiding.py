"""Where someone who has gone out of sight can be: a map of the floor that they could have reached.

The map spreads at walking speed through whatever no camera sees, and loses every cell that a
camera sees to be free. When no room for a person is left, they are not there.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from har_nodes.core.frames import Array
from har_nodes.safety.view import View, floor_axes

CELL = 0.1  # metres
_SIDE = 121  # cells; the map is centred where they were last seen
_PROBE = 0.12  # metres above the floor that must be seen to be free: someone may be lying there
_TRUNKS = np.array([_PROBE, 0.3, 0.6, 1.0])  # metres above the floor, from lying to standing
_STRIDE = 0.3  # metres by which a body may go on past its last visible points
_OUTSIDE = 0.7  # metres for which someone is followed past the edge of the view
_NEAR = 0.4  # metres from the map within which a new track may have come out of it
_LEAST_STEPS = 3  # cells by which it spreads in one update, so about five times a second
_ROOM = np.ones((3, 3), np.uint8)  # the smallest place that can hold a child
_STEPS = (cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)), _ROOM)  # in turn, they make a disc
_INDEX = np.indices((_SIDE, _SIDE)).transpose(1, 2, 0)
_RANGE = np.linalg.norm(_INDEX - _SIDE // 2, axis=2) * CELL  # from the centre


class HidingPlace:
    """All points are in the robot's fixed frame."""

    def __init__(self, points: Array, floor: Array, seen: float, farthest: float) -> None:
        """For someone at `points` at the time `seen`. They are followed for `farthest` metres."""
        self._up = up = floor[:3]
        self._axes = floor_axes(up)
        centre = points.mean(axis=0)
        self._origin = centre - (centre @ up + floor[3] - _PROBE) * up
        self._farthest = farthest
        self._cells = np.zeros((_SIDE, _SIDE), np.uint8)
        self.at_edge = False  # whether they vanished where the view ends
        self.add(points, seen)

    def add(self, points: Array, seen: float) -> None:
        """They were glimpsed again."""
        self._cells[tuple(self._index(points).T)] = 1
        self._updated, self._fresh = seen, True  # it is fresh until its next update

    def update(self, views: Sequence[View], now: float, speed: float) -> bool:
        """Spread, and take in what the cameras show. False if there is no room for them left."""
        steps = int((now - self._updated) * speed / CELL) + self._fresh * round(_STRIDE / CELL)
        if steps < _LEAST_STEPS or not views:
            return True
        steps = min(steps, _SIDE // 2)
        left, top, width, height = cv2.boundingRect(self._cells)
        pad = steps + 2
        window = np.s_[
            max(top - pad, 0) : top + height + pad, max(left - pad, 0) : left + width + pad
        ]
        cells, distance = self._cells[window], _RANGE[window]
        index = _INDEX[window]
        points = self._points(index.reshape(-1, 2))
        in_view, free, solid = np.any([v.probe(points) for v in views], axis=0).reshape(
            3, *cells.shape
        )
        hidden = ~free & ~solid & (in_view | (distance < _OUTSIDE)) & (distance < self._farthest)
        room = cv2.morphologyEx(hidden.view(np.uint8), cv2.MORPH_OPEN, _ROOM, borderValue=0)
        # Legs leave hardly a trace on the floor. Elsewhere they show; inside the robot they do not.
        raised = (points + (_TRUNKS[:, None, None] - _PROBE) * self._up).reshape(-1, 3)
        inside = np.flatnonzero(views[0].in_robot(raised))
        seen = np.any([view.probe(raised[inside])[1] for view in views], axis=0)
        room.flat[inside[~seen] % len(points)] = 1
        # Between their last sighting and this image, they could cross space that is free now.
        open_to_them = (~solid).view(np.uint8) | room if self._fresh else room.copy()
        # Inside the robot they can at any time, since nothing notices them move there.
        open_to_them.flat[inside % len(points)] = 1
        for step in range(steps):
            cells = cv2.dilate(cells, _STEPS[step % 2]) & open_to_them
        if self._fresh:
            self.at_edge = np.count_nonzero(cells.view(bool) & ~in_view) > 2
        self._cells[window] = cells & room
        self._updated, self._fresh = now, False
        return bool(self._cells.any())

    def touches(self, points: Array, now: float, speed: float) -> bool:
        """Whether someone first seen at these points can have come from this place."""
        away = cv2.distanceTransform(1 - self._cells, cv2.DIST_L2, 3) * CELL
        nearest = away[tuple(self._index(points).T)].min()
        return bool(nearest < _NEAR + speed * (now - self._updated))

    def outline(self) -> Array:
        """Points (n, 3) all round the place, at the heights of someone lying and standing."""
        rim = np.argwhere(self._cells > cv2.erode(self._cells, _STEPS[0], borderValue=0))
        inner = np.argwhere(self._cells[::4, ::4]) * 4
        low = self._points(np.concatenate([rim, inner]))
        return np.concatenate([low, low + 0.9 * self._up])

    def _index(self, points: Array) -> Array:
        index = np.rint((points - self._origin) @ self._axes.T / CELL).astype(int) + _SIDE // 2
        return index.clip(0, _SIDE - 1)

    def _points(self, index: Array) -> Array:
        return self._origin + ((index - _SIDE // 2) * CELL) @ self._axes
