"""A recording → its topics, or skeletons/raw for a skeleton file."""

import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from rosgraph_msgs.msg import Clock

from har_nodes.core.errors import InputError
from har_nodes.core.frames import SECOND
from har_nodes.core.settings import setting
from har_nodes.messages.frames import decode_time, encode_time
from har_nodes.offline import ReadOptions, Recording
from har_nodes.pipeline.cell import prefix
from har_nodes.recordings.bag_topics import BagTopics
from har_nodes.ros.launch.plan import Playback
from har_nodes.ros.nodes.playlist import Cue, Playlist
from har_nodes.ros.runtime.node import HarNode, spin
from har_nodes.ros.topics.base import ACTIVITIES, DESCRIPTORS, FRAME_DONE, SKELETONS, new

_SETTLE = 0.5  # seconds for the other nodes to find one another, once we have found them
_PATIENCE = 5.0  # seconds before it says whom it is waiting for
_TICK = 0.01  # seconds between messages on /clock
_LONGEST_PAUSE = 10 * SECOND  # a longer gap in the stamps is a clock that jumped


@dataclass(frozen=True)
class ReplaySettings(BagTopics, Playback):
    robot_file: str = setting("", "Names the cameras, for a bag that holds several.")
    recording: str = setting("", "A skeleton file or a bag.")
    lock_step: bool = setting(False, "Wait for each frame's labels, so that none is dropped.")
    decode: bool = setting(
        False,
        "Publish a camera's bag as kinect_bridge would, not on the recorded topics. "
        "Lock-step implies it.",
    )
    restamp: bool = setting(
        False, "Stamp each frame as it is sent, to stand in for a live camera. Implies decode."
    )
    wait_for: tuple = setting((), "Names of nodes that must be listening before it starts.")
    timeout: float = setting(5.0, "Seconds to wait for a frame's labels in lock-step.", (0.1, 600))


class _Stopped(Exception):
    """The process is ending."""


