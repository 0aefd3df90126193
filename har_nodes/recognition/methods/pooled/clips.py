"""The head for clips that someone has already cut: statistics of the whole clip, then ridge."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from har_nodes.core.frames import Array
from har_nodes.recognition.method import softmax
from har_nodes.skeleton.timeline import resample

STEPS = 32  # to which every clip is stretched
LEADING = 36  # the first channels, which set the pace and are also compared in pairs
WAVES = 768  # random features of each of two kinds
DILATIONS, TAPS, KERNELS = (1, 2, 4, 7), 5, 512  # of the random filters
CONVOLUTIONS, OTHER_VIEWS = 0.33, 0.95  # weights beside the first view's statistics
PENALTY = 0.2  # of the mean squared length of the centred features
SHARPNESS = 10.0  # turns scores into probabilities where there is too little to fit that on


def speed(clip: Array) -> Array:
    """How fast the body moves (ticks,) in a clip (ticks, channels)."""
    padded = clip[np.clip(np.arange(-2, len(clip) + 2), 0, len(clip) - 1), :LEADING]
    return np.linalg.norm(padded[4:] - padded[:-4], axis=1) + 1e-6


def stretch(clip: Array) -> Array:
    """(STEPS, channels) from (ticks, channels), spending more steps where the body moves."""
    motion = speed(clip)
    progress = np.concatenate([[0], np.cumsum(0.3 + 0.7 * motion / motion.mean())])
    ticks = np.arange(len(progress))
    edges = np.interp(np.arange(STEPS + 1) * progress[-1] / STEPS, progress, ticks)
    sums = resample(ticks, np.cumsum(np.concatenate([clip[:1], clip]), axis=0), edges)
    return (sums[1:] - sums[:-1]) / (edges[1:] - edges[:-1]).astype(np.float32)[:, None]


@lru_cache(maxsize=4)
def _waves(inputs: int, mixed: int, frequency: float) -> tuple[Array, Array]:
    """Directions, each mixing about `mixed` inputs, and phases of random Fourier features."""
    rng = np.random.RandomState(0)  # the one generator whose numbers NumPy never changes
    directions = rng.standard_normal((inputs, WAVES)) * (rng.rand(inputs, WAVES) < mixed / inputs)
    directions *= frequency / mixed**0.5
    return directions.astype(np.float32), rng.uniform(0, 2 * np.pi, WAVES).astype(np.float32)


def _density(steps: Array, mixed: int, frequency: float) -> Array:
    """Describes which values (n, steps, inputs) a clip visits, in whatever order."""
    directions, phases = _waves(steps.shape[2], mixed, frequency)
    angles = steps.reshape(-1, steps.shape[2]) @ directions + phases
    return np.cos(angles, out=angles).reshape(len(steps), -1, WAVES).mean(axis=1)


def _quantiles(steps: Array) -> Array:
    last = steps.shape[1] - 1
    ranks = [round(last * share) for share in (0, 0.12, 0.25, 0.5, 0.75, 0.88, 1)]
    return np.sort(steps, axis=1)[:, ranks]


def _root(values: Array) -> Array:
    return np.copysign(np.sqrt(np.abs(values)), values)


@lru_cache(maxsize=4)
def _kernels(channels: int) -> tuple[Array, Array]:
    """Random filters (dilations, TAPS * channels, KERNELS) of some four channels, and biases."""
    rng, shape = np.random.RandomState(0), (len(DILATIONS), 1, channels, KERNELS)
    taps = rng.standard_normal((len(DILATIONS), TAPS, 1, KERNELS))
    mix = rng.standard_normal(shape) * (rng.rand(*shape) < 4 / channels)
    filters = ((taps - taps.mean(axis=1, keepdims=True)) * mix).reshape(len(taps), -1, KERNELS)
    biases = rng.standard_normal((len(taps), KERNELS)) * np.linalg.norm(filters, axis=1)
    return filters.astype(np.float32), (biases.T * 0.015 * np.sqrt(DILATIONS)).T.astype(np.float32)


def _convolutions(steps: Array) -> Array:
    """As in MiniRocket: the share of the time for which each random filter exceeds its bias."""
    shares = []
    for dilation, filters, biases in zip(DILATIONS, *_kernels(steps.shape[2]), strict=True):
        near = np.arange(STEPS)[:, None] + dilation * (np.arange(TAPS) - TAPS // 2)
        patches = steps[:, near.clip(0, STEPS - 1)].reshape(len(steps) * STEPS, -1)
        above = (patches @ filters > biases).reshape(len(steps), STEPS, KERNELS)
        shares.append(above.mean(axis=1, dtype=np.float32))
    return np.hstack(shares)


def describe(clips: Sequence[Sequence[Array]]) -> Array:
    """Features (clips, features) of clips, each in one or more views (ticks, channels)."""
    first, *others = (np.array([*map(stretch, view)]) for view in zip(*clips, strict=True))
    later = [OTHER_VIEWS * _statistics(steps) for steps in others]
    return np.hstack([_statistics(first), CONVOLUTIONS * _convolutions(first), *later])


def _statistics(steps: Array) -> Array:
    count, _, channels = steps.shape
    halves = [steps[:, start : start + STEPS // 2] for start in (0, STEPS // 4, STEPS // 2)]
    spreads = [part.std(axis=1) for part in (steps, *halves)]
    spreads += [np.abs(np.diff(part, axis=1)).mean(axis=1) for part in (steps, *halves)]
    changes = [_quantiles(steps[:, lag:] - steps[:, :-lag]) for lag in (1, 3, 8)]
    moving = np.concatenate([steps[:, 2:-2:2], steps[:, 4::2] - steps[:, :-4:2]], axis=2)

    swings = steps[..., :LEADING] - steps[..., :LEADING].mean(axis=1, keepdims=True)
    swings /= np.sqrt(np.square(swings).sum(axis=1, keepdims=True) + STEPS * 0.03**2)
    a, b = np.triu_indices(swings.shape[2], 1)
    leads = swings[:, 2:].transpose(0, 2, 1) @ swings[:, :-2]

    blocks = [  # each with the weight that gives it a like share of the variance
        (0.25, steps.reshape(count, 8, -1, channels).mean(axis=2)),
        (
            0.23,
            np.stack([f(half, axis=1) for half in halves for f in (np.mean, np.min, np.max)], 1),
        ),
        (0.27, _quantiles(steps)),
        (0.40, np.sqrt(np.stack(spreads, axis=1))),
        (0.17, _root(np.concatenate(changes, axis=1))),
        (0.07, (swings.transpose(0, 2, 1) @ swings)[:, a, b]),
        (0.08, _root(leads[:, a, b] - leads[:, b, a])),  # which way round a hand goes
        (0.12, _density(steps[:, ::2], 16, 9)),
        (0.15, _density(moving, 4, 10)),
    ]
    return np.concatenate([weight * block.reshape(count, -1) for weight, block in blocks], axis=1)


class Ridge:
    """Ridge regression on any rows of `features`, whose products all folds share."""

    def __init__(self, features: Array) -> None:
        self.features = features
        self._gram = features @ features.T if len(features) <= features.shape[1] else None

    def nearest(self, rows: Array, among: Array) -> Array:
        """For each of the `rows`, the position in `among` of the row most like it."""
        if self._gram is None:
            others = self.features[among]
            lengths, products = np.square(others).sum(axis=1), self.features[rows] @ others.T
        else:
            lengths, products = self._gram[among, among], self._gram[np.ix_(rows, among)]
        return (lengths - 2 * products).argmin(axis=1)

    def fit(self, rows: Array, labels: Array, count: int) -> tuple[Array, Array]:
        """Weights (features, count) and bias, from the `rows` with these `labels` below `count`."""
        from scipy.linalg import cho_factor, cho_solve

        targets = np.eye(count, dtype=np.float32)[labels]
        prior = targets.mean(axis=0)
        shares = np.bincount(rows, minlength=len(self.features)).astype(np.float32) / len(rows)
        centre = shares @ self.features
        if self._gram is None:
            centred = self.features[rows] - centre
            system, right = centred.T @ centred, centred.T @ (targets - prior)
        else:
            system, right = self._gram[rows].take(rows, axis=1), targets - prior
            offsets = (self.features @ centre)[rows] - centre @ centre / 2
            system -= offsets
            system -= offsets[:, None]
        system.flat[:: len(system) + 1] += PENALTY * system.trace() / len(rows) + 1e-2
        factor = cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
        weights = cho_solve(factor, right, check_finite=False)
        if self._gram is not None:
            spread = np.zeros((len(self.features), count), np.float32)
            spread[rows] = weights - weights.mean(axis=0)
            weights = self.features.T @ spread
        return weights, prior - centre @ weights


def fit_head(
    ridge: Ridge, rows: Array, labels: Array, groups: Array, count: int
) -> dict[str, Array]:
    """The head's arrays. Its confidence is fitted on a third of the `groups` (subjects)."""
    weights, bias = ridge.fit(rows, labels, count)
    held = np.isin(groups, np.unique(groups)[1::3])
    sharpness = SHARPNESS
    if len(set(labels[~held])) == count and np.count_nonzero(held) >= 40:
        trial, offset = ridge.fit(rows[~held], labels[~held], count)
        scores = ridge.features[rows[held]] @ trial + offset
        choices = np.geomspace(3, 30, 25)
        chances = [softmax(scores * x)[np.arange(len(scores)), labels[held]] for x in choices]
        sharpness = float(choices[np.log(chances).sum(axis=1).argmax()])
    return {"clip_weights": weights * sharpness, "clip_bias": bias * sharpness}


def score(arrays: Mapping[str, Array], features: Array) -> Array:
    """Probabilities (labels,) from one clip's features."""
    weights = arrays["clip_weights"]  # a model of format 1 has them for the first features alone
    return softmax(features[: len(weights)] @ weights + arrays["clip_bias"])
