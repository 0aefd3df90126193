"""Silhouettes and skeletons from a bag's images, by the stages that the nodes run."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from har_nodes.core.errors import InputError
from har_nodes.core.frames import RgbdFrame, SilhouetteFrame, SkeletonFrame
from har_nodes.offline.cache import cached
from har_nodes.offline.sources import Contents, read_sources
from har_nodes.recordings.bag_topics import BagTopics


class Step(NamedTuple):
    """What came of one recorded frame."""

    stamp: int
    rgbd: RgbdFrame | None = None
    silhouettes: SilhouetteFrame | None = None
    skeletons: SkeletonFrame | None = None
    refusal: str = ""


def extract(
    path: Path, topics: BagTopics | None, held: Contents, pose: bool, images: bool
) -> Iterator[Step]:
    """A step for each frame of `held`. Unless the `images` are wanted, steps are cached."""
    topics = topics or BagTopics()
    if images:
        return _steps(path, topics, held, pose)

    def without_images() -> Iterator[Step]:
        return (step._replace(rgbd=None) for step in _steps(path, topics, held, pose))

    joint_map = Path(topics.joint_map)
    own_map = joint_map.read_bytes() if joint_map.is_file() else b""
    return (Step(*each) for each in cached(path, (topics, own_map, held, pose), without_images))


def _steps(path: Path, topics: BagTopics, held: Contents, pose: bool) -> Iterator[Step]:
    from har_nodes.skeleton.body_ids import BodyIds
    from har_nodes.vision.pose.estimator import PoseEstimator
    from har_nodes.vision.silhouettes import SilhouetteTracker

    track, match = SilhouetteTracker(), BodyIds()
    estimate = PoseEstimator() if pose else None
    for frame in read_sources(path, topics, held):
        try:
            if isinstance(frame, SkeletonFrame):
                step = Step(frame.stamp, skeletons=match(frame))
            else:
                people = track(frame)
                match.observe(people)
                skeletons = estimate(frame, people) if estimate else None
                step = Step(frame.stamp, frame, people, skeletons)
        except InputError as error:
            step = Step(frame.stamp, refusal=str(error))
        yield step
