"""The camera's own motion, from its pose in the fixed frame, and what has moved apart from it."""

import math
from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from har_nodes.core.frames import SECOND, Array
from har_nodes.vision.silhouettes.bodies import SampledDepth
from har_nodes.vision.silhouettes.floor import floor_depth
from har_nodes.vision.silhouettes.grid import FAR

LOOK_BACK = (0.4, 1.0)  # seconds: the least and the most age of the image that is compared with
MAX_TURN = math.radians(15)  # between the two; in a faster turn, a late pose would move the room
MAX_TRAVEL = 2.0  # metres between the two; more is a jump of the odometry
MARGIN = 0.2  # metres by which a point must be inside space that was free, and 5% of its range
LOW = 0.15  # metres above the floor, below which a pitching base would move the floor itself
_SLACK = np.ones((7, 7), np.uint8)  # cells by which the two images may be out of line


class _Sighting(NamedTuple):
    view: SampledDepth
    stamp: int
    pose: Array

    @property
    def floor_frame(self) -> tuple[complex, complex]:
        """The direction of `across` and the camera's place, on the fixed frame's floor."""
        across = complex(*self.pose[:2, :3] @ self.view.level[0, :3])
        return across / abs(across) if across else 1, complex(*self.pose[:2, 3])


class EgoMotion:
    """The last few images with their poses. With no pose, nothing is known to move."""

    def __init__(self) -> None:
        self._recent: deque[_Sighting] = deque(maxlen=64)

    def advance(
        self, view: SampledDepth, stamp: int, pose: Array | None
    ) -> tuple[complex, complex]:
        """Take the next image. A place in the last one is at `turn * place + shift` in this."""
        recent = self._recent
        if recent and stamp <= recent[-1].stamp:
            recent.clear()
        if pose is None or not np.isfinite(pose).all():
            recent.clear()
            return 1, 0
        now = _Sighting(view, stamp, pose.copy())
        (was_across, was_at), (across, at) = (recent or [now])[-1].floor_frame, now.floor_frame
        recent.append(now)
        while len(recent) > 1 and stamp - recent[1].stamp >= LOOK_BACK[0] * SECOND:
            recent.popleft()
        if abs(at - was_at) > MAX_TRAVEL:
            return 1, 0
        return was_across / across, (was_at - at) / across

    def carried(self, values: Array) -> Array:
        """`values` (rows, columns) of the image before the newest, each at the cell that now shows
        its surface. They are NaN for a surface that is new in view, or has moved."""
        if len(self._recent) < 2:
            return np.full_like(values, np.nan)
        before = self._recent[-2]
        columns, rows, z = _as_seen_from(before, self._recent[-1])
        depth, values = (
            cv2.remap(image, columns, rows, cv2.INTER_NEAREST)
            for image in (before.view.depth, values)
        )
        values[(depth == 0) | (np.abs(depth - z) > 0.03 + 0.02 * z)] = np.nan
        return values

    def moved(self, view: SampledDepth) -> Array:
        """The cells (rows, columns) of the newest image that lie in space which an earlier one
        showed to be free."""
        nothing = np.zeros(view.grid.shape, bool)
        if not self._recent:
            return nothing
        before, now = self._recent[0], self._recent[-1]
        if (
            not LOOK_BACK[0] <= (now.stamp - before.stamp) / SECOND <= LOOK_BACK[1]
            or np.sum(before.pose[:3, :3] * now.pose[:3, :3]) < 1 + 2 * math.cos(MAX_TURN)
            or math.dist(before.pose[:3, 3], now.pose[:3, 3]) > MAX_TRAVEL
        ):
            return nothing
        columns, rows, z = _as_seen_from(before, now)
        seen = before.view.depth
        free = cv2.erode(np.where(seen > 0, seen, np.float32(FAR)), _SLACK) * (seen > 0)
        free = cv2.remap(free, columns, rows, cv2.INTER_NEAREST)
        raised = view.depth < floor_depth(view.grid, view.floor, LOW)
        return raised & (view.depth > 0) & (1.05 * z + MARGIN < free)


def _as_seen_from(before: _Sighting, now: _Sighting) -> tuple[Array, Array, Array]:
    """The column, row and depth that each cell's point had in an earlier image, if it is still."""
    grid = now.view.grid
    turn = before.pose[:3, :3].T
    shift = turn @ (now.pose[:3, 3:] - before.pose[:3, 3:])
    points = (turn @ now.pose[:3, :3]).astype(np.float32) @ (grid.rays * now.view.depth.ravel())
    x, y, z = (points + shift.astype(np.float32)).reshape(3, *grid.shape)
    z, camera, first = np.maximum(z, np.float32(0.01)), grid.camera, grid.step // 2
    lens = np.array([camera.fx, camera.fy, camera.cx - first, camera.cy - first]) / grid.step
    fx, fy, cx, cy = lens.astype(np.float32)
    return x / z * fx + cx, y / z * fy + cy, z
