"""Skeletons from a bag: a body tracker's markers, or our own messages."""

from collections import deque
from collections.abc import Iterable, Iterator

from har_nodes.camera.topics import DEPTH
from har_nodes.core.errors import InputError
from har_nodes.core.frames import SECOND, SkeletonFrame
from har_nodes.messages.body_tracking import BodyDecoder, joint_markers
from har_nodes.messages.frames import SKELETON_ARRAY, decode_skeletons
from har_nodes.recordings.bag_topics import BagTopics, find_bodies, find_images
from har_nodes.recordings.bags import Bag
from har_nodes.recordings.robot_bags import static_transforms
from har_nodes.skeleton.joint_maps import load_joint_map


def bodies_in(bag: Bag, topics: BagTopics) -> Iterator[SkeletonFrame]:
    """The frames of an open bag's body tracking, under the tracker's own ids."""
    return _in_order(_decode(bag, topics))


def skeletons_in(bag: Bag, topic: str | None) -> Iterator[SkeletonFrame]:
    """The frames of an open bag's `SkeletonArray` topic."""
    found = bag.of_type(SKELETON_ARRAY)
    # A recorded pipeline has the preprocessor's output too.
    raw = [name for name in found if name.endswith("/raw")] or found
    chosen = [name for name in found if name == topic] if topic else raw
    if not found:
        raise InputError(f"{bag.path}: no skeletons among its topics: {', '.join(bag.topics)}")
    if len(chosen) != 1:
        raise InputError(f"{bag.path}: pick one of {', '.join(found)} with --skeleton-topic")
    for _, _, message in bag.messages(chosen):
        yield decode_skeletons(message)


def _decode(bag: Bag, choice: BagTopics) -> Iterator[SkeletonFrame]:
    bodies = find_bodies(bag, choice)
    if bodies is None:
        raise InputError(f"{bag.path}: no body tracking among {', '.join(bag.topics)}")
    depth = find_images(bag, choice, color=False).get(DEPTH)
    decode = BodyDecoder(load_joint_map(choice.joint_map), static_transforms(bag))
    try:
        # Empty arrays that come first must have the same clock and frame as the rest.
        if depth:
            decode.observe(next(bag.messages([depth]))[2])
        for _, received, message in bag.messages([bodies]):
            if joint_markers(message):
                decode(message, received)
                break
        for topic, received, message in bag.messages([bodies, depth or bodies]):
            if topic == depth:
                decode.observe(message)
            else:
                yield decode(message, received)
    except InputError as error:
        raise InputError(f"{bag.path}: {str(error).removeprefix(f'{bag.path}: ')}") from None


def _in_order(frames: Iterable[SkeletonFrame]) -> Iterator[SkeletonFrame]:
    """Body tracking lags depth, so an empty frame's borrowed stamp can overtake a real one."""
    empty: deque[SkeletonFrame] = deque()
    last = None
    for frame in frames:
        if frame.tracks:
            yield from (each for each in empty if not 0 <= each.stamp - frame.stamp < SECOND)
            empty.clear()
            yield frame
        elif frame.stamp != last:
            empty.append(frame)
            while abs(frame.stamp - empty[0].stamp) > SECOND:
                yield empty.popleft()
        last = frame.stamp
    yield from empty
