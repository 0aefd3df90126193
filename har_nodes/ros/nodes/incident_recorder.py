"""A cell's frames and decisions → its event log and incidents, on the disk.

It runs in a process of its own and only listens, so nothing that befalls it can delay a stop.
"""

import math
import os
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rcl_interfaces.msg import Log
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from std_msgs.msg import String
from std_srvs.srv import Trigger

from har_nodes.core.frames import SECOND, RgbdFrame
from har_nodes.core.safety_state import Cause, SafetyFrame, State, without_figures
from har_nodes.core.settings import setting
from har_nodes.incidents import events
from har_nodes.incidents.background_writer import BackgroundWriter
from har_nodes.incidents.cell_files import SetupFiles
from har_nodes.incidents.recorder import IncidentRecorder
from har_nodes.incidents.settings import RECORDER, IncidentSettings
from har_nodes.incidents.store import EMPTY_CELL, ROBOT_FILE, IncidentStore, default_folder
from har_nodes.pipeline.camera import SUPERVISOR
from har_nodes.pipeline.setup import Setup
from har_nodes.recordings.robot_bags import TRANSFORMS
from har_nodes.ros.runtime.camera_input import CameraInput
from har_nodes.ros.runtime.fastdds import receive_images_over_udp
from har_nodes.ros.runtime.health import reports_in
from har_nodes.ros.runtime.node import HarNode, spin
from har_nodes.ros.runtime.running_model import RunningModel
from har_nodes.ros.topics.base import LATCHED, RAW_SKELETONS, Channel, message_type
from har_nodes.ros.topics.people import PEOPLE
from har_nodes.ros.topics.rgbd import rgbd_assembler
from har_nodes.ros.topics.safety import SAFETY
from har_nodes.ros.topics.silhouettes import SILHOUETTES
from har_nodes.safety.empty_cell import EmptyView
from har_nodes.safety.memory import load_empty_cell
from har_nodes.safety.settings import SafetySettings
from har_nodes.safety.sources import make_sources

_PERIOD = 0.25  # seconds between writes
_SILENT_PERIODS = 4  # counted, not timed, so that a stall of this process blames nobody else
#: A publisher neither waits for such a listener nor sends it anything twice.
_UNOBTRUSIVE = QoSProfile(depth=200, reliability=ReliabilityPolicy.BEST_EFFORT)


@dataclass(frozen=True)
class RecorderSettings(IncidentSettings):
    folder: str = setting(
        "", "Where all is kept; empty is under ~/.local/state/rgbd_har/incidents."
    )
    sources: tuple[str, ...] = setting(SafetySettings.sources, "The same as the supervisor's.")
    robot_file: str = setting("", "The supervisor's, which is kept with each incident.")
    params_file: str = setting("", "The nodes' parameter file, which is kept likewise.")
    camera_motion: str = setting("fixed", "The supervisor's.", choices=("fixed", "moving"))


