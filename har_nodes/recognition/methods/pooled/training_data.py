"""Labelled takes as the live networks learn from them: a target at every tick, in long streams."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from har_nodes.core.frames import Array
from har_nodes.core.takes import Take
from har_nodes.recognition.method import within
from har_nodes.recognition.methods.pooled.window import RATE

IGNORED = -1  # a target that teaches nothing; `unknown` is the one after the last label
AHEAD = 2  # ticks by which targets come early, since deciding on a label takes about as long
MAX_GAP = 0.5  # seconds without a frame, past which the ticks between are only guesses
JOINED = 0.6  # the share of takes that follow another, rather than begin a track


class Variant(NamedTuple):
    """A take as another camera or person would give it."""

    times: Array  # (ticks,) the take's own seconds
    channels: Array  # (ticks, channels)
    mirrored: bool
    harmless: bool = False  # its falls were made so gentle that they are none


@dataclass(eq=False)
class TrainingTake:
    """A take's variants, the unchanged one first, and its targets at that one's ticks."""

    subject: str
    variants: Sequence[Variant]
    targets: Array
    loose: Array  # which ticks have a label only because the whole clip has

    @classmethod
    def of(
        cls, take: Take, seen: Array, variants: Sequence[Variant], labels: Sequence[str]
    ) -> "TrainingTake":
        """`seen` are the times of the take's usable frames."""
        times = variants[0].times
        targets, loose = np.full(len(times), len(labels)), np.zeros(len(times), bool)
        exact = sorted((x for x in take.intervals if not x.whole), key=lambda each: each.start)
        for interval in (*(x for x in take.intervals if x.whole), *take.ignored, *exact):
            ticks, dropped = within(times, interval.start, interval.end), interval in take.ignored
            targets[ticks] = IGNORED if dropped else labels.index(interval.label)
            loose[ticks] = interval.whole and not dropped
        for gap in np.flatnonzero(np.diff(seen) > MAX_GAP):
            ticks = within(times, seen[gap] + 1 / RATE, seen[gap + 1] - 1 / RATE)
            targets[ticks], loose[ticks] = IGNORED, False
        return cls(take.subject, variants, targets, loose)

    def targets_of(self, variant: Variant) -> Array:
        ticks = np.rint((variant.times - self.variants[0].times[0]) * RATE).astype(int) + AHEAD
        return self.targets[np.minimum(ticks, len(self.targets) - 1)]


class Stream(NamedTuple):
    """Takes in a row. Without that, a network learns that activities begin with their track."""

    channels: Array  # (ticks, channels)
    targets: Array  # (ticks,)
    births: Array  # (ticks,) the tick at which the track began

    @classmethod
    def of(
        cls,
        takes: Sequence[TrainingTake],
        if_mirrored: Array,
        if_harmless: Array,
        rng: np.random.Generator,
    ) -> "Stream":
        """One variant of each take. The two tables say what each target becomes in a variant."""
        channels: list[Array] = []
        targets, births = [], []
        length = birth = 0
        for take in takes:
            variant = take.variants[int(rng.integers(len(take.variants)))]
            own = variant.channels.copy()
            level = channels[-1][-1, -1] if channels else 0
            own[:, -1] += level - own[0, -1]  # no step in height
            bridge = first = own[:1]
            if channels and rng.random() < JOINED:
                moving, waiting = int(rng.integers(4, 12)), int(rng.integers(20))
                shares = np.minimum(np.arange(moving + waiting, dtype=np.float32) / moving, 1)
                bridge = channels[-1][-1] + (first - channels[-1][-1]) * shares[:, None]
            else:
                birth = length
            goals = take.targets_of(variant)
            goals = if_harmless[goals] if variant.harmless else goals
            goals = if_mirrored[goals] if variant.mirrored else goals
            channels += [bridge, own]
            targets += [np.full(len(bridge), IGNORED), goals]
            births.append(np.full(len(bridge) + len(own), birth))
            length += len(births[-1])
        joined = np.concatenate(channels, dtype=np.float32)  # doubles would halve the speed
        return cls(joined, np.concatenate(targets), np.concatenate(births))
