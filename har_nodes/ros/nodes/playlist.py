"""What `replay` sends, and when: a recording as a stream of cues."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import partial
from typing import Any

from rclpy.duration import Duration
from rclpy.qos import DurabilityPolicy, QoSProfile

from har_nodes.camera.topics import CAMERA_INFO, COMPRESSED_IMAGE, IMAGE, MARKER_ARRAY
from har_nodes.core.observation import Observation
from har_nodes.offline.recording import RecordedTransforms, Recording
from har_nodes.pipeline.cell import prefix
from har_nodes.recordings.robot_bags import TRANSFORMS
from har_nodes.ros.runtime.node import HarNode, Output
from har_nodes.ros.runtime.tf import TF_TOPIC
from har_nodes.ros.topics.base import RAW_SKELETONS, message_type, new
from har_nodes.ros.topics.rgbd import RgbdOutput
from har_nodes.ros.topics.silhouettes import SILHOUETTES
from har_nodes.skeleton.body_ids import BodyIds

_IMAGES = (IMAGE, COMPRESSED_IMAGE)
#: All that is ever played as recorded. A bag's commands, such as /cmd_vel, never are.
_CAMERA = (*_IMAGES, CAMERA_INFO, MARKER_ARRAY)


@dataclass(frozen=True)
class Cue:
    time: int | None  # None for at once
    send: Callable[[int], object]  # takes the stamp that a frame is to have
    frame: bool = False  # it is an image or a set of skeletons, not a transform or camera info
    labelled: bool = False  # labels with this stamp will follow
    camera: str = ""


class Playlist:
    """Iterate over it to play the recording once."""

    def __init__(self, node: HarNode, recording: Recording, decode: bool) -> None:
        self._recording = recording
        self.images = any(camera.streams.depth for camera in recording.cameras.values())
        self._as_recorded = self.images and not decode
        self._outputs: dict[tuple[str, str], Output] = {}
        self._ids = {name: BodyIds() for name in recording.cameras}
        decoded = {} if self._as_recorded else recording.cameras
        for name, camera in decoded.items():
            if camera.streams.depth:
                self._outputs[name, "rgbd"] = RgbdOutput(node, prefix(name))
            if camera.streams.skeletons:
                topic = prefix(name) + RAW_SKELETONS.topic
                self._outputs[name, "bodies"] = node.advertise(RAW_SKELETONS, topic)
            if camera.streams.depth and camera.streams.skeletons:
                topic = prefix(name) + SILHOUETTES.topic
                node.listen(SILHOUETTES, self._ids[name].observe, topic, optional=True)
        self._publishers: dict[str, Any] = {}
        # Nodes in this process get transforms directly, so each has them before the next frame.
        self._local_transforms = node.host.offer(node.resolve_topic_name(TF_TOPIC))
        if bag := recording.bag:
            for name in bag.of_type(TRANSFORMS, *(_CAMERA if self._as_recorded else ())):
                kind = message_type(bag.topics[name].type)
                self._publishers[name] = node.create_publisher(kind, name, _qos(name))

    @property
    def heard(self) -> bool:
        if self._as_recorded:
            cameras = (each for name, each in self._publishers.items() if "/tf" not in name)
            return any(each.get_subscription_count() for each in cameras)
        return any(output.heard for output in self._outputs.values())

    def flush(self) -> None:
        """Let the last messages arrive before the process ends."""
        ours = (each.publisher for each in self._outputs.values())
        for publisher in [*ours, *self._publishers.values()]:
            publisher.wait_for_all_acked(Duration(seconds=1))

    def __iter__(self) -> Iterator[Cue]:
        if self._as_recorded and (bag := self._recording.bag):
            for name, time, message in bag.messages(self._publishers):
                send = partial(self._publish, name, message)
                yield Cue(time, send, frame=bag.topics[name].type in _IMAGES)
            return
        for event in self._recording.events():
            if isinstance(event, RecordedTransforms):
                yield Cue(None, partial(self._send_transforms, event))
                continue
            has_skeletons = self._recording.cameras[event.camera].streams.skeletons
            labelled = event.bodies is not None or not has_skeletons
            send = partial(self._send, event)
            yield Cue(event.stamp, send, frame=True, labelled=labelled, camera=event.camera)

    def _send(self, event: Observation, stamp: int) -> None:
        if event.bodies is not None:
            frame = self._ids[event.camera](replace(event.bodies, stamp=stamp))
            self._outputs[event.camera, "bodies"](frame)
        elif event.rgbd is not None:
            self._outputs[event.camera, "rgbd"](replace(event.rgbd, stamp=stamp))

    def _send_transforms(self, event: RecordedTransforms, stamp: int) -> None:
        for listener in self._local_transforms:
            listener((event.static, event.message))
        if event.static or self._publishers[event.topic].get_subscription_count():
            self._publish(event.topic, event.message, stamp)

    def _publish(self, topic: str, message: Any, _stamp: int) -> None:
        self._publishers[topic].publish(_to_rclpy(message))


def _qos(topic: str) -> QoSProfile:
    if topic.endswith("tf_static"):
        return QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    return QoSProfile(depth=1000 if topic.endswith("/tf") else 10)


def _to_rclpy(value: Any) -> Any:
    """A bag's message as rclpy's, whichever ROS recorded it: ROS 1 has `K` for `k`, and `seq`."""
    if isinstance(value, list):
        return [_to_rclpy(each) for each in value]
    if not is_dataclass(value):
        return value
    name = value.__msgtype__  # type: ignore[union-attr]
    known = message_type(name).get_fields_and_field_types()
    recorded = {each.name.lower(): getattr(value, each.name) for each in fields(value)}
    return new(name, **{key: _to_rclpy(recorded[key]) for key in known if key in recorded})
