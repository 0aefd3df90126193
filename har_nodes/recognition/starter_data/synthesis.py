"""New examples from parts of real ones, so that no label can be told by its data set.

Each tracker has its own way with a trunk and legs. A label that has one source would otherwise
be given to everyone whom that tracker sees, and to nobody else.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from har_nodes.core.frames import Array
from har_nodes.core.joints import Joint as J
from har_nodes.core.takes import Interval, Take
from har_nodes.recognition.methods.pooled.base import Movement
from har_nodes.recognition.methods.pooled.window import RATE
from har_nodes.recognition.starter_data.rules import LabelledMovement, hand_heights
from har_nodes.skeleton import perturb
from har_nodes.skeleton.body import LENGTHS, TO_BONES, TO_JOINTS
from har_nodes.skeleton.timeline import resample

#: A label that the arms show: what the rest of the body may be doing, and how many to make.
GRAFTS = {
    "raise_hand": (("stand", "sit", "work", "work", "work"), 600),
    "work": (("stand", "stand", "sit"), 300),
    "drink": (("stand", "sit", "work"), 120),
    "phone_call": (("stand", "sit", "work"), 120),
    "wave": (("stand", "sit", "work"), 120),
    "reach_up": (("stand", "work"), 80),
    "carry": (("walk",), 80),
    "stand": (("work",), 100),
}
ONE_HANDED = ("raise_hand", "drink", "phone_call", "wave")
LONGEST = 9.0  # seconds of a grafted example
SWING = 11  # degrees by which grafted arms are turned, as a standard deviation
HOLD = 4  # seconds for which a pose is held

_ARMS = np.array(
    [[J.ELBOW_LEFT, J.WRIST_LEFT, J.HAND_LEFT], [J.ELBOW_RIGHT, J.WRIST_RIGHT, J.HAND_RIGHT]]
)


def grafts(
    examples: Sequence[LabelledMovement], rng: np.random.Generator
) -> Iterator[LabelledMovement]:
    """The arms of one example on the body of another, from another source."""
    spans: dict[str, dict[str, list[tuple[LabelledMovement, Interval]]]] = defaultdict(dict)
    for example in examples:
        for each in example.take.intervals:
            if len(example.motion.between(each.start, each.end).times) >= RATE:
                spans[each.label].setdefault(example.take.source, []).append((example, each))

    def draw(label: str, unlike: str = "") -> tuple[LabelledMovement, Interval] | None:
        sources = [found for source, found in spans[label].items() if source != unlike]
        found = sources[rng.integers(len(sources))] if sources else []
        return found[rng.integers(len(found))] if found else None

    for label, (postures, count) in GRAFTS.items():
        for _ in range(count):
            donor = draw(label)
            host = donor and draw(postures[rng.integers(len(postures))], donor[0].take.source)
            if donor and host:
                body = host[0].motion.between(host[1].start, host[1].end).ticks().samples
                if (label, host[1].label) == ("raise_hand", "work"):  # who signals stops working
                    body = body[rng.integers(len(body)), None]
                yield _graft(*donor, body, rng)


def _graft(
    donor: LabelledMovement, span: Interval, body: Array, rng: np.random.Generator
) -> LabelledMovement:
    start = span.start if span.label == "stand" else span.start - 1.5
    times, arms = donor.motion.between(start, min(span.end, start + LONGEST)).ticks()
    there_and_back = np.abs((np.arange(len(times)) + len(body)) % (2 * len(body)) - len(body) + 0.5)
    body = body[there_and_back.astype(int)]
    one_arm = span.label in ONE_HANDED and rng.random() < 0.6
    sides = _ARMS[hand_heights(arms).mean(axis=0).argmax()] if one_arm else _ARMS.ravel()
    bones = TO_BONES @ body
    moved = (TO_BONES @ arms)[:, sides] @ _heading(arms)
    if span.label in ("raise_hand", "work", "wave"):  # a cup or a phone must stay at the head
        for axis in range(3):
            moved = moved @ perturb.rotation(axis, rng.normal(0, SWING))
    bones[:, sides] = moved @ _heading(body).swapaxes(1, 2)
    ignored = (Interval("", 0, donor.take.duration),)  # only the arms' own label is sure to hold
    take = replace(donor.take, intervals=(span,), ignored=ignored, duration=times[-1] - times[0])
    return LabelledMovement(take, Movement(times, TO_JOINTS @ bones))


def _heading(joints: Array) -> Array:
    """Matrices (frames, 3, 3) that turn the line across the shoulders onto the x axis."""
    x, _, z = (joints[:, J.SHOULDER_LEFT] - joints[:, J.SHOULDER_RIGHT]).T
    angle = np.arctan2(z, x)
    cos, sin, zero = np.cos(angle), np.sin(angle), 0 * angle
    turns = np.array([[cos, zero, -sin], [zero, zero + 1, zero], [sin, zero, cos]])
    return turns.transpose(2, 0, 1)


def held_poses(examples: Sequence[LabelledMovement]) -> Iterator[LabelledMovement]:
    """A wave that stops at its top is a raised hand. And people stay in a crouch to work."""
    for take, motion in examples:
        spans = [each for each in take.intervals if each.label in ("wave", "crouch")]
        span = max(spans, key=lambda each: each.end - each.start, default=None)
        if span is None or not len(motion.between(span.start, span.end).times):
            continue
        joints = motion.between(span.start - 2, span.end).ticks().samples
        if span.label == "crouch":
            label, peak = "crouch", int(joints[:, J.HIP_CENTER, 1].argmax())
        else:
            heights = hand_heights(joints)
            label, peak = "raise_hand", int(heights.max(axis=1).argmax())
            if heights[peak].max() < 0.1 or heights[peak].min() > -0.2:
                continue
        held = np.concatenate([joints[:peak], np.repeat(joints[peak, None], HOLD * RATE, axis=0)])
        times = np.arange(len(held)) / RATE
        still = Interval(label, times[peak] + 1, times[-1])
        ignored = (Interval("", 0, times[-1]),)
        yield LabelledMovement(
            replace(take, intervals=(still,), ignored=ignored, duration=times[-1]),
            Movement(times, held),
        )


def nonsense(rng: np.random.Generator, count: int = 600) -> Iterator[LabelledMovement]:
    """Joints at random, as from a tracker that has taken a coat or a robot for a person."""
    times = np.arange(2 * RATE) / RATE
    for _ in range(count):
        clouds = rng.random((rng.choice([1, 1, 4, 12]), len(J), 3), np.float32)
        bones = TO_BONES @ resample(np.linspace(0, times[-1], len(clouds)), clouds, times)
        bones[:, 1:] *= LENGTHS[1:, None] / np.linalg.norm(bones[:, 1:], axis=2, keepdims=True)
        bones[:, J.HIP_CENTER] *= 0.3
        yield LabelledMovement(
            Take("", "nonsense", "", 0, (), (), times[-1]), Movement(times, TO_JOINTS @ bones)
        )
