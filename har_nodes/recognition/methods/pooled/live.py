"""Live probabilities: the window network's, joined with the recurrent network's if there is one."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from har_nodes.core.frames import Array, DescriptorFrame
from har_nodes.recognition.method import softmax
from har_nodes.recognition.methods.pooled.recurrent import Recurrent
from har_nodes.recognition.methods.pooled.window import (
    POOLED,
    RATE,
    WINDOW,
    pool,
    read_layers,
    scores,
    scores_along,
)
from har_nodes.skeleton.timeline import History, carry

#: Beside a recurrent network, which follows every tick, the window network is asked once in so
#: many. That saves most of its cost, and loses no accuracy.
WINDOW_PERIOD = 3

_RETAUGHT = "retaught"  # the array that marks the labels which the window network alone has learned


class Ensemble:
    """The live networks in a model's `arrays`."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self.layers, self.recurrent = read_layers(arrays), Recurrent.of(arrays)
        self._retaught = arrays[_RETAUGHT].astype(bool) if _RETAUGHT in arrays else None

    def follow(self, channels: Array) -> Array:
        """Probabilities (ticks, labels + 1) for one track's channels (ticks, channels)."""
        if self.recurrent is None:
            return softmax(scores_along(self.layers, channels))
        ticks = np.arange(len(channels))
        window = scores_along(self.layers, channels, ticks[::WINDOW_PERIOD])
        return self.join(window[ticks // WINDOW_PERIOD], self.recurrent.follow(channels))

    def join(self, window: Array, recurrent: Array) -> Array:
        """Probabilities from the networks' scores: a geometric mean, so either can veto a label."""
        mean = (window + recurrent) / 2
        if self._retaught is None:
            return softmax(mean)
        own = softmax(window) * self._retaught
        mean[:, self._retaught] = -np.inf
        return own + (1 - own.sum(axis=1, keepdims=True)) * softmax(mean)

    def handed_down(self, columns: Sequence[int], taught: Sequence[int]) -> dict[str, Array]:
        """The recurrent network's arrays for an extended model, with these outputs at `columns`.

        It has nothing to rehearse, so it stays as it is, and has no say on the `taught` columns.
        """
        if self.recurrent is None:
            return {}
        moved = np.eye(columns[-1] + 1, dtype=np.float32)[columns]
        retaught = np.isin(np.arange(moved.shape[1]), taught)
        if self._retaught is not None:
            retaught[columns] |= self._retaught
        read, bias = self.recurrent.read @ moved, self.recurrent.read_bias @ moved
        return self.recurrent._replace(read=read, read_bias=bias).arrays() | {_RETAUGHT: retaught}


class NetworkScorer:
    """A stage from descriptors to probabilities (people, labels + 1), renewed at every tick."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self._ensemble = Ensemble(arrays)
        layers, recurrent = self._ensemble.layers, self._ensemble.recurrent
        self._recurrent = recurrent and recurrent.for_pairs()
        self._history = History(RATE, WINDOW, len(layers[0][0]) // POOLED)
        self._latest: Array = np.zeros((0, len(layers[-1][1])), np.float32)
        self._window: Array = self._latest  # the window network's latest scores
        self._states: Array = np.zeros((0, len(recurrent.recall) if recurrent else 0), np.float32)

    def __call__(self, frame: DescriptorFrame) -> Array:
        channels = frame.values
        if math.isfinite(np.vdot(channels, channels)):
            return self._score(frame.stamp, frame.tracks, channels)
        rows = np.flatnonzero(np.isfinite(channels).all(axis=1))
        tracks = tuple(frame.tracks[row] for row in rows)
        probabilities = np.full((len(channels), self._latest.shape[1]), np.nan, np.float32)
        probabilities[rows] = self._score(frame.stamp, tracks, channels[rows])
        return probabilities

    def _score(self, stamp: int, tracks: tuple[int, ...], channels: Array) -> Array:
        history, ensemble = self._history, self._ensemble
        windows = history(stamp, tracks, channels)
        if history.former is not None:
            self._states = carry(self._states, history.former, 0)
        if not tracks:
            self._latest = self._latest[:0]
            return self._latest
        regrouped = history.former is not None or len(tracks) != len(self._latest)
        if not (regrouped or history.added):
            return self._latest
        if self._recurrent is None:
            self._latest = softmax(scores(ensemble.layers, pool(windows)))
            return self._latest
        if regrouped or history.ticks % WINDOW_PERIOD < history.added:
            self._window = scores(ensemble.layers, pool(windows))
        self._latest = ensemble.join(self._window, self._advance(self._recurrent, windows))
        return self._latest

    def _advance(self, network: Recurrent, windows: Array) -> Array:
        """Its scores after the ticks that were just added. The state of the absent waits."""
        state = self._states[: len(windows)]
        for tick in range(WINDOW - self._history.added, WINDOW):
            embedded = network.embedded(windows[:, tick - 1 : tick + 1].reshape(len(state), -1))
            state[:] = network.step(state, network.driven(embedded)).state
        return network.scores(state)
