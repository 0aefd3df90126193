"""`har simulate --robot-file`: a simulated cell as a bag."""

from pathlib import Path

from har_nodes.camera.presets import preset_of
from har_nodes.camera.topics import DEPTH, base_topic
from har_nodes.core.errors import InputError
from har_nodes.core.frames import SECOND
from har_nodes.core.progress import progress
from har_nodes.core.robot import Mount
from har_nodes.recordings.bags import write_bag
from har_nodes.recordings.rgbd_bags import add_rgbd
from har_nodes.recordings.robot_bags import add_transforms
from har_nodes.simulation.camera import Sensor
from har_nodes.simulation.cell import SimulatedCell

_TF_PERIOD = SECOND // 30


def write_cell(path: Path, cell: SimulatedCell, sensor: Sensor) -> None:
    topics = {mount.camera: _topics(mount) for mount in cell.mounts}
    if len({each[DEPTH] for each in topics.values()}) < len(topics):
        raise InputError("each camera in the robot file needs a depth_topic of its own")
    total = round(cell.scene.duration * sensor.rate * len(topics))
    origin = due = cell.scene.origin
    with write_bag(path) as bag:
        for mount, frame in progress(cell.frames(sensor), path.name, "frame", total):
            while due < frame.stamp + _TF_PERIOD:
                add_transforms(bag, due, cell.robot.links((due - origin) / SECOND))
                due += _TF_PERIOD
            add_rgbd(bag, frame, topics[mount.camera])


def _topics(mount: Mount) -> dict[str, str]:
    """By role."""
    if base_topic(mount.depth_topic) != mount.depth_topic:
        raise InputError(f"simulated depth is raw, so it cannot go on {mount.depth_topic}")
    return preset_of(mount).topics
