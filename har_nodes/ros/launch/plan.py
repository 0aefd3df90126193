"""Which nodes to start for a pipeline. The launch files, `har run` and the tests all read this."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from har_nodes.camera.presets import depth_unit_setting, load_preset, preset_of
from har_nodes.core.errors import InputError
from har_nodes.core.files import read_yaml
from har_nodes.core.robot import read_robot
from har_nodes.core.settings import Settings, setting
from har_nodes.incidents.settings import RECORDER
from har_nodes.offline import ReadOptions, Recording
from har_nodes.pipeline.camera import BRIDGE, CLASSIFIER, POSE, SUPERVISOR, TRACKER, stages_for
from har_nodes.pipeline.cell import labels_for, sources_for
from har_nodes.pipeline.setup import Setup, Streams, Wiring
from har_nodes.recognition.method import SKELETONS
from har_nodes.recognition.model import load_model
from har_nodes.recordings.bag_topics import BagTopics
from har_nodes.safety.rules.rulebook import Rulebook

REPLAY, VISUALIZER = "replay", "visualizer"
#: The launch arguments that each node takes as parameters.
_SHARED = {
    BRIDGE: ("depth_unit",),
    TRACKER: ("camera_motion", "robot_file"),
    POSE: ("robot_file",),
    CLASSIFIER: ("model", "danger_file"),
    SUPERVISOR: ("camera_motion", "robot_file", "ros4hri"),
    VISUALIZER: ("robot_file",),
    RECORDER: ("camera_motion", "robot_file", "params_file"),
}


@dataclass(frozen=True)
class Pipeline(Setup):
    """These are the launch files' arguments and the options of `har run`."""

    namespace: str = setting("/har", "Where the nodes and topics go.")
    model: str = setting("", "A model from `har train`; empty is the starter.")
    danger_file: str = setting("", "Danger levels that override the model's.")
    camera: str = setting(
        "",
        "A camera preset, such as realsense, or a preset's file. Empty takes the robot file's "
        "cameras or, if none of those names a preset or a topic, reads skeletons/raw.",
    )
    depth_unit: float = depth_unit_setting()
    supervisor: bool = setting(True, "Run the safety supervisor. Several cameras share one.")
    incidents: bool = setting(True, "Keep an event log and incidents. A replay never does.")
    visualizer: bool = setting(False, "Publish markers and an overlay image.")
    ros4hri: bool = setting(False, "Publish people as ROS4HRI bodies, with frames on /tf.")
    remappings: str = setting("", "Topics to rename in every node, as from:=to, space-separated.")
    use_sim_time: bool = setting(False, "Follow /clock.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not re.fullmatch(r"/|(/[A-Za-z_]\w*)+", self.root, re.ASCII):
            raise InputError(f"namespace '{self.namespace}' is not a ROS name, such as /cell/left")
        for rule in self.remappings.split():
            if not re.fullmatch(r"\S+:=\S+", rule):
                raise InputError(f"remappings: '{rule}' is not of the form from:=to")

    @property
    def root(self) -> str:
        return "/" + self.namespace.strip("/")

    def ros_arguments(self, camera: str = "") -> list[str]:
        """The start of the command line of a node of the cell, or of one of several cameras."""
        namespace = f"{self.root.rstrip('/')}/{camera}" if camera else self.root
        arguments = ["--ros-args", "-r", f"__ns:={namespace}"]
        for rule in self.remappings.split():
            arguments += ["-r", rule]
        if self.params_file:
            read_yaml(Path(self.params_file))  # rclpy's own errors name neither line nor cause
            arguments += ["--params-file", self.params_file]
        return arguments


@dataclass(frozen=True)
class Playback(Settings):
    """How a recording is played."""

    rate: float = setting(
        1.0, "Speed, as a multiple of real time; 0 is as fast as the nodes go.", (0, 1000)
    )
    loop: bool = setting(False, "Start again at the end.")
    lock_step: bool = setting(True, "Wait for each frame's labels, so that none is dropped.")
    clock: bool = setting(False, "Publish the recording's time on /clock.")
    empty_at: float = setting(
        -1.0, "Seconds into the recording at which the cell is confirmed empty; -1 is never."
    )


@dataclass(frozen=True)
class NodeSpec:
    executable: str
    parameters: dict[str, Any] = field(default_factory=dict)
    camera: str = ""  # its name, which is also its namespace, in a cell that has several

    @property
    def name(self) -> str:
        """Unique in a plan, such as `left/pose_estimator`."""
        return f"{self.camera}/{self.executable}".lstrip("/")

    def ros_arguments(self) -> list[str]:
        """Its parameters, to follow the pipeline's arguments."""
        arguments = []
        for name, value in self.parameters.items():
            arguments += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
        return arguments


def live(pipeline: Pipeline) -> list[NodeSpec]:
    """The nodes for running camera drivers or, with no camera, for skeletons/raw."""
    mounts = read_robot(pipeline.robot_file).sourced_cameras
    if not (pipeline.camera or mounts):
        return _downstream(pipeline, {"": Streams(skeletons=True)})

    bridges, cameras = [], {}
    for name in mounts or [""]:
        preset, topics = pipeline.camera, {}
        if mount := mounts.get(name):
            preset, roles = mount.preset or preset, preset_of(mount, preset).topics
            topics = {"depth_topic": mount.depth_topic, "color_topic": mount.color_topic}
            if "color" not in roles:
                topics["color_topic"] = "none"
        else:
            roles = load_preset(preset).topics
        topics = {role: topic for role, topic in topics.items() if topic}
        cameras[name] = Streams("depth" in roles, "color" in roles, "body" in roles)
        bridges.append(_spec(BRIDGE, pipeline, name, camera=preset or "generic", **topics))
    return [*bridges, *_downstream(pipeline, cameras)]


def replayed(
    pipeline: Pipeline, path: Path, playback: Playback, topics: BagTopics | None = None
) -> list[NodeSpec]:
    """The nodes for a recording, `replay` first. They include no robot adapter."""
    chosen = vars(topics) if topics else {}
    with Recording(path, ReadOptions.among(vars(pipeline) | chosen)) as recording:
        cameras = {name: camera.streams for name, camera in recording.cameras.items()}
    nodes = _downstream(replace(pipeline, incidents=False), cameras)
    for node in nodes:
        if node.executable == POSE and playback.lock_step:
            node.parameters["budget"] = 0.0  # there is time for everyone, as there is offline
        if node.executable == SUPERVISOR:
            node.parameters.update(adapters=False, replay=True, empty_at=playback.empty_at)
    parameters = {
        **vars(playback),
        **chosen,
        "clock": playback.clock or pipeline.use_sim_time,
        "recording": str(path),
        "robot_file": pipeline.robot_file,
        "decode": True,
        "wait_for": [node.name for node in nodes if node.executable != VISUALIZER],
    }
    return [NodeSpec(REPLAY, parameters), *nodes]


def _downstream(pipeline: Pipeline, cameras: Mapping[str, Streams]) -> list[NodeSpec]:
    """The nodes after the cameras' bridges: those that have a share in a chain, and the cell's."""
    # The model is loaded here too, so that a bad file ends the launch and not just one node.
    model = load_model(pipeline.model or pipeline.parameters(CLASSIFIER).get("model"))
    takes = model.recipe.input
    if takes != SKELETONS and not all(streams.depth for streams in cameras.values()):
        raise InputError(f"{pipeline.model} takes silhouettes, which need a depth camera or bag")
    wirings = {
        name: Wiring(streams, pipeline, takes, cameras=len(cameras))
        for name, streams in cameras.items()
    }
    nodes = []
    for name, wiring in wirings.items():
        for node in dict.fromkeys(stage.node for stage in stages_for(wiring)):
            if node == CLASSIFIER:
                nodes.append(_spec(node, pipeline, name, need_descriptors=wiring.has_descriptors))
            elif node == TRACKER and not wiring.needs_skin_joints:
                nodes.append(_spec(node, pipeline, name, skin_joints="never"))
            elif node != BRIDGE:
                nodes.append(_spec(node, pipeline, name))
    if pipeline.supervisor:
        nodes.append(_spec(SUPERVISOR, pipeline, "", sources=sources_for(wirings)))
        rulebook = Rulebook.of(read_robot(pipeline.robot_file), pipeline.robot_file)
        if rulebook.names_labels:
            nodes[-1].parameters["labels"] = labels = labels_for(model, wirings)
            rulebook.check_labels(labels)
    if pipeline.supervisor and pipeline.incidents:
        nodes.append(_spec(RECORDER, pipeline, "", sources=sources_for(wirings)))
    if pipeline.visualizer:
        decision = {"safety_topic": f"{pipeline.root.rstrip('/')}/safety/state"}
        nodes += [_spec(VISUALIZER, pipeline, name, **decision) for name in cameras]
    return nodes


def _spec(executable: str, pipeline: Pipeline, camera: str, /, **parameters: Any) -> NodeSpec:
    """A node with its share of the launch arguments. Those left alone are the parameter file's."""
    given = {key: getattr(pipeline, key) for key in (*_SHARED.get(executable, ()), "use_sim_time")}
    changed = {key: value for key, value in given.items() if value != getattr(Pipeline, key)}
    return NodeSpec(executable, changed | parameters, camera)
