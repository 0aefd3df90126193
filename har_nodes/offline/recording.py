"""An open recording: which cameras it holds, and their frames and transforms in one stream.

Bags and images need heavy libraries, so those are imported only once a recording has any.
"""

import heapq
import logging
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from har_nodes.camera.topics import COLOR, DEPTH, NONE
from har_nodes.core.errors import InputError
from har_nodes.core.frames import SECOND, RgbdFrame, SkeletonFrame
from har_nodes.core.observation import Observation
from har_nodes.core.robot import read_robot
from har_nodes.messages.frames import SKELETON_ARRAY, decode_time
from har_nodes.pipeline.camera import SUPERVISOR
from har_nodes.pipeline.setup import Setup, Streams, Wiring
from har_nodes.recognition.method import SILHOUETTES
from har_nodes.recognition.model import Model
from har_nodes.recordings.bag_topics import BagTopics, camera_topics, find_bodies, find_images
from har_nodes.recordings.robot_bags import describe_robot, transform_topics
from har_nodes.recordings.skeleton_files import is_table, read_skeletons

if TYPE_CHECKING:
    from har_nodes.recordings.bags import Bag

log = logging.getLogger(__name__)

#: Transforms are read this far ahead of the frames. Localisers date theirs up to a second ahead,
#: and such a message must not hold back those behind it.
_LOOK_AHEAD = 6 * SECOND // 5


@dataclass(frozen=True)
class ReadOptions(BagTopics, Setup):
    """How a recording becomes frames. Every command that reads one takes these options."""


class RecordedTransforms(NamedTuple):
    topic: str
    message: Any  # a tf2_msgs/TFMessage

    @property
    def static(self) -> bool:
        return self.topic.endswith("tf_static")

    def is_due(self, stamp: int) -> bool:
        """Whether it must be known before the frame with this stamp."""
        stamps = (decode_time(each.header.stamp) for each in self.message.transforms)
        return self.static or min(stamps, default=0) <= stamp + _LOOK_AHEAD


def transforms_in(bag: "Bag") -> Iterator[RecordedTransforms]:
    """The static ones first."""
    for static in (True, False):
        for topic, _, message in bag.messages(transform_topics(bag, static)):
            yield RecordedTransforms(topic, message)


class RecordedCamera(NamedTuple):
    topics: BagTopics
    streams: Streams
    markers: bool = False  # its skeletons are a driver's body tracking, not our own messages


class Recording(ExitStack):
    """Use it in a `with` statement. `cameras` go by name; the only one has the name ''."""

    def __init__(self, path: Path | str, options: ReadOptions | None = None) -> None:
        super().__init__()
        self.path, self.options = Path(path).expanduser(), options or ReadOptions()
        self.robot = read_robot(self.options.parameters(SUPERVISOR).get("robot_file", ""))
        self.transforms = self.robot.transforms()
        self.bag: Bag | None = None
        self.cameras = {"": RecordedCamera(self.options, Streams(skeletons=True))}
        if is_table(self.path):
            return
        from har_nodes.recordings.bags import open_bag

        with ExitStack() as opening:
            self.bag = bag = opening.enter_context(open_bag(self.path))
            describe_robot(bag, self.robot)
            choices = camera_topics(self.robot, self.options, bag.topics)
            self.cameras = {name: _examine(bag, choice, name) for name, choice in choices.items()}
            self.push(opening.pop_all())

    def wiring(
        self, camera: str, input: str, model: Model | None = None, danger_file: Path | str = ""
    ) -> Wiring:
        """For the chain of one of its cameras. Offline there is time to pose everyone."""
        streams = self.cameras[camera].streams
        if input == SILHOUETTES and not streams.depth:
            raise InputError(f"{self.path}: has no depth images, which silhouettes need")
        return Wiring(
            streams,
            self.options,
            input,
            model.recipe if model else None,
            model,
            danger_file,
            self.robot,
            self.transforms,
            overrides={"budget": 0.0},
            cameras=len(self.cameras),
        )

    def observations(self) -> Iterator[Observation]:
        """One for each recorded frame. `transforms` is kept up to date on the way."""
        for event in self.events():
            if isinstance(event, Observation):
                yield event
                continue
            for each in event.message.transforms:
                try:
                    self.transforms.add(each, event.static)
                except InputError as error:
                    log.warning("%s: %s", self.path, error)

    def events(self) -> Iterator[Observation | RecordedTransforms]:
        """The frames by stamp, an image before the skeletons of its stamp, and the transforms."""
        streams = [
            map(partial(_observation, name), frames)
            for name, camera in self.cameras.items()
            for frames in self._frames(camera)
        ]
        merged = streams[0] if len(streams) == 1 else heapq.merge(*streams, key=lambda o: o.stamp)
        transforms = transforms_in(self.bag) if self.bag else iter(())
        waiting = next(transforms, None)
        for observation in merged:
            while waiting and waiting.is_due(observation.stamp):
                yield waiting
                waiting = next(transforms, None)
            yield observation

    def _frames(self, camera: RecordedCamera) -> Iterator[Iterator[RgbdFrame | SkeletonFrame]]:
        if self.bag is None:
            yield read_skeletons(self.path)
            return
        if camera.streams.depth:
            from har_nodes.recordings.rgbd_bags import rgbd_in

            yield rgbd_in(self.bag, camera.topics)
        from har_nodes.recordings.body_bags import bodies_in, skeletons_in

        if camera.markers:
            yield bodies_in(self.bag, camera.topics)
        elif camera.streams.skeletons:
            yield skeletons_in(self.bag, camera.topics.skeleton_topic)


def _examine(bag: "Bag", topics: BagTopics, name: str) -> RecordedCamera:
    """What a camera gives. One of several has only the topics named for it, or by its `name`."""
    if name:
        own = (t for t in bag.of_type(SKELETON_ARRAY) if t.endswith(f"/{name}/skeletons/raw"))
        topics = replace(topics, body_topic=NONE, skeleton_topic=next(own, NONE))
    images = find_images(bag, topics)
    if topics.skeleton_topic:
        recorded = topics.skeleton_topic != NONE
    else:
        recorded = bool(bag.of_type(SKELETON_ARRAY)) and topics.body_topic in ("", NONE)
    markers = not recorded and find_bodies(bag, topics) is not None
    if not (images or recorded or markers):
        raise InputError(
            f"{bag.path}: no skeletons, body tracking or depth images among "
            f"{', '.join(bag.topics) or 'no topics'}"
        )
    streams = Streams(DEPTH in images, COLOR in images, recorded or markers)
    return RecordedCamera(topics, streams, markers)


def _observation(camera: str, frame: RgbdFrame | SkeletonFrame) -> Observation:
    if isinstance(frame, RgbdFrame):
        return Observation(frame.stamp, rgbd=frame, camera=camera)
    return Observation(frame.stamp, bodies=frame, camera=camera)
