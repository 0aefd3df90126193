"""A private ROS graph for benchmarks, and clients that feed and time its nodes."""

import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

from har_nodes.camera.assembler import encode_image, encode_info
from har_nodes.core.files import resource
from har_nodes.core.frames import RgbdFrame, SkeletonFrame
from har_nodes.messages.frames import decode_time
from har_nodes.ros.topics.base import RAW_SKELETONS, new


@contextmanager
def graph() -> Iterator[Any]:
    from support.ros import Graph

    with closing(Graph()) as private:
        yield private


@contextmanager
def camera_graph() -> Iterator[Any]:
    """This process gets the transport profile, as the docs advise for a camera's driver. The nodes
    choose for themselves."""
    name = "FASTDDS_DEFAULT_PROFILES_FILE"
    with patch.dict(os.environ, {name: str(resource("config/fastdds.xml"))}), graph() as ros:
        del ros.env[name]
        yield ros


class Driver:
    """Publishes frames as a camera's driver does, on the generic topics under `prefix`."""

    def __init__(self, ros: Any, prefix: str = "/camera") -> None:
        self._node, self._prefix = ros.node, prefix
        self._publishers: dict[str, Any] = {}

    def send(self, frame: RgbdFrame) -> None:
        info = encode_info(frame, new)
        for topic, message in (
            ("depth/camera_info", info),
            ("color/camera_info", info),
            ("color/image_raw", encode_image(frame, frame.color, new)),
            ("depth/image_raw", encode_image(frame, frame.depth, new)),
        ):
            if topic not in self._publishers:
                name = f"{self._prefix}/{topic}"
                self._publishers[topic] = self._node.create_publisher(type(message), name, 10)
            self._publishers[topic].publish(message)


class Chain:
    """Sends skeletons in at one topic, and keeps the seconds until each is answered at another."""

    def __init__(self, ros: Any, source: str, target: str, answer: Any) -> None:
        self.delays: list[float] = []
        self._sent: dict[int, float] = {}
        ros.node.create_subscription(answer, target, self._hear, 1000)
        self._publisher = ros.publisher(RAW_SKELETONS.message_type, source, 100)
        nobody = lambda: SkeletonFrame.of(time.time_ns(), (), [])  # noqa: E731
        ros.wait(lambda: self.delays or self.send(nobody()))

    def send(self, frame: SkeletonFrame, stamp: int | None = None) -> None:
        frame = frame if stamp is None else replace(frame, stamp=stamp)
        message = RAW_SKELETONS.encode(frame, new)
        self._sent[frame.stamp] = time.perf_counter()
        self._publisher.publish(message)

    def _hear(self, message: Any) -> None:
        now = time.perf_counter()
        if sent := self._sent.pop(decode_time(message.header.stamp), None):
            self.delays.append(now - sent)


def spin_until(ros: Any, due: float) -> None:
    """Take messages until `time.perf_counter()` reaches `due`."""
    while (left := due - time.perf_counter()) > 0:
        ros.executor.spin_once(timeout_sec=left)


def cpu_seconds(pid: int) -> float:
    """What a process's threads have used, more finely than in the ticks that psutil counts."""
    tasks = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(file.read_text().split()[0]) for file in tasks) / 1e9
