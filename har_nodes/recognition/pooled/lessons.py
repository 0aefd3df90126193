"""Teaching the live head: labelled takes become endless streams with a target at every tick."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple

import numpy as np

from har_nodes.core.frames import Array
from har_nodes.core.takes import Take
from har_nodes.recognition.method import within
from har_nodes.recognition.pooled.network import Network
from har_nodes.recognition.pooled.stream import RATE, WINDOW, forward, pool

IGNORED = -1  # a target that teaches nothing; `unknown` is the one after the last label
BATCH = 256
PASSES = 14  # over the data, within these numbers of steps:
MIN_STEPS, MAX_STEPS = 60, 1500
FIRST = 0.25
PEAK = 0.75
OTHER = 0.5
FALL_TIME = 2.5
STRANGE = 0.15
BALANCE = 0.5
SMOOTH = 0.02
LR = 3e-3
MIX = 0.0
MODES = (0, 1)


class Variant(NamedTuple):
    """A take as another camera or person would give it."""

    times: Array  # (ticks,) the take's own seconds
    channels: Array  # (ticks, channels)
    mirrored: bool


@dataclass(eq=False)
class Lesson:
    """A take's variants, the unchanged one first, and its targets at that one's ticks."""

    variants: Sequence[Variant]
    targets: Array
    loose: Array  # the ticks that are labelled only because the whole clip is

    @classmethod
    def of(cls, take: Take, variants: Sequence[Variant], labels: Sequence[str]) -> "Lesson":
        times = variants[0].times
        targets, loose = np.full(len(times), len(labels)), np.zeros(len(times), bool)
        exact = sorted((x for x in take.intervals if not x.whole), key=lambda each: each.start)
        for interval in (*(x for x in take.intervals if x.whole), *take.ignored, *exact):
            ticks, dropped = within(times, interval.start, interval.end), interval in take.ignored
            targets[ticks] = IGNORED if dropped else labels.index(interval.label)
            loose[ticks] = interval.whole and not dropped
        return cls(variants, targets, loose)


def teach(
    lessons: Sequence[Lesson], labels: Sequence[str], images: Array, lasting: str, effort: float
) -> list[list[Array]]:
    rng = np.random.default_rng(0)
    ticks = sum(np.count_nonzero(lesson.targets != IGNORED) for lesson in lessons)
    steps = int(effort * np.clip(PASSES * ticks / BATCH, MIN_STEPS, MAX_STEPS)) + 1
    falls = [index for index, label in enumerate(labels) if fnmatchcase(label, lasting)]
    images = np.append(images, [len(labels), IGNORED])
    if any(lesson.loose.any() for lesson in lessons):
        draft = _train(lessons, images, int(steps * FIRST) + 1, rng, falls, draft=True)
        for lesson in lessons:
            _trim_lead_in(lesson, draft, len(labels), falls)
    for lesson in lessons:
        fallen = np.isin(lesson.targets, falls)
        late = fallen & (
            np.convolve(fallen, np.ones(int(FALL_TIME * RATE)))[: len(fallen)]
            >= int(FALL_TIME * RATE)
        )
        lesson.targets[late] = IGNORED
    return _train(lessons, images, steps, rng, falls, draft=False)


def _trim_lead_in(lesson: Lesson, draft: list[list[Array]], unknown: int, falls) -> None:
    ticks = np.flatnonzero(lesson.loose)
    if not len(ticks):
        return
    chances = forward(draft, pool(_windows(lesson.variants[0].channels, ticks)))
    own = chances[np.arange(len(ticks)), lesson.targets[ticks]]
    if lesson.targets[ticks[0]] in falls:
        own = chances[:, falls].sum(axis=1)
    start = np.argmax(own >= PEAK * own.max())
    chances[:, [*falls, lesson.targets[ticks[0]]]] = 0
    lesson.targets[ticks[:start]] = np.where(
        chances[:start, :-1].max(axis=1) > OTHER, IGNORED, unknown
    )


def _windows(channels: Array, ends: Array) -> Array:
    return channels[np.maximum(ends[:, None] + np.arange(1 - WINDOW, 1), 0)]


def _train(lessons, images, steps, rng, falls, draft):
    outputs = len(images) - 1
    network = None
    batches = _batches(lessons, images, rng, falls, draft)
    sample = np.concatenate([pool(next(batches)[0]) for _ in range(4)])
    network = Network(sample, outputs, rng)
    for step, (windows, targets) in zip(range(steps), batches):
        share = (step + 0.5) / steps
        network.learn(pool(windows), targets, LR * min(share / 0.1, (1 - share) / 0.9))
    return network.layers()


def _batches(lessons, images, rng, falls, draft) -> Iterator[tuple[Array, Array]]:
    unknown = len(images) - 2
    while True:
        channels, targets = _stream(lessons, images, rng)
        ticks = np.flatnonzero(targets != IGNORED)
        counts = np.bincount(targets[ticks], minlength=unknown + 1)
        weights = np.maximum(counts, 1.0) ** -(1 if draft else BALANCE)
        if not draft:
            weights[unknown] = max(weights[unknown], np.median(weights[:-1]) * UNK)
        chances = weights[targets[ticks]]
        for ends in rng.choice(
            ticks, (len(ticks) // (2 * BATCH) + 1, BATCH), p=chances / chances.sum()
        ):
            windows, goals = _windows(channels, ends), targets[ends]
            if not draft:
                _estrange(windows, goals, unknown, falls, rng)
            soft = np.eye(unknown + 1, dtype=np.float32)[goals] * (1 - SMOOTH) + SMOOTH / (
                unknown + 1
            )
            yield windows, soft


UNK = 0.0


def _estrange(windows, goals, unknown, falls, rng):
    count = int(STRANGE * BATCH)
    for mode, rows in zip(MODES, np.array_split(np.arange(count), len(MODES))):
        rows = rows[~np.isin(goals[rows], falls)]
        other = rows + count
        if mode == 0:
            windows[rows] = windows[rows, ::-1]
        elif mode == 1:
            keep = goals[rows] != goals[other]
            rows, other = rows[keep], other[keep]
            windows[rows] = (windows[rows] + windows[other]) / 2
        elif mode == 2:
            keep = goals[rows] != goals[other]
            rows, other = rows[keep], other[keep]
            windows[rows] = (
                windows[rows] + windows[other] - windows[other].mean(axis=1, keepdims=True)
            )
        elif mode == 3:
            keep = goals[rows] != goals[other]
            rows, other = rows[keep], other[keep]
            windows[rows] = np.where(
                rng.random((len(rows), 1, windows.shape[2])) < 0.5, windows[rows], windows[other]
            )
        goals[rows] = unknown


def _stream(
    lessons: Sequence[Lesson], images: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """A variant of every lesson, in a random order. Each starts a track or follows the last."""
    channels: list[Array] = []
    targets = []
    for index in rng.permutation(len(lessons)):
        lesson = lessons[index]
        variant = lesson.variants[rng.integers(len(lesson.variants))]
        nearest = np.rint((variant.times - lesson.variants[0].times[0]) * RATE).astype(int)
        own = lesson.targets[np.minimum(nearest, len(lesson.targets) - 1)]
        first = variant.channels[:1]
        if channels and rng.random() < 0.6:
            moving, waiting = rng.integers(4, 12), rng.integers(0, 20)
            shares = np.minimum(np.arange(moving + waiting, dtype=np.float32) / moving, 1)
            bridge = channels[-1][-1] + (first - channels[-1][-1]) * shares[:, None]
        else:
            bridge = first.repeat(WINDOW, axis=0)
        channels += [bridge, variant.channels]
        targets += [np.full(len(bridge), IGNORED), images[own] if variant.mirrored else own]
    return np.concatenate(channels), np.concatenate(targets)
