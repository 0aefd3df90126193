"""The doctor's look at the running graph. It only listens."""

import time
from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions

from har_nodes.camera.presets import best_preset, load_preset
from har_nodes.camera.topics import (
    BODY,
    CAMERA_INFO,
    COLOR,
    COLOR_INFO,
    COMPRESSED_IMAGE,
    DEPTH,
    DEPTH_INFO,
    IMAGE,
    MARKER_ARRAY,
    base_topic,
)
from har_nodes.core.named_files import shipped
from har_nodes.doctor.examination import Examination
from har_nodes.doctor.findings import Findings
from har_nodes.doctor.mounting import Mounting
from har_nodes.messages.frames import SKELETON_ARRAY
from har_nodes.recordings.bag_topics import BagTopics, find_images, pick
from har_nodes.ros.runtime.camera_input import Feed, transport
from har_nodes.ros.runtime.fastdds import receive_images_over_udp
from har_nodes.ros.runtime.tf import listen_description, listen_transforms
from har_nodes.ros.runtime.topic_diagnosis import published, why_silent
from har_nodes.ros.topics.rgbd import TOPICS

_SETTLED = 1.0  # seconds in which discovery has shown nothing new
_PATIENCE = 5.0  # seconds to wait for a publisher, and for its first message


class _Doctor(Node):
    """It is also a `TopicSource`, which holds one message of each topic."""

    path = "the ROS graph"

    def __init__(self) -> None:
        super().__init__("har_doctor", start_parameter_services=False)
        self._spinner = SingleThreadedExecutor()
        self._spinner.add_node(self)
        self._published: dict[str, str] = {}  # the type of each camera topic that is published
        self._samples: dict[str, Any] = {}

    def of_type(self, *kinds: str) -> list[str]:
        return sorted(name for name in self._samples if self._published[name] in kinds)

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, int, Any]]:
        return ((topic, 0, self._samples[topic]) for topic in topics)

    def examine(self, choice: BagTopics, mounting: Mounting, seconds: float) -> Findings:
        listen_description(self, mounting.robot)
        listen_transforms(self, mounting.transforms)
        self._discover()
        preset = best_preset(self._published)
        topics = self._choose(choice, preset)
        if not topics:
            return self._no_camera()
        feeds: dict[str, Feed] = {}
        heard: set[str] = set()

        def take(role: str, message: Any, _: int) -> None:
            heard.add(role)
            examination.add(role, message, self.get_clock().now().nanoseconds)

        for role, topic in topics.items():
            topics[role], kind = transport(self, role, topic)
            feeds[role] = Feed(self, kind, topics[role], partial(take, role))
        examination = Examination(topics, preset, mounting, choice.depth_unit)
        self._spin(_PATIENCE, lambda: bool(heard & {DEPTH, BODY}))
        self._spin(seconds if heard else 0)
        for role, stream in examination.streams.items():
            offers = self.get_publishers_info_by_topic(stream.topic)
            kinds = {each.qos_profile.reliability for each in offers}
            stream.qos = "best effort" if ReliabilityPolicy.BEST_EFFORT in kinds else "reliable"
            if role not in heard:
                examination.report.problems.append(why_silent(self, feeds[role]))
        report = examination.finish()
        self._suggest_start(report, topics.get(COLOR, ""), preset)
        return report

    def _spin(self, seconds: float, done: Callable[[], bool] = lambda: False) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not done():
            self._spinner.spin_once(timeout_sec=0.05)

    def _discover(self) -> None:
        kinds = (IMAGE, COMPRESSED_IMAGE, CAMERA_INFO, MARKER_ARRAY, SKELETON_ARRAY)
        self._spin(_PATIENCE, lambda: bool(published(self, *kinds)))
        deadline = time.monotonic() + _PATIENCE
        while (now := published(self, *kinds)) != self._published and time.monotonic() < deadline:
            self._published = now
            self._spin(_SETTLED)

    def _choose(self, choice: BagTopics, preset: str | None) -> dict[str, str]:
        """The topics of a preset that fits; or else those that one image of each points to."""
        topics = load_preset(preset).topics if preset else {}
        streams = set(map(base_topic, self._published))
        images = [topics[role] for role in topics.keys() & {DEPTH, COLOR}]
        if not images or not streams.issuperset(images) or choice.depth_topic or choice.color_topic:
            self._sample()
            body = {BODY: topics[BODY]} if BODY in topics else {}
            topics = find_images(self, choice) | body
            if preset and DEPTH not in topics and not choice.depth_topic:  # it is there, but silent
                topics |= {role: load_preset(preset).topics[role] for role in (DEPTH, DEPTH_INFO)}
        markers = [name for name, kind in self._published.items() if kind == MARKER_ARRAY]
        named = [topics.pop(BODY)] if BODY in topics else []
        if bodies := pick(self, BODY, choice.body_topic, named, markers):
            topics[BODY] = bodies
        if COLOR_INFO in topics and topics[COLOR_INFO] not in self._published:
            del topics[COLOR_INFO]
        return topics

    def _sample(self) -> None:
        def take(topic: str, message: Any, _: int) -> None:
            self._samples[topic] = message

        # Asking for a compressed copy makes the driver compress, and our own output is no camera.
        feeds = [
            Feed(self, kind, name, partial(take, name))
            for name, kind in self._published.items()
            if kind in (IMAGE, COMPRESSED_IMAGE, CAMERA_INFO)
            and (base_topic(name) == name or base_topic(name) not in self._published)
            and not self._is_ours(name)
        ]
        self._spin(_PATIENCE, lambda: len(self._samples) == len(feeds))
        for feed in feeds:
            feed.close()

    def _is_ours(self, topic: str) -> bool:
        senders = {each.node_name for each in self.get_publishers_info_by_topic(topic)}
        return topic.endswith(tuple(TOPICS.values())) and senders <= {"kinect_bridge", "replay"}

    def _no_camera(self) -> Findings:
        if skeletons := [name for name, kind in self._published.items() if kind == SKELETON_ARRAY]:
            launch = ("Launch", "ros2 launch rgbd_har skeletons.launch.py")
            return Findings(facts=[("skeletons", ", ".join(skeletons))], next_steps=[launch])
        names = ", ".join(self._published)
        found = f"only {names}" if names else "no camera topics at all"
        domain = self.context.get_domain_id()
        report = Findings(problems=[f"no depth images in ROS domain {domain}: {found}"])
        if not self._published:
            report.problems[0] += "; is the driver running, with the same ROS_DOMAIN_ID?"
        for topic in self._published:
            self._suggest_start(report, topic, None)
        return report

    def _suggest_start(self, report: Findings, color: str, fitting: str | None) -> None:
        """A known driver's colour without its depth means that it was started another way."""
        if fitting:
            return
        for name in shipped("cameras"):
            preset = load_preset(name)
            if preset.start and preset.color_topic == base_topic(color):
                report.next_steps.append((f"For camera:={name}, start the driver so", preset.start))


def examine_graph(choice: BagTopics, mounting: Mounting, seconds: float) -> Findings:
    receive_images_over_udp()  # as the bridge does, so that both lose the same frames
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    node = _Doctor()
    try:
        return node.examine(choice, mounting, seconds)
    finally:
        node.destroy_node()
        rclpy.shutdown()
