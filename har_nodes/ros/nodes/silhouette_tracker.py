"""depth and colour → silhouettes, and descriptors for a silhouette model. Silent while blind."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from std_srvs.srv import Trigger

from har_nodes.core.errors import InputError
from har_nodes.core.frames import RgbdFrame
from har_nodes.core.observation import Observation
from har_nodes.core.robot import read_robot
from har_nodes.core.settings import setting
from har_nodes.pipeline.builders import Tracking
from har_nodes.pipeline.camera import TRACKER
from har_nodes.recognition.model import Recipe
from har_nodes.ros.nodes.stage_node import StageNode
from har_nodes.ros.runtime.node import spin
from har_nodes.ros.runtime.tf import follow_transforms
from har_nodes.ros.topics.depth_sample import DEPTH_SAMPLE
from har_nodes.ros.topics.rgbd import listen_rgbd
from har_nodes.vision.silhouettes import SilhouetteTracker, TrackerSettings


@dataclass(frozen=True)
class TrackerNodeSettings(TrackerSettings):
    robot_file: str = setting("", "The robot, whose volume is cut out of the image.")
    skin_joints: str = setting(
        "auto",
        "Whether silhouettes get a head, hands and feet. auto leaves them out where nothing uses "
        "them in a cell of three cameras or more. A model of silhouettes always gets them.",
        choices=("auto", "always", "never"),
    )
    background_file: str = setting(
        "", "Where background/save and background/load keep the room. Loaded at the start if there."
    )


class SilhouetteTrackerNode(StageNode):
    NAME = TRACKER
    SETTINGS = TrackerNodeSettings
    OUTPUTS = ("silhouettes", "descriptors")
    settings: TrackerNodeSettings

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        robot = read_robot(self.settings.robot_file)
        self.rewire(robot=robot, transforms=follow_transforms(self, robot))
        self._track: SilhouetteTracker = self.chain.worker(Tracking).tracker
        if self.settings.background_file and self._file().exists():
            self._load()
        self._send_sample = self.advertise(DEPTH_SAMPLE)
        self.follow_recipe(self._adopt)
        listen_rgbd(self, self._step)
        actions: dict[str, Callable[[], None]] = {
            "save": lambda: self._track.save_background(self._file()),
            "load": self._load,
            "relearn": self._track.relearn,
            "relearn_empty": partial(self._track.relearn, empty=True),
        }
        for name, action in actions.items():
            self.create_service(Trigger, f"background/{name}", partial(self._serve, action))

    def _adopt(self, recipe: Recipe) -> None:
        self.adopt(recipe, keep=(Tracking,))
        self._track.finds_joints = self.wiring.needs_skin_joints

    def _step(self, frame: RgbdFrame) -> None:
        observation = Observation(frame.stamp, frame)
        try:
            self.run(observation)
        except InputError as error:
            observation.refusal = str(error)
            raise
        finally:  # a refused frame is sent too, so that the supervisor can say what is wrong
            if observation.silhouettes or observation.refusal:
                self._send_sample(observation.depth_sample)
        people = observation.silhouettes
        assert people
        self.health.people = len(people.silhouettes)
        self.health.values.update(floor=people.floor is not None, knocks=self._track.knocks)
        if self._track.knocks:
            text = "the camera was knocked: check its pose, then call background/relearn"
            self.health.report("knock", text, error=False)
        else:
            self.health.clear("knock")

    def _file(self) -> Path:
        if not self.settings.background_file:
            raise InputError("set the parameter background_file")
        return Path(self.settings.background_file).expanduser()

    def _load(self) -> None:
        self._track.load_background(self._file())

    def _serve(self, action: Callable[[], None], _request: Any, response: Any) -> Any:
        try:
            action()
        except (InputError, OSError) as error:
            response.message = str(error)
        else:
            response.success = True
            response.message = f"done; people in view at the time: {self.health.people}"
        return response


def main() -> None:
    spin(SilhouetteTrackerNode)
