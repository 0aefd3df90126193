"""What the live networks learn from: windows and stretches of the takes, augmented."""

from collections.abc import Iterator, Sequence

import numpy as np

from har_nodes.core.frames import Array
from har_nodes.recognition.methods.pooled.recurrent import inputs_of
from har_nodes.recognition.methods.pooled.recurrent_training import Stretch
from har_nodes.recognition.methods.pooled.training_data import (
    IGNORED,
    Stream,
    TrainingTake,
)
from har_nodes.recognition.methods.pooled.window import CHUNK, RATE, pool, windows
from har_nodes.recognition.methods.pooled.window_training import INPUT_DROPOUT

BATCH = 256
STREAM_TICKS = 60_000  # about as many are joined at once, which bounds the memory
REBORN = 0.1  # the share of windows whose track began a moment ago
GAIN = 0.15  # how much wider or narrower people move, as a log's standard deviation
SHIFT = 0.03  # and how much their poses differ, in the channels' unit
TRACKS = 32  # that the recurrent network follows at once,
STRETCH = 40  # for this many ticks a step,
STRETCHES = 4  # and for this many steps
WARM_UP = 8  # ticks that teach nothing, since their track was cut from what led up to them

#: Pooled features (n, kinds, channels), and each one's label or `unknown` (n,).
Batch = tuple[Array, Array]


class Batches:
    """Draws batches. `mirrors` gives each label's index in a mirror, and `falls` are indices."""

    def __init__(self, mirrors: Array, falls: Sequence[int], rng: np.random.Generator) -> None:
        self._falls, self._rng = falls, rng
        self._unknown = len(mirrors)
        self._if_mirrored = np.append(mirrors, [self._unknown, IGNORED])
        self._if_harmless = np.full(len(self._if_mirrored), IGNORED)
        self._if_harmless[list(falls)] = self._unknown

    def __call__(
        self, takes: Sequence[TrainingTake], balance: float, made_up: float, size: int = BATCH
    ) -> Iterator[Batch]:
        """Batches without end.

        With a `balance` of 0 labels are drawn as they come, and with 1 equally often. The share
        `made_up` of the windows is turned into motion that nobody labelled.
        """
        rng = self._rng
        for stream, chances in self._streams(takes, balance):
            count = np.count_nonzero(chances) // (3 * size) + 1
            shape = (count, size // CHUNK, CHUNK)
            for batch in rng.choice(len(chances), shape, p=chances / chances.sum()):
                chunks = [self._examples(stream, ends, made_up) for ends in batch]
                features, labels = map(np.concatenate, zip(*chunks, strict=True))
                yield vary(features, rng), labels

    def stretches(
        self, takes: Sequence[TrainingTake], balance: float, made_up: float
    ) -> Iterator[Stretch]:
        """The same for the recurrent network."""
        length = STRETCH * STRETCHES
        for stream, chances in self._streams(takes, balance):
            starts = self._rng.integers(len(chances), size=(len(chances) // 5000 + 1, TRACKS))
            for ticks in (starts[:, None] + np.arange(length + 1)[:, None]) % len(chances):
                inputs, kept, *rest = self._tracks(stream, chances, ticks, made_up)
                for start in range(0, length, STRETCH):
                    part = slice(start, start + STRETCH)
                    yield Stretch(inputs[part], kept, *(each[part] for each in rest))

    def _streams(
        self, takes: Sequence[TrainingTake], balance: float
    ) -> Iterator[tuple[Stream, Array]]:
        """Streams without end, each with the weights of its ticks."""
        rng = self._rng
        targets = np.concatenate([take.targets for take in takes])
        counts = np.bincount(targets[targets != IGNORED], minlength=self._unknown + 1)
        counts = np.maximum(counts, counts.mean() / 50)  # of a label that only variants have
        weights = np.append(counts ** -float(balance), 0)
        while True:
            order = rng.permutation(len(takes))
            parts = min(len(targets) // STREAM_TICKS + 1, len(takes))
            for rows in np.array_split(order, parts):
                chosen = [takes[row] for row in rows]
                stream = Stream.of(chosen, self._if_mirrored, self._if_harmless, rng)
                chances = weights[stream.targets]
                if chances.any():  # none, if all were drawn in a mirror and have no twin label
                    yield stream, chances / chances[chances > 0].mean()

    def _tracks(self, stream: Stream, chances: Array, ticks: Array, made_up: float) -> Stretch:
        """The `ticks` (ticks, tracks) of a stream. The first only gives the next its change."""
        rng, channels, ticks = self._rng, stream.channels[ticks], ticks[1:]
        labels, weights = stream.targets[ticks], chances[ticks].astype(np.float32)
        goes_on = stream.births[ticks] != ticks
        for row in range(rng.binomial(TRACKS, made_up)):
            own, other = labels[:, row], labels[:, -1 - row]
            if not np.isin([own, other], self._falls).any():
                channels[:, row] = self._synthesize_unknown(channels[:, row], channels[:, -1 - row])
                weights[:, row] = (own != other) & (own != IGNORED) & (other != IGNORED)
                labels[:, row] = self._unknown
        shift, gain = _style(TRACKS, channels.shape[2], rng)
        middle = channels.mean(axis=0)
        channels = (channels - middle) * gain + (middle + shift)
        inputs = inputs_of(channels[1:], channels[:-1])
        inputs[~goes_on, channels.shape[2] :] = 0
        goes_on[0], weights[:WARM_UP] = False, 0
        kept = (rng.random(inputs.shape[1:]) > INPUT_DROPOUT) / np.float32(1 - INPUT_DROPOUT)
        return Stretch(inputs, kept, goes_on[..., None].astype(np.float32), labels, weights)

    def _examples(self, stream: Stream, ends: Array, made_up: float) -> Batch:
        rng, targets, births = self._rng, stream.targets[ends], stream.births[ends]
        reborn = rng.random(len(ends)) < REBORN
        births = np.maximum(births, reborn * (ends - rng.integers(RATE, 4 * RATE, len(ends))))
        views = windows(stream.channels, ends, births)
        for row in range(rng.binomial(len(ends), made_up)):
            pair = {targets[row], targets[-1 - row]}
            if len(pair) == 2 and pair.isdisjoint(self._falls):  # half a fall is still a fall
                views[row] = self._synthesize_unknown(views[row], views[-1 - row])
                targets[row] = self._unknown
        return pool(views), targets

    def _synthesize_unknown(self, window: Array, other: Array) -> Array:
        """Motion that nobody labelled: one activity played backwards, or blended with another."""
        kind = self._rng.integers(4)
        if kind == 0:
            return window[::-1]
        if kind == 1:
            return (window + other) / 2
        if kind == 2:
            return window + other - other.mean(axis=0)
        return np.where(self._rng.random(window.shape[1]) < 0.5, window, other)


def vary(features: Array, rng: np.random.Generator) -> Array:
    """Change pooled `features` (n, kinds, channels) as for people who stand and move otherwise."""
    shift, gain = _style(len(features), features.shape[2], rng)
    features[:, 0] += shift
    features[:, 1:] *= gain[:, None]
    return features


def _style(count: int, channels: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """For made-up people (count, channels): how their poses differ, and how widely they move."""
    shift, gain = rng.standard_normal((2, count, channels), np.float32)
    gain += rng.standard_normal((count, 1), np.float32)
    shift[:, -1] = gain[:, -1] = 0  # how far someone came down tells a seat from the floor
    return SHIFT * shift, np.exp(GAIN * gain)
