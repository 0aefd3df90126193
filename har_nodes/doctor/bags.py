"""The doctor's look at a bag."""

import shlex
from contextlib import suppress

from har_nodes.camera.presets import best_preset
from har_nodes.camera.topics import BODY
from har_nodes.core.errors import InputError
from har_nodes.core.frames import SECOND
from har_nodes.doctor.examination import Examination
from har_nodes.doctor.findings import Findings
from har_nodes.doctor.mounting import Mounting
from har_nodes.messages.frames import SKELETON_ARRAY
from har_nodes.recordings.bag_topics import BagTopics, find_bodies, find_images
from har_nodes.recordings.bags import Bag
from har_nodes.recordings.robot_bags import describe_robot, static_transforms, transform_topics


def examine_bag(bag: Bag, choice: BagTopics, mounting: Mounting, seconds: float) -> Findings:
    """A report on the first `seconds` of one camera in the bag."""
    there = [name for name, topic in bag.topics.items() if topic.count]
    topics = find_images(bag, choice)
    if bodies := find_bodies(bag, choice):
        topics[BODY] = bodies
    if topics:
        examination = Examination(topics, best_preset(there), mounting, choice.depth_unit)
        report = _follow(bag, topics, examination, mounting, seconds)
    elif skeletons := bag.of_type(SKELETON_ARRAY):
        report = Findings(facts=[("skeletons", ", ".join(skeletons))])
    else:
        found = ", ".join(there) or "no topics"
        return Findings(problems=[f"no depth images, body tracking or skeletons among {found}"])
    chosen = [(name, getattr(choice, name), spec.default) for name, spec in choice.specs()]
    options = [
        f"--{name.replace('_', '-')}={value}" for name, value, usual in chosen if value != usual
    ]
    command = shlex.join(["har", "run", "--replay", str(bag.path), *options])
    report.next_steps.append(("To play this bag", command))
    return report


def _follow(
    bag: Bag, topics: dict[str, str], examination: Examination, mounting: Mounting, seconds: float
) -> Findings:
    describe_robot(bag, mounting.robot)
    static_transforms(bag, mounting.transforms)
    for stream in examination.streams.values():
        offers = {each.reliability.name for each in bag.topics[stream.topic].qos}
        stream.qos = " and ".join(sorted(offers)).lower().replace("_", " ")
    first = None
    moving = transform_topics(bag, static=False)
    for topic, received, message in bag.messages({*topics.values(), *moving}):
        if topic in moving:
            for each in message.transforms:
                with suppress(InputError):
                    mounting.transforms.add(each)
            continue
        first = received if first is None else first
        if received - first > seconds * SECOND:
            break
        for role in (role for role in topics if topics[role] == topic):
            examination.add(role, message, received)
    return examination.finish()
