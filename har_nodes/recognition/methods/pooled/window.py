"""The window network: the last seconds of every channel, pooled, through a small network."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from har_nodes.core.frames import Array
from har_nodes.recognition.method import softmax

RATE = 15  # ticks a second
WINDOW = 90  # ticks
LAYERS = 3
POOLED = 14  # features of each channel
CHUNK = 32  # windows pooled at once, which stay in the processor's cache

#: Each layer's weights and bias.
Layers = list[list[Array]]

_EDGES = (1, 3, 6, 10, 16, 25, 40, 60, WINDOW)  # the ages, in ticks, between which means are taken
_SPANS = (6, 16, 38)  # ticks over which speed is taken
_RECENT = 20  # and the range
_ZERO = np.array(0, np.float32)


def _mean_over(young: int, old: int, length: int) -> Array:
    ages = np.arange(length)[::-1]
    return ((young <= ages) & (ages < old)).astype(np.float32) / (old - young)


_NOW = _mean_over(0, 1, WINDOW)
_MEANS = np.array([_NOW] + [_NOW - _mean_over(*ages, WINDOW) for ages in pairwise(_EDGES)])
_SPEEDS = np.array([_mean_over(0, span, _SPANS[-1]) for span in _SPANS])


def pool(windows: Array) -> Array:
    """Features (n, 14, channels) of windows (n, WINDOW, channels), oldest tick first.

    Each channel gives its value, how that differs from its mean at eight ages, its speed over
    three spans, and how far it is from its recent maximum and minimum.
    """
    now, recent = windows[:, -1:], windows[:, -_RECENT:]
    moves = windows[:, -_SPANS[-1] :] - windows[:, -_SPANS[-1] - 2 : -2]
    features = [
        _MEANS @ windows,
        np.sqrt(_SPEEDS @ np.abs(moves, out=moves)),
        np.maximum.reduce(recent, axis=1, keepdims=True) - now,
        now - np.minimum.reduce(recent, axis=1, keepdims=True),
    ]
    features[0][:, 0, -1] = 0  # the height's level means nothing, only its changes
    return np.concatenate(features, axis=1)


def scores(layers: Layers, values: Array) -> Array:
    """The output of a network of (weights, bias) layers with ReLUs between them."""
    values = values.reshape(len(values), -1)
    for weights, bias in layers[:-1]:
        values = np.maximum(values.dot(weights) + bias, _ZERO)
    return values.dot(layers[-1][0]) + layers[-1][1]


def forward(layers: Layers, values: Array) -> Array:
    """The same, as probabilities."""
    return softmax(scores(layers, values))


def windows(channels: Array, ends: Array, births: Array) -> Array:
    """The network's view (n, WINDOW, channels) at ticks `ends`, of tracks begun at `births`."""
    ticks = np.maximum(ends[:, None] + np.arange(1 - WINDOW, 1), births[:, None])
    return channels.take(ticks, axis=0)


def scores_along(layers: Layers, channels: Array, ticks: Array | None = None) -> Array:
    """Scores (ticks, labels + 1) for one track's `channels`, at all ticks or some."""
    ticks = np.arange(len(channels)) if ticks is None else ticks
    parts = np.array_split(ticks, len(ticks) // (2 * CHUNK) + 1)
    return np.concatenate([scores(layers, pool(windows(channels, x, 0 * x))) for x in parts])


def read_layers(arrays: Mapping[str, Array]) -> Layers:
    return [
        [arrays[f"{name}{layer}"].astype(np.float32) for name in ("weights", "bias")]
        for layer in range(LAYERS)
    ]


def layer_arrays(layers: Layers) -> dict[str, Array]:
    """The layers under their names in a model file."""
    return {
        f"{name}{number}": array
        for number, layer in enumerate(layers)
        for name, array in zip(("weights", "bias"), layer, strict=True)
    }
