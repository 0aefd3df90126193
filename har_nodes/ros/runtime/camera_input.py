"""Subscriptions to a camera's topics that suit their publishers, and the frames that they give."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

from har_nodes.camera.assembler import Assembler
from har_nodes.camera.frame_loss import FrameLoss, cure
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
    TRANSPORTS,
    base_topic,
)
from har_nodes.core.frames import RgbdFrame
from har_nodes.messages.frames import decode_time
from har_nodes.ros.runtime.node import HarNode
from har_nodes.ros.runtime.subscription import NewestOnly
from har_nodes.ros.topics.base import LATCHED, message_type

RELIABILITIES = ("auto", "reliable", "best_effort")

_BACKLOG = 8  # images: enough to ride out a hiccup, and a quarter of a second at most
_COLOR_WAIT = 0.08  # seconds after which depth that waits for its colour goes alone
_SMALLEST = {DEPTH: "/compressedDepth", COLOR: "/compressed"}
_IMAGES_OF = {DEPTH_INFO: DEPTH, COLOR_INFO: COLOR}


class Feed(NewestOnly):
    """One topic, of which no message is skipped unless `newest` is set."""

    def __init__(
        self,
        node: Node,
        kind: str,
        topic: str,
        callback: Callable[[Any, int], None],
        reliability: str = "auto",
        wanted: Callable[[], bool] | None = None,
    ) -> None:
        self.kind, self.reliability = kind, reliability
        self._latched: Any = None
        super().__init__(node, message_type(kind), topic, callback, _BACKLOG, wanted, newest=False)

    def match(self) -> None:
        if self.reliability == "auto":
            super().match()
        else:
            self._subscribe(ReliabilityPolicy[self.reliability.upper()])
        # Some drivers send their camera info once, and keep it for those who ask.
        if self.kind == CAMERA_INFO and not self._latched:
            offers = [
                each.qos_profile for each in self._node.get_publishers_info_by_topic(self.topic)
            ]
            if offers and all(
                each.durability == DurabilityPolicy.TRANSIENT_LOCAL
                and each.reliability != ReliabilityPolicy.BEST_EFFORT
                for each in offers
            ):
                self._latched = self._node.create_subscription(
                    self._type, self.topic, self._take, LATCHED
                )

    def close(self) -> None:
        self._unsubscribe()
        if self._latched:
            self._node.destroy_subscription(self._latched)


def transport(node: Node, role: str, topic: str, small: bool = False) -> tuple[str, str]:
    """A role's topic and type, in the best transport that anyone publishes, or a `small` one."""
    if role not in TRANSPORTS:
        return topic, MARKER_ARRAY if role == BODY else CAMERA_INFO
    suffixes = (_SMALLEST[role], *TRANSPORTS[role]) if small else TRANSPORTS[role]
    for name in (topic + suffix for suffix in suffixes):
        for offer in node.get_publishers_info_by_topic(name):
            if offer.topic_type in (IMAGE, COMPRESSED_IMAGE):
                return name, offer.topic_type
    return topic, IMAGE if base_topic(topic) == topic else COMPRESSED_IMAGE


class CameraInput:
    """Feeds an assembler from its topics, calls `callback` with each frame and reports faults.

    With `newest`, an image that a newer one has overtaken is skipped. `observe` sees each
    depth message before it is decoded. Nothing is fetched while `wanted()` is false.

    If a best-effort driver's images are lost, their compressed topic is taken instead.
    """

    def __init__(
        self,
        node: HarNode,
        assembler: Assembler,
        callback: Callable[[RgbdFrame], object],
        newest: bool,
        reliability: str = "auto",
        observe: Callable[[Any], None] | None = None,
        wanted: Callable[[], bool] | None = None,
    ) -> None:
        self.feeds: dict[str, Feed] = {}
        self.heard: dict[str, float] = {}  # when each role last gave a message
        self._node, self._assembler, self._callback = node, assembler, callback
        self._newest, self._reliability, self._observe = newest, reliability, observe
        self._wanted = wanted
        self._reported: set[str] = set()
        self._losses = {role: FrameLoss() for role in _SMALLEST}
        self._too_large: set[str] = set()  # roles whose raw images did not arrive
        self._overdue = node.create_timer(
            _COLOR_WAIT, partial(self._deliver, True), clock=node.steady_clock
        )
        self._overdue.cancel()
        self._match()
        node.chores.append(self._match)

    def add(self, role: str, kind: str, topic: str, callback: Callable[[Any], object]) -> None:
        """Listen in the same way to another of the camera's topics, which is not an image."""

        def take(message: Any, dropped: int) -> None:
            self.heard[role] = time.monotonic()
            self._node.health.dropped += dropped
            self._node.guard(topic, callback, message)

        self.feeds[role] = Feed(self._node, kind, topic, take, self._reliability)
        self.feeds[role].newest = self._newest

    def _match(self) -> None:
        for role in self.feeds.keys() - self._assembler.topics.keys():
            self.feeds[role].match()
        for role, wanted in self._assembler.topics.items():
            wanted = self._node.resolve_topic_name(wanted)
            topic, kind = transport(self._node, role, wanted, role in self._too_large)
            feed = self.feeds.get(role)
            if feed and (feed.topic, feed.kind) == (topic, kind):
                feed.match()
                self._check_loss(role, feed)
                continue
            if feed:
                feed.close()
            if role in self._losses:
                self._losses[role] = FrameLoss()
            take = partial(self._take, role)
            feed = Feed(self._node, kind, topic, take, self._reliability, self._wanted)
            feed.newest = self._newest and role in (DEPTH, COLOR)
            self.feeds[role] = feed
        if COLOR in self.feeds:
            offered = self._node.count_publishers(self.feeds[COLOR].topic)
            self._assembler.pairing.expect_color = bool(offered)

    def _check_loss(self, role: str, feed: Feed) -> None:
        loss = self._losses.get(role)
        if loss and loss.is_heavy and feed.is_best_effort:
            self._too_large.add(role)
            text = f"frames lost: {loss.share:.0%} on {feed.topic}, which is best effort; {cure()}"
            self._node.health.report(f"{role} lost", text, error=role == DEPTH)
        else:
            self._node.health.clear(f"{role} lost")

    def _take(self, role: str, message: Any, dropped: int) -> None:
        self.heard[role] = time.monotonic()
        self._node.health.dropped += dropped if role == DEPTH else 0
        if role in _IMAGES_OF:
            self._losses[_IMAGES_OF[role]].add_info(decode_time(message.header.stamp))
        else:
            self._losses[role].add_images(1 + dropped)
        if role == DEPTH and self._observe:
            self._observe(message)
        self._assembler.add(role, message, self._node.get_clock().now().nanoseconds)
        self._deliver(False)

    def _deliver(self, flush: bool) -> None:
        assembler, health = self._assembler, self._node.health
        refused = assembler.refused
        frames: list[RgbdFrame] = []
        self._node.guard("images", frames.extend, assembler.frames(flush, self._newest))
        health.refused += assembler.refused - refused
        health.dropped, assembler.skipped = health.dropped + assembler.skipped, 0
        for role in self._reported - assembler.problems.keys():
            health.clear(role)
        for role, problem in assembler.problems.items():
            health.report(role, problem, error=role == DEPTH)
        self._reported = set(assembler.problems)
        for frame in frames:
            self._callback(frame)
        if not assembler.pairing.waiting:
            self._overdue.cancel()
        elif frames or self._overdue.is_canceled():
            self._overdue.reset()