class Replay(HarNode):
    """Reads and waits on a thread of its own, and sends on the executor's."""

    NAME = "replay"
    SETTINGS = ReplaySettings
    settings: ReplaySettings

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        settings = self.settings
        if not settings.recording:
            raise InputError("set the parameter 'recording' to a skeleton file or a bag")
        if not settings.rate and not settings.lock_step:
            raise InputError("rate 0 means as fast as the nodes go, which needs lock_step")
        #: The stamp of the recording's first frame, once that is sent.
        self.origin: int | None = None
        self._recording = Recording(settings.recording, ReadOptions.among(vars(settings)))
        decode = settings.decode or settings.lock_step or settings.restamp
        self._playlist = Playlist(self, self._recording, decode)
        self._labelled: dict[str, int] = {}  # the stamp of each camera's latest labels
        self._answered = threading.Event()
        self._ticks = self.create_publisher(Clock, "/clock", 10) if settings.clock else None
        self._player = threading.Thread(target=self._run, daemon=True)

    def connect(self) -> None:
        # Labels made in this process are out by the time that a frame is sent.
        topics = {name: prefix(name) + ACTIVITIES.topic for name in self._recording.cameras}
        self._remote = not all(self.host.makes(self.resolve_topic_name(t)) for t in topics.values())
        if self.settings.lock_step and self._remote:
            for name, topic in topics.items():
                hear = partial(self._hear, name)
                self.create_subscription(ACTIVITIES.message_type, topic, hear, 10)
        super().connect()
        self._player.start()

    def close(self) -> None:
        self._player.join(self.settings.timeout)
        if not self.settings.lock_step:
            self._playlist.flush()
        self._recording.close()

    def _hear(self, camera: str, message: Any) -> None:
        self._labelled[camera] = decode_time(message.header.stamp)
        self._answered.set()

    def _run(self) -> None:
        try:
            self._wait_for_listeners()
            self._play()
            while self.settings.loop:
                self._play()
            self.host.finish()
        except _Stopped:
            pass
        except Exception as error:
            self.host.finish(error)

    def _sleep(self, seconds: float) -> None:
        self.host.finished.wait(max(seconds, 0))
        self._raise_if_stopped()

    def _raise_if_stopped(self) -> None:
        if self.host.finished.is_set():
            raise _Stopped

    def _wait_for_listeners(self) -> None:
        began = time.monotonic()
        while missing := list(self._missing()):
            if time.monotonic() - began > _PATIENCE:
                self.health.report("waiting", f"waiting for {', '.join(missing)}", error=False)
            self._sleep(0.05)
        self.health.clear("waiting")
        if self._remote or not all(map(self._is_local, self.settings.wait_for)):
            self._sleep(_SETTLE)

    def _missing(self) -> Iterator[str]:
        if not self._playlist.heard:
            yield "a subscriber"
        yield from (
            n for n in self.settings.wait_for if not (self._is_local(n) or self._listens(n))
        )
        if self.settings.lock_step and not self.settings.wait_for:
            between = () if self._playlist.images else (SKELETONS.topic, DESCRIPTORS.topic)
            for topic in (*between, ACTIVITIES.topic):
                if not self.count_publishers(topic):
                    yield f"a publisher of {topic}"

    def _locate(self, name: str) -> tuple[str, str]:
        """The name and namespace of a node such as `left/pose_estimator`."""
        namespace, _, node = f"{self.get_namespace().rstrip('/')}/{name}".rpartition("/")
        return node, namespace or "/"

    def _is_local(self, name: str) -> bool:
        return self._locate(name) in [(n.get_name(), n.get_namespace()) for n in self.host.nodes]

    def _listens(self, name: str) -> bool:
        """Whether that node is ready: it subscribes to frames only then."""
        if self._locate(name) not in self.get_node_names_and_namespaces():
            return False
        topics = self.get_subscriber_names_and_types_by_node(*self._locate(name))
        return any(kinds[0].startswith(("rgbd_har/", "sensor_msgs/")) for _, kinds in topics)

    def _play(self) -> None:
        due, previous, answered = time.monotonic(), None, None
        for cue in self._playlist:
            if cue.time is None:
                self._on_executor(partial(cue.send, 0))
                continue
            if previous is not None and self.settings.rate:
                gap = min(max(cue.time - previous, 0), _LONGEST_PAUSE)
                # After a slow frame it keeps its pace rather than catching up in a burst.
                due = max(due + gap / SECOND / self.settings.rate, time.monotonic())
                self._pause(due, cue.time)
            if cue.time != previous:
                stamp = time.time_ns() if self.settings.restamp else cue.time
            previous = cue.time
            self._on_executor(partial(self._send, cue, stamp))
            awaited = self.settings.lock_step and self._remote and cue.labelled
            if awaited and (cue.camera, stamp) != answered:
                answered = cue.camera, stamp
                self._wait_for_labels(*answered)
        self._raise_if_stopped()

    def _pause(self, due: float, until: int) -> None:
        while self._ticks and (left := due - time.monotonic()) > _TICK:
            self._tick(until - int(left * self.settings.rate * SECOND))
            self._sleep(_TICK)
        self._sleep(due - time.monotonic())

    def _tick(self, stamp: int) -> None:
        if self._ticks and stamp >= 0:
            self._ticks.publish(Clock(clock=encode_time(stamp, new)))

    def _send(self, cue: Cue, stamp: int) -> None:
        if self.origin is None and cue.frame:
            self.origin = stamp
        self._tick(cue.time or 0)
        cue.send(stamp)
        if cue.frame:
            self.host.announce(FRAME_DONE, stamp)
            self.health.count(0, 0)

    def _on_executor(self, function: Callable[[], object]) -> None:
        done = threading.Event()

        def run() -> None:
            function()
            done.set()

        self._answered.clear()
        self.host.executor.create_task(run)
        while not done.wait(0.1):
            self._raise_if_stopped()
        self._raise_if_stopped()

    def _wait_for_labels(self, camera: str, stamp: int) -> None:
        deadline = time.monotonic() + self.settings.timeout
        while self._labelled.get(camera) != stamp:
            if time.monotonic() > deadline:
                at = (stamp - (self.origin or 0)) / SECOND
                self.health.refused += 1
                self.health.report("labels", f"no labels for the frame at {at:.2f} s", error=False)
                return
            self._answered.wait(0.1)
            self._answered.clear()
            self._raise_if_stopped()
        self.health.clear("labels")


def main() -> None:
    spin(Replay)
