"""Extending a model without its data: it keeps prototypes of what it learned, and rehearses them.

A prototype is the mean of a cluster of augmented, pooled training windows. It holds no recording.
While a model learns new takes, half of every batch is made from its prototypes, with its own
former answers as the targets.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from har_nodes.core.frames import Array
from har_nodes.recognition.method import Trained
from har_nodes.recognition.methods.pooled.batches import Batch, vary
from har_nodes.recognition.methods.pooled.live import Ensemble
from har_nodes.recognition.methods.pooled.window import POOLED, Layers, forward
from har_nodes.recognition.methods.pooled.window_training import feature_scale

REMEMBERED_BATCHES = 64  # the last of training, which are clustered
MAX_PROTOTYPES = 2000
CLUSTER = 6  # windows in a prototype, on average and at least
SPREAD = 0.35  # of the difference between two prototypes, that is added to one to vary it
UNREHEARSED = 7  # one prototype in so many is kept back, to show what the base's labels lose
ADVANTAGE = 2  # by which training overstates the odds of a new label
CONFLICT = 0.8  # the probability of a taught label at which an `unknown` prototype gives way


def prototypes(batches: Iterable[Batch], rng: np.random.Generator) -> dict[str, Array]:
    """The arrays that stand for `batches` in a model file."""
    features, labels = map(np.concatenate, zip(*batches, strict=True))
    features = features.reshape(len(features), -1)
    projection = rng.standard_normal((features.shape[1], 48), np.float32)
    points = features @ (projection * feature_scale(features[::8])[:, None])
    size, means = max(CLUSTER, len(features) / MAX_PROTOTYPES), []
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        means += [features[part].mean(axis=0) for part in _clusters(points, rows, size)]
    return _pack(np.array(means))


def _clusters(points: Array, rows: Array, size: float) -> list[Array]:
    """Halve `rows` along their widest direction until they are about `size` each.

    k-means would leave an unusual window in a cluster of its own, and so store it.
    """
    if len(rows) < 2 * size:
        return [rows]
    own = points[rows] - points[rows].mean(axis=0)
    direction = own[0]
    for _ in range(3):
        direction = own.T @ (own @ direction)
        direction /= np.linalg.norm(direction) + 1e-9
    order = rows[np.argsort(own @ direction)]
    half = round(int(len(rows) / size) // 2 * len(rows) / int(len(rows) / size))
    return _clusters(points, order[:half], size) + _clusters(points, order[half:], size)


def _pack(means: Array) -> dict[str, Array]:
    low = means.min(axis=0)
    step = np.maximum(means.max(axis=0) - low, 1e-6) / 255
    codes = np.rint((means - low) / step).astype(np.uint8)
    return {"prototypes": codes, "prototype_scale": np.array([low, step])}


def _unpack(arrays: Mapping[str, Array]) -> Array:
    low, step = arrays["prototype_scale"].astype(np.float32)
    return low + step * arrays["prototypes"]


class Rehearsal:
    """What a `base` contributes while a model with these `labels` learns the `taught` ones."""

    def __init__(self, base: Trained, labels: Sequence[str], taught: Collection[str]) -> None:
        ensemble = Ensemble(base.arrays)
        self._base, self._layers = base, ensemble.layers
        self._columns = [*map(labels.index, base.labels), len(labels)]  # of the base's outputs
        self._taught = [labels.index(label) for label in taught]
        *hidden, (weights, bias) = self._layers
        wider = np.zeros((len(weights), len(labels) + 1), np.float32)
        offsets = np.zeros(len(labels) + 1, np.float32)
        wider[:, self._columns], offsets[self._columns] = weights, bias
        #: The base's window network, with outputs for the new labels.
        self.start: Layers = [*hidden, [wider, offsets]]
        #: The arrays of its recurrent network, which is not trained further.
        self.inherited = ensemble.handed_down(self._columns, self._taught)

    def begin(self, sample: Sequence[Batch], rng: np.random.Generator) -> None:
        """`sample` is from the new takes."""
        self._rng = rng
        if "prototypes" in self._base.arrays:
            self._prototypes = _unpack(self._base.arrays)
        else:
            features, labels = map(np.concatenate, zip(*sample, strict=True))
            # Labelled windows would argue against their own label.
            unlabelled = ~np.isin(labels, self._taught)
            seeds = features[unlabelled] if np.count_nonzero(unlabelled) > 1 else features
            self._prototypes = _invert(self._layers, seeds.reshape(len(seeds), -1), rng)
        self._unrehearsed = self._prototypes[::UNREHEARSED]
        self._prototypes = np.delete(self._prototypes, np.s_[::UNREHEARSED], axis=0)
        self._focus = np.full(len(self._prototypes), 0.1)

    def mix(self, batch: Batch, goals: Array) -> tuple[Array, Array]:
        """Flat features and targets: the `batch` of new takes, and as many rehearsed examples."""
        features, labels = batch
        new = features.reshape(len(features), -1)
        rows = self._rng.choice(len(self._focus), len(new), p=self._focus / self._focus.sum())
        both = np.concatenate([new, self._examples(self._prototypes[rows])])
        targets = np.zeros((len(both), len(goals)), np.float32)
        targets[:, self._columns] = forward(self._layers, both)
        # Where the new takes have no label, the base is still right about standing, walking and
        # the like. It is not right about a label that these takes would have had.
        own, labelled = targets[: len(new)], labels < len(goals) - 1
        own[:, -1] += own[:, self._taught].sum(axis=1)
        own[:, self._taught] = 0
        own[labelled] = goals[labels[labelled]]
        return both, targets

    def refocus(self, layers: Layers) -> None:
        """From now on, rehearse most the prototypes on which `layers` depart from the base.

        One that the base had learned as `unknown` may turn out to be a taught label, and gives way.
        """
        before, after = forward(self._layers, self._prototypes), forward(layers, self._prototypes)
        lost = np.maximum(before - after[:, self._columns], 0).sum(axis=1)
        claimed = (before[:, -1] > 0.5) & (after[:, self._taught].sum(axis=1) > CONFLICT)
        self._focus = (self._focus + np.where(claimed, 1e-6, 0.1 + lost)) / 2

    def _examples(self, chosen: Array) -> Array:
        """The `chosen` prototypes, with some of the variety that averaging took from them."""
        rng, count = self._rng, len(chosen)
        a, b = self._prototypes[rng.integers(len(self._prototypes), size=(2, count))]
        varied = chosen + (a - b) * (SPREAD * rng.random((count, 1), np.float32))
        return vary(varied.reshape(count, POOLED, -1), rng).reshape(count, -1)

    def finish(self, layers: Layers) -> Layers:
        """The trained `layers`, less the advantage that new labels had in half of every batch."""
        layers[-1][1][[x for x in self._taught if x not in self._columns]] -= np.log(ADVANTAGE)
        return layers

    def joined(self, new: Mapping[str, Array]) -> dict[str, Array]:
        """The base's prototypes with `new` ones, so that the result can be a base in its turn."""
        added = self._rng.permutation(_unpack(new))[: MAX_PROTOTYPES // 4]
        kept = self._rng.permutation(self._prototypes)[:MAX_PROTOTYPES]
        return _pack(np.concatenate([kept, self._unrehearsed, added]))

    def retention(self, layers: Layers) -> Array:
        """For each label of the base, the share of its clear examples that `layers` still give it.

        The examples are made from prototypes that were not rehearsed. A label with none gets -1.
        """
        examples = self._examples(self._unrehearsed.repeat(16, axis=0))
        before, after = forward(self._layers, examples), forward(layers, examples)
        clear = before[:, :-1] > 0.6
        kept = clear & (after[:, self._columns[:-1]] > 0.5)
        return np.where(clear.any(axis=0), kept.sum(axis=0) / np.maximum(clear.sum(axis=0), 1), -1)


def _invert(layers: Layers, seeds: Array, rng: np.random.Generator) -> Array:
    """Prototypes for a model that stores none: `seeds` moved until it gives them each label."""
    outputs = len(layers[-1][1])
    wanted = np.eye(outputs, dtype=np.float32)[np.arange(MAX_PROTOTYPES // 2) % outputs]
    points = seeds[rng.integers(len(seeds), size=len(wanted))]
    spread = 1 / feature_scale(seeds)
    for _ in range(30):
        values, active = points, []
        for weights, bias in layers[:-1]:
            values = np.maximum(values @ weights + bias, 0)
            active.append(values > 0)
        slope: Array = wanted - forward(layers[-1:], values)
        unsure = (slope * wanted).sum(axis=1, keepdims=True) > 0.1
        for (weights, _), mask in zip(layers[:0:-1], active[::-1], strict=True):
            slope = (slope @ weights.T) * mask
        slope = (slope @ layers[0][0].T) * spread
        points += slope * spread * (unsure / (np.linalg.norm(slope, axis=1, keepdims=True) + 1e-9))
    return points
