"""The floor near the robot that no camera sees, by the empty cell that was last confirmed."""

from collections.abc import Iterable

import numpy as np

from har_nodes.core.robot import Robot
from har_nodes.core.transforms import Transforms, move
from har_nodes.drawing.sketch import Mark
from har_nodes.safety.coverage import CELL, Coverage
from har_nodes.safety.empty_cell import EmptyView
from har_nodes.safety.separation import Protection
from har_nodes.safety.settings import SafetySettings
from har_nodes.safety.setup_checks import MAX_HEIGHT_ERROR
from har_nodes.safety.view import View

_COLOR = "#454b57"


def blind_spots(
    empty_views: Iterable[EmptyView], robot: Robot, transforms: Transforms, stamp: int
) -> Mark | None:
    """None unless the robot is described and each camera has a pose. Raises `MissingTransform`."""
    views = []
    for empty in empty_views:
        pose = robot.camera_pose(transforms, empty.frame_id, stamp)
        if pose is None or robot.unset or not empty.depth.any():
            return None
        volume = robot.place(transforms, empty.frame_id, stamp)
        rows, columns = np.nonzero(empty.depth)
        points = move(pose, empty.camera.unproject(columns, rows, empty.depth[rows, columns]))
        # The fixed frame is on the floor, unless it is that of an arm on a table.
        lowest = float(np.percentile(points[:, 2], 5))
        floor = pose[2] - (0, 0, 0, lowest if lowest < -MAX_HEIGHT_ERROR else 0)
        views.append(View(0.0, empty.camera, empty.depth, pose, floor, volume, empty=empty.depth))
    if not views:
        return None
    coverage = Coverage.of(views, Protection.of_anyone(robot.motion, SafetySettings()))
    # A line for each run of blind cells in a row is far less to send than the cells.
    steps = np.diff(coverage.blind().astype(int), axis=1, prepend=0, append=0)
    (rows, first), (_, after) = np.nonzero(steps > 0), np.nonzero(steps < 0)
    x, y = coverage.x[np.column_stack([first, after - 1])], coverage.y[rows, None]
    return Mark(
        "blind_spots", _COLOR, np.stack(np.broadcast_arrays(x, y, 0.0), axis=-1), 1.2 * CELL
    )
