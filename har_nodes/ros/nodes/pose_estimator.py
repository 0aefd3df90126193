"""depth, colour and silhouettes → skeletons/raw, under the silhouettes' track ids."""

import time
from collections import deque
from functools import partial
from typing import Any

from har_nodes.camera.topics import DEPTH
from har_nodes.core.frames import RgbdFrame, SilhouetteFrame
from har_nodes.core.observation import Observation
from har_nodes.core.robot import read_robot
from har_nodes.pipeline import builders
from har_nodes.pipeline.camera import POSE
from har_nodes.ros.nodes.stage_node import StageNode
from har_nodes.ros.runtime.node import spin
from har_nodes.ros.runtime.tf import follow_transforms
from har_nodes.ros.topics.rgbd import TOPICS, listen_rgbd
from har_nodes.ros.topics.silhouettes import SILHOUETTES

_KEPT = 10  # frames by which either input may trail the other


class PoseEstimatorNode(StageNode):
    NAME = POSE
    SETTINGS = builders.PoseSettings
    OUTPUTS = ("skeletons",)

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        robot = read_robot(self.settings.robot_file)
        self.rewire(robot=robot, transforms=follow_transforms(self, robot))
        self._estimator = self.chain.worker(builders.Posing).estimator
        self._images: deque[RgbdFrame] = deque(maxlen=_KEPT)
        self._people: deque[SilhouetteFrame] = deque(maxlen=_KEPT)
        # The node's rate and silence are those of the pairs, whichever half comes last.
        names = map(self.resolve_topic_name, (TOPICS[DEPTH], SILHOUETTES.topic))
        self._pairs = " with ".join(names)
        self.expect(self._pairs)
        listen_rgbd(self, partial(self._take, self._images), optional=True, newest=False)
        self.listen(SILHOUETTES, partial(self._take, self._people), optional=True)

    def _take(self, waiting: deque[Any], frame: Any) -> None:
        waiting.append(frame)
        image = next((each for each in reversed(self._images) if each.stamp == frame.stamp), None)
        people = next((each for each in reversed(self._people) if each.stamp == frame.stamp), None)
        if image is None or people is None:
            return
        while self._images.popleft() is not image:
            pass
        while self._people.popleft() is not people:
            self.health.dropped += 1
        self.handle_frame(self._pairs, partial(self._publish, image), people)

    def _publish(self, image: RgbdFrame, people: SilhouetteFrame) -> None:
        observation, spare = Observation(image.stamp, image, people), self.host.spare_time
        self._estimator.budget = min(self.settings.budget, spare.each)
        began = time.thread_time()
        self.chain(observation)
        spare.spend(time.thread_time() - began)
        self.publish(observation)
        assert observation.skeletons
        posed = int(observation.skeletons.confidence.any(axis=1).sum())
        self.health.values.update(skeletons=posed, waiting=self._estimator.waiting)
        if image.color is None:
            self.health.report("color", "no colour image, so no skeletons", error=False)
        else:
            self.health.clear("color")


def main() -> None:
    spin(PoseEstimatorNode)
