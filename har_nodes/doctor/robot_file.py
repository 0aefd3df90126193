"""The supervisor's own checks of a robot file against a camera's view, made ahead of time."""

import numpy as np

from har_nodes.core.frames import Array, RgbdFrame
from har_nodes.core.robot import Robot
from har_nodes.core.transforms import MissingTransform, Transforms
from har_nodes.doctor.findings import Findings
from har_nodes.safety.setup_checks import check_pose, check_volume
from har_nodes.safety.view import View


class RobotFileCheck:
    """Keeps the latest frame in which the robot could be placed."""

    def __init__(self, robot: Robot, transforms: Transforms) -> None:
        self._robot, self._transforms = robot, transforms
        self._view: View | None = None
        self._fixed_frame, self._is_upright, self._missing = "", False, ""

    def add(self, frame: RgbdFrame) -> None:
        robot, transforms, camera = self._robot, self._transforms, frame.frame_id
        if not (robot.volume or robot.urdf_topic):
            return
        try:
            self._fixed_frame = robot.fixed_frame(transforms, camera)
            pose = transforms.lookup(self._fixed_frame, camera, frame.stamp)
            volume = robot.place(transforms, camera, frame.stamp)
            self._is_upright = robot.camera_pose(transforms, camera, frame.stamp) is not None
        except MissingTransform as error:
            self._missing = str(error)
            return
        metres = frame.depth * np.float32(0.001)
        self._view = View(0.0, frame.camera, metres, pose, None, volume)

    def describe(self, floor: Array | None, report: Findings) -> None:
        """`floor` is the one that is seen, or None if the pose needs no further check."""
        view = self._view
        if view is None:
            if self._missing:
                report.warnings.append(f"the robot's volume is not checked: {self._missing}")
            return
        problem = check_volume(view)
        if not problem and floor is not None and self._is_upright:
            problem = check_pose(floor, view.pose, self._fixed_frame, view.robot)
        if problem:
            report.problems.append(f"the supervisor would refuse this camera: {problem}")
