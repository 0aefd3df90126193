"""A wire fence gives scattered readings as dark clothes do, but it is flat, and it is longer."""

import numpy as np

from har_nodes.core.frames import Array
from har_nodes.core.transforms import invert, move
from har_nodes.safety.regions import thin
from har_nodes.safety.view import View, floor_axes

_LENGTH = 2.0  # metres along the floor, at least
_FLAT = 0.08  # metres by which its readings are off a line
_ON_THE_LINE = 0.35  # share of its readings; the rest land between its wires and the background
_WIDEST_GAP = 0.45  # metres between its readings
_ABOVE_FLOOR = 0.3  # metres
_REMEMBERED = 10.0  # seconds, within which odometry does not drift
_ANGLES = np.radians(np.arange(0, 180, 3))
_NORMALS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)])


class Fences:
    def __init__(self) -> None:
        # The end of a fence is too short to tell, so each is remembered from when it looked long.
        self._seen: list[tuple[float, Array]] = []  # times, and points in the fixed frame

    def include(self, view: View, points: Array) -> bool:
        """Whether these points (n, 3), in the camera's frame, are part of a fence."""
        assert view.floor is not None
        axes, to_camera = floor_axes(view.floor[:3]), invert(view.pose)
        own = points @ axes.T
        self._seen = [each for each in self._seen if view.time - each[0] < _REMEMBERED]
        for _, fence in self._seen:
            offsets = own[:, None] - move(to_camera, fence) @ axes.T
            if np.mean(np.linalg.norm(offsets, axis=2).min(axis=1) < _FLAT) > _ON_THE_LINE:
                return True
        readings = view.points(thin(np.flatnonzero(view.depth), 4000))
        readings = readings[readings @ view.floor[:3] + view.floor[3] > _ABOVE_FLOOR]
        run = _long_run(own, readings @ axes.T)
        if run is not None:
            self._seen.append((view.time, move(view.pose, readings[run])))
        return run is not None


def _long_run(own: Array, readings: Array) -> Array | None:
    """Those `readings` (m, 2) that carry on the line of `own` (n, 2), if there is a long one."""
    # Of the lines in every direction through a few of the points, take the one that fits most.
    centres = thin(own, 15)
    shares = np.mean(np.abs((own - centres[:, None]) @ _NORMALS) < _FLAT, axis=1)
    centre, angle = np.unravel_index(shares.argmax(), shares.shape)
    if shares[centre, angle] < _ON_THE_LINE:
        return None
    x, y = _NORMALS[:, angle]
    across, along = np.array([[x, y], [-y, x]]) @ (readings - centres[centre]).T
    on_line = np.flatnonzero(np.abs(across) < _FLAT)
    on_line = on_line[np.argsort(along[on_line])]
    for run in np.split(on_line, np.flatnonzero(np.diff(along[on_line]) > _WIDEST_GAP) + 1):
        if len(run) and along[run[0]] <= 0 <= along[run[-1]] and np.ptp(along[run]) > _LENGTH:
            return run[np.unique(along[run] // 0.05, return_index=True)[1]]
    return None