class IncidentRecorderNode(HarNode):
    NAME = RECORDER
    SETTINGS = RecorderSettings
    settings: RecorderSettings

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        settings, setup = self.settings, Setup.among(vars(self.settings))
        self._store = IncidentStore(settings.folder or default_folder(self.get_namespace()))
        self.health.values["folder"] = self._store.folder
        self._setup = SetupFiles(setup)
        self._setup_files = self._setup.contents()
        self._writer = BackgroundWriter(self._store, settings, self._setup_files)
        self._recorder = IncidentRecorder(
            settings, lambda _: time.time(), self._setup_files, self._empty_views
        )
        self._journal = self._recorder.journal
        self._journal.note(time.monotonic(), events.START, "live", self.get_namespace())
        self._prefix = self.get_namespace().rstrip("/") + "/"
        self._state_dir = ""
        self._errors: dict[str, str] = {}  # by node
        self._last: SafetyFrame | None = None
        self._silent = 0

        sources = make_sources(SafetySettings(sources=settings.sources)).values()
        for source in sources:
            self._listen_to(source.camera, source.kind)
        self._hear(SAFETY, SAFETY.topic, self._decision)
        self._hear(PEOPLE, PEOPLE.topic, self._journal.people)
        if ROBOT_FILE in self._setup_files:  # without one, no transform is used
            self._hear_transforms()
        if urdf_topic := self._setup.robot.urdf_topic:
            self._subscribe(String, urdf_topic, self._description, LATCHED)
        self._subscribe(DiagnosticArray, "/diagnostics", self._diagnostics)
        self._subscribe(Log, "/rosout", self._log)
        self._model = RunningModel(self, next(iter(sources)).camera)
        self.create_service(Trigger, "incidents/save", self._serve)
        tick = partial(self.guard, "recording", self._tick)
        self.create_timer(_PERIOD, lambda: tick(time.monotonic()), clock=self.steady_clock)

    def close(self) -> None:
        clips = self._recorder.finished(time.monotonic(), ending=True)
        self._writer.close(self._journal.changed, clips)

    def _subscribe(
        self,
        kind: Any,
        topic: str,
        take: Callable[[float, Any], object],
        qos: QoSProfile = _UNOBTRUSIVE,
        raw: bool = False,
    ) -> None:
        def receive(message: Any) -> None:
            self.guard(topic, partial(take, time.monotonic()), message)

        self.create_subscription(kind, topic, receive, qos, raw=raw)

    def _hear(self, channel: Channel[Any], topic: str, take: Callable[[float, Any], None]) -> None:
        self._subscribe(channel.message_type, topic, lambda now, m: take(now, channel.decode(m)))

    def _listen_to(self, prefix: str, kind: str) -> None:
        recorder, camera = self._recorder, prefix.rstrip("/")
        if kind == RAW_SKELETONS.topic:
            self._hear(RAW_SKELETONS, prefix + kind, partial(recorder.skeletons, camera))
        elif kind == SILHOUETTES.topic:
            self._hear(SILHOUETTES, prefix + kind, partial(recorder.silhouettes, camera))

            def keep(frame: RgbdFrame) -> None:
                now = time.monotonic()
                if self.guard("depth", partial(recorder.images, camera, now), frame):
                    age = (self.get_clock().now().nanoseconds - frame.stamp) / SECOND
                    self.health.count(age, time.monotonic() - now)

            CameraInput(self, rgbd_assembler(self, self.settings.color, prefix), keep, newest=False)

    def _hear_transforms(self) -> None:
        kind, take = message_type(TRANSFORMS), self._recorder.transforms
        latched = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._subscribe(kind, "/tf_static", partial(take, static=True), latched, raw=True)
        self._subscribe(kind, "/tf", partial(take, static=False), raw=True)

    def _description(self, now: float, urdf: String) -> None:
        self._setup.robot.describe(urdf.data)
        self._setup_files = self._setup.contents()

    def _decision(self, now: float, frame: SafetyFrame) -> None:
        self._last, self._silent = frame, 0
        self._recorder.decision(now, frame)

    def _diagnostics(self, now: float, message: DiagnosticArray) -> None:
        """Log each node's errors, and learn where the supervisor keeps the empty cell."""
        for node, status, values in reports_in(message, self.get_namespace()):
            if node == SUPERVISOR:
                self._state_dir = values.get("state_dir", "")
            failing = status.level == DiagnosticStatus.ERROR
            error = without_figures(status.message) if failing else ""
            if error and error != self._errors.get(node):
                self._journal.note(now, events.FAULT, node, status.message)
            self._errors[node] = error

    def _log(self, now: float, line: Log) -> None:
        """Only the supervisor's log tells of a reset that was refused, or that ended no latch."""
        if line.name == (self._prefix + SUPERVISOR).strip("/").replace("/", "."):
            action, _, answer = line.msg.partition(": ")
            if action in ("reset", "confirm_empty"):
                self._journal.note(now, events.RESET, action, answer)

    def _empty_views(self) -> Mapping[str, EmptyView]:
        path, views = Path(self._state_dir, EMPTY_CELL), dict[str, EmptyView]()
        if self._state_dir and path.exists():
            self.guard("empty cell", lambda file: views.update(load_empty_cell(file)), path)
        return views

    def _serve(self, _: Any, response: Any) -> Any:
        refusal = self._recorder.request(time.monotonic())
        response.success = not refusal
        response.message = refusal or f"saving to {self._store.folder} in {self.settings.after:g} s"
        return response

    def _tick(self, now: float) -> None:
        self._silent += 1
        if self._last and self._silent > _SILENT_PERIODS:
            stop = SafetyFrame(0, "", State.STOP, 0.0, math.nan, "the supervisor has gone silent")
            self._recorder.decision(
                now, replace(stop, cause=Cause.FAULT, latched=self._last.latched)
            )
        self._writer.write(now, self._journal.changed, self._recorder.finished(now))
        for key, problem in list(self._writer.problems.items()):
            if problem:
                self.health.report(key, f"{key}: {problem}")
            else:
                self.health.clear(key)
        self._store.serve_request(partial(self._recorder.request, now))
        self.guard("model", self._model.update, now)
        self._recorder.files = self._setup_files | self._model.files


def main() -> None:
    os.nice(5)  # on a busy machine, the nodes that watch the cell come first
    receive_images_over_udp()  # shared memory holds up a sender when its listener dies
    spin(IncidentRecorderNode)
