"""Any depth camera's driver in; depth, colour on the same pixels and tracked bodies out."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from rclpy.exceptions import InvalidTopicNameException
from rclpy.validate_topic_name import validate_topic_name

from har_nodes.camera.assembler import MAX_OFFSET, Assembler
from har_nodes.camera.presets import DriverTopics, Preset, best_preset, load_preset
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
)
from har_nodes.core.errors import InputError
from har_nodes.core.frames import SECOND, Camera, RgbdFrame, SkeletonFrame
from har_nodes.core.settings import setting
from har_nodes.core.transforms import Transforms
from har_nodes.messages.body_tracking import BodyDecoder
from har_nodes.ros.runtime.camera_input import RELIABILITIES, CameraInput, Feed
from har_nodes.ros.runtime.fastdds import receive_images_over_udp
from har_nodes.ros.runtime.node import HarNode, spin
from har_nodes.ros.runtime.tf import listen_transforms
from har_nodes.ros.runtime.topic_diagnosis import published, why_silent
from har_nodes.ros.topics.base import RAW_SKELETONS
from har_nodes.ros.topics.rgbd import RgbdOutput
from har_nodes.ros.topics.silhouettes import SILHOUETTES
from har_nodes.skeleton.body_ids import BodyIds
from har_nodes.skeleton.joint_maps import load_joint_map

F = TypeVar("F", RgbdFrame, SkeletonFrame)

_SILENCE = 2.0  # seconds without a message before the bridge says why


@dataclass(frozen=True)
class BridgeSettings(DriverTopics):
    camera: str = setting(
        "",
        "A preset, such as realsense, or a preset's file; empty is generic. It gives each of the "
        "topics, the joint map and the unit that is not set here.",
    )
    joint_map: str = setting("", "The body tracker's joint map: a name or a file.")
    max_offset: float = setting(
        MAX_OFFSET, "Seconds by which colour's stamp may differ from depth's.", (0, 0.5)
    )
    reliability: str = setting(
        "auto", "How to subscribe; auto is as the driver publishes.", choices=RELIABILITIES
    )

    def preset(self) -> Preset:
        """The camera's preset, with what has been set here in place of its own."""
        names = [name for name, _ in Preset.specs() if getattr(self, name, "")]
        return replace(load_preset(self.camera), **{name: getattr(self, name) for name in names})


class KinectBridge(HarNode):
    NAME = "kinect_bridge"
    SETTINGS = BridgeSettings

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._preset = self.settings.preset()
        self._topics = self._preset.topics
        if not self._topics:
            raise InputError("nothing to listen to: there is no depth_topic and no body_topic")
        for role, topic in self._topics.items():
            try:
                validate_topic_name(topic)
            except InvalidTopicNameException:
                raise InputError(f"{role}_topic: '{topic}' is not a valid topic name") from None
        self._transforms = Transforms()
        self._send = RgbdOutput(self)
        self._camera: Camera | None = None
        self._bodies: BodyDecoder | None = None
        if BODY in self._topics:
            self._bodies = BodyDecoder(load_joint_map(self._preset.joint_map), self._transforms)
            self._ids = BodyIds()
            self._send_bodies = self.advertise(RAW_SKELETONS)
            self.listen(SILHOUETTES, self._ids.observe, optional=True)

    def connect(self) -> None:
        super().connect()
        listen_transforms(self, self._transforms, moving=False)
        images = {role: topic for role, topic in self._topics.items() if role != BODY}
        self._assembler = Assembler(
            images,
            self._transforms,
            self._preset.extrinsics,
            max_offset=self.settings.max_offset,
            depth_unit=self._preset.depth_unit,
        )
        # Alone, the bridge keeps up and drops nothing. Beside slower nodes it must not queue.
        self._input = CameraInput(
            self,
            self._assembler,
            self._forward,
            newest=self._send.heard_here,
            reliability=self.settings.reliability,
            observe=self._bodies.observe if self._bodies else None,
        )
        if self._bodies:
            self._input.add(BODY, MARKER_ARRAY, self._topics[BODY], self._take_bodies)
        self._began = time.monotonic()
        self.chores.append(self._explain)

    def _forward(self, frame: RgbdFrame) -> None:
        self.health.clear("resolution")
        self.health.clear("zeros")
        old, new = self._camera or frame.camera, frame.camera
        self._camera = new
        if (old.width, old.height) != (new.width, new.height):
            change = f"from {old.width} x {old.height} to {new.width} x {new.height}"
            self.health.report("resolution", f"resolution changed: {change}", error=False)
        # It is passed on all the same: the tracker knows whether this is a blind camera.
        if not frame.depth.any():
            self.health.report("zeros", "all-zero frame: no pixel has a depth", error=False)
        self.health.values["size"] = f"{new.width} x {new.height}"
        self.health.values["registration"] = (
            "depth alone" if frame.color is None else self._assembler.registration
        )
        self._publish(DEPTH, self._send, frame)

    def _take_bodies(self, message: Any) -> None:
        assert self._bodies
        frame = self._ids(self._bodies(message, self.get_clock().now().nanoseconds))
        self.health.people = len(frame.tracks)
        self._publish(BODY, self._send_bodies, frame)

    def _publish(self, role: str, send: Callable[[F], object], frame: F) -> None:
        began = time.monotonic()
        age = (self.get_clock().now().nanoseconds - frame.stamp) / SECOND
        send(frame)
        if role == DEPTH or DEPTH not in self._topics:
            self.health.count(age, time.monotonic() - began)

    def _explain(self) -> None:
        """Say why a topic is silent. Without depth, the rest would only add noise."""
        heard, now = self._input.heard, time.monotonic()
        silent = {role for role in self._topics if now - heard.get(role, self._began) > _SILENCE}
        # Camera info need only come once, and the assembler knows when colour's is needed.
        silent -= {COLOR_INFO, *(heard.keys() & {DEPTH_INFO})}
        if DEPTH in silent:
            silent = {DEPTH}
        for role, feed in self._input.feeds.items():
            if role in silent:
                text = self._reason(role, feed)
                self.health.report(f"{role} silent", text, error=role != COLOR)
            else:
                self.health.clear(f"{role} silent")

    def _reason(self, role: str, feed: Feed) -> str:
        reason = why_silent(self, feed)
        if role == COLOR:
            return f"{reason}; using depth alone"
        if role == DEPTH_INFO:
            return f"no camera info: {reason}"
        if self.count_publishers(feed.topic):
            return reason
        if role == BODY:
            return f"{reason}; was the driver built with body tracking, and started with it?"
        there = published(self, IMAGE, COMPRESSED_IMAGE, CAMERA_INFO, MARKER_ARRAY)
        fits = best_preset(there)
        if fits and load_preset(fits) != load_preset(self.settings.camera):
            reason += f"; camera:={fits} fits what is running"
        start = self._preset.start
        return f"{reason}; this preset expects: {start}" if start else reason


def main() -> None:
    receive_images_over_udp()
    spin(KinectBridge)
