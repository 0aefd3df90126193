"""`pooled` for any input that can be described as channels over time."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from har_nodes.core.errors import InputError
from har_nodes.core.frames import SECOND, Array, DescriptorFrame
from har_nodes.core.progress import progress
from har_nodes.core.takes import Take
from har_nodes.recognition.method import Learned, Method, Trained, within
from har_nodes.recognition.methods.pooled import clips as clip_head
from har_nodes.recognition.methods.pooled.live import Ensemble, NetworkScorer
from har_nodes.recognition.methods.pooled.mirror_labels import mirror_images
from har_nodes.recognition.methods.pooled.rehearsal import Rehearsal
from har_nodes.recognition.methods.pooled.settings import PooledSettings
from har_nodes.recognition.methods.pooled.trainer import Trainer
from har_nodes.recognition.methods.pooled.training_data import TrainingTake, Variant
from har_nodes.recognition.methods.pooled.window import RATE
from har_nodes.skeleton.timeline import resample

CLIP_COPIES = 4  # of each clip: as it is, mirrored, and both of those changed
MANY_CLIPS = 1000  # past these, the changed copies cost much memory and add little
MIRROR_SAMPLE = 1000  # clips, at most, in which to look for labels that mirror each other
VARIANTS = (4, 10)  # of each take, for streams: as many as fit in
VARIANT_TICKS = 1_000_000
SPEEDS = 1.3  # a variant is up to this much faster or slower
HARMLESS = 2  # more variants of a take with a fall, in which it is too slow or too shallow
SLOW_MOTION = 0.4


class Movement(NamedTuple):
    """One person's usable frames."""

    times: Array  # (frames,) seconds, rising
    samples: Array  # (frames, ...) float32 that can be interpolated

    def between(self, start: float, end: float) -> "Movement":
        span = within(self.times, start, end)
        return Movement(self.times[span], self.samples[span])

    def ticks(self, speed: float = 1) -> "Movement":
        """On the method's even grid, when played at `speed`."""
        times = np.arange(self.times[0], self.times[-1] + 0.1 / RATE, speed / RATE)
        return Movement(times, resample(self.times, self.samples, times))


class Span(NamedTuple):
    row: int  # of its take
    start: float
    end: float


@dataclass(frozen=True, eq=False)
class PooledTakes:
    takes: Sequence[Take]
    motions: Sequence[Movement]
    cuts: list[tuple[Span, str]]  # the labelled intervals, each with its label
    copies: int  # rows that each cut has in the ridge, the odd ones mirrored
    index: dict[Span, int]
    ridge: clip_head.Ridge
    clips: bool  # whether a clip head is wanted; if not, the cuts are only a sample
    variants: list[list[Variant]] | None  # of each take, unless only the clip head is wanted


