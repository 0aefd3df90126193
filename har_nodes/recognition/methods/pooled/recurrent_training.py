"""Training the recurrent network, by backpropagation through a few seconds at a time."""

from typing import NamedTuple

import numpy as np

from har_nodes.core.frames import Array
from har_nodes.recognition.method import softmax
from har_nodes.recognition.methods.pooled.recurrent import Recurrent
from har_nodes.recognition.methods.pooled.window_training import Adam, feature_scale

UNITS = 96
MAX_GRADIENT = 1.0  # a longer one is shortened to this
DECAY = 0.05  # of the weights, for each unit of the learning rate


class Stretch(NamedTuple):
    """The next ticks of several tracks, which go on from the stretch before."""

    inputs: Array  # (ticks, tracks, 2 * channels)
    kept: Array  # (tracks, 2 * channels): what dropout multiplies the inputs by
    goes_on: Array  # (ticks, tracks, 1): 0 where a track begins, and elsewhere 1
    labels: Array  # (ticks, tracks)
    weights: Array  # (ticks, tracks)


class RecurrentLearner:
    """`sample` (n, 2 * channels) sets the scale of the inputs."""

    def __init__(self, sample: Array, outputs: int, rng: np.random.Generator) -> None:
        def weights(rows: int, columns: int) -> Array:
            return rng.standard_normal((rows, columns), np.float32) * (0.5 / rows**0.5)

        def bias(count: int) -> Array:
            return np.zeros(count, np.float32)

        self._mean = sample.mean(axis=0)
        self._scale = np.concatenate([*map(feature_scale, np.hsplit(sample, 2))])
        self._network = Recurrent(
            *(weights(sample.shape[1], UNITS), bias(UNITS)),
            *(weights(UNITS, 3 * UNITS), bias(3 * UNITS), weights(UNITS, 3 * UNITS)),
            *(weights(UNITS, outputs), bias(outputs)),
        )
        self._adam = Adam(self._network)
        self._state: Array = np.zeros((1, UNITS), np.float32)

    def arrays(self) -> dict[str, Array]:
        """A copy of the network, for inputs in their own scale."""
        own = Recurrent(*(array.copy() for array in self._network))
        embed = own.embed * self._scale[:, None]
        return own._replace(embed=embed, embed_bias=own.embed_bias - self._mean @ embed).arrays()

    def learn(self, stretch: Stretch, goals: Array, rate: float) -> None:
        """One step. Each label's row in `goals` has the probabilities to aim for."""
        inputs = (stretch.inputs - self._mean) * (self._scale * stretch.kept)
        targets = goals[stretch.labels] * (stretch.weights / (stretch.weights.sum() + 1))[..., None]
        slopes, self._state = gradients(
            self._network, self._state, inputs, stretch.goes_on, targets
        )
        length = sum(float(np.vdot(each, each)) for each in slopes) ** 0.5
        self._adam.descend([each / max(length / MAX_GRADIENT, 1) for each in slopes], rate)
        for array in self._network:
            array *= 1 - DECAY * rate


def gradients(
    network: Recurrent, state: Array, inputs: Array, goes_on: Array, targets: Array
) -> tuple[Recurrent, Array]:
    """The gradient of the cross entropy, and the last state.

    `targets` is (ticks, tracks, outputs), and the sum of a target is its weight.
    """
    ticks, tracks, _ = inputs.shape
    units = len(network.recall)
    inputs, targets = inputs.reshape(ticks * tracks, -1), targets.reshape(ticks * tracks, -1)
    embedded = network.embedded(inputs)
    driven = network.driven(embedded).reshape(ticks, tracks, -1)
    before, steps = np.empty((ticks, tracks, units), inputs.dtype), []
    for tick in range(ticks):
        before[tick] = state * goes_on[tick]
        steps.append(network.step(before[tick], driven[tick]))
        state = steps[-1].state

    states = np.concatenate([step.state for step in steps])
    error = softmax(network.scores(states)) * targets.sum(axis=1, keepdims=True) - targets
    # Each `by_` is the slope of the loss by what it names.
    by_states = (error @ network.read.T).reshape(before.shape)
    by_driven: Array = driven  # whose values are no longer needed
    by_recalled = np.empty_like(driven)
    by_state, backward = np.zeros_like(state), np.ascontiguousarray(network.recall.T)
    for tick in reversed(range(ticks)):
        gates, recalled, candidate, _ = steps[tick]
        by_state += by_states[tick]
        taken = by_state * gates[:, units:]
        by_candidate = taken * (1 - candidate * candidate)
        by_gates = np.hstack([by_candidate * recalled, by_state * (candidate - before[tick])])
        by_gates *= 2 * gates * (1 - gates)
        np.concatenate([by_gates, by_candidate], axis=1, out=by_driven[tick])
        np.concatenate([by_gates, by_candidate * gates[:, :units]], axis=1, out=by_recalled[tick])
        by_state = (by_state - taken + by_recalled[tick] @ backward) * goes_on[tick]

    by_driven = by_driven.reshape(ticks * tracks, -1)
    by_embedded = (by_driven @ network.drive.T) * (embedded > 0)
    slopes = Recurrent(
        embed=inputs.T @ by_embedded,
        embed_bias=by_embedded.sum(axis=0),
        drive=embedded.T @ by_driven,
        drive_bias=by_driven.sum(axis=0),
        recall=before.reshape(-1, units).T @ by_recalled.reshape(ticks * tracks, -1),
        read=states.T @ error,
        read_bias=error.sum(axis=0),
    )
    return slopes, state
