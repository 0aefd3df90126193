"""The skin-joints paper: features become words, and each activity has a map of word sequences."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from har_nodes.core.errors import InputError
from har_nodes.core.frames import SECOND, UNKNOWN, Array, DescriptorFrame, SilhouetteFrame
from har_nodes.core.settings import setting
from har_nodes.core.takes import Take
from har_nodes.recognition.decisions import DecisionSettings
from har_nodes.recognition.method import Learned, Method, Trained, softmax
from har_nodes.recognition.methods.som.som_training import (
    distances,
    draw_u_matrices,
    map_errors,
    train_maps,
)
from har_nodes.skeleton.timeline import History, resample
from har_nodes.vision.silhouette_features import skin_joint_features

TEMPERATURES = np.geomspace(0.003, 1, 25)  # tried, as shares of a typical map error


@dataclass(frozen=True)
class SomSettings(DecisionSettings):
    # As in the paper, the nearest map gives the label, even when it is far from sure.
    enter: float = setting(0.05, "The probability at which a label begins.", (0, 1))
    alarm: float = setting(0.5, "The probability at which a fall begins.", (0, 1))
    leave: float = setting(0.05, "The probability below which it ends.", (0, 1))
    rate: float = setting(15.0, "Frames a second that a recording is resampled to.", (1, 60))
    window: int = setting(15, "Frames in a window.", (2, 120))
    overlap: int = setting(7, "Frames that a window shares with the next.", (0, 119))
    words: int = setting(32, "Words in the k-means codebook.", (2, 1024))
    map_side: int = setting(5, "Neurons along each side of an activity's map.", (2, 20))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.overlap >= self.window:
            raise InputError(f"overlap must be less than window ({self.window})")


class Example(NamedTuple):
    """A labelled stretch of a take."""

    subject: str
    label: str
    features: Array  # (frames, features), evenly spaced in time


class Som(Method[SomSettings]):
    SETTINGS = SomSettings

    def featurizer(self) -> Callable[[SilhouetteFrame], DescriptorFrame]:
        history = History(self.settings.rate, 2, 18)

        def describe(frame: SilhouetteFrame) -> DescriptorFrame:
            people = frame.silhouettes
            tracks = tuple(person.track for person in people)
            places = np.array([[*each.joints, each.centroid] for each in people], np.float32)
            seen, past = _recent_of_seen(history, frame.stamp, tracks, places.reshape(-1, 18))
            values = np.full((len(people), 10), np.nan, np.float32)
            values[seen] = skin_joint_features(*past.reshape(-1, 2, 6, 3).swapaxes(0, 1))
            return DescriptorFrame(frame.stamp, frame.frame_id, tracks, self.kind, values)

        return describe

    def projection(self, features: Array) -> Array:
        """The matrix that takes features to the codebook's space: these stay in metres."""
        return np.eye(features.shape[1])

    def scorer(self, model: Trained) -> Callable[[DescriptorFrame], Array]:
        return _WindowScorer(model, self.settings)

    def prepare(
        self, takes: Sequence[Take], clips: bool = True, streams: bool = True
    ) -> list[list[Example]]:
        return [self._examples(take) for take in takes]

    def fit(self, prepared: list[list[Example]], rows: Sequence[int]) -> Learned:
        examples = [example for row in rows for example in prepared[row]]
        labels = tuple(sorted({example.label for example in examples} - {UNKNOWN}))
        if not labels:
            raise InputError("nothing to train on: nobody is seen in any labelled interval")
        arrays = self._fit_words(np.concatenate([example.features for example in examples]))
        windows = [self._windows(example.features, hop=2) for example in examples]
        vectors, strays = zip(*(_quantize(arrays, each) for each in windows), strict=True)
        names = (*labels, UNKNOWN)  # unlabelled time gets a map too, if there is any
        classes = np.array([names.index(example.label) for example in examples])
        subjects = np.unique([example.subject for example in examples], return_inverse=True)[1]
        arrays["maps"] = self._fit_maps(vectors, classes)
        arrays["temperature"] = self._fit_temperature(vectors, classes, subjects)
        # Farther from the words than any training window, by their own spread: nothing trained.
        spread = np.sqrt(arrays["words"].var(axis=0).sum())
        arrays["stray"] = np.array(np.concatenate(strays).max() + spread + 1e-6)
        return Learned(labels, arrays, self.settings)

    def score_clip(self, model: Trained, frames: Sequence[SilhouetteFrame]) -> Array:
        _, features = self._describe(frames)
        if not len(features):
            return np.full(len(model.labels), np.nan)
        windows = self._windows(features, self.settings.window - self.settings.overlap)
        vectors, _ = _quantize(model.arrays, windows)
        errors = map_errors(vectors, model.arrays["maps"][: len(model.labels)])
        return softmax(-errors.mean(axis=0) / model.arrays["temperature"])

    def figures(self, model: Trained) -> dict[str, Any]:
        maps = model.arrays["maps"]
        return {"U-matrices": draw_u_matrices(maps, (*model.labels, UNKNOWN)[: len(maps)])}

    def _describe(self, frames: Sequence[SilhouetteFrame]) -> tuple[Array, Array]:
        """Evenly spaced stamps (n,), and one person's features (n, features) at each."""
        described = map(self.featurizer(), frames)
        seen = [each for each in described if each.tracks and np.isfinite(each.values).all()]
        if not seen:
            return np.empty(0, np.int64), np.empty((0, 0))
        times = np.array([each.stamp - seen[0].stamp for each in seen])
        period = SECOND / self.settings.rate
        ticks = np.arange(0, times[-1] + period / 2, period).astype(np.int64)
        values = np.array([each.values[0] for each in seen])
        return seen[0].stamp + ticks, resample(times, values, ticks)

    def _examples(self, take: Take) -> list[Example]:
        stamps, features = self._describe(take.frames)
        times = (stamps - take.origin) / SECOND
        slack = 0.5 / self.settings.rate
        unlabelled = np.ones(len(times), bool)
        examples = []
        for interval in take.intervals:
            inside = (times >= interval.start - slack) & (times <= interval.end + slack)
            unlabelled &= ~inside
            if inside.any():
                examples.append(Example(take.subject, interval.label, features[inside]))
        for run in np.split(np.arange(len(times)), np.flatnonzero(np.diff(unlabelled)) + 1):
            if len(run) >= self.settings.window and unlabelled[run[0]]:
                examples.append(Example(take.subject, UNKNOWN, features[run]))
        return examples

    def _windows(self, features: Array, hop: int) -> Array:
        """(windows, frames, features). The last ends with the clip; a short clip is padded."""
        length, last = self.settings.window, len(features) - 1
        ends = np.array([*range(length - 1, last, hop), last])
        return features[np.maximum(ends[:, None] + np.arange(1 - length, 1), 0)]

    def _fit_words(self, features: Array) -> dict[str, Array]:
        from sklearn.cluster import KMeans

        mean, projection = features.mean(axis=0, dtype=float), self.projection(features)
        points = np.unique((features - mean) @ projection, axis=0)
        clusters = KMeans(min(self.settings.words, len(points)), n_init=3, random_state=0)
        centres = clusters.fit(points).cluster_centers_
        # As in the paper, a word is the real frame nearest to its cluster's mean.
        words = points[distances(centres, points).argmin(axis=1)]
        return {"mean": mean, "projection": projection, "words": words}

    def _fit_maps(self, vectors: Sequence[Array], classes: Array) -> Array:
        samples = [
            np.concatenate(list(compress(vectors, classes == c))) for c in np.unique(classes)
        ]
        return train_maps(samples, self.settings.map_side, np.random.default_rng(0))

    def _fit_temperature(self, vectors: Sequence[Array], classes: Array, subjects: Array) -> Array:
        """The scale that turns errors into probabilities, from maps that half the subjects made."""
        learn = subjects % 2 == 0
        known = np.unique(classes[learn])
        test = ~learn & np.isin(classes, known)
        test = test if test.any() else learn  # one subject: nobody to hold out
        maps = self._fit_maps(list(compress(vectors, learn)), classes[learn])
        errors = map_errors(np.concatenate(list(compress(vectors, test))), maps)
        truth = np.repeat(classes[test], [len(each) for each in compress(vectors, test)])
        right = truth[:, None] == known
        candidates = TEMPERATURES * (errors.mean() + 1e-6)
        fits = [np.log(softmax(-errors / each)[right] + 1e-6).sum() for each in candidates]
        return np.array(candidates[np.argmax(fits)])


