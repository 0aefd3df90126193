"""Follows a camera's messages for a while, through the same assembler as the bridge."""

import shlex
from dataclasses import replace
from typing import Any

import numpy as np

from har_nodes.camera.assembler import Assembler
from har_nodes.camera.presets import GENERIC, Preset, load_preset
from har_nodes.camera.topics import BODY, COLOR, COLOR_INFO, DEPTH, DEPTH_INFO, base_topic
from har_nodes.core.frames import SECOND, Camera
from har_nodes.core.named_files import shipped
from har_nodes.doctor.findings import Findings
from har_nodes.doctor.mounting import Mounting
from har_nodes.doctor.streams import StreamStatistics

_PERIOD = SECOND // 5  # between the frames that are decoded; more would delay what is measured
_LARGE = 1280 * 720
_DARK = 12  # mean grey level
_PASSING = ("no camera info", "not registered")  # faults that are usual in the first frames
_OWN_PRESET = "my_camera.yaml"


class Examination:
    """`topics` names the topic of each role that is filled; `preset` is the one that fits."""

    def __init__(
        self, topics: dict[str, str], preset: str | None, mounting: Mounting, depth_unit: float
    ) -> None:
        self.report = Findings()
        self.streams = {
            role: StreamStatistics(role, topics[role])
            for role in (DEPTH, COLOR, BODY)
            if role in topics
        }
        self.assembler = Assembler(
            {role: topic for role, topic in topics.items() if role != BODY},
            mounting.transforms,
            load_preset(preset or GENERIC).extrinsics,
            depth_unit=depth_unit,
        )
        self._topics, self._preset, self._mounting = topics, preset, mounting
        self._depth_unit = depth_unit
        self._camera: Camera | None = None
        self._filled: list[float] = []  # each frame's share of pixels with a depth
        self._brightness: list[float] = []
        self._decoded = -_PERIOD

    def add(self, role: str, message: Any, received: int) -> None:
        if role in self.streams:
            self.streams[role].add(message, received)
        if role != BODY:
            self.assembler.add(role, message, received)
        if role == DEPTH and abs(received - self._decoded) >= _PERIOD:
            self._decoded = received
            self._decode(flush=False)

    def _decode(self, flush: bool) -> None:
        for frame in self.assembler.frames(flush, newest=True):
            self._camera = frame.camera
            self._filled.append(np.count_nonzero(frame.depth) / frame.depth.size)
            if frame.color is not None:
                self._brightness.append(frame.color[::8, ::8].mean())
            self._mounting.add(frame)

    def finish(self) -> Findings:
        self._decode(flush=True)
        report = self.report
        launch = self._launch()
        for stream in self.streams.values():
            if stream.received:
                stream.describe(report)
        for (role, name), problem in self.assembler.faults.items():
            # What was missing at first and came later is no fault.
            if name not in _PASSING or name in self.assembler.problems.get(role, ""):
                report.problems.append(problem)
        if self._camera:
            self._describe_images(self._camera)
            self._mounting.describe(report)
        report.next_steps += launch
        return report

    def _describe_images(self, camera: Camera) -> None:
        report, filled = self.report, np.median(self._filled)
        view = 2 * np.degrees(np.arctan(camera.width / 2 / camera.fx))
        size = f"{camera.width} x {camera.height}"
        report.facts.append(("image", f"{size}, {view:.0f}° wide, {filled:.0%} with depth"))
        registration = self.assembler.registration if self._brightness else "none: depth alone"
        report.facts.append(("registration", registration or "failed"))
        if blank := self._filled.count(0):
            report.problems.append(
                f"all-zero frames, {blank} of {len(self._filled)}: is the camera covered?"
            )
        if camera.width * camera.height > _LARGE:
            report.warnings.append(f"{size} costs time and gains nothing; 640 x 480 is enough")
        if BODY not in self._topics and (not self._brightness or max(self._brightness) < _DARK):
            cause = "colour is black" if self._brightness else "no usable colour"
            report.warnings.append(f"{cause}: silhouettes and falls work, but not skeletons")

    def _launch(self) -> list[tuple[str, str]]:
        """Notes which preset fits, and gives the steps to launch with it."""
        report, name, steps = self.report, self._preset, []
        line = "ros2 launch rgbd_har rgbd.launch.py"
        robot_file = self._mounting.site.robot_file
        options = f" robot_file:={shlex.quote(robot_file)}" if robot_file else ""
        options += f" depth_unit:={self._depth_unit:g}" if self._depth_unit else ""
        if self._mounting.robot.sourced_cameras:  # the robot file names the topics
            return [("Launch", line + options)]
        wanted = load_preset(name).topics if name else {}
        if name and all(
            wanted.get(role) in (topic, base_topic(topic)) for role, topic in self._topics.items()
        ):
            twins = [each for each in shipped("cameras") if load_preset(each).topics == wanted]
            others = "".join(f" ({each} has the same topics)" for each in twins if each != name)
            report.facts.append(("preset", name + others))
        else:
            report.facts.append(("preset", "none fits these topics"))
            steps.append((f"Save as {_OWN_PRESET}", self._own_preset()))
            name = _OWN_PRESET
        return [*steps, ("Launch", f"{line} camera:={name}{options}")]

    def _own_preset(self) -> str:
        given = {f"{role}_topic": self._topics.get(role, "none") for role in (DEPTH, COLOR, BODY)}
        implied = replace(Preset(), **given).topics  # type: ignore[arg-type]
        for role in (DEPTH_INFO, COLOR_INFO):
            if self._topics.get(role, implied.get(role)) != implied.get(role):
                given[f"{role}_topic"] = self._topics[role]
        if BODY not in self._topics:
            del given["body_topic"]
        return "\n".join(f"{key}: {topic}" for key, topic in given.items())
