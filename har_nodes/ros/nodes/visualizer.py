"""`visualizer`: markers for RViz and Foxglove, and an overlay image, while someone listens."""

import time
from collections import deque
from dataclasses import dataclass
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import Image

from har_nodes.camera.assembler import encode_image
from har_nodes.core.frames import RgbdFrame
from har_nodes.core.observation import Observation
from har_nodes.core.robot import Placement, read_robot
from har_nodes.core.settings import Settings, setting
from har_nodes.core.transforms import MissingTransform
from har_nodes.drawing.sketch import describe
from har_nodes.pipeline.camera import SUPERVISOR
from har_nodes.ros.runtime.health import reports_in
from har_nodes.ros.runtime.node import HarNode, spin
from har_nodes.ros.runtime.tf import follow_transforms
from har_nodes.ros.topics.base import ACTIVITIES, RAW_SKELETONS, Channel
from har_nodes.ros.topics.markers import MARKERS
from har_nodes.ros.topics.rgbd import listen_rgbd
from har_nodes.ros.topics.safety import SAFETY
from har_nodes.ros.topics.silhouettes import SILHOUETTES
from har_nodes.safety.rules.rulebook import Rulebook

_STALE = 1.0  # seconds after which an input is no longer drawn
_IMAGES = 8  # kept, since people are found a little after their image arrives
_INPUTS: dict[str, Channel[Any]] = {
    "silhouettes": SILHOUETTES,
    "skeletons": RAW_SKELETONS,
    "activities": ACTIVITIES,
    "safety": SAFETY,
}

OVERLAY: Channel[Any] = Channel(
    "overlay",
    Image,
    lambda drawn, new: encode_image(drawn[0], drawn[1], new),
    lambda message: message,
)


@dataclass(frozen=True)
class VisualizerSettings(Settings):
    robot_file: str = setting("", "The robot whose volume, distances and zones are drawn.")
    rate: float = setting(15.0, "Drawings a second.", (1, 60))
    safety_topic: str = setting("safety/state", "The decision to draw.")


class Visualizer(HarNode):
    NAME = "visualizer"
    SETTINGS = VisualizerSettings
    settings: VisualizerSettings

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._robot = read_robot(self.settings.robot_file)
        self._transforms = follow_transforms(self, self._robot)
        self._zones = Rulebook.of(self._robot, self.settings.robot_file).zones
        self._zones_off = [name for name, shapes in self._zones.items() if not shapes[0].enabled]
        if self._zones:
            self.create_subscription(DiagnosticArray, "/diagnostics", self._hear_switches, 100)
        self._markers, self._overlay = self.advertise(MARKERS), self.advertise(OVERLAY)
        self._latest: dict[str, tuple[float, Any]] = {}  # each input's arrival and frame
        self._images: deque[RgbdFrame] = deque(maxlen=_IMAGES)
        self._camera: Any = None  # the last frame from the camera: its stamp and frame id
        for name, channel in _INPUTS.items():
            topic = self.settings.safety_topic if channel is SAFETY else None
            keep = partial(self._keep, name)
            self.listen(channel, keep, topic, optional=True, wanted=self._watched)
        keep_image = partial(self._keep, "rgbd")
        listen_rgbd(
            self, keep_image, optional=True, newest=False, wanted=lambda: self._overlay.heard
        )
        self._timer = self.create_timer(1 / self.settings.rate, self._tick, clock=self.steady_clock)
        self.chores.append(self._sleep_unless_watched)

    def _sleep_unless_watched(self) -> None:
        if not self._watched():
            self._timer.cancel()
        elif self._timer.is_canceled():
            self._timer.reset()

    def _watched(self) -> bool:
        return self._markers.heard or self._overlay.heard

    def _keep(self, name: str, frame: Any) -> None:
        self._latest[name] = time.monotonic(), frame
        if name != "safety":
            self._camera = frame
        if name == "rgbd":
            self._images.append(frame)

    def _hear_switches(self, message: DiagnosticArray) -> None:
        cell = self.resolve_topic_name(self.settings.safety_topic).removesuffix(SAFETY.topic)
        for node, _, values in reports_in(message, cell):
            if node == SUPERVISOR and "zones_off" in values:
                self._zones_off = values["zones_off"].split()

    def _tick(self) -> None:
        if self._camera and self._watched():
            self.guard("drawing", self._draw, self._camera.frame_id)

    def _draw(self, frame_id: str) -> None:
        now = time.monotonic()
        fresh = {name: each for name, (at, each) in self._latest.items() if now - at < _STALE}
        shown = fresh.get("skeletons") or fresh.get("silhouettes") or self._camera
        if "rgbd" in fresh:
            fresh["rgbd"] = min(self._images, key=lambda image: abs(image.stamp - shown.stamp))
        observation = Observation(shown.stamp, **fresh)
        zones = {name: each for name, each in self._zones.items() if name not in self._zones_off}
        if self._robot.volume or self._robot.keep_out or zones:
            try:
                floor = observation.silhouettes.floor if observation.silhouettes else None
                where = self._transforms, frame_id, shown.stamp
                observation.placement = Placement.of(self._robot, *where, floor, zones)
                self.health.clear("robot")
            except MissingTransform as error:
                self.health.report("robot", f"the robot is not drawn: {error}", error=False)
        if self._markers.heard:
            self._markers((describe(observation), frame_id))
        if self._overlay.heard:
            from har_nodes.drawing.overlay import paint

            self._overlay((shown, paint(observation)))


def main() -> None:
    spin(Visualizer)
