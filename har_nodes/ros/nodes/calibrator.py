"""Gathers a calibration's footage from the running cameras. It only listens."""

import sys
import time
from dataclasses import replace
from functools import partial
from typing import Any

from har_nodes.calibration.footage import FootageCollector
from har_nodes.camera.assembler import Assembler
from har_nodes.camera.presets import GENERIC, load_preset
from har_nodes.camera.topics import DEPTH, NONE
from har_nodes.core.errors import InputError
from har_nodes.core.robot import Mount, Robot
from har_nodes.ros.runtime.camera_input import CameraInput
from har_nodes.ros.runtime.fastdds import receive_images_over_udp
from har_nodes.ros.runtime.host import Host
from har_nodes.ros.runtime.node import HarNode
from har_nodes.ros.runtime.tf import follow_transforms
from har_nodes.ros.runtime.topic_diagnosis import why_silent

_PATIENCE = 10.0  # seconds for which a camera may be silent


class _Calibrator(HarNode):
    NAME = "har_calibrate"

    def __init__(
        self,
        robot: Robot,
        mounts: dict[str, Mount],
        seconds: float,
        depth_topic: str,
        depth_unit: float,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self.collector = FootageCollector(robot, follow_transforms(self, robot), mounts)
        self._seconds, self._began, self._announced = seconds, time.monotonic(), False
        self._cameras: dict[str, tuple[CameraInput, Assembler]] = {}
        for name, mount in mounts.items():
            preset = load_preset(mount.preset or GENERIC)
            preset = replace(preset, color_topic=NONE, body_topic=NONE)
            if topic := depth_topic or mount.depth_topic:
                preset = replace(preset, depth_topic=topic, depth_info_topic="")
            unit = depth_unit or preset.depth_unit
            assembler = Assembler(preset.topics, self.collector.transforms, depth_unit=unit)
            take = partial(self.collector.add, name)
            self._cameras[mount.label] = CameraInput(self, assembler, take, newest=True), assembler
        self.create_timer(0.2, self._check, clock=self.steady_clock)

    def _check(self) -> None:
        now = time.monotonic()
        for name, (camera, assembler) in self._cameras.items():
            if now - camera.heard.get(DEPTH, self._began) > _PATIENCE:
                why = why_silent(self, camera.feeds[DEPTH])
                self.host.finish(InputError(f"camera '{name}': {why}"))
            elif now - self._began > _PATIENCE and not self._announced and assembler.problems:
                self.host.finish(InputError(f"camera '{name}': {assembler.problems[DEPTH]}"))
        if not self._announced and all(each.stills for each in self.collector.footage.values()):
            self._announced = True
            print(f"Walk now, for {self._seconds:g} s; Ctrl-C ends it early.", file=sys.stderr)
        # The footage is measured by its stamps, which a stuck camera would never advance.
        overdue = now - self._began > 3 * self._seconds + _PATIENCE
        if self.collector.seconds > self._seconds or overdue:
            self.host.finish()


def watch(
    robot: Robot, mounts: dict[str, Mount], seconds: float, depth_topic: str, depth_unit: float
) -> FootageCollector:
    """A `depth_topic` or a `depth_unit` that is set takes the place of the robot file's."""
    receive_images_over_udp()
    host = Host([])
    node = host.add(
        _Calibrator,
        robot=robot,
        mounts=mounts,
        seconds=seconds,
        depth_topic=depth_topic,
        depth_unit=depth_unit,
    )
    host.run()
    return node.collector
