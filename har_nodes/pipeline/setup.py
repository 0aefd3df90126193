"""What a user chooses about a pipeline, and the same choices as the stages take them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from har_nodes.core.errors import InputError
from har_nodes.core.files import read_yaml
from har_nodes.core.names import meant
from har_nodes.core.robot import Robot
from har_nodes.core.settings import Settings, setting
from har_nodes.core.transforms import Transforms
from har_nodes.recognition.method import SKELETONS
from har_nodes.recognition.model import Model, Recipe


@dataclass(frozen=True)
class Setup(Settings):
    """The launch arguments that change what is found in images, so offline commands take them."""

    camera_motion: str = setting(
        "fixed", "Whether the camera rides on a robot.", choices=("fixed", "moving")
    )
    pose: bool = setting(
        True, "Find skeletons in the colour image, unless the camera's driver tracks bodies."
    )
    robot_file: str = setting("", "The robot's volume, speed, stopping time, cameras and adapters.")
    params_file: str = setting("", "A ROS parameter file, which holds the nodes' other settings.")

    def parameters(self, node: str) -> dict[str, Any]:
        """The parameters that this node would get: the file's, and over them those set here."""
        content = read_yaml(Path(self.params_file).expanduser()) if self.params_file else {}
        chosen = {name: getattr(self, name) for name, _ in Setup.specs()}
        changed = {name: value for name, value in chosen.items() if value != getattr(Setup, name)}
        sections = dict(_sections(content, f"{self.params_file}: "))
        for name in sections:
            self._check_section(name, node)
        own = (v for name, v in sections.items() if name.rpartition("/")[2] in (node, "*", "**"))
        return {name: value for values in own for name, value in values.items()} | changed

    def _check_section(self, name: str, node: str) -> None:
        """ROS ignores a section that names no node exactly, and says nothing."""
        if meant(name.rpartition("/")[2], [node]):
            raise InputError(f"{self.params_file}: no node '{name}': did you mean '{node}'?")
        if name.strip("/") == node and getattr(self, "namespace", "/har").strip("/"):
            raise InputError(f"{self.params_file}: '{name}' lacks its namespace; write /**/{node}")


def _sections(
    content: Mapping[str, Any], where: str, above: str = ""
) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """Each node name of a ROS parameter file, with its parameters. Namespaces may be nested."""
    for name, section in content.items():
        if not isinstance(section, Mapping):
            raise InputError(f"{where}'{name}' is not indented under a node's ros__parameters")
        if name == "ros__parameters":
            yield above, section
        else:
            yield from _sections(section, where, f"{above}/{str(name).strip('/')}")


@dataclass(frozen=True)
class Streams:
    """What a camera or a recording gives."""

    depth: bool = False
    color: bool = False
    skeletons: bool = False  # its own, which are used in place of the pose model's


@dataclass(frozen=True)
class Wiring:
    """Everything from which a camera's stages are chosen and built."""

    streams: Streams
    setup: Setup = field(default_factory=Setup)
    input: str = SKELETONS  # what the model takes
    recipe: Recipe | None = None
    model: Model | None = None
    danger_file: Path | str | None = None
    robot: Robot = field(default_factory=Robot)
    transforms: Transforms = field(default_factory=Transforms)
    #: A node's own parameters. They take the place of those in `setup`.
    overrides: Mapping[str, Any] = field(default_factory=dict)
    cameras: int = 1  # in the cell, this one included

    def parameters(self, node: str) -> dict[str, Any]:
        return self.setup.parameters(node) | dict(self.overrides)

    @property
    def needs_pose(self) -> bool:
        wanted = self.input == SKELETONS and self.setup.pose
        return wanted and self.streams.color and not self.streams.skeletons

    @property
    def has_skeletons(self) -> bool:
        return self.streams.skeletons or self.needs_pose

    @property
    def needs_skin_joints(self) -> bool:
        """They cost twice as much as finding people, so a large cell has them only for a purpose:
        for its model, or to show the supervisor bare hands where there is no skeleton."""
        choice = self.parameters("silhouette_tracker").get("skin_joints", "auto")
        if self.input != SKELETONS or choice != "auto":
            return self.input != SKELETONS or choice == "always"
        return self.cameras < 3 or (self.streams.color and not self.has_skeletons)

    @property
    def has_descriptors(self) -> bool:
        """Whether the model gets its input. Depth alone gives a model of skeletons nothing."""
        return self.has_skeletons if self.input == SKELETONS else self.streams.depth
