"""The files that a cell runs with, as an incident keeps them.

They are read when the cell starts, since someone may edit them while it runs.
"""

from dataclasses import asdict
from pathlib import Path

import yaml

from har_nodes.core.robot import Robot, read_robot
from har_nodes.incidents.store import DANGER_FILE, MODEL, PARAMETERS, ROBOT_FILE
from har_nodes.pipeline.camera import SUPERVISOR, TRACKER
from har_nodes.pipeline.setup import Setup
from har_nodes.recognition.model import STARTER

#: Parameters that name this machine's files, or that say how one run began.
_NOT_FOR_A_REPLAY = {
    *("robot_file", "params_file", "model", "danger_file", "background_file", "state_dir"),
    *("start_latched", "empty_at", "pose"),
}


def topic(camera: str, name: str) -> str:
    """A topic of an incident's recording."""
    return "/".join(filter(None, ("/har", camera, name)))


def model_files(model: Path | str, danger_file: Path | str) -> dict[str, bytes]:
    """The contents of the model and of the danger file, by their names in an incident's folder."""
    paths = {MODEL: model or STARTER, DANGER_FILE: danger_file}
    return {name: Path(path).expanduser().read_bytes() for name, path in paths.items() if path}


class SetupFiles:
    """The robot file and the parameters.

    If the robot's URDF comes on a topic, have `robot` described, and ask for the `contents` again.
    """

    def __init__(self, setup: Setup) -> None:
        parameters = {node: setup.parameters(node) for node in (TRACKER, SUPERVISOR)}
        sections = {
            f"/**/{node}": {
                "ros__parameters": {k: v for k, v in values.items() if k not in _NOT_FOR_A_REPLAY}
            }
            for node, values in parameters.items()
        }
        self._as_read = {PARAMETERS: yaml.safe_dump(sections).encode()}
        robot_file = parameters[SUPERVISOR].get("robot_file", "")
        self.robot = read_robot(robot_file)
        if robot_file:
            self._as_read[ROBOT_FILE] = Path(robot_file).expanduser().read_bytes()

    def contents(self) -> dict[str, bytes]:
        """By their names in an incident's folder."""
        files = dict(self._as_read)
        if ROBOT_FILE in files:
            files[ROBOT_FILE] = _self_contained(files[ROBOT_FILE], self.robot)
        return files


def _self_contained(robot_file: bytes, robot: Robot) -> bytes:
    """The robot file, rewritten where it points to something that an incident does not hold.

    A URDF gives way to its shapes, and a driver's topics to those of the incident's recording.
    """
    content = yaml.safe_load(robot_file) or {}
    names = {mount.camera: name for name, mount in robot.sourced_cameras.items()}
    has_urdf_shapes = content.get("urdf") and not robot.awaited
    if not (names or has_urdf_shapes):
        return robot_file  # with its comments
    if has_urdf_shapes:
        del content["urdf"]
        content["volume"] = [asdict(each) | {"radius": float(each.radius)} for each in robot.volume]
    for entry in content.get("cameras") or ():
        if (name := names.get(entry["camera"])) is not None:
            entry.pop("preset", None)
            entry.pop("color_topic", None)  # the recorded skeletons stand for it
            entry["depth_topic"] = topic(name, "depth/image")
    return yaml.safe_dump(content, sort_keys=False, default_flow_style=None).encode()
