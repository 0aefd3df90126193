"""A node that runs its own share of the camera's chain, between topics."""

from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from har_nodes.core.observation import Observation
from har_nodes.pipeline.camera import CameraChain, stages_for
from har_nodes.pipeline.setup import Streams, Wiring
from har_nodes.recognition.model import Recipe
from har_nodes.ros.runtime.node import HarNode
from har_nodes.ros.topics.base import ACTIVITIES, DESCRIPTORS, RAW_SKELETONS, SKELETONS, Channel
from har_nodes.ros.topics.silhouettes import SILHOUETTES

#: The topic that carries each field of `Observation` from one node to the next.
CHANNELS: dict[str, Channel[Any]] = {
    "silhouettes": SILHOUETTES,
    "skeletons": RAW_SKELETONS,
    "cleaned": SKELETONS,
    "descriptors": DESCRIPTORS,
    "activities": ACTIVITIES,
}


class StageNode(HarNode):
    """Runs the stages that `STAGES` gives to the node of its name."""

    #: The fields that it publishes.
    OUTPUTS: ClassVar[tuple[str, ...]]

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._outputs = {name: self.advertise(CHANNELS[name]) for name in self.OUTPUTS}
        # A node cannot know what else was started, so it is ready for whatever may come.
        self.wiring = Wiring(Streams(depth=True, color=True), overrides=vars(self.settings))
        self.chain = CameraChain(self.wiring, ())

    def rewire(self, keep: tuple[object, ...] = (), **changes: Any) -> None:
        """Build the stages for a changed wiring. Those whose builders are in `keep` live on."""
        wiring = replace(self.wiring, **changes)
        kept = {stage: run for stage, run in self.chain.running.items() if stage.build in keep}
        self.chain = CameraChain(wiring, stages_for(wiring, [self.NAME]), kept)
        self.wiring = wiring

    def adopt(self, recipe: Recipe, keep: tuple[object, ...] = ()) -> None:
        """Follow the classifier's model. There are no parameters that could disagree with it."""
        self.rewire(keep, recipe=recipe, input=recipe.input)
        self.health.values["kind"] = recipe.kind

    def receive(self, needed: str, *optional: str) -> None:
        """Run the chain on each frame of these fields. The `optional` ones may never come."""
        for name in (needed, *optional):
            self.listen(CHANNELS[name], partial(self.take, name), optional=name != needed)

    def take(self, name: str, frame: Any) -> None:
        self.run(Observation(frame.stamp, **{name: frame}))

    def run(self, observation: Observation) -> None:
        self.publish(self.chain(observation))

    def publish(self, observation: Observation) -> None:
        """Send on what the chain has made."""
        for name, send in self._outputs.items():
            if (frame := getattr(observation, name)) is not None:
                send(frame)
