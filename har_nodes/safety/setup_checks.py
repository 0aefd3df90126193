"""Whether the robot file fits what a camera sees. Each check gives the problem, or nothing."""

import math

import numpy as np

from har_nodes.core.frames import Array
from har_nodes.core.shapes import Volume
from har_nodes.safety.view import ALWAYS_IN_RANGE, View

MAX_TILT_ERROR = 6.0  # degrees
MAX_HEIGHT_ERROR = 0.3  # metres
MAX_ROBOT_DISTANCE = 30.0  # metres from a camera
MAX_ROBOT_SHARE = 0.5  # of a camera's readings
_LEAST_FLOOR = 0.05  # share of the image that must be near floor for its readings to be judged
_MOST_LOST = 0.4  # share of that floor which may give no reading
_ON_THE_FLOOR = ("world", "map", "odom", "base_footprint")  # frames whose z is 0 there


def check_pose(floor: Array | None, pose: Array | None, fixed_frame: str, robot: Volume) -> str:
    """Compare the measured `floor` with the camera's `pose` in an upright `fixed_frame`.

    `floor` and `robot` are in the camera's frame. Either of the first two may be unknown.
    """
    if floor is None and pose is None:
        return (
            "it sees no floor and has no transform, so falls would go unseen; aim it at the floor, "
            "or give its pose in the robot file"
        )
    if floor is None or pose is None:
        return ""
    angle = math.degrees(math.acos(np.clip(floor[:3] @ pose[2, :3], -1, 1)))
    if angle > MAX_TILT_ERROR:
        pitch = math.degrees(math.asin(np.clip(-floor[2], -1, 1)))
        return (
            f"its pose is {angle:.0f}° off the floor that it sees, by which it looks {pitch:.0f}° "
            f"down; check rpy_degrees, and that the z of '{fixed_frame}' points up"
        )
    level = float(pose[2, 3] - floor[3])  # of the floor, in the fixed frame
    lowest = robot.extent(floor[None, :3])[0][0] + floor[3] if len(robot.radii) else math.inf
    # An arm's own frame may be on a table, which shows if its volume goes on down to the floor.
    raised = fixed_frame not in _ON_THE_FLOOR or abs(lowest) < MAX_HEIGHT_ERROR
    if level > MAX_HEIGHT_ERROR or (level < -MAX_HEIGHT_ERROR and not raised):
        return (
            f"it is {floor[3]:.2f} m above the floor that it sees, but {pose[2, 3]:.2f} m above "
            f"'{fixed_frame}'; check its height or, for an arm on a table, add the table's volume"
        )
    return ""


def check_volume(view: View) -> str:
    """The robot must be in this cell. What is inside it is not watched, so it must not fill it."""
    away = float(view.robot.distance(np.zeros(3)))
    if MAX_ROBOT_DISTANCE < away < math.inf:
        return f"the robot is {away:.0f} m from it; check the units of each `at`"
    pixels = np.flatnonzero(view.depth)[::23]  # a sample, at a step that keeps off any one column
    share = float(view.on_robot(pixels).mean()) if len(pixels) else 0.0
    if share > MAX_ROBOT_SHARE:
        return f"the robot's volume covers {share:.0%} of what it sees; check the volume's units"
    return ""


def check_sight(view: View) -> str:
    """Whether a fixed camera is too badly covered for its blind spots to be accepted."""
    if view.lens_is_blocked():
        return "something is right in front of its lens"
    if view.floor is None:
        return ""
    expected = view.floor_depth() < ALWAYS_IN_RANGE
    if expected.mean() > _LEAST_FLOOR:
        share = float((view.depth[expected] == 0).mean())
        if share > _MOST_LOST:
            return f"it gets no depth from {share:.0%} of the floor near it; is its lens covered?"
    return ""
