"""Simulated cells whose cameras stand at random around a robot, for testing calibration."""

from dataclasses import replace

import numpy as np

from har_nodes.calibration.footage import FootageCollector
from har_nodes.core.files import resource
from har_nodes.core.frames import SECOND
from har_nodes.core.robot import Motion, Mount, Robot, read_robot
from har_nodes.core.shapes import Shape
from har_nodes.core.transforms import Transforms
from har_nodes.simulation.camera import Sensor
from har_nodes.simulation.cell import SimulatedCell

BASE = (Shape("base_link", (0, 0, 0.3), size=(0.8, 0.6, 0.6)),)


def random_cell(seed, kind="arm", cameras=0):
    """Two to four cameras round an `arm` or a `base`, or one `on board` a base."""
    rng = np.random.default_rng(seed)
    arm = read_robot(resource("config/robots/arm.yaml")).volume
    fixed, mounts = "world" if kind == "arm" else "odom", []
    count = 1 if kind == "on board" else cameras or 2 + seed % 3
    bearings = rng.uniform(0, 360) + np.cumsum(rng.uniform(50, min(360 / count, 180), count))
    for index, bearing in enumerate(bearings):
        far, height = rng.uniform(3.0, 4.2), rng.uniform(1.8, 3.0)
        at = (far * np.cos(np.radians(bearing)), far * np.sin(np.radians(bearing)), height)
        pitch = np.degrees(np.arctan2(height - 0.7, far)) + rng.uniform(-3, 6)
        angles, frame = (
            (rng.uniform(-5, 5), pitch, bearing % 360 - 180 + rng.uniform(-12, 12)),
            fixed,
        )
        if kind == "on board":
            at, frame = rng.uniform((-0.3, -0.25, 0.9), (0.4, 0.25, 1.4)), "base_link"
            angles = rng.uniform((-5, 8, -180), (5, 20, 180))
        pose = (tuple(map(float, each)) for each in (at, angles))
        name = f"camera{index}"
        topic = f"/{name}/depth/image_raw"
        mounts.append(Mount(frame, *pose, f"{name}_optical", name, depth_topic=topic))
    motion = Motion(1.0, 0.3, fixed_frame=fixed)
    return Robot(motion, arm if kind == "arm" else BASE, cameras=tuple(mounts))


def forgetting(robot, known):
    """The same robot file with no pose for any camera but the first `known`."""
    blank = [replace(each, at=(), rpy_degrees=(0, 0, 0)) for each in robot.cameras[known:]]
    return replace(robot, cameras=(*robot.cameras[:known], *blank))


def collect(cell: SimulatedCell, robot: Robot, sensor: Sensor) -> FootageCollector:
    """Film a cell straight into a collector, with no bag in between."""
    transforms: Transforms = robot.transforms()
    collector = FootageCollector(robot, transforms, {each.name: each for each in robot.cameras})
    last = {}
    for mount, frame in cell.frames(sensor):
        stamp, last[mount.name] = last.get(mount.name, frame.stamp), frame.stamp
        for link in cell.robot.links((stamp - cell.scene.origin) / SECOND):
            transforms.fix(*link)  # the collector now turns to this camera's frame before
        collector.add(mount.name, frame)
    return collector