class _WindowScorer:
    """Scores each person's window when it is complete, and repeats that until the next is."""

    def __init__(self, model: Trained, settings: SomSettings) -> None:
        self._arrays = model.arrays
        self._columns = len(model.labels) + 1
        self._history = History(settings.rate, settings.window, len(model.arrays["mean"]))
        self._period = SECOND / settings.rate
        self._first, self._hop = settings.window - 1, settings.window - settings.overlap
        self._verdicts: dict[int, tuple[int, Array]] = {}  # when the next is due, and the last

    def __call__(self, frame: DescriptorFrame) -> Array:
        seen, windows = _recent_of_seen(self._history, frame.stamp, frame.tracks, frame.values)
        roster = self._history.roster
        alive = () if roster.restarted else roster.tracks
        self._verdicts = {
            track: self._verdicts[track] for track in alive if track in self._verdicts
        }
        scores = np.full((len(seen), self._columns), np.nan)
        for row, window in zip(np.flatnonzero(seen), windows, strict=True):
            new = self._after(frame.stamp, self._first), scores[row].copy()
            due, verdict = self._verdicts.get(frame.tracks[row], new)
            if frame.stamp >= due:
                due, verdict = self._after(frame.stamp, self._hop), self._score(window)
            self._verdicts[frame.tracks[row]] = due, verdict
            scores[row] = verdict
        return scores

    def _after(self, stamp: int, frames: int) -> int:
        return stamp + round((frames - 0.1) * self._period)  # a little early, for jitter

    def _score(self, window: Array) -> Array:
        """The nearest map's probability in its column, and zero in the others."""
        vectors, strays = _quantize(self._arrays, window[None])
        verdict = np.zeros(self._columns)
        if strays[0] > self._arrays["stray"]:
            verdict[-1] = 1
        else:
            errors = map_errors(vectors, self._arrays["maps"])[0]
            verdict[errors.argmin()] = softmax(-errors / self._arrays["temperature"]).max()
        return verdict


def _recent_of_seen(
    history: History, stamp: int, tracks: tuple[int, ...], values: Array
) -> tuple[Array, Array]:
    """Whose values are finite (people,), and the recent past of those people."""
    seen = np.asarray(np.isfinite(values).all(axis=1))
    return seen, history(stamp, tuple(compress(tracks, seen)), values[seen])


def _quantize(arrays: Mapping[str, Array], windows: Array) -> tuple[Array, Array]:
    """Each window as its frames' words in a row, and its frames' mean distance from them."""
    apart = distances((windows - arrays["mean"]) @ arrays["projection"], arrays["words"])
    vectors = arrays["words"][apart.argmin(axis=2)].reshape(len(windows), -1)
    return vectors, apart.min(axis=2).mean(axis=1)