class PooledMethod(Method[PooledSettings]):
    """A subclass gives the stages, `samples` and `channels`.

    A descriptor is a frame's channels, which vary by some 0.1 to 0.3, the most telling first.
    One more value follows them, a height in metres, whose level may be any.
    """

    height_column = -1

    @abstractmethod
    def samples(self, frames: Sequence[Any]) -> Array:
        """One person's raw frames as float32 (frames, ...), with NaN in those of no use."""

    @abstractmethod
    def channels(self, samples: Array, mirrored: bool, change: np.random.Generator | None) -> Array:
        """Descriptors (ticks, width) of `samples` at RATE, as the featurizer would give them.

        With `change`, they are as some other camera or tracker might have seen them.
        """

    def clip_views(
        self, samples: Array, mirrored: bool, change: np.random.Generator | None
    ) -> list[Array]:
        """What the clip head describes: the channels, and any other views (ticks, values)."""
        return [self.channels(samples, mirrored, change)[:, :-1]]

    def reduce_descent(self, samples: Array) -> Array | None:
        """The same motion with far less descent, as onto a seat, if this input allows that."""
        return None

    def scorer(self, model: Trained) -> Callable[[DescriptorFrame], Array]:
        return NetworkScorer(model.arrays)

    def prepare(
        self, takes: Sequence[Take], clips: bool = True, streams: bool = True
    ) -> PooledTakes:
        return self.prepare_motions(takes, self.motions(takes), clips, streams)

    def motions(self, takes: Sequence[Take]) -> list[Movement]:
        return [self._motion(x.frames, x.origin) for x in progress(takes, "Cleaning", "take")]

    def prepare_motions(
        self,
        takes: Sequence[Take],
        motions: Sequence[Movement],
        clips: bool = True,
        streams: bool = True,
    ) -> PooledTakes:
        """`prepare`, where the `motions` stand for the takes' frames."""
        streams, clips = streams or not self.settings.clip_head, clips and self.settings.clip_head
        intervals = sum(len(take.intervals) for take in takes)
        copies = CLIP_COPIES if clips and intervals <= MANY_CLIPS else 2
        stride = 1 if clips else intervals // MIRROR_SAMPLE + 1
        ticks = RATE * sum(take.duration for take in takes)
        count = int(np.clip(VARIANT_TICKS // (ticks + 1) // 2 * 2, *VARIANTS))
        cuts, copied, variants = [], [], []
        seen = Counter[str]()
        for row, take in enumerate(progress(takes, "Describing", "take")):
            rng, motion = np.random.default_rng(row), motions[row]
            for interval in take.intervals:
                part = motion.between(interval.start, interval.end)
                if len(part.times) and seen[interval.label] % stride == 0:
                    cuts.append((Span(row, interval.start, interval.end), interval.label))
                    copied += [self._clip(part, copy, rng) for copy in range(copies)]
                seen[interval.label] += bool(len(part.times))
            variants.append(self._variants(take, motion, count, rng) if streams else [])
        if not cuts:
            raise InputError(f"{takes[0].source}: nobody can be made out in any labelled interval")
        features = [clip_head.describe(copied[i : i + 64]) for i in range(0, len(copied), 64)]
        ridge = clip_head.Ridge(np.concatenate(features))
        index = {clip: number for number, (clip, _) in enumerate(cuts)}
        return PooledTakes(
            takes, motions, cuts, copies, index, ridge, clips, variants if streams else None
        )

    def for_clips(self, prepared: PooledTakes) -> PooledTakes:
        return replace(prepared, variants=None) if prepared.clips else prepared

    def fit(self, prepared: PooledTakes, rows: Sequence[int]) -> Learned:
        takes = prepared.takes
        names = sorted({interval.label for row in rows for interval in takes[row].intervals})
        numbers, labels, mirrors = self._cuts(prepared, rows, names)
        arrays: dict[str, Array] = {}
        settings = self.settings
        if prepared.clips:
            subjects = np.array([takes[prepared.cuts[i][0].row].subject for i in numbers])
            copies = numbers[:, None] * prepared.copies + np.arange(prepared.copies)
            targets = np.where(copies % 2, mirrors[labels, None], labels[:, None])
            kept = targets >= 0
            groups = subjects[np.nonzero(kept)[0]]
            ridge = prepared.ridge
            arrays |= clip_head.fit_head(ridge, copies[kept], targets[kept], groups, len(names))
        if prepared.variants is not None:
            trainer = self._trainer(prepared, rows, names, mirrors)
            arrays |= trainer.train()
            settings = trainer.settings
        return Learned(tuple(names), arrays, settings)

    def extend(self, base: Trained, prepared: PooledTakes, rows: Sequence[int]) -> Learned:
        taught = sorted({each.label for row in rows for each in prepared.takes[row].intervals})
        names = sorted({*taught, *base.labels})
        trainer = self._trainer(prepared, rows, names, self._cuts(prepared, rows, names)[2])
        return Learned(tuple(names), trainer.extend(Rehearsal(base, names, taught)), self.settings)

    def retention(self, base: Trained, model: Trained) -> dict[str, float]:
        shares = zip(base.labels, model.arrays["retention"].tolist(), strict=True)
        return {label: share for label, share in shares if share >= 0}

    def _cuts(
        self, prepared: PooledTakes, rows: Sequence[int], names: Sequence[str]
    ) -> tuple[Array, Array, Array]:
        """The numbers and labels of the cuts from these takes, and each label's mirror image."""
        chosen = set(rows)
        numbers = np.array([i for i, (clip, _) in enumerate(prepared.cuts) if clip.row in chosen])
        if not len(numbers):
            source = prepared.takes[0].source
            raise InputError(f"{source}: nobody can be made out in the training takes")
        labels = np.array([names.index(prepared.cuts[i][1]) for i in numbers])
        if not self.settings.mirror:
            return numbers, labels, np.full(len(names), -1)
        some = slice(None, None, len(labels) // MIRROR_SAMPLE + 1)
        plain = numbers[some] * prepared.copies
        lookalikes = labels[some][prepared.ridge.nearest(plain + 1, plain)]
        return numbers, labels, mirror_images(names, labels[some], lookalikes)

    def _trainer(
        self, prepared: PooledTakes, rows: Sequence[int], names: Sequence[str], mirrors: Array
    ) -> Trainer:
        assert prepared.variants is not None
        takes = [
            TrainingTake.of(prepared.takes[row], prepared.motions[row].times, variants, names)
            for row in rows
            if (variants := prepared.variants[row])
        ]
        return Trainer(takes, names, mirrors, self.settings)

    def score_clip(self, model: Trained, frames: Sequence[Any]) -> Array:
        return self._score(model, self._motion(frames, frames[0].stamp if frames else 0))

    def score_span(
        self, model: Trained, prepared: PooledTakes, row: int, take: Take, start: float, end: float
    ) -> Array:
        number = prepared.index.get(Span(row, start, end))
        if number is None or not prepared.clips:
            return self._score(model, prepared.motions[row].between(start, end))
        return clip_head.score(model.arrays, prepared.ridge.features[number * prepared.copies])

    def _score(self, model: Trained, motion: Movement) -> Array:
        if not len(motion.times):
            return np.full(len(model.labels), np.nan)
        if "clip_weights" in model.arrays:
            features = clip_head.describe([self.clip_views(motion.ticks().samples, False, None)])
            return clip_head.score(model.arrays, features[0])
        channels = self.channels(motion.ticks().samples, False, None)
        # The live networks' view of the clip counts most where the body moves.
        weights = np.square(clip_head.speed(channels) + 1e-3)
        votes = weights @ Ensemble(model.arrays).follow(channels)[:, :-1]
        return votes / votes.sum()

    def _motion(self, frames: Sequence[Any], origin: int) -> Movement:
        if not frames:
            return Movement(np.zeros(0), np.zeros(0))
        times = np.array([frame.stamp - origin for frame in frames]) / SECOND
        samples = self.samples(frames)
        usable = np.isfinite(samples.reshape(len(frames), -1)).all(axis=1)
        return Movement(times[usable], samples[usable])

    def _clip(self, motion: Movement, copy: int, rng: np.random.Generator) -> list[Array]:
        return self.clip_views(motion.ticks().samples, copy % 2 == 1, rng if copy > 1 else None)

    def _variants(
        self, take: Take, motion: Movement, count: int, rng: np.random.Generator
    ) -> list[Variant]:
        if not len(motion.times):
            return []
        falls = self.settings.falls_among([interval.label for interval in take.intervals])
        variants = []
        for copy in range(count + HARMLESS * bool(falls)):
            times, samples = motion.ticks(SPEEDS ** rng.uniform(-1, 1) if copy else 1)
            harmless = copy >= count
            if harmless:
                gentle = self.reduce_descent(samples) if copy > count else None
                times, samples = motion.ticks(SLOW_MOTION) if gentle is None else (times, gentle)
            mirrored = self.settings.mirror and copy % 2 == 1
            channels = self.channels(samples, mirrored, rng if copy > 1 else None)
            variants.append(Variant(times, channels, mirrored, harmless))
        return variants
